//! Where a statement's result goes, and the options of that.

use super::{
    Params,
    options::{ProtoOptions, check_marks, extension, given},
};
use crate::{
    Diagnostic, Located, Result,
    syntax::ast::{Setting, Word},
    table::Insert,
};
use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};
use weir_spec::{Encoding, Messages, Type};

const KEYS: &str = "format delimiter line_separator header null sheet proto message framing";
const FORMATS: [&str; 9] = ["csv", "tsv", "jsonl", "ndjson", "json", "markdown", "pb", "parquet", "xlsx"];

#[derive(Clone, Debug)]
pub struct Output {
    pub place: Place,
    pub encoding: Encoding,
    pub header: bool,
}

#[derive(Clone, Debug)]
pub enum Place {
    Printed,
    File(OutputFile),
    /// Whoever knows the table fills in its keys, and the encoding.
    Table {
        insert: Insert,
        keys: Vec<PartitionKey>,
    },
}

#[derive(Clone, Debug)]
pub struct OutputFile {
    pub path: Located<PathBuf>,
    /// The path as written, before `Output` put it in a folder.
    pub written_as: PathBuf,
    pub is_folder: bool,
    /// That of its parts, if it is a folder.
    pub extension: String,
    /// In a workbook.
    pub sheet: Option<Word>,
}

/// A column that tells a row's partition.
#[derive(Clone, Debug)]
pub struct PartitionKey {
    pub name: String,
    pub ty: Type,
    /// The value that the statement gives it, for a query that does not.
    pub fixed: Option<Option<String>>,
}

impl Output {
    pub fn file(&self) -> Option<&OutputFile> {
        if let Place::File(file) = &self.place { Some(file) } else { None }
    }

    pub fn is_printed(&self) -> bool {
        matches!(self.place, Place::Printed)
    }
}

#[derive(Clone, Debug, Default)]
pub struct OutputOptions {
    format: Option<String>,
    delimiter: Option<String>,
    line_separator: Option<String>,
    null: Option<String>,
    header: Option<bool>,
    sheet: Option<Word>,
    proto: ProtoOptions,
}

impl OutputOptions {
    /// For text that is written as it is, whatever the file is called.
    pub fn plain() -> OutputOptions {
        OutputOptions { format: Some("csv".into()), ..OutputOptions::default() }
    }

    /// These options, overridden by more.
    pub fn and(mut self, settings: &[Setting], params: &Params) -> Result<OutputOptions> {
        for option in given(settings, KEYS, "", params)? {
            match &option.key[..] {
                "format" if FORMATS.contains(&&option.lower_case()[..]) => self.format = Some(option.lower_case()),
                "format" => {
                    return Err(option.wrong("'csv', 'tsv', 'jsonl', 'json', 'markdown', 'pb', 'parquet' or 'xlsx'"));
                }
                "delimiter" => self.delimiter = Some(option.separator()?),
                "line_separator" => self.line_separator = Some(option.separator()?),
                "header" => self.header = Some(option.parsed("true or false")?),
                "null" => self.null = Some(option.word().value.clone()),
                "sheet" => self.sheet = Some(option.word().clone()),
                _ => self.proto.set(&option, params)?,
            }
            check_marks(self.delimiter.as_deref(), self.line_separator.as_deref(), Some(b'"'), option.span)?;
        }
        Ok(self)
    }

    /// The extension of a file that the script does not name.
    pub fn extension(&self) -> &str {
        match self.format.as_deref() {
            Some("markdown") => "md",
            Some("csv" | "tsv") | None if self.proto.is_given() => "pb",
            Some("tsv") | None => "csv",
            Some(format) => format,
        }
    }

    /// `load` gives the schema that some options name.
    pub fn file(
        &self,
        path: &Word,
        folder: &Path,
        load: impl FnOnce(&ProtoOptions) -> Result<Messages>,
    ) -> Result<Output> {
        let by_name = extension(&path.value);
        check_writable(path, &by_name)?;
        let by_name = Some(if by_name == "md" { "markdown" } else { &by_name }).filter(|name| FORMATS.contains(name));
        let format = self.format.as_deref().or(by_name).unwrap_or(if self.proto.is_given() { "pb" } else { "csv" });
        let encoding = match format {
            "csv" | "tsv" => self.delimited(if format == "tsv" { "\t" } else { "," }, path)?,
            "markdown" => Encoding::Markdown,
            "pb" => Encoding::Protobuf {
                messages: load(&self.proto).map_err(|error| error.at(path.span))?,
                framing: self.proto.framing.unwrap_or_default(),
                zone: Default::default(),
            },
            "parquet" | "xlsx"
                if [".gz", ".zst"].iter().any(|packing| path.value.to_ascii_lowercase().ends_with(packing)) =>
            {
                return Err(path.span.error(format!("a .{format} file is compressed already")));
            }
            "xlsx" if path.value.ends_with('/') => return Err(path.span.error("a workbook is one file, not a folder")),
            "parquet" | "xlsx" => Encoding::Blocks,
            _ => Encoding::Json { array: format == "json" },
        };
        if let Some(sheet) = self.sheet.as_ref().filter(|_| format != "xlsx") {
            return Err(sheet.span.error("only a workbook has sheets").hint("end the file's name with .xlsx"));
        }
        let is_url = path.value.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphanumeric));
        let file = OutputFile {
            path: Located { value: if is_url { Path::new("") } else { folder }.join(&path.value), span: path.span },
            written_as: path.value.clone().into(),
            is_folder: path.value.ends_with('/'),
            extension: match &encoding {
                Encoding::Delimited { delimiter, .. } => if delimiter == "\t" { "tsv" } else { "csv" }.into(),
                Encoding::Markdown => "md".into(),
                _ => format.into(),
            },
            sheet: self.sheet.clone(),
        };
        Ok(Output { place: Place::File(file), encoding, header: self.header.unwrap_or(true) })
    }

    fn delimited(&self, usual: &str, path: &Word) -> Result<Encoding> {
        let delimiter = self.delimiter.as_deref().unwrap_or(usual).to_owned();
        let line_separator = self.line_separator.as_deref().unwrap_or("\n").to_owned();
        let null = self.null.clone().unwrap_or_default();
        if [&delimiter, &line_separator, "\""].iter().any(|mark| null.contains(mark)) {
            return Err(path.span.error("the word for NULL cannot hold a separator or a quote"));
        }
        Ok(Encoding::Delimited { delimiter, line_separator, null })
    }
}

fn check_writable(path: &Word, extension: &str) -> Result<()> {
    match extension {
        _ if path.value == "-" => {
            Err(path.span.error("this would write a file called `-`").hint("to print the result, leave out `tofile`"))
        }
        "bz2" | "xz" | "zip" => Err(path
            .span
            .error(format!("weir does not write .{extension} files"))
            .hint("end the name with .gz or .zst")),
        "xls" => Err(path.span.error("weir does not write .xls files").hint("end the name with .xlsx")),
        _ => Ok(()),
    }
}

/// For a format whose records name their values.
pub fn check_names_differ<T>(columns: &[(String, T)]) -> Result<()> {
    let mut names = HashSet::new();
    let Some((name, _)) = columns.iter().find(|(name, _)| !names.insert(name)) else { return Ok(()) };
    Err(Diagnostic::new(format!("two columns are called `{name}`, and this format keeps them by name"))
        .hint("tell them apart with `as`"))
}
