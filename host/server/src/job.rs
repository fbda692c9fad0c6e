//! A job, as clients see it.

use crate::Problem;
use serde::{Deserialize, Deserializer, Serialize};
use std::collections::BTreeMap;
use utoipa::ToSchema;
use weir_engine::Status;

/// A script, and what to run it with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    #[schema(example = "Select 1 + 1 as two")]
    pub script: String,
    /// The values of the script's `$name`s.
    #[serde(default)]
    pub params: BTreeMap<String, String>,
    /// These win over the script's own `Set`.
    #[serde(default)]
    pub settings: BTreeMap<String, String>,
    /// A folder in which column files, `.proto` files and components are looked for first.
    #[serde(default)]
    pub sent: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Job {
    pub id: String,
    pub state: State,
    pub script: String,
    pub params: BTreeMap<String, String>,
    #[schema(format = DateTime)]
    pub submitted: String,
    #[schema(format = DateTime)]
    pub started: Option<String>,
    #[schema(format = DateTime)]
    pub ended: Option<String>,
    /// When it is deleted, with its results.
    #[schema(format = DateTime)]
    pub expires: Option<String>,
    #[serde(flatten)]
    pub summary: Summary,
    #[serde(flatten)]
    pub output: Output,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Queued,
    Running,
    Succeeded,
    Failed,
    Cancelled,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Summary {
    pub error: Option<Problem>,
    /// What `weir run` would have exited with.
    pub exit_status: Option<u8>,
    pub progress: Option<Progress>,
    #[serde(deserialize_with = "any_number")]
    pub cpu_seconds: f64,
    pub bytes_read: u64,
    pub peak_memory: u64,
}

/// Where any crate turns on serde_json's `arbitrary_precision`, a flattened field cannot be read as a plain `f64`.
fn any_number<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    serde_json::Number::deserialize(deserializer).map(|number| number.as_f64().unwrap_or_default())
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Progress {
    /// Bytes of the scan that is running.
    pub done: u64,
    pub total: Option<u64>,
    /// The file of functions that is being loaded, which takes long when it is first compiled.
    pub compiling: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Output {
    pub log: Vec<LogLine>,
    pub results: Vec<Printed>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct LogLine {
    pub kind: LogKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum LogKind {
    Note,
    /// A result lacks some of the input.
    Warning,
    /// A user's function has logged it.
    Udf,
}

/// The result of a statement without `tofile`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Printed {
    /// From 1.
    pub number: usize,
    pub kind: PrintedKind,
    pub rows: u64,
    pub columns: Vec<Column>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PrintedKind {
    Rows,
    /// That of a bare expression, which is JSON in any format.
    Value,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Column {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
}

impl Request {
    pub(crate) fn of(script: String) -> Request {
        Request { script, ..Request::default() }
    }
}

impl State {
    pub const ALL: [State; 5] = [State::Queued, State::Running, State::Succeeded, State::Failed, State::Cancelled];

    pub fn has_ended(self) -> bool {
        !matches!(self, State::Queued | State::Running)
    }

    pub fn name(self) -> &'static str {
        match self {
            State::Queued => "queued",
            State::Running => "running",
            State::Succeeded => "succeeded",
            State::Failed => "failed",
            State::Cancelled => "cancelled",
        }
    }
}

/// The exit statuses of `weir run`.
pub const FAILED: u8 = Status::Failed.exit_code();
pub const WRONG: u8 = Status::Wrong.exit_code();
pub const INTERRUPTED: u8 = Status::Interrupted.exit_code();

impl Summary {
    pub(crate) fn fail(&mut self, exit_status: u8, error: Problem) {
        (self.exit_status, self.error) = (Some(exit_status), Some(error));
    }

    /// That of a job which has ended so.
    pub(crate) fn state(&self) -> State {
        match self.exit_status {
            Some(0) => State::Succeeded,
            Some(INTERRUPTED) => State::Cancelled,
            _ => State::Failed,
        }
    }
}
