//! Files: finding inputs, reading them as UTF-8 whatever they are packed in, and making outputs appear whole.

mod decode;
mod find;
mod input;
mod location;
mod staged;
mod writer;

pub use decode::{Reading, TextEncoding, read_text, text_encoding};
pub use find::{Found, find, would_find};
pub use input::InputFile;
pub use location::{Location, Url};
pub use staged::{Staged, check_replaceable, discard_all_staged};
pub use writer::StagedWriter;

/// An I/O error as people should see it, without its number.
pub fn cause(error: &std::io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().split(" at path ").next().unwrap_or_default().into()
}

/// Whether a remote store failed to answer, which is no fault of the script's.
pub fn is_outage(error: &std::io::Error) -> bool {
    error.kind() == std::io::ErrorKind::NetworkDown
}
