//! Exact percentiles, from each value and how often it came.

use super::{
    Accumulator, Assignment,
    collected::{Collected, Ranked, ranked},
};
use crate::{
    Result,
    column::{Column, positions},
    values::decimal,
};
use std::rc::Rc;
use weir_spec::Type;

/// The fraction is exact: as a double, 0.07 of 100 values would be a little more than 7.
pub const FRACTION: Type = Type::wide(PLACES);
const PLACES: u8 = 18;
const ONE: i128 = 10i128.pow(PLACES as u32);

/// Takes structs of a value, its count, and the fraction, which is a constant. Without that it is a half.
pub struct Percentile {
    ty: Type,
    interpolates: bool,
    /// Structs of a value and its count.
    held: Collected,
    fraction: i128,
}

impl Percentile {
    pub fn boxed(argument: &Type, interpolates: bool) -> Box<dyn Accumulator> {
        let ty = argument.children().next().expect("the planner has checked the types").clone();
        let pair = Type::Struct(vec![("value".into(), ty.clone()), ("count".into(), Type::Long)]);
        Box::new(Percentile { ty, interpolates, held: Collected::new(pair), fraction: ONE / 2 })
    }
}

/// The row of the value that would be at this place, from 0, if they were sorted and each repeated by its count.
fn select(mut values: &mut [Ranked], counts: &[i64], mut place: i64) -> u32 {
    loop {
        let (below, &mut (_, row), above) = values.select_nth_unstable_by_key(values.len() / 2, |&(rank, _)| rank);
        let before = total(below, counts);
        values = match place - before {
            ..0 => below,
            beyond if beyond < counts[row as usize] => return row,
            beyond => {
                place = beyond - counts[row as usize];
                above
            }
        };
    }
}

fn total(values: &[Ranked], counts: &[i64]) -> i64 {
    values.iter().map(|&(_, row)| counts[row as usize]).sum()
}

fn between(low: f64, high: f64, share: f64) -> f64 {
    match high - low {
        _ if low == high => low,
        gap if gap.is_finite() => low + gap * share,
        _ => low * (1.0 - share) + high * share,
    }
}

impl Accumulator for Percentile {
    fn update(&mut self, to: Assignment, rows: &Column) -> Result<()> {
        let (values, fields) = (rows.field(0), rows.fields());
        if let (Some(row), Some(fractions)) = ((0..rows.rows()).find(|&row| !rows.is_null(row)), fields.get(2)) {
            self.fraction = fractions.as_slice()[row];
        }
        self.held.add(to.groups, &Column::of_fields(rows.rows(), fields[..2].into(), values.nulls.clone()))
    }

    fn merge(&mut self, to: Assignment, states: &Column) -> Result<()> {
        let (lists, fractions) = (states.fields()[0].list(), &states.fields()[1]);
        if lists.items.rows() > 0 {
            self.fraction = fractions.as_slice()[crate::column::List::row_of(&lists.offsets, 0) as usize];
        }
        self.held.add_lists(to.groups, lists)
    }

    fn take_state(&mut self, count: usize) -> Result<Column> {
        let fields = [self.held.take_lists(count), Column::of(vec![self.fraction; count], None)];
        Ok(Column::of_fields(count, fields.map(Rc::new).into(), None))
    }

    fn finish(&mut self, count: usize) -> Result<Column> {
        let (pairs, order, offsets) = self.held.take(count);
        let (values, counts) = (&pairs.fields()[0], pairs.fields()[1].as_slice());
        let filled = positions(&offsets.windows(2).map(|range| range[0] < range[1]).collect::<Vec<_>>());
        let (mut all, mut rows, mut interpolated) = (ranked(values, order), Vec::new(), Vec::new());
        for group in filled.iter().map(|&group| group as usize) {
            let own = &mut all[offsets[group] as usize..offsets[group + 1] as usize];
            let count = i128::from(total(own, counts));
            if self.interpolates {
                let (place, rest) = decimal::split((count - 1) * self.fraction, PLACES);
                let mut value = |place: i128| values.as_slice::<f64>()[select(own, counts, place as i64) as usize];
                let low = value(place);
                interpolated.push(if rest == 0 {
                    low
                } else {
                    between(low, value(place + 1), rest as i64 as f64 / ONE as f64)
                });
            } else {
                let (reached, rest) = decimal::split(count * self.fraction, PLACES);
                rows.push(select(own, counts, (reached as i64 - i64::from(rest == 0)).max(0)));
            }
        }
        let results = if self.interpolates { Column::of(interpolated, None) } else { values.take(&rows) };
        Ok(results.spread(&filled, count, &self.ty))
    }

    fn bytes(&self, _: usize) -> usize {
        self.held.bytes()
    }
}
