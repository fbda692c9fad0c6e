//! An aggregate whose state lives in a user's function.

use super::{Request, Udf, to_buffers};
use crate::{
    Result,
    column::{Column, ColumnBuilder, gather},
    group::accumulators::{Accumulator, Assignment},
    task::BATCH_ROWS,
};
use std::rc::Rc;
use weir_spec::Type;

pub struct UdfAccumulator(pub Udf);

impl UdfAccumulator {
    fn state_type(&self) -> &Type {
        self.0.call.state.as_ref().expect("an aggregate declares its state")
    }

    fn take(&self, count: usize, results: bool) -> Result<Column> {
        let ty = if results { &self.0.call.returns } else { self.state_type() };
        let mut all = ColumnBuilder::default();
        all.append(&Column::nulls(ty, 0));
        for first in (0..count).step_by(BATCH_ROWS) {
            let count = BATCH_ROWS.min(count - first);
            let reply = self.0.request(Request::Take { first: first as u32, count: count as u32, results })?;
            all.append(&self.0.result(reply.batch, ty, Some(count))?);
        }
        Ok(all.finish())
    }
}

impl Accumulator for UdfAccumulator {
    /// The arguments come as the fields of a struct, which is NULL in rows that do not count.
    fn update(&mut self, to: Assignment, values: &Column) -> Result<()> {
        let admitted = self.0.admit(values.fields(), to.groups.len(), Some(&Rc::new(values.clone())));
        let groups = admitted.rows.as_ref().map_or_else(|| to.groups.to_vec(), |rows| gather(to.groups, rows));
        if groups.is_empty() {
            return Ok(());
        }
        self.0
            .request(Request::Update { groups, count: to.count as u32, arguments: self.0.arguments(&admitted) })
            .map(drop)
    }

    fn merge(&mut self, to: Assignment, states: &Column) -> Result<()> {
        let states = to_buffers([(states, self.state_type())].into_iter(), to.groups.len());
        self.0.request(Request::Merge { groups: to.groups.to_vec(), count: to.count as u32, states }).map(drop)
    }

    fn take_state(&mut self, count: usize) -> Result<Column> {
        self.take(count, false)
    }

    fn finish(&mut self, count: usize) -> Result<Column> {
        self.take(count, true)
    }
}
