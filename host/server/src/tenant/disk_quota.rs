//! How much disk a tenant takes.
//!
//! Measuring that means listing all of its files, so writers only add to an estimate that is never too low. It is
//! measured when the estimate passes the quota.

use super::pace::Pace;
use crate::{
    Database, Tenant, blocking,
    usage::{BLOCK, nameless_bytes},
    warn,
};
use anyhow::Result;
use cap_std::{
    ambient_authority,
    fs::{Dir, DirEntry},
};
use parking_lot::Mutex;
use rustix::process::Pid;
use std::{
    collections::HashSet,
    io,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

/// An estimate that is past any quota.
const UNKNOWN: u64 = 1 << 62;

pub struct DiskQuota {
    database: Arc<Database>,
    pace: Arc<Pace>,
    /// The estimate is the last measure, and what has been added since that began.
    measured: AtomicU64,
    added: AtomicU64,
    measuring: Arc<tokio::sync::Mutex<()>>,
    pub workers: Mutex<HashSet<Pid>>,
}

impl DiskQuota {
    pub fn new(database: Arc<Database>, pace: Arc<Pace>) -> Arc<DiskQuota> {
        let (added, measuring, workers) = Default::default();
        Arc::new(DiskQuota { database, pace, measured: UNKNOWN.into(), added, measuring, workers })
    }

    /// Call it after the write.
    pub fn add(&self, bytes: u64) {
        self.added.fetch_add(bytes, Relaxed);
    }

    /// For when something was written that nobody counted.
    pub fn doubt(&self) {
        self.measured.store(UNKNOWN, Relaxed);
    }

    pub fn surely_has_room(&self, tenant: &Tenant, more: u64) -> bool {
        (self.measured.load(Relaxed) + self.added.load(Relaxed)).saturating_add(more) <= tenant.quotas.disk
    }

    pub async fn has_room(self: &Arc<DiskQuota>, tenant: &Tenant, more: u64) -> bool {
        let fits = |used: u64| used.saturating_add(more) <= tenant.quotas.disk;
        if self.surely_has_room(tenant, more) || fits(self.measure(tenant).await) {
            return true;
        }
        // The tenant has no other way to free what its compiled functions take.
        let cache = tenant.cache();
        blocking(move || std::fs::remove_dir_all(cache)).await.is_ok() && fits(self.measure(tenant).await)
    }

    /// A tenant that is a little past its quota can still submit the job that drops a table.
    pub async fn has_room_for_a_job(self: &Arc<DiskQuota>, tenant: &Tenant, more: u64) -> bool {
        let mut lenient = tenant.clone();
        lenient.quotas.disk += (tenant.quotas.disk / 8).min(256 << 20);
        self.has_room(&lenient, more).await
    }

    /// What cannot be measured counts as too much.
    pub async fn measure(self: &Arc<DiskQuota>, tenant: &Tenant) -> u64 {
        self.pace.wait().await;
        let (disk, tenant, alone) = (self.clone(), tenant.clone(), self.measuring.clone().lock_owned().await);
        blocking(move || {
            let (added, _alone) = (disk.added.load(Relaxed), alone);
            let measured = disk.pace.charge(|| disk.count(&tenant)).inspect_err(|error| warn(error)).unwrap_or(UNKNOWN);
            disk.measured.store(measured, Relaxed);
            disk.added.fetch_sub(added, Relaxed);
            measured
        })
        .await
    }

    fn count(&self, tenant: &Tenant) -> Result<u64> {
        let workers = self.workers.lock().clone();
        let nameless: u64 = workers.into_iter().map(nameless_bytes).sum();
        Ok(nameless + bytes_below(&tenant.folder)? + self.database.bytes_of_jobs(tenant)?)
    }
}

/// Deletes, on its way, the unfinished outputs of workers that were killed.
fn bytes_below(folder: &Path) -> io::Result<u64> {
    let (mut open, mut bytes) = (vec![Dir::open_ambient_dir(folder, ambient_authority())?.entries()?], 0);
    while let Some(entries) = open.last_mut() {
        let Some(entry) = entries.next() else {
            open.pop();
            continue;
        };
        let size = entry.and_then(|entry| {
            let metadata = entry.metadata()?;
            if delete_if_abandoned(&entry, metadata.is_dir()).is_some() {
                return Ok(0);
            } else if metadata.is_dir() {
                open.push(entry.open_dir()?.entries()?);
            }
            Ok(metadata.len().max(BLOCK))
        });
        bytes += size.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(0) } else { Err(error) })?;
    }
    Ok(bytes)
}

/// Storage holds a lock on each unfinished output for as long as its run lives.
fn delete_if_abandoned(entry: &DirEntry, is_folder: bool) -> Option<()> {
    entry.file_name().to_str().filter(|name| weir_storage::is_unfinished_name(name))?;
    let _locked = Some(entry.open().ok()?.into_std()).filter(|file| file.try_lock().is_ok())?;
    if is_folder { entry.open_dir().ok()?.remove_open_dir_all() } else { entry.remove_file() }.ok()
}
