//! The rows of a join's right side, by their keys.

use super::{Pairing, having_any};
use crate::{Result, column::Column, frame::Frame, group::KeyTable, sort::order, task::Next};
use std::rc::Rc;

/// The rows of key `n` are `rows[starts[n]..starts[n + 1]]`.
pub struct KeyIndex {
    keys: KeyTable,
    starts: Vec<u32>,
    rows: Vec<u32>,
}

impl KeyIndex {
    pub fn new(columns: &[Rc<Column>], seed: u64) -> KeyIndex {
        let mut keys = KeyTable::new(seed);
        let numbers = keys.number_rows(columns);
        let (rows, starts) = order::by_slot(&numbers, keys.count());
        KeyIndex { keys, starts, rows }
    }

    pub(super) fn join(
        &mut self,
        pairing: &Pairing,
        sides: (&Frame, &[Rc<Column>]),
        sought: &[Rc<Column>],
        next: Next,
    ) -> Result<()> {
        let numbers = self.keys.find_rows(sought);
        // With no key twice, a key's number is its row.
        if self.keys.count() == self.rows.len() {
            return pairing.join_single(sides, &numbers, next);
        }

        let candidates = |row: usize, found: &mut Vec<u32>| {
            let number = numbers[row] as usize;
            self.rows[self.starts[number] as usize..self.starts[number + 1] as usize]
                .iter()
                .for_each(|&row| found.push(row));
        };
        pairing.join(sides, &having_any(&numbers), candidates, |_| {}, next)
    }
}
