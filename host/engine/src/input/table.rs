//! A table as an input.

use super::{Listing, OpenFile, OpenInput, list::shown_name, sample::Sample, sniff::sniff};
use crate::{Result, job::Workers, table::Layout};
use parking_lot::Mutex;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};
use weir_catalog::{Holds, Table, TableFile};
use weir_spec::{FolderValues, FormatName, ReadOptions, SniffRequest};
use weir_storage::{InputFile, Reading};

pub struct TableFiles {
    table: Table,
    layout: Layout,
    base: PathBuf,
    /// Taken when it is first needed, and the same from then on.
    snapshot: Mutex<Option<Arc<[TableFile]>>>,
}

impl OpenInput {
    pub fn of_table(table: Table, base: &Path) -> Result<OpenInput> {
        let layout = Layout::of(table.definition())?;
        let (schema, files) =
            (layout.schema(), TableFiles { table, layout, base: base.into(), snapshot: Mutex::default() });
        Ok(OpenInput { listing: Listing::Table(Box::new(files)), schema, sample: Sample::default(), notes: Vec::new() })
    }

    /// All its files, if it is this table.
    pub fn snapshot_of(&self, table: &Table) -> Result<Option<Vec<TableFile>>> {
        match &self.listing {
            Listing::Table(own) if own.table.location() == table.location() => Ok(Some(own.snapshot()?.to_vec())),
            _ => Ok(None),
        }
    }
}

impl TableFiles {
    pub(super) fn snapshot(&self) -> Result<Arc<[TableFile]>> {
        let mut snapshot = self.snapshot.lock();
        let files = snapshot.take().map_or_else(|| self.table.files().map(Arc::from), Ok)?;
        Ok(snapshot.insert(files).clone())
    }

    fn named(&self, values: &[Option<String>]) -> FolderValues {
        self.layout.keys.iter().map(|(name, _)| name.clone()).zip(values.iter().cloned()).collect()
    }

    /// Each file's place, with each set of values that its rows can have in the partition columns.
    pub(super) fn possible_values(&self) -> Result<Vec<(usize, FolderValues)>> {
        let of_file = |(at, file): (usize, &TableFile)| match file.partition.as_ref().map(|partition| &partition.holds)
        {
            Some(Holds::OneOf(values)) => values.chunks(1).map(|value| (at, self.named(value))).collect(),
            Some(Holds::Exactly(values)) => vec![(at, self.named(values))],
            Some(Holds::Anything) | None => vec![(at, Vec::new())],
        };
        Ok(self.snapshot()?.iter().enumerate().flat_map(of_file).collect())
    }

    pub(super) fn open(&self, selected: &[usize], workers: &Workers) -> Result<Vec<Arc<OpenFile>>> {
        let (files, Layout { messages, framing, .. }) = (self.snapshot()?, &self.layout);
        let options = ReadOptions { format: Some(FormatName::Protobuf(*framing)), ..ReadOptions::default() };
        let request = SniffRequest { messages: messages.clone(), ..SniffRequest::default() };
        let open = |TableFile { found, partition }: &TableFile| {
            let file = InputFile::new(shown_name(&found.location, &self.base), found.clone(), Reading::Binary);
            let mut folders = match partition.as_ref().map(|partition| &partition.holds) {
                Some(Holds::Exactly(values)) => self.named(values),
                _ => self.named(&vec![None; self.layout.keys.len()]),
            };
            if !partition.as_ref().is_some_and(|partition| matches!(partition.holds, Holds::Exactly(_))) {
                folders.retain(|(name, _)| messages.0[0].field(name).is_none());
            }
            let seen = workers.with_instance(|instance| sniff(instance, (file, options.clone()), &request, None))?;
            Ok(seen.map(|seen| Arc::new(seen.open(Vec::new(), folders))))
        };
        Ok(workers.map(selected.iter().map(|&at| &files[at]).collect(), open)?.into_iter().flatten().collect())
    }
}
