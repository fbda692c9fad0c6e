//! The plain data that the host and the kernels share: types, job specs and what tasks report.

mod census;
mod encoding;
mod expr;
mod failure;
mod inference;
mod job;
mod join;
mod protobuf;
mod scan;
mod series;
mod sniff;
mod spelling;
mod text;
mod types;
mod udf;
mod zone;

pub use census::{Census, Contents, Look};
pub use encoding::Encoding;
pub use expr::{Expr, Op, Value};
pub use failure::{Failure, Fault, RecordPlace, excerpt, printable};
pub use inference::{Conventions, Inference, TextCause};
pub use job::{
    ALL_ROWS, Aggregate, Job, Pipeline, RowFunction, Sink, SortKey, SortOrder, Source, Stage, Step, StepKind, Target,
};
pub use join::{Join, JoinColumn, JoinKind, JoinMethod, Lookup};
pub use protobuf::{Coding, Framing, Kind, Label, Message, MessageField, Messages};
pub use scan::{
    Doubt, Field, FileLayout, FolderValues, Format, LONGEST_RECORD, Origin, Part, Reject, Scan, Tally, Tolerance,
};
pub use series::{Fill, LastRow, Reach, Window, WindowCall, WindowFunction};
pub use sniff::{Declared, FormatName, Header, ReadOptions, SniffRequest, Sniffed};
pub use spelling::Spelling;
pub use text::{Cut, Dialect, Quirks, TextLayout, TotalRow};
pub use types::{MAX_PRECISION, Type};
pub use udf::{Buffers, Constant, UdfBinding, UdfCall, UdfKind, UdfParameter, UdfSignature};
pub use zone::{UTC, Zone, ZoneRules};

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
