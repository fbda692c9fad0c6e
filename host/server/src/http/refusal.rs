//! An answer that is an error.

use crate::{Problem, warn};
use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::Serialize;
use utoipa::ToSchema;

pub type Result<T> = std::result::Result<T, Refusal>;

#[derive(Serialize, ToSchema)]
pub struct Refusal {
    #[serde(skip)]
    status: StatusCode,
    error: Box<Problem>,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Refusal {
        Refusal::of(status, Problem::new(message))
    }

    pub fn of(status: StatusCode, problem: Problem) -> Refusal {
        Refusal { status, error: problem.into() }
    }

    pub fn hint(self, hint: &str) -> Refusal {
        Refusal::of(self.status, self.error.hint(hint))
    }
}

/// Such an error may hold a path of the host, so only the operator sees it.
impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Refusal {
        warn(error);
        Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "the server failed, and its log says why")
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some([(header::WWW_AUTHENTICATE, "Bearer")]),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some([(header::RETRY_AFTER, "1")]),
            _ => None,
        };
        (self.status, advice, Json(self)).into_response()
    }
}

/// Gives axum's own errors the shape of the others.
pub async fn as_json(response: Response) -> Response {
    let is_json = response.headers().get(header::CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
    if is_json || !(response.status().is_client_error() || response.status().is_server_error()) {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let message = match axum::body::to_bytes(body, 1 << 16).await {
        Ok(text) if !text.is_empty() => String::from_utf8_lossy(&text).into(),
        _ => head.status.canonical_reason().unwrap_or_default().to_lowercase(),
    };
    head.headers.remove(header::CONTENT_LENGTH);
    head.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let body = Refusal::new(head.status, message).into_response().into_body();
    Response::from_parts(head, body)
}
