//! Writes one staged file, packed if its name says so.

use crate::gzip::GzipWriter;
use std::{
    ffi::OsStr,
    io::{self, BufWriter, Write},
};
use zstd::stream::raw::CParameter;

/// Each holds some megabytes.
const MOST_PACKERS: usize = 8;
const ZSTD_LOT: u32 = 2 << 20;

/// Where the stored bytes go.
pub trait Sink: Write + Send + Sync {
    fn finish(self: Box<Self>) -> io::Result<()>;
}

pub enum StagedWriter {
    Plain(BufWriter<Box<dyn Sink>>),
    Gzip(GzipWriter<Box<dyn Sink>>),
    Zstd(zstd::Encoder<'static, Box<dyn Sink>>),
}

impl StagedWriter {
    pub(crate) fn new(sink: Box<dyn Sink>, extension: &OsStr, threads: usize) -> io::Result<StagedWriter> {
        let packers = threads.min(MOST_PACKERS);
        Ok(match extension.to_ascii_lowercase().to_str() {
            Some("gz") => StagedWriter::Gzip(GzipWriter::new(sink, packers)?),
            Some("zst") => {
                let mut encoder = zstd::Encoder::new(sink, 0)?;
                encoder.multithread(packers as u32)?;
                encoder.set_parameter(CParameter::JobSize(ZSTD_LOT))?;
                StagedWriter::Zstd(encoder)
            }
            _ => StagedWriter::Plain(BufWriter::new(sink)),
        })
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            StagedWriter::Plain(file) => file.write_all(bytes),
            StagedWriter::Gzip(encoder) => encoder.write(bytes),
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
