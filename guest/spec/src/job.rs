//! A job: scans, and the stages that reduce what they find.

use crate::{Encoding, Expr, Fill, Join, JoinMethod, Scan, Type, UdfBinding, UdfCall, Window};
use serde::{Deserialize, Serialize};

/// A limit that is none.
pub const ALL_ROWS: u64 = u64::MAX;

/// A stage scans files, or reduces what earlier ones sent to it, so they run in order.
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
    /// The records of some files.
    Scan(Scan),
    /// What `Sink::Combine` sends, merged: the keys, then the aggregates.
    Groups { keys: Vec<Type>, aggregates: Vec<Aggregate> },
    /// What `Sink::Sort` sends, merged. With a limit, one task takes it all.
    Sorted { limit: Option<u64> },
    /// What `Sink::Partition` sends, in the order of the keys wherever the first `by` agree. After its `columns` comes
    /// one that is true where those first keys change. `for_join`, keys may be mixed, and then it stays false among them.
    Partitions { by: usize, keys: Vec<SortKey>, columns: usize, for_join: bool },
    /// The first rows that `Sink::Head` sends.
    Head { limit: u64 },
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
    /// Partitions rows by the hash of their first `by` values. The keys begin with those values. Of rows
    /// that are alike in them, those past the `limit` may be left out.
    Partition { by: usize, keys: Vec<SortKey>, limit: Option<u64> },
    /// Sends the first rows on as they come.
    Head { limit: u64 },
    /// Encodes rows for an output.
    Write(Encoding),
    /// Encodes rows for a table. The first `keys` values tell their partition, and go with each piece as its first key.
    Insert { keys: usize, encoding: Encoding },
    /// Takes a census of each value, which is text or raw JSON, to settle its type.
    Survey { date_format: Option<crate::Spelling> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    Stage(usize),
    /// One of the statement's outputs.
    Output(usize),
    /// Every task of a later stage, which holds all these blocks as a side table.
    Side(usize),
}

/// A function that gives rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub kind: StepKind,
    pub filters: Vec<Expr>,
    pub function: RowFunction,
    pub arguments: Vec<Expr>,
    /// What a row of a join must meet, besides being found.
    pub condition: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RowFunction {
    Udf(UdfCall),
    /// A row for each item of an array or a map, perhaps after its place.
    Explode {
        numbered: bool,
    },
    /// A row for each bucket that a time and a length in seconds reach into. It holds a call of `time_bucket`.
    Spread(Expr),
    Join(Join),
    Window(Window),
    Fill(Fill),
}

impl Step {
    pub fn name(&self) -> &str {
        match &self.function {
            RowFunction::Udf(call) => &call.name,
            RowFunction::Explode { numbered: false } => "explode",
            RowFunction::Explode { numbered: true } => "posexplode",
            RowFunction::Spread(_) => "spread",
            RowFunction::Join(_) => "join",
            RowFunction::Window(_) => "window",
            RowFunction::Fill(_) => "fill",
        }
    }

    /// The stage whose side table it takes.
    pub fn side_mut(&mut self) -> Option<&mut usize> {
        match &mut self.function {
            RowFunction::Join(Join { method: JoinMethod::Lookup { side, .. }, .. })
            | RowFunction::Fill(Fill { side, .. }) => Some(side),
            _ => None,
        }
    }

    /// The columns of a row that it gives.
    pub fn columns(&self) -> Vec<(String, Type)> {
        match &self.function {
            RowFunction::Udf(call) => call.columns(),
            RowFunction::Spread(_) => vec![("bucket".into(), Type::Timestamp), ("share".into(), Type::Double)],
            RowFunction::Join(join) => {
                let right = join.columns.iter().map(|column| (column.name.clone(), column.ty.clone()));
                right.chain([("has_left".into(), Type::Bool)]).collect()
            }
            RowFunction::Window(window) => {
                window.calls.iter().map(|call| (call.function.name().into(), call.returns.clone())).collect()
            }
            RowFunction::Fill(_) => vec![("is_added".into(), Type::Bool)],
            RowFunction::Explode { numbered } => {
                let ty = &self.arguments[0].ty;
                let names: &[&str] = if matches!(ty, Type::Map(_)) { &["key", "value"] } else { &["col"] };
                let items = names.iter().map(|name| name.to_string()).zip(ty.children().cloned());
                numbered.then(|| ("pos".into(), Type::Int)).into_iter().chain(items).collect()
            }
        }
    }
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
    /// Takes all the columns of a stage's sorted rows, the last true where a partition begins, and adds its own. Which
    /// rows it is given changes what it gives.
    Walk,
}

impl StepKind {
    pub fn keeps_columns(self) -> bool {
        matches!(self, StepKind::Expand { .. } | StepKind::Walk)
    }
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

impl Source {
    /// Which of its statement's inputs it scans.
    pub fn input(&self) -> Option<usize> {
        if let Source::Scan(scan) = self { Some(scan.input) } else { None }
    }

    /// Whether its rows are divided among the reducers by hash.
    pub fn is_partitioned(&self) -> bool {
        matches!(self, Source::Partitions { .. }) || matches!(self, Source::Groups { keys, .. } if !keys.is_empty())
    }
}
