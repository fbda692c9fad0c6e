//! Writes an insert's hidden files, in its own process or in others that it is shared with.

use crate::{
    Definition, Error, Result, contents::Inserted, definition::LONGEST_NAME, error::cannot, folder::insert_file_name,
};
use serde::{Deserialize, Serialize};
use std::{collections::HashMap, ffi::OsString, path::Path};
use weir_storage::{Location, NewFiles, unique_name};

/// Past this a partition's rows go on in another file, so little waits on local disk for a remote store.
const FULL_FILE: u64 = 256 << 20;

/// All that it takes to write files for an insert.
#[derive(Clone, Serialize, Deserialize)]
pub struct InsertShare {
    pub(crate) definition: Definition,
    pub(crate) location: OsString,
    /// The partition that it overwrites.
    pub(crate) only: Option<String>,
    /// What tells the insert's files from others.
    pub(crate) name: String,
}

#[derive(Serialize, Deserialize)]
pub struct WrittenFile {
    pub(crate) partition: String,
    pub(crate) logged: Inserted,
}

pub struct InsertFiles {
    pub(crate) share: InsertShare,
    location: Location,
    writer: NewFiles,
    pub(crate) files: Vec<WrittenFile>,
    /// For each partition, which of `files` is being written, and where.
    open: HashMap<String, (usize, Location)>,
}

impl InsertShare {
    /// Files with names that no other writer has.
    pub fn files(&self) -> InsertFiles {
        InsertFiles::new(InsertShare { name: format!("{}-{}", self.name, unique_name()), ..self.clone() })
    }
}

impl InsertFiles {
    pub(crate) fn new(share: InsertShare) -> InsertFiles {
        let location = Location::resolve(Path::new(""), &share.location);
        InsertFiles { share, location, writer: NewFiles::default(), files: Vec::new(), open: HashMap::new() }
    }

    /// Adds whole records to the partition that `Definition::folder_for` gave.
    pub fn write(&mut self, partition: &str, records: &[u8]) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        if !self.open.contains_key(partition) {
            self.begin_file(partition)?;
        }
        let (index, location) = &self.open[partition];
        let size = &mut self.files[*index].logged.size;
        *size += records.len() as u64;
        self.writer.append(*index, records).map_err(cannot("write", location))?;
        if *size >= FULL_FILE {
            self.writer.finish(&[*index]).map_err(cannot("write", location))?;
            self.open.remove(partition);
        }
        Ok(())
    }

    fn begin_file(&mut self, folder: &str) -> Result<()> {
        let partition = self.share.definition.check_partition(folder)?;
        if let Some(only) = self.share.only.as_ref().filter(|only| **only != partition) {
            return Err(Error::Unfit(format!("a row belongs in `{partition}`, and this insert overwrites `{only}`")));
        }
        if let Some(name) = partition.split('/').find(|name| name.len() > LONGEST_NAME) {
            let start: String = name.chars().take(40).collect();
            return Err(Error::Unfit(format!("the partition {start}… is too long to be a folder's name (255 bytes)")));
        }
        let name = insert_file_name(&partition, &self.share.name, self.files.len());
        let location = self.location.join(&name);
        self.writer.begin(location.clone()).map_err(cannot("write", &location))?;
        self.open.insert(folder.into(), (self.files.len(), location));
        self.files.push(WrittenFile { partition, logged: Inserted { name, size: 0 } });
        Ok(())
    }

    /// Makes all that was written durable.
    pub(crate) fn seal(&mut self) -> Result<()> {
        let open: Vec<_> = self.open.drain().map(|(_, (index, _))| index).collect();
        self.writer.finish(&open).map_err(cannot("write to", &self.location))
    }

    /// Gives what `Insert::adopt` takes.
    pub fn finish(mut self) -> Result<Vec<WrittenFile>> {
        self.seal().map(|()| self.files)
    }
}
