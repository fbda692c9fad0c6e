//! The loops that run each kind of function over a batch. The attributes only supply closures to these.

use crate::{
    Argument, Output, Prepare, Typed,
    column::{Builder, Column, Type},
};
use std::{any::Any, cell::RefCell, collections::HashMap};

pub type Result<T> = std::result::Result<T, String>;

/// A pull ends at whichever of these comes first.
const PULL_ROWS: usize = 2048;
const PULL_BYTES: usize = 1 << 20;

pub struct Function {
    pub name: &'static str,
    pub about: &'static str,
    pub parameters: fn() -> Vec<Parameter>,
    pub returns: fn() -> Type,
    pub body: Body,
}

inventory::collect!(Function);

pub struct Parameter {
    pub name: &'static str,
    pub ty: Type,
    pub sees_null: bool,
    pub constant: bool,
}

pub type Feed = for<'a> fn(Arguments<'a>) -> Result<Box<dyn Rows + 'a>>;

pub enum Body {
    Scalar(fn(Arguments, &mut Builder) -> Result<()>),
    Aggregate(Aggregate),
    Table(Feed),
    Mapper(Feed),
    Reducer(Feed),
}

/// The states of all groups, or the state of the current key, whatever their type.
pub type State = RefCell<Option<Box<dyn Any>>>;

pub struct Aggregate {
    pub state: fn() -> Type,
    pub update: fn(Arguments) -> Result<()>,
    pub merge: fn(Arguments) -> Result<()>,
    /// Gives the results of the groups in `Arguments::groups` if told to, and otherwise their states.
    pub take: fn(Arguments, bool, &mut Builder) -> Result<()>,
}

pub struct Arguments<'a> {
    pub columns: Vec<Column<'a>>,
    pub rows: usize,
    /// Each row's group, or the rows before which a key ends.
    pub groups: &'a [u32],
    pub group_count: usize,
    pub state: &'a State,
}

pub fn parameter<T: Typed>(name: &'static str) -> Parameter {
    Parameter { name, ty: T::ty(), sees_null: T::SEES_NULL, constant: false }
}

pub fn prepared_parameter(name: &'static str) -> Parameter {
    Parameter { name, ty: Type::Binary, sees_null: false, constant: true }
}

#[inline]
pub fn read<'a, T: Argument<'a>>(column: &Column<'a>, row: usize) -> T {
    T::read(column, row & column.row_mask)
}

/// An instance serves one use of one function, so an argument's place says which value it is.
pub fn prepared<T: Prepare>(arguments: &Arguments, place: usize) -> Result<&'static T> {
    thread_local!(static PREPARED: RefCell<HashMap<usize, &'static dyn Any>> = RefCell::default());
    if let Some(known) = PREPARED.with_borrow(|prepared| prepared.get(&place).copied()) {
        return Ok(known.downcast_ref().expect("a parameter has one type"));
    }
    let value: &'static T = Box::leak(Box::new(T::prepare(read(&arguments.columns[place], 0))?));
    PREPARED.with_borrow_mut(|prepared| prepared.insert(place, value));
    Ok(value)
}

/// These name the type that a function gives, even one that cannot be written down. They never call it.
pub fn any<T>() -> T {
    unreachable!()
}

pub fn result_type<R: Output>(_: impl FnOnce() -> Result<R>) -> Type {
    R::ty()
}

pub fn row_type<I: IntoIterator<Item: Output>>(_: impl FnOnce() -> Result<I>) -> Type {
    I::Item::ty()
}

#[diagnostic::on_unimplemented(message = "a mapper gives `(key, value)` pairs, not `{Self}`")]
pub trait Pair {}

impl<K, V> Pair for (K, V) {}

pub fn pair_type<I: IntoIterator<Item: Output + Pair>>(function: impl FnOnce() -> Result<I>) -> Type {
    row_type(function)
}

#[inline]
pub fn scalar<R: Output>(rows: usize, out: &mut Builder, mut function: impl FnMut(usize) -> Result<R>) -> Result<()> {
    (0..rows).try_for_each(|row| function(row).map(|value| value.write(out)))
}

/// Calls `visit` with each row and its group's state.
#[inline]
pub fn each_group<S: Default + 'static>(
    arguments: &Arguments,
    mut visit: impl FnMut(&mut S, usize) -> Result<()>,
) -> Result<()> {
    let mut state = arguments.state.borrow_mut();
    let states: &mut Vec<S> =
        state.get_or_insert_with(|| Box::new(Vec::<S>::new())).downcast_mut().expect("a function has one state");
    states.resize_with(states.len().max(arguments.group_count), S::default);
    arguments.groups.iter().enumerate().try_for_each(|(row, &group)| visit(&mut states[group as usize], row))
}

pub fn take<S: Default + Output + 'static, R: Output>(
    arguments: &Arguments,
    results: bool,
    out: &mut Builder,
    finish: impl Fn(S) -> Result<R>,
) -> Result<()> {
    each_group(arguments, |state: &mut S, _| {
        match std::mem::take(state) {
            state if results => finish(state)?.write(out),
            state => state.write(out),
        }
        Ok(())
    })
}

/// Rows that are made only as they are pulled.
pub trait Rows {
    /// Says whether these were the last.
    fn pull(&mut self, out: &mut Builder, parents: &mut Vec<u32>) -> Result<bool>;
}

impl<F: FnMut(&mut Builder, &mut Vec<u32>) -> Result<bool>> Rows for F {
    fn pull(&mut self, out: &mut Builder, parents: &mut Vec<u32>) -> Result<bool> {
        self(out, parents)
    }
}

/// Writes rows until there are no more, which it says, or `out` is full.
#[inline]
fn drain(rows: &mut Option<impl Iterator<Item: Output>>, out: &mut Builder) -> bool {
    let Some(iterator) = rows else { return true };
    while out.rows < PULL_ROWS && out.bytes() < PULL_BYTES {
        let Some(row) = iterator.next() else {
            *rows = None;
            return true;
        };
        row.write(out);
    }
    false
}

pub fn table<'a, I: IntoIterator<Item: Output> + 'a>(
    rows: usize,
    mut function: impl FnMut(usize) -> Result<I> + 'a,
) -> Box<dyn Rows + 'a> {
    let (mut next, mut pending) = (0, None);
    Box::new(move |out: &mut Builder, parents: &mut Vec<u32>| {
        loop {
            let drained = drain(&mut pending, out);
            parents.resize(out.rows, (next as u32).saturating_sub(1));
            if !drained || next == rows {
                return Ok(drained);
            }
            pending = Some(function(next)?.into_iter());
            next += 1;
        }
    })
}

pub fn reducer<'a, S: 'static, R: Output, A: IntoIterator<Item = R> + 'a, F: IntoIterator<Item = R> + 'a>(
    arguments: &Arguments<'a>,
    mut start: impl FnMut(usize) -> Result<S> + 'a,
    mut add: impl FnMut(&mut S, usize) -> Result<A> + 'a,
    finish: impl Fn(S) -> Result<F> + 'a,
) -> Box<dyn Rows + 'a> {
    let (rows, mut key_ends, state) = (arguments.rows, arguments.groups, arguments.state);
    let (mut row, mut added, mut finished) = (0, None, None);
    Box::new(move |out: &mut Builder, _: &mut Vec<u32>| {
        let mut state = state.borrow_mut();
        let current: &mut Option<S> =
            state.get_or_insert_with(|| Box::new(None::<S>)).downcast_mut().expect("a function has one state");
        while drain(&mut added, out) && drain(&mut finished, out) {
            if let Some((_, later)) = key_ends.split_first().filter(|(end, _)| **end as usize == row) {
                (key_ends, finished) = (later, current.take().map(&finish).transpose()?.map(F::into_iter));
            } else if row == rows {
                return Ok(true);
            } else {
                let state = if let Some(state) = current { state } else { current.insert(start(row)?) };
                (added, row) = (Some(add(state, row)?.into_iter()), row + 1);
            }
        }
        Ok(false)
    })
}
