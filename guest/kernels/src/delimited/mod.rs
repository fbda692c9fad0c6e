//! Delimited text: finding its dialect, cutting it into records and fields, and writing it.
//!
//! Quoting is RFC 4180's. A quote inside an unquoted field is an ordinary character; anything but a separator after a
//! closing quote is an error.

mod fields;
mod header;
mod masks;
mod records;
mod sample;
mod sniff;
mod tokens;
mod write;

pub use fields::ScanBatch;
pub use records::{Reader, Records};
pub use sample::find_record;
pub use sniff::sniff;
pub use write::{Writer, encode_line};

const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();
