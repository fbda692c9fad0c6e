//! A result in a file, or in a folder of parts.

use super::{Columns, in_document, share::FolderShare, wrapping::Wrapping};
use crate::{Error, Result};
use std::{io, path::Path};
use weir_documents::{Parquet, Sheet};
use weir_ql::script::{self, OutputFile};
use weir_spec::{Encoding, Framing};
use weir_storage::{Location, Staged, StagedWriter};

pub struct FileOutput {
    name: String,
    // Before `staged`, so that it is closed first.
    part: Option<Part>,
    staged: Staged,
    spec: OutputFile,
    wrapping: Wrapping,
    encoding: Encoding,
    header: bool,
    columns: Columns,
    threads: usize,
    parts: usize,
}

struct Part {
    writer: Sink,
    wrapping: Wrapping,
    parquet: Option<Parquet>,
    rows: u64,
}

struct Sink(StagedWriter);

impl io::Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn stage(file: &OutputFile, folder: &Path) -> io::Result<Staged> {
    Staged::new(&Location::resolve(folder, &file.path.value).real(), file.is_folder)
}

impl FileOutput {
    pub fn new(
        output: &script::Output,
        file: &OutputFile,
        columns: &Columns,
        folder: &Path,
        threads: usize,
    ) -> Result<FileOutput> {
        let name = file.path.value.display().to_string();
        Ok(FileOutput {
            part: None,
            staged: stage(file, folder).map_err(|error| Error::writing(&name, &error))?,
            spec: file.clone(),
            wrapping: Wrapping::of(output, columns),
            encoding: output.encoding.clone(),
            header: output.header,
            columns: columns.clone(),
            threads,
            parts: 0,
            name,
        })
    }

    pub fn write(&mut self, part: usize, bytes: Vec<u8>, rows: u32) -> Result<()> {
        self.open(part)?;
        let (part, name) = (self.part.as_mut().expect("a part was opened"), &self.name);
        part.rows += u64::from(rows);
        if matches!(self.encoding, Encoding::Protobuf { framing: Framing::Single, .. }) && part.rows > 1 {
            return Err(Error::failed(format!(
                "cannot write {name}: the framing 'single' holds one row, and there are more"
            )));
        }
        match &mut part.parquet {
            Some(parquet) => parquet.push(bytes, &mut part.writer).map_err(|error| in_document(name, error)),
            None => part.writer.0.write(part.wrapping.rows(&bytes)).map_err(|error| Error::writing(name, &error)),
        }
    }

    /// Only a folder can be shared.
    pub(super) fn share(&mut self) -> Result<Option<FolderShare>> {
        let shared = self.staged.share().map_err(|error| Error::writing(&self.name, &error))?;
        Ok(shared.map(|(folder, run)| FolderShare {
            folder: folder.to_os_string(),
            run,
            extension: self.spec.extension.clone(),
            encoding: self.encoding.clone(),
            header: self.header,
            columns: self.columns.clone(),
        }))
    }

    pub(super) fn adopt(&mut self, part: &str) -> Result<()> {
        self.parts += 1;
        self.staged.adopt(part, &self.spec.extension).map_err(|error| Error::writing(&self.name, &error))
    }

    fn open(&mut self, part: usize) -> Result<()> {
        while self.parts <= if self.spec.is_folder { part } else { 0 } {
            self.close()?;
            let opened = self
                .staged
                .writer(&self.spec.extension, self.threads)
                .and_then(|mut writer| writer.write(&self.wrapping.header).map(|()| writer));
            let writer = Sink(opened.map_err(|error| Error::writing(&self.name, &error))?);
            let parquet =
                (self.encoding == Encoding::Blocks).then(|| Parquet::new(&self.columns, self.threads)).transpose();
            let parquet = parquet.map_err(|error| in_document(&self.name, error))?;
            (self.part, self.parts) =
                (Some(Part { writer, wrapping: self.wrapping.clone(), parquet, rows: 0 }), self.parts + 1);
        }
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        let Some(Part { mut writer, wrapping, parquet, .. }) = self.part.take() else { return Ok(()) };
        parquet
            .map_or(Ok(()), |parquet| parquet.finish(&mut writer))
            .map_err(|error| in_document(&self.name, error))?;
        writer
            .0
            .write(wrapping.footer)
            .and_then(|()| writer.0.finish())
            .map_err(|error| Error::writing(&self.name, &error))
    }

    pub fn seal(&mut self, parts: usize) -> Result<()> {
        self.open(parts - 1)?;
        self.close()?;
        self.staged.seal().map_err(|error| Error::writing(&self.name, &error))
    }

    pub fn commit(self) -> Result<String> {
        self.staged.commit().map_err(|error| Error::writing(&self.name, &error)).map(|()| self.name)
    }
}

/// Writes and commits a workbook, and gives its name.
pub fn write_workbook(file: &OutputFile, folder: &Path, sheets: &[Sheet]) -> Result<String> {
    let name = file.path.value.display().to_string();
    let unwritable = |error| Error::writing(&name, &error);
    let mut staged = stage(file, folder).map_err(unwritable)?;
    let mut writer = Sink(staged.writer("", 1).map_err(unwritable)?);
    weir_documents::write_workbook(&sheets.iter().collect::<Vec<_>>(), &mut writer)
        .map_err(|error| in_document(&name, error))?;
    writer.0.finish().and_then(|()| staged.seal()).and_then(|()| staged.commit()).map_err(unwritable)?;
    Ok(name)
}
