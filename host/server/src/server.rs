//! The server's state, its start and its end.

use crate::{
    Database, Tenant,
    audit::Audit,
    http::{self, Listener},
    metrics::Metrics,
    process, queue,
    scheduler::{Scheduler, TICK},
    tenant::{Account, TenantId},
    upkeep, warn,
};
use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use std::{collections::HashMap, fs::File, net::SocketAddr, path::PathBuf, sync::Arc, time::Duration};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

pub struct Options {
    pub data: PathBuf,
    pub listen: SocketAddr,
    /// The PEM files of the certificate chain and of its key.
    pub tls: Option<(PathBuf, PathBuf)>,
    pub behind_proxy: bool,
    pub audit_log: Option<PathBuf>,
    /// Bytes, for all workers together.
    pub memory: u64,
    /// How long running jobs may go on once the server is told to stop.
    pub drain: Duration,
    pub tenant_metrics: bool,
}

pub struct Server {
    /// Every request finds its token here, so only short reads may use it.
    pub database: Database,
    pub scheduler: Arc<Scheduler>,
    pub audit: Audit,
    pub metrics: Metrics,
    pub kernel_cache: PathBuf,
    /// No job is accepted or started any more.
    pub draining: CancellationToken,
    /// Every worker must stop.
    pub halt: CancellationToken,
    accounts: Mutex<HashMap<TenantId, Arc<Account>>>,
}

impl Server {
    /// Takes a tenant as the database has just given it.
    pub fn account(&self, tenant: Tenant) -> Arc<Account> {
        let mut accounts = self.accounts.lock();
        let account = accounts.entry(tenant.id).or_insert_with(|| Account::new(tenant.clone(), &self.database).into());
        account.refresh(tenant);
        account.clone()
    }

    pub fn accounts(&self) -> Vec<Arc<Account>> {
        self.accounts.lock().values().cloned().collect()
    }

    /// Stops the work of a tenant that the database no longer has.
    pub fn close_account(&self, tenant: TenantId) {
        self.accounts.lock().remove(&tenant).inspect(|account| account.removed.cancel());
    }

    async fn until_no_job_runs(&self) {
        while self.accounts().iter().any(|account| account.load().1 > 0) {
            tokio::time::sleep(TICK).await;
        }
    }
}

/// Returns once it has been told to stop, and has drained.
pub fn serve(options: &Options) -> Result<()> {
    ensure!(cfg!(target_os = "linux"), "the server needs Linux, to hold jobs to their quotas");
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files })?;
    let runtime = tokio::runtime::Runtime::new()?;
    let served = runtime.block_on(run(options));
    // A thread may be waiting for a store that does not answer.
    runtime.shutdown_background();
    served
}

async fn run(options: &Options) -> Result<()> {
    let listener = Listener::bind(options).await?;
    let database = Database::open(&options.data)?;
    let alone = File::open(database.data())?;
    alone.try_lock().ok().with_context(|| format!("another server is using {}", options.data.display()))?;
    let server = Arc::new(Server {
        scheduler: Scheduler::new(options.memory),
        audit: Audit::new(options.audit_log.as_deref())?,
        metrics: Metrics::new(options.tenant_metrics),
        kernel_cache: std::env::var_os("WEIR_CACHE").map_or_else(|| database.data().join("cache"), Into::into),
        draining: CancellationToken::new(),
        halt: CancellationToken::new(),
        accounts: Mutex::default(),
        database,
    });
    process::warm(&server.kernel_cache).await.context("cannot run a script")?;
    let key = options.tls.as_ref().map(|(_, key)| key);
    let private = [
        ("the audit log", options.audit_log.as_ref()),
        ("the TLS key", key),
        ("the cache", Some(&server.kernel_cache)),
    ];
    server.database.keep_from_mounts(private.into_iter().filter_map(|(what, path)| Some((what, path?.as_path()))))?;
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let mut told_to_stop = async || tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} };
    for tenant in server.database.tenants()? {
        upkeep::prepare_folders(&tenant).unwrap_or_else(warn);
        queue::recover(&server, &server.account(tenant))?;
    }
    tokio::spawn(upkeep::forever(server.clone()));
    eprintln!("listening on {}", listener.url());

    let drained = async {
        told_to_stop().await;
        server.draining.cancel();
        tokio::select! {
            _ = tokio::time::timeout(options.drain, server.until_no_job_runs()) => {}
            () = told_to_stop() => {}
        }
        server.halt.cancel();
        server.until_no_job_runs().await;
    };
    listener.serve(http::routes(server.clone()), drained).await
}
