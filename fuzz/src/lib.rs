//! What the targets share. An input is a line that says how to read, and then the bytes to read.

pub mod columns;
pub mod file;
pub mod reading;
pub mod script;

/// The first line, if it is text, and all that follows it.
pub fn first_line(data: &[u8]) -> Option<(&str, &[u8])> {
    let end = data.iter().position(|&byte| byte == b'\n')?;
    Some((str::from_utf8(&data[..end]).ok()?, &data[end + 1..]))
}
