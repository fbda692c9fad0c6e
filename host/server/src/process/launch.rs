//! Starts a worker's process.

use crate::Tenant;
use std::{env, io, path::Path, process::Stdio};
use tokio::process::{Child, Command};

/// How the variables begin that say how to reach S3 and HDFS.
const STORAGE_VARIABLES: [&str; 7] = ["AWS_", "HADOOP_", "KRB5", "WEIR_STORAGE_", "WEIR_CLOUD_", "SSL_CERT_", "USER"];
const PROXY_VARIABLES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"];

fn weir() -> io::Result<Command> {
    let mut command = Command::from(weir_sandbox::process::this_program()?);
    command.kill_on_drop(true);
    Ok(command)
}

/// Puts the kernels in their cache, so that no tenant waits or pays for that.
pub async fn warm(kernel_cache: &Path) -> anyhow::Result<()> {
    let output = weir()?.env("WEIR_CACHE", kernel_cache).args(["run", "-e", "Select 1"]).output().await?;
    anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

/// It leads a process group of its own, so that one signal also reaches the process that compiles for it.
pub fn worker(tenant: &Tenant) -> io::Result<Child> {
    let mut command = weir()?;
    if tenant.mounts.iter().any(|mount| !mount.is_folder()) {
        command.envs(env::vars_os().filter(|(name, _)| is_for_storage(&name.to_string_lossy())));
    }
    command.arg("tenant-worker").env("TMPDIR", tenant.scratch()).process_group(0);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
}

fn is_for_storage(name: &str) -> bool {
    STORAGE_VARIABLES.iter().any(|start| name.starts_with(start))
        || PROXY_VARIABLES.iter().any(|proxy| name.eq_ignore_ascii_case(proxy))
}
