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
    /// A result follows, beginning with the line that names its columns. Only cells have types.
    fn begin(&self, types: &[Type]) -> io::Result<()>;
    fn print(&self, bytes: &[u8]) -> io::Result<()>;
    fn end(&self) -> io::Result<()>;
    fn note(&self, note: &str);
    /// A line that a user's function has logged.
    fn log(&self, line: &str);
}

pub struct Printed<'a> {
    console: &'a dyn Console,
    types: Vec<Type>,
    wrapping: Wrapping,
    /// `None` once printing has begun.
    held: Option<SpooledTempFile>,
    held_len: usize,
    pub may_stream: bool,
}

impl<'a> Printed<'a> {
    pub fn new(spec: &script::Output, columns: &Columns, console: &'a dyn Console) -> Result<Printed<'a>> {
        let types = columns.iter().filter(|_| spec.encoding == Encoding::Cells).map(|(_, ty)| ty.clone()).collect();
        let (wrapping, held) = (Wrapping::of(spec, columns), Some(SpooledTempFile::new(HELD_BACK)));
        let mut printed = Printed { console, types, wrapping: wrapping.clone(), held, held_len: 0, may_stream: false };
        printed.write(&wrapping.header).map(|()| printed).map_err(Error::printing)
    }

    pub fn has_begun(&self) -> bool {
        self.held.is_none()
    }

    pub fn write_rows(&mut self, bytes: &[u8]) -> io::Result<()> {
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
        self.console.begin(&self.types)?;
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
