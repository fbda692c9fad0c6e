//! Rows brought together by a key, and sorted within it, for windows, large joins and reducers.
//!
//! The keys need no order among themselves. So the map side only deals the rows out, and a reducer numbers the keys and
//! counts the rows into place. Only a reducer with too many rows for that sorts them in runs.

use super::{BLOCK_BYTES_A_COLUMN, Sorter, contenders::Contenders, encode, order};
use crate::{
    Result,
    column::{Buffer, Column, ColumnsBuilder, TextsBuilder, Values, take_rows},
    group::{self, KeyTable},
    key::Changes,
    task::{BATCH_ROWS, MOST_ROOM, Outlet, Piece, Setup, Sink},
};
use std::{mem::take, rc::Rc};
use weir_spec::{SortKey, SortOrder};

/// Rows are gathered until each reducer gets a block of about this size.
const BLOCK_BYTES: usize = 24 << 10;

/// For false, true and NULL.
const SLOTS: u32 = 3;

pub struct Partitioner {
    by: Vec<SortKey>,
    order: Vec<SortKey>,
    contenders: Option<Contenders>,
    partitions: usize,
    room: usize,
    lot: ColumnsBuilder,
    block: Buffer,
}

impl Partitioner {
    pub fn new(by: usize, keys: &[SortKey], limit: Option<u64>, setup: &Setup) -> Partitioner {
        let (by, order, (lot, block)) = (keys[..by].to_vec(), keys[by..].to_vec(), Default::default());
        let contenders = limit.map(|limit| Contenders::new(limit, setup.seed));
        Partitioner { by, order, contenders, partitions: setup.partitions, room: setup.room, lot, block }
    }
}

impl Sink for Partitioner {
    fn push(&mut self, columns: &[Rc<Column>], rows: usize, outlet: &mut Outlet) -> Result<()> {
        match self.contenders.as_mut().filter(|contenders| contenders.is_worthwhile()) {
            Some(contenders) => {
                let kept = contenders.among(&columns[..self.by.len()], &encode(&self.order, columns, rows));
                self.lot.append(&take_rows(columns, &kept));
            }
            None => self.lot.append(columns),
        }
        let wanted = self.partitions.saturating_mul(BLOCK_BYTES.max(columns.len() * BLOCK_BYTES_A_COLUMN));
        if self.lot.bytes() > wanted.min(self.room / 2) { self.flush(outlet) } else { Ok(()) }
    }

    fn flush(&mut self, outlet: &mut Outlet) -> Result<()> {
        let (rows, columns) = (self.lot.rows(), take(&mut self.lot).finish());
        if rows > 0 {
            let members = group::partition(&encode(&self.by, &columns, rows), self.partitions);
            group::write_partitions(&columns, &members, &mut self.block, |piece| outlet.emit(piece));
        }
        Ok(())
    }
}

/// It gives the rows with one more column, which is true in the first row of each key.
pub struct PartitionSorter {
    by: usize,
    keys: Vec<SortKey>,
    width: usize,
    seed: u64,
    lot: Lot,
    runs: Sorter,
    changes: Changes,
}

struct Lot {
    columns: ColumnsBuilder,
    keys: KeyTable,
    /// By key; and by order too where that is just one flag, as in a join.
    slots: Vec<u32>,
    order: TextsBuilder,
}

impl Lot {
    fn new(seed: u64) -> Lot {
        Lot {
            columns: ColumnsBuilder::default(),
            keys: KeyTable::new(seed),
            slots: Vec::new(),
            order: TextsBuilder::default(),
        }
    }
}

impl PartitionSorter {
    pub fn new(by: usize, keys: &[SortKey], width: usize, setup: &Setup) -> PartitionSorter {
        let (seed, runs, changes) = (setup.seed, Sorter::new(None), Changes::default());
        PartitionSorter { by, keys: keys.to_vec(), width, seed, lot: Lot::new(seed), runs, changes }
    }

    /// Takes a block from the map side, or one of its own runs, which has the keys' bytes as well.
    pub fn absorb(&mut self, columns: &[Rc<Column>], low: &[u8], high: Option<&[u8]>) {
        if columns.len() > self.width {
            return self.runs.absorb(columns, low, high);
        }
        let (rows, order, lot) = (columns[0].rows(), &self.keys[self.by..], &mut self.lot);
        let numbers = lot.keys.number_rows(&columns[..self.by]).into_iter();
        lot.columns.append(columns);
        if let [SortKey { value, order: SortOrder { descending: false, nulls_first: false } }] = *order
            && let Values::Bool(flags) = &columns[value].values
        {
            let nulls = columns[value].nulls.clone().unwrap_or_else(|| vec![false; rows]);
            let slot =
                |((number, &flag), null): ((u32, &bool), bool)| number * SLOTS + if null { 2 } else { u32::from(flag) };
            return lot.slots.extend(numbers.zip(flags).zip(nulls).map(slot));
        }
        lot.slots.extend(numbers.map(|number| number * SLOTS));
        lot.order.extend(&encode(order, columns, rows));
    }

    pub fn is_crowded(&self) -> bool {
        let Lot { columns, keys, order, .. } = &self.lot;
        columns.bytes() + keys.key_bytes() + order.buffer.len() + 24 * columns.rows() > 2 * MOST_ROOM
    }

    /// Gives `each` all that is held, as one run.
    pub fn write_run(&mut self, each: impl FnMut(Piece)) {
        let Lot { columns, .. } = std::mem::replace(&mut self.lot, Lot::new(self.seed));
        let (rows, columns) = (Vec::from_iter(0..columns.rows() as u32), columns.finish());
        for rows in rows.chunks(BATCH_ROWS) {
            self.runs.push(&self.keys, &take_rows(&columns, rows), self.width, rows.len());
        }
        drop(columns);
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
        let Lot { columns, keys, slots, order } = std::mem::replace(&mut self.lot, Lot::new(self.seed));
        let ((mut rows, starts), columns) = (order::by_slot(&slots, keys.count() * SLOTS as usize), columns.finish());
        let (starts, mut begins) =
            (Vec::from_iter(starts.into_iter().step_by(SLOTS as usize)), vec![false; rows.len() + 1]);
        starts.iter().for_each(|&start| begins[start as usize] = true);
        if !order.spans.is_empty() {
            rows = order::sorted_within(
                &order.finish(),
                &rows,
                starts.windows(2).map(|pair| pair[0] as usize..pair[1] as usize),
            );
        }
        for (rows, begins) in rows.chunks(BATCH_ROWS).zip(begins.chunks(BATCH_ROWS)) {
            send(take_rows(&columns, rows), begins[..rows.len()].to_vec());
        }
    }
}
