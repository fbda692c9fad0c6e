//! Outputs are written under a hidden name beside their place, and take that place in one step.

use super::hidden::{Hidden, unless_ending};
use crate::{Location, writer::StagedWriter};
use rustix::fs::{CWD, RenameFlags, renameat_with};
use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

const SUCCESS: &str = "_SUCCESS";

/// A file replaces a file, and a folder only an earlier result.
pub fn check_replaceable(target: &Location, is_folder: bool) -> io::Result<()> {
    check_local(local(target)?, is_folder)
}

fn local(target: &Location) -> io::Result<&Path> {
    match target {
        Location::Local(path) => Ok(path),
        Location::Remote(url) => Err(url.unsupported()),
    }
}

fn check_local(target: &Path, is_folder: bool) -> io::Result<()> {
    let refuse = |cause: String| Err(io::Error::other(cause));
    match (target.metadata().map(|metadata| metadata.is_dir()), is_folder) {
        (Err(error), _) if error.kind() != io::ErrorKind::NotFound => Err(error),
        (Err(_), _) | (Ok(false), false) => Ok(()),
        (Ok(true), false) => refuse("it is a folder; end the name with / to write parts there".into()),
        (Ok(false), true) => refuse("it is a file, not a folder".into()),
        (Ok(true), true) => {
            let entries = fs::read_dir(target)?.collect::<io::Result<Vec<_>>>()?;
            let is_part = |name: &str| {
                name.strip_prefix("part-").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
            };
            let is_ours = |entry: &&fs::DirEntry| {
                entry.path().is_file()
                    && entry.file_name().to_str().is_some_and(|name| name == SUCCESS || is_part(name))
            };
            match entries.iter().find(|entry| !is_ours(entry)) {
                Some(other) => {
                    refuse(format!("it holds {}, so it is not an earlier result", other.file_name().display()))
                }
                None if !entries.is_empty() && !target.join(SUCCESS).exists() => {
                    refuse(format!("it has no {SUCCESS}, so it is not an earlier result"))
                }
                None => Ok(()),
            }
        }
    }
}

/// An output that is not in its place yet. Dropping it leaves no trace.
pub struct Staged {
    target: PathBuf,
    /// `None` for a device or a pipe, which is written directly.
    hidden: Option<Hidden>,
    /// For a folder, the parts made so far.
    parts: Option<Vec<String>>,
}

impl Staged {
    /// `target` must be a real location.
    pub fn new(target: &Location, is_folder: bool) -> io::Result<Staged> {
        let target = local(target)?;
        let (existing, mut staged) =
            (target.metadata().ok(), Staged { target: target.into(), hidden: None, parts: None });
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
            return Ok(staged);
        }
        // New folders wait for the commit, so that a failure leaves none behind.
        let folder = target.ancestors().skip(1).find(|folder| folder.exists());
        let folder = folder.ok_or_else(|| io::Error::other("it is not a file's name"))?;
        let hidden = Hidden::new(folder, is_folder)?;
        // What was private stays private.
        existing.map_or(Ok(()), |metadata| hidden.file().set_permissions(writable(metadata.permissions())))?;
        (staged.hidden, staged.parts) = (Some(hidden), is_folder.then(Vec::new));
        Ok(staged)
    }

    /// Opens the file, or the folder's next part. The extension picks the compression.
    pub fn writer(&mut self, part_extension: &str) -> io::Result<StagedWriter> {
        let mut path = self.hidden.as_ref().map_or(&*self.target, Hidden::path).to_owned();
        if let Some(parts) = &mut self.parts {
            parts.push(format!("part-{:05}.{part_extension}", parts.len()));
            path.push(&parts[parts.len() - 1]);
        }
        let file = File::options().write(true).create(self.parts.is_some()).open(path)?;
        let extension = self.target.extension().filter(|_| self.parts.is_none()).unwrap_or_default();
        StagedWriter::new(file, extension, self.target.is_file())
    }

    /// Writes what is left to write, so that `commit` needs no more space.
    pub fn seal(&self) -> io::Result<()> {
        let (Some(hidden), Some(parts)) = (&self.hidden, &self.parts) else { return Ok(()) };
        fs::write(hidden.path().join(SUCCESS), parts.iter().map(|part| format!("{part}\n")).collect::<String>())
    }

    pub fn commit(self) -> io::Result<()> {
        let Some(hidden) = &self.hidden else { return Ok(()) };
        check_local(&self.target, self.parts.is_some())?;
        unless_ending(|_| {
            if self.parts.is_none() || !self.target.exists() {
                self.target.parent().map_or(Ok(()), fs::create_dir_all)?;
                return fs::rename(hidden.path(), &self.target);
            }
            // The old result takes the hidden name, and goes when this is dropped.
            Ok(renameat_with(CWD, hidden.path(), CWD, &self.target, RenameFlags::EXCHANGE)?)
        })
    }
}

fn writable(permissions: fs::Permissions) -> fs::Permissions {
    use std::os::unix::fs::PermissionsExt;
    fs::Permissions::from_mode(permissions.mode() | 0o200)
}
