//! A worker that a request waits for. It stops when its client has gone.

use super::{
    Caller,
    refusal::{Refusal, Result},
};
use crate::{
    job::WRONG,
    process::{Process, Seen},
    worker::Task,
};
use anyhow::Context;
use axum::{
    body::Body,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use std::{io, time::Duration};
use tokio::{process::ChildStdout, task::JoinHandle};
use tokio_util::{io::ReaderStream, sync::DropGuard};

/// How long a request waits for the tenant's earlier ones, and for memory.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// For any task but a download, which may take as long as a job.
const LONGEST_LOOK: Duration = Duration::from_secs(60);

pub struct Errand {
    answer: ReaderStream<ChildStdout>,
    watcher: JoinHandle<Seen>,
    _stop: DropGuard,
}

impl Errand {
    pub async fn start(caller: &Caller, task: Task) -> Result<Errand> {
        let (caller, timeout) = (caller.clone(), caller.tenant.quotas.timeout());
        let (lane, time) = match task {
            Task::Export(..) => (caller.account.downloads.clone(), timeout),
            _ => (caller.account.looks.clone(), timeout.min(LONGEST_LOOK)),
        };
        let admission = async { (lane.acquire_owned().await, caller.server.scheduler.admit(&caller.tenant).await) };
        let (place, slot) = tokio::time::timeout(LONGEST_WAIT, admission).await.map_err(|_| {
            Refusal::new(StatusCode::TOO_MANY_REQUESTS, "the tenant's other work has left no room for this")
        })?;
        let process = Process::start(&caller.server, &caller.account, slot, task, time).await;
        let mut process = process.context("cannot start a worker")?;
        let (answer, cancel) = (process.stdout(), caller.account.removed.child_token());
        let _stop = cancel.clone().drop_guard();
        let watcher = tokio::spawn(async move {
            let (seen, _place) = (Mutex::default(), place);
            process.watch(&caller.server, &cancel, &seen).await;
            seen.into_inner()
        });
        Ok(Errand { answer: ReaderStream::with_capacity(answer, 64 << 10), watcher, _stop })
    }

    pub async fn end(&mut self) -> Result<Seen> {
        Ok((&mut self.watcher).await.context("a worker was lost")?)
    }

    /// What the worker prints. A failure before the first byte is a refusal, and a later one breaks the connection.
    pub async fn into_body(mut self) -> Result<Body> {
        let Some(first) = self.answer.next().await else {
            let Seen { summary, may_pass, .. } = self.end().await?;
            let status = match summary.exit_status {
                Some(WRONG) => StatusCode::BAD_REQUEST,
                _ if may_pass => StatusCode::BAD_GATEWAY,
                _ => StatusCode::UNPROCESSABLE_ENTITY,
            };
            return summary.error.map_or(Ok(Body::empty()), |error| Err(Refusal::of(status, error)));
        };
        let rest = stream::try_unfold(self, async |mut errand| match errand.answer.next().await {
            Some(chunk) => chunk.map(|chunk| Some((chunk, errand))),
            None if errand.end().await.is_ok_and(|seen| seen.summary.error.is_none()) => Ok(None),
            None => Err(io::Error::other("the worker failed")),
        });
        Ok(Body::from_stream(stream::iter([first]).chain(rest)))
    }
}

/// For a task whose worker prints JSON.
pub async fn ask(caller: &Caller, task: Task) -> Result<Response> {
    let body = Errand::start(caller, task).await?.into_body().await?;
    Ok(([(header::CONTENT_TYPE, "application/json")], body).into_response())
}
