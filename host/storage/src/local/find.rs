//! The files of a local name, folder or glob.

use crate::{
    Found,
    find::{GLOB, is_hidden},
    space,
    space::Kind,
};
use glob::Pattern;
use std::{io, path::Path};

enum Level<'a> {
    Name(&'a str),
    Pattern(Pattern),
    AnyFolders,
}

/// `glob` is what follows the folder, if there are wildcards. A file may be given twice.
pub fn find(path: &Path, glob: Option<&str>) -> io::Result<Vec<Found>> {
    let mut files = Vec::new();
    match glob {
        None => add(path, &mut files)?,
        Some(glob) => {
            let levels = glob.split('/').filter(|text| !text.is_empty()).map(level).collect::<io::Result<Vec<_>>>()?;
            walk(path, &levels, glob.ends_with('/'), &mut files)?;
        }
    }
    Ok(files)
}

fn level(text: &str) -> io::Result<Level<'_>> {
    Ok(match text {
        "**" => Level::AnyFolders,
        name if !name.contains(['*', '?', '[']) => Level::Name(name),
        pattern => Level::Pattern(Pattern::new(pattern).map_err(|error| io::Error::other(error.msg))?),
    })
}

fn walk(path: &Path, levels: &[Level], only_folders: bool, files: &mut Vec<Found>) -> io::Result<()> {
    let is_folder = || space().look(path).map(|metadata| metadata.is_some_and(|metadata| metadata.is_dir()));
    let (level, rest) = match levels {
        [] if !only_folders => return add(path, files),
        _ if !is_folder()? => return Ok(()),
        [] | [Level::AnyFolders] => return add(path, files),
        [Level::AnyFolders, Level::AnyFolders, ..] => return walk(path, &levels[1..], only_folders, files),
        [level, rest @ ..] => (level, rest),
    };
    if let Level::Name(name) = level {
        let path = path.join(name);
        let is_there = !is_hidden(name.as_ref()) && space().look(&path)?.is_some();
        return if is_there { walk(&path, rest, only_folders, files) } else { Ok(()) };
    }
    for (name, kind) in space().names(path)?.into_iter().filter(|(name, _)| !is_hidden(name.as_ref())) {
        match level {
            Level::Pattern(pattern) if pattern.matches_with(&name.to_string_lossy(), GLOB) => {
                walk(&path.join(name), rest, only_folders, files)?
            }
            Level::AnyFolders if kind != Kind::Other => walk(&path.join(name), levels, only_folders, files)?,
            _ => {}
        }
    }
    if let Level::AnyFolders = level { walk(path, rest, only_folders, files) } else { Ok(()) }
}

fn add(path: &Path, files: &mut Vec<Found>) -> io::Result<()> {
    let metadata = space().metadata(path)?;
    if !metadata.is_dir() {
        files.push(Found::local(path, &metadata)?);
        return Ok(());
    }
    let mut shown = space().names(path)?.into_iter().filter(|(name, _)| !is_hidden(name.as_ref()));
    shown.try_for_each(|(name, _)| add(&path.join(name), files))
}
