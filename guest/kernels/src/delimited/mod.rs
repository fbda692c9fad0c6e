//! Delimited text: finding its dialect, and cutting it into records and fields. Lines that a pattern divides, and the
//! presets, are read by the same code.
//!
//! Quoting is RFC 4180's. A quote inside an unquoted field is an ordinary character; anything but a separator after a
//! closing quote makes a bad record.

mod fields;
mod header;
mod items;
mod masks;
mod pattern;
mod presets;
mod quotes;
mod records;
mod sample;
mod sniff;
mod title;
mod tokens;
mod total;

pub use pattern::group_names;
pub use records::Reader;
pub use sample::find_record;
pub use sniff::sniff;
