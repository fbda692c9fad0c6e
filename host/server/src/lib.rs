//! Serves many tenants over HTTP.
//!
//! This process never parses a script or reads a record. `http` takes requests, and `database` remembers tenants and
//! jobs. All else is done by a `worker`: a child process for one task of one tenant, which `process` holds to that
//! tenant's quotas and `scheduler` gives its share of the machine.

mod audit;
mod console;
mod database;
mod format;
mod http;
mod job;
mod metrics;
mod problem;
mod process;
mod queue;
mod scheduler;
mod server;
mod tenant;
mod upkeep;
mod usage;
mod worker;

pub use database::Database;
pub use format::Format;
pub use job::{Column, Job, LogKind, LogLine, Output, Printed, PrintedKind, Progress, Request, State, Summary};
pub use problem::{Place, Problem};
pub use server::{Options, serve};
pub use tenant::{Quotas, Tenant, Used};
pub use upkeep::SENT_PREFIX;
pub use worker::work_from_standard_input;

/// Runs what waits for a disk or a store away from the threads that answer requests. It goes on if its caller is dropped.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(done) => done,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        Err(Err(_shutting_down)) => std::future::pending().await,
    }
}

/// Tells the operator, and no tenant, of a fault in the server itself.
fn warn(error: impl std::fmt::Display) {
    use std::io::Write;
    let _ = writeln!(std::io::stderr(), "warning: {error:#}");
}

fn private_folder(path: &std::path::Path) -> std::io::Result<()> {
    use std::os::unix::fs::DirBuilderExt;
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

fn random_hex<const BYTES: usize>() -> String {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).expect("the system has random numbers");
    hex::encode(bytes)
}
