//! When a tenant's writes wait for the disk. A local run's never do.

use super::space;
use std::{fs::File, io, ops::Range};

/// Other tenants' commits wait behind what one has left unwritten, so it leaves no more than this of a file.
pub const MOST_UNWRITTEN: u64 = 4 << 20;

/// The server's record that a job succeeded outlasts a power cut, so its outputs must.
pub fn for_a_tenant(sync: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    if space().is_confined() { sync() } else { Ok(()) }
}

/// To be called with each stretch of a file that a job has written.
pub fn keep_up_with_disk(file: &File, written: Range<u64>) -> io::Result<()> {
    for_a_tenant(|| sync_if_due(file, written))
}

/// The same for the server's own process, which writes for tenants from outside their spaces.
pub fn sync_if_due(file: &File, written: Range<u64>) -> io::Result<()> {
    if written.start / MOST_UNWRITTEN == written.end / MOST_UNWRITTEN { Ok(()) } else { file.sync_data() }
}
