//! Some rows of a batch. A column is decoded when it is first asked for, and only for those rows, so a filter saves
//! the work for the rows it drops and a bad value matters only if it is used.

use crate::{
    Result,
    column::{Column, gather},
};
use std::{cell::OnceCell, rc::Rc};

/// Rows whose columns can be had on demand.
pub trait Batch {
    fn rows(&self) -> usize;
    fn width(&self) -> usize;
    /// A column's values in the given rows, or in all of them.
    fn decode(&self, column: usize, rows: Option<&[u32]>) -> Result<Rc<Column>>;
}

/// Columns that are already in memory.
pub struct Columns<'a> {
    pub columns: &'a [Rc<Column>],
    pub rows: usize,
}

impl Batch for Columns<'_> {
    fn rows(&self) -> usize {
        self.rows
    }

    fn width(&self) -> usize {
        self.columns.len()
    }

    fn decode(&self, column: usize, rows: Option<&[u32]>) -> Result<Rc<Column>> {
        let column = &self.columns[column];
        Ok(rows.map_or_else(|| column.clone(), |rows| Rc::new(column.take(rows))))
    }
}

type Decoded = Rc<[OnceCell<Rc<Column>>]>;

#[derive(Clone)]
pub struct Frame<'a> {
    batch: &'a dyn Batch,
    /// `None` is every row.
    selection: Option<Rc<Vec<u32>>>,
    decoded: Decoded,
    /// The columns decoded for every row, which all frames of the batch share.
    whole: Decoded,
    /// How many of the columns are the source's. Steps have added the rest.
    source_width: usize,
}

impl<'a> Frame<'a> {
    pub fn new(batch: &'a dyn Batch) -> Frame<'a> {
        Frame::after(batch, batch.width())
    }

    /// The rows that a step gave.
    pub fn after(batch: &'a dyn Batch, source_width: usize) -> Frame<'a> {
        let whole: Decoded = (0..batch.width()).map(|_| OnceCell::new()).collect();
        Frame { batch, selection: None, decoded: whole.clone(), whole, source_width }
    }

    pub fn width(&self) -> usize {
        self.whole.len()
    }

    pub fn source_width(&self) -> usize {
        self.source_width
    }

    pub fn rows(&self) -> usize {
        self.selection.as_ref().map_or_else(|| self.batch.rows(), |rows| rows.len())
    }

    /// Keeps the given rows of this frame, which must ascend.
    pub fn select(&self, rows: &[u32]) -> Frame<'a> {
        if rows.len() == self.rows() {
            return self.clone();
        }
        let rows = self.selection.as_ref().map_or_else(|| rows.to_vec(), |selected| gather(selected, rows));
        let decoded = (0..self.whole.len()).map(|_| OnceCell::new()).collect();
        Frame { batch: self.batch, selection: Some(Rc::new(rows)), decoded, whole: self.whole.clone(), ..*self }
    }

    pub fn column(&self, index: usize) -> Result<Rc<Column>> {
        if let Some(column) = self.decoded[index].get() {
            return Ok(column.clone());
        }
        let rows = self.selection.as_ref().map(|rows| &rows[..]);
        let column = match (self.whole[index].get(), rows) {
            (Some(whole), Some(rows)) => Rc::new(whole.take(rows)),
            _ => self.batch.decode(index, rows)?,
        };
        Ok(self.decoded[index].get_or_init(|| column).clone())
    }
}
