//! `weir tenant`. A running server sees each change at once.

use crate::size::size;
use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use clap::{Args, Subcommand, builder::RangedU64ValueParser};
use comfy_table::{Table, presets};
use std::{
    io::{self, Write},
    path::PathBuf,
    time::Duration,
};
use weir_server::{Database, Quotas, Tenant};
use weir_storage::Mount;

#[derive(Subcommand)]
pub enum TenantCommand {
    /// Add a tenant, and print its first token
    Add {
        #[command(flatten)]
        tenant: Named,
        #[command(flatten)]
        changes: Changes,
    },
    /// Show the tenants, with their quotas, usage, mounts and tokens
    List {
        /// Only this one
        name: Option<String>,
        /// The server's data folder
        #[arg(long, value_name = "DIR")]
        data: PathBuf,
    },
    /// Change a tenant's quotas and mounts
    Set {
        #[command(flatten)]
        tenant: Named,
        #[command(flatten)]
        changes: Changes,
        /// Take a mount away
        #[arg(long, value_name = "NAME")]
        unmount: Vec<String>,
    },
    /// Print a new token, or revoke one
    Token {
        #[command(flatten)]
        tenant: Named,
        /// What the new token is called, in the audit log and for --revoke [default: token-N]
        #[arg(long = "name", value_name = "TOKEN_NAME")]
        called: Option<String>,
        /// Revoke the token of this name instead
        #[arg(long, value_name = "TOKEN_NAME", conflicts_with = "called")]
        revoke: Option<String>,
    },
    /// Remove a tenant, with its tokens and jobs
    Remove {
        #[command(flatten)]
        tenant: Named,
        /// Delete its files and tables too
        #[arg(long)]
        purge: bool,
    },
}

#[derive(Args)]
pub struct Named {
    /// The tenant
    name: String,
    /// The server's data folder
    #[arg(long, value_name = "DIR")]
    data: PathBuf,
}

#[derive(Args)]
pub struct Changes {
    /// For all of its work together; one job can have three quarters [at first: 2GiB]
    #[arg(long, value_name = "SIZE", value_parser = size(128 << 20))]
    memory: Option<u64>,
    /// Threads for a job, and cores for all of its work [at first: the machine's, up to 4]
    #[arg(long, value_name = "N", value_parser = count(1024))]
    threads: Option<usize>,
    /// For its files, tables, results and scratch files [at first: 10GiB]
    #[arg(long, value_name = "SIZE", value_parser = size(64 << 10))]
    disk: Option<u64>,
    /// The largest file that it can upload [at first: 1GiB]
    #[arg(long, value_name = "SIZE", value_parser = size(0))]
    upload: Option<u64>,
    /// How many jobs it can have queued or running [at first: 64]
    #[arg(long, value_name = "N", value_parser = count(10_000))]
    jobs: Option<usize>,
    /// How many of them run at once [at first: 4]
    #[arg(long, value_name = "N", value_parser = count(64))]
    running: Option<usize>,
    /// How long a job may run [at first: 1h]
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    timeout: Option<u64>,
    /// How long a job and its results are kept [at first: 7days]
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    keep: Option<u64>,
    /// Show it a folder, or a place on S3 or HDFS, as "NAME/…"; read-only with :ro
    #[arg(long, value_name = "NAME=URL[:ro]", value_parser = mount)]
    mount: Vec<Mount>,
}

fn count(most: u64) -> RangedU64ValueParser<usize> {
    (1..=most).into()
}

fn seconds(text: &str) -> Result<u64, &'static str> {
    let time = humantime::parse_duration(text).ok().filter(|time| time.subsec_nanos() == 0);
    let seconds = time.map(|time| time.as_secs()).filter(|seconds| (1..=3_155_760_000).contains(seconds));
    seconds.ok_or("give a time such as 90s, 2h or 7days, in whole seconds from 1s to 100years")
}

fn mount(text: &str) -> Result<Mount, String> {
    let (name, target) = text.split_once('=').ok_or("write it as NAME=FOLDER or NAME=URL, with :ro if read-only")?;
    let (target, read_only) = target.strip_suffix(":ro").map_or((target, false), |target| (target, true));
    let target = match target.contains("://") {
        true => target.into(),
        false => std::path::absolute(target).map_err(|error| weir_storage::cause(&error))?.display().to_string(),
    };
    let mount = Mount { name: name.into(), target, read_only };
    mount.check().map(|()| mount).map_err(|error| weir_storage::cause(&error))
}

impl Changes {
    fn apply(&self, quotas: &mut Quotas, mounts: &mut Vec<Mount>) {
        *quotas = Quotas {
            memory: self.memory.unwrap_or(quotas.memory),
            threads: self.threads.unwrap_or(quotas.threads),
            disk: self.disk.unwrap_or(quotas.disk),
            upload: self.upload.unwrap_or(quotas.upload),
            jobs: self.jobs.unwrap_or(quotas.jobs),
            running: self.running.unwrap_or(quotas.running),
            timeout_seconds: self.timeout.unwrap_or(quotas.timeout_seconds),
            keep_seconds: self.keep.unwrap_or(quotas.keep_seconds),
        };
        for mount in &self.mount {
            mounts.retain(|other| other.name != mount.name);
            mounts.push(mount.clone());
        }
    }
}

impl Named {
    fn find(&self) -> Result<(Database, Tenant)> {
        let database = Database::open_existing(&self.data)?;
        database.tenant(&self.name).map(|tenant| (database, tenant))
    }
}

pub fn run(command: &TenantCommand) -> Result<()> {
    let said = match command {
        TenantCommand::Add { tenant: Named { name, data }, changes } => {
            let (database, (mut quotas, mut mounts)) = (Database::open(data)?, Default::default());
            changes.apply(&mut quotas, &mut mounts);
            new_token(&database, &database.add_tenant(name, &quotas, &mounts)?, None)?
        }
        TenantCommand::List { name, data } => {
            let database = Database::open_existing(data)?;
            list(
                &database,
                &name.as_ref().map_or_else(|| database.tenants(), |name| Ok(vec![database.tenant(name)?]))?,
            )?
        }
        TenantCommand::Set { tenant, changes, unmount } => {
            let (database, mut tenant) = tenant.find()?;
            for name in unmount {
                ensure!(tenant.mounts.iter().any(|mount| mount.name == *name), "there is no mount `{name}`");
                tenant.mounts.retain(|mount| mount.name != *name);
            }
            changes.apply(&mut tenant.quotas, &mut tenant.mounts);
            database.change_tenant(&tenant)?;
            list(&database, &[tenant])?
        }
        TenantCommand::Token { tenant, called, revoke } => match (tenant.find()?, revoke) {
            ((database, tenant), Some(name)) => {
                database.revoke_token(&tenant, name).map(|()| format!("Revoked `{name}`."))?
            }
            ((database, tenant), None) => new_token(&database, &tenant, called.as_deref())?,
        },
        TenantCommand::Remove { tenant, purge } => remove(tenant, *purge)?,
    };
    Ok(writeln!(io::stdout(), "{said}")?)
}

/// Only the token goes to standard output, for a script to take.
fn new_token(database: &Database, tenant: &Tenant, name: Option<&str>) -> Result<String> {
    let name = name.map_or_else(|| database.next_token_name(tenant), |name| Ok(name.into()))?;
    let token = database.add_token(tenant, &name)?;
    anstream::eprintln!("This is the token `{name}` of `{}`. It cannot be shown again.", tenant.name);
    Ok(token)
}

fn remove(named: &Named, purge: bool) -> Result<String> {
    let (database, tenant) = named.find()?;
    database.remove_tenant(&tenant)?;
    let folder = tenant.folder.display();
    if !purge {
        return Ok(format!("Removed `{}`. Its files stay in {folder}.", tenant.name));
    }
    tenant.purge().with_context(|| format!("the tenant is removed, but not all of {folder}"))?;
    Ok(format!("Removed `{}`, and its files.", tenant.name))
}

fn list(database: &Database, tenants: &[Tenant]) -> Result<String> {
    let size = |bytes| ByteSize(bytes).to_string();
    let time = |seconds| humantime::format_duration(Duration::from_secs(seconds)).to_string();
    let header = "tenant memory threads disk upload jobs running timeout keep ran cpu read tokens mounts";
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.split(' '));
    for tenant @ Tenant { name, quotas, mounts, .. } in tenants {
        let mount =
            |mount: &Mount| format!("{}={}{}", mount.name, mount.target, if mount.read_only { ":ro" } else { "" });
        let used = database.used_by(tenant)?;
        table.add_row([
            name.clone(),
            size(quotas.memory),
            quotas.threads.to_string(),
            size(quotas.disk),
            size(quotas.upload),
            quotas.jobs.to_string(),
            quotas.running.to_string(),
            time(quotas.timeout_seconds),
            time(quotas.keep_seconds),
            used.jobs.to_string(),
            format!("{:.1}s", used.cpu_seconds),
            size(used.bytes_read),
            database.tokens(tenant)?.join("\n"),
            mounts.iter().map(mount).collect::<Vec<_>>().join("\n"),
        ]);
    }
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    Ok(table.trim_fmt())
}
