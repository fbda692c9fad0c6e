//! The formats of a result, for the API and for `--format`.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use weir_spec::Encoding;

/// `cells` is what a table on a terminal shows: tab-separated, with NULL and control characters spelled out.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[value(name = "table")]
    Cells,
    #[default]
    Csv,
    Tsv,
    Json,
    Jsonl,
    Markdown,
    #[value(skip)]
    Xlsx,
}

impl Format {
    /// `None` for a workbook, which is not text.
    pub fn encoding(self) -> Option<Encoding> {
        let delimited = |delimiter: &str| Encoding::Delimited {
            delimiter: delimiter.into(),
            line_separator: "\n".into(),
            null: String::new(),
        };
        Some(match self {
            Format::Cells => Encoding::Cells,
            Format::Csv => delimited(","),
            Format::Tsv => delimited("\t"),
            Format::Json | Format::Jsonl => Encoding::Json { array: self == Format::Json },
            Format::Markdown => Encoding::Markdown,
            Format::Xlsx => return None,
        })
    }
}
