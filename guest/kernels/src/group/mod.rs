//! Grouping: a combiner on the map side, and a merger on the reduce side.

pub mod accumulators;
mod dense;
mod merger;
mod table;

pub use merger::Merger;
pub use table::KeyTable;

use crate::{
    Result,
    column::{Buffer, Column, Texts, TextsBuilder, write_block},
    functions, key,
    sort::order::by_slot,
    task::{BATCH_ROWS, Outlet, Piece, Setup, Sink},
    udf::UdfAccumulator,
};
use accumulators::{Accumulator, Assignment};
use std::{mem::take, rc::Rc};
use weir_spec::{Aggregate, Fault};

/// Partitions must be the same in every task, so their hash has a fixed seed.
const PARTITION_SEED: u64 = 0x7765_6972;
/// No table holds more groups than this.
const MOST_GROUPS: usize = 1 << 18;
/// Combining is judged each time this many groups have been added.
const TRIAL_GROUPS: usize = 1 << 15;
/// After a failed trial, this many rows go by uncombined, in lots that stay in cache.
const PASSED_ROWS: usize = 1 << 21;
const PASSED_LOT: usize = 1 << 15;

pub fn accumulator(aggregate: &Aggregate, setup: &Setup) -> Result<Box<dyn Accumulator>> {
    match (&aggregate.udf, functions::aggregate(&aggregate.function)) {
        (Some(call), _) => Ok(Box::new(UdfAccumulator(setup.udfs.exclusive(call)))),
        (None, Some(function)) => Ok((function.start)(&aggregate.argument)),
        (None, None) => Err(Fault::new(format!("no aggregate `{}`", aggregate.function))),
    }
}

fn accumulators(aggregates: &[Aggregate], setup: &Setup) -> Result<Vec<Box<dyn Accumulator>>> {
    aggregates.iter().map(|aggregate| accumulator(aggregate, setup)).collect()
}

/// About how much memory the states of `count` groups take.
fn state_bytes(accumulators: &[Box<dyn Accumulator>], count: usize) -> usize {
    accumulators.iter().map(|accumulator| accumulator.bytes(count)).sum()
}

/// The keys and then the states of all the groups, which are forgotten.
fn take_groups(keys: Texts, accumulators: &mut [Box<dyn Accumulator>]) -> Result<Vec<Rc<Column>>> {
    let count = keys.spans.len();
    let states = accumulators.iter_mut().map(|accumulator| accumulator.take_state(count));
    [Ok(Column::of_texts(keys, None))].into_iter().chain(states).map(|column| column.map(Rc::new)).collect()
}

/// Gives `each` the blocks of each partition's rows, which keep their order. `homes` has the partition of each row.
pub fn write_partitions(columns: &[Rc<Column>], homes: &[u32], block: &mut Buffer, mut each: impl FnMut(Piece)) {
    let (rows, starts) = by_slot(homes, homes.iter().max().map_or(0, |&last| last as usize + 1));
    for (partition, &[start, end]) in starts.array_windows().enumerate() {
        for rows in rows[start as usize..end as usize].chunks(BATCH_ROWS) {
            write_block(columns, rows, block);
            each(Piece { partition, ..Piece::new(block.filled(), rows.len()) });
        }
    }
}

/// The partition of each key.
pub fn deal(keys: &Texts, partitions: usize) -> Vec<u32> {
    deal_by(PARTITION_SEED, keys, partitions)
}

#[inline(never)]
fn deal_by(seed: u64, keys: &Texts, partitions: usize) -> Vec<u32> {
    let mut homes = key::hashes(keys, seed);
    homes.iter_mut().for_each(|home| *home = ((u64::from(*home) * partitions as u64) >> 32) as u32);
    homes
}

/// Aggregates a task's rows, and sends each group's state to the reducer that its key hashes to.
pub struct Combiner {
    key_count: usize,
    partitions: usize,
    seed: u64,
    room: usize,
    accumulators: Vec<Box<dyn Accumulator>>,
    table: KeyTable,
    /// Rows and groups since the trial began.
    trial: (usize, usize),
    /// While rows are left to pass, each is a group of its own, with its key in `passed`.
    rows_to_pass: usize,
    passed: TextsBuilder,
    block: Buffer,
}

impl Combiner {
    pub fn new(key_count: usize, aggregates: &[Aggregate], setup: &Setup) -> Result<Combiner> {
        let &Setup { partitions, seed, room, .. } = setup;
        Ok(Combiner {
            key_count,
            partitions: if key_count == 0 { 1 } else { partitions },
            seed,
            room,
            accumulators: accumulators(aggregates, setup)?,
            table: KeyTable::new(seed),
            trial: (0, 0),
            rows_to_pass: 0,
            passed: TextsBuilder::default(),
            block: Buffer::default(),
        })
    }

    fn groups(&self) -> usize {
        if self.key_count == 0 { 1 } else { self.table.count() + self.passed.spans.len() }
    }

    fn assign(&mut self, keys: &[Rc<Column>], rows: usize) -> Vec<u32> {
        if keys.is_empty() {
            return vec![0; rows];
        }
        let before = self.groups();
        if self.rows_to_pass > 0 {
            self.passed.extend(&key::encode_ascending(keys, rows));
            return (before as u32..(before + rows) as u32).collect();
        }
        let groups = self.table.number_rows(keys);
        self.trial = (self.trial.0 + rows, self.trial.1 + self.groups() - before);
        groups
    }

    /// Decides whether to go on combining, and whether the groups held must go now.
    fn must_flush(&mut self, rows: usize) -> bool {
        let bytes = self.table.key_bytes() + self.passed.buffer.len() + state_bytes(&self.accumulators, self.groups());
        if self.rows_to_pass > 0 {
            self.rows_to_pass = self.rows_to_pass.saturating_sub(rows);
            let full = self.groups() >= PASSED_LOT.max(self.partitions * 256);
            return self.rows_to_pass == 0 || full || bytes >= self.room;
        }
        if self.trial.1 >= TRIAL_GROUPS {
            let (rows, new_groups) = take(&mut self.trial);
            if new_groups * 3 > rows * 2 {
                self.rows_to_pass = PASSED_ROWS;
                return true;
            }
        }
        self.groups() >= MOST_GROUPS || bytes >= self.room
    }

    fn take_keys(&mut self) -> Texts {
        match self.table.count() {
            _ if self.key_count == 0 => Texts::repeat(b"", 1),
            0 => take(&mut self.passed).finish(),
            _ => std::mem::replace(&mut self.table, KeyTable::new(self.seed)).into_keys(),
        }
    }
}

impl Sink for Combiner {
    fn push(&mut self, columns: &[Rc<Column>], rows: usize, outlet: &mut Outlet) -> Result<()> {
        let (keys, arguments) = columns.split_at(self.key_count);
        let groups = self.assign(keys, rows);
        let to = Assignment { groups: &groups, count: self.groups() };
        for (accumulator, argument) in self.accumulators.iter_mut().zip(arguments) {
            accumulator.update(to, argument)?;
        }
        if self.must_flush(rows) {
            self.flush(outlet)?;
        }
        Ok(())
    }

    fn flush(&mut self, outlet: &mut Outlet) -> Result<()> {
        let keys = self.take_keys();
        let homes = deal(&keys, self.partitions);
        let columns = take_groups(keys, &mut self.accumulators)?;
        write_partitions(&columns, &homes, &mut self.block, |piece| outlet.emit(piece));
        Ok(())
    }
}
