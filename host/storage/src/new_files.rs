//! Writes many new files side by side, in bounded memory and with none of them held open.

use crate::{
    Location,
    local::{self, hidden::Hidden},
    remote, space,
    space::Opening,
    unique_name,
};
use std::{
    fs::{File, Permissions},
    io::{self, Write},
    mem,
    os::unix::fs::PermissionsExt,
    path::PathBuf,
};

const MOST_HELD_IN_ALL: usize = 32 << 20;
const MOST_HELD_OF_ONE: usize = 256 << 10;

/// The files are in one store. What is unfinished when it is dropped may be left in part.
#[derive(Default)]
pub struct NewFiles {
    /// `None` for those that are finished.
    unfinished: Vec<Option<Unfinished>>,
    held: usize,
    /// Where remote files wait until they are finished, since a store cannot append.
    spool: Option<Hidden>,
}

struct Unfinished {
    location: Location,
    path: PathBuf,
    held: Vec<u8>,
    is_made: bool,
}

impl NewFiles {
    /// The files are numbered from 0, in the order that they are begun.
    pub fn begin(&mut self, location: Location) -> io::Result<()> {
        let path = location.as_local().map_or_else(|| self.spool_file(), |path| Ok(path.into()))?;
        self.unfinished.push(Some(Unfinished { location, path, held: Vec::new(), is_made: false }));
        Ok(())
    }

    pub fn append(&mut self, number: usize, bytes: &[u8]) -> io::Result<()> {
        let file = self.unfinished[number].as_mut().ok_or_else(|| io::Error::other("it is already finished"))?;
        if file.held.len() + bytes.len() > MOST_HELD_OF_ONE {
            self.held -= file.held.len();
            return file.write_out()?.write_all(bytes);
        }
        file.held.extend_from_slice(bytes);
        self.held += bytes.len();
        if self.held > MOST_HELD_IN_ALL {
            self.held = 0;
            for file in self.unfinished.iter_mut().flatten().filter(|file| !file.held.is_empty()) {
                file.write_out()?;
            }
        }
        Ok(())
    }

    fn spool_file(&mut self) -> io::Result<PathBuf> {
        let spool = self.spool.take().map_or_else(|| Hidden::new(&space().spool_folder(), true), Ok)?;
        spool.file().set_permissions(Permissions::from_mode(0o700))?;
        Ok(self.spool.insert(spool).path().join(unique_name()))
    }

    /// Makes whole and durable those of the files that are not yet.
    pub fn finish(&mut self, numbers: &[usize]) -> io::Result<()> {
        let (mut paths, mut spooled) = (Vec::new(), Vec::new());
        for &number in numbers {
            let Some(mut file) = self.unfinished[number].take() else { continue };
            self.held -= file.held.len();
            file.write_out()?;
            match file.location {
                Location::Local(path) => paths.push(path),
                Location::Remote(url) => spooled.push((file.path, url)),
            }
        }
        remote::upload_files(&spooled)?;
        spooled.iter().try_for_each(|(path, _)| space().remove_file(path))?;
        // After all are written, since a file system then commits them together.
        paths.iter().try_for_each(|path| space().file(path, Opening::Read)?.sync_all())?;
        local::sync_folders(paths.iter().map(PathBuf::as_path))
    }
}

impl Unfinished {
    fn write_out(&mut self) -> io::Result<File> {
        let mut file = match mem::replace(&mut self.is_made, true) {
            true => space().file(&self.path, Opening::Append)?,
            false => local::create_new(&self.path)?,
        };
        file.write_all(&mem::take(&mut self.held)).map(|()| file)
    }
}
