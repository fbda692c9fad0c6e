//! How delimited text is laid out: what the user says of it, and what sniffing finds.

use crate::{Census, TimeFormat, Type};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    pub delimiter: String,
    /// `None` is `\n` or `\r\n`, in any mix.
    pub line_separator: Option<String>,
    pub quote: Option<u8>,
    /// Unquoted fields that mean NULL, besides the empty one.
    pub nulls: Vec<String>,
}

impl Default for Dialect {
    fn default() -> Dialect {
        Dialect { delimiter: ",".into(), line_separator: None, quote: Some(b'"'), nulls: Vec::new() }
    }
}

impl Dialect {
    /// The bytes that every record ends with.
    pub fn terminator(&self) -> &[u8] {
        self.line_separator.as_deref().unwrap_or("\n").as_bytes()
    }
}

/// An input's options. What is `None` is found from the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReadOptions {
    pub delimiter: Option<String>,
    pub line_separator: Option<String>,
    /// `Some(None)` turns quoting off.
    pub quote: Option<Option<u8>>,
    pub header: Option<bool>,
    pub skip: Option<u64>,
    pub nulls: Vec<String>,
}

/// A line of a column file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declared {
    pub index: usize,
    pub name: String,
    pub description: String,
    pub ty: Type,
    pub format: Option<TimeFormat>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SniffRequest {
    pub options: ReadOptions,
    pub declared: Vec<Declared>,
    /// The header of an earlier file of the same input.
    pub earlier_header: Vec<String>,
    /// Whether to take a census of the rows seen.
    pub census: bool,
}

/// What the start of a file shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sniffed {
    pub dialect: Dialect,
    /// Fields in a record; 0 for an empty file.
    pub width: usize,
    pub header: Option<Header>,
    /// The first line was taken for a row, but could be a header whose names are numbers.
    pub may_have_header: bool,
    /// Where the rows begin, in bytes and in lines.
    pub data_offset: u64,
    pub data_line: u64,
    /// Lines passed over as a title.
    pub title_lines: u64,
    /// The file is short enough for its last row to be seen, and that is labelled as a total.
    pub ends_with_total: bool,
    /// One for each field, over `sampled_rows` rows.
    pub census: Vec<Census>,
    pub sampled_rows: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub names: Vec<String>,
    /// The line as it stands, to know it when it is repeated. Empty for a lone name, which a row may well equal.
    pub raw: Vec<u8>,
    /// The line could as well have been a row.
    pub guessed: bool,
}

/// What a task needs in order to read one file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileLayout {
    pub name: String,
    pub dialect: Dialect,
    pub width: usize,
    /// The raw header line, or nothing.
    pub header: Vec<u8>,
    /// The field that holds each of the input's columns, if this file has it.
    pub positions: Vec<Option<usize>>,
}
