//! A cursor over tokens. The grammar is in the files beside this one.

use super::{
    MAX_DEPTH,
    ast::Word,
    lexer::{Class, Token, tokens},
};
use crate::{Diagnostic, Located, Result, Span};

pub struct Parser<'a> {
    tokens: Vec<Token<'a>>,
    at: usize,
    depth: usize,
}

pub fn too_deep(span: Span) -> Diagnostic {
    span.error(format!("this is nested more than {MAX_DEPTH} deep")).hint("break it into simpler parts")
}

impl<'a> Parser<'a> {
    pub fn new(script: &'a str) -> Result<Parser<'a>> {
        Ok(Parser { tokens: tokens(script)?, at: 0, depth: 0 })
    }

    pub fn ahead(&self, distance: usize) -> Token<'a> {
        self.tokens[(self.at + distance).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    pub fn at_end(&self) -> bool {
        self.peek().class == Class::End
    }

    pub fn next(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at += usize::from(!self.at_end());
        token
    }

    /// The last token taken is 1 behind.
    pub fn behind(&self, distance: usize) -> Token<'a> {
        self.tokens[self.at.saturating_sub(distance)]
    }

    /// From `first` to the last token taken.
    pub fn since(&self, first: Span) -> Span {
        first.to(self.behind(1).span)
    }

    /// Whether these keywords or symbols, separated by spaces, come next.
    pub fn sees(&self, words: &str) -> bool {
        words.split(' ').enumerate().all(|(distance, word)| self.ahead(distance).is(word))
    }

    pub fn eat(&mut self, words: &str) -> bool {
        let seen = self.sees(words);
        self.at += if seen { words.split(' ').count() } else { 0 };
        seen
    }

    pub fn expect(&mut self, words: &str) -> Result<()> {
        if self.eat(words) { Ok(()) } else { Err(self.expected(&format!("`{words}`"))) }
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = self.peek();
        found.span.error(match found.class {
            Class::End => format!("expected {what}, but nothing follows"),
            _ => format!("expected {what}, but found `{}`", weir_spec::excerpt(found.text.as_bytes())),
        })
    }

    /// The value of the next token, which must be of one of these classes.
    pub fn take(&mut self, classes: &[Class], what: &str) -> Result<Word> {
        if !classes.contains(&self.peek().class) {
            return Err(self.expected(what));
        }
        let token = self.next();
        Ok(Located { value: token.value(), span: token.span })
    }

    /// A name, whose parts dots may join.
    pub fn name(&mut self) -> Result<Word> {
        let parts = self.name_parts()?;
        let value = parts.iter().map(|part| &part.value[..]).collect::<Vec<_>>().join(".");
        Ok(Located { value, span: self.since(parts[0].span) })
    }

    pub fn name_parts(&mut self) -> Result<Vec<Word>> {
        let mut parts = vec![self.simple_name()?];
        while self.eat(".") {
            if parts.len() == MAX_DEPTH / 10 {
                return Err(too_deep(self.peek().span));
            }
            parts.push(self.simple_name()?);
        }
        Ok(parts)
    }

    pub fn simple_name(&mut self) -> Result<Word> {
        self.take(&[Class::Word, Class::QuotedName], "a name")
    }

    pub fn path(&mut self) -> Result<Word> {
        self.take(&[Class::Text], "a path in quotes")
    }

    pub fn whole_number<T: std::str::FromStr>(&mut self, what: &str) -> Result<T> {
        let number = self.peek().text.parse().map_err(|_| self.expected(what))?;
        self.next();
        Ok(number)
    }

    /// One or more, separated by commas.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn in_parentheses<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let inner = inner(self)?;
        self.expect(")")?;
        Ok(inner)
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(too_deep(self.peek().span));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }
}
