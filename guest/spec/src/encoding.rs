//! How result rows become bytes.

use crate::{Framing, Messages, Zone};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Encoding {
    Delimited {
        delimiter: String,
        line_separator: String,
        null: String,
    },
    /// For a table on a terminal: tab-separated, with control characters spelled out.
    Cells,
    Markdown,
    /// One `json` value, over several lines.
    Indented,
    /// Each row is one struct, written as an object. In an array, a comma comes before each, the first too.
    Json {
        array: bool,
    },
    /// Each row is one struct, written as the first of these messages.
    Protobuf {
        messages: Messages,
        framing: Framing,
        /// That of times which are given as text, or are written as text.
        zone: Zone,
    },
    /// Columns as they are, for the host to make a document of.
    Blocks,
}

impl Encoding {
    /// Whether it takes each row as one struct.
    pub fn is_of_records(&self) -> bool {
        matches!(self, Encoding::Json { .. } | Encoding::Protobuf { .. })
    }
}
