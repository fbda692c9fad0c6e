//! `order by` and `limit`.
//!
//! The map side emits sorted runs, cut into blocks that show their first and last keys. The host deals ranges of keys
//! to reducers, which merge the parts of the runs that fall in theirs. Equal keys stay in the order they came.

mod contenders;
pub mod order;
mod partitions;

pub use partitions::{PartitionSorter, Partitioner};

use crate::{
    Result,
    column::{Buffer, Column, ColumnsBuilder, Span, Texts, padded, positions, take_rows, write_block},
    key,
    task::{BATCH_ROWS, MOST_ROOM, Outlet, Piece, Setup, Sink},
};

use std::rc::Rc;
use weir_spec::{SortKey, SortOrder};

const ASCENDING: SortOrder = SortOrder { descending: false, nulls_first: false };
/// The order in which a reducer is given its rows.
pub const KEY_AND_VALUE: [SortKey; 2] =
    [SortKey { value: 0, order: ASCENDING }, SortKey { value: 1, order: ASCENDING }];

/// A merge holds a block of each run, so blocks are small. Wide rows need more, to make up for the work on each column.
const BLOCK_BYTES: usize = 96 << 10;
const BLOCK_BYTES_A_COLUMN: usize = 512;

/// Rows that wait to be sorted. The first column holds their keys.
pub struct Sorter {
    columns: ColumnsBuilder,
    limit: usize,
    /// Once `limit` rows are held, the greatest of their keys: no row beyond it can be wanted.
    cutoff: Option<Texts>,
}

impl Sorter {
    pub fn new(limit: Option<u64>) -> Sorter {
        let limit = limit.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(usize::MAX);
        Sorter { columns: ColumnsBuilder::default(), limit, cutoff: None }
    }

    fn add(&mut self, columns: &[Rc<Column>]) {
        self.columns.append(columns);
        if self.columns.rows() > self.limit.saturating_mul(2).max(BATCH_ROWS) {
            let (columns, rows) = self.take_sorted();
            self.cutoff = rows.last().map(|&last| Texts::repeat(columns[0].texts().get(last as usize), 1));
            self.add(&take_rows(&columns, &rows));
        }
    }

    /// Adds the rows of a sorted block whose keys are in `low..high`.
    pub fn absorb(&mut self, columns: &[Rc<Column>], low: &[u8], high: Option<&[u8]>) {
        let keys = columns[0].texts();
        let before = |bound: &[u8]| {
            let (span, bytes) = (Span::new(0, bound.len()), padded(bound));
            keys.spans.partition_point(|key| key.compare(&keys.bytes, span, &bytes).is_lt())
        };
        let wanted = before(low)..high.map_or(keys.spans.len(), before);
        if wanted.len() == keys.spans.len() {
            self.add(columns);
        } else {
            self.add(&take_rows(columns, &wanted.map(|row| row as u32).collect::<Vec<_>>()));
        }
    }

    /// All that is held, and the wanted rows of it in order.
    fn take_sorted(&mut self) -> (Vec<Rc<Column>>, Vec<u32>) {
        let columns = std::mem::take(&mut self.columns).finish();
        let mut rows = columns.first().map_or_else(Vec::new, |keys| order::sorted_rows(keys.texts()));
        rows.truncate(self.limit);

        (columns, rows)
    }

    /// Adds rows to be sorted by `keys`, of which the first `width` columns are kept.
    pub fn push(&mut self, keys: &[SortKey], columns: &[Rc<Column>], width: usize, rows: usize) {
        let keys = Rc::new(Column::of_texts(encode(keys, columns, rows), None));
        self.add(&[&[keys], &columns[..width]].concat());
    }

    pub fn is_full(&self) -> bool {
        self.fills(MOST_ROOM)
    }

    /// Sorting takes as much again.
    fn fills(&self, room: usize) -> bool {
        self.columns.bytes() > room / 2
    }

    /// Gives `each` all that is held, as one run.
    pub fn write_run(&mut self, mut each: impl FnMut(Piece)) {
        let row_bytes = self.columns.bytes().div_ceil(self.columns.rows().max(1)).max(1);
        let (columns, rows) = self.take_sorted();
        let block_rows = (BLOCK_BYTES.max(columns.len() * BLOCK_BYTES_A_COLUMN) / row_bytes).clamp(1, BATCH_ROWS);
        let mut block = Buffer::default();
        for rows in rows.chunks(block_rows) {
            write_block(&columns, rows, &mut block);
            let key_of = |row: u32| columns[0].texts().get(row as usize);
            let (first_key, last_key) = (key_of(rows[0]), key_of(rows[rows.len() - 1]));
            let (bytes, memory) = (block.filled(), block.len().max(rows.len() * row_bytes));
            each(Piece { bytes, rows: rows.len(), partition: 0, first_key, last_key, memory });
        }
    }

    /// Whether fewer rows than the limit have been drained.
    pub fn wants_more(&self) -> bool {
        self.limit > 0
    }

    /// All that is held, in order and without the keys, in batches with their row counts.
    pub fn drain(&mut self) -> impl Iterator<Item = (Vec<Rc<Column>>, usize)> + use<> {
        let (columns, rows) = self.take_sorted();
        if self.limit != usize::MAX {
            self.limit -= rows.len();
        }
        (0..rows.len()).step_by(BATCH_ROWS).map(move |first| {
            let rows = &rows[first..rows.len().min(first + BATCH_ROWS)];
            (take_rows(&columns[1..], rows), rows.len())
        })
    }
}

/// The map side of a sort.
pub struct RunWriter {
    keys: Vec<SortKey>,
    width: usize,
    room: usize,
    sorter: Sorter,
}

impl RunWriter {
    pub fn new(keys: &[SortKey], width: usize, limit: Option<u64>, setup: &Setup) -> RunWriter {
        RunWriter { keys: keys.to_vec(), width, room: setup.room, sorter: Sorter::new(limit) }
    }

    /// The rows that may be within the limit, if some are known not to be.
    fn hopefuls(&self, columns: &[Rc<Column>], rows: usize) -> Option<Vec<u32>> {
        // The first sort key alone rules out nearly every row.
        let (cutoff, leads) = (self.sorter.cutoff.as_ref()?, encode(&self.keys[..1], columns, rows));
        let hopeful = |lead: &Span| lead.compare(&leads.bytes, cutoff.spans[0], &cutoff.bytes).is_le();
        Some(positions(&leads.spans.iter().map(hopeful).collect::<Vec<_>>()))
    }
}

fn encode(keys: &[SortKey], columns: &[Rc<Column>], rows: usize) -> Texts {
    key::encode(keys.iter().map(|key| (&*columns[key.value], key.order)), rows)
}

impl Sink for RunWriter {
    fn push(&mut self, columns: &[Rc<Column>], rows: usize, outlet: &mut Outlet) -> Result<()> {
        if let Some(kept) = self.hopefuls(columns, rows) {
            self.sorter.push(&self.keys, &take_rows(columns, &kept), self.width, kept.len());
        } else {
            self.sorter.push(&self.keys, columns, self.width, rows);
        }
        if self.sorter.fills(self.room) { self.flush(outlet) } else { Ok(()) }
    }

    fn flush(&mut self, outlet: &mut Outlet) -> Result<()> {
        self.sorter.write_run(|piece| outlet.emit(piece));
        Ok(())
    }
}

/// The map side of a `limit` without an order.
pub struct Head {
    pub rows_left: u64,
}

impl Sink for Head {
    fn push(&mut self, columns: &[Rc<Column>], rows: usize, outlet: &mut Outlet) -> Result<()> {
        let mut block = Buffer::default();
        write_block(columns, &(0..rows as u32).collect::<Vec<_>>(), &mut block);
        outlet.emit(Piece::new(block.filled(), rows));
        self.rows_left -= rows as u64;
        Ok(())
    }

    fn rows_wanted(&self) -> Option<u64> {
        Some(self.rows_left)
    }
}
