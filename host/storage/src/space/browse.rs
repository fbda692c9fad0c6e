//! Looks into a space from outside it, as the server does.

use super::{Opening, Space};
use crate::{Location, local::if_present, remote};
use std::{
    io::{self, ErrorKind, Read},
    path::Path,
    time::SystemTime,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: String,
    /// `None` for a folder.
    pub size: Option<u64>,
    pub modified: Option<SystemTime>,
}

impl Entry {
    pub(crate) fn folder(name: &str) -> Entry {
        Entry { name: name.into(), size: None, modified: None }
    }
}

impl Space {
    /// What a script could read directly in a folder, in name order. At the top, each mount is a folder.
    pub fn entries(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let mut entries = match self.locate(folder.into()) {
            Location::Remote(url) => url.entries()?,
            Location::Local(path) => self.local_entries(&path)?,
        };
        if super::plain(folder.as_ref()).is_ok_and(|path| path == Path::new("")) {
            let names = self.0.iter().flat_map(|tenant| &tenant.mounts).map(|mounted| &mounted.mount.name);
            entries.extend(names.filter(|name| !name.starts_with('.')).map(|name| Entry::folder(name)));
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(entries)
    }

    fn local_entries(&self, folder: &Path) -> io::Result<Vec<Entry>> {
        let entry = |(name, _)| {
            let metadata = self.metadata(&folder.join(&name)).ok()?;
            Some(Entry {
                name: std::ffi::OsString::into_string(name).ok()?,
                size: metadata.is_file().then_some(metadata.len()),
                modified: metadata.modified().ok().map(|time| time.into_std()),
            })
        };
        Ok(self.names(folder)?.into_iter().filter_map(entry).collect())
    }

    /// A file's size, and that many bytes of it as it is stored.
    pub fn read(&self, file: &str) -> io::Result<(u64, Box<dyn Read + Send>)> {
        let missing = || io::Error::new(ErrorKind::NotFound, "there is no such file");
        match self.locate(file.into()) {
            Location::Remote(url) => {
                let found = url.head()?.ok_or_else(missing)?;
                let size = found.size.unwrap_or_default();
                Ok((size, Box::new(remote::Reader::new(&url, size, &found.version, 0..size)?)))
            }
            Location::Local(path) => {
                let file = if_present(self.file(&path, Opening::Read))?.ok_or_else(missing)?;
                let size = Some(file.metadata()?).filter(|metadata| metadata.is_file()).ok_or_else(missing)?.len();
                Ok((size, Box::new(file.take(size))))
            }
        }
    }
}
