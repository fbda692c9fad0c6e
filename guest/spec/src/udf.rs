//! Users' functions: what they declare, and how a job refers to them.

use crate::{Type, Value};
use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UdfKind {
    Scalar,
    Aggregate,
    Table,
    Mapper,
    Reducer,
}

/// `T` is a type, or its text before that is parsed.
#[derive(Clone, Debug, PartialEq)]
pub struct UdfSignature<T = Type> {
    pub name: String,
    pub about: String,
    pub kind: UdfKind,
    pub parameters: Vec<UdfParameter<T>>,
    pub returns: T,
    pub state: Option<T>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UdfParameter<T = Type> {
    pub name: String,
    pub ty: T,
    pub sees_null: bool,
    pub must_be_constant: bool,
}

/// A function with its constant arguments. The host keeps these, and the kernels know them by their place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UdfBinding {
    pub name: String,
    /// The component's hash, and the function's place in it.
    pub component: String,
    pub function: u32,
    /// One for each parameter.
    pub constants: Vec<Option<Constant>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Constant {
    Value(Value, Type),
    /// The bytes of this file.
    File(String, Type),
}

/// What the kernels need in order to call a function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UdfCall {
    pub binding: usize,
    pub name: String,
    /// Those that are not constant.
    pub parameters: Vec<UdfParameter>,
    pub returns: Type,
    pub state: Option<Type>,
}

impl UdfCall {
    /// The columns of a row that it gives: a struct's fields, or else one.
    pub fn columns(&self) -> Vec<(String, Type)> {
        if let Type::Struct(fields) = &self.returns {
            fields.clone()
        } else {
            vec![("value".into(), self.returns.clone())]
        }
    }
}

/// Columns as `udf.wit` lays them out.
#[derive(Clone, Debug, Default)]
pub struct Buffers {
    pub rows: u32,
    pub buffers: Vec<Vec<u8>>,
}

impl fmt::Display for UdfKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for UdfSignature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parameter =
            |p: &UdfParameter| format!("{} {}{}", p.name, if p.must_be_constant { "constant " } else { "" }, p.ty);
        write!(
            f,
            "{}({}) -> {}",
            self.name,
            self.parameters.iter().map(parameter).collect::<Vec<_>>().join(", "),
            self.returns
        )
    }
}
