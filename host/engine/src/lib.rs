//! Runs scripts.
//!
//! `script` checks the statements, finds those that can share a scan, and commits their outputs in order. `input` finds
//! an input's files and columns. `job` runs one scan and its reducers on every core.

mod control;
mod error;
mod input;
mod job;
mod script;

pub use control::{Control, Stats};
pub use error::{Error, Status};
pub use script::{Console, Explained, ExplainedFile, Loader, Script, Session};
pub use weir_sandbox::{Sandbox, THREAD_STACK, udf::admit_from_standard_input};
pub use weir_storage::{cause, discard_all_staged, read_text};

pub type Result<T> = std::result::Result<T, Error>;
