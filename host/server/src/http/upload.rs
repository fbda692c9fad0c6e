//! Taking a file. It appears whole or not at all.

use super::{
    Caller,
    incoming::Incoming,
    paths::{cannot, own_folder},
    refusal::{Refusal, Result},
};
use crate::{Problem, usage::BLOCK};
use axum::{Extension, Json, body::Body, extract::Path, http::StatusCode};
use cap_std::{ambient_authority, fs::Dir};
use serde::Serialize;
use std::io;
use tempfile::{NamedTempFile, TempPath};
use tokio::{fs::File, io::AsyncWriteExt};
use utoipa::ToSchema;

/// Other tenants' commits wait behind what an upload has left unwritten, so it leaves no more than this.
const SYNC_EVERY: u64 = 4 << 20;

#[derive(Serialize, ToSchema)]
pub struct Uploaded {
    path: String,
    size: u64,
}

#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
pub struct Content(#[expect(dead_code, reason = "it only describes a body")] Vec<u8>);

/// Upload a file, making its folders and replacing an older one
#[utoipa::path(
    put,
    path = "/v1/files/{*path}",
    params(("path" = String, Path)),
    request_body(content = Content, content_type = "application/octet-stream"),
    responses(
        (status = CREATED, body = Uploaded),
        (status = PAYLOAD_TOO_LARGE, body = Refusal, description = "It is past the quota for an upload, or for disk"),
    )
)]
pub async fn upload_file(
    Extension(caller): Extension<Caller>,
    Path(path): Path<String>,
    body: Body,
) -> Result<(StatusCode, Json<Uploaded>)> {
    let mut incoming = Incoming::new(body, caller.tenant.quotas.upload, "an upload");
    let folder = own_folder(&caller.tenant, &path)?;
    incoming.check_size()?;
    let _place = caller.account.uploads.acquire().await;
    let folders = BLOCK * path.split('/').count() as u64;
    need_room(&caller, incoming.announced.saturating_add(folders)).await?;
    let (received, target) = (receive(&caller, &mut incoming, &path).await?, path.clone());
    caller
        .blocking(move |_| move_into(&folder, &received, &target))
        .await
        .map_err(|error| cannot("write", &path, &error))?;
    caller.account.disk.add(folders);
    Ok((StatusCode::CREATED, Json(Uploaded { path, size: incoming.received })))
}

async fn need_room(caller: &Caller, more: u64) -> Result<()> {
    let has_room = caller.account.disk.has_room(&caller.tenant, more).await;
    has_room
        .then_some(())
        .ok_or_else(|| Refusal::of(StatusCode::PAYLOAD_TOO_LARGE, Problem::disk_full(caller.tenant.quotas.disk)))
}

async fn receive(caller: &Caller, incoming: &mut Incoming, path: &str) -> Result<TempPath> {
    let unwritable = |error| cannot("write", path, &error);
    let (file, name) = NamedTempFile::new_in(caller.tenant.scratch()).map_err(unwritable)?.into_parts();
    let (mut file, mut synced) = (File::from(file), 0);
    while let Some(chunk) = incoming.next().await? {
        file.write_all(&chunk).await.map_err(unwritable)?;
        file.flush().await.map_err(unwritable)?;
        caller.account.disk.add(chunk.len() as u64);
        need_room(caller, 0).await?;
        caller.account.pace.wait().await;
        if incoming.received - synced >= SYNC_EVERY {
            file.sync_data().await.map_err(unwritable)?;
            synced = incoming.received;
        }
    }
    file.sync_data().await.map(|()| name).map_err(unwritable)
}

fn move_into(folder: &Dir, received: &TempPath, path: &str) -> io::Result<()> {
    let (scratch, name) = received.parent().zip(received.file_name()).expect("it is a file in a folder");
    let parent = path.rsplit_once('/').map_or(".", |(parent, _)| parent);
    folder.create_dir_all(parent)?;
    Dir::open_ambient_dir(scratch, ambient_authority())?.rename(name, folder, path)?;
    folder.open(parent)?.sync_all()
}
