//! The files of a remote name, folder or glob.

use super::{AT_ONCE, Store, result};
use crate::{
    Found, Url,
    find::{GLOB, is_hidden, matches},
};
use futures::{StreamExt, TryStreamExt, stream};
use glob::Pattern;
use std::{io, path::Path};

const MOST_LISTINGS: usize = 5;

/// `glob` is what follows the folder, if there are wildcards.
pub fn find(url: &Url, glob: Option<&str>) -> io::Result<Vec<Found>> {
    let store = Store::of(url)?;
    store.wait(async {
        let named = if glob.is_none() { store.head(url).await } else { Ok(None) };
        match named {
            Ok(Some(file)) => return Ok(vec![file]),
            Ok(None) => {}
            // Only a listing's refusal comes with its reason.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                return Err(store.entries(url).await.err().unwrap_or(error));
            }
            Err(error) => return Err(error),
        }
        // A result that is being replaced can lack a part in one listing.
        for _ in 1..MOST_LISTINGS {
            match find_inside(&store, url, glob).await {
                Err(error) if result::is_incomplete(&error) => tokio::time::sleep(result::COMMIT_TIME).await,
                outcome => return outcome,
            }
        }
        find_inside(&store, url, glob).await
    })
}

async fn find_inside(store: &Store, top: &Url, glob: Option<&str>) -> io::Result<Vec<Found>> {
    let pattern = |text| Pattern::new(text).map_err(|error| io::Error::other(error.msg));
    let (whole, mut folders, mut listed) =
        (glob.map(|glob| pattern(glob.trim_end_matches('/'))).transpose()?, vec![top.clone()], Vec::new());
    // Level by level, so that only the folders that match are listed.
    for level in glob.into_iter().flat_map(|glob| glob.split_terminator('/')).take_while(|level| *level != "**") {
        let level = pattern(level)?;
        let each = stream::iter(&folders).map(|folder| store.entries(folder)).buffer_unordered(AT_ONCE);
        let (files, inner): (Vec<_>, Vec<_>) =
            each.map_ok(|entries| (entries.files, entries.folders)).try_collect::<Vec<_>>().await?.into_iter().unzip();
        listed.extend(files.into_iter().flatten());
        folders = inner.into_iter().flatten().filter(|folder| level.matches_with(folder.name(), GLOB)).collect();
    }
    let each = stream::iter(&folders).map(|folder| store.list(folder)).buffer_unordered(AT_ONCE);
    listed.extend(each.try_concat().await?);
    if glob.is_none() && listed.is_empty() {
        return Err(io::Error::new(io::ErrorKind::NotFound, "there is no such file or folder"));
    }
    let only_folders = usize::from(glob.is_some_and(|glob| glob.ends_with('/')));
    let is_chosen = |url: &Url| {
        let inside = Path::new(url.key[top.key.len()..].trim_start_matches('/'));
        let mut named = inside.ancestors().skip(only_folders).filter(|path| !path.as_os_str().is_empty());
        !inside.ancestors().any(is_hidden) && whole.as_ref().is_none_or(|whole| named.any(|path| matches(whole, path)))
    };
    let stale = result::stale_among(store, &listed.iter().map(|(url, _)| url).collect(), is_chosen).await?;
    let chosen = listed.into_iter().filter(|(url, found)| is_chosen(url) && !stale.contains(&found.location));
    Ok(chosen.map(|(_, found)| found).collect())
}
