//! A folder of parts in a store that cannot swap folders. Each run's parts have names of their own, and `_SUCCESS` says
//! which are the result.

use super::{AT_ONCE, Store};
use crate::{
    Found, Location, Url, is_unique_name,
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

/// The chosen files of a listing, less the parts that are no longer a result, or not yet.
pub async fn committed(
    store: &Store,
    listed: Vec<(Url, Found)>,
    is_chosen: impl Fn(&Url) -> bool,
) -> io::Result<Vec<Found>> {
    let present: HashSet<_> = listed.iter().map(|(url, _)| url).collect();
    let of_runs = present.iter().filter(|url| is_named_for_a_run(url.name()) && is_chosen(url));
    let folders: BTreeSet<_> = of_runs.map(|url| url.join("..")).collect();
    let parts_of = async |folder: &Url| {
        let incomplete = |what: String| {
            let message = format!("the result in {} is not whole: {what}", Location::Remote(folder.clone()));
            io::Error::new(io::ErrorKind::ResourceBusy, message)
        };
        let unfinished = || incomplete(format!("it has no {SUCCESS}, so its run is under way or was killed"));
        let (text, _) = store.read(&folder.join(SUCCESS)).await?.ok_or_else(unfinished)?;
        let names = String::from_utf8_lossy(&text);
        let parts: Vec<_> =
            names.lines().filter(|name| is_named_for_a_run(name)).map(|name| folder.join(name)).collect();
        match parts.iter().find(|part| !present.contains(part)) {
            Some(part) => Err(incomplete(format!("{} is missing", part.name()))),
            None => Ok(parts),
        }
    };
    let each = stream::iter(&folders).map(|folder| parts_of(folder)).buffer_unordered(AT_ONCE);
    let current: HashSet<_> = each.try_concat().await?.into_iter().collect();
    let replaced: HashSet<_> = current.iter().map(|part| part.join("..")).collect();
    // Parts with other names are a result from elsewhere, until one of ours has taken its place.
    let is_stale = |url: &Url| {
        is_part(url.name())
            && !current.contains(url)
            && (is_named_for_a_run(url.name()) || replaced.contains(&url.join("..")))
    };
    Ok(listed.into_iter().filter(|(url, _)| is_chosen(url) && !is_stale(url)).map(|(_, found)| found).collect())
}
