//! Every call to the file system that names a script's path.

#![expect(clippy::disallowed_methods, reason = "this is the gate")]

use super::{Access, Refusal, Space, Way, is_refusal, or_here, plain};
use cap_std::{
    ambient_authority,
    fs::{Dir, Metadata, OpenOptions, OpenOptionsExt},
};
use rustix::{
    fs::{AtFlags, CWD, OFlags, RenameFlags, linkat, renameat, renameat_with},
    io::Errno,
};
use std::{
    ffi::OsString,
    fs::{self, File},
    io::{self, ErrorKind, Read},
    os::fd::{AsFd, BorrowedFd},
    path::{Component, Path, PathBuf},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Opening {
    Read,
    /// These three need the file to be there, and leave its bytes.
    ReadWrite,
    Write,
    Append,
    CreateNew,
}

/// What a name in a folder is, without following it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Folder,
    Link,
    Other,
}

impl Space {
    fn at<T>(
        &self,
        (path, access): (&Path, Access),
        anywhere: impl FnOnce(&Path) -> io::Result<T>,
        beneath: impl FnOnce(&Dir, &Path) -> io::Result<T>,
    ) -> io::Result<T> {
        match self.admit(path, access)? {
            Way::Anywhere(path) => anywhere(path),
            Way::Beneath { folder, path, .. } => beneath(folder, &path).map_err(explain_escape),
        }
    }

    pub fn file(&self, path: &Path, opening: Opening) -> io::Result<File> {
        use Opening::*;
        let mut options = OpenOptions::new();
        options.read(matches!(opening, Read | ReadWrite)).write(opening != Read);
        options.append(opening == Append).create_new(opening == CreateNew);
        let file = self.at(
            (path, if opening == Read { Access::Read } else { Access::Write }),
            |path| cap_std::fs::File::open_ambient_with(path, &options, ambient_authority()),
            |folder, path| {
                // Opening a pipe would wait for its other end.
                let file = folder.open_with(path, options.clone().custom_flags(OFlags::NONBLOCK.bits() as i32))?;
                ordinary(file.metadata()?).map(|_| file)
            },
        );
        file.map(cap_std::fs::File::into_std)
    }

    /// All of a file. Gives nothing if it is larger than `most`.
    pub fn read_at_most(&self, path: &Path, most: u64) -> io::Result<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        self.file(path, Opening::Read)?.take(most.saturating_add(1)).read_to_end(&mut bytes)?;
        Ok((bytes.len() as u64 <= most).then_some(bytes))
    }

    /// Of what a link leads to.
    pub fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.at(
            (path, Access::Read),
            |path| fs::metadata(path).map(Metadata::from_just_metadata),
            |folder, path| ordinary(folder.metadata(path)?),
        )
    }

    /// Gives nothing for what cannot be looked at, and fails only with a refusal.
    pub fn look(&self, path: &Path) -> io::Result<Option<Metadata>> {
        match self.metadata(path) {
            Err(error) if is_refusal(&error) => Err(error),
            other => Ok(other.ok()),
        }
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.metadata(path).is_ok_and(|metadata| metadata.is_file())
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.metadata(path).is_ok_and(|metadata| metadata.is_dir())
    }

    pub(crate) fn is_link(&self, path: &Path) -> bool {
        self.at((path, Access::Read), |path| fs::read_link(path), |folder, path| folder.read_link_contents(path))
            .is_ok()
    }

    /// In order. Mounts are not among them, nor is what they hide.
    pub fn names(&self, path: &Path) -> io::Result<Vec<(OsString, Kind)>> {
        let kind = |is_folder, is_link| match (is_folder, is_link) {
            (true, _) => Kind::Folder,
            (_, true) => Kind::Link,
            _ => Kind::Other,
        };
        // Where a listing has no types, or the entry has just gone, whoever cares will follow it and see.
        let of_std = |entry: fs::DirEntry| {
            (entry.file_name(), entry.file_type().map_or(Kind::Link, |it| kind(it.is_dir(), it.is_symlink())))
        };
        let of_cap = |entry: cap_std::fs::DirEntry| {
            let known = entry.file_type().ok().filter(|it| it.is_dir() || it.is_file());
            (entry.file_name(), known.map_or(Kind::Link, |it| kind(it.is_dir(), false)))
        };
        let mut names: Vec<_> = self.at(
            (path, Access::Read),
            |path| fs::read_dir(path)?.map(|entry| entry.map(of_std)).collect(),
            |folder, path| folder.read_dir(path)?.map(|entry| entry.map(of_cap)).collect(),
        )?;
        if let Some(tenant) = self.0.as_ref().filter(|_| plain(path).is_ok_and(|path| path == Path::new(""))) {
            names.retain(|(name, _)| tenant.mounts.iter().all(|mounted| *name != *mounted.mount.name));
        }
        names.sort();
        Ok(names)
    }

    /// One spelling for all paths to the same place, whether or not it exists yet.
    pub(crate) fn real(&self, path: &Path) -> PathBuf {
        let known = match self.admit(path, Access::Read) {
            Ok(Way::Anywhere(path)) => fs::canonicalize(path),
            Ok(Way::Beneath { folder, path, mount }) => folder.canonicalize(path).map(|real| {
                let names = real.components().filter(|part| *part != Component::CurDir).map(Component::as_os_str);
                mount.map(|mount| mount.name.as_ref()).into_iter().chain(names).collect()
            }),
            Err(_) => return path.into(),
        };
        match (known, path.parent(), path.components().next_back()) {
            (Ok(real), ..) => real,
            (_, Some(parent), Some(Component::Normal(name))) => self.real(parent).join(name),
            (_, Some(parent), Some(Component::ParentDir)) => self.real(parent).parent().unwrap_or("/".as_ref()).into(),
            _ => path.into(),
        }
    }

    /// Fails if the space would not let anything take this name.
    pub(crate) fn check_writable(&self, path: &Path) -> io::Result<()> {
        match self.admit(path, Access::Write)? {
            Way::Beneath { path, .. } if path == Path::new(".") => Err(Refusal::Top.into()),
            _ => Ok(()),
        }
    }

    pub(crate) fn make_folder(&self, path: &Path) -> io::Result<()> {
        self.at((path, Access::Write), |path| fs::create_dir(path), |folder, path| folder.create_dir(path))
    }

    /// With those above it. One that is there needs no right to write.
    pub(crate) fn make_folders(&self, path: &Path) -> io::Result<()> {
        if self.look(path)?.is_some_and(|metadata| metadata.is_dir()) {
            return Ok(());
        }
        self.at((path, Access::Write), |path| fs::create_dir_all(path), |folder, path| folder.create_dir_all(path))
    }

    pub(crate) fn remove_file(&self, path: &Path) -> io::Result<()> {
        self.at((path, Access::Write), |path| fs::remove_file(path), |folder, path| folder.remove_file(path))
    }

    pub(crate) fn remove_empty_folder(&self, path: &Path) -> io::Result<()> {
        self.at((path, Access::Write), |path| fs::remove_dir(path), |folder, path| folder.remove_dir(path))
    }

    pub(crate) fn remove_folder(&self, path: &Path) -> io::Result<()> {
        self.check_writable(path)?;
        self.at((path, Access::Write), |path| fs::remove_dir_all(path), |folder, path| folder.remove_dir_all(path))
    }

    pub(crate) fn rename(&self, from: &Path, to: &Path, flags: RenameFlags) -> io::Result<()> {
        let ((here, old), (there, new)) = (self.parent_and_name(from)?, self.parent_and_name(to)?);
        let [here, there]: [BorrowedFd; 2] = [&here, &there].map(|folder| folder.as_ref().map_or(CWD, AsFd::as_fd));
        if flags.is_empty() {
            return Ok(renameat(here, old, there, new)?);
        }
        match renameat_with(here, &old, there, &new, flags) {
            // NFS has no such flag. The caller's old name stays, to be removed.
            Err(Errno::INVAL | Errno::NOSYS) if flags == RenameFlags::NOREPLACE => {
                Ok(linkat(here, old, there, new, AtFlags::empty())?)
            }
            other => Ok(other?),
        }
    }

    /// Without a folder, the name is the whole path.
    fn parent_and_name(&self, path: &Path) -> io::Result<(Option<Dir>, PathBuf)> {
        self.at(
            (path, Access::Write),
            |path| Ok((None, path.into())),
            |folder, path| {
                let (parent, name) = path.parent().zip(path.file_name()).ok_or(Refusal::Top)?;
                Ok((Some(folder.open_dir(or_here(parent))?), name.into()))
            },
        )
    }
}

fn ordinary(metadata: Metadata) -> io::Result<Metadata> {
    if metadata.is_file() || metadata.is_dir() { Ok(metadata) } else { Err(Refusal::Special.into()) }
}

/// cap-std's refusal is the only denial that does not come from the system. With `..` gone, it is always of a link.
fn explain_escape(error: io::Error) -> io::Error {
    let escapes = error.kind() == ErrorKind::PermissionDenied && error.raw_os_error().is_none() && !is_refusal(&error);
    if escapes { Refusal::Link.into() } else { error }
}
