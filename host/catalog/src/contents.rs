//! What a table's log says of the files in its folder.

use crate::log::State;
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeSet, HashSet},
    time::UNIX_EPOCH,
};
use weir_storage::Found;

/// Names are paths inside the table's folder.
#[derive(Default, Deserialize, Serialize)]
pub struct Contents {
    /// In the order of their inserts.
    pub inserted: Vec<Inserted>,
    /// No longer data, and perhaps not yet deleted.
    pub retired: BTreeSet<Mark>,
    /// The files of partitions that were dropped by value, with the id of the table that dropped them.
    pub set_aside: BTreeSet<(String, Mark)>,
    /// Inserts that were taken for dead, and so may never commit.
    pub abandoned: BTreeSet<String>,
    /// How many changes have retired files.
    pub retirements: u64,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Inserted {
    pub name: String,
    pub size: u64,
}

/// One file, and not a later one of the same name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Mark {
    pub name: String,
    /// `None` for an insert's file, whose name is never used again.
    pub stamp: Option<String>,
}

impl Mark {
    pub fn of_copied(name: String, found: &Found) -> Mark {
        let modified = found.modified.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
        // An inode's number does not outlast a move to another disk.
        let tag = if found.location.as_local().is_some() { "" } else { &found.version };
        Mark { name, stamp: Some(format!("{}:{modified}:{tag}", found.size.unwrap_or_default())) }
    }
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    Write {
        retire: Vec<Mark>,
        add: Vec<Inserted>,
    },
    /// These retired files are gone, so whatever takes their names is data.
    Deleted(Vec<Mark>),
    SetAside {
        table: String,
        files: Vec<Mark>,
    },
    BringBack {
        table: String,
        files: Vec<Mark>,
    },
    Abandon(Vec<String>),
}

impl State for Contents {
    type Change = Change;

    fn apply(&mut self, change: Change) {
        match change {
            Change::Write { retire, add } => {
                if !retire.is_empty() {
                    let names: HashSet<_> = retire.iter().map(|mark| &mark.name).collect();
                    self.inserted.retain(|file| !names.contains(&file.name));
                    self.set_aside.retain(|(_, mark)| !names.contains(&mark.name));
                    self.retired.extend(retire);
                    self.retirements += 1;
                }
                self.inserted.extend(add);
            }
            Change::Deleted(files) => files.iter().for_each(|mark| _ = self.retired.remove(mark)),
            Change::SetAside { table, files } => {
                self.set_aside.extend(files.into_iter().map(|mark| (table.clone(), mark)))
            }
            Change::BringBack { table, files } => {
                files.into_iter().for_each(|mark| _ = self.set_aside.remove(&(table.clone(), mark)))
            }
            Change::Abandon(inserts) => self.abandoned.extend(inserts),
        }
    }
}
