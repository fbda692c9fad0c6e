//! A request's body, which may be neither endless nor stalled.

use super::refusal::{Refusal, Result};
use crate::Request;
use axum::{
    body::{Body, BodyDataStream, Bytes, HttpBody},
    http::StatusCode,
};
use bytesize::ByteSize;
use futures::StreamExt;
use std::time::Duration;
use tokio::time::timeout;

const STALL: Duration = Duration::from_secs(30);
/// A client that is still sending would see a broken connection instead of the refusal, so it is heard out this long.
const LINGER: Duration = Duration::from_secs(2);
const MOST_REQUEST_BYTES: u64 = 1 << 20;
/// They are in every listing of jobs.
const MOST_ARGUMENT_BYTES: usize = 64 << 10;

pub struct Incoming {
    chunks: BodyDataStream,
    /// What the client has said that it will send.
    pub announced: u64,
    pub received: u64,
    most: u64,
    what: &'static str,
}

impl Incoming {
    pub fn new(body: Body, most: u64, what: &'static str) -> Incoming {
        Incoming { announced: body.size_hint().lower(), chunks: body.into_data_stream(), received: 0, most, what }
    }

    pub fn check_size(&self) -> Result<()> {
        if self.announced.max(self.received) <= self.most {
            return Ok(());
        }
        let message = format!("{} can be at most {}", self.what, ByteSize(self.most));
        Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message))
    }

    pub async fn next(&mut self) -> Result<Option<Bytes>> {
        self.check_size()?;
        let stalled = |_| Refusal::new(StatusCode::REQUEST_TIMEOUT, format!("nothing came for {} s", STALL.as_secs()));
        let chunk = timeout(STALL, self.chunks.next()).await.map_err(stalled)?.transpose();
        let chunk = chunk.map_err(|_| Refusal::new(StatusCode::BAD_REQUEST, "the request's body is cut short"))?;
        self.received += chunk.as_ref().map_or(0, Bytes::len) as u64;
        self.check_size().map(|()| chunk)
    }
}

impl Drop for Incoming {
    fn drop(&mut self) {
        let mut rest = std::mem::replace(&mut self.chunks, Body::empty().into_data_stream());
        tokio::spawn(timeout(LINGER, async move { while let Some(Ok(_)) = rest.next().await {} }));
    }
}

pub async fn read_request(body: Body) -> Result<Request> {
    let (mut incoming, mut bytes) = (Incoming::new(body, MOST_REQUEST_BYTES, "a request with its script"), Vec::new());
    while let Some(chunk) = incoming.next().await? {
        bytes.extend_from_slice(&chunk);
    }
    let request: Request = serde_json::from_slice(&bytes).map_err(|error| {
        Refusal::new(StatusCode::BAD_REQUEST, format!("the request cannot be read: {error}"))
            .hint(r#"send JSON such as {"script": "Select $n", "params": {"n": "1"}}"#)
    })?;
    let arguments = request.params.iter().chain(&request.settings).map(|(name, value)| name.len() + value.len() + 6);
    if arguments.sum::<usize>() + request.sent.as_ref().map_or(0, String::len) > MOST_ARGUMENT_BYTES {
        let message = format!("the parameters and settings can be at most {}", ByteSize(MOST_ARGUMENT_BYTES as u64));
        return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, message));
    }
    Ok(request)
}
