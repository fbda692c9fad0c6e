//! What the server does unasked: it follows `weir tenant`, and deletes what has expired or was left behind.

use crate::{Tenant, blocking, queue, server::Server, tenant::Account, warn};
use anyhow::{Context, Result};
use cap_std::{ambient_authority, fs::Dir, time::SystemTime};
use std::{fs, io, sync::Arc, time::Duration};

const EVERY: Duration = Duration::from_secs(1);
const ROUNDS_A_SWEEP: usize = 600;
/// How the folders begin in which `weir run --server` puts a script's files, and how long a killed client's stay.
pub const SENT_PREFIX: &str = ".sent-";
const SENT_KEPT_FOR: Duration = Duration::from_secs(3600);

pub async fn forever(server: Arc<Server>) {
    for number in (0..ROUNDS_A_SWEEP).cycle() {
        let server = server.clone();
        blocking(move || round(&server, number == 0)).await.unwrap_or_else(warn);
        tokio::time::sleep(EVERY).await;
    }
}

fn round(server: &Server, sweeps: bool) -> Result<()> {
    // In this order, a tenant that is added meanwhile is not taken for a removed one.
    let (accounts, tenants) = (server.accounts(), server.database.tenants()?);
    let ids = accounts.iter().map(|account| account.tenant().id);
    ids.filter(|&id| tenants.iter().all(|tenant| tenant.id != id)).for_each(|id| server.close_account(id));
    for account in tenants.into_iter().map(|tenant| server.account(tenant)).collect::<Vec<_>>() {
        tidy(server, &account, sweeps)
            .with_context(|| format!("cannot tidy `{}`", account.tenant().name))
            .unwrap_or_else(warn);
    }
    Ok(())
}

fn tidy(server: &Server, account: &Account, sweeps: bool) -> Result<()> {
    let tenant = account.tenant();
    let expired = server.database.expired_jobs(&tenant)?;
    if !expired.is_empty() {
        queue::delete(server, &tenant, &expired)?;
    }
    if sweeps && account.load() == (0, 0) {
        // The folder is the tenant's, and may change meanwhile.
        let _ = delete_old_sent_files(&tenant);
    }
    Ok(())
}

fn delete_old_sent_files(tenant: &Tenant) -> io::Result<()> {
    let files = Dir::open_ambient_dir(tenant.files(), ambient_authority())?;
    for entry in files.entries()? {
        let entry = entry?;
        let is_old = |time: SystemTime| time.into_std().elapsed().is_ok_and(|age| age > SENT_KEPT_FOR);
        if entry.file_name().to_string_lossy().starts_with(SENT_PREFIX) && is_old(entry.metadata()?.modified()?) {
            files.remove_dir_all(entry.file_name())?;
        }
    }
    Ok(())
}

/// Deletes the uploads that the last server did not finish. A backup may have lost the folders that were empty.
pub fn prepare_folders(tenant: &Tenant) -> Result<()> {
    tenant.make_folders()?;
    let clear = || fs::read_dir(tenant.scratch())?.try_for_each(|entry| fs::remove_file(entry?.path()));
    clear().with_context(|| format!("cannot clear {}", tenant.scratch().display()))
}
