//! How a step finds the rows of a join's right side.

use crate::Type;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Join {
    pub kind: JoinKind,
    pub method: JoinMethod,
    /// The right side's columns. After them comes one that is true where a row has a left side.
    pub columns: Vec<JoinColumn>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JoinColumn {
    pub name: String,
    pub ty: Type,
    /// Where it stands among the columns that the right side sends, if it is used.
    pub place: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JoinKind {
    Inner,
    Left,
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JoinMethod {
    /// The step's arguments are looked up in the side table that a stage has sent, by its first columns.
    Lookup { side: usize, by: Lookup },
    /// Both sides come from `Source::Partitions`, by their first `keys` columns. The next is true on the left side.
    Shuffle { keys: usize, nulls_match: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Lookup {
    Equality,
    /// From a low value to a high one. Of text it may find too much, so the step's condition must repeat it.
    Range,
    /// The narrowest networks that hold an address and meet the step's condition.
    Network,
}
