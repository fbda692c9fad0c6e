//! Calls to users' functions. The host runs them, each in a sandbox of its own; all that they give is checked here.

mod aggregate;
mod buffers;
mod steps;

pub use aggregate::UdfAccumulator;
pub use buffers::{from_buffers, to_buffers};
pub use steps::{Expand, Reduce};

use crate::{
    Result,
    column::{Column, ColumnBuilder, any_null, positions, take_rows},
};
use std::{cell::Cell, rc::Rc};
use weir_spec::{Buffers, Fault, Type, UdfCall};

/// A block of short records has many more, and a function's limits are for each batch.
const MOST_SCALAR_ROWS: usize = 4096;

/// The calls of `udf.wit`.
pub enum Request {
    Call(Buffers),
    Update { groups: Vec<u32>, count: u32, arguments: Buffers },
    Merge { groups: Vec<u32>, count: u32, states: Buffers },
    Take { first: u32, count: u32, results: bool },
    Feed { arguments: Buffers, key_ends: Vec<u32> },
    Pull,
}

pub struct Reply {
    pub batch: Buffers,
    pub parents: Vec<u32>,
    pub done: bool,
}

/// Makes a request of one instance of one of the job's bindings.
pub type Transport = fn(binding: usize, instance: u32, Request) -> Result<Reply>;

/// Hands out a task's instances.
pub struct Udfs {
    transport: Transport,
    instances: Cell<u32>,
}

impl Udfs {
    pub fn new(transport: Transport) -> Udfs {
        Udfs { transport, instances: Cell::new(0) }
    }

    /// Scalar functions hold nothing between calls, so all uses of one share an instance.
    pub fn shared(&self, call: &UdfCall) -> Udf {
        Udf { call: call.clone(), instance: 0, transport: self.transport }
    }

    pub fn exclusive(&self, call: &UdfCall) -> Udf {
        self.instances.set(self.instances.get() + 1);
        Udf { instance: self.instances.get(), ..self.shared(call) }
    }
}

pub struct Udf {
    call: UdfCall,
    instance: u32,
    transport: Transport,
}

/// The rows that a function is given.
struct Admitted {
    columns: Vec<Rc<Column>>,
    count: usize,
    /// Their places among all the rows, unless they are all.
    rows: Option<Vec<u32>>,
}

impl Udf {
    fn request(&self, request: Request) -> Result<Reply> {
        (self.transport)(self.call.binding, self.instance, request)
    }

    /// Leaves out the `skipped` rows, and those with a NULL that the function does not take.
    fn admit(&self, arguments: &[Rc<Column>], rows: usize, skipped: Option<&Rc<Column>>) -> Admitted {
        let strict = arguments.iter().zip(&self.call.parameters).filter(|(_, parameter)| !parameter.sees_null);
        let Some(nulls) = any_null(&strict.map(|(column, _)| column).chain(skipped).cloned().collect::<Vec<_>>())
        else {
            return Admitted { columns: arguments.to_vec(), count: rows, rows: None };
        };
        let rows = positions(&nulls.iter().map(|null| !null).collect::<Vec<_>>());
        Admitted { columns: take_rows(arguments, &rows), count: rows.len(), rows: Some(rows) }
    }

    fn arguments(&self, admitted: &Admitted) -> Buffers {
        let types = self.call.parameters.iter().map(|parameter| &parameter.ty);
        to_buffers(admitted.columns.iter().map(|column| &**column).zip(types), admitted.count)
    }

    fn malformed(&self, cause: &str) -> Fault {
        Fault {
            repeatable: false,
            ..Fault::new(format!("the function `{}` gave a malformed result: {cause}", self.call.name))
        }
    }

    fn result(&self, batch: Buffers, ty: &Type, rows: Option<usize>) -> Result<Column> {
        match rows {
            Some(rows) if rows != batch.rows as usize => {
                Err(self.malformed(&format!("{} rows for {rows}", batch.rows)))
            }
            _ => from_buffers(batch, ty).map_err(|cause| self.malformed(cause)),
        }
    }

    pub fn scalar(&self, arguments: &[Rc<Column>], rows: usize) -> Result<Column> {
        if rows > MOST_SCALAR_ROWS {
            let mut all = ColumnBuilder::default();
            for part in Vec::from_iter(0..rows as u32).chunks(MOST_SCALAR_ROWS) {
                all.append(&self.scalar(&take_rows(arguments, part), part.len())?);
            }
            return Ok(all.finish());
        }
        let admitted = self.admit(arguments, rows, None);
        if admitted.count == 0 {
            return Ok(Column::nulls(&self.call.returns, rows));
        }
        let reply = self.request(Request::Call(self.arguments(&admitted)))?;
        let results = self.result(reply.batch, &self.call.returns, Some(admitted.count))?;
        Ok(match &admitted.rows {
            Some(places) => results.spread(places, rows, &self.call.returns),
            None => results,
        })
    }
}
