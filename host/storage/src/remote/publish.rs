//! Replaces a result's `_SUCCESS`, unless another run has done so first.

use super::Store;
use crate::{Url, local::if_present, staged::SUCCESS, unique_name};
use object_store::{ObjectStoreExt, PutMode, UpdateVersion};
use std::{
    hash::{BuildHasher, RandomState},
    io,
    time::Duration,
};

/// Two runs can each stop the other. They then try again, after pauses that differ.
const MOST_ATTEMPTS: usize = 5;
const LONGEST_PAUSE_MS: u64 = 300;

type Read = (Vec<u8>, UpdateVersion);

/// Says whether it was still as it had been read.
pub async fn publish(store: &Store, folder: &Url, before: Option<Read>, list: &[u8]) -> io::Result<bool> {
    let success = folder.join(SUCCESS);
    match before {
        None => store.put_if(&success, list, PutMode::Create).await,
        Some((_, version)) if folder.is_s3() => store.put_if(&success, list, PutMode::Update(version)).await,
        Some((older, _)) => by_renaming(store, folder, &older, list).await,
    }
}

/// HDFS has no conditional write. So a run makes a draft, deletes all other drafts, looks at `_SUCCESS`, and renames its
/// draft to that. Of two runs, one makes its draft before the other deletes; either that draft goes, and cannot be
/// renamed, or it has been renamed already, and the other sees so when it looks.
async fn by_renaming(store: &Store, folder: &Url, older: &[u8], list: &[u8]) -> io::Result<bool> {
    let (success, prefix) = (folder.join(SUCCESS), format!(".{SUCCESS}.tmp-"));
    let holds = async |bytes: &[u8]| io::Result::Ok(store.read(&success).await?.is_some_and(|(now, _)| now == bytes));
    for attempt in 0..MOST_ATTEMPTS {
        let draft = folder.join(&format!("{prefix}{}", unique_name()));
        // Its last step, which looks at the new file, fails if that has been deleted already.
        if_present(store.put(&draft, list.to_vec().into(), PutMode::Overwrite).await)?;
        let files = store.entries(folder).await?.files;
        let others = files.iter().map(|(url, _)| url).filter(|url| url.name().starts_with(&prefix) && **url != draft);
        store.delete(&others.collect::<Vec<_>>()).await?;
        if !holds(older).await? {
            let _ = store.delete(&[&draft]).await;
            return Ok(false);
        }
        let renamed = if_present(store.once(store.objects.rename(&draft.object()?, &success.object()?)).await);
        // A reply may have been lost.
        if matches!(renamed, Ok(Some(()))) || holds(list).await? {
            return Ok(true);
        }
        renamed?;
        tokio::time::sleep(Duration::from_millis(RandomState::new().hash_one(attempt) % LONGEST_PAUSE_MS)).await;
    }
    Ok(false)
}
