//! What the options in `with (…)` share, whether they are of an input, an output or a table.

use super::Params;
use crate::{
    Diagnostic, Result, Span, suggest,
    syntax::ast::{Setting, Word},
};
use weir_spec::Framing;

const LONGEST_SEPARATOR: usize = 16;

/// One option, with its parameters filled in.
pub struct Given {
    /// In small letters.
    pub key: String,
    pub span: Span,
    pub values: Vec<Word>,
}

/// Only `list` may have several values.
pub fn given(settings: &[Setting], known: &str, list: &str, params: &Params) -> Result<Vec<Given>> {
    let one = |Setting { name, values }: &Setting| {
        let key = name.value.to_ascii_lowercase();
        if !known.split_whitespace().any(|known| known == key) {
            let hint = suggest(&key, "options here", known.split_whitespace());
            return Err(name.span.error(format!("there is no option `{}`", name.value)).maybe_hint(hint));
        }
        let values = values.iter().map(|value| params.plain(value)).collect::<Result<Vec<_>>>()?;
        match values.get(1).filter(|_| key != list) {
            Some(second) => Err(second.span.error(format!("`{key}` takes one value"))),
            None => Ok(Given { key, span: name.span, values }),
        }
    };
    settings.iter().map(one).collect()
}

impl Given {
    pub fn word(&self) -> &Word {
        &self.values[0]
    }

    pub fn lower_case(&self) -> String {
        self.word().value.to_ascii_lowercase()
    }

    pub fn wrong(&self, wanted: &str) -> Diagnostic {
        self.word().span.error(format!("`{}` must be {wanted}", self.key))
    }

    pub fn parsed<T: std::str::FromStr>(&self, wanted: &str) -> Result<T> {
        self.lower_case().parse().map_err(|_| self.wrong(wanted))
    }

    /// Whether it is the second of two words.
    pub fn choice(&self, usual: &str, other: &str) -> Result<bool> {
        let value = Some(self.lower_case()).filter(|value| value == usual || value == other);
        value.map(|value| value == other).ok_or_else(|| self.wrong(&format!("'{other}' or '{usual}'")))
    }

    pub fn separator(&self) -> Result<String> {
        let text = Some(unescape(&self.word().value)).filter(|text| (1..=LONGEST_SEPARATOR).contains(&text.len()));
        text.ok_or_else(|| self.wrong(&format!("from 1 to {LONGEST_SEPARATOR} bytes")))
    }

    pub fn mark(&self) -> Result<Option<u8>> {
        match unescape(&self.word().value).as_bytes() {
            mark @ ([] | [_]) => Ok(mark.first().copied()),
            _ => Err(self.wrong("one ASCII character, or '' for none")),
        }
    }
}

/// The options that name a protobuf schema.
#[derive(Clone, Debug, Default)]
pub struct ProtoOptions {
    pub file: Option<Word>,
    pub message: Option<Word>,
    pub framing: Option<Framing>,
}

impl ProtoOptions {
    pub const KEYS: &str = "proto message framing";

    pub fn of(settings: &[Setting], params: &Params) -> Result<ProtoOptions> {
        let mut options = ProtoOptions::default();
        given(settings, Self::KEYS, "", params)?.iter().try_for_each(|option| options.set(option, params))?;
        Ok(options)
    }

    pub(super) fn set(&mut self, option: &Given, params: &Params) -> Result<()> {
        match &option.key[..] {
            "proto" => self.file = Some(params.path(option.word())?),
            "message" => self.message = Some(option.word().clone()),
            _ => {
                let framing = Framing::parse(&option.word().value);
                self.framing = Some(framing.ok_or_else(|| option.wrong("'le32', 'be32', 'varint' or 'single'"))?);
            }
        }
        Ok(())
    }

    pub(super) fn is_given(&self) -> bool {
        self.file.is_some() || self.message.is_some() || self.framing.is_some()
    }
}

pub fn check_marks(delimiter: Option<&str>, line: Option<&str>, quote: Option<u8>, span: Span) -> Result<()> {
    let quote = quote.map(|quote| char::from(quote).to_string());
    let holds = |a: Option<&str>, b: Option<&str>| a.zip(b).is_some_and(|(a, b)| a.contains(b));
    let clash =
        holds(delimiter, line.or(Some("\n"))) || [delimiter, line].iter().any(|mark| holds(*mark, quote.as_deref()));
    if clash { Err(span.error("the delimiter, the line separator and the quote must all differ")) } else { Ok(()) }
}

/// The extension before any `.gz` or `.zst`.
pub fn extension(path: &str) -> String {
    let path = path.to_ascii_lowercase();
    path.trim_end_matches(".gz").trim_end_matches(".zst").rsplit_once('.').map_or("", |(_, end)| end).into()
}

/// Reads `\t`, `\r`, `\n`, `\\` and three octal digits such as `\001`.
fn unescape(text: &str) -> String {
    let (mut plain, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('\\') {
        let octal = after.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok()).filter(u8::is_ascii);
        let (meant, len) = match (octal, after.chars().next()) {
            (Some(code), _) => (code.into(), 3),
            (_, Some('t')) => ('\t', 1),
            (_, Some('r')) => ('\r', 1),
            (_, Some('n')) => ('\n', 1),
            (_, next) => ('\\', usize::from(next == Some('\\'))),
        };
        plain += before;
        plain.push(meant);
        rest = &after[len..];
    }
    plain + rest
}
