//! Opens an input: lists its files, has the kernels sniff each, and settles their columns.

mod columns;
mod folders;
mod list;
mod notes;
mod sample;
mod sniff;
mod table;

pub use list::{OwnOutput, nearest_file};
pub use sniff::too_long;

use crate::{Result, job::Workers};
use sample::Sample;
use std::{path::Path, sync::Arc};
use table::TableFiles;
use weir_ql::{
    plan::{FileFilter, Schema},
    script::Input,
};
use weir_spec::{FileLayout, FolderValues, Format};
use weir_storage::InputFile;

pub struct OpenInput {
    listing: Listing,
    pub schema: Schema,
    pub sample: Sample,
    /// What the user should know of how it was read.
    pub notes: Vec<String>,
}

enum Listing {
    /// Those that are not empty, in the order they are read.
    Files(Vec<Arc<OpenFile>>),
    /// A table's schema is known, so only the files that a query needs are opened.
    Table(Box<TableFiles>),
}

pub struct OpenFile {
    pub file: InputFile,
    pub layout: FileLayout,
    pub data_offset: u64,
    pub data_line: u64,
}

impl OpenInput {
    pub fn open(input: &Input, base: &Path, own: &[OwnOutput], workers: &Workers) -> Result<OpenInput> {
        let seen =
            sniff::sniff_all(list::list(input, base, own)?, input, workers).map_err(|error| error.at(input.span()))?;
        columns::match_up(seen, input).map_err(|error| error.at(input.span()).into())
    }

    pub fn is_empty(&self) -> bool {
        self.schema.columns.is_empty() && matches!(&self.listing, Listing::Files(files) if files.is_empty())
    }

    pub fn weight(&self) -> Result<u64> {
        match &self.listing {
            Listing::Files(files) => Ok(files.iter().map(|open| open.weight()).sum()),
            Listing::Table(table) => Ok(table.snapshot()?.iter().filter_map(|file| file.found.size).sum()),
        }
    }

    pub fn can_be_read_again(&self) -> bool {
        let Listing::Files(files) = &self.listing else { return true };
        files.iter().all(|open| open.file.size().is_some())
    }

    /// The places of the files in which some row may pass the filter.
    pub fn select(&self, filter: Option<&FileFilter>, workers: &Workers) -> Result<Vec<usize>> {
        // A file of a list's partition may have any of its values.
        let possible: Vec<(usize, FolderValues)> = match &self.listing {
            Listing::Files(files) => files.iter().map(|open| open.layout.folders.clone()).enumerate().collect(),
            Listing::Table(table) => table.possible_values()?,
        };
        let (mut files, values): (Vec<_>, Vec<_>) = possible.into_iter().unzip();
        if let Some(FileFilter { condition, fields }) = filter {
            let mut holds =
                workers.with_instance(|instance| Ok(instance.select_files(condition, fields, &values)?))?.into_iter();
            files.retain(|_| holds.next() == Some(true));
        }
        files.dedup();
        Ok(files)
    }

    pub fn files(&self, selected: &[usize], workers: &Workers) -> Result<Vec<Arc<OpenFile>>> {
        match &self.listing {
            Listing::Files(files) => Ok(selected.iter().map(|&at| files[at].clone()).collect()),
            Listing::Table(table) => table.open(selected, workers),
        }
    }

    /// One of the selected files that has rows, but not one of these columns; and that column.
    pub fn lacking(&self, selected: &[usize], columns: &[usize]) -> Option<(&str, &str)> {
        let Listing::Files(files) = &self.listing else { return None };
        let has_rows = |open: &&Arc<OpenFile>| !open.file.is_plain() || open.file.size() > Some(open.data_offset);
        selected.iter().map(|&at| &files[at]).filter(has_rows).find_map(|open| {
            let positions = &open.layout.format.text()?.positions;
            let column = columns.iter().find(|&&column| positions.get(column) == Some(&None))?;
            Some((&open.file.name[..], &self.schema.columns[*column].declared.name[..]))
        })
    }
}

impl OpenFile {
    /// About how many bytes of records it holds.
    pub fn weight(&self) -> u64 {
        const INFLATION: u64 = 5;
        self.file.size().map_or(1 << 30, |size| if self.file.is_plain() { size } else { size * INFLATION })
    }

    /// Where a record is, for a message, from how many lines or protobuf records come before it.
    pub fn place(&self, before: u64, offset: Option<u64>) -> String {
        match (&self.layout.format, offset) {
            (Format::Protobuf(_), Some(offset)) => {
                format!("{}, record {} at byte {offset}", self.file.name, before + 1)
            }
            (Format::Protobuf(_), None) => format!("{}, record {}", self.file.name, before + 1),
            _ => format!("{}:{}", self.file.name, before + 1),
        }
    }
}
