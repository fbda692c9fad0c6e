//! Writes many new files side by side, in bounded memory and with none of them held open.

use crate::{Location, local};
use std::{
    collections::HashMap,
    fs::File,
    io::{self, Write},
    mem,
};

const MOST_HELD_IN_ALL: usize = 32 << 20;
const MOST_HELD_OF_ONE: usize = 256 << 10;

/// What is unfinished when it is dropped may be left in part.
#[derive(Default)]
pub struct NewFiles {
    unfinished: HashMap<Location, Unfinished>,
    held: usize,
}

#[derive(Default)]
struct Unfinished {
    held: Vec<u8>,
    is_made: bool,
}

impl NewFiles {
    pub fn append(&mut self, location: &Location, bytes: &[u8]) -> io::Result<()> {
        let file = self.unfinished.entry(location.clone()).or_default();
        if file.held.len() + bytes.len() > MOST_HELD_OF_ONE {
            self.held -= file.held.len();
            return file.write_out(location)?.write_all(bytes);
        }
        file.held.extend_from_slice(bytes);
        self.held += bytes.len();
        if self.held > MOST_HELD_IN_ALL {
            self.held = 0;
            for (location, file) in self.unfinished.iter_mut().filter(|(_, file)| !file.held.is_empty()) {
                file.write_out(location)?;
            }
        }
        Ok(())
    }

    /// Makes whole and durable those of the files that are not yet.
    pub fn finish(&mut self, locations: &[Location]) -> io::Result<()> {
        let mut paths = Vec::new();
        for location in locations {
            let Some(mut file) = self.unfinished.remove(location) else { continue };
            self.held -= file.held.len();
            file.write_out(location)?;
            paths.extend(location.as_local());
        }
        // After all are written, since a file system then commits them together.
        paths.iter().try_for_each(|path| File::open(path)?.sync_all())?;
        local::sync_folders(paths)
    }
}

impl Unfinished {
    fn write_out(&mut self, location: &Location) -> io::Result<File> {
        let path = match location {
            Location::Local(path) => path,
            Location::Remote(url) => return Err(url.unsupported()),
        };
        let mut file = match mem::replace(&mut self.is_made, true) {
            true => File::options().append(true).open(path)?,
            false => local::create_new(path)?,
        };
        file.write_all(&mem::take(&mut self.held)).map(|()| file)
    }
}
