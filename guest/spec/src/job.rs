//! A job: one scan and the stages that reduce what it finds.

use crate::{Expr, TimeFormat, Type, UdfBinding, UdfCall};
use serde::{Deserialize, Serialize};

/// The first stage maps. Each later one reduces what earlier ones sent to it, so they run in order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub stages: Vec<Stage>,
    pub udfs: Vec<UdfBinding>,
}

/// All that a task needs besides its share of the data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    pub source: Source,
    /// Each one sees every row of the source.
    pub pipelines: Vec<Pipeline>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// One row of no columns, for a query without input.
    OneRow,
    /// Records of delimited text.
    Scan { fields: Vec<Field> },
    /// What `Sink::Combine` sends, merged: the keys, then the aggregates.
    Groups { keys: Vec<Type>, aggregates: Vec<Aggregate> },
    /// What `Sink::Sort` sends, merged.
    Sorted { limit: Option<u64> },
    /// What `Sink::Pairs` sends, in order of key and value.
    Pairs,
    /// The first rows that `Sink::Head` sends.
    Head { limit: u64 },
}

/// A column that a scan can decode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub origin: Origin,
    pub ty: Type,
    pub format: Option<TimeFormat>,
    /// The type is a guess, so a value that it would alter (`007`) does not fit it.
    pub inferred: bool,
    /// Only the planner needs it.
    #[serde(skip)]
    pub text_cause: Option<crate::TextCause>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A column of the input. Each file's layout says where that file keeps it.
    Column(usize),
    File,
    Offset,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pipeline {
    /// Which of the job's statements this serves.
    pub statement: usize,
    pub steps: Vec<Step>,
    /// Each filter sees only the rows that passed those before it.
    pub filters: Vec<Expr>,
    /// The columns that the sink takes.
    pub values: Vec<Expr>,
    pub sink: Sink,
    pub target: Target,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sink {
    /// Groups by the first `keys` values and partitions the groups by hash. Each later value feeds one aggregate.
    Combine { keys: usize, aggregates: Vec<Aggregate> },
    /// Sends the first `columns` values on in sorted runs.
    Sort { keys: Vec<SortKey>, columns: usize, limit: Option<u64> },
    /// Partitions keys and values by the key's hash, in sorted runs.
    Pairs,
    /// Sends the first rows on as they come.
    Head { limit: u64 },
    /// Encodes rows as text.
    Write(Encoding),
    /// Takes a census of each value, to settle its type.
    Survey,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Stage(usize),
    /// One of the statement's outputs.
    Output(usize),
}

/// A user's function that gives rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub kind: StepKind,
    pub filters: Vec<Expr>,
    pub udf: UdfCall,
    pub arguments: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    /// Adds its rows' columns to the row that they came from.
    Expand { outer: bool },
    /// Sorts keys and values a lot at a time, and then is like `Reduce`.
    Combine,
    /// Takes sorted keys and values. Only its own columns are left after it.
    Reduce,
}

/// An entry of the aggregate table, by name, or a user's aggregate, which takes a struct of its arguments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Aggregate {
    pub function: String,
    pub argument: Type,
    pub udf: Option<UdfCall>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SortKey {
    /// An index into the pipeline's values.
    pub value: usize,
    pub order: SortOrder,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SortOrder {
    pub descending: bool,
    pub nulls_first: bool,
}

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
    /// One `json` value, over several lines.
    Indented,
}

impl Source {
    /// Whether its rows are divided among the reducers by hash.
    pub fn is_partitioned(&self) -> bool {
        *self == Source::Pairs || matches!(self, Source::Groups { keys, .. } if !keys.is_empty())
    }
}

impl Pipeline {
    pub fn expressions_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let steps = self.steps.iter_mut().flat_map(|step| step.filters.iter_mut().chain(&mut step.arguments));
        steps.chain(&mut self.filters).chain(&mut self.values)
    }
}
