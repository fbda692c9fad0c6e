//! Where a file or folder is: on this machine, or at a URL.

use crate::{space, space::RemoteMount};
use std::{
    cmp::Ordering,
    ffi::OsString,
    fmt, io,
    path::{Path, PathBuf},
    sync::Arc,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Location {
    Local(PathBuf),
    Remote(Url),
}

/// `scheme://authority/key`. The key is taken as it is written: `%20`, `?` and `#` mean nothing special.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Url {
    pub(crate) scheme: String,
    pub(crate) authority: String,
    /// Names between single slashes, with none at either end.
    pub(crate) key: String,
    /// In a mount the key starts from the mount's top, and the rest is never shown.
    pub(crate) mount: Option<Arc<RemoteMount>>,
}

impl Location {
    /// What a script in `folder` means by `path`.
    pub fn resolve(folder: &Path, path: impl AsRef<Path>) -> Location {
        let path = path.as_ref();
        path.to_str().and_then(Url::parse).map_or_else(|| space().locate(folder.join(path)), Location::Remote)
    }

    /// The inverse of `to_string`.
    pub fn parse(text: &str) -> Location {
        Location::resolve(Path::new(""), text)
    }

    /// Like `to_string`, but exact for any local name. `resolve` takes it back.
    pub fn to_os_string(&self) -> OsString {
        self.as_local().map_or_else(|| self.to_string().into(), OsString::from)
    }

    pub fn as_local(&self) -> Option<&Path> {
        if let Location::Local(path) = self { Some(path) } else { None }
    }

    /// The path, or a URL's key.
    pub(crate) fn path(&self) -> &Path {
        match self {
            Location::Local(path) => path,
            Location::Remote(url) => Path::new(&url.key),
        }
    }

    pub fn join(&self, relative: &str) -> Location {
        match self {
            Location::Local(path) if relative.is_empty() => Location::Local(path.clone()),
            Location::Local(path) => Location::Local(path.join(relative)),
            Location::Remote(url) => Location::Remote(url.join(relative)),
        }
    }

    /// The way from `folder` to here, by their spelling alone.
    pub fn strip_prefix(&self, folder: &Location) -> Option<&Path> {
        let same_store = match (self, folder) {
            (Location::Remote(url), Location::Remote(other)) => url.store() == other.store(),
            _ => self.as_local().is_some() && folder.as_local().is_some(),
        };
        self.path().strip_prefix(folder.path()).ok().filter(|_| same_store)
    }

    pub fn starts_with(&self, folder: &Location) -> bool {
        self.strip_prefix(folder).is_some()
    }

    /// One spelling for all paths to the same place, whether or not it exists yet.
    pub fn real(&self) -> Location {
        match self {
            Location::Local(path) => Location::Local(space().real(path)),
            Location::Remote(url) if url.is_s3() => Location::Remote(Url { scheme: "s3".into(), ..url.clone() }),
            Location::Remote(_) => self.clone(),
        }
    }

    pub fn exists(&self) -> io::Result<bool> {
        match self {
            Location::Local(path) => Ok(space().look(path)?.is_some()),
            Location::Remote(url) => url.exists(),
        }
    }
}

impl Url {
    pub(crate) fn parse(text: &str) -> Option<Url> {
        let (scheme, rest) = text.split_once("://")?;
        let (authority, key) = rest.split_once('/').unwrap_or((rest, ""));
        let root =
            Url { scheme: scheme.to_ascii_lowercase(), authority: authority.into(), key: String::new(), mount: None };
        (!scheme.is_empty() && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric())).then(|| root.join(key))
    }

    pub(crate) fn join(&self, relative: &str) -> Url {
        let mut names = Vec::new();
        for name in self.key.split('/').chain(relative.split('/')) {
            match name {
                "" | "." => {}
                ".." => drop(names.pop()),
                name => names.push(name),
            }
        }
        self.with_key(names.join("/"))
    }

    pub(crate) fn with_key(&self, key: String) -> Url {
        Url { scheme: self.scheme.clone(), authority: self.authority.clone(), key, mount: self.mount.clone() }
    }

    /// Hadoop's users know S3 as `s3a`.
    pub(crate) fn is_s3(&self) -> bool {
        self.scheme == "s3" || self.scheme == "s3a"
    }

    pub(crate) fn store(&self) -> (Option<&str>, &str, &str) {
        (self.mount.as_ref().map(|mount| &*mount.name), &self.scheme, &self.authority)
    }
}

/// Name by name, as paths are, so that files come in the same order wherever they are kept.
impl Ord for Url {
    fn cmp(&self, other: &Url) -> Ordering {
        self.store().cmp(&other.store()).then_with(|| self.key.split('/').cmp(other.key.split('/')))
    }
}

impl PartialOrd for Url {
    fn partial_cmp(&self, other: &Url) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Location::Local(path) if path.as_os_str().is_empty() => out.write_str("."),
            Location::Local(path) => path.display().fmt(out),
            Location::Remote(Url { mount: Some(mount), key, .. }) => write!(out, "{}/{key}", mount.name),
            Location::Remote(Url { scheme, authority, key, mount: None }) => {
                write!(out, "{scheme}://{authority}/{key}")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_ignores_the_scripts_folder() {
        let resolved = |path| Location::resolve(Path::new("jobs"), path).to_string();
        assert_eq!(resolved("a.csv"), "jobs/a.csv");
        assert_eq!(resolved("old/s3://a.csv"), "jobs/old/s3://a.csv");
        assert_eq!(resolved("S3://logs/x/../a b%20?.csv"), "s3://logs/a b%20?.csv");
        assert_eq!(resolved("hdfs:///logs//day/"), "hdfs:///logs/day");
    }

    #[test]
    fn prefixes_are_whole_names_in_one_store() {
        let starts_with = |a, b| Location::parse(a).real().starts_with(&Location::parse(b).real());
        assert!(starts_with("s3a://logs/day/a.csv", "s3://logs/day/"));
        assert!(starts_with("s3://logs/day", "s3://logs"));
        assert!(!starts_with("s3://logs/days", "s3://logs/day"));
        assert!(!starts_with("s3://logs2/day", "s3://logs"));
        assert!(!starts_with("hdfs:///day", "/"));
    }
}
