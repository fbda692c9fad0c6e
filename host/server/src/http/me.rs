//! A tenant's own quotas and usage.

use super::{Caller, refusal::Result};
use crate::{Quotas, Used};
use axum::{Extension, Json};
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Serialize, ToSchema)]
pub struct Me {
    name: String,
    /// The server's.
    version: &'static str,
    quotas: Quotas,
    usage: Usage,
    mounts: Vec<Mounted>,
}

#[derive(Serialize, ToSchema)]
struct Usage {
    disk: u64,
    queued: usize,
    running: usize,
    #[serde(flatten)]
    used: Used,
}

#[derive(Serialize, ToSchema)]
struct Mounted {
    name: String,
    read_only: bool,
}

/// Say whose token this is, with the tenant's quotas and usage
#[utoipa::path(get, path = "/v1/me", responses((status = OK, body = Me)))]
pub async fn me(Extension(caller): Extension<Caller>) -> Result<Json<Me>> {
    let Caller { account, tenant, .. } = &caller;
    let (disk, (queued, running)) = (account.disk.measure(tenant).await, account.load());
    let used = caller.blocking(|caller| caller.account.database.used_by(&caller.tenant)).await?;
    let mounts = tenant.mounts.iter().map(|mount| Mounted { name: mount.name.clone(), read_only: mount.read_only });
    Ok(Json(Me {
        name: tenant.name.clone(),
        version: env!("CARGO_PKG_VERSION"),
        quotas: tenant.quotas.clone(),
        usage: Usage { disk, queued, running, used },
        mounts: mounts.collect(),
    }))
}
