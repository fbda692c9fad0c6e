//! Protobuf records, read and written by a schema that comes with the job.
//!
//! Reading goes a level at a time. One walk over some messages finds where the wanted fields are, and only those are
//! then decoded, as columns.

mod convert;
mod decode;
mod encode;
mod fields;
mod framing;
mod lockstep;
mod numbers;
mod records;
mod wire;

pub use encode::{check_fit, encode_messages, push_records};
pub use framing::{find_record, sniff};
pub use records::Reader;

/// How deep messages may nest.
const MAX_DEPTH: usize = 100;
