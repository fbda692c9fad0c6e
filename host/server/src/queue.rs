//! A job's life: it waits for its turn, runs once, and is kept for a while.

use crate::{
    Problem, State, Tenant, blocking,
    job::FAILED,
    process::{Process, Seen, Stop},
    scheduler::Slot,
    server::Server,
    tenant::Account,
    warn,
    worker::Task,
};
use anyhow::{Context, Result};
use parking_lot::Mutex;
use serde_json::json;
use std::{
    fs, io,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};
use tokio_util::sync::CancellationToken;

/// A job that has not ended.
pub struct LiveJob {
    pub id: String,
    pub seen: Mutex<Seen>,
    pub cancel: CancellationToken,
    /// Set once the database has its end.
    pub ended: CancellationToken,
    started: OnceLock<Instant>,
}

impl LiveJob {
    pub fn has_started(&self) -> bool {
        self.started.get().is_some()
    }
}

/// Takes a job that the database has as queued.
pub fn enqueue(server: &Arc<Server>, account: &Arc<Account>, id: String) {
    let (seen, ended, started) = Default::default();
    let job = Arc::new(LiveJob { id, seen, cancel: account.removed.child_token(), ended, started });
    account.jobs.lock().push(job.clone());
    tokio::spawn(live(server.clone(), account.clone(), job));
}

/// Takes up what the last server left. A job that was running may have inserted rows, so it is not run again.
pub fn recover(server: &Arc<Server>, account: &Arc<Account>) -> Result<()> {
    let tenant = account.tenant();
    for (id, state) in server.database.unended_jobs(&tenant)? {
        if state == State::Queued {
            enqueue(server, account, id);
            continue;
        }
        let (mut seen, (exit_status, problem)) = (Seen::default(), Stop::Shutdown.explain(&tenant));
        seen.summary.fail(exit_status, problem);
        // Which of them were whole is not known.
        delete_results(&tenant, &id).unwrap_or_else(warn);
        record_end(server, &tenant, &id, &seen, Duration::ZERO)?;
    }
    Ok(())
}

async fn live(server: Arc<Server>, account: Arc<Account>, job: Arc<LiveJob>) {
    let slot = tokio::select! {
        biased;
        () = job.cancel.cancelled() => None,
        slot = turn(&server, &account, &job) => Some(slot),
    };
    let failure = match slot {
        None => Some(Stop::Cancelled.explain(&account.tenant())),
        Some(slot) => run(&server, &account, &job, slot).await.err().map(|error| {
            warn(error.context(format!("cannot start job {}", job.id)));
            (FAILED, Problem::new("the server could not start the job"))
        }),
    };
    let (mut seen, tenant) = (job.seen.lock().clone(), account.tenant());
    if let Some((exit_status, problem)) = failure {
        seen.summary.fail(exit_status, problem);
    }
    let (id, time) = (job.id.clone(), job.started.get().map_or(Duration::ZERO, Instant::elapsed));
    blocking(move || {
        // The disk may be full for a while. Until its end is recorded, the job is still running to its client.
        while let Err(error) = record_end(&server, &tenant, &id, &seen, time) {
            warn(error.context(format!("cannot record the end of job {id}")));
            std::thread::sleep(Duration::from_secs(5));
        }
    })
    .await;
    account.jobs.lock().retain(|other| other.id != job.id);
    account.changed.notify_waiters();
    job.ended.cancel();
}

async fn turn(server: &Server, account: &Account, job: &LiveJob) -> Slot {
    loop {
        let (changed, running) = (account.changed.notified(), account.tenant().quotas.running);
        if account.jobs.lock().iter().take(running).any(|other| other.id == job.id) {
            let slot = server.scheduler.admit(&account.tenant()).await;
            // Otherwise it stays queued, for the next server.
            if !server.draining.is_cancelled() {
                return slot;
            }
        }
        changed.await;
    }
}

async fn run(server: &Arc<Server>, account: &Arc<Account>, job: &LiveJob, slot: Slot) -> Result<()> {
    job.started.get_or_init(Instant::now);
    let (database, id, tenant) = (account.database.clone(), job.id.clone(), account.tenant());
    let request = blocking(move || database.start_job(&id).and_then(|()| database.request(&id))).await?;
    let task = Task::Run(request.context("its tenant was removed")?, tenant.results(&job.id));
    let process = Process::start(server, account, slot, task, tenant.quotas.timeout()).await?;
    process.watch(server, &job.cancel, &job.seen).await;
    Ok(())
}

fn record_end(server: &Server, tenant: &Tenant, id: &str, seen: &Seen, time: Duration) -> Result<()> {
    let Seen { summary, output, .. } = seen;
    if summary.state() != State::Succeeded {
        // It may have been in the middle of a result.
        let _ = fs::remove_file(tenant.results(id).join((output.results.len() + 1).to_string()));
    }
    server.database.end_job(tenant, id, summary, output)?;
    server.metrics.job_ended(tenant, summary, time);
    let (state, cpu_seconds, bytes_read) = (summary.state(), summary.cpu_seconds, summary.bytes_read);
    let details = json!({"job": id, "state": state, "cpu_seconds": cpu_seconds, "bytes_read": bytes_read});
    server.audit.record("job_ended", Some(tenant), details);
    Ok(())
}

/// Deletes jobs that have ended, with their results.
pub fn delete(server: &Server, tenant: &Tenant, ids: &[String]) -> Result<()> {
    ids.iter().try_for_each(|id| delete_results(tenant, id))?;
    server.database.delete_jobs(ids)
}

fn delete_results(tenant: &Tenant, id: &str) -> io::Result<()> {
    match fs::remove_dir_all(tenant.results(id)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}
