//! A state, kept as numbered changes. Only one writer can create each entry, and that orders them with no lock.
//!
//! Entries are never deleted, since a slow writer could then create one a second time. A checkpoint saves reading them.

use crate::{Error, Result, error::cannot};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use weir_storage::{Location, unique_name};

const VERSION: u32 = 1;
const CHECKPOINT: &str = "checkpoint.json";
const CHECKPOINT_EVERY: u64 = 16;

pub trait State: Default + Serialize + DeserializeOwned {
    type Change: Serialize + DeserializeOwned;

    fn apply(&mut self, change: Self::Change);
}

#[derive(Deserialize, Serialize)]
struct Versioned {
    version: u32,
}

#[derive(Deserialize, Serialize)]
struct Entry<C> {
    version: u32,
    /// Tells two writers' equal changes apart.
    id: String,
    change: C,
}

#[derive(Deserialize, Serialize)]
struct Checkpoint<S> {
    version: u32,
    entries: u64,
    state: S,
}

pub struct Log<S> {
    folder: Location,
    entries: u64,
    pub state: S,
}

impl<S: State> Log<S> {
    pub fn open(folder: Location) -> Result<Log<S>> {
        let checkpoint = read::<Checkpoint<S>>(&folder.join(CHECKPOINT))?;
        let (entries, state) = checkpoint.map(|checkpoint| (checkpoint.entries, checkpoint.state)).unwrap_or_default();
        let mut log = Log { folder, entries, state };
        log.catch_up()?;
        let (next, after) = (log.entry(1), log.entry(2));
        if read::<Versioned>(&after)?.is_some() && read::<Versioned>(&next)?.is_none() {
            return Err(Error::Unfit(format!("{next} is missing; restore it from a backup")));
        }
        Ok(log)
    }

    fn entry(&self, ahead: u64) -> Location {
        self.folder.join(&format!("{:010}.json", self.entries + ahead))
    }

    pub fn catch_up(&mut self) -> Result<()> {
        while let Some(Entry { change, .. }) = read(&self.entry(1))? {
            self.state.apply(change);
            self.entries += 1;
        }
        Ok(())
    }

    /// Adds the change that `decide` gives, if any. It is asked again whenever another writer gets in first.
    pub fn append(&mut self, mut decide: impl FnMut(&S) -> Result<Option<S::Change>>) -> Result<()> {
        while let Some(change) = decide(&self.state)? {
            let (place, entry) = (self.entry(1), Entry { version: VERSION, id: unique_name(), change });
            if place.create(&to_json(&entry)).map_err(cannot("write", &place))? {
                self.state.apply(entry.change);
                self.entries += 1;
                self.write_checkpoint_if_due();
                break;
            }
            self.catch_up()?;
        }
        Ok(())
    }

    fn write_checkpoint_if_due(&self) {
        if self.entries.is_multiple_of(CHECKPOINT_EVERY) {
            // The change has happened whether or not this works, and an older checkpoint is as true as a newer one.
            let checkpoint = Checkpoint { version: VERSION, entries: self.entries, state: &self.state };
            let _ = self.folder.join(CHECKPOINT).replace(&to_json(&checkpoint));
        }
    }
}

/// The text of a file that has nothing to say but its format.
pub fn version_only() -> Vec<u8> {
    to_json(&Versioned { version: VERSION })
}

fn to_json(value: &impl Serialize) -> Vec<u8> {
    let mut json = serde_json::to_vec(value).expect("all keys are text");
    json.push(b'\n');
    json
}

fn read<T: DeserializeOwned>(place: &Location) -> Result<Option<T>> {
    let Some(json) = place.read().map_err(cannot("read", place))? else { return Ok(None) };
    let damaged = |error| Error::Unfit(format!("{place} is damaged ({error})"));
    match serde_json::from_slice::<Versioned>(&json).map_err(damaged)?.version {
        ..=VERSION => serde_json::from_slice(&json).map(Some).map_err(damaged),
        newer => Err(Error::Unfit(format!(
            "{place} has format version {newer}, and this weir reads up to {VERSION}; use a newer weir"
        ))),
    }
}
