//! The web console's page and assets. They are built from `../console`, and committed so that cargo needs no Node.

use crate::random_hex;
use axum::{
    Router,
    http::{
        HeaderMap, StatusCode,
        header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG, IF_NONE_MATCH, REFERRER_POLICY},
    },
    response::{Html, IntoResponse, Response},
    routing::get,
};

const PAGE: &str = include_str!("../console/dist/index.html");

/// The path, media type and text of each.
const ASSETS: [(&str, &str, &str); 4] = [
    ("/console.js", "text/javascript; charset=utf-8", include_str!("../console/dist/console.js")),
    ("/console.css", "text/css; charset=utf-8", include_str!("../console/dist/console.css")),
    ("/icon.svg", "image/svg+xml", include_str!("../console/dist/icon.svg")),
    ("/licenses.txt", "text/plain; charset=utf-8", include_str!("../console/dist/licenses.txt")),
];

/// Nothing comes from elsewhere, and no text can become markup. The nonce is for the editor's own style sheet.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

pub fn routes() -> Router {
    ASSETS.into_iter().fold(Router::new().route("/", get(page)), |routes, (path, media_type, text)| {
        let tag = format!("\"{}\"", blake3::hash(text.as_bytes()));
        routes.route(path, get(async move |request: HeaderMap| asset(&request, media_type, text, &tag)))
    })
}

async fn page() -> impl IntoResponse {
    let nonce = random_hex::<16>();
    (
        [(CONTENT_SECURITY_POLICY, POLICY.replace("{nonce}", &nonce))],
        [(CACHE_CONTROL, "no-store"), (REFERRER_POLICY, "no-referrer")],
        Html(PAGE.replace("{nonce}", &nonce)),
    )
}

/// A browser asks each time whether its copy is current, so an upgrade takes effect at once.
fn asset(request: &HeaderMap, media_type: &'static str, text: &'static str, tag: &str) -> Response {
    let caching = [(CACHE_CONTROL, "no-cache"), (ETAG, tag)];
    if request.get(IF_NONE_MATCH).is_some_and(|held| held == tag) {
        (StatusCode::NOT_MODIFIED, caching).into_response()
    } else {
        (caching, [(CONTENT_TYPE, media_type)], text).into_response()
    }
}
