//! The requests that `weir run --server` makes.

use reqwest::{
    Client, Method, RequestBuilder, Response, StatusCode, Url,
    header::{AUTHORIZATION, HeaderMap, HeaderValue},
    redirect::Policy,
};
use serde::Deserialize;
use std::{
    env,
    ops::RangeInclusive,
    time::{Duration, Instant},
};
use weir_engine::{Error, Status};
use weir_ql::Diagnostic;
use weir_server::{Format, Job, Problem, Request};

const TOKEN_VARIABLE: &str = "WEIR_TOKEN";
const TO_CONNECT: Duration = Duration::from_secs(10);
/// Checking a script may mean compiling its functions.
const MOST_SILENCE: Duration = Duration::from_secs(10 * 60);
/// A server that restarts keeps its jobs, so one that has answered before is given this long to come back.
const TO_COME_BACK: Duration = Duration::from_secs(30);
const BETWEEN_TRIES: Duration = Duration::from_millis(250);
/// What a proxy says when it has no answer from the server.
const UNANSWERED: RangeInclusive<u16> = 502..=504;

pub struct Api {
    client: Client,
    base: Url,
}

#[derive(Deserialize)]
struct Refused {
    error: Problem,
}

/// For clap.
pub fn server_url(text: &str) -> Result<Url, &'static str> {
    let is_fit = |url: &Url| ["http", "https"].contains(&url.scheme()) && url.authority().find('@').is_none();
    Url::parse(text).ok().filter(is_fit).ok_or("write it like https://weir.example.com or http://127.0.0.1:8080")
}

impl Api {
    pub fn new(base: &Url) -> Result<Api, Error> {
        let token = env::var(TOKEN_VARIABLE).ok().filter(|token| !token.trim().is_empty());
        let bearer = token.and_then(|token| HeaderValue::try_from(format!("Bearer {}", token.trim())).ok());
        let mut bearer = bearer.ok_or_else(|| {
            Diagnostic::new(format!("`--server` needs your token in {TOKEN_VARIABLE}"))
                .hint("the server's operator makes one with `weir tenant add`")
        })?;
        bearer.set_sensitive(true);
        let client = Client::builder()
            .default_headers(HeaderMap::from_iter([(AUTHORIZATION, bearer)]))
            .redirect(Policy::none())
            .connect_timeout(TO_CONNECT)
            .read_timeout(MOST_SILENCE);
        // A bare container has no certificates to load.
        let client = if base.scheme() == "http" { client.tls_certs_only([]) } else { client };
        Ok(Api { client: client.build().map_err(|error| unreachable(base, &error))?, base: base.clone() })
    }

    pub async fn put_file(&self, path: &str, bytes: Vec<u8>) -> Result<(), Error> {
        self.send(self.request(Method::PUT, &["files", path], "").body(bytes)).await.map(drop)
    }

    pub async fn delete_folder(&self, path: &str) -> Result<(), Error> {
        self.send(self.request(Method::DELETE, &["files", path], "recursive=true")).await.map(drop)
    }

    /// With the same key, a request that is sent again makes no second job.
    pub async fn submit(&self, request: &Request, key: &str) -> Result<Job, Error> {
        let post = self.request(Method::POST, &["jobs"], "").header("Idempotency-Key", key).json(request);
        let reply = match copy(&post).send().await {
            // It may have been accepted.
            Err(error) if !error.is_connect() => self.send_patiently(post).await?,
            Ok(reply) if UNANSWERED.contains(&reply.status().as_u16()) => self.send_patiently(post).await?,
            reply => self.accepted(reply).await?,
        };
        self.job_in(reply).await
    }

    /// Answers as soon as the job has ended, or else after `wait`.
    pub async fn job(&self, id: &str, wait: Duration) -> Result<Job, Error> {
        let get = self.request(Method::GET, &["jobs", id], &format!("wait={}", wait.as_secs_f64()));
        self.job_in(self.send_patiently(get).await?).await
    }

    pub async fn cancel(&self, id: &str) -> Result<(), Error> {
        self.send_patiently(self.request(Method::DELETE, &["jobs", id], "")).await.map(drop)
    }

    pub async fn result(
        &self,
        (id, number): (&str, usize),
        format: Format,
        mut take: impl FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let format = serde_json::json!(format);
        let format = format.as_str().expect("a format is a word");
        let get = self.request(Method::GET, &["jobs", id, "results", &number.to_string()], &format!("format={format}"));
        let mut reply = self.send_patiently(get).await?;
        while let Some(bytes) = reply.chunk().await.map_err(|error| unreachable(&self.base, &error))? {
            take(&bytes)?;
        }
        Ok(())
    }

    fn request(&self, method: Method, path: &[&str], query: &str) -> RequestBuilder {
        let mut url = self.base.clone();
        url.path_segments_mut().expect("it is an HTTP URL").pop_if_empty().push("v1").extend(path);
        url.set_query(Some(query).filter(|query| !query.is_empty()));
        self.client.request(method, url)
    }

    async fn send(&self, request: RequestBuilder) -> Result<Response, Error> {
        self.accepted(request.send().await).await
    }

    async fn send_patiently(&self, request: RequestBuilder) -> Result<Response, Error> {
        let began = Instant::now();
        loop {
            let reply = copy(&request).send().await;
            let status = reply.as_ref().ok().map(|reply| reply.status().as_u16());
            let may_pass = status.is_none_or(|status| status == 429 || UNANSWERED.contains(&status));
            if !may_pass || began.elapsed() > TO_COME_BACK {
                return self.accepted(reply).await;
            }
            tokio::time::sleep(BETWEEN_TRIES).await;
        }
    }

    async fn accepted(&self, reply: reqwest::Result<Response>) -> Result<Response, Error> {
        let reply = reply.map_err(|error| unreachable(&self.base, &error))?;
        let code = reply.status();
        if code.is_success() {
            return Ok(reply);
        }
        let diagnostic = match reply.json::<Refused>().await {
            Ok(Refused { error }) => Diagnostic::from(error),
            Err(_) => Diagnostic::new(format!("{} answered {code}", self.base)).hint("is that weir's server?"),
        };
        Err(match code {
            StatusCode::UNAUTHORIZED => diagnostic.hint(format!("check {TOKEN_VARIABLE}")).into(),
            StatusCode::BAD_REQUEST => diagnostic.into(),
            _ => Error::new(Status::Failed, diagnostic),
        })
    }

    async fn job_in(&self, reply: Response) -> Result<Job, Error> {
        reply.json().await.map_err(|error| unreachable(&self.base, &error))
    }
}

fn copy(request: &RequestBuilder) -> RequestBuilder {
    request.try_clone().expect("its body is in memory")
}

fn unreachable(base: &Url, error: &(dyn std::error::Error + 'static)) -> Error {
    let root = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    let cause = weir_storage::cause(&std::io::Error::other(root.to_string()));
    Error::new(Status::Failed, Diagnostic::new(format!("cannot talk to {base}: {cause}")))
}
