//! A join in a reducer, whose rows of both sides come in lots. A lot holds all the rows of its keys, and of each key the
//! right rows first. Only the right rows of one lot are ever held.

use super::{NO_ROW, Pairing, keys::KeyIndex};
use crate::{
    Result,
    column::{Column, ColumnsBuilder, any_null, positions, take_rows},
    frame::{Columns, Frame},
    task::{BATCH_ROWS, MOST_HELD, Next, Setup, send_expanded},
};
use std::{mem::take, ops::Range, rc::Rc};
use weir_spec::{Expr, Fault, Join, JoinKind};

pub struct ShuffledJoin {
    pairing: Pairing,
    keys: usize,
    nulls_match: bool,
    seed: u64,
    /// The right rows of the lot: while they come, and once they all have.
    coming: ColumnsBuilder,
    held: Option<(Vec<Rc<Column>>, KeyIndex)>,
}

impl ShuffledJoin {
    pub fn new(
        join: &Join,
        (keys, nulls_match): (usize, bool),
        condition: Option<&Expr>,
        setup: &Setup,
    ) -> Result<ShuffledJoin> {
        let (pairing, coming) = (Pairing::new(join, condition, setup)?, ColumnsBuilder::default());
        Ok(ShuffledJoin { pairing, keys, nulls_match, seed: setup.seed, coming, held: None })
    }

    /// The last column is true where a lot may begin.
    pub fn push(&mut self, frame: &Frame, columns: &[Rc<Column>], next: Next) -> Result<()> {
        let (rows, starts) = (frame.rows() as u32, positions(&columns[columns.len() - 1].is(true)));
        let mut done = 0;
        // The keys that lie wholly in this batch make one lot.
        for &start in starts.first().into_iter().chain(starts.last()) {
            self.go_on(frame, columns, done..start, next)?;
            self.flush(next)?;
            done = start;
        }
        self.go_on(frame, columns, done..rows, next)
    }

    /// Takes more rows of the lot.
    fn go_on(&mut self, frame: &Frame, columns: &[Rc<Column>], rows: Range<u32>, next: Next) -> Result<()> {
        let is_left = &columns[self.keys].as_slice::<bool>()[rows.start as usize..rows.end as usize];
        let is_right: Vec<_> = is_left.iter().map(|is_left| !is_left).collect();
        let [left, right] =
            [is_left, &is_right].map(|flags| Vec::from_iter(positions(flags).into_iter().map(|row| row + rows.start)));
        let only = |columns: &[Rc<Column>], rows: &[u32]| {
            if rows.len() == frame.rows() { columns.to_vec() } else { take_rows(columns, rows) }
        };
        if !right.is_empty() {
            self.add_right(only(columns, &right), next)?;
        }
        if left.is_empty() {
            return Ok(());
        }
        if self.coming.rows() > 0 {
            let right = take(&mut self.coming).finish();
            self.pairing.track(right[0].rows());
            self.held = Some((right.clone(), KeyIndex::new(&right[..self.keys], self.seed)));
        }
        let (sought, left) = (only(&columns[..self.keys], &left), frame.select(&left));
        match &mut self.held {
            Some((right, index)) => index.join(&self.pairing, (&left, right), &sought, next),
            None => self.pairing.join_single((&left, &[]), &vec![NO_ROW; left.rows()], next),
        }
    }

    fn add_right(&mut self, mut right: Vec<Rc<Column>>, next: Next) -> Result<()> {
        if let Some(nulls) = any_null(&right[..self.keys]).filter(|_| !self.nulls_match) {
            self.send_unmatched(&right, &positions(&nulls), next)?;
            right = take_rows(&right, &positions(&nulls.iter().map(|null| !null).collect::<Vec<_>>()));
        }
        self.coming.append(&right);
        if self.coming.bytes() <= MOST_HELD {
            return Ok(());
        }
        Err(Fault::new(format!("one key has over {} MiB of rows on the right of this join", MOST_HELD >> 20))
            .hint("swap the two sides, or leave that key out"))
    }

    /// Ends the lot.
    pub fn flush(&mut self, next: Next) -> Result<()> {
        if let Some((right, _)) = self.held.take() {
            self.send_unmatched(&right, &positions(&self.pairing.unmatched.take()), next)?;
        }
        let sought_by_none = Vec::from_iter(0..self.coming.rows() as u32);
        let right = take(&mut self.coming).finish();
        self.send_unmatched(&right, &sought_by_none, next)
    }

    fn send_unmatched(&self, right: &[Rc<Column>], rows: &[u32], next: Next) -> Result<()> {
        for rows in rows.chunks(BATCH_ROWS).filter(|_| self.pairing.kind == JoinKind::Full) {
            let absent: Vec<_> = right.iter().map(|column| Rc::new(column.take(&[0]).or_null(&[true]))).collect();
            let (left, right) = (Columns { columns: &absent, rows: 1 }, self.pairing.right_columns(right, rows, false));
            send_expanded(&Frame::new(&left), &vec![0; rows.len()], &right, next)?;
        }
        Ok(())
    }
}
