//! Writes one staged file, packed if its name says so.

use flate2::{Compression, write::GzEncoder};
use std::{
    ffi::OsStr,
    io::{self, BufWriter, Write},
};

/// Where the stored bytes go.
pub trait Sink: Write + Send + Sync {
    fn finish(self: Box<Self>) -> io::Result<()>;
}

pub enum StagedWriter {
    Plain(BufWriter<Box<dyn Sink>>),
    Gzip(Box<GzEncoder<Box<dyn Sink>>>),
    Zstd(zstd::Encoder<'static, Box<dyn Sink>>),
}

impl StagedWriter {
    pub(crate) fn new(sink: Box<dyn Sink>, extension: &OsStr) -> io::Result<StagedWriter> {
        Ok(match extension.to_ascii_lowercase().to_str() {
            Some("gz") => StagedWriter::Gzip(Box::new(GzEncoder::new(sink, Compression::new(3)))),
            Some("zst") => StagedWriter::Zstd(zstd::Encoder::new(sink, 0)?),
            _ => StagedWriter::Plain(BufWriter::new(sink)),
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
            StagedWriter::Plain(file) => file.into_inner()?.finish(),
            StagedWriter::Gzip(encoder) => encoder.finish()?.finish(),
            StagedWriter::Zstd(encoder) => encoder.finish()?.finish(),
        }
    }
}
