//! Listing, downloading and deleting files.

use super::{
    Caller,
    paths::{self, cannot, own_folder, space},
    refusal::Result,
    upload::Content,
};
use axum::{
    Extension, Json,
    body::Body,
    extract::{Path, Query},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use cap_std::fs::Dir;
use futures::stream;
use serde::{Deserialize, Serialize};
use std::{
    io::{self, Read},
    time::{Duration, SystemTime, UNIX_EPOCH},
};
use utoipa::{IntoParams, ToSchema};

const MOST_LISTED: usize = 1000;
const CHUNK_BYTES: u64 = 256 << 10;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Listing {
    /// The top unless given.
    folder: Option<String>,
    /// The last name of the page before.
    after: Option<String>,
    /// At most 1000, as it is unless given.
    limit: Option<usize>,
    /// List names that begin with a dot too.
    hidden: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct Files {
    files: Vec<Entry>,
    more: bool,
}

#[derive(Serialize, ToSchema)]
struct Entry {
    name: String,
    path: String,
    kind: EntryKind,
    size: Option<u64>,
    #[schema(format = DateTime)]
    modified: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum EntryKind {
    File,
    Folder,
    Mount,
}

/// List one folder, by name
#[utoipa::path(get, path = "/v1/files", params(Listing), responses((status = OK, body = Files)))]
pub async fn list_files(Extension(caller): Extension<Caller>, Query(listing): Query<Listing>) -> Result<Json<Files>> {
    let folder = listing.folder.unwrap_or_default().trim_end_matches('/').to_owned();
    if !folder.is_empty() {
        paths::check(&folder)?;
    }
    // A listing is whole in memory before it is cut to a page.
    let place = caller.account.looks.clone().acquire_owned().await;
    caller
        .blocking(move |caller| {
            let (space, _place) = (space(&caller.tenant)?, place);
            let entries = space.entries(&folder);
            let shown = (entries.map_err(|error| cannot("list", &folder, &error))?.into_iter())
                .filter(|entry| listing.hidden == Some(true) || !entry.name.starts_with('.'))
                .filter(|entry| listing.after.as_ref().is_none_or(|after| entry.name > *after));
            let mut shown = shown.map(|weir_storage::Entry { name, size, modified }| {
                let kind = match size {
                    Some(_) => EntryKind::File,
                    None if folder.is_empty() && space.mount_of(&name).is_some() => EntryKind::Mount,
                    None => EntryKind::Folder,
                };
                let path = if folder.is_empty() { name.clone() } else { format!("{folder}/{name}") };
                Entry { name, path, kind, size, modified: modified.and_then(shown_time) }
            });
            let files = shown.by_ref().take(listing.limit.unwrap_or(MOST_LISTED).min(MOST_LISTED)).collect();
            Ok(Json(Files { files, more: shown.next().is_some() }))
        })
        .await
}

/// A mounted file may claim any time, and only some can be written.
fn shown_time(time: SystemTime) -> Option<String> {
    let writable = UNIX_EPOCH..UNIX_EPOCH + Duration::from_secs(u32::MAX.into());
    writable.contains(&time).then(|| humantime::format_rfc3339_seconds(time).to_string())
}

/// Download a file
#[utoipa::path(
    get,
    path = "/v1/files/{*path}",
    params(("path" = String, Path)),
    responses((status = OK, body = Content, content_type = "application/octet-stream"))
)]
pub async fn download_file(Extension(caller): Extension<Caller>, Path(path): Path<String>) -> Result<Response> {
    paths::check(&path)?;
    let open = move |caller: &Caller| space(&caller.tenant)?.read(&path).map_err(|error| cannot("read", &path, &error));
    let (size, file) = caller.blocking(open).await?;
    let chunks = stream::try_unfold((file.take(size), caller), async |(mut file, caller)| {
        caller.account.pace.wait().await;
        let read = move |caller: &Caller| {
            let mut chunk = Vec::with_capacity(file.limit().min(CHUNK_BYTES) as usize);
            let len = file.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)?;
            io::Result::Ok((len > 0).then(|| (chunk, (file, caller.clone()))))
        };
        caller.blocking(read).await
    });
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream"),
        (header::CONTENT_DISPOSITION, "attachment"),
        (header::CONTENT_LENGTH, &size.to_string()),
    ];
    Ok((headers, Body::from_stream(chunks)).into_response())
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Deleting {
    /// Delete a folder with all that it holds.
    recursive: Option<bool>,
}

/// Delete a file or a folder
#[utoipa::path(delete, path = "/v1/files/{*path}", params(("path" = String, Path), Deleting), responses((status = NO_CONTENT)))]
pub async fn delete_file(
    Extension(caller): Extension<Caller>,
    Path(path): Path<String>,
    Query(Deleting { recursive }): Query<Deleting>,
) -> Result<StatusCode> {
    caller
        .blocking(move |caller| match delete(&own_folder(&caller.tenant, &path)?, &path, recursive == Some(true)) {
            Ok(()) => Ok(StatusCode::NO_CONTENT),
            Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => {
                Err(cannot("delete", &path, &error).hint("to delete all that it holds, add ?recursive=true"))
            }
            Err(error) => Err(cannot("delete", &path, &error)),
        })
        .await
}

fn delete(folder: &Dir, path: &str, recursive: bool) -> io::Result<()> {
    match folder.symlink_metadata(path)?.is_dir() {
        true if recursive => folder.remove_dir_all(path),
        true => folder.remove_dir(path),
        false => folder.remove_file(path),
    }
}
