//! A file that says that some work is still going on.

use crate::{
    Found, Location, delete, is_unique_name,
    local::{self, hidden},
    remote, unique_name,
};
use std::{
    fs::File,
    io::{self, Write},
    time::Duration,
};
use tokio::task::AbortHandle;

const RENEW_EVERY: Duration = Duration::from_secs(5 * 60);
const LAPSE_AFTER: Duration = Duration::from_secs(60 * 60);

/// A local one is locked while it is held, and a remote one is written again and again. Dropping it leaves the file, as
/// a kill would.
pub struct Lease {
    /// The file's name, which no other has.
    pub name: String,
    location: Location,
    _locked: Option<File>,
    renewal: Option<AbortHandle>,
}

impl Lease {
    pub fn take(folder: &Location, text: &[u8]) -> io::Result<Lease> {
        loop {
            let name = unique_name();
            let location = folder.join(&name);
            let (locked, renewal) = match &location {
                Location::Local(path) => {
                    let Some(mut file) = Some(local::create_new(path)?).filter(hidden::hold) else { continue };
                    file.write_all(text)?;
                    (Some(file), None)
                }
                Location::Remote(url) => {
                    url.replace(text)?;
                    (None, Some(remote::keep_fresh(url, text, RENEW_EVERY)?))
                }
            };
            return Ok(Lease { name, location, _locked: locked, renewal });
        }
    }

    /// Takes over the leases in a folder whose holders have died. A remote holder may only have been cut off.
    pub fn lapsed(folder: &Location) -> io::Result<Vec<Lease>> {
        let take_over = |Found { location, modified, .. }| {
            let locked = match location.as_local() {
                Some(path) => Some(hidden::take_over(path)?),
                None if modified.elapsed().ok()? > LAPSE_AFTER => None,
                None => return None,
            };
            Some(Lease {
                name: location.path().file_name()?.to_str()?.into(),
                location,
                _locked: locked,
                renewal: None,
            })
        };
        Ok(folder.list(&is_unique_name)?.into_iter().filter_map(take_over).collect())
    }

    pub fn end(&mut self) -> io::Result<()> {
        self.renewal.iter().for_each(AbortHandle::abort);
        delete(std::slice::from_ref(&self.location))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.renewal.iter().for_each(AbortHandle::abort);
    }
}
