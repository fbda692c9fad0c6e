//! A path that a client names, and what can go wrong with it.

use super::refusal::{Refusal, Result};
use crate::Tenant;
use anyhow::Context;
use axum::http::StatusCode;
use cap_std::{ambient_authority, fs::Dir};
use std::io::{self, ErrorKind};
use weir_storage::{MOST_DEPTH, Space};

const LONGEST_PATH: usize = 1024;

pub fn check(path: &str) -> Result<()> {
    let is_plain = |name: &str| !matches!(name, "" | "." | "..") && !name.contains(char::is_control);
    if path.len() <= LONGEST_PATH && path.split('/').count() <= MOST_DEPTH && path.split('/').all(is_plain) {
        return Ok(());
    }
    let rule =
        format!("a path is up to {MOST_DEPTH} names and {LONGEST_PATH} bytes, and no name is empty, `.` or `..`");
    Err(Refusal::new(StatusCode::BAD_REQUEST, rule))
}

/// For reading: the tenant's own files, and its mounts.
pub fn space(tenant: &Tenant) -> Result<Space> {
    Ok(Space::open(&tenant.files(), &tenant.mounts).context("cannot open a tenant's files")?)
}

/// For changing `path`: the tenant's own folder, which no path or link can lead out of.
pub fn own_folder(tenant: &Tenant, path: &str) -> Result<Dir> {
    check(path)?;
    // No mount is opened for this, since one may hang.
    if let Some(mount) = tenant.mounts.iter().find(|mount| path.split('/').next() == Some(&mount.name)) {
        let limit = if mount.read_only { "which is read-only" } else { "which only scripts can write to" };
        return Err(Refusal::new(StatusCode::FORBIDDEN, format!("`{}` is a mount, {limit}", mount.name)));
    }
    Ok(Dir::open_ambient_dir(tenant.files(), ambient_authority()).context("cannot open a tenant's files")?)
}

pub fn cannot(verb: &str, path: &str, error: &io::Error) -> Refusal {
    let status = match error.kind() {
        ErrorKind::NotFound => StatusCode::NOT_FOUND,
        ErrorKind::NotADirectory if verb != "write" => StatusCode::NOT_FOUND,
        ErrorKind::NotADirectory | ErrorKind::IsADirectory | ErrorKind::AlreadyExists => StatusCode::CONFLICT,
        ErrorKind::DirectoryNotEmpty => StatusCode::CONFLICT,
        ErrorKind::InvalidFilename | ErrorKind::InvalidInput => StatusCode::BAD_REQUEST,
        ErrorKind::PermissionDenied => StatusCode::FORBIDDEN,
        _ if weir_storage::is_refusal(error) => StatusCode::FORBIDDEN,
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => StatusCode::INSUFFICIENT_STORAGE,
        _ => StatusCode::BAD_GATEWAY,
    };
    Refusal::new(status, format!("cannot {verb} {path}: {}", weir_storage::cause(error)))
}
