//! Text to syntax trees.

pub mod ast;
pub mod cursor;
mod expr;
mod lexer;
pub mod outline;
mod parser;
mod query;
mod spaces;
mod statement;
pub mod table;
mod types;
mod window;

use crate::Result;
use parser::Parser;
use weir_spec::{Spelling, Type};

/// How deep expressions and queries may nest. Each term of `a + b + c` is a level; those of `and` and `or` are not.
pub const MAX_DEPTH: usize = 1000;
/// How many lateral views and joins may follow one another.
pub const MOST_STEPS: usize = MAX_DEPTH / 10;

pub fn parse(script: &str) -> Result<Vec<ast::Statement>> {
    Ok(Parser::new(script)?.script()?.into_iter().map(|statement| statement.value).collect())
}

/// The names of the parameters that a script uses, in paths too, or gives a default.
pub fn parameters(script: &str) -> Result<Vec<String>> {
    let (tokens, mut names) = (lexer::tokens(script)?, Vec::new());
    for (token, next) in tokens.iter().zip(&tokens[1..]) {
        match token.class {
            lexer::Class::Param => names.push(token.value()),
            lexer::Class::Text => names
                .extend(token.text.split("${").skip(1).filter_map(|rest| Some(rest.split_once([':', '}'])?.0.into()))),
            _ if token.is("param") => names.push(next.value()),
            _ => {}
        }
    }
    Ok(names)
}

/// A type as a column file spells it.
pub fn parse_type(text: &str) -> Result<(Type, Option<Spelling>)> {
    let mut parser = Parser::new(text)?;
    let ty = parser.column_type()?;
    if parser.at_end() { Ok(ty) } else { Err(parser.expected("the end of the type")) }
}
