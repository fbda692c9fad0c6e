//! The options in `with (…)`.

use super::{Input, Params};
use crate::{
    Result, Span, suggest,
    syntax::ast::{Setting, Word},
};
use weir_spec::{Encoding, ReadOptions};

const INPUT: [&str; 10] =
    ["delimiter", "line_separator", "quote", "header", "skip", "null", "encoding", "columns", "missing", "format"];
const OUTPUT: [&str; 5] = ["delimiter", "line_separator", "header", "null", "format"];
/// Names that promise something other than delimited text.
const OTHER_FORMATS: [&str; 7] = ["json", "jsonl", "ndjson", "pb", "parquet", "xlsx", "xls"];
const OTHER_PACKINGS: [&str; 3] = ["bz2", "xz", "zip"];
const LONGEST_SEPARATOR: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub read: ReadOptions,
    pub encoding: Option<Word>,
    pub columns: Option<Word>,
    pub missing_is_null: bool,
    /// The delimiter that `format` stands for, if it stands for one.
    pub format: Option<Option<&'static str>>,
    /// Each line is one field.
    pub is_lines: bool,
}

impl Options {
    pub fn of_input(settings: &[Setting], params: &Params) -> Result<Options> {
        let mut options = Options::default().with(settings, &INPUT, params)?;
        options.read.delimiter = options.read.delimiter.or(options.format.flatten().map(Into::into));
        if options.is_lines {
            // A line ends before any such delimiter could divide it.
            let delimiter = options.read.line_separator.clone().or(Some("\n".into()));
            options.read = ReadOptions {
                delimiter,
                quote: Some(None),
                header: options.read.header.or(Some(false)),
                ..options.read
            };
        }
        Ok(options)
    }

    /// These options of an output, overridden by more.
    pub fn and_output(self, settings: &[Setting], params: &Params) -> Result<Options> {
        self.with(settings, &OUTPUT, params)
    }

    fn with(mut self, settings: &[Setting], known: &[&str], params: &Params) -> Result<Options> {
        for Setting { name, values } in settings {
            let key = name.value.to_ascii_lowercase();
            if !known.contains(&&key[..]) {
                let hint = suggest(&key, "options here", known.iter().copied());
                return Err(name.span.error(format!("there is no option `{}`", name.value)).maybe_hint(hint));
            }
            let mut values = values.iter().map(|value| params.plain(value)).collect::<Result<Vec<_>>>()?;
            if values.len() > 1 && (key != "null" || known == OUTPUT) {
                return Err(values[1].span.error(format!("`{key}` takes one value")));
            }
            match &key[..] {
                "format" if known == INPUT && values[0].value.eq_ignore_ascii_case("lines") => {
                    (self.format, self.is_lines) = (Some(None), true);
                }
                "null" => self.read.nulls = values.into_iter().map(|word| word.value).collect(),
                _ => self.set(&key, values.remove(0), params)?,
            }
            self.check_marks(name.span)?;
        }
        Ok(self)
    }

    fn set(&mut self, key: &str, word: Word, params: &Params) -> Result<()> {
        let wrong = |wanted: &str| word.span.error(format!("`{key}` must be {wanted}"));
        let separator = || {
            let text = unescape(&word.value);
            let fits = (1..=LONGEST_SEPARATOR).contains(&text.len());
            fits.then_some(text).ok_or_else(|| wrong(&format!("from 1 to {LONGEST_SEPARATOR} bytes")))
        };
        match (key, &word.value.to_ascii_lowercase()[..]) {
            ("delimiter", _) => self.read.delimiter = Some(separator()?),
            ("line_separator", _) => self.read.line_separator = Some(separator()?),
            ("quote", _) => match unescape(&word.value).as_bytes() {
                quote @ ([] | [_]) => self.read.quote = Some(quote.first().copied()),
                _ => return Err(wrong("one ASCII character, or '' for none")),
            },
            ("header", flag) => self.read.header = Some(flag.parse().map_err(|_| wrong("true or false"))?),
            ("skip", count) => self.read.skip = Some(count.parse().map_err(|_| wrong("a number of lines"))?),
            ("encoding", _) => self.encoding = Some(word),
            ("columns", _) => self.columns = Some(params.path(&word)?),
            ("missing", "null") => self.missing_is_null = true,
            ("missing", "fail") => self.missing_is_null = false,
            ("missing", _) => return Err(wrong("'null' or 'fail'")),
            (_, "csv") => self.format = Some(None),
            (_, "tsv") => self.format = Some(Some("\t")),
            _ => return Err(wrong("'csv' (any delimited text), 'tsv', or for an input 'lines'")),
        }
        Ok(())
    }

    fn check_marks(&self, span: Span) -> Result<()> {
        let quote = self.read.quote.unwrap_or(Some(b'"')).map(|quote| char::from(quote).to_string());
        let (delimiter, line) = (self.read.delimiter.as_deref(), self.read.line_separator.as_deref());
        let holds = |a: Option<&str>, b: Option<&str>| a.zip(b).is_some_and(|(a, b)| a.contains(b));
        let clash = holds(delimiter, line.or(Some("\n")))
            || [delimiter, line].iter().any(|mark| holds(*mark, quote.as_deref()));
        if clash { Err(span.error("the delimiter, the line separator and the quote must all differ")) } else { Ok(()) }
    }

    /// Refuses a file whose name promises a format that weir does not have, unless `format` says otherwise.
    pub fn check_format(&self, path: &Word) -> Result<()> {
        match extension(&path.value) {
            other if self.format.is_none() && OTHER_FORMATS.contains(&&other[..]) => {
                Err((path.span.error(format!("weir reads and writes delimited text, not .{other} files")))
                    .hint("if delimited text is meant, say so: with (format = 'csv')"))
            }
            _ => Ok(()),
        }
    }

    pub fn encoding_for(&self, path: &Word) -> Result<Encoding> {
        self.check_format(path)?;
        check_writable(path)?;
        let implied = self.format.unwrap_or(delimiter_by_name(&path.value));
        let delimiter = self.read.delimiter.as_deref().or(implied).unwrap_or(",").to_owned();
        let line_separator = self.read.line_separator.as_deref().unwrap_or("\n").to_owned();
        let null = self.read.nulls.first().cloned().unwrap_or_default();
        if [&delimiter, &line_separator, "\""].iter().any(|mark| null.contains(mark)) {
            return Err(path.span.error("the word for NULL cannot hold a separator or a quote"));
        }
        Ok(Encoding::Delimited { delimiter, line_separator, null })
    }
}

impl Input {
    /// The options for one of its files, whose name may settle the delimiter.
    pub fn options_for(&self, file_name: &str) -> ReadOptions {
        let implied = delimiter_by_name(file_name).filter(|_| !self.has_format).map(Into::into);
        ReadOptions { delimiter: self.options.delimiter.clone().or(implied), ..self.options.clone() }
    }
}

fn delimiter_by_name(path: &str) -> Option<&'static str> {
    (extension(path) == "tsv").then_some("\t")
}

fn check_writable(path: &Word) -> Result<()> {
    match &extension(&path.value)[..] {
        _ if path.value == "-" => {
            Err(path.span.error("this would write a file called `-`").hint("to print the result, leave out `tofile`"))
        }
        packing if OTHER_PACKINGS.contains(&packing) => {
            Err(path.span.error(format!("weir does not write .{packing} files")).hint("end the name with .gz or .zst"))
        }
        _ => Ok(()),
    }
}

/// The extension before any `.gz` or `.zst`.
fn extension(path: &str) -> String {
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
