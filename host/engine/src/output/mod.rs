//! Where a result's bytes wait until its statement is committed.

mod bad_rows;
mod file;
mod insert;
mod printed;
mod row_writer;
mod share;
mod wrapping;

pub use bad_rows::BadRows;
pub use file::write_workbook;
pub use insert::TableOutput;
pub use printed::Console;
pub use row_writer::RowWriter;
pub use share::{Share, ShareWriter, Written};
pub use wrapping::Wrapping;

use crate::{Error, Result};
use file::FileOutput;
use printed::Printed;
use std::{path::Path, rc::Rc};
use weir_documents::Sheet;
use weir_kernels::column::{Column, TextsBuilder};
use weir_ql::script::{self, Place};
use weir_spec::{Encoding, Type};

pub type Columns = Vec<(String, Type)>;

pub enum Output<'a> {
    File(Box<FileOutput>),
    Printed(Printed<'a>),
    /// With the workbook's name.
    Sheet(Box<Sheet>, String),
    Table(Box<TableOutput>),
}

/// What a commit did.
pub enum Committed {
    Printed,
    /// The name of the file or the table.
    Written(String),
    /// The workbook is written with its last sheet.
    Sheet(Box<Sheet>),
}

impl<'a> Output<'a> {
    /// For any place but a table.
    pub fn new(
        spec: &script::Output,
        columns: &Columns,
        folder: &Path,
        threads: usize,
        console: &'a dyn Console,
    ) -> Result<Output<'a>> {
        let Place::File(file) = &spec.place else { return Printed::new(spec, columns, console).map(Output::Printed) };
        // A document has no type for addresses, so the planner has made them text.
        let as_sent = |(name, ty): &(String, Type)| (name.clone(), ty.with_addresses_as_text());
        let columns = &columns.iter().map(as_sent).collect();
        if file.extension != "xlsx" {
            return Ok(Output::File(Box::new(FileOutput::new(spec, file, columns, folder, threads)?)));
        }
        let (name, sheet) =
            (file.path.value.display().to_string(), file.sheet.as_ref().map_or("Sheet1", |sheet| &sheet.value));
        Ok(Output::Sheet(
            Box::new(Sheet::new(sheet, columns, spec.header).map_err(|error| in_document(&name, error))?),
            name,
        ))
    }

    /// Lets a long result be printed as it comes. Says whether this is a printed result.
    pub fn allow_streaming(&mut self) -> bool {
        let Output::Printed(printed) = self else { return false };
        printed.may_stream = true;
        true
    }

    pub fn has_printed(&self) -> bool {
        matches!(self, Output::Printed(printed) if printed.has_begun())
    }

    /// Parts must come in order. `key` tells a table's partition.
    pub fn write(&mut self, part: usize, key: &[u8], bytes: Vec<u8>, rows: u32) -> Result<()> {
        match self {
            Output::File(file) => file.write(part, bytes, rows),
            Output::Printed(printed) => printed.write_rows(&bytes).map_err(Error::printing),
            Output::Sheet(sheet, name) => sheet.push(bytes).map_err(|error| in_document(name, error)),
            Output::Table(table) => table.write(key, &bytes),
        }
    }

    /// Writes rows of the engine's own words, all of them text. An empty cell is NULL.
    pub fn write_words(&mut self, columns: &Columns, rows: &[Vec<String>], encoding: &Encoding) -> Result<()> {
        let column = |at: usize| {
            let mut texts = TextsBuilder::default();
            rows.iter().for_each(|row| texts.push(row[at].as_bytes()));
            let texts =
                Rc::new(Column::of_texts(texts.finish(), Some(rows.iter().map(|row| row[at].is_empty()).collect())));
            weir_kernels::functions::try_cast(&texts, &Type::String, &columns[at].1, &weir_spec::UTC)
        };
        if rows.is_empty() {
            return Ok(());
        }
        let (mut writer, values) = (RowWriter::new(encoding, columns), (0..columns.len()).map(column));
        let encoded =
            values.collect::<std::result::Result<_, _>>().and_then(|values| writer.encode(values, rows.len()));
        self.write(0, &[], encoded.map_err(|fault| Error::in_data("", fault))?.to_vec(), rows.len() as u32)
    }

    /// Finishes writing. A folder gets this many parts, even if some have no rows.
    pub fn seal(&mut self, parts: usize) -> Result<()> {
        match self {
            Output::File(file) => file.seal(parts),
            Output::Table(table) => table.seal(),
            Output::Printed(_) | Output::Sheet(..) => Ok(()),
        }
    }

    pub fn commit(self) -> Result<Committed> {
        match self {
            Output::File(file) => file.commit().map(Committed::Written),
            Output::Printed(printed) => printed.finish().map(|()| Committed::Printed).map_err(Error::printing),
            Output::Sheet(sheet, _) => Ok(Committed::Sheet(sheet)),
            Output::Table(table) => table.commit().map(Committed::Written),
        }
    }
}

fn in_document(name: &str, error: weir_documents::Error) -> Error {
    match error {
        weir_documents::Error::Unfit(fault) => Error::in_data(&format!("cannot write {name}"), fault),
        weir_documents::Error::Output(error) => Error::writing(name, &error),
        scratch => Error::failed(scratch.to_string()).hint("TMPDIR names the folder"),
    }
}
