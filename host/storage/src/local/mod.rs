//! This machine's disks.

mod find;
pub mod hidden;
mod replaced;
mod sink;
pub mod staged;

pub use find::find;

use crate::{Found, files::Wanted, space, space::Opening};
use hidden::Hidden;
use rustix::fs::RenameFlags;
use std::{
    collections::BTreeSet,
    fs::File,
    io::{self, ErrorKind, Write},
    path::Path,
};

/// `None` where the file or folder is not there.
pub fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub fn list(folder: &Path, wanted: Wanted, files: &mut Vec<Found>) -> io::Result<()> {
    let names = if_present(space().names(folder))?.into_iter().flatten();
    for (name, _) in names.filter(|(name, _)| wanted(&name.to_string_lossy())) {
        let path = folder.join(name);
        match if_present(space().metadata(&path))? {
            Some(metadata) if metadata.is_dir() => list(&path, wanted, files)?,
            Some(metadata) => files.push(Found::local(&path, &metadata)?),
            None if space().is_link(&path) => {
                return Err(io::Error::other(format!("{} is a broken link", path.display())));
            }
            // It was deleted just now.
            None => {}
        }
    }
    Ok(())
}

/// Makes a file and the folders above it, which another process may be deleting because they are empty.
pub fn create_new(path: &Path) -> io::Result<File> {
    for _ in 0..100 {
        if let Some(file) = if_present(space().file(path, Opening::CreateNew))? {
            return Ok(file);
        }
        match path.parent().map_or(Ok(()), |folder| space().make_folders(folder)) {
            Err(error) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::AlreadyExists) => return Err(error),
            _ => {}
        }
    }
    space().file(path, Opening::CreateNew)
}

/// Writes a file that appears whole, and outlasts a loss of power.
pub fn write_durably(path: &Path, bytes: &[u8], replace: bool) -> io::Result<()> {
    let hidden = Hidden::new(path.parent().unwrap_or(Path::new("")), false)?;
    hidden.file().write_all(bytes)?;
    hidden.file().sync_all()?;
    space().rename(hidden.path(), path, if replace { RenameFlags::empty() } else { RenameFlags::NOREPLACE })?;
    sync_folders([path])
}

/// Makes the names of these files durable, and those of the folders above them.
pub fn sync_folders<'a>(files: impl IntoIterator<Item = &'a Path>) -> io::Result<()> {
    let folders: BTreeSet<_> = files.into_iter().flat_map(|file| file.ancestors().skip(1)).collect();
    for folder in folders {
        match space().file(folder, Opening::Read).and_then(|folder| folder.sync_all()) {
            // One that is gone, that is not ours to read, or whose file system has nothing to write.
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::NotFound | ErrorKind::PermissionDenied | ErrorKind::InvalidInput
                ) => {}
            other => other?,
        }
    }
    Ok(())
}
