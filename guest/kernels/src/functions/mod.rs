//! The function table. The planner takes signatures from it, the kernels their code, and the manual its list.
//!
//! To add a function, add an entry to the file of its family.

mod aggregates;
mod arithmetic;
mod cast;
mod compare;
mod digest;
mod json;
mod nested;
mod network;
mod number;
mod pattern;
mod regexp;
mod text;
mod time;
mod time_text;
mod url;

pub use aggregates::{AGGREGATES, AggregateFunction, Feed};
pub use cast::{can_cast, json_for, try_cast};
pub use pattern::regex;

use crate::{
    Result,
    column::{Buffer, Column, Scalar, TextsBuilder, any_null},
};
use std::rc::Rc;
use weir_spec::{Expr, Op, Type, Value};

pub const FAMILIES: &[(&str, &[Function])] = &[
    ("Arithmetic", arithmetic::FUNCTIONS),
    ("Casts", cast::FUNCTIONS),
    ("Comparison", compare::FUNCTIONS),
    ("Numbers", number::FUNCTIONS),
    ("Text", text::FUNCTIONS),
    ("Patterns", pattern::FUNCTIONS),
    ("Regular expressions", regexp::FUNCTIONS),
    ("URLs", url::FUNCTIONS),
    ("Hashes", digest::FUNCTIONS),
    ("Times", time::FUNCTIONS),
    ("Times as text", time_text::FUNCTIONS),
    ("Networks", network::FUNCTIONS),
    ("Arrays, maps and structs", nested::FUNCTIONS),
    ("JSON", json::FUNCTIONS),
];

pub struct Function {
    pub doc: Doc,
    /// The types that it takes these arguments as, if it takes them.
    pub signature: fn(&[Expr]) -> Option<Signature>,
    pub prepare: fn(&Call) -> Result<Kernel>,
}

#[derive(Clone, Copy)]
pub struct Doc {
    pub name: &'static str,
    pub usage: &'static str,
    pub about: &'static str,
    /// An expression, and what it prints.
    pub example: (&'static str, &'static str),
}

pub struct Signature {
    pub args: Vec<Type>,
    pub returns: Type,
}

/// A use of a function, with those of its arguments that are constant.
pub struct Call<'a> {
    pub expr: &'a Expr,
    pub constants: Vec<Option<&'a Value>>,
}

type Args<'a> = &'a [Rc<Column>];
type Run = dyn Fn(Args) -> Result<Rc<Column>>;

pub struct Kernel {
    /// How many arguments it wants as columns. The rest were constants, which it has kept.
    pub arity: usize,
    pub run: Box<Run>,
}

pub fn scalars() -> impl Iterator<Item = &'static Function> {
    FAMILIES.iter().flat_map(|(_, functions)| *functions)
}

pub fn scalar(name: &str) -> Option<&'static Function> {
    scalars().find(|function| function.doc.name == name)
}

/// Finds what is wrong with a call's literal arguments, such as a pattern, before anything runs.
pub fn check(function: &Function, call: &Expr) -> Result<()> {
    let constants = call.args.iter().map(|arg| if let Op::Literal(value) = &arg.op { Some(value) } else { None });
    match call.args.iter().any(|arg| arg.as_text().is_some()) && !call.is_call("in") {
        true => (function.prepare)(&Call { expr: call, constants: constants.collect() }).map(drop),
        false => Ok(()),
    }
}

/// Whether a call's result depends on the time zone.
pub fn needs_zone(call: &Expr) -> bool {
    let has_time =
        call.args.iter().chain([call]).any(|expr| expr.ty.holds(&Type::Timestamp) || expr.ty.holds(&Type::Date));
    has_time
        && [cast::FUNCTIONS, time::FUNCTIONS, time_text::FUNCTIONS]
            .into_iter()
            .flatten()
            .map(|function| function.doc.name)
            .chain(["struct entries"])
            .any(|name| call.is_call(name))
}

pub fn aggregate(name: &str) -> Option<&'static AggregateFunction> {
    AGGREGATES.iter().find(|function| function.doc.name == name)
}

impl Call<'_> {
    fn arg_type(&self, index: usize) -> &Type {
        &self.expr.args[index].ty
    }

    fn constant_text(&self, index: usize) -> Option<&str> {
        if let Some(Some(Value::Text(text))) = self.constants.get(index) { Some(text) } else { None }
    }
}

const fn doc(
    name: &'static str,
    usage: &'static str,
    about: &'static str,
    example: (&'static str, &'static str),
) -> Doc {
    Doc { name, usage, about, example }
}

/// The entry of a call that only the planner makes.
const fn unlisted(name: &'static str, prepare: fn(&Call) -> Result<Kernel>) -> Function {
    Function { doc: doc(name, "", "", ("", "")), signature: |_| None, prepare }
}

fn kernel(run: impl Fn(Args) -> Result<Column> + 'static) -> Result<Kernel> {
    Ok(Kernel { arity: usize::MAX, run: Box::new(move |args| run(args).map(Rc::new)) })
}

/// A kernel that needs only its first argument as a column.
fn unary_kernel(run: impl Fn(&Rc<Column>) -> Result<Column> + 'static) -> Result<Kernel> {
    Ok(Kernel { arity: 1, ..kernel(move |args| run(&args[0]))? })
}

fn identity() -> Result<Kernel> {
    Ok(Kernel { arity: 1, run: Box::new(|args| Ok(args[0].clone())) })
}

/// The signature of a function with these parameters, of which the last `optional` may be left out.
fn takes(args: &[Expr], parameters: &[Type], optional: usize, returns: Type) -> Option<Signature> {
    let fits = (parameters.len() - optional..=parameters.len()).contains(&args.len())
        && args.iter().zip(parameters).all(|(arg, parameter)| arg.ty.widens_to(parameter));
    fits.then(|| Signature { args: parameters[..args.len()].to_vec(), returns })
}

/// The signature that takes all arguments as their common type.
fn alike(args: &[Expr], returns: impl Fn(&Type) -> Option<Type>) -> Option<Signature> {
    let common = args.iter().try_fold(args.first()?.ty.clone(), |common, arg| common.common(&arg.ty))?;
    Some(Signature { returns: returns(&common)?, args: vec![common; args.len()] })
}

/// Applies `f` to every row, NULL or not, so that the loop has no branch.
#[inline(never)]
fn map<A: Scalar, R: Scalar>(column: &Column, f: impl Fn(A) -> R) -> Column {
    Column::of(column.as_slice().iter().map(|&value| f(value)).collect(), column.nulls.clone())
}

#[inline(never)]
fn zip<A: Scalar, R: Scalar>(args: Args, f: impl Fn(A, A) -> R) -> Column {
    let pairs = args[0].as_slice().iter().zip(args[1].as_slice());
    Column::of(pairs.map(|(&a, &b)| f(a, b)).collect(), any_null(args))
}

/// Calls `f` for each row in which no argument is NULL. It may give NULL too, or fail.
fn by_row<R: Scalar>(args: Args, mut f: impl FnMut(usize) -> Result<Option<R>>) -> Result<Column> {
    let mut nulls = any_null(args).unwrap_or_else(|| vec![false; args[0].rows()]);
    let mut values = vec![R::default(); nulls.len()];
    for (row, (value, null)) in values.iter_mut().zip(&mut nulls).enumerate() {
        if !*null {
            f(row)?.map(|result| *value = result).unwrap_or_else(|| *null = true);
        }
    }
    Ok(Column::of(values, Some(nulls)))
}

/// The same for text, which `f` appends.
fn text_by_row(args: Args, mut f: impl FnMut(usize, &mut Buffer) -> Result<()>) -> Result<Column> {
    let (nulls, mut texts) = (any_null(args), TextsBuilder::default());
    texts.spans.reserve(args[0].rows());
    for row in 0..args[0].rows() {
        texts.push_with(|out| if nulls.as_ref().is_some_and(|nulls| nulls[row]) { Ok(()) } else { f(row, out) })?;
        text::check_len(texts.buffer.len())?;
    }
    Ok(Column::of_texts(texts.finish(), nulls))
}
