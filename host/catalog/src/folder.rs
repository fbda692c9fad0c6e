//! A table's folder: matches what is in it with its log, and deletes what is no longer wanted.

use crate::{
    Error, Result,
    contents::{Change, Contents, Mark},
    error::cannot,
    log::{Log, version_only},
};
use std::{
    collections::{BTreeMap, HashSet},
    path::PathBuf,
};
use weir_storage::{Found, Lease, Location, is_passed_over};

const LOG: &str = "_log";
/// Each insert holds a lease here, whose name is in the names of its files.
const RUNNING: &str = "_log/running";
/// An insert's files are hidden: only the log makes them data.
const INSERT: &str = "_insert-";
const MOST_LISTINGS: usize = 100;

#[derive(Clone, Debug)]
pub struct Folder {
    pub location: Location,
    /// Whether subfolders come and go with their files.
    pub removes_empty: bool,
}

/// A file that is not retired.
pub struct Stored {
    pub mark: Mark,
    /// `None` for an insert's file that is gone, or is not the size that was written.
    pub found: Option<Found>,
}

impl Stored {
    pub fn folder(&self) -> &str {
        parent(&self.mark.name)
    }
}

fn parent(name: &str) -> &str {
    name.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Files of one insert sort in the order of their numbers.
pub fn insert_file_name(partition: &str, insert: &str, number: usize) -> String {
    format!("{partition}{}{INSERT}{insert}-{number:05}.pb", if partition.is_empty() { "" } else { "/" })
}

/// The insert that wrote a file, if one did.
fn insert_of(name: &str) -> Option<&str> {
    name.rsplit('/').next()?.strip_prefix(INSERT)?.split('-').next()
}

impl Folder {
    pub fn log(&self) -> Result<Log<Contents>> {
        Log::open(self.location.join(LOG))
    }

    pub fn take_lease(&self) -> Result<Lease> {
        Lease::take(&self.location.join(RUNNING), &version_only()).map_err(cannot("write to", &self.location))
    }

    fn list(&self) -> Result<BTreeMap<String, Found>> {
        let files = self.location.list(&|name| !is_passed_over(name) || name.starts_with(INSERT));
        let named = |found: Found| Some((found.location.strip_prefix(&self.location)?.to_string_lossy().into(), found));
        Ok(files.map_err(cannot("read", &self.location))?.into_iter().filter_map(named).collect())
    }

    /// In name order, but with each folder's inserts after its copied files, in the order they were made.
    pub fn stored(&self, contents: &Contents) -> Result<Vec<Stored>> {
        let (mut listed, mut files) = (self.list()?, Vec::new());
        for (number, file) in contents.inserted.iter().enumerate() {
            let found = listed.remove(&file.name).filter(|found| found.size == Some(file.size));
            let place = PathBuf::from(parent(&file.name)).join(format!("{}{number:020}", char::MAX));
            files.push((place, Stored { mark: Mark { name: file.name.clone(), stamp: None }, found }));
        }
        for (name, found) in listed.into_iter().filter(|(name, _)| !name.split('/').any(is_passed_over)) {
            let mark = Mark::of_copied(name, &found);
            if !contents.retired.contains(&mark) {
                files.push((PathBuf::from(&mark.name), Stored { mark, found: Some(found) }));
            }
        }
        files.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(files.into_iter().map(|(_, file)| file).collect())
    }

    /// What `view` makes of the files as they were at one moment.
    pub fn snapshot<T>(&self, view: impl Fn(&Contents, Vec<Stored>) -> T) -> Result<T> {
        let mut log = self.log()?;
        for _ in 0..MOST_LISTINGS {
            // A file is retired before it is deleted, so if none was retired meanwhile, the listing lacks none.
            let (retirements, seen) = (log.state.retirements, view(&log.state, self.stored(&log.state)?));
            log.catch_up()?;
            if log.state.retirements == retirements {
                return Ok(seen);
            }
        }
        Err(Error::Conflict(format!("{} was overwritten each time that it was listed", self.location)))
    }

    /// Deletes the retired files, and those of inserts that were killed.
    pub fn sweep(&self) -> Result<()> {
        let running = self.location.join(RUNNING);
        let mut dead = Lease::lapsed(&running).map_err(cannot("read", &running))?;
        let mut log = self.log()?;
        if dead.is_empty() && log.state.retired.is_empty() {
            return Ok(());
        }
        let names: Vec<_> = dead.iter().map(|lease| lease.name.clone()).collect();
        // One that was only silent must not commit later. A local one is surely dead, and its files may fill the disk.
        match log.append(|_| Ok((!names.is_empty()).then(|| Change::Abandon(names.clone())))) {
            Err(error) if self.location.as_local().is_none() => return Err(error),
            _ => {}
        }
        let (retired, mut unwanted) = (log.state.retired.clone(), Vec::new());
        let committed: HashSet<_> = log.state.inserted.iter().map(|file| &file.name).collect();
        for (name, found) in self.list()? {
            let is_unwanted = match insert_of(&name) {
                Some(insert) if names.iter().any(|dead| dead == insert) => !committed.contains(&name),
                Some(_) => retired.contains(&Mark { name: name.clone(), stamp: None }),
                None => retired.contains(&Mark::of_copied(name.clone(), &found)),
            };
            unwanted.extend(is_unwanted.then_some((name, found.location)));
        }
        self.delete(unwanted)?;
        dead.iter_mut().try_for_each(Lease::end).map_err(cannot("delete from", &running))?;
        log.append(|now| {
            let deleted: Vec<_> = now.retired.intersection(&retired).cloned().collect();
            Ok((!deleted.is_empty()).then_some(Change::Deleted(deleted)))
        })
    }

    pub fn delete_files_of(&self, insert: &str, kept: &HashSet<String>) -> Result<()> {
        let files =
            self.list()?.into_iter().filter(|(name, _)| insert_of(name) == Some(insert) && !kept.contains(name));
        self.delete(files.map(|(name, found)| (name, found.location)).collect())
    }

    /// Each file is given by its name and its location.
    pub fn delete(&self, files: Vec<(String, Location)>) -> Result<()> {
        let (names, locations): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        weir_storage::delete(&locations).map_err(cannot("delete from", &self.location))?;
        if self.removes_empty {
            names.iter().for_each(|name| self.remove_if_empty(parent(name)));
        }
        Ok(())
    }

    pub fn remove_if_empty(&self, subfolder: &str) {
        self.location.join(subfolder).remove_empty_folders(&self.location);
    }
}
