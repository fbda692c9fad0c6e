//! What the user says of an input, and what the start of each file shows.

use crate::{Census, Format, Framing, Messages, Spelling, TotalRow, Type};
use serde::{Deserialize, Serialize};

/// What `format` can name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FormatName {
    Csv,
    Lines,
    Regex(String),
    Json,
    Protobuf(Framing),
    Zeek,
    Combined,
    Hive,
    Nfdump,
    Vpc,
}

/// An input's options. What is `None` is found from the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ReadOptions {
    pub format: Option<FormatName>,
    pub delimiter: Option<String>,
    /// The delimiter comes from the name `.tsv`, which can be wrong.
    pub is_named_tsv: bool,
    pub line_separator: Option<String>,
    /// For these three, `Some(None)` says that there is none.
    pub quote: Option<Option<u8>>,
    pub escape: Option<Option<u8>>,
    pub comment: Option<Option<String>>,
    pub header: Option<bool>,
    pub skip: Option<u64>,
    pub nulls: Vec<String>,
    pub pad: bool,
    pub keeps_empty_rows: bool,
    pub total_row: Option<TotalRow>,
    pub trim: Option<bool>,
    pub decimal: Option<char>,
    pub date_format: Option<Spelling>,
}

/// A line of a column file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Declared {
    pub index: usize,
    pub name: String,
    pub description: String,
    pub ty: Type,
    pub format: Option<Spelling>,
}

impl Declared {
    pub fn plain(index: usize, name: &str, ty: Type) -> Declared {
        Declared { index, name: name.into(), description: String::new(), ty, format: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SniffRequest {
    pub options: ReadOptions,
    pub declared: Vec<Declared>,
    pub messages: Messages,
    /// The header of an earlier file of the same input.
    pub earlier_header: Vec<String>,
    /// Whether to take a census of the rows seen.
    pub census: bool,
}

/// What the start of a file shows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sniffed {
    /// `None` for an empty file.
    pub format: Option<Format>,
    /// For JSON, the keys that the census met.
    pub header: Option<Header>,
    /// The columns, if the format or the file gives their types too.
    pub columns: Vec<Declared>,
    /// The first line was taken for a row, but could be a header whose names are numbers.
    pub may_have_header: bool,
    /// Where the rows begin, in bytes and in lines.
    pub data_offset: u64,
    pub data_line: u64,
    /// Lines passed over as a title.
    pub title_lines: u64,
    /// The file is short enough for its last row to be seen, and that holds the sums of the others.
    pub ends_with_total: bool,
    /// One for each field, over `sampled_rows` rows.
    pub census: Vec<Census>,
    pub sampled_rows: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub names: Vec<String>,
    /// The line could as well have been a row.
    pub guessed: bool,
}
