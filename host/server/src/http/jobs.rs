//! Submitting, following and cancelling jobs.

use super::{
    Caller,
    errand::Errand,
    incoming::read_request,
    refusal::{Refusal, Result},
};
use crate::{Job, Problem, Request, database::Added, job::WRONG, queue, usage::BLOCK, worker::Task};
use axum::{
    Extension, Json,
    body::Body,
    extract::{Path, Query},
    http::{HeaderMap, StatusCode},
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::time::Duration;
use tokio::time::timeout;
use utoipa::{IntoParams, ToSchema};

/// A script whose check takes longer is accepted, and its job finds any mistake.
const LONGEST_CHECK: Duration = Duration::from_secs(10);
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const WAIT_FOR_CANCEL: Duration = Duration::from_secs(3);
const MOST_LISTED: u32 = 100;
const LONGEST_KEY: usize = 255;

/// Submit a script
#[utoipa::path(
    post,
    path = "/v1/jobs",
    request_body = Request,
    params(("Idempotency-Key" = Option<String>, Header, nullable = false, description = "Sent again, it gives the same job")),
    responses(
        (status = ACCEPTED, body = Job),
        (status = BAD_REQUEST, body = Refusal, description = "The script is wrong"),
        (status = TOO_MANY_REQUESTS, body = Refusal, description = "The tenant's queue is full"),
    )
)]
pub async fn submit(
    Extension(caller): Extension<Caller>,
    headers: HeaderMap,
    body: Body,
) -> Result<(StatusCode, Json<Job>)> {
    let (request, key) = (read_request(body).await?, idempotency_key(&headers)?);
    let sought = key.clone();
    let known = caller.blocking(move |caller| caller.account.database.job_with_key(&caller.tenant, sought.as_deref()));
    let added = match known.await? {
        Some(id) => Added::Before(id),
        None => add(&caller, key, &request).await?,
    };
    let answer = move |caller: &Caller| match added {
        Added::QueueFull => Err(queue_full(caller)),
        Added::Before(id) if caller.account.database.request(&id)?.is_some_and(|before| before != request) => {
            Err(Refusal::new(StatusCode::CONFLICT, "this Idempotency-Key came with another request before"))
        }
        Added::New(id) | Added::Before(id) => Ok((StatusCode::ACCEPTED, Json(find(caller, &id)?))),
    };
    caller.blocking(answer).await
}

fn idempotency_key(headers: &HeaderMap) -> Result<Option<String>> {
    let Some(key) = headers.get("idempotency-key") else { return Ok(None) };
    let wrong = || Refusal::new(StatusCode::BAD_REQUEST, format!("an Idempotency-Key is 1 to {LONGEST_KEY} of ASCII"));
    key.to_str().ok().filter(|key| (1..=LONGEST_KEY).contains(&key.len())).map(|key| Some(key.into())).ok_or_else(wrong)
}

async fn add(caller: &Caller, key: Option<String>, request: &Request) -> Result<Added> {
    let (Caller { server, account, tenant, token, .. }, request) = (caller.clone(), request.clone());
    if server.draining.is_cancelled() {
        return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the server is stopping"));
    }
    if account.jobs.lock().len() >= tenant.quotas.jobs {
        return Ok(Added::QueueFull);
    }
    let bytes = request.script.len() as u64 + BLOCK;
    if !account.disk.has_room_for_a_job(&tenant, bytes).await {
        return Err(Refusal::of(StatusCode::PAYLOAD_TOO_LARGE, Problem::disk_full(tenant.quotas.disk)));
    }
    if let Ok(Some(mistake)) = timeout(LONGEST_CHECK, mistake_in(caller, request.clone())).await {
        return Err(Refusal::of(StatusCode::BAD_REQUEST, mistake));
    }
    // All of this happens, even if the client hangs up.
    caller
        .blocking(move |_| {
            let added = server.database.add_job(&tenant, key.as_deref(), &request)?;
            if let Added::New(id) = &added {
                account.disk.add(bytes);
                let script: String = request.script.chars().take(10_000).collect();
                let details = json!({"job": id, "token": token, "script": script, "params": request.params});
                server.audit.record("job_submitted", Some(&tenant), details);
                queue::enqueue(&server, &account, id.clone());
            }
            Ok(added)
        })
        .await
}

/// Any other failure is left for the job to meet.
async fn mistake_in(caller: &Caller, request: Request) -> Option<Problem> {
    let summary = Errand::start(caller, Task::Screen(request)).await.ok()?.end().await.ok()?.summary;
    summary.error.filter(|_| summary.exit_status == Some(WRONG))
}

fn queue_full(caller: &Caller) -> Refusal {
    let jobs = weir_ql::counted(caller.tenant.quotas.jobs, "job");
    Refusal::new(StatusCode::TOO_MANY_REQUESTS, format!("the tenant's queue of {jobs} is full"))
        .hint("wait for a job to end, or cancel one")
}

fn no_such_job() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "there is no such job, or it has expired")
}

/// It blocks.
fn find(caller: &Caller, id: &str) -> Result<Job> {
    let mut job = caller.account.database.job(&caller.tenant, id)?.ok_or_else(no_such_job)?;
    add_what_is_seen(caller, &mut job);
    Ok(job)
}

fn add_what_is_seen(caller: &Caller, job: &mut Job) {
    if let Some(live) = caller.account.live_job(&job.id).filter(|_| !job.state.has_ended()) {
        let seen = live.seen.lock();
        job.summary = crate::Summary { error: None, exit_status: None, ..seen.summary.clone() };
        job.output.log.clone_from(&seen.output.log);
    }
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Listing {
    /// 50 unless given, and at most 100.
    limit: Option<u32>,
    /// The id of the last job of the page before.
    before: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct Jobs {
    /// Without their logs and results, and with at most 1000 characters of each script.
    jobs: Vec<Job>,
    more: bool,
}

/// List jobs, the newest first
#[utoipa::path(get, path = "/v1/jobs", params(Listing), responses((status = OK, body = Jobs)))]
pub async fn list_jobs(Extension(caller): Extension<Caller>, Query(listing): Query<Listing>) -> Result<Json<Jobs>> {
    let limit = listing.limit.unwrap_or(50).min(MOST_LISTED);
    let list =
        move |caller: &Caller| caller.account.database.jobs(&caller.tenant, listing.before.as_deref(), limit + 1);
    let mut jobs = caller.blocking(list).await?.ok_or_else(no_such_job)?;
    let more = jobs.len() > limit as usize;
    jobs.truncate(limit as usize);
    for job in &mut jobs {
        add_what_is_seen(&caller, job);
        job.output.log.clear();
    }
    Ok(Json(Jobs { jobs, more }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Waiting {
    /// Wait up to this many seconds, and at most 30, for the job to end.
    #[param(minimum = 0)]
    wait: Option<f64>,
}

/// Show a job
#[utoipa::path(get, path = "/v1/jobs/{id}", params(("id" = String, Path), Waiting), responses((status = OK, body = Job)))]
pub async fn show_job(
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Query(Waiting { wait }): Query<Waiting>,
) -> Result<Json<Job>> {
    let Some(wait) = Some(wait.unwrap_or(0.0)).filter(|&wait| wait >= 0.0) else {
        return Err(Refusal::new(StatusCode::BAD_REQUEST, "`wait` is a number of seconds"));
    };
    if let Some(live) = caller.account.live_job(&id).filter(|_| wait > 0.0) {
        let _ = timeout(Duration::from_secs_f64(wait.min(LONGEST_WAIT.as_secs_f64())), live.ended.cancelled()).await;
    }
    caller.blocking(move |caller| find(caller, &id)).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Purging {
    /// Delete a job that has ended, with its results.
    purge: Option<bool>,
}

/// Cancel a job. One that has ended stays as it is
#[utoipa::path(delete, path = "/v1/jobs/{id}", params(("id" = String, Path), Purging), responses((status = OK, body = Job)))]
pub async fn cancel_job(
    Extension(caller): Extension<Caller>,
    Path(id): Path<String>,
    Query(Purging { purge }): Query<Purging>,
) -> Result<Json<Job>> {
    if purge == Some(true) {
        let job = find_ended(&caller, id.clone()).await?;
        caller.blocking(move |caller| queue::delete(&caller.server, &caller.tenant, &[id])).await?;
        return Ok(Json(job));
    }
    if let Some(live) = caller.account.live_job(&id) {
        live.cancel.cancel();
        let _ = timeout(WAIT_FOR_CANCEL, live.ended.cancelled()).await;
    }
    caller.blocking(move |caller| find(caller, &id)).await.map(Json)
}

pub async fn find_ended(caller: &Caller, id: String) -> Result<Job> {
    match caller.blocking(move |caller| find(caller, &id)).await? {
        job if job.state.has_ended() => Ok(job),
        job => Err(Refusal::new(StatusCode::CONFLICT, format!("the job is still {}", job.state.name()))),
    }
}
