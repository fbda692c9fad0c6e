//! Who is asking. Every request to the API passes here.

use super::refusal::{Refusal, Result};
use crate::{
    Tenant, blocking,
    server::Server,
    tenant::{Account, REQUESTS_AT_ONCE},
};
use axum::{
    extract::{ConnectInfo, MatchedPath, Request, State},
    http::{HeaderMap, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use serde_json::json;
use std::{net::SocketAddr, sync::Arc};
use tokio::sync::OwnedSemaphorePermit;

/// The request counts as under way for as long as a copy of this lives.
#[derive(Clone)]
pub struct Caller {
    pub server: Arc<Server>,
    pub account: Arc<Account>,
    pub tenant: Arc<Tenant>,
    /// The name of the token.
    pub token: String,
    _under_way: Arc<OwnedSemaphorePermit>,
}

impl Caller {
    /// For what waits for a disk or a store. It is charged to the tenant, and counts among its requests until it has
    /// ended, even if the client has gone.
    pub async fn blocking<T: Send + 'static>(&self, work: impl FnOnce(&Caller) -> T + Send + 'static) -> T {
        let caller = self.clone();
        blocking(move || caller.account.pace.charge(|| work(&caller))).await
    }
}

pub async fn identify(
    State(server): State<Arc<Server>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    route: MatchedPath,
    mut request: Request,
    next: Next,
) -> Response {
    let path: String = request.uri().to_string().chars().take(2000).collect();
    let details = json!({"peer": peer.ip(), "method": request.method().as_str(), "path": path});
    let mut entry = Entry { server: server.clone(), tenant: None, details };
    let caller = bearer(&server, request.headers()).and_then(|(tenant, token)| {
        let account = server.account(tenant);
        (entry.tenant, entry.details["token"]) = (Some(account.tenant()), token.clone().into());
        let _under_way = account.requests.clone().try_acquire_owned().map_err(|_| too_many())?.into();
        Ok(Caller { server: server.clone(), tenant: account.tenant(), account, token, _under_way })
    });
    let response = match caller {
        Ok(caller) => {
            request.extensions_mut().insert(caller.clone());
            caller.account.pace.run(next.run(request)).await
        }
        Err(refusal) => refusal.into_response(),
    };
    entry.details["status"] = response.status().as_u16().into();
    server.metrics.answered(route.as_str(), response.status().as_u16());
    response
}

fn bearer(server: &Server, headers: &HeaderMap) -> Result<(Tenant, String)> {
    let words = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let Some((_, token)) = words.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) else {
        let refusal = Refusal::new(StatusCode::UNAUTHORIZED, "the request has no token");
        return Err(refusal.hint("send the header `Authorization: Bearer TOKEN`"));
    };
    let bearer = server.database.bearer_of(token.trim())?;
    bearer.ok_or_else(|| Refusal::new(StatusCode::UNAUTHORIZED, "the token is wrong, or has been revoked"))
}

fn too_many() -> Refusal {
    Refusal::new(StatusCode::TOO_MANY_REQUESTS, format!("the tenant has {REQUESTS_AT_ONCE} requests under way already"))
}

/// Goes to the audit log when it is dropped, so a client cannot stay out of that by hanging up.
struct Entry {
    server: Arc<Server>,
    tenant: Option<Arc<Tenant>>,
    details: serde_json::Value,
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.server.audit.record("request", self.tenant.as_deref(), self.details.take());
    }
}
