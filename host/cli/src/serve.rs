//! `weir serve`.

use crate::size::size;
use anyhow::Context;
use clap::Args;
use std::{net::SocketAddr, path::PathBuf, time::Duration};
use weir_engine::memory_in_reach;
use weir_server::Options;

#[derive(Args)]
pub struct Serve {
    /// The folder for the tenants' files, and for the server's state
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
    /// Any address but loopback needs TLS, or --behind-proxy
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:7878")]
    listen: SocketAddr,
    /// The certificate chain, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// A proxy in front provides TLS
    #[arg(long)]
    behind_proxy: bool,
    /// Append a line of JSON here for each request and job
    #[arg(long, value_name = "FILE")]
    audit_log: Option<PathBuf>,
    /// For all tenants' work together [default: half of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = size(256 << 20))]
    memory: Option<u64>,
    /// How long running jobs may go on after SIGTERM
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = humantime::parse_duration)]
    drain: Duration,
    /// Give each tenant's figures in /metrics, which anyone who reaches the server can read
    #[arg(long)]
    tenant_metrics: bool,
}

pub fn run(serve: &Serve) -> anyhow::Result<()> {
    weir_server::serve(&Options {
        data: serve.data.clone(),
        listen: serve.listen,
        tls: serve.tls_cert.clone().zip(serve.tls_key.clone()),
        behind_proxy: serve.behind_proxy,
        audit_log: serve.audit_log.clone(),
        memory: serve.memory.or_else(|| Some(memory_in_reach()? / 2)).context("give --memory")?,
        drain: serve.drain,
        tenant_metrics: serve.tenant_metrics,
    })
}
