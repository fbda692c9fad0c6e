//! Unfinished files and folders. Each is locked while its run lives, so a later run can tell what a killed one left.

use super::{create_new, if_present};
use crate::{
    is_unique_name, space,
    space::{Kind, Opening},
    unique_name,
};
use parking_lot::Mutex;
use std::{
    collections::BTreeMap,
    fs::File,
    io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

const PREFIX: &str = ".weir-";
const SUFFIX: &str = ".tmp";
/// A script with many outputs does not read their folder again for each.
const SWEEP_EVERY: Duration = Duration::from_secs(60);

/// All that is hidden in this process, for when it must end without waiting for its threads. `None` once it is ending.
static HIDDEN: Mutex<Option<Vec<PathBuf>>> = Mutex::new(Some(Vec::new()));

pub fn discard_all() {
    HIDDEN.lock().take().into_iter().flatten().for_each(|path| remove(&path));
}

/// Takes a step that `discard_all` must not cut in two.
pub fn unless_ending<T>(step: impl FnOnce(&mut Vec<PathBuf>) -> io::Result<T>) -> io::Result<T> {
    step(HIDDEN.lock().as_mut().ok_or(io::ErrorKind::Interrupted)?)
}

/// Whatever has its name is deleted when it is dropped.
pub struct Hidden {
    path: PathBuf,
    locked: File,
}

impl Hidden {
    pub fn new(folder: &Path, is_folder: bool) -> io::Result<Hidden> {
        sweep(folder);
        unless_ending(|registered| {
            loop {
                let path = folder.join(format!("{PREFIX}{}{SUFFIX}", unique_name()));
                let made = match is_folder {
                    true => space().make_folder(&path).and_then(|()| if_present(space().file(&path, Opening::Read)))?,
                    false => Some(create_new(&path)?),
                };
                if let Some(locked) = made.filter(hold) {
                    registered.push(path.clone());
                    return Ok(Hidden { path, locked });
                }
            }
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file(&self) -> &File {
        &self.locked
    }
}

impl Drop for Hidden {
    fn drop(&mut self) {
        remove(&self.path);
        HIDDEN.lock().iter_mut().for_each(|registered| registered.retain(|path| *path != self.path));
    }
}

/// Locks a new file. Says whether that was in time, before another run took it for a leftover.
pub fn hold(file: &File) -> bool {
    // Where the file system has no locks, nothing is ever taken for a leftover.
    file.lock().is_err() || !file.metadata().is_ok_and(|metadata| metadata.nlink() == 0)
}

/// The file, locked, if the run that held it is dead.
pub fn take_over(path: &Path) -> Option<File> {
    // NFS locks only what is open for writing, which a folder cannot be.
    let file = space().file(path, Opening::ReadWrite).or_else(|_| space().file(path, Opening::Read)).ok()?;
    file.try_lock().is_ok().then_some(file)
}

/// Whether a file or folder is named as an unfinished output is.
pub fn is_unfinished_name(name: &str) -> bool {
    name.strip_prefix(PREFIX).and_then(|name| name.strip_suffix(SUFFIX)).is_some_and(is_unique_name)
}

fn sweep(folder: &Path) {
    static SWEPT: Mutex<BTreeMap<PathBuf, Instant>> = Mutex::new(BTreeMap::new());
    let mut swept = SWEPT.lock();
    swept.retain(|_, at| at.elapsed() < SWEEP_EVERY);
    if swept.contains_key(folder) {
        return;
    }
    swept.insert(folder.into(), Instant::now());
    drop(swept);
    let names = space().names(folder).into_iter().flatten();
    for (name, kind) in names.filter(|(name, _)| name.to_str().is_some_and(is_unfinished_name)) {
        let path = folder.join(name);
        if (kind == Kind::Folder || space().is_file(&path))
            && let Some(_locked) = take_over(&path)
        {
            remove(&path);
        }
    }
}

fn remove(path: &Path) {
    let _ = space().remove_file(path).or_else(|_| space().remove_folder(path));
}
