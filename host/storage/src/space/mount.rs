//! Data from elsewhere, which a tenant sees as one of its folders.

use crate::{Url, is_passed_over, remote};
use cap_std::{ambient_authority, fs::Dir};
use serde::{Deserialize, Serialize};
use std::{
    io::{self, ErrorKind},
    path::Path,
    sync::Arc,
};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Mount {
    /// It hides anything of the tenant's with this name.
    pub name: String,
    /// An absolute folder, or a URL.
    pub target: String,
    pub read_only: bool,
}

/// What the keys of a mount's URLs are relative to.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct RemoteMount {
    pub name: String,
    pub prefix: String,
    pub read_only: bool,
}

pub struct Mounted {
    pub mount: Mount,
    pub source: Source,
}

pub enum Source {
    Folder(Dir),
    Store(Url),
    Gone,
}

impl Mount {
    /// Otherwise it is in a remote store.
    pub fn is_folder(&self) -> bool {
        Path::new(&self.target).is_absolute()
    }

    /// Finds what is wrong with it, without asking a store. The errors are for the operator.
    pub fn check(&self) -> io::Result<()> {
        let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        if !self.name.starts_with(char::is_alphanumeric)
            || !self.name.chars().all(is_plain)
            || is_passed_over(&self.name)
        {
            let message = "a mount's name is letters, digits, -, _ and dots, beginning with a letter or a digit";
            return Err(io::Error::new(ErrorKind::InvalidInput, message));
        }
        self.source().map(drop)
    }

    fn source(&self) -> io::Result<Source> {
        match Url::parse(&self.target) {
            Some(url) => {
                remote::check_scheme(&url)?;
                let mount = RemoteMount { name: self.name.clone(), prefix: url.key.clone(), read_only: self.read_only };
                Ok(Source::Store(Url { key: String::new(), mount: Some(Arc::new(mount)), ..url }))
            }
            None if self.is_folder() => Dir::open_ambient_dir(&self.target, ambient_authority()).map(Source::Folder),
            None => Err(io::Error::new(ErrorKind::InvalidInput, "a mount is of an absolute folder, or of a URL")),
        }
    }
}

impl Mounted {
    pub fn open(mount: &Mount) -> Mounted {
        Mounted { mount: mount.clone(), source: mount.source().unwrap_or(Source::Gone) }
    }
}
