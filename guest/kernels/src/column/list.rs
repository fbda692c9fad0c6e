//! Arrays, and maps as arrays of key and value.

use super::Column;
use crate::{group::KeyTable, key};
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

    /// The row that an item is in.
    pub fn row_of(offsets: &[u32], item: u32) -> u32 {
        offsets.partition_point(|&offset| offset <= item) as u32 - 1
    }

    /// The row that each item is in.
    #[inline(never)]
    pub fn parents(&self) -> Vec<u32> {
        // Counting the rows that end at each item, and adding up, needs no loop as long as a row.
        let mut parents = vec![0; self.items.rows() + 1];
        self.offsets[1..].iter().for_each(|&end| parents[end as usize] += 1);
        parents.pop();
        parents.iter_mut().fold(0, |before, ends| {
            *ends += before;
            *ends
        });
        parents
    }

    /// Keeps the given items, which must ascend.
    pub fn keep_items(&self, items: &[u32]) -> List {
        let offsets = self.offsets.iter().map(|&end| items.partition_point(|&item| item < end) as u32).collect();
        List { offsets, items: Rc::new(self.items.take(items)) }
    }

    /// Entries as a map: one with a NULL key is dropped, and a key that comes again replaces the earlier entry.
    pub fn into_map(self) -> List {
        let parents = Rc::new(Column::of(self.parents().into_iter().map(i64::from).collect(), None));
        let (count, mut table) = (parents.rows(), KeyTable::new(0));
        let keys = self.items.field(0);
        let numbers = table.number(&key::encode_ascending(&[parents, keys.clone()], count));
        if table.count() == count && keys.nulls.is_none() {
            return self;
        }
        let mut latest = vec![0; table.count()];
        (0..).zip(numbers).for_each(|(item, number)| latest[number as usize] = item);
        latest.retain(|&item| !keys.is_null(item as usize));
        latest.sort_unstable();
        self.keep_items(&latest)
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
