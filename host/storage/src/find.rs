//! From a path, folder or glob to the files that it names.

use crate::{Location, local, remote};
use cap_std::fs::{Metadata, MetadataExt};
use glob::{MatchOptions, Pattern};
use std::{io, path::Path, time::SystemTime};

/// A file, as it was when it was listed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    pub location: Location,
    /// `None` for a pipe or a device.
    pub size: Option<u64>,
    pub modified: SystemTime,
    /// Tells it from a file that takes its place: the inode's number, or the store's tag.
    pub version: String,
}

impl Found {
    pub(crate) fn local(path: &Path, metadata: &Metadata) -> io::Result<Found> {
        Ok(Found {
            location: Location::Local(path.into()),
            size: metadata.is_file().then_some(metadata.len()),
            modified: metadata.modified()?.into_std(),
            version: metadata.ino().to_string(),
        })
    }
}

pub const GLOB: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

/// Files that are unfinished, or are about the data.
pub fn is_passed_over(name: &str) -> bool {
    name.starts_with(['_', '.']) || name.ends_with(".tmp") || name.ends_with("._COPYING_")
}

pub fn is_hidden(path: &Path) -> bool {
    is_passed_over(&path.file_name().unwrap_or_default().to_string_lossy())
}

pub fn matches(pattern: &Pattern, path: &Path) -> bool {
    pattern.matches_path_with(path, GLOB)
}

/// The folder before the first wildcard and the rest, or else the place itself.
fn split_glob(base: &Path, pattern: &str) -> (Location, Option<String>) {
    let whole = Location::resolve(base, pattern);
    // Without brackets a glob matches its own name, and that saves asking a store.
    let exists = || (whole.as_local().is_some() || pattern.contains('[')) && whole.exists().is_ok_and(|exists| exists);
    match pattern.find(['*', '?', '[']).filter(|_| !exists()) {
        Some(wildcard) => {
            let (folder, rest) = pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
            (Location::resolve(base, folder), Some(rest.into()))
        }
        None => (whole, None),
    }
}

/// The files in name order. A name that exists is never taken for a glob.
pub fn find(base: &Path, pattern: &str) -> io::Result<Vec<Found>> {
    let mut files = match split_glob(base, pattern) {
        (Location::Remote(url), rest) => remote::find(&url, rest.as_deref())?,
        (Location::Local(path), rest) => local::find(&path, rest.as_deref())?,
    };
    files.sort_by(|a, b| a.location.cmp(&b.location));
    files.dedup_by(|a, b| a.location == b.location);
    Ok(files)
}

/// Whether the pattern would find `written`, a real location, or anything in it if it is a folder.
pub fn would_find(base: &Path, pattern: &str, written: &Location, is_folder: bool) -> bool {
    let (folder, rest) = split_glob(base, pattern);
    let folder = folder.real();
    let Some(inside) = written.strip_prefix(&folder) else { return is_folder && folder.starts_with(written) };
    let matches = |rest: &String| {
        let matches = |path| Pattern::new(rest).is_ok_and(|pattern| matches(&pattern, path));
        inside.ancestors().any(matches) || (is_folder && matches(&inside.join("part-00000.csv")))
    };
    !inside.ancestors().any(is_hidden) && rest.as_ref().is_none_or(matches)
}
