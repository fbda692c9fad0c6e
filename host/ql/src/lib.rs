//! QL, from text to job specs, without I/O.
//!
//! `syntax` parses. `script` follows the declarations, so that each query knows its input, layout and outputs. `plan`
//! binds a query to its input's columns and makes its job.

pub mod column_file;
mod diagnostic;
pub mod plan;
pub mod script;
pub mod settings;
mod syntax;
mod zone;

pub use diagnostic::{Diagnostic, Located, Span, counted, did_you_mean, suggest};
pub use syntax::{cursor, outline, parse_type, table};

pub type Result<T> = std::result::Result<T, Diagnostic>;
