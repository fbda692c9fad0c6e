//! Lets go of a large file that an output replaces, without waiting for its space to be freed.
//!
//! On ext4 the last process to close a deleted file frees its blocks, and may wait for the disk to discard them: a third
//! of a second for each gigabyte. A thread would not do, since a process does not end before its threads.

use crate::space::{Opening, space};
use std::{
    fs::File,
    io,
    path::Path,
    process::{Command, Stdio},
    thread,
};

/// Freeing less takes about as long as starting a process.
const LEAST_BYTES: u64 = 16 << 20;

pub struct Replaced(File);

impl Replaced {
    /// Holds the file that is about to be replaced, if that is worth it. A tenant's space must be free as its job ends.
    pub fn hold(path: &Path) -> Option<Replaced> {
        let is_large = space().metadata(path).is_ok_and(|metadata| metadata.is_file() && metadata.len() >= LEAST_BYTES);
        let file = (is_large && !space().is_confined()).then(|| space().file(path, Opening::Read).ok())??;
        is_on_ext4(&file).then_some(Replaced(file))
    }

    /// Has a process close it last, which then ends. If none can be started, it is closed here.
    pub fn release(self) -> io::Result<()> {
        let mut command = Command::new("/bin/cat");
        let mut holder = command.current_dir("/").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(self.0).spawn()?;
        // With the command goes this process's hold, and only then does waiting close the holder's input.
        drop(command);
        thread::Builder::new().spawn(move || holder.wait()).map(drop)
    }
}

/// Elsewhere holding may do harm: NFS keeps a file that is still open under another name.
fn is_on_ext4(file: &File) -> bool {
    cfg!(target_os = "linux") && rustix::fs::fstatfs(file).is_ok_and(|system| system.f_type == 0xEF53)
}

#[test]
fn the_holder_lets_go() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let held = file.reopen().unwrap();
    held.lock().unwrap();
    assert!(file.as_file().try_lock().is_err());
    Replaced(held).release().unwrap();
    file.as_file().lock().unwrap();
}
