//! Exports the registered functions as the world `udf`.

#[allow(unsafe_code, clippy::all)]
mod bindings {
    wit_bindgen::generate!({ path: "../../wit/udf.wit" });
    use super::Exports;
    export!(Exports);
}

pub use bindings::weir::udf::host;

use crate::{
    column::{Builder, Column, Type},
    kinds::{Aggregate, Arguments, Body, Function, Result, Rows, State},
};
use bindings::exports::weir::udf::functions::{self as wit, Batch, Guest};
use std::cell::{Cell, RefCell};

/// The function that this instance serves.
struct Open {
    function: &'static Function,
    returns: Type,
    /// Each parameter's type, and its column if it is constant.
    parameters: Vec<(Type, Option<Column<'static>>)>,
    state: State,
}

type Pending<'a> = Box<dyn Rows + 'a>;

self_cell::self_cell!(
    struct Fed {
        owner: (Batch, Vec<u32>),
        #[not_covariant]
        dependent: Pending,
    }
);

thread_local! {
    static OPEN: Cell<Option<&'static Open>> = const { Cell::new(None) };
    static FED: RefCell<Option<Fed>> = const { RefCell::new(None) };
}

fn functions() -> Vec<&'static Function> {
    let mut functions: Vec<_> = inventory::iter::<Function>.into_iter().collect();
    functions.sort_by_key(|function| function.name);
    functions
}

fn open() -> &'static Open {
    OPEN.get().expect("weir calls `open` first")
}

impl Open {
    fn arguments<'a>(&'a self, batch: &'a Batch, groups: &'a [u32], group_count: u32) -> Arguments<'a> {
        let mut buffers = batch.buffers.iter();
        let column = |(ty, constant): &(Type, Option<Column<'a>>)| {
            constant.clone().unwrap_or_else(|| Column::new(ty, &mut buffers))
        };
        Arguments {
            columns: self.parameters.iter().map(column).collect(),
            rows: batch.rows as usize,
            ..self.groups(groups, group_count)
        }
    }

    fn groups<'a>(&'a self, groups: &'a [u32], group_count: u32) -> Arguments<'a> {
        Arguments {
            columns: Vec::new(),
            rows: groups.len(),
            groups,
            group_count: group_count as usize,
            state: &self.state,
        }
    }

    fn aggregate(&self) -> &Aggregate {
        let Body::Aggregate(aggregate) = &self.function.body else { unreachable!("weir knows each function's kind") };
        aggregate
    }
}

fn build<T>(ty: &Type, write: impl FnOnce(&mut Builder) -> Result<T>) -> Result<(Batch, T)> {
    let mut builder = Builder::new(ty);
    let outcome = write(&mut builder)?;
    let mut batch = Batch { rows: builder.rows as u32, buffers: Vec::new() };
    builder.finish(&mut batch.buffers);
    Ok((batch, outcome))
}

struct Exports;

impl Guest for Exports {
    fn describe() -> Vec<wit::Signature> {
        let signature = |function: &Function| {
            let (kind, state) = match &function.body {
                Body::Scalar(_) => (wit::Kind::Scalar, None),
                Body::Aggregate(aggregate) => (wit::Kind::Aggregate, Some((aggregate.state)().to_string())),
                Body::Table(_) => (wit::Kind::Table, None),
                Body::Mapper(_) => (wit::Kind::Mapper, None),
                Body::Reducer(_) => (wit::Kind::Reducer, None),
            };
            let parameters = (function.parameters)().into_iter().map(|parameter| wit::Parameter {
                name: parameter.name.into(),
                type_: parameter.ty.to_string(),
                sees_null: parameter.sees_null,
                constant: parameter.constant,
            });
            let (name, about, returns) =
                (function.name.into(), function.about.into(), (function.returns)().to_string());
            wit::Signature { name, about, kind, parameters: parameters.collect(), returns, state }
        };
        functions().into_iter().map(signature).collect()
    }

    fn open(function: u32, constants: Vec<Option<Batch>>) -> Result<()> {
        std::panic::set_hook(Box::new(|panic| {
            let place = panic.location().map(|place| format!(" (at {}:{})", place.file(), place.line()));
            host::abort(&format!("{}{}", panic.payload_as_str().unwrap_or("no message"), place.unwrap_or_default()));
        }));
        let function = functions()[function as usize];
        let parameters = (function.parameters)().into_iter().zip(&*constants.leak()).map(|(parameter, constant)| {
            let column = constant.as_ref().map(|batch| {
                let mut column = Column::new(&parameter.ty, &mut batch.buffers.iter());
                column.row_mask = 0;
                column
            });
            (parameter.ty, column)
        });
        let open =
            Open { function, returns: (function.returns)(), parameters: parameters.collect(), state: State::default() };
        OPEN.set(Some(Box::leak(Box::new(open))));
        Ok(())
    }

    fn call(arguments: Batch) -> Result<Batch> {
        let Body::Scalar(call) = open().function.body else { unreachable!("weir knows each function's kind") };
        Ok(build(&open().returns, |out| call(open().arguments(&arguments, &[], 0), out))?.0)
    }

    fn update(groups: Vec<u32>, count: u32, arguments: Batch) -> Result<()> {
        (open().aggregate().update)(open().arguments(&arguments, &groups, count))
    }

    fn merge(groups: Vec<u32>, count: u32, states: Batch) -> Result<()> {
        let aggregate = open().aggregate();
        let columns = vec![Column::new(&(aggregate.state)(), &mut states.buffers.iter())];
        (aggregate.merge)(Arguments { columns, ..open().groups(&groups, count) })
    }

    fn take(first: u32, count: u32, results: bool) -> Result<Batch> {
        let (aggregate, groups) = (open().aggregate(), (first..first + count).collect::<Vec<_>>());
        let ty = if results { open().returns.clone() } else { (aggregate.state)() };
        Ok(build(&ty, |out| (aggregate.take)(open().groups(&groups, first + count), results, out))?.0)
    }

    fn feed(arguments: Batch, key_ends: Vec<u32>) -> Result<()> {
        let (Body::Table(feed) | Body::Mapper(feed) | Body::Reducer(feed)) = open().function.body else {
            unreachable!("weir knows each function's kind")
        };
        FED.set(Some(Fed::try_new((arguments, key_ends), |(batch, key_ends)| {
            feed(open().arguments(batch, key_ends, 0))
        })?));
        Ok(())
    }

    fn pull() -> Result<wit::Rows> {
        let mut parents = Vec::new();
        let pull = |out: &mut Builder| {
            FED.with_borrow_mut(|fed| {
                fed.as_mut().expect("weir feeds first").with_dependent_mut(|_, rows| rows.pull(out, &mut parents))
            })
        };
        let (batch, done) = build(&open().returns, pull)?;
        Ok(wit::Rows { batch, parents, done })
    }
}
