//! The steps that go through sorted rows, one partition after another. Columns are named by their place in the stage.

use crate::{Aggregate, Expr, Type};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// Rows that are equal in these columns are peers.
    pub order: Vec<usize>,
    pub calls: Vec<WindowCall>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WindowCall {
    pub function: WindowFunction,
    pub argument: Option<usize>,
    pub returns: Type,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    /// The value so many rows later.
    Shift(i64),
    Aggregate(Aggregate, Reach),
}

/// The rows that an aggregate takes, counted from the current one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reach {
    /// `None` is the partition's first.
    pub first: Option<i64>,
    pub last: LastRow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LastRow {
    After(i64),
    OfPeers,
    OfPartition,
}

impl WindowFunction {
    pub fn name(&self) -> &str {
        match self {
            WindowFunction::RowNumber => "row_number",
            WindowFunction::Rank => "rank",
            WindowFunction::DenseRank => "dense_rank",
            WindowFunction::Shift(..=0) => "lag",
            WindowFunction::Shift(_) => "lead",
            WindowFunction::Aggregate(aggregate, _) => &aggregate.function,
        }
    }
}

/// Adds a row for each bucket that a partition lacks, and a column that is true in those.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fill {
    /// How many of the first columns tell the partition. The next is the bucket.
    pub partition: usize,
    /// The call that gives a time's bucket, unless the buckets are dates.
    pub bucket: Option<Expr>,
    /// The stage that sends one row: the first time, and the last.
    pub side: usize,
    pub excludes_last: bool,
}
