//! Text to tokens.

use crate::{Diagnostic, Result, Span};
use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[\s\u{FEFF}]+")]
#[logos(skip(r"(#|--)[^\r\n]*", allow_greedy = true))]
pub enum Class {
    #[regex(r"[\p{XID_Start}_]\p{XID_Continue}*")]
    Word,
    #[regex(r"`([^`\n]|``)+`")]
    QuotedName,
    #[regex(r"'([^']|'')*'")]
    #[regex(r#""([^"]|"")*""#)]
    Text,
    #[regex(r"([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")]
    Number,
    #[regex(r"\$\p{XID_Continue}+")]
    Param,
    #[regex(r"[-+*/%=<>(){}\[\],;.:]|<=|>=|<>|!=|==|\|\|")]
    Symbol,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
    pub span: Span,
    pub starts_line: bool,
}

impl Token<'_> {
    /// Whether it is this keyword or symbol.
    pub fn is(&self, text: &str) -> bool {
        matches!(self.class, Class::Word | Class::Symbol) && self.text.eq_ignore_ascii_case(text)
    }

    /// The text without its quotes or its `$`.
    pub fn value(&self) -> String {
        match self.class {
            Class::Text | Class::QuotedName => {
                let quote = &self.text[..1];
                self.text[1..self.text.len() - 1].replace(&quote.repeat(2), quote)
            }
            Class::Param => self.text[1..].into(),
            _ => self.text.into(),
        }
    }
}

/// The last token is `End`.
pub fn tokens(script: &str) -> Result<Vec<Token<'_>>> {
    let (mut tokens, mut end) = (Vec::new(), 0);
    for (class, range) in Class::lexer(script).spanned() {
        let class = class.map_err(|()| stray(script, range.start))?;
        let (span, starts_line) =
            (Span { start: range.start, end: range.end }, script[end..range.start].contains(['\n', '\r']));
        tokens.push(Token { class, text: span.of(script), span, starts_line });
        end = range.end;
    }
    tokens.push(Token { class: Class::End, text: "", span: Span { start: end, end }, starts_line: true });
    Ok(tokens)
}

fn stray(script: &str, start: usize) -> Diagnostic {
    let found = script[start..].chars().next().unwrap_or_default();
    let span = Span { start, end: start + found.len_utf8() };
    let twin = match found {
        '\'' | '"' | '`' => {
            return span.error("this quote is never closed").hint(format!("end it with another {found}"));
        }
        '&' => return span.error("`&` has no meaning in QL").hint("write `and`"),
        '|' => return span.error("`|` has no meaning in QL").hint("write `or`, or `||` to join text"),
        '！'..='～' => char::from_u32(u32::from(found) - 0xFEE0),
        '‘' | '’' | '′' => Some('\''),
        '“' | '”' | '„' | '「' | '」' | '″' => Some('"'),
        '–' | '—' | '−' => Some('-'),
        '、' => Some(','),
        '。' => Some('.'),
        '×' => Some('*'),
        _ => None,
    };
    span.error(format!("`{}` has no meaning in QL", weir_spec::excerpt(span.of(script).as_bytes()))).hint(match twin {
        Some(twin) => format!("type the plain `{twin}` instead"),
        None => "text goes in quotes, and a name with unusual characters in backticks".into(),
    })
}
