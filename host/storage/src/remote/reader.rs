//! Reads one version of a remote file, with several ranges under way at once.

use super::Store;
use crate::{Url, input::changed, local::if_present};
use bytes::{Buf, Bytes};
use futures::TryStreamExt;
use object_store::{GetOptions, path::Path};
use std::{
    collections::VecDeque,
    io::{self, Read},
    ops::Range,
};
use tokio::task::JoinHandle;

const LEAST_REQUEST: u64 = 64 << 10;
const MOST_REQUEST: u64 = 4 << 20;
/// Which bounds a reader's memory.
const MOST_AHEAD: u64 = 16 << 20;

pub struct Reader {
    source: Source,
    size: u64,
    /// Up to here the bytes are known to be wanted.
    expected_end: u64,
    /// Where the next byte to be read is, and the next to be asked for.
    position: u64,
    requested: u64,
    under_way: VecDeque<JoinHandle<io::Result<Vec<Bytes>>>>,
    ready: VecDeque<Bytes>,
}

#[derive(Clone)]
struct Source {
    store: Store,
    object: Path,
    version: String,
}

impl Reader {
    /// Reads from the start of `expected`, and past its end if asked to.
    pub fn new(url: &Url, size: u64, version: &str, expected: Range<u64>) -> io::Result<Reader> {
        Ok(Reader {
            source: Source { store: Store::of(url)?, object: url.object()?, version: version.into() },
            size,
            expected_end: expected.end.max(expected.start),
            position: expected.start,
            requested: expected.start,
            under_way: VecDeque::new(),
            ready: VecDeque::new(),
        })
    }

    fn forget_requests(&mut self) {
        self.under_way.drain(..).for_each(|request| request.abort());
        self.requested = self.position;
    }

    fn request_more(&mut self) {
        // Past the expected end, a reader is likely to go on in proportion to how far it has come.
        let past = self.position.saturating_sub(self.expected_end);
        let guess = if past < LEAST_REQUEST { 0 } else { (past / 4).max(MOST_REQUEST / 4) };
        let wanted = self.expected_end.max(self.position + guess).min(self.position + MOST_AHEAD - MOST_REQUEST);
        while self.requested < self.size && (self.requested < wanted || self.under_way.is_empty()) {
            let expected = self.expected_end.saturating_sub(self.requested);
            let len = (expected.max(guess).saturating_add(LEAST_REQUEST)).min(MOST_REQUEST);
            let range = self.requested..self.size.min(self.requested + len);
            self.requested = range.end;
            self.under_way.push_back(self.source.store.runtime.spawn(self.source.clone().fetch(range)));
        }
    }
}

impl Source {
    async fn fetch(self, range: Range<u64>) -> io::Result<Vec<Bytes>> {
        let if_match = Some(self.version.clone()).filter(|version| !version.is_empty());
        let options = GetOptions { if_match, range: Some(range.clone().into()), ..GetOptions::default() };
        let get = || async {
            self.store.objects.get_opts(&self.object, options.clone()).await?.into_stream().try_collect().await
        };
        let pieces: Vec<Bytes> =
            if_present(self.store.retried(|| self.store.once(get())).await)?.ok_or_else(changed)?;
        let len = pieces.iter().map(|piece| piece.len() as u64).sum::<u64>();
        if len == range.end - range.start { Ok(pieces) } else { Err(changed()) }
    }
}

impl Read for Reader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.ready.is_empty() && self.position < self.size {
            self.request_more();
            // Whoever reads on after a failure must not get the next range in its place.
            let mut next = self.under_way.pop_front().expect("bytes are left to ask for");
            let pieces = self.source.store.join(&mut next).inspect_err(|_| self.forget_requests())?;
            self.ready.extend(pieces.into_iter().filter(|piece| !piece.is_empty()));
        }
        let Some(piece) = self.ready.front_mut() else { return Ok(0) };
        let len = out.len().min(piece.len());
        piece.copy_to_slice(&mut out[..len]);
        self.ready.pop_front_if(|piece| piece.is_empty());
        self.position += len as u64;
        Ok(len)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        self.forget_requests();
    }
}
