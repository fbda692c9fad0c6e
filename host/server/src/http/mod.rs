//! The routes.

#![allow(unused_qualifications, reason = "the code that utoipa generates has them")]

mod caller;
mod errand;
mod files;
mod incoming;
mod jobs;
mod listener;
mod look;
mod me;
mod openapi;
mod paths;
mod refusal;
mod results;
mod upload;

pub use listener::Listener;

use crate::server::Server;
use axum::{
    Json, Router,
    http::{HeaderValue, header},
    middleware::{from_fn_with_state, map_response},
    response::Response,
    routing::get,
};
use caller::Caller;
use std::sync::Arc;
use utoipa_axum::{router::OpenApiRouter, routes};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub fn routes(server: Arc<Server>) -> Router {
    let (api, description) = OpenApiRouter::new()
        .routes(routes!(me::me))
        .routes(routes!(files::list_files))
        .routes(routes!(upload::upload_file, files::download_file, files::delete_file))
        .routes(routes!(jobs::submit, jobs::list_jobs))
        .routes(routes!(jobs::show_job, jobs::cancel_job))
        .routes(routes!(results::download_result))
        .routes(routes!(results::show_rows))
        .routes(routes!(look::check))
        .routes(routes!(look::columns))
        .routes(routes!(look::tables))
        .routes(routes!(look::language))
        .route_layer(from_fn_with_state(server.clone(), caller::identify))
        .split_for_parts();
    let description = Json(openapi::complete(description));
    api.route("/healthz", get("ok"))
        .route("/metrics", get(async move || ([(header::CONTENT_TYPE, OPEN_METRICS)], server.metrics.text(&server))))
        .route("/openapi.json", get(description))
        .merge(crate::console::routes())
        .layer(map_response(refusal::as_json))
        .layer(map_response(inert))
}

/// A browser may not run, frame or keep an answer, unless its route has said otherwise.
async fn inert(mut response: Response) -> Response {
    let headers = [
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'; sandbox"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    for (name, value) in headers {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
