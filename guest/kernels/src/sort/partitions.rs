//! Rows brought together by a key, and sorted within it, for windows, large joins and reducers.
//!
//! The keys need no order among themselves. So the map side only deals the rows out, and a reducer numbers the keys and
//! counts the rows into place; for a join, it just puts the right side first. Only a reducer with too many rows for that
//! sorts them in runs.

use super::{BLOCK_BYTES_A_COLUMN, Sorter, contenders::Contenders, encode, order};
use crate::{
    Result,
    column::{Buffer, Column, ColumnsBuilder, TextsBuilder, flags, take_rows},
    group::{self, KeyTable},
    key::Changes,
    task::{BATCH_ROWS, MOST_ROOM, Outlet, Piece, Setup, Sink},
};
use std::{mem::take, rc::Rc};
use weir_spec::SortKey;

/// Rows are gathered until each reducer gets a block of about this size.
const BLOCK_BYTES: usize = 48 << 10;

pub struct Partitioner {
    by: Vec<SortKey>,
    order: Vec<SortKey>,
    contenders: Option<Contenders>,
    partitions: usize,
    room: usize,
    lot: ColumnsBuilder,
    /// The reducer of each row of the lot.
    homes: Vec<u32>,
    block: Buffer,
}

impl Partitioner {
    pub fn new(by: usize, keys: &[SortKey], limit: Option<u64>, setup: &Setup) -> Partitioner {
        let (by, order, (lot, homes, block)) = (keys[..by].to_vec(), keys[by..].to_vec(), Default::default());
        let contenders = limit.map(|limit| Contenders::new(limit, setup.seed));
        Partitioner { by, order, contenders, partitions: setup.partitions, room: setup.room, lot, homes, block }
    }
}

impl Sink for Partitioner {
    fn push(&mut self, columns: &[Rc<Column>], rows: usize, outlet: &mut Outlet) -> Result<()> {
        let contenders = self.contenders.as_mut().filter(|contenders| contenders.is_worthwhile());
        let kept = contenders.map(|all| all.among(&columns[..self.by.len()], &encode(&self.order, columns, rows)));
        let columns = &kept.map_or_else(|| columns.to_vec(), |kept| take_rows(columns, &kept));
        self.homes.extend(group::deal(&encode(&self.by, columns, columns[0].rows()), self.partitions));
        self.lot.append(columns);
        let wanted = self.partitions.saturating_mul(BLOCK_BYTES.max(columns.len() * BLOCK_BYTES_A_COLUMN));
        if self.lot.bytes() > wanted.min(self.room / 2) { self.flush(outlet) } else { Ok(()) }
    }

    fn flush(&mut self, outlet: &mut Outlet) -> Result<()> {
        let columns = take(&mut self.lot).finish();
        group::write_partitions(&columns, &self.homes, &mut self.block, |piece| outlet.emit(piece));
        self.homes.clear();
        Ok(())
    }
}

/// It gives the rows with one more column, which is true in the first row of each key.
pub struct PartitionSorter {
    by: usize,
    keys: Vec<SortKey>,
    width: usize,
    for_join: bool,
    seed: u64,
    /// The blocks from the map side, and about how much memory they take.
    blocks: Vec<Vec<Rc<Column>>>,
    bytes: usize,
    runs: Sorter,
    changes: Changes,
}

impl PartitionSorter {
    pub fn new(by: usize, keys: &[SortKey], width: usize, for_join: bool, setup: &Setup) -> PartitionSorter {
        let (seed, runs, (blocks, bytes, changes)) = (setup.seed, Sorter::new(None), Default::default());
        PartitionSorter { by, keys: keys.to_vec(), width, for_join, seed, blocks, bytes, runs, changes }
    }

    /// Takes a block of so many bytes from the map side, or one of its own runs, which has the keys' bytes as well.
    pub fn absorb(&mut self, columns: Vec<Rc<Column>>, bytes: usize, low: &[u8], high: Option<&[u8]>) {
        if columns.len() > self.width {
            return self.runs.absorb(&columns, low, high);
        }
        self.bytes += bytes + columns.iter().map(|column| column.fixed_bytes()).sum::<usize>();
        self.blocks.push(columns);
    }

    /// Putting the rows in order takes as much again.
    pub fn is_crowded(&self) -> bool {
        self.bytes > MOST_ROOM * 3 / 2
    }

    fn take_blocks(&mut self) -> Vec<Vec<Rc<Column>>> {
        self.bytes = 0;
        take(&mut self.blocks)
    }

    /// Gives `each` all that is held, as one run.
    pub fn write_run(&mut self, each: impl FnMut(Piece)) {
        for columns in self.take_blocks() {
            self.runs.push(&self.keys, &columns, self.width, columns[0].rows());
        }
        self.runs.write_run(each);
    }

    pub fn drain(&mut self, mut each: impl FnMut(&[Rc<Column>], usize)) {
        let mut send = |mut columns: Vec<Rc<Column>>, begins: Vec<bool>| {
            let rows = begins.len();
            columns.push(Rc::new(Column::of(begins, None)));
            each(&columns, rows);
        };
        for (columns, rows) in self.runs.drain() {
            let begins = self.changes.flags(&columns[..self.by], rows);
            send(columns, begins);
        }
        let blocks = self.take_blocks();
        if !self.for_join {
            return self.in_order(blocks, send);
        }
        // A block is all of one side.
        let (left, right): (Vec<_>, Vec<_>) = blocks.into_iter().partition(|block| block[self.by].as_slice()[0]);
        for columns in right.into_iter().chain(left) {
            let begins = vec![false; columns[0].rows()];
            send(columns, begins);
        }
    }

    fn in_order(&self, blocks: Vec<Vec<Rc<Column>>>, mut send: impl FnMut(Vec<Rc<Column>>, Vec<bool>)) {
        let (mut keys, mut numbers) = (KeyTable::new(self.seed), Vec::new());
        let (mut columns, mut order) = (ColumnsBuilder::default(), TextsBuilder::default());
        for block in blocks {
            numbers.extend(keys.number_rows(&block[..self.by]));
            order.extend(&encode(&self.keys[self.by..], &block, block[0].rows()));
            columns.append(&block);
        }
        let ((rows, starts), columns) = (order::by_slot(&numbers, keys.count()), columns.finish());
        let stretches = starts.windows(2).map(|pair| pair[0] as usize..pair[1] as usize);
        let rows = order::sorted_within(&order.finish(), &rows, stretches);
        let begins = flags(starts, rows.len() + 1);
        for (rows, begins) in rows.chunks(BATCH_ROWS).zip(begins.chunks(BATCH_ROWS)) {
            send(take_rows(&columns, rows), begins[..rows.len()].to_vec());
        }
    }
}
