//! A join of two sides that come sorted together. Only the right rows of one key are ever held.

use super::{Pairing, Pairs};
use crate::{
    Result,
    column::{Column, ColumnsBuilder, any_null, positions, take_rows},
    frame::{Columns, Frame},
    task::{BATCH_ROWS, MOST_HELD, Next, Setup, send_expanded},
};
use std::{mem::take, ops::Range, rc::Rc};
use weir_spec::{Expr, Fault, Join, JoinKind};

pub struct MergeJoin {
    pairing: Pairing,
    keys: usize,
    nulls_match: bool,

    /// The right rows of the key that the last batch ended in: while they come, and once they all have.
    coming: ColumnsBuilder,
    held: Right,
}

#[derive(Default)]
struct Right {
    columns: Vec<Rc<Column>>,
    /// The rows that have found no left row so far.
    unmatched: Vec<bool>,
}

impl MergeJoin {
    pub fn new(
        join: &Join,
        (keys, nulls_match): (usize, bool),
        condition: Option<&Expr>,
        setup: &Setup,
    ) -> Result<MergeJoin> {
        let (coming, held) = Default::default();
        Ok(MergeJoin { pairing: Pairing::new(join, condition, setup)?, keys, nulls_match, coming, held })
    }

    pub fn push(&mut self, frame: &Frame, columns: &[Rc<Column>], next: Next) -> Result<()> {
        let (rows, mut begins) = (frame.rows() as u32, columns[columns.len() - 1].is(true));
        if let Some(nulls) = any_null(&columns[..self.keys]).filter(|_| !self.nulls_match) {
            begins.iter_mut().zip(nulls).for_each(|(begins, null)| *begins |= null);
        }
        let starts = positions(&begins);
        self.go_on(frame, columns, 0..starts.first().copied().unwrap_or(rows), next)?;
        let (Some(&first), Some(&last)) = (starts.first(), starts.last()) else { return Ok(()) };
        self.flush(next)?;

        let is_left = columns[self.keys].as_slice::<bool>();
        let (mut left, mut reaches, mut reach) = (Vec::new(), Vec::new(), 0..0);
        let mut right = Right { columns: columns.to_vec(), unmatched: vec![false; rows as usize] };
        for row in first..last {
            if begins[row as usize] {
                reach = row..row;
            }
            if is_left[row as usize] {
                left.push(row);
                reaches.push(reach.clone());
            } else {
                (reach.end, right.unmatched[row as usize]) = (row + 1, true);
            }
        }
        right.join(&self.pairing, &frame.select(&left), |row| reaches[row].clone(), next)?;
        right.send_unmatched(&self.pairing, next)?;
        self.go_on(frame, columns, last..rows, next)
    }

    /// Takes more rows of the key that is held.
    fn go_on(&mut self, frame: &Frame, columns: &[Rc<Column>], rows: Range<u32>, next: Next) -> Result<()> {
        let is_left = columns[self.keys].as_slice::<bool>();
        let (left, right): (Vec<_>, Vec<_>) = rows.partition(|&row| is_left[row as usize]);
        if !right.is_empty() {
            self.coming.append(&take_rows(columns, &right));
        }
        if self.coming.bytes() > MOST_HELD {
            return Err(Fault::new(format!(
                "one key has over {} MiB of rows on the right of this join",
                MOST_HELD >> 20
            ))
            .hint("swap the two sides, or leave that key out"));
        }
        if left.is_empty() {
            return Ok(());
        }
        self.hold();
        let all = 0..self.held.unmatched.len() as u32;
        self.held.join(&self.pairing, &frame.select(&left), |_| all.clone(), next)
    }

    fn hold(&mut self) {
        if self.coming.rows() > 0 {
            self.held = Right { unmatched: vec![true; self.coming.rows()], columns: take(&mut self.coming).finish() };
        }
    }

    /// Ends the key that is held.
    pub fn flush(&mut self, next: Next) -> Result<()> {
        self.hold();
        take(&mut self.held).send_unmatched(&self.pairing, next)
    }
}

impl Right {
    fn join(&mut self, pairing: &Pairing, left: &Frame, reach: impl Fn(usize) -> Range<u32>, next: Next) -> Result<()> {
        let review = |pairs: &mut Pairs| pairs.right.iter().for_each(|&row| self.unmatched[row as usize] = false);
        pairing.join((left, &self.columns), |row, found| found.extend(reach(row)), review, next)
    }

    fn send_unmatched(self, pairing: &Pairing, next: Next) -> Result<()> {
        if pairing.kind != JoinKind::Full {
            return Ok(());
        }
        for rows in positions(&self.unmatched).chunks(BATCH_ROWS) {
            let absent: Vec<_> =
                self.columns.iter().map(|column| Rc::new(column.take(&[0]).or_null(&[true]))).collect();
            let (left, right) =
                (Columns { columns: &absent, rows: 1 }, pairing.right_columns(&self.columns, rows, false));
            send_expanded(&Frame::new(&left), &vec![0; rows.len()], &right, next)?;
        }
        Ok(())
    }
}
