//! The kernels: all that reads record bytes or evaluates an expression.
//!
//! They work a column at a time, on batches that fit the processor's cache. They run as a WebAssembly component; the
//! host links them only for the function table's signatures and to read a script's literals.

pub mod column;
pub mod delimited;
pub mod eval;
pub mod frame;
pub mod functions;
pub mod group;
mod join;
pub mod json;
pub mod key;
pub mod protobuf;
pub mod read;
pub mod search;
mod series;
mod simd;
pub mod sort;
pub mod task;
pub mod udf;
pub mod values;
pub mod write;

pub type Result<T, E = weir_spec::Fault> = std::result::Result<T, E>;
