//! Where a result's bytes wait until its statement is committed.

use crate::{Error, Result};
use std::{
    io::{self, Read, Seek, Write},
    path::Path,
};
use tempfile::SpooledTempFile;
use weir_kernels::delimited::encode_line;
use weir_ql::script;
use weir_spec::{Encoding, Type};
use weir_storage::{Location, Staged, StagedWriter};

/// A result smaller than this is printed only once it is known to be whole.
const HELD_BACK: usize = 1 << 20;

/// The person or program that a run talks to.
pub trait Console {
    /// Whether printed rows should come as `Encoding::Cells`, and not as CSV.
    fn wants_cells(&self) -> bool;
    /// A result follows, beginning with the line that names its columns. With no types it is plain text.
    fn begin(&self, types: &[Type]) -> io::Result<()>;
    fn print(&self, bytes: &[u8]) -> io::Result<()>;
    fn end(&self) -> io::Result<()>;
    fn note(&self, note: &str);
    /// A line that a user's function has logged.
    fn log(&self, line: &str);
}

pub enum Output<'a> {
    File(FileOutput),
    Printed(Printed<'a>),
}

pub struct FileOutput {
    name: String,
    // Before `staged`, so that it is closed first.
    writer: Option<StagedWriter>,
    staged: Staged,
    is_folder: bool,
    extension: &'static str,
    header: Vec<u8>,
    parts: usize,
}

pub struct Printed<'a> {
    console: &'a dyn Console,
    types: Vec<Type>,
    /// `None` once printing has begun.
    held: Option<SpooledTempFile>,
    held_len: usize,
    may_stream: bool,
}

impl<'a> Output<'a> {
    pub fn new(
        spec: &script::Output,
        columns: Vec<(String, Type)>,
        folder: &Path,
        console: &'a dyn Console,
    ) -> Result<Output<'a>> {
        let (names, types): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let header = if spec.header && !names.is_empty() { encode_line(&names, &spec.encoding) } else { Vec::new() };
        let types = if spec.encoding == Encoding::Indented { Vec::new() } else { types };
        let Some(file) = &spec.file else {
            let mut printed =
                Printed { console, types, held: Some(SpooledTempFile::new(HELD_BACK)), held_len: 0, may_stream: false };
            printed.write(&header).map_err(Error::printing)?;
            return Ok(Output::Printed(printed));
        };
        let name = file.path.value.display().to_string();
        let staged = Staged::new(&Location::resolve(folder, &file.path.value).real(), file.is_folder)
            .map_err(|error| Error::writing(&name, &error))?;
        let extension = if matches!(&spec.encoding, Encoding::Delimited { delimiter, .. } if delimiter == "\t") {
            "tsv"
        } else {
            "csv"
        };
        Ok(Output::File(FileOutput {
            name,
            writer: None,
            staged,
            is_folder: file.is_folder,
            extension,
            header,
            parts: 0,
        }))
    }

    /// Lets a long result be printed as it comes. Says whether this is a printed result.
    pub fn allow_streaming(&mut self) -> bool {
        let Output::Printed(printed) = self else { return false };
        printed.may_stream = true;
        true
    }

    pub fn has_printed(&self) -> bool {
        matches!(self, Output::Printed(Printed { held: None, .. }))
    }

    /// Parts must come in order.
    pub fn write(&mut self, part: usize, bytes: &[u8]) -> Result<()> {
        match self {
            Output::File(file) => file
                .writer(part)
                .and_then(|writer| writer.write(bytes))
                .map_err(|error| Error::writing(&file.name, &error)),
            Output::Printed(printed) => printed.write(bytes).map_err(Error::printing),
        }
    }

    /// Finishes writing. A folder gets this many parts, even if some have no rows.
    pub fn seal(&mut self, parts: usize) -> Result<()> {
        let Output::File(file) = self else { return Ok(()) };
        let sealed = file.writer(parts - 1).map(drop).and_then(|()| file.close()).and_then(|()| file.staged.seal());
        sealed.map_err(|error| Error::writing(&file.name, &error))
    }

    /// Gives the name of the file, if it is one.
    pub fn commit(self) -> Result<Option<String>> {
        match self {
            Output::File(FileOutput { name, staged, .. }) => {
                staged.commit().map_err(|error| Error::writing(&name, &error)).map(|()| Some(name))
            }
            Output::Printed(mut printed) => {
                printed.release().and_then(|()| printed.console.end()).map_err(Error::printing).map(|()| None)
            }
        }
    }
}

impl FileOutput {
    fn writer(&mut self, part: usize) -> io::Result<&mut StagedWriter> {
        while self.parts <= if self.is_folder { part } else { 0 } {
            self.close()?;
            self.writer.insert(self.staged.writer(self.extension)?).write(&self.header)?;
            self.parts += 1;
        }
        Ok(self.writer.as_mut().expect("a part was opened"))
    }

    fn close(&mut self) -> io::Result<()> {
        self.writer.take().map_or(Ok(()), StagedWriter::finish)
    }
}

impl Printed<'_> {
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
