//! Typed expressions over the columns of a stage.

use crate::{Type, UdfCall, Zone};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expr {
    pub op: Op,
    pub args: Vec<Expr>,
    pub ty: Type,
    /// For a call that reads, shows or counts times by a clock.
    pub zone: Zone,
}

/// A built-in is a `Call`, unless it must skip some of its arguments or may have none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    Column(usize),
    /// One of the columns that the pipeline's steps have added.
    Generated(usize),
    Literal(Value),
    /// An entry of the function table, by name.
    Call(String),
    And,
    Or,
    /// Conditions and results in turn, then the result where no condition holds.
    Case,
    Coalesce,
    /// A user's scalar function.
    Udf(Box<UdfCall>),
    /// A struct of the arguments.
    Pack,
}

/// A constant, as its type stores it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Wide(i128),
    /// The bits of a double, so that a NaN equals itself.
    Float(u64),
    Text(String),
    Bytes(Vec<u8>),
}

impl Expr {
    pub fn new(op: Op, args: Vec<Expr>, ty: Type) -> Expr {
        Expr { op, args, ty, zone: Zone::default() }
    }

    pub fn column(index: usize, ty: Type) -> Expr {
        Expr::new(Op::Column(index), Vec::new(), ty)
    }

    pub fn literal(value: Value, ty: Type) -> Expr {
        Expr::new(Op::Literal(value), Vec::new(), ty)
    }

    pub fn long(value: i64) -> Expr {
        Expr::literal(Value::Int(value), Type::Long)
    }

    pub fn is_not_null(value: Expr) -> Expr {
        Expr::call("not", vec![Expr::call("is null", vec![value], Type::Bool)], Type::Bool)
    }

    pub fn null(ty: Type) -> Expr {
        Expr::literal(Value::Null, ty)
    }

    pub fn call(name: &str, args: Vec<Expr>, ty: Type) -> Expr {
        Expr::new(Op::Call(name.into()), args, ty)
    }

    pub fn tuple(fields: Vec<Expr>) -> Expr {
        let ty = Type::tuple(fields.iter().map(|field| field.ty.clone()));
        Expr::new(Op::Pack, fields, ty)
    }

    pub fn is_call(&self, function: &str) -> bool {
        matches!(&self.op, Op::Call(name) if name == function)
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Op::Literal(Value::Text(text)) = &self.op { Some(text) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Op::Literal(Value::Int(number)) = self.op { Some(number) } else { None }
    }

    /// Whether this or any expression inside it passes the test.
    pub fn any(&self, test: &mut impl FnMut(&Expr) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.any(test))
    }

    pub fn each(&self, visit: &mut impl FnMut(&Expr)) {
        visit(self);
        self.args.iter().for_each(|arg| arg.each(visit));
    }

    pub fn renumber_columns(&mut self, renumber: &mut impl FnMut(usize) -> usize) {
        if let Op::Column(index) = &mut self.op {
            *index = renumber(*index);
        }
        self.args.iter_mut().for_each(|arg| arg.renumber_columns(renumber));
    }
}
