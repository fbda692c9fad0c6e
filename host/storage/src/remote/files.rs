//! Listing, and small files that are read and written whole.

use super::Store;
use crate::{Entry, Found, Location, Url, files::Wanted, input::is_changed, local::if_present};
use futures::{StreamExt, TryStreamExt, stream};
use object_store::{ObjectMeta, ObjectStoreExt, PutMode, PutPayload, UpdateVersion};
use std::{collections::HashSet, io, time::Duration};
use tokio::task::AbortHandle;

/// What is directly in a folder.
#[derive(Default)]
pub struct Entries {
    pub files: Vec<(Url, Found)>,
    pub folders: Vec<Url>,
}

impl Url {
    fn found(&self, meta: ObjectMeta) -> (Url, Found) {
        let url = self.with_key(meta.location.into());
        let (size, modified, version) = (Some(meta.size), meta.last_modified.into(), meta.e_tag.unwrap_or_default());
        (url.clone(), Found { location: Location::Remote(url), size, modified, version })
    }

    pub(crate) fn exists(&self) -> io::Result<bool> {
        let store = Store::of(self)?;
        store.wait(async { Ok(store.head(self).await?.is_some() || !store.entries(self).await?.is_empty()) })
    }

    pub(crate) fn head(&self) -> io::Result<Option<Found>> {
        let store = Store::of(self)?;
        store.wait(store.head(self))
    }

    pub(crate) fn entries(&self) -> io::Result<Vec<Entry>> {
        let store = Store::of(self)?;
        let entries = store.wait(store.entries(self))?;
        if entries.is_empty() && !self.key.is_empty() {
            return Err(io::Error::new(io::ErrorKind::NotFound, "there is no such folder"));
        }
        let file = |(url, found): &(Url, Found)| Entry {
            size: found.size,
            modified: Some(found.modified),
            ..Entry::folder(url.name())
        };
        Ok(entries.files.iter().map(file).chain(entries.folders.iter().map(|url| Entry::folder(url.name()))).collect())
    }

    pub(crate) fn list(&self, wanted: Wanted) -> io::Result<Vec<Found>> {
        let store = Store::of(self)?;
        let is_wanted = |url: &Url| url.key[self.key.len()..].split('/').all(|name| name.is_empty() || wanted(name));
        let files = store.wait(store.list(self))?;
        Ok(files.into_iter().filter(|(url, _)| is_wanted(url)).map(|(_, found)| found).collect())
    }

    pub(crate) fn read(&self) -> io::Result<Option<Vec<u8>>> {
        let store = Store::of(self)?;
        Ok(store.wait(store.read(self))?.map(|(bytes, _)| bytes))
    }

    pub(crate) fn create(&self, bytes: &[u8]) -> io::Result<bool> {
        let store = Store::of(self)?;
        store.wait(store.put_if(self, bytes, PutMode::Create))
    }

    pub(crate) fn replace(&self, bytes: &[u8]) -> io::Result<()> {
        let store = Store::of(self)?;
        store.wait(store.put(self, bytes.to_vec().into(), PutMode::Overwrite))
    }
}

/// The files must be in one store.
pub fn delete(files: &[&Url]) -> io::Result<()> {
    let Some(first) = files.first() else { return Ok(()) };
    let store = Store::of(first)?;
    store.wait(store.delete(files))
}

/// Writes a file again and again, so that its age shows whether this process lives.
pub fn keep_fresh(url: &Url, bytes: &[u8], every: Duration) -> io::Result<AbortHandle> {
    let (store, url, payload) = (Store::of(url)?, url.clone(), PutPayload::from(bytes.to_vec()));
    let task = store.runtime.spawn(async move {
        loop {
            tokio::time::sleep(every).await;
            let _ = store.put(&url, payload.clone(), PutMode::Overwrite).await;
        }
    });
    Ok(task.abort_handle())
}

impl Entries {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.folders.is_empty()
    }
}

impl Store {
    pub async fn head(&self, url: &Url) -> io::Result<Option<Found>> {
        if url.key.is_empty() {
            return Ok(None);
        }
        let object = url.object()?;
        let meta = if_present(self.retried(|| self.once(self.objects.head(&object))).await)?;
        Ok(meta.map(|meta| url.found(meta).1))
    }

    /// The files at any depth.
    pub async fn list(&self, folder: &Url) -> io::Result<Vec<(Url, Found)>> {
        let object = folder.object()?;
        let list = || async {
            let (mut listing, mut files) = (self.objects.list(Some(&object)), Vec::new());
            while let Some(meta) = self.once(listing.try_next()).await? {
                files.push(folder.found(meta));
            }
            Ok(files)
        };
        let mut files = self.retried(list).await?;
        // Consoles and Hadoop mark a folder with an empty object of its name.
        let above = files.iter().flat_map(|(url, _)| url.key.match_indices('/').map(|(slash, _)| &url.key[..slash]));
        let folders: HashSet<_> =
            above.chain([&*folder.key]).collect::<HashSet<_>>().into_iter().map(String::from).collect();
        files.retain(|(url, found)| found.size != Some(0) || !folders.contains(&url.key));
        Ok(files)
    }

    pub async fn entries(&self, folder: &Url) -> io::Result<Entries> {
        let object = folder.object()?;
        let listed = self.retried(|| self.once(self.objects.list_with_delimiter(Some(&object)))).await?;
        let files = listed.objects.into_iter().filter(|meta| meta.location != object).map(|meta| folder.found(meta));
        let folders = listed.common_prefixes.into_iter().map(|prefix| folder.with_key(prefix.into()));
        Ok(Entries { files: files.collect(), folders: folders.collect() })
    }

    pub async fn read(&self, url: &Url) -> io::Result<Option<(Vec<u8>, UpdateVersion)>> {
        let object = url.object()?;
        let read = || async {
            let reply = self.objects.get(&object).await?;
            let version = UpdateVersion { e_tag: reply.meta.e_tag.clone(), version: None };
            Ok((reply.bytes().await?.into(), version))
        };
        if_present(self.retried(|| self.once(read())).await)
    }

    pub async fn put(&self, url: &Url, payload: PutPayload, mode: PutMode) -> io::Result<()> {
        self.check_writable()?;
        let object = url.object()?;
        self.retried(|| self.once(self.objects.put_opts(&object, payload.clone(), mode.clone().into()))).await.map(drop)
    }

    /// Says whether the mode's condition held. No other writer may have the same bytes.
    pub async fn put_if(&self, url: &Url, bytes: &[u8], mode: PutMode) -> io::Result<bool> {
        match self.put(url, bytes.to_vec().into(), mode).await {
            // It may be our own, from an attempt whose reply was lost.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists || is_changed(&error) => {
                Ok(self.read(url).await?.ok_or(error)?.0 == bytes)
            }
            other => other.map(|()| true),
        }
    }

    pub async fn delete(&self, files: &[&Url]) -> io::Result<()> {
        self.check_writable()?;
        let objects = files.iter().map(|url| url.object()).collect::<io::Result<Vec<_>>>()?;
        let delete = || async {
            let mut deleted = self.objects.delete_stream(stream::iter(objects.clone()).map(Ok).boxed());
            while !matches!(if_present(self.once(deleted.try_next()).await)?, Some(None)) {}
            Ok(())
        };
        self.retried(delete).await
    }
}
