//! Text to syntax trees.

pub mod ast;
pub mod cursor;
mod expr;
mod lexer;
pub mod outline;
mod parser;
mod query;
mod statement;
mod types;

use crate::Result;
use parser::Parser;
use weir_spec::{TimeFormat, Type};

/// How deep expressions and queries may nest. Each term of `a + b + c` is a level; those of `and` and `or` are not.
pub const MAX_DEPTH: usize = 1000;

pub fn parse(script: &str) -> Result<Vec<ast::Statement>> {
    Ok(Parser::new(script)?.script()?.into_iter().map(|statement| statement.value).collect())
}

/// A type as a column file spells it.
pub fn parse_type(text: &str) -> Result<(Type, Option<TimeFormat>)> {
    let mut parser = Parser::new(text)?;
    let ty = parser.column_type()?;
    if parser.at_end() { Ok(ty) } else { Err(parser.expected("the end of the type")) }
}
