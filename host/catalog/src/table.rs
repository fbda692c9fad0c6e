//! Reads, alters and drops one table.

use crate::{
    Catalog, DEFAULT_PARTITION, Definition, Error, Holds, Insert, Mode, Partition, Partitioning, Result,
    catalog::{self, Record},
    contents::{Change, Contents},
    error::cannot,
    folder::{Folder, Stored},
};
use std::collections::BTreeMap;
use weir_storage::{Found, Location, stale_parts};

/// A table, with the definition that it had when it was looked up.
#[derive(Clone, Debug)]
pub struct Table {
    catalog: Catalog,
    record: Record,
    pub(crate) folder: Folder,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TableFile {
    pub found: Found,
    /// `None` if its folder is no partition. It is data all the same, and is never pruned.
    pub partition: Option<Partition>,
}

impl Record {
    /// The partition that a file is in, or was in before that was dropped.
    pub(crate) fn partition_of(&self, file: &Stored) -> Option<String> {
        let first = file.folder().split('/').next().unwrap_or_default().to_lowercase();
        let partition = self.definition.partition_at(file.folder()).map(|partition| partition.folder);
        partition.or(self.dropped.contains_key(&first).then_some(first))
    }

    /// Whether a file is in no partition that was dropped.
    pub(crate) fn shows(&self, file: &Stored, contents: &Contents) -> bool {
        let in_dropped = || self.partition_of(file).is_some_and(|folder| self.dropped.contains_key(&folder));
        (self.dropped.is_empty() || !in_dropped())
            && !contents.set_aside.contains(&(self.id.clone(), file.mark.clone()))
    }
}

impl Table {
    pub(crate) fn new(catalog: Catalog, record: Record) -> Table {
        let removes_empty = matches!(record.definition.partitioning, Partitioning::ByValue { .. });
        Table { folder: Folder { location: catalog.folder_of(&record.definition), removes_empty }, catalog, record }
    }

    pub fn definition(&self) -> &Definition {
        &self.record.definition
    }

    /// Its folder.
    pub fn location(&self) -> &Location {
        &self.folder.location
    }

    pub(crate) fn current(&self) -> Result<Record> {
        self.catalog.log()?.state.current(&self.record).cloned()
    }

    fn shown(&self) -> Result<(Record, Vec<Stored>)> {
        let is_preview = self.record.id.is_empty();
        let record = if is_preview { self.record.clone() } else { self.current()? };
        let shown = |contents: &Contents, files: Vec<Stored>| {
            files.into_iter().filter(|file| record.shows(file, contents)).collect()
        };
        self.folder.snapshot(shown).map(|files| (record, files))
    }

    /// Its data at one moment: in name order, with each folder's inserts after its copied files. Reading one that has
    /// been overwritten since is an error.
    pub fn files(&self) -> Result<Vec<TableFile>> {
        let (record, files) = self.shown()?;
        let table_file = |file: Stored| {
            let lost = || {
                Error::Unfit(format!(
                    "{} was inserted into `{}`, and has been deleted or changed; put it back, or overwrite or purge its \
                     partition or table",
                    self.location().join(&file.mark.name),
                    record.definition.name
                ))
            };
            let partition = record.definition.partition_at(file.folder());
            Ok(TableFile { partition, found: file.found.ok_or_else(lost)? })
        };
        let mut files = files.into_iter().map(table_file).collect::<Result<Vec<_>>>()?;
        let stale =
            stale_parts(files.iter().map(|file| &file.found.location)).map_err(cannot("read", self.location()))?;
        files.retain(|file| !stale.contains(&file.found.location));
        Ok(files)
    }

    /// Those of a list, with the default last; or the values that have files, in their folders' order.
    pub fn partitions(&self) -> Result<Vec<Partition>> {
        if !matches!(self.definition().partitioning, Partitioning::ByValue { .. }) {
            return Ok(self.definition().listed_partitions());
        }
        let (_, files) = self.shown()?;
        let partitions = files.iter().filter_map(|file| self.definition().partition_at(file.folder()));
        Ok(partitions.map(|it| (it.folder.clone(), it)).collect::<BTreeMap<_, _>>().into_values().collect())
    }

    pub fn insert(&self, mode: Mode) -> Result<Insert> {
        Insert::begin(self.clone(), mode)
    }

    /// Changes the schema, or adds and drops a list's partitions. The caller has checked that old data reads the same.
    pub fn alter(&mut self, definition: Definition) -> Result<()> {
        let (definition, old) = (self.catalog.checked(definition)?, &self.record.definition);
        if !definition.has_layout_of(old) {
            let name = &old.name;
            return Err(Error::Wrong(format!(
                "`{name}` cannot change its name, location, framing or partition columns"
            )));
        }
        let mut dropped = self.record.dropped.clone();
        dropped.extend(old.listed_partitions().into_iter().map(|partition| match partition.holds {
            Holds::OneOf(values) => (partition.folder, values),
            _ => (partition.folder, Vec::new()),
        }));
        for Partition { folder, holds } in definition.listed_partitions() {
            // Pruning would miss the rows that it already has.
            if let (Some(had), Holds::OneOf(values)) = (dropped.remove(&folder), holds)
                && !had.iter().all(|value| values.contains(value))
                && self.has_files_in(&folder)?
            {
                return Err(Error::Wrong(format!(
                    "the folder of `{folder}` still holds rows with other values; use another name, or first drop the \
                     partition with `purge`"
                )));
            }
        }
        let record = Record { id: self.record.id.clone(), definition, dropped };
        self.catalog.log()?.append(|tables| {
            if *tables.current(&self.record)? != self.record {
                return Err(Error::Conflict(format!("the table `{}` was altered meanwhile", old.name)));
            }
            self.catalog.make_folders(&record.definition)?;
            Ok(Some(catalog::Change::Put(Box::new(record.clone()))))
        })?;
        self.record = record;
        Ok(())
    }

    fn has_files_in(&self, partition: &str) -> Result<bool> {
        self.folder.snapshot(|_, files| files.iter().any(|file| self.is_in(file, partition)))
    }

    fn is_in(&self, file: &Stored, partition: &str) -> bool {
        self.record.partition_of(file).as_deref() == Some(partition)
    }

    /// Takes a partition, named by its folder, out of the table. With `purge` its files are deleted, also if it was
    /// dropped before.
    pub fn drop_partition(&mut self, partition: &str, purge: bool) -> Result<()> {
        let named = self.definition().partition_at(partition).map(|partition| partition.folder);
        let folder = named.unwrap_or_else(|| partition.to_lowercase());
        let mut definition = self.current().map(|_| self.definition().clone())?;
        let is_known = match &mut definition.partitioning {
            Partitioning::None => false,
            Partitioning::List { partitions, has_default, .. } => {
                partitions.retain(|partition| partition.name != folder);
                *has_default &= folder != DEFAULT_PARTITION;
                definition != *self.definition() || (purge && self.record.dropped.contains_key(&folder))
            }
            Partitioning::ByValue { .. } if purge => self.has_files_in(&folder)?,
            Partitioning::ByValue { .. } => self.set_aside(&folder, true)?,
        };
        if !is_known {
            return Err(Error::Wrong(format!("the table `{}` has no partition `{partition}`", definition.name)));
        }
        if purge {
            self.purge(|file| self.is_in(file, &folder))?;
        }
        if definition != *self.definition() {
            self.alter(definition)?;
        }
        self.folder.remove_if_empty(&folder);
        Ok(())
    }

    /// For a table that is partitioned by value: brings back the files that dropping this partition set aside. A list's
    /// partitions are added with `alter`.
    pub fn add_partition(&self, folder: &str) -> Result<()> {
        let folder = self.definition().check_partition(folder)?;
        self.set_aside(&folder, false).map(drop)
    }

    /// Sets a partition's files aside, or brings them back, and says whether there were any. Files that arrive later
    /// begin the partition afresh.
    fn set_aside(&self, partition: &str, aside: bool) -> Result<bool> {
        let mut any = false;
        self.folder.log()?.append(|contents| {
            let moves = |file: &Stored| self.is_in(file, partition) && self.record.shows(file, contents) == aside;
            let files: Vec<_> = self.folder.stored(contents)?.into_iter().filter(moves).map(|it| it.mark).collect();
            let table = self.record.id.clone();
            any = !files.is_empty();
            Ok(any.then_some(if aside {
                Change::SetAside { table, files }
            } else {
                Change::BringBack { table, files }
            }))
        })?;
        Ok(any)
    }

    /// The folder as the table spells it, if rows can go there.
    /// Without `purge` every file stays. With it the data is deleted, and the log and other hidden files stay.
    pub fn drop(self, purge: bool) -> Result<()> {
        // First, so that a kill leaves an empty table to drop again, and a later table of this name loses nothing.
        if purge {
            self.purge(|_| true)?;
            self.definition().listed_partitions().iter().for_each(|it| self.folder.remove_if_empty(&it.folder));
        }
        self.catalog.log()?.append(|tables| {
            tables.current(&self.record).map(|record| Some(catalog::Change::Drop(record.definition.name.clone())))
        })
    }

    fn purge(&self, is_chosen: impl Fn(&Stored) -> bool) -> Result<()> {
        self.folder.log()?.append(|contents| {
            let retire: Vec<_> =
                self.folder.stored(contents)?.into_iter().filter(&is_chosen).map(|it| it.mark).collect();
            self.current()?;
            Ok((!retire.is_empty()).then_some(Change::Write { retire, add: Vec::new() }))
        })?;
        Folder { removes_empty: true, ..self.folder.clone() }.sweep()
    }
}
