//! A result on standard output.

use super::{Columns, wrapping::Wrapping};
use crate::{Error, Result};
use std::io::{self, Read, Seek, Write};
use tempfile::SpooledTempFile;
use weir_ql::script;
use weir_spec::{Encoding, Type};

/// A result smaller than this is printed only once it is known to be whole.
const HELD_BACK: usize = 1 << 20;

/// The person or program that a run talks to.
pub trait Console {
    /// How printed rows should come, if not as CSV.
    fn encoding(&self) -> Option<Encoding>;
    /// A result follows, beginning with the line that names its columns. Only cells and blocks come with
    /// their columns. Blocks have no such line, and each follows its length, in 8 bytes with the lowest first.
    fn begin(&self, columns: &[(String, Type)]) -> io::Result<()>;
    fn print(&self, bytes: &[u8]) -> io::Result<()>;
    fn end(&self) -> io::Result<()>;
    fn note(&self, note: &str);
    /// A line that a user's function has logged.
    fn log(&self, line: &str);
    /// Says that a result may lack some of the input. It must not be hidden, as notes and logs may be.
    fn warn(&self, warning: &str);
}

pub struct Printed<'a> {
    console: &'a dyn Console,
    columns: Columns,
    is_blocks: bool,
    wrapping: Wrapping,
    /// `None` once printing has begun.
    held: Option<SpooledTempFile>,
    held_len: usize,
    pub may_stream: bool,
}

impl<'a> Printed<'a> {
    pub fn new(spec: &script::Output, columns: &Columns, console: &'a dyn Console) -> Result<Printed<'a>> {
        let is_blocks = spec.encoding == Encoding::Blocks;
        let (wrapping, held) = (Wrapping::of(spec, columns), Some(SpooledTempFile::new(HELD_BACK)));
        let columns = if is_blocks || spec.encoding == Encoding::Cells { columns.clone() } else { Vec::new() };
        let mut printed =
            Printed { console, columns, is_blocks, wrapping: wrapping.clone(), held, held_len: 0, may_stream: false };
        printed.write(&wrapping.header).map(|()| printed).map_err(Error::printing)
    }

    pub fn has_begun(&self) -> bool {
        self.held.is_none()
    }

    pub fn write_rows(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.is_blocks {
            self.write(&(bytes.len() as u64).to_le_bytes())?;
        }
        let bytes = self.wrapping.rows(bytes);
        self.write(bytes)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.write(self.wrapping.footer)?;
        self.release()?;
        self.console.end()
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.held_len += bytes.len();
        if self.may_stream && self.held_len > HELD_BACK {
            self.release()?;
        }
        match &mut self.held {
            Some(held) => held.write_all(bytes),
            None => self.console.print(bytes),
        }
    }

    fn release(&mut self) -> io::Result<()> {
        let Some(mut held) = self.held.take() else { return Ok(()) };
        self.console.begin(&self.columns)?;
        held.rewind()?;
        let mut bytes = vec![0; self.held_len.min(HELD_BACK)];
        loop {
            match held.read(&mut bytes)? {
                0 => return Ok(()),
                len => self.console.print(&bytes[..len])?,
            }
        }
    }
}
