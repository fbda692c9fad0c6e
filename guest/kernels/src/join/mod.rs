//! Joins. A small right side is looked up by every task; a large one is shuffled with the left.
//!
//! Either way, each left row gets some candidates among the right rows, and [`Pairing`] does the rest.

mod keys;
mod lookup;
mod ranges;
mod shuffled;

pub use lookup::LookupJoin;
pub use shuffled::ShuffledJoin;

use crate::{
    Result,
    column::{Column, gather, positions},
    eval::Evaluator,
    frame::Frame,
    task::{BATCH_ROWS, Next, Setup, send_expanded},
};
use std::{cell::RefCell, ops::Range, rc::Rc};
use weir_spec::{Expr, Join, JoinColumn, JoinKind};

/// Stands for the right row of a left row that has none.
const NO_ROW: u32 = u32::MAX;

/// The left rows for which something was found.
fn having_any(found: &[u32]) -> Vec<u32> {
    positions(&found.iter().map(|&row| row != NO_ROW).collect::<Vec<_>>())
}

/// Rows of the two sides, in the order of the left.
#[derive(Default)]
struct Pairs {
    left: Vec<u32>,
    right: Vec<u32>,
}

impl Pairs {
    fn keep(&mut self, kept: &[u32]) {
        (self.left, self.right) = (gather(&self.left, kept), gather(&self.right, kept));
    }

    #[inline(never)]
    fn with_unmatched(self, rows: Range<u32>) -> Pairs {
        // Each row's number of pairs, and then where they begin.
        let mut places = vec![0u32; rows.len()];
        self.left.iter().for_each(|&row| places[(row - rows.start) as usize] += 1);
        let count = places.iter_mut().fold(0, |before, place| before + std::mem::replace(place, before).max(1));
        let mut all = Pairs { left: vec![0; count as usize], right: vec![NO_ROW; count as usize] };
        rows.clone().zip(&places).for_each(|(row, &place)| all.left[place as usize] = row);
        for (&left, &right) in self.left.iter().zip(&self.right) {
            let place = &mut places[(left - rows.start) as usize];
            (all.left[*place as usize], all.right[*place as usize]) = (left, right);
            *place += 1;
        }
        all
    }
}

struct Pairing {
    kind: JoinKind,
    columns: Vec<JoinColumn>,
    condition: Option<Evaluator>,
    /// In a full join, the right rows that have found no left row so far.
    unmatched: RefCell<Vec<bool>>,
}

impl Pairing {
    fn new(join: &Join, condition: Option<&Expr>, setup: &Setup) -> Result<Pairing> {
        let condition = condition.map(|condition| Evaluator::new(condition, &setup.udfs)).transpose()?;
        Ok(Pairing { kind: join.kind, columns: join.columns.clone(), condition, unmatched: RefCell::default() })
    }

    /// Begins on a right side of so many rows.
    fn track(&mut self, rows: usize) {
        *self.unmatched.get_mut() = vec![true; if self.kind == JoinKind::Full { rows } else { 0 }];
    }

    /// Sends on each row of `left` with those of its candidates that meet the condition and that `review` leaves.
    /// Only the rows in `hopeful` have any.
    fn join(
        &self,
        (left, right): (&Frame, &[Rc<Column>]),
        hopeful: &[u32],
        mut candidates: impl FnMut(usize, &mut Vec<u32>),
        mut review: impl FnMut(&mut Pairs),
        next: Next,
    ) -> Result<()> {
        let (mut hopeful, mut first, rows) = (hopeful.iter(), 0, left.rows() as u32);
        while first < rows {
            let mut pairs = Pairs::default();
            while pairs.left.len() < 4 * BATCH_ROWS
                && let Some(&row) = hopeful.next()
            {
                candidates(row as usize, &mut pairs.right);
                pairs.left.resize(pairs.right.len(), row);
            }
            let (mut found, end) =
                (self.meeting_condition((left, right), pairs)?, *hopeful.as_slice().first().unwrap_or(&rows));
            review(&mut found);
            if !self.send((left, right), found, first..end, next)? {
                break;
            }
            first = end;
        }
        Ok(())
    }

    /// The same, where each left row has one candidate or `NO_ROW`.
    fn join_single(&self, (left, right): (&Frame, &[Rc<Column>]), candidates: &[u32], next: Next) -> Result<()> {
        let rows = 0..candidates.len() as u32;
        if self.kind == JoinKind::Left && self.condition.is_none() {
            return send_expanded(left, &Vec::from_iter(rows), &self.right_columns(right, candidates, true), next)
                .map(drop);
        }
        let found = having_any(candidates);
        let pairs = self.meeting_condition((left, right), Pairs { right: gather(candidates, &found), left: found })?;
        self.send((left, right), pairs, rows, next).map(drop)
    }

    /// Sends on all that some left rows give.
    fn send(&self, (left, right): (&Frame, &[Rc<Column>]), pairs: Pairs, rows: Range<u32>, next: Next) -> Result<bool> {
        if self.kind == JoinKind::Full {
            let mut unmatched = self.unmatched.borrow_mut();
            pairs.right.iter().for_each(|&row| unmatched[row as usize] = false);
        }
        let pairs = if self.kind == JoinKind::Inner { pairs } else { pairs.with_unmatched(rows) };
        send_expanded(left, &pairs.left, &self.right_columns(right, &pairs.right, true), next)
    }

    fn meeting_condition(&self, (left, right): (&Frame, &[Rc<Column>]), mut pairs: Pairs) -> Result<Pairs> {
        let (Some(condition), false) = (&self.condition, pairs.left.is_empty()) else { return Ok(pairs) };
        let mut kept = Vec::new();
        send_expanded(left, &pairs.left, &self.right_columns(right, &pairs.right, true), &mut |frame| {
            kept = positions(&condition.eval(frame)?.is(true));
            Ok(true)
        })?;
        pairs.keep(&kept);
        Ok(pairs)
    }

    /// The columns that the step adds.
    fn right_columns(&self, right: &[Rc<Column>], rows: &[u32], has_left: bool) -> Vec<Rc<Column>> {
        let absent: Vec<_> = rows.iter().map(|&row| row == NO_ROW).collect();
        let (has_absent, are_all_absent) = (crate::column::any(&absent), !absent.contains(&false));
        let rows: Vec<_> = rows.iter().map(|&row| if row == NO_ROW { 0 } else { row }).collect();
        let last = Rc::new(Column::of(vec![has_left; rows.len()], None));
        let column = |JoinColumn { ty, place, .. }: &JoinColumn| match *place {
            None => last.clone(),
            Some(_) if are_all_absent => Rc::new(Column::nulls(ty, rows.len())),
            Some(place) if has_absent => Rc::new(right[place].take(&rows).or_null(&absent)),
            Some(place) => Rc::new(right[place].take(&rows)),
        };
        self.columns.iter().map(column).chain([last.clone()]).collect()
    }
}
