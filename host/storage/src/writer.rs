//! Writes one staged file, packed if its name says so.

use flate2::{Compression, write::GzEncoder};
use std::{
    ffi::OsStr,
    fs::File,
    io::{self, BufWriter, Write},
};

const WRITE_BEHIND: u64 = 4 << 20;

pub enum StagedWriter {
    Plain(BufWriter<Target>),
    Gzip(Box<GzEncoder<Target>>),
    Zstd(zstd::Encoder<'static, Target>),
}

/// Before a file replaces another, the system starts writing all of it to disk. If that is started as the bytes come,
/// it overlaps the job and does not follow it.
pub struct Target {
    file: File,
    written: u64,
    /// How far writing to disk has been started, if it is to be.
    started: Option<u64>,
}

impl Write for Target {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = self.file.write(bytes)?;
        self.written += len as u64;
        if let Some(started) = self.started.as_mut().filter(|started| self.written - **started >= WRITE_BEHIND) {
            // It is only advice, and pages that are not yet on disk stay in the cache.
            #[cfg(target_os = "linux")]
            let _ =
                rustix::fs::fadvise(&self.file, *started, WRITE_BEHIND.try_into().ok(), rustix::fs::Advice::DontNeed);
            *started += WRITE_BEHIND;
        }
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl StagedWriter {
    pub(crate) fn new(file: File, extension: &OsStr, replaces: bool) -> io::Result<StagedWriter> {
        let target = Target { file, written: 0, started: replaces.then_some(0) };
        Ok(match extension.to_ascii_lowercase().to_str() {
            Some("gz") => StagedWriter::Gzip(Box::new(GzEncoder::new(target, Compression::new(3)))),
            Some("zst") => StagedWriter::Zstd(zstd::Encoder::new(target, 0)?),
            _ => StagedWriter::Plain(BufWriter::new(target)),
        })
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            StagedWriter::Plain(file) => file.write_all(bytes),
            StagedWriter::Gzip(encoder) => encoder.write_all(bytes),
            StagedWriter::Zstd(encoder) => encoder.write_all(bytes),
        }
    }

    pub fn finish(self) -> io::Result<()> {
        match self {
            StagedWriter::Plain(mut file) => file.flush(),
            StagedWriter::Gzip(encoder) => encoder.finish().map(drop),
            StagedWriter::Zstd(encoder) => encoder.finish().map(drop),
        }
    }
}
