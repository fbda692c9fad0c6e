//! `order by` and `limit`.
//!
//! The map side emits sorted runs, cut into blocks that show their first and last keys. The host deals ranges of keys
//! to reducers, which merge the parts of the runs that fall in theirs. Equal keys stay in the order they came.

mod order;

use crate::{
    Result,
    column::{Buffer, Column, ColumnBuilder, Span, Texts, padded, positions, write_block},
    key,
    task::{BATCH_ROWS, Outlet, Piece, Sink},
};
use std::rc::Rc;
use weir_spec::SortKey;

/// A run is emitted when it holds this much.
const RUN_BYTES: usize = 8 << 20;

/// Rows that wait to be sorted. The first column holds their keys.
pub struct Sorter {
    columns: Vec<ColumnBuilder>,
    rows: usize,
    limit: usize,
    /// Once `limit` rows are held, the greatest of their keys: no row beyond it can be wanted.
    cutoff: Option<Texts>,
}

impl Sorter {
    pub fn new(limit: Option<u64>) -> Sorter {
        let limit = limit.and_then(|limit| usize::try_from(limit).ok()).unwrap_or(usize::MAX);
        Sorter { columns: Vec::new(), rows: 0, limit, cutoff: None }
    }

    fn add(&mut self, columns: &[Rc<Column>]) {
        self.columns.resize_with(columns.len(), ColumnBuilder::default);
        self.columns.iter_mut().zip(columns).for_each(|(held, column)| held.append(column));
        self.rows += columns[0].rows();
        if self.rows > self.limit.saturating_mul(2).max(BATCH_ROWS) {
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
        let columns: Vec<_> = self.columns.drain(..).map(|column| Rc::new(column.finish())).collect();
        let mut rows = columns.first().map_or_else(Vec::new, |keys| order::sorted_rows(keys.texts()));
        rows.truncate(self.limit);
        self.rows = 0;
        (columns, rows)
    }

    /// Gives `each` the rows in order, without their keys, a batch at a time.
    pub fn finish(mut self, mut each: impl FnMut(&[Rc<Column>], usize)) {
        let (columns, rows) = self.take_sorted();
        rows.chunks(BATCH_ROWS).for_each(|rows| each(&take_rows(&columns[1..], rows), rows.len()));
    }
}

fn take_rows(columns: &[Rc<Column>], rows: &[u32]) -> Vec<Rc<Column>> {
    columns.iter().map(|column| Rc::new(column.take(rows))).collect()
}

/// The map side of a sort.
pub struct RunWriter {
    keys: Vec<SortKey>,
    width: usize,
    sorter: Sorter,
}

impl RunWriter {
    pub fn new(keys: &[SortKey], width: usize, limit: Option<u64>) -> RunWriter {
        RunWriter { keys: keys.to_vec(), width, sorter: Sorter::new(limit) }
    }

    fn add(&mut self, columns: &[Rc<Column>], rows: usize) {
        let keys = Rc::new(Column::of_texts(encode(&self.keys, columns, rows), None));
        self.sorter.add(&[&[keys], &columns[..self.width]].concat());
    }
}

fn encode(keys: &[SortKey], columns: &[Rc<Column>], rows: usize) -> Texts {
    key::encode(keys.iter().map(|key| (&*columns[key.value], key.order)), rows)
}

impl Sink for RunWriter {
    fn push(&mut self, columns: &[Rc<Column>], rows: usize, outlet: &mut Outlet) -> Result<()> {
        if let Some(cutoff) = &self.sorter.cutoff {
            // The first sort key alone rules out nearly every row.
            let leads = encode(&self.keys[..1], columns, rows);
            let hopeful = |lead: &Span| lead.compare(&leads.bytes, cutoff.spans[0], &cutoff.bytes).is_le();
            let kept = positions(&leads.spans.iter().map(hopeful).collect::<Vec<_>>());
            self.add(&take_rows(columns, &kept), kept.len());
        } else {
            self.add(columns, rows);
        }
        if self.sorter.columns.iter().map(ColumnBuilder::bytes).sum::<usize>() > RUN_BYTES {
            self.flush(outlet);
        }
        Ok(())
    }

    fn flush(&mut self, outlet: &mut Outlet) {
        let (columns, rows) = self.sorter.take_sorted();
        let mut block = Buffer::default();
        for rows in rows.chunks(BATCH_ROWS) {
            write_block(&columns, rows, &mut block);
            let key_of = |row: u32| columns[0].texts().get(row as usize);
            let (first_key, last_key) = (key_of(rows[0]), key_of(rows[rows.len() - 1]));
            outlet.emit(Piece { first_key, last_key, ..Piece::new(block.filled(), rows.len()) });
        }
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
