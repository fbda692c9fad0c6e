//! Arrays, and maps as arrays of key and value.

use super::Column;
use std::{ops::Range, rc::Rc};

#[derive(Clone, Debug)]
pub struct List {
    /// Zero, then where each row's items end.
    pub offsets: Vec<u32>,
    pub items: Rc<Column>,
}

impl List {
    pub fn offsets_of(lens: impl Iterator<Item = usize>) -> Vec<u32> {
        let (mut offsets, mut end) = (vec![0], 0);
        offsets.extend(lens.map(move |len| {
            end += len as u32;
            end
        }));
        offsets
    }

    pub fn range(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    /// The items of the given rows.
    pub fn items_of(&self, rows: &[u32]) -> Vec<u32> {
        rows.iter().flat_map(|&row| self.offsets[row as usize]..self.offsets[row as usize + 1]).collect()
    }

    pub fn take(&self, rows: &[u32]) -> List {
        let offsets = List::offsets_of(rows.iter().map(|&row| self.range(row as usize).len()));
        List { offsets, items: Rc::new(self.items.take(&self.items_of(rows))) }
    }
}
