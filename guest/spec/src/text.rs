//! How delimited text is laid out.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    pub delimiter: String,
    /// `None` is `\n` or `\r\n`, in any mix.
    pub line_separator: Option<String>,
    pub quote: Option<u8>,
    /// Makes a quote, a separator or itself plain.
    pub escape: Option<u8>,
    /// A record that begins so is passed over.
    pub comment: Option<String>,
    /// Unquoted fields that mean NULL, besides the empty one.
    pub nulls: Vec<String>,
}

impl Default for Dialect {
    fn default() -> Dialect {
        let (line_separator, escape, comment, nulls) = Default::default();
        Dialect { delimiter: ",".into(), line_separator, quote: Some(b'"'), escape, comment, nulls }
    }
}

impl Dialect {
    /// The bytes that every record ends with.
    pub fn terminator(&self) -> &[u8] {
        self.line_separator.as_deref().unwrap_or("\n").as_bytes()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TextLayout {
    pub dialect: Dialect,
    /// Fields in a record.
    pub width: usize,
    pub has_header: bool,
    /// The header line as it stands, to know it when it is repeated. Empty for a lone name, which a row may well equal.
    pub header: Vec<u8>,
    /// Short rows are filled with NULL.
    pub pad: bool,
    /// A row of nothing but delimiters is a row of NULLs, and is not passed over.
    pub keeps_empty_rows: bool,
    pub total_row: TotalRow,
    /// Spaces around a field are no part of it.
    pub trims: bool,
    /// Each line is matched with this, and its named groups are the fields.
    pub pattern: Option<String>,
    pub quirks: Quirks,
    /// Where each of the input's columns is, if this file has it.
    pub positions: Vec<Option<usize>>,
}

/// What becomes of a last row that is labelled as a total.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TotalRow {
    #[default]
    Keep,
    Skip,
    /// It is a bad row, whose message offers the other two.
    Ask,
}

/// What only the presets need.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Quirks {
    /// The preset, as `format` names it.
    pub name: Option<String>,
    /// How empty text, or an empty array, is written. It is then not NULL.
    pub empty: Option<String>,
    /// The words for NULL mean it inside quotes too.
    pub quoted_nulls: bool,
    /// What separates the items of a nested value, level by level. Without any, it is JSON.
    pub item_separators: Vec<u8>,
    /// A regular expression for the lines of a summary, which are passed over.
    pub summary: Option<String>,
    /// If there are any, the columns are these, and not the fields.
    pub cuts: Vec<(usize, Cut)>,
}

/// A column that is more or less than one field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cut {
    Whole,
    /// This field and the next, without the brackets around them.
    Bracketed,
    /// The three parts of `GET /a b HTTP/1.1`.
    FirstWord,
    Middle,
    LastWord,
}
