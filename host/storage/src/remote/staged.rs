//! A remote output waits as unfinished uploads, which its commit completes.

use super::{
    AT_ONCE, Store,
    publish::publish,
    result::{is_named_for_a_run, part_name},
    upload::{SMALL_FILES_AT_ONCE, Upload},
};
use crate::{
    Location, Url, is_outage,
    staged::{SUCCESS, check_earlier_result, wrong_kind},
    unique_name,
    writer::Sink,
};
use futures::{StreamExt, stream};
use object_store::UpdateVersion;
use parking_lot::Mutex;
use std::{
    io::{self, Write},
    mem,
    sync::Arc,
};

pub fn check_replaceable(target: &Url, is_folder: bool) -> io::Result<()> {
    let store = Store::of(target)?;
    store.check_writable()?;
    store.wait(replaced_files(&store, target, is_folder)).map(drop)
}

/// For a folder, the files that a new result takes the place of.
async fn replaced_files(store: &Store, target: &Url, is_folder: bool) -> io::Result<Vec<Url>> {
    // The listing comes first, since its errors say more.
    let entries = store.entries(target).await?;
    match is_folder {
        false if entries.is_empty() && !target.key.is_empty() => return Ok(Vec::new()),
        true if store.head(target).await?.is_none() => {}
        _ => return Err(wrong_kind(is_folder)),
    }
    let files: Vec<_> = entries.files.into_iter().map(|(url, _)| url).collect();
    // HDFS's uploads are hidden files, which a kill leaves behind.
    let is_leftover = |name: &str| {
        let shown = name.trim_start_matches('.');
        is_named_for_a_run(shown) || shown != name && shown.starts_with(&format!("{SUCCESS}.tmp"))
    };
    let names = files.iter().map(|url| (url.name(), true)).filter(|(name, _)| !is_leftover(name));
    check_earlier_result(names.chain(entries.folders.iter().map(|url| (url.name(), false))))?;
    Ok(files.into_iter().filter(|url| url.name() != SUCCESS).collect())
}

pub struct Staged {
    store: Store,
    target: Url,
    /// For a folder, what is in the names of this run's parts.
    run: Option<String>,
    begun: usize,
    sealed: Arc<Mutex<Vec<Upload>>>,
    shared: Option<Shared>,
}

/// The parts that other processes write appear as each is finished, though `_SUCCESS` does not list them yet.
struct Shared {
    /// `_SUCCESS` as it was before any did.
    before: Option<(Vec<u8>, UpdateVersion)>,
    adopted: Vec<Url>,
}

struct Writing {
    upload: Upload,
    is_part: bool,
    sealed: Arc<Mutex<Vec<Upload>>>,
}

impl Staged {
    pub fn new(target: &Url, is_folder: bool) -> io::Result<Staged> {
        let (store, run) = (Store::of(target)?, is_folder.then(unique_name));
        Ok(Staged { store, target: target.clone(), run, begun: 0, sealed: Arc::default(), shared: None })
    }

    pub fn sink(&mut self, part_extension: &str) -> io::Result<Box<dyn Sink>> {
        let part = self.run.as_ref().map(|run| part_name(self.begun, run, part_extension));
        self.begun += 1;
        let upload = Upload::new(self.target.join(part.as_deref().unwrap_or_default()))?;
        Ok(Box::new(Writing { upload, is_part: part.is_some(), sealed: self.sealed.clone() }))
    }

    pub fn seal(&self) -> io::Result<()> {
        self.sealed.lock().iter_mut().try_for_each(Upload::settle)
    }

    pub fn share(&mut self) -> io::Result<Option<(Location, String)>> {
        let Some(run) = &self.run else { return Ok(None) };
        if self.shared.is_none() {
            let before = self.store.wait(self.store.read(&self.target.join(SUCCESS)))?;
            self.shared = Some(Shared { before, adopted: Vec::new() });
        }
        Ok(Some((Location::Remote(self.target.clone()), run.clone())))
    }

    pub fn adopt(&mut self, name: &str) {
        self.shared.iter_mut().for_each(|shared| shared.adopted.push(self.target.join(name)));
    }

    pub fn commit(mut self) -> io::Result<()> {
        self.seal()?;
        let shared = self.shared.take();
        let mut uploads = mem::take(&mut *self.sealed.lock());
        if uploads.len() != self.begun {
            return Err(io::Error::other("it was not finished"));
        }
        match (&self.run, &mut uploads[..]) {
            (None, [file]) => self.store.wait(file.complete()).map_err(in_doubt),
            (None, _) => Err(io::Error::other("it was not written once")),
            (Some(_), parts) => self.store.wait(self.commit_folder(parts, shared)),
        }
    }

    /// `_SUCCESS` is replaced only if it is still the one that was read before the parts appeared. So a run whose parts
    /// another has deleted as leftovers cannot commit.
    async fn commit_folder(&self, parts: &mut [Upload], shared: Option<Shared>) -> io::Result<()> {
        let (store, success) = (&self.store, self.target.join(SUCCESS));
        let Shared { before, adopted } = match shared {
            Some(shared) => shared,
            None => Shared { before: store.read(&success).await?, adopted: Vec::new() },
        };
        let replaced = replaced_files(store, &self.target, true).await?;
        let each = stream::iter(&mut *parts).map(Upload::complete).buffer_unordered(AT_ONCE);
        let completed: io::Result<()> = each.collect::<Vec<_>>().await.into_iter().collect();
        let mut own: Vec<_> = parts.iter().map(|part| &part.url).chain(&adopted).collect();
        own.sort();
        let list: String = own.iter().map(|part| format!("{}\n", part.name())).collect();
        let published = async {
            completed?;
            io::Result::Ok(publish(store, &self.target, before, list.as_bytes()).await)
        };
        let failure = match published.await {
            Ok(Ok(true)) => {
                // The result stands whether or not this works, and the next one tries again.
                let unlisted = replaced.iter().filter(|url| own.binary_search(url).is_err());
                let _ = store.delete(&unlisted.collect::<Vec<_>>()).await;
                return Ok(());
            }
            Ok(Err(error)) if is_outage(&error) => return Err(in_doubt(error)),
            Ok(Ok(false)) => io::Error::other("another run wrote its result there at the same moment"),
            Ok(Err(error)) | Err(error) => error,
        };
        let _ = store.delete(&own).await;
        Err(failure)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let Some(run) = self.shared.as_ref().and(self.run.as_ref()) else { return };
        // What cannot be deleted now goes with the next commit.
        let _ = self.store.wait(async {
            let files = self.store.entries(&self.target).await?.files;
            let own = files.iter().map(|(url, _)| url).filter(|url| url.name().contains(run));
            self.store.delete(&own.collect::<Vec<_>>()).await
        });
    }
}

/// A request whose answer did not come may have been carried out.
fn in_doubt(error: io::Error) -> io::Error {
    match is_outage(&error) {
        true => io::Error::new(error.kind(), format!("{}; it is either as it was or wholly new", crate::cause(&error))),
        false => error,
    }
}

impl Write for Writing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.upload.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for Writing {
    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.upload.seal(!self.is_part)?;
        let mut sealed = self.sealed.lock();
        sealed.push(self.upload);
        sealed.iter_mut().nth_back(SMALL_FILES_AT_ONCE).map_or(Ok(()), Upload::settle)
    }
}
