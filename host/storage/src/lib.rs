//! Files: finding inputs, reading them as UTF-8 whatever they are packed in, and making outputs appear whole.

mod decode;
mod find;
mod input;
mod staged;
mod writer;

pub use decode::{TextEncoding, read_text, text_encoding};
pub use find::{find, real_path, would_find};
pub use input::InputFile;
pub use staged::{Staged, check_replaceable, discard_all_staged};
pub use writer::StagedWriter;

/// An I/O error as people should see it, without its number.
pub fn cause(error: &std::io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().split(" at path ").next().unwrap_or_default().into()
}
