//! A folder of parts in a store that cannot swap folders. Each run's parts have names of their own, and `_SUCCESS` says
//! which are the result.

use super::{AT_ONCE, Store};
use crate::{
    Location, Url, is_unique_name,
    staged::{SUCCESS, is_part},
};
use futures::{StreamExt, TryStreamExt, stream};
use std::{
    collections::{BTreeSet, HashSet},
    io,
    time::Duration,
};

/// About how long another run takes to put its parts in place.
pub const COMMIT_TIME: Duration = Duration::from_millis(200);

pub fn part_name(number: usize, run: &str, extension: &str) -> String {
    format!("part-{number:05}-{run}.{extension}")
}

/// Whether this is a name that `part_name` gave.
pub fn is_named_for_a_run(name: &str) -> bool {
    is_part(name) && name.split(['-', '.']).nth(2).is_some_and(is_unique_name)
}

pub fn is_incomplete(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::ResourceBusy
}

/// Those of a listing's files that are parts of a remote result which has been replaced, or was never committed.
pub fn stale_parts<'a>(listed: impl Iterator<Item = &'a Location>) -> io::Result<HashSet<Location>> {
    let listed: HashSet<_> =
        listed.filter_map(|it| if let Location::Remote(url) = it { Some(url) } else { None }).collect();
    let Some(store) = listed.iter().next().map(|url| Store::of(url)).transpose()? else { return Ok(HashSet::new()) };
    store.wait(stale_among(&store, &listed, |_| true))
}

/// Looks only at results that have a chosen part.
pub async fn stale_among(
    store: &Store,
    listed: &HashSet<&Url>,
    is_chosen: impl Fn(&Url) -> bool,
) -> io::Result<HashSet<Location>> {
    let of_runs = listed.iter().filter(|url| is_named_for_a_run(url.name()) && is_chosen(url));
    let folders: BTreeSet<_> = of_runs.map(|url| url.join("..")).collect();
    let each = stream::iter(&folders).map(|folder| parts_of(store, folder, listed)).buffer_unordered(AT_ONCE);
    let current: HashSet<_> = each.try_concat().await?.into_iter().collect();
    let ours: HashSet<_> = current.iter().map(|part| part.join("..")).collect();
    // Parts with other names are a result from elsewhere, until one of ours has taken its place.
    let is_stale = |url: &Url| {
        is_part(url.name())
            && !current.contains(url)
            && (is_named_for_a_run(url.name()) || ours.contains(&url.join("..")))
    };
    Ok(listed.iter().filter(|url| is_stale(url)).map(|&url| Location::Remote(url.clone())).collect())
}

/// What a folder's `_SUCCESS` lists, all of which must be there.
async fn parts_of(store: &Store, folder: &Url, listed: &HashSet<&Url>) -> io::Result<Vec<Url>> {
    let incomplete = |what: String| {
        let message = format!("the result in {} is not whole: {what}", Location::Remote(folder.clone()));
        io::Error::new(io::ErrorKind::ResourceBusy, message)
    };
    let unfinished = || incomplete(format!("it has no {SUCCESS}, so its run is under way or was killed"));
    let (text, _) = store.read(&folder.join(SUCCESS)).await?.ok_or_else(unfinished)?;
    let names = String::from_utf8_lossy(&text);
    let parts: Vec<_> = names.lines().filter(|name| is_named_for_a_run(name)).map(|name| folder.join(name)).collect();
    match parts.iter().find(|part| !listed.contains(part)) {
        Some(part) => Err(incomplete(format!("{} is missing", part.name()))),
        None => Ok(parts),
    }
}
