//! Files on disk, S3 and HDFS: finding inputs, reading them whatever they are packed in, and making outputs appear whole.

#![warn(clippy::disallowed_methods)]

mod decode;
mod files;
mod find;
mod folder_name;
mod gunzip;
mod gzip;
mod input;
mod lease;
mod local;
mod location;
mod new_files;
mod remote;
mod space;
mod staged;
mod writer;

pub use decode::{Reading, TextEncoding, read_text, text_encoding};
pub use files::delete;
pub use find::{Found, find, is_passed_over, would_find};
pub use folder_name::{decode_folder_name, encode_folder_name};
pub use input::InputFile;
pub use lease::Lease;
pub use local::hidden::is_unfinished_name;
pub use location::{Location, Url};
pub use new_files::NewFiles;
pub use remote::{part_name, stale_parts};
pub use space::{Entry, MOST_DEPTH, MOST_UNWRITTEN, Mount, Space, is_refusal, keep_up_with_disk, space, sync_if_due};
pub use staged::{Staged, check_replaceable, discard_all_staged};
pub use writer::StagedWriter;

use std::{
    hash::{BuildHasher, RandomState},
    time::UNIX_EPOCH,
};

/// Hex digits that no other call gives, on any machine: the time, then chance.
pub fn unique_name() -> String {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default();
    format!("{:012x}{:016x}", now.as_millis(), RandomState::new().hash_one((now, std::process::id())))
}

fn is_unique_name(text: &str) -> bool {
    text.len() == 28 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// An I/O error as people should see it, without its number.
pub fn cause(error: &std::io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().into()
}

/// Whether a remote store failed to answer, which is no fault of the script's.
pub fn is_outage(error: &std::io::Error) -> bool {
    error.kind() == std::io::ErrorKind::NetworkDown
}
