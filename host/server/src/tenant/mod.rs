//! A tenant, as the operator has set it up. Its `account` holds what it has under way.

mod account;
mod disk_quota;
mod pace;

pub use account::{Account, REQUESTS_AT_ONCE};

use crate::private_folder;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::Duration,
};
use utoipa::ToSchema;
use weir_storage::Mount;

/// No later tenant has it again, even under the same name.
pub type TenantId = i64;

#[derive(Clone, Debug)]
pub struct Tenant {
    pub id: TenantId,
    pub name: String,
    pub quotas: Quotas,
    pub mounts: Vec<Mount>,
    /// Holds all that it has on disk.
    pub folder: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Quotas {
    /// Bytes, for all of its work together.
    pub memory: u64,
    /// Threads for a job, and cores for all of its work together.
    pub threads: usize,
    /// Bytes, for its files, tables, results, scratch files and compiled functions.
    pub disk: u64,
    /// Bytes in one upload.
    pub upload: u64,
    /// Jobs that are queued or running.
    pub jobs: usize,
    /// Jobs that run at once.
    pub running: usize,
    /// How long a job may run.
    pub timeout_seconds: u64,
    /// How long a job and its results are kept once it has ended.
    pub keep_seconds: u64,
}

/// What a tenant's jobs have taken since it was added.
#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct Used {
    pub jobs: u64,
    pub cpu_seconds: f64,
    pub bytes_read: u64,
}

impl Default for Quotas {
    fn default() -> Quotas {
        Quotas {
            memory: 2 << 30,
            threads: crate::scheduler::cores().min(4),
            disk: 10 << 30,
            upload: 1 << 30,
            jobs: 64,
            running: 4,
            timeout_seconds: 3600,
            keep_seconds: 7 * 24 * 3600,
        }
    }
}

impl Quotas {
    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds)
    }

    pub(crate) fn keep(&self) -> Duration {
        Duration::from_secs(self.keep_seconds)
    }
}

impl Tenant {
    pub(crate) fn folder_in(data: &Path, name: &str, id: TenantId) -> PathBuf {
        data.join("tenants").join(format!("{name}.{id}"))
    }

    pub(crate) fn make_folders(&self) -> Result<()> {
        let make =
            |folder: PathBuf| private_folder(&folder).with_context(|| format!("cannot make {}", folder.display()));
        make(self.files()).and_then(|()| make(self.scratch()))
    }

    /// Keeps `purge` waiting for as long as the file is open.
    pub(crate) fn hold_folder(&self) -> io::Result<File> {
        let folder = File::open(&self.folder)?;
        folder.try_lock_shared()?;
        Ok(folder)
    }

    /// Deletes all that a removed tenant has on disk, once a running server has stopped its workers.
    pub fn purge(&self) -> io::Result<()> {
        let folder = File::open(&self.folder)?;
        folder.lock()?;
        fs::remove_dir_all(&self.folder)
    }

    /// The only one of its folders that its paths can name.
    pub fn files(&self) -> PathBuf {
        self.folder.join("files")
    }

    pub(crate) fn cache(&self) -> PathBuf {
        self.folder.join("cache")
    }

    pub(crate) fn scratch(&self) -> PathBuf {
        self.folder.join("scratch")
    }

    pub(crate) fn results(&self, job: &str) -> PathBuf {
        self.folder.join("results").join(job)
    }
}
