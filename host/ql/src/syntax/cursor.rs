//! What is being typed at the end of some text, and the words that could finish it.

use super::{ast::Kind, lexer::Class, parser::Parser};
use logos::Logos;

pub use super::statement::STATEMENTS;

/// The words that stand inside statements.
pub const KEYWORDS: &str = "and as asc between case cast desc distinct div else end escape false filter first from \
    group having ilike in interval is last like limit not null nulls or order rlike then tofile true try_cast when \
    where with by lateral view outer map combine reduce into overwrite table tables partition partitions stored values default \
    location purge join left full on over rows preceding following unbounded current row fill to";

pub enum Typing {
    /// Text in this kind of quote.
    Text(char),
    /// A name after a backtick.
    QuotedName,
    /// The first word of a statement.
    Statement,
    /// The first word of a later line, which may or may not begin a statement.
    LineStart,
    Word,
    Comment,
}

/// Also gives where it starts: after the quote of text, but at the backtick of a name.
pub fn typing(text: &str) -> (usize, Typing) {
    let mut tokens = Vec::new();
    for (class, range) in Class::lexer(text).spanned() {
        match (class, text[range.start..].chars().next()) {
            (Err(()), Some(quote @ ('\'' | '"'))) => return (range.start + 1, Typing::Text(quote)),
            (Err(()), Some('`')) => return (range.start, Typing::QuotedName),
            _ => tokens.push((class, range)),
        }
    }
    let mut start = text.len();
    while let Some((_, part)) =
        tokens.pop_if(|(class, range)| range.end == start && (*class == Ok(Class::Word) || &text[range.clone()] == "."))
    {
        start = part.start;
    }
    let previous = tokens.pop().map_or(0..0, |(_, range)| range);
    let gap = &text[previous.end..start];
    let typing = match &text[previous] {
        _ if gap.rsplit('\n').next().is_some_and(|line| !line.trim().is_empty()) => Typing::Comment,
        "" | ";" => Typing::Statement,
        _ if gap.contains('\n') => Typing::LineStart,
        _ => Typing::Word,
    };
    (start, typing)
}

pub fn in_backticks(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// A column's name as an expression must spell it.
pub fn spelling(name: &str) -> String {
    // Alone these are names, but not before another word.
    let is_ambiguous = ["case", "distinct", "where"].iter().any(|word| name.eq_ignore_ascii_case(word));
    let parsed = Parser::new(name).and_then(|mut parser| parser.expr());
    if !is_ambiguous && parsed.is_ok_and(|expr| expr.kind == Kind::Name(name.into())) {
        name.into()
    } else {
        in_backticks(name)
    }
}
