//! Exact percentiles. All that a query asks of one value are found together.

use super::{
    Accumulator, Assignment,
    samples::{Rank, Sample, Samples, total},
};
use crate::{
    Result,
    column::{Column, List, Values},
    values::decimal,
};
use std::rc::Rc;
use weir_spec::Type;

/// A fraction is exact: as a double, 0.07 of 100 values would be a little more than 7.
pub const FRACTION: Type = Type::wide(PLACES);
const PLACES: u8 = 18;
const ONE: i128 = 10i128.pow(PLACES as u32);

/// Takes structs of a value and some constant fractions, and gives an array of a result for each of those.
pub fn percentiles(argument: &Type, interpolates: bool) -> Box<dyn Accumulator> {
    let ty = argument.children().next().expect("the planner has checked the types").clone();
    let fractions = vec![0; argument.children().count() - 1];
    match Values::zeros(&ty, 0) {
        Values::Wide(_) => Box::new(Percentiles::<i128> { ty, interpolates, fractions, samples: Samples::default() }),
        _ => Box::new(Percentiles::<i64> { ty, interpolates, fractions, samples: Samples::default() }),
    }
}

struct Percentiles<T> {
    ty: Type,
    interpolates: bool,
    fractions: Vec<i128>,
    samples: Samples<T>,
}

/// Adds the values that would be at these places, from 0, if the sample were sorted.
fn select_all<T: Rank>(mut sample: Sample<T>, places: &[u64], found: &mut Vec<T>) {
    // Wider values are rare, and a second routine for them would only make the kernels larger.
    if sample.counted.is_empty() && size_of::<T>() == size_of::<i64>() {
        // Places mostly ascend, and what lies before one need not be looked at for the next.
        places.iter().map(|&place| place as usize).fold(0, |latest, place| {
            let passed = if place >= latest { latest } else { 0 };
            found.push(*sample.single[passed..].select_nth_unstable(place - passed).1);
            place
        });
    } else {
        sample.counted.extend(sample.single.into_iter().map(|value| (value, 1)));
        found.extend(places.iter().map(|&place| select_counted(&mut sample.counted, place)));
    }
}

fn select_counted<T: Rank>(mut values: &mut [(T, u64)], mut place: u64) -> T {
    loop {
        let (below, &mut (value, count), above) =
            values.select_nth_unstable_by_key(values.len() / 2, |&(value, _)| value);
        values = match place.checked_sub(total(below)) {
            None => below,
            Some(beyond) if beyond < count => return value,
            Some(beyond) => {
                place = beyond - count;
                above
            }
        };
    }
}

fn between(low: f64, high: f64, share: f64) -> f64 {
    match high - low {
        _ if low == high => low,
        gap if gap.is_finite() => low + gap * share,
        _ => low * (1.0 - share) + high * share,
    }
}

impl<T: Rank> Percentiles<T> {
    /// The fields after the first are the fractions, in any row that has a value.
    fn note_fractions(&mut self, structs: &Column, has_value: impl Fn(usize) -> bool) {
        if let Some(row) = (0..structs.rows()).find(|&row| has_value(row)) {
            self.fractions = structs.fields()[1..].iter().map(|fractions| fractions.as_slice()[row]).collect();
        }
    }
}

impl<T: Rank> Accumulator for Percentiles<T> {
    fn update(&mut self, to: Assignment, rows: &Column) -> Result<()> {
        self.note_fractions(rows, |row| !rows.is_null(row));
        self.samples.add(to, &rows.field(0))
    }

    fn merge(&mut self, to: Assignment, states: &Column) -> Result<()> {
        let samples = states.fields()[0].texts();
        self.note_fractions(states, |row| !samples.spans[row].is_empty());
        self.samples.merge(to, samples)
    }

    fn take_state(&mut self, count: usize) -> Result<Column> {
        let fractions = self.fractions.iter().map(|&fraction| Column::of(vec![fraction; count], None));
        Ok(Column::of_fields(
            count,
            [self.samples.take_state(count)].into_iter().chain(fractions).map(Rc::new).collect(),
            None,
        ))
    }

    fn finish(&mut self, count: usize) -> Result<Column> {
        let (mut found, mut shares, mut places) = (Vec::new(), Vec::new(), Vec::new());
        let offsets = List::offsets_of(self.samples.take(count).into_iter().map(|sample| {
            let Some(last) = sample.total().checked_sub(1) else { return 0 };
            places.clear();
            for fraction in &self.fractions {
                let (whole, rest) = decimal::split(i128::from(last + u64::from(!self.interpolates)) * fraction, PLACES);
                if self.interpolates {
                    places.extend([whole as u64, whole as u64 + u64::from(rest > 0)]);
                    shares.push(rest as i64 as f64 / ONE as f64);
                } else {
                    places.push((whole as u64).saturating_sub(u64::from(rest == 0)));
                }
            }
            select_all(sample, &places, &mut found);
            self.fractions.len()
        }));
        let mut items = T::column(found, &self.ty);
        if self.interpolates {
            let pairs = items.as_slice().as_chunks().0.iter().zip(shares);
            items = Column::of(pairs.map(|(&[low, high], share)| between(low, high, share)).collect(), None);
        }
        Ok(Column::new(Values::List(List { offsets, items: Rc::new(items) }), None))
    }

    fn bytes(&self, count: usize) -> usize {
        self.samples.bytes(count)
    }
}
