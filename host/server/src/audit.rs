//! The audit log: a line of JSON for each request, and for each job's beginning and end.

use crate::{Tenant, warn};
use anyhow::{Context, Result};
use serde_json::Value;
use std::{
    fs::File,
    io::{self, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    time::SystemTime,
};

pub struct Audit(Option<PathBuf>);

impl Audit {
    pub fn new(path: Option<&Path>) -> Result<Audit> {
        if let Some(path) = path {
            open(path).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(Audit(path.map(Into::into)))
    }

    /// `details` is an object.
    pub fn record(&self, event: &str, tenant: Option<&Tenant>, mut details: Value) {
        let Some(path) = &self.0 else { return };
        details["time"] = humantime::format_rfc3339_millis(SystemTime::now()).to_string().into();
        details["event"] = event.into();
        details["tenant"] = tenant.map(|tenant| &tenant.name[..]).into();
        // It is opened for each line, so that it can be rotated by renaming it.
        if let Err(error) = open(path).and_then(|mut file| file.write_all(format!("{details}\n").as_bytes())) {
            warn(format_args!("cannot write {}: {error}", path.display()));
        }
    }
}

fn open(path: &Path) -> io::Result<File> {
    File::options().append(true).create(true).mode(0o600).open(path)
}
