//! Outputs wait out of sight, and take their place in one step.

use crate::{Location, local, remote, writer::StagedWriter};
use std::{ffi::OsString, io};

/// Lists the parts of a result that is a folder.
pub const SUCCESS: &str = "_SUCCESS";

/// For when the process must end without waiting for its threads.
pub fn discard_all_staged() {
    local::hidden::discard_all();
    remote::abort_all();
}

/// A file replaces a file, and a folder only an earlier result.
pub fn check_replaceable(target: &Location, is_folder: bool) -> io::Result<()> {
    match target {
        Location::Local(path) => local::staged::check_replaceable(path, is_folder),
        Location::Remote(url) => remote::check_replaceable(url, is_folder),
    }
}

pub fn wrong_kind(wants_folder: bool) -> io::Error {
    io::Error::other(match wants_folder {
        true => "it is a file, not a folder",
        false => "it is a folder; end the name with / to write parts there",
    })
}

pub fn is_part(name: &str) -> bool {
    name.strip_prefix("part-").is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// Takes each name in a folder, and whether it is a file's.
pub fn check_earlier_result<'a>(entries: impl Iterator<Item = (&'a str, bool)>) -> io::Result<()> {
    let entries: Vec<_> = entries.collect();
    let flaw = match entries.iter().find(|&&(name, is_file)| !is_file || !(name == SUCCESS || is_part(name))) {
        Some((other, _)) => format!("it holds {other}"),
        None if !entries.is_empty() && !entries.contains(&(SUCCESS, true)) => format!("it has no {SUCCESS}"),
        None => return Ok(()),
    };
    Err(io::Error::other(format!("{flaw}, so it is not an earlier result")))
}

/// An output that is not in its place yet. Dropping it leaves no trace.
pub struct Staged {
    /// A single file's; it picks the compression.
    extension: OsString,
    place: Place,
}

enum Place {
    Local(local::staged::Staged),
    Remote(remote::Staged),
}

impl Staged {
    /// `target` must be a real location.
    pub fn new(target: &Location, is_folder: bool) -> io::Result<Staged> {
        let place = match target {
            Location::Local(path) => Place::Local(local::staged::Staged::new(path, is_folder)?),
            Location::Remote(url) => Place::Remote(remote::Staged::new(url, is_folder)?),
        };
        Ok(Staged { extension: target.path().extension().filter(|_| !is_folder).unwrap_or_default().into(), place })
    }

    /// Opens the file, or the folder's next part. If it is packed, so many threads may do that.
    pub fn writer(&mut self, part_extension: &str, threads: usize) -> io::Result<StagedWriter> {
        let sink = match &mut self.place {
            Place::Local(staged) => staged.sink(part_extension)?,
            Place::Remote(staged) => staged.sink(part_extension)?,
        };
        StagedWriter::new(sink, &self.extension, threads)
    }

    /// Lets other processes write a folder's parts. Gives where they must put them, and the run that `part_name` takes.
    pub fn share(&mut self) -> io::Result<Option<(Location, String)>> {
        match &mut self.place {
            Place::Local(staged) => staged.share(),
            Place::Remote(staged) => staged.share(),
        }
    }

    /// Makes one of those the folder's next part. Any that is not adopted is deleted.
    pub fn adopt(&mut self, name: &str, part_extension: &str) -> io::Result<()> {
        match &mut self.place {
            Place::Local(staged) => staged.adopt(name, part_extension)?,
            Place::Remote(staged) => staged.adopt(name),
        }
        Ok(())
    }

    /// Writes what is left to write, so that `commit` needs no more space on this machine.
    pub fn seal(&self) -> io::Result<()> {
        match &self.place {
            Place::Local(staged) => staged.seal(),
            Place::Remote(staged) => staged.seal(),
        }
    }

    pub fn commit(self) -> io::Result<()> {
        match self.place {
            Place::Local(staged) => staged.commit(),
            Place::Remote(staged) => staged.commit(),
        }
    }
}
