//! What a tenant has under way.

use super::{Tenant, disk_quota::DiskQuota, pace::Pace};
use crate::{Database, queue::LiveJob};
use parking_lot::Mutex;
use std::sync::Arc;
use tokio::sync::{Notify, Semaphore};
use tokio_util::sync::CancellationToken;

/// More are refused.
pub const REQUESTS_AT_ONCE: usize = 32;
/// More of these wait.
const UPLOADS_AT_ONCE: usize = 4;
const LOOKS_AT_ONCE: usize = 2;
const DOWNLOADS_AT_ONCE: usize = 2;

pub struct Account {
    tenant: Mutex<Arc<Tenant>>,
    /// So that no tenant's reads hold up another's.
    pub database: Arc<Database>,
    pub pace: Arc<Pace>,
    pub disk: Arc<DiskQuota>,
    /// The jobs that have not ended, oldest first. The first few may run.
    pub jobs: Mutex<Vec<Arc<LiveJob>>>,
    /// A job has ended, or the quotas may have changed.
    pub changed: Notify,
    pub removed: CancellationToken,
    pub requests: Arc<Semaphore>,
    pub uploads: Semaphore,
    /// Checks, descriptions and pages of results.
    pub looks: Arc<Semaphore>,
    pub downloads: Arc<Semaphore>,
}

impl Account {
    pub fn new(tenant: Tenant, database: &Database) -> Account {
        let (database, pace) = (Arc::new(database.with_own_reader()), Arc::new(Pace::new()));
        Account {
            tenant: Mutex::new(tenant.into()),
            disk: DiskQuota::new(database.clone(), pace.clone()),
            database,
            pace,
            jobs: Mutex::default(),
            changed: Notify::new(),
            removed: CancellationToken::new(),
            requests: Semaphore::new(REQUESTS_AT_ONCE).into(),
            uploads: Semaphore::new(UPLOADS_AT_ONCE),
            looks: Semaphore::new(LOOKS_AT_ONCE).into(),
            downloads: Semaphore::new(DOWNLOADS_AT_ONCE).into(),
        }
    }

    pub fn tenant(&self) -> Arc<Tenant> {
        self.tenant.lock().clone()
    }

    /// Takes what the database now says of the tenant.
    pub fn refresh(&self, tenant: Tenant) {
        let running = tenant.quotas.running;
        if std::mem::replace(&mut *self.tenant.lock(), tenant.into()).quotas.running != running {
            self.changed.notify_waiters();
        }
    }

    pub fn live_job(&self, id: &str) -> Option<Arc<LiveJob>> {
        self.jobs.lock().iter().find(|job| job.id == id).cloned()
    }

    /// How many jobs are queued, and how many are running.
    pub fn load(&self) -> (usize, usize) {
        let jobs = self.jobs.lock();
        let running = jobs.iter().filter(|job| job.has_started()).count();
        (jobs.len() - running, running)
    }
}
