//! Sends a file in pieces while it is written. Nobody sees it until it is completed, and dropping it aborts it.

use super::Store;
use crate::{Url, space, space::Opening, unique_name};
use futures::{StreamExt, TryStreamExt, future::join_all, stream};
use object_store::{
    Attribute, Attributes, GetOptions, MultipartUpload, ObjectStoreExt, PutMode, PutMultipartOptions, path::Path,
};
use parking_lot::Mutex;
use std::{
    borrow::Cow,
    collections::{BTreeMap, VecDeque},
    io::{self, Write},
    mem,
    path::PathBuf,
    sync::Arc,
    thread,
    time::Duration,
};
use tokio::task::JoinHandle;

/// S3 takes 10,000 pieces of at least 5 MiB, so they double in size after each thousand.
const FIRST_PIECES: usize = 8 << 20;
const PIECES_OF_A_SIZE: usize = 1000;
const PIECES_UNDER_WAY: usize = 3;
/// HDFS takes long to close a file, however small.
pub const SMALL_FILES_AT_ONCE: usize = 48;
const SMALL_FILE: u64 = 1 << 20;
/// A failed run does not wait long for a store that is down.
const TIME_TO_ABORT: Duration = Duration::from_secs(5);

const TAG: Attribute = Attribute::Metadata(Cow::Borrowed("weir-upload"));

/// `None` once it is in its place, or aborted.
type Shared = Arc<tokio::sync::Mutex<Option<Pending>>>;

struct Pending {
    /// `None` once HDFS has closed it.
    open: Option<Box<dyn MultipartUpload>>,
    /// HDFS reserves a whole block for each open file. So a file is closed early under this name, and renamed.
    hidden: Option<Path>,
}

/// The uploads of this process, for when it must end without waiting for its threads.
static OPEN: Mutex<BTreeMap<String, (Store, Shared)>> = Mutex::new(BTreeMap::new());

pub fn abort_all() {
    let open = mem::take(&mut *OPEN.lock());
    if let Some((store, _)) = open.values().next() {
        // The caller may be inside another runtime, where it cannot wait for this one.
        let abort = || store.wait(join_all(open.values().map(|(store, shared)| abort(store, shared))));
        thread::scope(|scope| drop(thread::Builder::new().spawn_scoped(scope, abort)));
    }
}

async fn abort(store: &Store, shared: &Shared) {
    let abort = async {
        // The lock is held to the end, so that `abort_all` waits for it.
        let mut slot = shared.lock().await;
        let Pending { open, hidden } = slot.take()?;
        if let Some(mut open) = open {
            let _ = open.abort().await;
        }
        store.objects.delete(&hidden?).await.ok()
    };
    let _ = tokio::time::timeout(TIME_TO_ABORT, abort).await;
}

fn aborted() -> io::Error {
    io::Error::other("its upload was aborted")
}

pub struct Upload {
    store: Store,
    pub url: Url,
    held: Vec<u8>,
    id: String,
    /// A small file needs none.
    multipart: Option<Shared>,
    pieces: usize,
    under_way: VecDeque<JoinHandle<io::Result<()>>>,
}

impl Upload {
    pub fn new(url: Url) -> io::Result<Upload> {
        let store = Store::of(&url)?;
        store.check_writable()?;
        Ok(Upload {
            store,
            url,
            id: unique_name(),
            held: Vec::new(),
            multipart: None,
            pieces: 0,
            under_way: VecDeque::new(),
        })
    }

    fn begin(&mut self) -> io::Result<Shared> {
        let (store, shared) = (&self.store, self.multipart.insert(Shared::default()).clone());
        // Locked and listed first, so that `abort_all` waits for it to begin.
        let mut slot = shared.blocking_lock();
        OPEN.lock().insert(self.id.clone(), (store.clone(), shared.clone()));
        let hidden = (!self.url.is_s3()).then(|| self.url.join(&format!("../.{}.{}.tmp", self.url.name(), self.id)));
        let object = hidden.as_ref().unwrap_or(&self.url).object()?;
        let options = PutMultipartOptions::from(Attributes::from_iter([(TAG, self.id.clone())]));
        let open =
            store.wait(store.retried(|| store.once(store.objects.put_multipart_opts(&object, options.clone()))))?;
        *slot = Some(Pending { open: Some(open), hidden: hidden.map(|_| object) });
        Ok(shared.clone())
    }

    fn send_held(&mut self) -> io::Result<()> {
        self.wait_until_under_way(PIECES_UNDER_WAY - 1)?;
        let (store, shared) = (self.store.clone(), self.multipart.clone().map_or_else(|| self.begin(), Ok)?);
        let mut slot = shared.blocking_lock();
        let open = slot.as_mut().and_then(|pending| pending.open.as_mut()).ok_or_else(aborted)?;
        let piece = open.put_part(mem::take(&mut self.held).into());
        self.under_way.push_back(store.runtime.spawn(async move { store.once(piece).await }));
        self.pieces += 1;
        Ok(())
    }

    fn wait_until_under_way(&mut self, most: usize) -> io::Result<()> {
        while self.under_way.len() > most {
            self.store.join(&mut self.under_way.pop_front().expect("there is one"))?;
        }
        Ok(())
    }

    /// Sends what is left. If `may_hold`, a small file stays in memory, to go in one request.
    pub fn seal(&mut self, may_hold: bool) -> io::Result<()> {
        let must_send = if self.multipart.is_some() { !self.held.is_empty() } else { !may_hold };
        if must_send {
            self.send_held()?;
        }
        self.wait_until_under_way(0)?;
        if let Some((store, shared)) = self.multipart.clone().map(|shared| (self.store.clone(), shared)) {
            self.under_way.push_back(self.store.runtime.spawn(async move {
                let mut slot = shared.lock().await;
                let Some(Pending { open, hidden: Some(_) }) = &mut *slot else { return Ok(()) };
                store.once(open.as_mut().ok_or_else(aborted)?.complete()).await.map(|_| *open = None)
            }));
        }
        Ok(())
    }

    /// Waits for what `seal` has left under way.
    pub fn settle(&mut self) -> io::Result<()> {
        self.wait_until_under_way(0)
    }

    /// Makes a settled file appear.
    pub async fn complete(&mut self) -> io::Result<()> {
        let (store, Some(shared)) = (&self.store, &self.multipart) else {
            return self.store.put(&self.url, mem::take(&mut self.held).into(), PutMode::Overwrite).await;
        };
        let mut slot = shared.lock().await;
        let outcome = match &mut *slot {
            Some(Pending { open: Some(open), hidden: None }) => store.once(open.complete()).await.map(drop),
            Some(Pending { open: None, hidden: Some(hidden) }) => {
                store.once(store.objects.rename(hidden, &self.url.object()?)).await
            }
            _ => Err(aborted()),
        };
        match outcome {
            Err(error) if !self.has_arrived().await => return Err(error),
            _ => *slot = None,
        }
        Ok(())
    }

    /// After a lost reply, a store may no longer know the upload that it completed.
    async fn has_arrived(&self) -> bool {
        let Ok(object) = self.url.object() else { return false };
        let reply = self.store.once(self.store.objects.get_opts(&object, GetOptions::new().with_head(true))).await;
        reply.is_ok_and(|reply| reply.attributes.get(&TAG).is_some_and(|tag| **tag == *self.id))
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let full = FIRST_PIECES << (self.pieces / PIECES_OF_A_SIZE);
        if self.held.len() == full {
            self.send_held()?;
            self.held.reserve_exact(full);
        }
        let len = bytes.len().min(full - self.held.len());
        self.held.extend_from_slice(&bytes[..len]);
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        self.under_way.iter().for_each(JoinHandle::abort);
        if let Some(shared) = &self.multipart {
            self.store.wait(abort(&self.store, shared));
            OPEN.lock().remove(&self.id);
        }
    }
}

/// Copies local files into one store: the small ones side by side, and the others in turn.
pub fn upload_files(files: &[(PathBuf, Url)]) -> io::Result<()> {
    let Some((_, first)) = files.first() else { return Ok(()) };
    let (store, mut small) = (Store::of(first)?, Vec::new());
    for (path, url) in files {
        if space().metadata(path)?.len() < SMALL_FILE {
            small.push((path, url));
            continue;
        }
        let mut upload = Upload::new(url.clone())?;
        io::copy(&mut space().file(path, Opening::Read)?, &mut upload)?;
        upload.seal(true).and_then(|()| upload.settle())?;
        store.wait(upload.complete())?;
    }
    let put = async |path: &PathBuf, url: &Url| {
        store.put(url, space().read_at_most(path, u64::MAX)?.unwrap_or_default().into(), PutMode::Overwrite).await
    };
    store
        .wait(stream::iter(small).map(|(path, url)| put(path, url)).buffer_unordered(SMALL_FILES_AT_ONCE).try_collect())
}
