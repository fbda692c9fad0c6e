//! Writes an output's file in the way that costs the system least.

use crate::{
    space::{Opening, for_a_tenant, keep_up_with_disk, space},
    writer::Sink,
};
use std::{
    fs::File,
    io::{self, Write},
    path::Path,
};

/// Writes of this size, at multiples of it, let the system cache a file in large pages, at a third less work.
const LOT: usize = 256 << 10;
const STRETCH: u64 = 4 << 20;

pub struct FileSink {
    file: File,
    lot: Vec<u8>,
    written: u64,
    replaced: Option<File>,
}

impl FileSink {
    /// For a file that will take the name `target`.
    pub fn new(file: File, target: &Path) -> FileSink {
        let replaced = space().is_file(target).then(|| space().file(target, Opening::Read).ok()).flatten();
        FileSink { file, lot: Vec::new(), written: 0, replaced }
    }

    fn write_lot(&mut self) -> io::Result<()> {
        let start = self.written;
        self.file.write_all(&self.lot)?;
        self.written += self.lot.len() as u64;
        self.lot.clear();
        if let Some(replaced) = self.replaced.as_ref().filter(|_| self.written.is_multiple_of(STRETCH)) {
            // The system sends a file to disk before it replaces another. Begun now, that overlaps the job.
            release_stretch(&self.file, self.written.saturating_sub(STRETCH));
            // The new file then takes the old one's place in the cache, and not that of the inputs.
            release_stretch(replaced, self.written.saturating_sub(STRETCH));
        }
        keep_up_with_disk(&self.file, start..self.written)
    }
}

/// Starts writing what is not yet on disk, and lets the rest leave the cache. It is only advice.
fn release_stretch(_file: &File, _start: u64) {
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::fadvise(_file, _start, STRETCH.try_into().ok(), rustix::fs::Advice::DontNeed);
}

impl Write for FileSink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.lot.len() == LOT {
            self.write_lot()?;
        }
        self.lot.write(&bytes[..bytes.len().min(LOT - self.lot.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for FileSink {
    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.write_lot()?;
        for_a_tenant(|| self.file.sync_data())
    }
}

/// A pipe or a device.
impl Sink for File {
    fn finish(self: Box<Self>) -> io::Result<()> {
        Ok(())
    }
}
