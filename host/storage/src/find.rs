//! From a path, folder or glob to the files that it names.

use glob::{MatchOptions, Pattern};
use std::{
    fs, io,
    path::{Component, Path, PathBuf},
};

const GLOB: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

/// Files that are unfinished, or are about the data.
fn is_passed_over(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(['_', '.']) || name.ends_with(".tmp") || name.ends_with("._COPYING_")
}

/// The folder before the first wildcard, and the rest.
fn split_glob(base: &Path, pattern: &str) -> Option<(PathBuf, String)> {
    let wildcard = pattern.find(['*', '?', '[']).filter(|_| !base.join(pattern).exists())?;
    let (folder, rest) = pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
    Some((base.join(folder), rest.into()))
}

/// The files in name order. A name that exists is never taken for a glob.
pub fn find(base: &Path, pattern: &str) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    match split_glob(base, pattern) {
        None => add(base.join(pattern), &mut files)?,
        Some((folder, rest)) => {
            let full = Path::new(&Pattern::escape(&folder.to_string_lossy())).join(rest);
            for path in glob::glob_with(&full.to_string_lossy(), GLOB).map_err(|error| io::Error::other(error.msg))? {
                let path = path.map_err(io::Error::from)?;
                let matched = path.strip_prefix(&folder).unwrap_or(&path);
                if !matched.ancestors().any(is_passed_over) {
                    add(path, &mut files)?;
                }
            }
        }
    }
    files.sort();
    Ok(files)
}

fn add(path: PathBuf, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if !fs::metadata(&path)?.is_dir() {
        files.push(path);
        return Ok(());
    }
    for entry in fs::read_dir(path)? {
        let path = entry?.path();
        if !is_passed_over(&path) {
            add(path, files)?;
        }
    }
    Ok(())
}

/// One spelling for all paths to the same place, whether or not it exists yet.
pub fn real_path(path: &Path) -> PathBuf {
    let path = if path.as_os_str().is_empty() { Path::new(".") } else { path };
    match (fs::canonicalize(path), path.parent(), path.components().next_back()) {
        (Ok(real), ..) => real,
        (_, Some(parent), Some(Component::Normal(name))) => real_path(parent).join(name),
        (_, Some(parent), Some(Component::ParentDir)) => real_path(parent).parent().unwrap_or(Path::new("/")).into(),
        _ => path.into(),
    }
}

/// Whether the pattern would find `written`, a real path, or anything in it if it is a folder.
pub fn would_find(base: &Path, pattern: &str, written: &Path, is_folder: bool) -> bool {
    let (folder, rest) =
        split_glob(base, pattern).map_or_else(|| (base.join(pattern), None), |(folder, rest)| (folder, Some(rest)));
    let folder = real_path(&folder);
    let Ok(inside) = written.strip_prefix(&folder) else { return is_folder && folder.starts_with(written) };
    let matches = |rest: &String| {
        let matches = |path| Pattern::new(rest).is_ok_and(|pattern| pattern.matches_path_with(path, GLOB));
        inside.ancestors().any(matches) || (is_folder && matches(&inside.join("part-00000.csv")))
    };
    !inside.ancestors().any(is_passed_over) && rest.as_ref().is_none_or(matches)
}
