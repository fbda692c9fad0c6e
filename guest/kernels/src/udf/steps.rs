//! The steps of a pipeline in which a function gives rows: table functions and mappers, combiners and reducers.

use super::{Admitted, Request, Udf};
use crate::{
    Result,
    column::{Column, Values, gather, positions},
    frame::{Columns, Frame},
    key::Changes,
    sort::{KEY_AND_VALUE, Sorter},
    task::{Next, send_expanded, with_childless},
};
use std::rc::Rc;

impl Udf {
    /// Gives `each` the rows that the function makes of these arguments, with their parents, until it says to stop.
    fn rows(
        &self,
        arguments: &Admitted,
        key_ends: Vec<u32>,
        mut each: impl FnMut(Column, Vec<u32>) -> Result<bool>,
    ) -> Result<bool> {
        self.request(Request::Feed { arguments: self.arguments(arguments), key_ends })?;
        loop {
            let reply = self.request(Request::Pull)?;
            let wants_more = each(self.result(reply.batch, &self.call.returns, None)?, reply.parents)?;
            if reply.done || !wants_more {
                return Ok(wants_more);
            }
        }
    }
}

/// A struct's fields are a row's columns.
fn columns_of(rows: Column) -> Vec<Rc<Column>> {
    match &rows.values {
        Values::Struct { fields, .. } => (0..fields.len()).map(|at| rows.field(at)).collect(),
        _ => vec![Rc::new(rows)],
    }
}

pub struct Expand {
    pub udf: Udf,
    /// A row that the function gives nothing for is kept, with NULLs.
    pub outer: bool,
}

impl Expand {
    pub fn push(&self, input: &Frame, arguments: &[Rc<Column>], next: Next) -> Result<()> {
        let (admitted, ty) = (self.udf.admit(arguments, input.rows(), None), &self.udf.call.returns);
        let mut send = |rows: Column, parents: &[u32]| send_expanded(input, parents, &columns_of(rows), next);
        // The last parent that the function named, and the first row that has not been sent on.
        let (mut latest, mut unsent) = (0, 0);
        let mut each = |rows: Column, parents: Vec<u32>| {
            let in_order = [latest].iter().chain(&parents).is_sorted()
                && parents.last().is_none_or(|&last| (last as usize) < admitted.count);
            if parents.len() != rows.rows() || !in_order {
                return Err(self
                    .udf
                    .malformed("parents that are not one for each row, ascending, among the arguments"));
            }
            latest = parents.last().copied().unwrap_or(latest);
            let parents = admitted.rows.as_ref().map_or(parents.clone(), |rows| gather(rows, &parents));
            if !self.outer {
                return send(rows, &parents);
            }
            let (rows, parents) = with_childless(rows, &parents, unsent..unsent, ty);
            unsent = parents.last().map_or(unsent, |last| last + 1);
            send(rows, &parents)
        };
        let wants_more = admitted.count == 0 || self.udf.rows(&admitted, Vec::new(), &mut each)?;
        if self.outer && wants_more {
            let childless: Vec<u32> = (unsent..input.rows() as u32).collect();
            send(Column::nulls(ty, childless.len()), &childless)?;
        }
        Ok(())
    }
}

/// Streams sorted keys and values through a reducer. As a combiner it first sorts them itself, a lot at a time.
pub struct Reduce {
    udf: Udf,
    lot: Option<Sorter>,
    changes: Changes,
}

impl Reduce {
    pub fn new(udf: Udf, combines: bool) -> Reduce {
        Reduce { udf, lot: combines.then(|| Sorter::new(None)), changes: Changes::default() }
    }

    pub fn push(&mut self, pairs: &[Rc<Column>], rows: usize, next: Next) -> Result<()> {
        let Some(lot) = &mut self.lot else { return self.feed(pairs, rows, next) };
        lot.push(&KEY_AND_VALUE, pairs, pairs.len(), rows);
        if lot.is_full() { self.flush(next) } else { Ok(()) }
    }

    fn feed(&mut self, pairs: &[Rc<Column>], rows: usize, next: Next) -> Result<()> {
        let admitted = self.udf.admit(pairs, rows, None);
        if admitted.count == 0 {
            return Ok(());
        }
        let has_begun = self.changes.has_begun();
        let mut ends_key = self.changes.flags(&admitted.columns[..1], admitted.count);
        ends_key[0] &= has_begun;
        let key_ends = positions(&ends_key);
        self.pull(&admitted, key_ends, next)
    }

    fn pull(&self, pairs: &Admitted, key_ends: Vec<u32>, next: Next) -> Result<()> {
        let each = |rows: Column, _| next(&Frame::after(&Columns { rows: rows.rows(), columns: &columns_of(rows) }, 0));
        self.udf.rows(pairs, key_ends, each).map(drop)
    }

    pub fn flush(&mut self, next: Next) -> Result<()> {
        if let Some(mut lot) = self.lot.take() {
            let fed = lot.drain().try_for_each(|(pairs, rows)| self.feed(&pairs, rows, next));
            self.lot = Some(lot);
            fed?;
        }
        if !std::mem::take(&mut self.changes).has_begun() {
            return Ok(());
        }
        let columns =
            self.udf.call.parameters.iter().map(|parameter| Rc::new(Column::nulls(&parameter.ty, 0))).collect();
        self.pull(&Admitted { columns, count: 0, rows: None }, vec![0], next)
    }
}
