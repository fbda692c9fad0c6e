//! What a statement reads, and the options of that.

use super::{
    Params,
    options::{Given, ProtoOptions, check_marks, extension, given},
};
use crate::{
    Diagnostic, Result, Span,
    syntax::ast::{Setting, Word},
};
use weir_spec::{Declared, FormatName, Messages, ReadOptions, Spelling, TotalRow, Zone};

const KEYS: &str = "format delimiter line_separator quote escape header skip comment empty_rows total_row trim null decimal date_format \
                    columns encoding missing pad on_error max_errors rejects min_files proto message framing pattern \
                    timezone";
const FORMATS: &str = "'csv', 'tsv', 'jsonl', 'pb', 'lines', 'regex', 'zeek', 'combined', 'hive', 'nfdump' or 'vpc'";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Input {
    /// Relative to the script's folder, like all paths here.
    pub paths: Vec<Word>,
    /// In place of paths.
    pub table: Option<Word>,
    pub options: ReadOptions,
    pub encoding: Option<Word>,
    /// A column that a file lacks is NULL there, and not an error.
    pub missing_is_null: bool,
    pub min_files: usize,
    /// That of its times. Until a statement reads it, only what its own option gave.
    pub timezone: Option<Zone>,
    pub on_error: OnError,
    /// Empty if the layout is to be inferred.
    pub declared: Vec<Declared>,
    /// Empty unless it is protobuf.
    pub messages: Messages,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct OnError {
    pub action: ErrorAction,
    pub most: Option<MostErrors>,
    pub rejects: Option<Word>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ErrorAction {
    #[default]
    Fail,
    Skip,
    Null,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MostErrors {
    Rows(u64),
    Percent(f64),
}

/// An input, and what must still be loaded for it.
#[derive(Default)]
pub struct Draft {
    pub input: Input,
    pub columns: Option<Word>,
    pub proto: ProtoOptions,
    pattern: Option<Word>,
}

impl Draft {
    pub fn new(settings: &[Setting], params: &Params) -> Result<Draft> {
        let (mut draft, options) = (Draft::default(), given(settings, KEYS, "null", params)?);
        for option in &options {
            draft.set(option, params)?;
            let ReadOptions { delimiter, line_separator, quote, .. } = &draft.input.options;
            check_marks(delimiter.as_deref(), line_separator.as_deref(), quote.unwrap_or(Some(b'"')), option.span)?;
        }
        let read = &mut draft.input.options;
        if let (Some(pattern), None | Some(FormatName::Regex(_))) = (&draft.pattern, &read.format) {
            weir_kernels::delimited::group_names(&pattern.value)
                .map_err(|fault| Diagnostic::from(fault).at(pattern.span))?;
            read.format = Some(FormatName::Regex(pattern.value.clone()));
        }
        if let (true, None | Some(FormatName::Protobuf(_))) = (draft.proto.is_given(), &read.format) {
            read.format = Some(FormatName::Protobuf(draft.proto.framing.unwrap_or_default()));
        }
        // An escape that is the quote is how quotes work anyway.
        read.escape =
            read.escape.map(|escape| escape.filter(|&escape| Some(escape) != read.quote.unwrap_or(Some(b'"'))));
        options.iter().try_for_each(|option| draft.check_applies(option))?;
        Ok(draft)
    }

    fn set(&mut self, option: &Given, params: &Params) -> Result<()> {
        let (input, word) = (&mut self.input, option.word());
        match &option.key[..] {
            "format" => {
                input.options.format = Some(format(&option.lower_case()).ok_or_else(|| option.wrong(FORMATS))?);
                input.options.delimiter =
                    input.options.delimiter.take().or((option.lower_case() == "tsv").then(|| "\t".into()));
            }
            "delimiter" => input.options.delimiter = Some(option.separator()?),
            "line_separator" => input.options.line_separator = Some(option.separator()?),
            "quote" => input.options.quote = Some(option.mark()?),
            "escape" => input.options.escape = Some(option.mark()?),
            "comment" => {
                input.options.comment = Some((!word.value.is_empty()).then(|| option.separator()).transpose()?)
            }
            "header" => input.options.header = Some(option.parsed("true or false")?),
            "pad" => input.options.pad = option.parsed("true or false")?,
            "skip" => input.options.skip = Some(option.parsed("a number of lines")?),
            "empty_rows" => input.options.keeps_empty_rows = option.choice("skip", "keep")?,
            "total_row" => {
                input.options.total_row =
                    Some(if option.choice("skip", "keep")? { TotalRow::Keep } else { TotalRow::Skip })
            }
            "trim" => input.options.trim = Some(option.parsed("true or false")?),
            "null" => input.options.nulls = option.values.iter().map(|word| word.value.clone()).collect(),
            "decimal" => input.options.decimal = Some(if option.choice(".", ",")? { ',' } else { '.' }),
            "date_format" => {
                let format = Spelling::parse(&word.value).filter(|format| !format.is_of_numbers());
                input.options.date_format = Some(
                    format.ok_or_else(|| option.wrong("'day_first', 'month_first' or a format such as '%d/%m/%Y'"))?,
                );
            }
            "encoding" => input.encoding = Some(word.clone()),
            "timezone" => input.timezone = Some(crate::zone::named(&word.value).map_err(|error| error.at(word.span))?),
            "missing" => input.missing_is_null = option.choice("fail", "null")?,
            "min_files" => input.min_files = option.parsed("a number of files")?,
            "on_error" => {
                input.on_error.action = match &option.lower_case()[..] {
                    "fail" => ErrorAction::Fail,
                    "skip" => ErrorAction::Skip,
                    "null" => ErrorAction::Null,
                    _ => return Err(option.wrong("'fail', 'skip' or 'null'")),
                }
            }
            "max_errors" => {
                let share = word.value.strip_suffix('%').and_then(|share| share.trim().parse().ok());
                let share = share.filter(|share| (0.0..=100.0).contains(share)).map(MostErrors::Percent);
                let count = || option.parsed("a number of rows, or a share such as '5%'").map(MostErrors::Rows);
                input.on_error.most = Some(share.map_or_else(count, Ok)?);
            }
            "rejects" => input.on_error.rejects = Some(params.path(word)?),
            "columns" => self.columns = Some(params.path(word)?),
            "pattern" => self.pattern = Some(word.clone()),
            _ => self.proto.set(option, params)?,
        }
        Ok(())
    }

    /// An option that would do nothing is a mistake.
    fn check_applies(&self, option: &Given) -> Result<()> {
        let (key, format) = (&option.key[..], &self.input.options.format);
        let is_of_text = "delimiter line_separator quote escape header comment empty_rows total_row trim pad"
            .split(' ')
            .any(|own| own == key);
        let needed = match (key, format) {
            ("format", Some(FormatName::Regex(_))) if self.pattern.is_none() => "`pattern = '…'`, with named groups",
            ("max_errors" | "rejects", _) if self.input.on_error.action == ErrorAction::Fail => {
                "`on_error = 'skip'` or `'null'`"
            }
            ("pattern", Some(FormatName::Regex(_)))
            | ("proto" | "message" | "framing", Some(FormatName::Protobuf(_))) => return Ok(()),
            ("pattern", _) => "`format = 'regex'`",
            ("proto" | "message" | "framing", _) => "`format = 'pb'`",
            (_, Some(FormatName::Json | FormatName::Protobuf(_))) if is_of_text => "delimited text",
            (
                "skip" | "null" | "decimal" | "date_format" | "columns" | "encoding" | "timezone",
                Some(FormatName::Protobuf(_)),
            ) => "text or JSON",
            _ => return Ok(()),
        };
        Err(option.span.error(format!("this option needs {needed}")))
    }
}

fn format(name: &str) -> Option<FormatName> {
    Some(match name {
        "csv" | "tsv" => FormatName::Csv,
        "json" | "jsonl" | "ndjson" => FormatName::Json,
        "pb" | "protobuf" => FormatName::Protobuf(Default::default()),
        "lines" => FormatName::Lines,
        "regex" => FormatName::Regex(String::new()),
        "zeek" => FormatName::Zeek,
        "combined" => FormatName::Combined,
        "hive" => FormatName::Hive,
        "nfdump" => FormatName::Nfdump,
        "vpc" => FormatName::Vpc,
        _ => return None,
    })
}

impl Input {
    pub fn span(&self) -> Span {
        self.table.iter().chain(&self.paths).next().map(|word| word.span).unwrap_or_default()
    }

    /// The options for one of its files, whose name may settle the format.
    pub fn options_for(&self, file_name: &str) -> Result<ReadOptions> {
        let mut options = self.options.clone();
        match &extension(file_name)[..] {
            _ if options.format.is_some() => {}
            "tsv" if options.delimiter.is_none() => {
                (options.delimiter, options.is_named_tsv) = (Some("\t".into()), true)
            }
            "json" | "jsonl" | "ndjson" => options.format = Some(FormatName::Json),
            "pb" => {
                let hint = "name it: with (proto = \"schema.proto\")";
                return Err(Diagnostic::new(format!("{file_name} is protobuf, which needs a schema")).hint(hint));
            }
            other @ ("parquet" | "xlsx" | "xls") => {
                let hint = "save it as CSV; or, if it is delimited text, say so: with (format = 'csv')";
                return Err(
                    Diagnostic::new(format!("weir does not read .{other} files such as {file_name}")).hint(hint)
                );
            }
            _ => {}
        }
        Ok(options)
    }
}
