//! The few operations on whole files that every store has, and that tables are built from.

use crate::{
    Found, Location,
    local::{self, if_present},
    remote, space,
};
use std::io;

/// Whether a listing takes the file, or enters the folder, of this name.
pub type Wanted<'a> = &'a (dyn Fn(&str) -> bool + Sync);

impl Location {
    /// The files at any depth below it, in name order. A folder that is not there has none.
    pub fn list(&self, wanted: Wanted) -> io::Result<Vec<Found>> {
        let mut files = Vec::new();
        match self {
            Location::Local(path) => local::list(path, wanted, &mut files)?,
            Location::Remote(url) => files = url.list(wanted)?,
        }
        files.sort_by(|a, b| a.location.cmp(&b.location));
        Ok(files)
    }

    /// All of a small file, if it is there.
    pub fn read(&self) -> io::Result<Option<Vec<u8>>> {
        match self {
            Location::Local(path) => Ok(if_present(space().read_at_most(path, u64::MAX))?.flatten()),
            Location::Remote(url) => url.read(),
        }
    }

    /// Writes a small file, whole and durably, unless there is one. Of several that race, one is told `true`. Their
    /// bytes must differ, since that is how a writer whose reply was lost knows its own file.
    pub fn create(&self, bytes: &[u8]) -> io::Result<bool> {
        match self {
            Location::Local(path) => match local::write_durably(path, bytes, false) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists && self.exists()? => Ok(false),
                other => other.map(|()| true),
            },
            Location::Remote(url) => url.create(bytes),
        }
    }

    /// Writes a small file, whole and durably, in the place of any other.
    pub fn replace(&self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Location::Local(path) => local::write_durably(path, bytes, true),
            Location::Remote(url) => url.replace(bytes),
        }
    }

    /// Makes a folder for people to copy files to. A remote store makes its folders as files arrive.
    pub fn make_folder(&self) -> io::Result<()> {
        match self {
            Location::Local(path) => space().make_folders(path),
            Location::Remote(url) => space().admit_url(url),
        }
    }

    /// Removes this local folder and those above it, for as long as they are empty and inside `top`.
    pub fn remove_empty_folders(&self, top: &Location) {
        let Some((path, top)) = self.as_local().zip(top.as_local()) else { return };
        let mut inside = path.ancestors().take_while(|folder| folder.starts_with(top) && *folder != top);
        let _ = inside.try_for_each(|folder| if_present(space().remove_empty_folder(folder)).map(drop));
    }
}

/// Deletes files of one store, durably. One that is gone already is no error.
pub fn delete(files: &[Location]) -> io::Result<()> {
    let mut urls = Vec::new();
    for file in files {
        match file {
            Location::Local(path) => drop(if_present(space().remove_file(path))?),
            Location::Remote(url) => urls.push(url),
        }
    }
    remote::delete(&urls)?;
    local::sync_folders(files.iter().filter_map(Location::as_local))
}
