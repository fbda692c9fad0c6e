//! What a process may reach: the whole machine and any URL, or only a tenant's folder and mounts.
//!
//! In a tenant's space a `Location` holds no path of the host and no URL, so no message can. It becomes one only here:
//! `gate` makes every call to the file system, and `remote::Store` asks before it connects.

mod browse;
mod gate;
mod mount;
mod refusal;
mod syncing;

pub use browse::Entry;
pub use gate::{Kind, Opening};
pub use mount::{Mount, RemoteMount};
pub use refusal::{Refusal, is_refusal};
pub use syncing::{MOST_UNWRITTEN, for_a_tenant, keep_up_with_disk, sync_if_due};

use crate::{Location, Url};
use cap_std::{ambient_authority, fs::Dir};
use mount::{Mounted, Source};
use std::{
    env, io,
    path::{Component, Path, PathBuf},
    sync::OnceLock,
};

/// Whoever measures or deletes a tenant's folder holds a descriptor for each level.
pub const MOST_DEPTH: usize = 64;

static CURRENT: OnceLock<Space> = OnceLock::new();

pub struct Space(Option<Tenant>);

struct Tenant {
    folder: Dir,
    mounts: Vec<Mounted>,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
}

/// Where a local path leads.
enum Way<'a> {
    Anywhere(&'a Path),
    /// The kernel keeps the path, and any link on it, beneath the folder.
    Beneath {
        folder: &'a Dir,
        path: PathBuf,
        mount: Option<&'a Mount>,
    },
}

/// This process's. It is the whole machine, unless another was entered before this was first asked.
pub fn space() -> &'static Space {
    CURRENT.get_or_init(|| Space(None))
}

impl Space {
    /// A mount that cannot be opened fails only when it is used.
    pub fn open(folder: &Path, mounts: &[Mount]) -> io::Result<Space> {
        let folder = Dir::open_ambient_dir(folder, ambient_authority())?;
        Ok(Space(Some(Tenant { folder, mounts: mounts.iter().map(Mounted::open).collect() })))
    }

    /// Confines the process to it for good.
    pub fn enter(self) -> io::Result<()> {
        CURRENT.set(self).map_err(|_| io::Error::other("a space must be entered before any file is used"))
    }

    pub fn is_confined(&self) -> bool {
        self.0.is_some()
    }

    /// The mount that a path is in, if any.
    pub fn mount_of(&self, path: &str) -> Option<&Mount> {
        Some(&self.0.as_ref()?.divide(path.as_ref()).ok()?.0?.mount)
    }

    pub(crate) fn locate(&self, path: PathBuf) -> Location {
        match self.0.as_ref().map(|tenant| tenant.divide(&path)) {
            Some(Ok((Some(Mounted { source: Source::Store(top), .. }), inside))) => {
                Location::Remote(top.join(&inside.to_string_lossy()))
            }
            _ => Location::Local(path),
        }
    }

    pub(crate) fn admit_url(&self, url: &Url) -> io::Result<()> {
        if self.is_confined() && url.mount.is_none() { Err(Refusal::Url.into()) } else { Ok(()) }
    }

    pub fn standard_input(&self) -> io::Result<io::Stdin> {
        if self.is_confined() { Err(Refusal::StandardInput.into()) } else { Ok(io::stdin()) }
    }

    /// Where files wait that are bound for a remote store.
    pub(crate) fn spool_folder(&self) -> PathBuf {
        if self.is_confined() { PathBuf::new() } else { env::temp_dir() }
    }

    fn admit<'a>(&'a self, path: &'a Path, access: Access) -> io::Result<Way<'a>> {
        let Some(tenant) = &self.0 else { return Ok(Way::Anywhere(or_here(path))) };
        let (mounted, inside) = tenant.divide(path)?;
        if access == Access::Write && inside.iter().count() > MOST_DEPTH {
            return Err(Refusal::Deep.into());
        }
        let (path, mount) = (or_here(&inside).into(), mounted.map(|mounted| &mounted.mount));
        let Some(Mounted { mount: Mount { name, read_only, .. }, source }) = mounted else {
            return Ok(Way::Beneath { folder: &tenant.folder, path, mount });
        };
        match source {
            _ if *read_only && access == Access::Write => Err(Refusal::ReadOnly(name.clone()).into()),
            Source::Folder(folder) => Ok(Way::Beneath { folder, path, mount }),
            Source::Store(_) => Err(Refusal::Remote(name.clone()).into()),
            Source::Gone => Err(Refusal::Gone(name.clone()).into()),
        }
    }
}

impl Tenant {
    /// The mount that a path is in, and the way from the top of that, or else of the tenant's folder.
    fn divide(&self, path: &Path) -> Result<(Option<&Mounted>, PathBuf), Refusal> {
        let plain = plain(path)?;
        Ok(match self.mounts.iter().find(|mounted| plain.starts_with(&mounted.mount.name)) {
            Some(mounted) => (Some(mounted), plain.iter().skip(1).collect()),
            None => (None, plain),
        })
    }
}

/// With only names in it.
fn plain(path: &Path) -> Result<PathBuf, Refusal> {
    if path.to_str().and_then(Url::parse).is_some() {
        return Err(Refusal::Url);
    }
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::Normal(name) => plain.push(name),
            Component::CurDir => {}
            Component::ParentDir if plain.pop() => {}
            Component::ParentDir => return Err(Refusal::Above),
            Component::RootDir | Component::Prefix(_) => return Err(Refusal::Absolute),
        }
    }
    if plain.starts_with("~") { Err(Refusal::Home) } else { Ok(plain) }
}

fn or_here(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}
