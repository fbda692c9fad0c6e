//! The plain data that the host and the kernels share: types, job specs and what tasks report.

mod census;
mod expr;
mod failure;
mod job;
mod text;
mod types;
mod udf;

pub use census::{Census, Look, TextCause};
pub use expr::{Expr, Op, Value};
pub use failure::{Failure, Fault, excerpt, printable};
pub use job::{
    Aggregate, Encoding, Field, Job, Origin, Pipeline, Sink, SortKey, SortOrder, Source, Stage, Step, StepKind, Target,
};
pub use text::{Declared, Dialect, FileLayout, Header, ReadOptions, SniffRequest, Sniffed};
pub use types::{MAX_PRECISION, TimeFormat, Type};
pub use udf::{Buffers, Constant, UdfBinding, UdfCall, UdfKind, UdfParameter, UdfSignature};

use serde::{Serialize, de::DeserializeOwned};

/// Spare bytes after every block, so that a kernel may load whole vectors at its end.
pub const PADDING: usize = 128;

/// Encodes a message between the host and the kernels.
pub fn to_wire(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("specs hold only types that postcard can write")
}

pub fn from_wire<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Fault> {
    postcard::from_bytes(bytes).map_err(|error| Fault::new(format!("the host and its kernels disagree: {error}")))
}

/// How names of columns, functions and settings are compared.
pub fn fold_case(name: &str) -> String {
    name.to_lowercase()
}
