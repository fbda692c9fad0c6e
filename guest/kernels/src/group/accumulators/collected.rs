//! All the values of each group.

use super::{Accumulator, Assignment};
use crate::{
    Result,
    column::{Column, ColumnBuilder, List, Values, float_rank, gather, positions},
    key,
};
use std::{mem::take, rc::Rc};
use weir_spec::{Fault, SortOrder, Type};

/// Groups are set aside long before they come to this together. One group cannot be.
const MOST_BYTES: usize = 512 << 20;

/// Values as they came, each with its group.
pub struct Collected {
    ty: Type,
    values: ColumnBuilder,
    groups: Vec<u32>,
}

impl Collected {
    pub fn new(ty: Type) -> Collected {
        Collected { ty, values: ColumnBuilder::default(), groups: Vec::new() }
    }

    /// Passes over NULLs.
    pub fn add(&mut self, groups: &[u32], values: &Column) -> Result<()> {
        if let Some(nulls) = &values.nulls {
            let present = positions(&nulls.iter().map(|null| !null).collect::<Vec<_>>());
            return self.add(&gather(groups, &present), &values.take(&present));
        }
        self.groups.extend_from_slice(groups);
        self.values.append(values);
        match self.bytes() > MOST_BYTES {
            true => Err(Fault::new("one group has more than 512 MiB of values to collect, or to take a percentile of")
                .hint("use approx_percentile, round the values first, or make the groups smaller")),
            false => Ok(()),
        }
    }

    pub fn add_lists(&mut self, groups: &[u32], lists: &List) -> Result<()> {
        self.add(&gather(groups, &lists.parents()), &lists.items)
    }

    pub fn bytes(&self) -> usize {
        self.values.bytes() + size_of_val(&self.groups[..])
    }

    /// The values, their rows in the order of their groups, and where each group's rows end in that order.
    pub fn take(&mut self, count: usize) -> (Column, Vec<u32>, Vec<u32>) {
        let (order, offsets) = by_group(&take(&mut self.groups), count);
        self.values.append(&Column::nulls(&self.ty, 0));
        (take(&mut self.values).finish(), order, offsets)
    }

    pub fn take_lists(&mut self, count: usize) -> Column {
        let (values, order, offsets) = self.take(count);
        let items = Rc::new(if count == 1 { values } else { values.take(&order) });
        Column::new(Values::List(List { offsets, items }), None)
    }
}

/// The rows in the order of their groups; and zero, then where each group's end.
#[inline(never)]
pub fn by_group(groups: &[u32], count: usize) -> (Vec<u32>, Vec<u32>) {
    let mut sizes = vec![0; count];
    groups.iter().for_each(|&group| sizes[group as usize] += 1);
    let offsets = List::offsets_of(sizes.into_iter());
    let (mut next, mut order) = (offsets.clone(), vec![0; groups.len()]);
    for (row, &group) in (0..).zip(groups) {
        order[next[group as usize] as usize] = row;
        next[group as usize] += 1;
    }
    (order, offsets)
}

/// A number for each value, such that the numbers compare as the values do.
pub fn ranks(values: &Column) -> Vec<i64> {
    match &values.values {
        Values::Int(values) => return values.clone(),
        Values::Float(values) => return values.iter().map(|&value| float_rank(value)).collect(),
        _ => {}
    }
    // Values repeat, so only one of each is sorted.
    let (mut table, mut numbers) = (crate::group::KeyTable::new(0), Vec::new());
    for rows in (0..values.rows() as u32).collect::<Vec<_>>().chunks(crate::task::BATCH_ROWS) {
        numbers
            .extend(table.number(&key::encode([(&values.take(rows), SortOrder::default())].into_iter(), rows.len())));
    }
    let (keys, mut order): (_, Vec<u32>) = (table.into_keys(), Vec::new());
    order.extend(0..keys.spans.len() as u32);
    order.sort_unstable_by(|&a, &b| keys.spans[a as usize].compare(&keys.bytes, keys.spans[b as usize], &keys.bytes));
    let mut ranks = vec![0; order.len()];
    (0..).zip(order).for_each(|(rank, number)| ranks[number as usize] = rank);
    gather(&ranks, &numbers)
}

/// A value's rank, and its row.
pub type Ranked = (i64, u32);

/// The values in the order of their groups, with their ranks.
pub fn ranked(values: &Column, order: Vec<u32>) -> Vec<Ranked> {
    let ranks = ranks(values);
    order.into_iter().map(|row| (ranks[row as usize], row)).collect()
}

/// Gives each group's values as a sorted array.
pub struct Collect {
    held: Collected,
    drops_repeats: bool,
}

impl Collect {
    pub fn boxed(ty: &Type, drops_repeats: bool) -> Box<dyn Accumulator> {
        Box::new(Collect { held: Collected::new(ty.clone()), drops_repeats })
    }
}

impl Accumulator for Collect {
    fn update(&mut self, to: Assignment, values: &Column) -> Result<()> {
        self.held.add(to.groups, values)
    }

    fn merge(&mut self, to: Assignment, states: &Column) -> Result<()> {
        self.held.add_lists(to.groups, states.list())
    }

    fn take_state(&mut self, count: usize) -> Result<Column> {
        Ok(self.held.take_lists(count))
    }

    fn finish(&mut self, count: usize) -> Result<Column> {
        let (mut values, order, ends) = self.held.take(count);
        if let Values::Float(values) = &mut values.values {
            // The two zeros rank alike, so their order would depend on the splits.
            values.iter_mut().for_each(|value| *value += 0.0);
        }
        let (mut all, mut rows) = (ranked(&values, order), Vec::new());
        let offsets = List::offsets_of(ends.windows(2).map(|range| {
            let (own, before) = (&mut all[range[0] as usize..range[1] as usize], rows.len());
            own.sort_unstable_by_key(|&(rank, _)| rank);
            rows.extend(own.chunk_by(|a, b| self.drops_repeats && a.0 == b.0).map(|alike| alike[0].1));
            rows.len() - before
        }));
        Ok(Column::new(Values::List(List { offsets, items: Rc::new(values.take(&rows)) }), None))
    }

    fn bytes(&self, _: usize) -> usize {
        self.held.bytes()
    }
}
