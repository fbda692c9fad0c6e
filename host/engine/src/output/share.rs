//! Outputs that tasks on other machines write themselves: folders of parts, and tables.
//!
//! What a task writes is no part of the result until the run adopts it. Whatever else attempts leave is deleted.

use super::{Columns, Output, file::FileOutput, insert::Folders};
use crate::Result;
use serde::{Deserialize, Serialize};
use std::{ffi::OsString, path::Path};
use weir_catalog::{InsertFiles, InsertShare, WrittenFile};
use weir_ql::{
    Located,
    script::{self, OutputFile, Place},
};
use weir_spec::Encoding;

#[derive(Serialize, Deserialize)]
pub enum Share {
    Folder(FolderShare),
    Table(InsertShare, Box<Folders>),
}

#[derive(Serialize, Deserialize)]
pub struct FolderShare {
    /// Where the parts wait, and what their names must hold.
    pub(super) folder: OsString,
    pub(super) run: String,
    pub(super) extension: String,
    pub(super) encoding: Encoding,
    pub(super) header: bool,
    pub(super) columns: Columns,
}

pub enum ShareWriter {
    /// With the part's name.
    Part(Box<FileOutput>, String),
    Table(Box<(InsertFiles, Folders)>),
}

#[derive(Serialize, Deserialize)]
pub enum Written {
    Part(String),
    Inserted(Vec<WrittenFile>),
}

impl Output<'_> {
    pub fn share(&mut self) -> Result<Option<Share>> {
        match self {
            Output::File(file) => Ok(file.share()?.map(Share::Folder)),
            Output::Table(table) => Ok(Some(table.share())),
            Output::Printed(_) | Output::Sheet(..) => Ok(None),
        }
    }

    pub fn adopt(&mut self, written: Written) -> Result<()> {
        match (self, written) {
            (Output::File(file), Written::Part(name)) => file.adopt(&name),
            (Output::Table(table), Written::Inserted(files)) => Ok(table.insert.adopt(files)?),
            _ => unreachable!("a task writes what was shared"),
        }
    }
}

impl Share {
    /// `again` tells a task from the one with its number that guessed its start wrong.
    pub fn writer(&self, task: usize, again: bool) -> Result<ShareWriter> {
        let FolderShare { folder, run, extension, encoding, header, columns } = match self {
            Share::Folder(share) => share,
            Share::Table(insert, folders) => {
                return Ok(ShareWriter::Table(Box::new((insert.files(), Folders::clone(folders)))));
            }
        };
        // Every attempt puts the same bytes under the same name in one step, so even a late one changes nothing.
        let name = weir_storage::part_name(task, &if again { format!("{run}-again") } else { run.clone() }, extension);
        let path = Located { value: Path::new(folder).join(&name), span: Default::default() };
        let file = OutputFile {
            written_as: path.value.clone(),
            path,
            is_folder: false,
            extension: extension.clone(),
            sheet: None,
        };
        let spec = script::Output { place: Place::File(file.clone()), encoding: encoding.clone(), header: *header };
        Ok(ShareWriter::Part(Box::new(FileOutput::new(&spec, &file, columns, Path::new(""), 1)?), name))
    }
}

impl ShareWriter {
    pub fn write(&mut self, key: &[u8], bytes: Vec<u8>, rows: u32) -> Result<()> {
        match self {
            ShareWriter::Part(file, _) => file.write(0, bytes, rows),
            ShareWriter::Table(table) => Ok(table.0.write(table.1.of(key)?, &bytes)?),
        }
    }

    pub fn finish(self) -> Result<Written> {
        match self {
            ShareWriter::Part(mut file, name) => file.seal(1).and_then(|()| file.commit()).map(|_| Written::Part(name)),
            ShareWriter::Table(table) => Ok(Written::Inserted(table.0.finish()?)),
        }
    }
}
