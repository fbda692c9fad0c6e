//! A file that says that some work is still going on.

use crate::{
    Found, Location, delete,
    local::{self, hidden},
    unique_name,
};
use std::{fs::File, io, io::Write};

/// Dropping it leaves the file, as a kill would.
pub struct Lease {
    /// The file's name, which no other has.
    pub name: String,
    location: Location,
    _locked: File,
}

impl Lease {
    pub fn take(folder: &Location, text: &[u8]) -> io::Result<Lease> {
        loop {
            let name = unique_name();
            let location = folder.join(&name);
            let mut file = match &location {
                Location::Local(path) => local::create_new(path)?,
                Location::Remote(url) => return Err(url.unsupported()),
            };
            if hidden::hold(&file) {
                file.write_all(text)?;
                return Ok(Lease { name, location, _locked: file });
            }
        }
    }

    /// Takes over the leases in a folder whose holders have died.
    pub fn lapsed(folder: &Location) -> io::Result<Vec<Lease>> {
        let take_over = |Found { location, .. }| {
            let name = location.path().file_name()?.to_str()?.into();
            Some(Lease { name, _locked: hidden::take_over(location.as_local()?)?, location })
        };
        Ok(folder.list(&|name| hex::decode(name).is_ok())?.into_iter().filter_map(take_over).collect())
    }

    pub fn end(&mut self) -> io::Result<()> {
        delete(std::slice::from_ref(&self.location))
    }
}
