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
use std::{
    io::{self, Write},
    sync::Arc,
    thread,
    time::Instant,
};
use tempfile::NamedTempFile;
use utoipa::ToSchema;
use weir_storage::{MOST_UNWRITTEN, sync_if_due};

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
        .blocking(move |_| move_into(&folder, received.file().path(), &target))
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

/// Deleting a large file can take a second, which must not be spent on a thread that answers requests.
struct Unfinished(Option<NamedTempFile>);

impl Unfinished {
    fn file(&self) -> &NamedTempFile {
        self.0.as_ref().expect("it is taken only to be dropped")
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        let file = self.0.take();
        tokio::task::spawn_blocking(move || file.map(delete_gently));
    }
}

/// Freeing all of a large file's blocks at once keeps the disk from other tenants' commits.
fn delete_gently(file: NamedTempFile) -> io::Result<()> {
    let (file, name) = file.into_parts();
    // This fails if the file has been moved into place.
    name.close()?;
    for step in (0..file.metadata()?.len() / MOST_UNWRITTEN).rev() {
        let began = Instant::now();
        file.set_len(step * MOST_UNWRITTEN)?;
        thread::sleep(3 * began.elapsed());
    }
    Ok(())
}

async fn receive(caller: &Caller, incoming: &mut Incoming, path: &str) -> Result<Arc<Unfinished>> {
    let unwritable = |error| cannot("write", path, &error);
    let file = NamedTempFile::new_in(caller.tenant.scratch()).map_err(unwritable)?;
    let received = Arc::new(Unfinished(Some(file)));
    while let Some(chunk) = incoming.next().await? {
        let (received, len, end) = (received.clone(), chunk.len() as u64, incoming.received);
        let write = move |caller: &Caller| {
            let mut file = received.file().as_file();
            file.write_all(&chunk)?;
            caller.account.pace.charge_by_the_clock(|| sync_if_due(file, end - len..end))
        };
        caller.blocking(write).await.map_err(unwritable)?;
        caller.account.disk.add(len);
        need_room(caller, 0).await?;
        caller.account.pace.wait().await;
    }
    caller.blocking(move |_| received.file().as_file().sync_data().map(|()| received)).await.map_err(unwritable)
}

fn move_into(folder: &Dir, received: &std::path::Path, path: &str) -> io::Result<()> {
    let (scratch, name) = received.parent().zip(received.file_name()).expect("it is a file in a folder");
    let parent = path.rsplit_once('/').map_or(".", |(parent, _)| parent);
    folder.create_dir_all(parent)?;
    Dir::open_ambient_dir(scratch, ambient_authority())?.rename(name, folder, path)?;
    folder.open(parent)?.sync_all()
}
