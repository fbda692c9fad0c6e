//! All the values of each group, as a sorted array.

use super::{
    Accumulator, Assignment,
    samples::{Rank, Sample, Samples, too_large},
};
use crate::{
    Result,
    column::{Column, ColumnBuilder, List, Values, gather, positions},
    group::KeyTable,
    key,
    sort::order::by_slot,
    task::BATCH_ROWS,
};
use std::{mem::take, rc::Rc};
use weir_spec::{SortOrder, Type};

/// The most that the arrays of the groups in hand may take.
const MOST_BYTES: usize = 512 << 20;

pub fn collect(ty: &Type, drops_repeats: bool) -> Box<dyn Accumulator> {
    match (Values::zeros(ty, 0), ty.clone()) {
        (Values::Int(_) | Values::Float(_), ty) => Box::new(Numbers { ty, drops_repeats, samples: Samples::default() }),
        (_, ty) => Box::new(Others { ty, drops_repeats, values: ColumnBuilder::default(), groups: Vec::new() }),
    }
}

fn arrays(offsets: Vec<u32>, items: Column) -> Column {
    Column::new(Values::List(List { offsets, items: Rc::new(items) }), None)
}

struct Numbers {
    ty: Type,
    drops_repeats: bool,
    samples: Samples<i64>,
}

impl Accumulator for Numbers {
    fn update(&mut self, to: Assignment, values: &Column) -> Result<()> {
        self.samples.add(to, values)
    }

    fn merge(&mut self, to: Assignment, states: &Column) -> Result<()> {
        self.samples.merge(to, states.texts())
    }

    fn take_state(&mut self, count: usize) -> Result<Column> {
        Ok(self.samples.take_state(count))
    }

    fn finish(&mut self, count: usize) -> Result<Column> {
        let (samples, mut all) = (self.samples.take(count), Vec::new());
        if !self.drops_repeats
            && samples.iter().map(Sample::total).sum::<u64>() > (MOST_BYTES / size_of::<i64>()) as u64
        {
            return Err(too_large());
        }
        let offsets = List::offsets_of(samples.into_iter().map(|Sample { mut single, counted, .. }| {
            let times = |count: u64| if self.drops_repeats { 1 } else { count as usize };
            counted.into_iter().for_each(|(value, count)| single.resize(single.len() + times(count), value));
            single.sort_unstable();
            if self.drops_repeats {
                single.dedup();
            }
            all.extend_from_slice(&single);
            single.len()
        }));
        Ok(arrays(offsets, i64::column(all, &self.ty)))
    }

    fn bytes(&self, count: usize) -> usize {
        self.samples.bytes(count)
    }
}

/// Values as they came, each with its group.
struct Others {
    ty: Type,
    drops_repeats: bool,
    values: ColumnBuilder,
    groups: Vec<u32>,
}

impl Others {
    /// Passes over NULLs.
    fn add(&mut self, groups: &[u32], values: &Column) -> Result<()> {
        if let Some(nulls) = &values.nulls {
            let present = positions(&nulls.iter().map(|null| !null).collect::<Vec<_>>());
            return self.add(&gather(groups, &present), &values.take(&present));
        }
        self.groups.extend_from_slice(groups);
        self.values.append(values);
        if self.bytes(0) > MOST_BYTES { Err(too_large()) } else { Ok(()) }
    }

    /// The values, their rows in the order of their groups, and where each group's rows end in that order.
    fn take(&mut self, count: usize) -> (Column, Vec<u32>, Vec<u32>) {
        let (order, offsets) = by_slot(&take(&mut self.groups), count);
        self.values.append(&Column::nulls(&self.ty, 0));
        (take(&mut self.values).finish(), order, offsets)
    }
}

impl Accumulator for Others {
    fn update(&mut self, to: Assignment, values: &Column) -> Result<()> {
        self.add(to.groups, values)
    }

    fn merge(&mut self, to: Assignment, states: &Column) -> Result<()> {
        self.add(&gather(to.groups, &states.list().parents()), &states.list().items)
    }

    fn take_state(&mut self, count: usize) -> Result<Column> {
        let (values, order, offsets) = self.take(count);
        Ok(arrays(offsets, values.take(&order)))
    }

    fn finish(&mut self, count: usize) -> Result<Column> {
        let (values, order, ends) = self.take(count);
        let (ranks, examples) = ranks(&values);
        let (mut ranks, mut rows) = (gather(&ranks, &order), Vec::new());
        let offsets = List::offsets_of(ends.windows(2).map(|range| {
            let (own, before) = (&mut ranks[range[0] as usize..range[1] as usize], rows.len());
            own.sort_unstable();
            rows.extend(own.chunk_by(|a, b| self.drops_repeats && a == b).map(|alike| examples[alike[0] as usize]));
            rows.len() - before
        }));
        Ok(arrays(offsets, values.take(&rows)))
    }

    fn bytes(&self, _: usize) -> usize {
        self.values.bytes() + size_of_val(&self.groups[..])
    }
}

/// Each row's place among the distinct values, and a row of each of those.
fn ranks(values: &Column) -> (Vec<i64>, Vec<u32>) {
    let (mut table, mut numbers) = (KeyTable::new(0), Vec::new());
    for rows in (0..values.rows() as u32).collect::<Vec<_>>().chunks(BATCH_ROWS) {
        numbers
            .extend(table.number(&key::encode([(&values.take(rows), SortOrder::default())].into_iter(), rows.len())));
    }
    let keys = table.into_keys();
    let mut order: Vec<u32> = (0..keys.spans.len() as u32).collect();
    order.sort_unstable_by(|&a, &b| keys.spans[a as usize].compare(&keys.bytes, keys.spans[b as usize], &keys.bytes));
    let (mut ranks, mut examples) = (vec![0; order.len()], vec![0; order.len()]);
    (0..).zip(order).for_each(|(rank, number)| ranks[number as usize] = rank);
    let ranks = gather(&ranks, &numbers);
    (0..).zip(&ranks).for_each(|(row, &rank)| examples[rank as usize] = row);
    (ranks, examples)
}
