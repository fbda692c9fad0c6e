//! The hint for a column's name that has spaces and lacks its backticks.

use super::{
    cursor::{KEYWORDS, in_backticks},
    lexer::{Class, Token},
    parser::Parser,
};
use crate::Diagnostic;

fn is_plain_word(token: &Token) -> bool {
    // `select` begins a query where none may stand.
    token.class == Class::Word && !KEYWORDS.split_whitespace().chain(["select"]).any(|keyword| token.is(keyword))
}

impl Parser<'_> {
    /// The last word and those that follow it on its line, in backticks, if they could be one name.
    pub fn spaced_name(&self) -> Option<String> {
        // After a table's name, a word is more likely an alias that lacks its `as`.
        let first = Some(self.behind(1)).filter(|word| is_plain_word(word) && !self.behind(2).is("from"))?;
        let goes_on = |token: &Token| !token.starts_line && is_plain_word(token);
        let rest = (0..).map(|distance| self.ahead(distance)).take_while(goes_on);
        let words: Vec<_> = [first].into_iter().chain(rest).map(|word| word.text).collect();
        (words.len() > 1).then(|| in_backticks(&words.join(" ")))
    }

    /// For an error just after a value.
    pub fn or_spaced_name(&self, error: Diagnostic) -> Diagnostic {
        let name = self.spaced_name().filter(|_| error.hint.is_none() && error.span == Some(self.peek().span));
        error.maybe_hint(name.map(|name| format!("if it is one name, put it in backticks: {name}")))
    }
}
