//! Outputs are written under a hidden name beside their place, and take that place in one step.

use super::{
    hidden::{Hidden, unless_ending},
    if_present,
    replaced::Replaced,
    sink::FileSink,
    sync_folders,
};
use crate::{
    Location, space,
    space::{Opening, for_a_tenant},
    staged::{SUCCESS, check_earlier_result, wrong_kind},
    unique_name,
    writer::Sink,
};
use cap_std::fs::MetadataExt;
use rustix::fs::RenameFlags;
use std::{
    ffi::OsString,
    fs::Permissions,
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

pub fn check_replaceable(target: &Path, is_folder: bool) -> io::Result<()> {
    space().check_writable(target)?;
    match if_present(space().metadata(target))?.map(|metadata| metadata.is_dir()) {
        Some(is_dir) if is_dir != is_folder => Err(wrong_kind(is_folder)),
        Some(true) => {
            let named = |name: &OsString| (name.to_string_lossy().into_owned(), space().is_file(&target.join(name)));
            let entries: Vec<_> = space().names(target)?.iter().map(|(name, _)| named(name)).collect();
            check_earlier_result(entries.iter().map(|(name, is_file)| (&**name, *is_file)))
        }
        _ => Ok(()),
    }
}

pub struct Staged {
    target: PathBuf,
    /// `None` for a device or a pipe, which is written directly.
    hidden: Option<Hidden>,
    /// For a folder, the parts made so far.
    parts: Option<Vec<String>>,
    /// Where other processes put parts, so that none of theirs can stray into the result.
    shared: Option<Hidden>,
}

impl Staged {
    pub fn new(target: &Path, is_folder: bool) -> io::Result<Staged> {
        let (existing, mut staged) =
            (space().look(target)?, Staged { target: target.into(), hidden: None, parts: None, shared: None });
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
            return Ok(staged);
        }
        // New folders wait for the commit, so that a failure leaves none behind.
        let folder = target.ancestors().skip(1).find(|folder| space().metadata(folder).is_ok());
        let folder = folder.ok_or_else(|| io::Error::other("it is not a file's name"))?;
        let hidden = Hidden::new(folder, is_folder)?;
        // What was private stays private.
        existing.map_or(Ok(()), |metadata| {
            hidden.file().set_permissions(Permissions::from_mode(metadata.mode() | 0o200))
        })?;
        (staged.hidden, staged.parts) = (Some(hidden), is_folder.then(Vec::new));
        Ok(staged)
    }

    /// The file, or the folder's next part.
    fn next_path(&mut self, part_extension: &str) -> PathBuf {
        let mut path = self.hidden.as_ref().map_or(&*self.target, Hidden::path).to_owned();
        if let Some(parts) = &mut self.parts {
            parts.push(format!("part-{:05}.{part_extension}", parts.len()));
            path.push(&parts[parts.len() - 1]);
        }
        path
    }

    pub fn share(&mut self) -> io::Result<Option<(Location, String)>> {
        let Some(hidden) = self.parts.as_ref().and(self.hidden.as_ref()) else { return Ok(None) };
        let beside = hidden.path().parent().expect("it is in a folder");
        let shared = self.shared.take().map_or_else(|| Hidden::new(beside, true), Ok)?;
        shared.file().set_permissions(hidden.file().metadata()?.permissions())?;
        Ok(Some((Location::Local(self.shared.insert(shared).path().into()), unique_name())))
    }

    pub fn adopt(&mut self, name: &str, part_extension: &str) -> io::Result<()> {
        let part = self.shared.as_ref().ok_or(io::ErrorKind::NotFound)?.path().join(name);
        space().rename(&part, &self.next_path(part_extension), RenameFlags::empty())
    }

    pub fn sink(&mut self, part_extension: &str) -> io::Result<Box<dyn Sink>> {
        let path = self.next_path(part_extension);
        let file = space().file(&path, if self.parts.is_some() { Opening::CreateNew } else { Opening::Write })?;
        // Whoever reads a pipe should not wait for a lot to fill.
        Ok(if self.hidden.is_some() { Box::new(FileSink::new(file, &self.target)) } else { Box::new(file) })
    }

    pub fn seal(&self) -> io::Result<()> {
        let (Some(hidden), Some(parts)) = (&self.hidden, &self.parts) else { return Ok(()) };
        let list: String = parts.iter().map(|part| format!("{part}\n")).collect();
        let mut success = space().file(&hidden.path().join(SUCCESS), Opening::CreateNew)?;
        success.write_all(list.as_bytes())?;
        for_a_tenant(|| success.sync_data().and_then(|()| hidden.file().sync_all()))
    }

    pub fn commit(self) -> io::Result<()> {
        let Some(hidden) = &self.hidden else { return Ok(()) };
        check_replaceable(&self.target, self.parts.is_some())?;
        let replaced = Replaced::hold(&self.target);
        unless_ending(|_| {
            if self.parts.is_none() || !space().is_folder(&self.target) {
                self.target.parent().map_or(Ok(()), |folder| space().make_folders(folder))?;
                return space().rename(hidden.path(), &self.target, RenameFlags::empty());
            }
            // The old result takes the hidden name, and goes when this is dropped.
            space().rename(hidden.path(), &self.target, RenameFlags::EXCHANGE)
        })?;
        let _ = replaced.map(Replaced::release);
        for_a_tenant(|| sync_folders([&*self.target]))
    }
}
