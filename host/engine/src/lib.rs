//! Runs scripts.
//!
//! `script` checks the statements, finds those that can share a scan, and commits their outputs in order. `input` finds
//! an input's files and columns. `job` runs one scan and its reducers on every core. `output` holds a result until
//! it is committed. `table` gives the statements about tables their meaning.

#![warn(clippy::disallowed_methods)]

mod control;
mod error;
mod input;
mod job;
mod output;
mod script;
mod table;

pub use control::{Control, Stats};
pub use error::{Error, Status};
pub use job::{Spark, memory_in_reach, task_from_standard_input};
pub use output::{Console, RowWriter, Wrapping};
pub use script::{Explained, ExplainedFile, ExplainedInput, Loader, Script, Session, files_to_send, sent_name};

pub type Result<T> = std::result::Result<T, Error>;
