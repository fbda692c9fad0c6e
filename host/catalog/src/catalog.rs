//! The tables of one warehouse.

use crate::{
    Definition, Error, Result, Table,
    error::cannot,
    log::{Log, State},
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use weir_storage::{Location, unique_name};

const LOG: &str = "_catalog";

#[derive(Clone, Debug)]
pub struct Catalog {
    warehouse: Location,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub(crate) struct Record {
    /// Tells it from an earlier table of the same name.
    pub id: String,
    pub definition: Definition,
    /// The list partitions that were dropped, with the values that they had; the default had none.
    pub dropped: BTreeMap<String, Vec<Option<String>>>,
}

#[derive(Default, Deserialize, Serialize)]
pub(crate) struct Tables(BTreeMap<String, Record>);

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Change {
    Put(Box<Record>),
    Drop(String),
}

impl State for Tables {
    type Change = Change;

    fn apply(&mut self, change: Change) {
        match change {
            Change::Put(record) => self.0.insert(record.definition.name.clone(), *record),
            Change::Drop(name) => self.0.remove(&name),
        };
    }
}

impl Tables {
    /// What has become of a table that was looked up earlier.
    pub fn current(&self, earlier: &Record) -> Result<&Record> {
        let name = &earlier.definition.name;
        let current = self.0.get(name).filter(|current| current.id == earlier.id);
        current.ok_or_else(|| Error::Conflict(format!("the table `{name}` was dropped meanwhile")))
    }
}

impl Catalog {
    /// Touches nothing: the warehouse is made with its first table.
    pub fn new(warehouse: Location) -> Catalog {
        Catalog { warehouse }
    }

    pub(crate) fn log(&self) -> Result<Log<Tables>> {
        Log::open(self.warehouse.join(LOG))
    }

    /// Their names, in order.
    pub fn tables(&self) -> Result<Vec<String>> {
        Ok(self.log()?.state.0.into_keys().collect())
    }

    pub fn table(&self, name: &str) -> Result<Option<Table>> {
        Ok(self.log()?.state.0.remove(&name.to_lowercase()).map(|record| Table::new(self.clone(), record)))
    }

    /// The table that `create` would make, for checking a script. Its `files` are those that are there already; it
    /// cannot be changed.
    pub fn preview(&self, definition: Definition) -> Result<Table> {
        let record = self.new_record(definition)?;
        Ok(Table::new(self.clone(), Record { id: String::new(), ..record }))
    }

    /// Fails with `Error::Exists` if the name is taken.
    pub fn create(&self, definition: Definition) -> Result<Table> {
        let record = self.new_record(definition)?;
        let (definition, folder) = (&record.definition, self.folder_of(&record.definition).real());
        self.log()?.append(|Tables(tables)| {
            if tables.contains_key(&definition.name) {
                return Err(Error::Exists(definition.name.clone()));
            }
            // Each would read the other's files as its own, and purge them.
            for (name, other) in tables {
                let other = self.folder_of(&other.definition).real();
                if other.starts_with(&folder) || folder.starts_with(&other) {
                    return Err(Error::Wrong(format!("{folder} overlaps {other}, the folder of the table `{name}`")));
                }
            }
            self.make_folders(definition)?;
            Ok(Some(Change::Put(Box::new(record.clone()))))
        })?;
        Ok(Table::new(self.clone(), record))
    }

    fn new_record(&self, definition: Definition) -> Result<Record> {
        let definition = self.checked(definition)?;
        let (folder, log) = (self.folder_of(&definition).real(), self.warehouse.join(LOG).real());
        if log.starts_with(&folder) || folder.starts_with(&log) {
            return Err(Error::Wrong(format!("{folder} cannot be a table's folder: the warehouse's catalog is there")));
        }
        if folder.as_local().is_some_and(|path| weir_storage::space().is_file(path)) {
            return Err(Error::Wrong(format!("{folder} is a file, and a table is a folder")));
        }
        Ok(Record { id: unique_name(), definition, dropped: BTreeMap::new() })
    }

    pub(crate) fn checked(&self, definition: Definition) -> Result<Definition> {
        let location = definition.location.as_deref().map(|text| Location::parse(text).real().to_string());
        Definition { location, ..definition }.checked()
    }

    pub(crate) fn folder_of(&self, definition: &Definition) -> Location {
        definition.location.as_deref().map_or_else(|| self.warehouse.join(&definition.name), Location::parse)
    }

    pub(crate) fn make_folders(&self, definition: &Definition) -> Result<()> {
        let folder = self.folder_of(definition);
        folder.make_folder().map_err(cannot("make", &folder))?;
        // They are a convenience, and the table may be one that can only be read.
        definition.listed_partitions().iter().for_each(|partition| drop(folder.join(&partition.folder).make_folder()));
        Ok(())
    }
}
