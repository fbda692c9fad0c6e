//! What `Set` and `--set` can change.

use crate::{Diagnostic, Result, suggest};
use bytesize::ByteSize;
use std::{fmt::Display, time::Duration};
use weir_spec::Zone;

/// What is `None` is chosen to suit the machine and the input.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub threads: Option<usize>,
    pub reducers: Option<usize>,
    pub split_size: Option<u64>,
    pub memory_limit: Option<u64>,
    pub scratch: Option<String>,
    pub timeout: Option<Duration>,
    pub timezone: Zone,
    pub warehouse: Option<String>,
    pub udf_memory: Option<u64>,
    pub udf_timeout: Option<Duration>,
    pub udf_stack: Option<u64>,
    pub udf_output: Option<u64>,
    pub udf_log: Option<u64>,
}

impl Settings {
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        let wrong = |wanted: &str| Diagnostic::new(format!("`{name}` must be {wanted}, not `{value}`"));
        let count = |most: usize| {
            value
                .parse()
                .ok()
                .filter(|count| (1..=most).contains(count))
                .ok_or_else(|| wrong(&format!("from 1 to {most}")))
        };
        let size = |least: u64, most: u64| {
            let size =
                value.parse::<ByteSize>().ok().map(|size| size.as_u64()).filter(|size| (least..=most).contains(size));
            let range = if most == u64::MAX {
                String::new()
            } else {
                format!(", from {} to {}", ByteSize(least), ByteSize(most))
            };
            size.ok_or_else(|| wrong(&format!("a size such as 16MiB{range}")))
        };
        let time = || humantime::parse_duration(value).map_err(|_| wrong("a time such as 30s or 10min"));
        match &name.to_ascii_lowercase()[..] {
            "threads" => self.threads = Some(count(1024)?),
            "reducers" => self.reducers = Some(count(4096)?),
            "split_size" => self.split_size = Some(size(1, u64::MAX)?),
            "memory_limit" => self.memory_limit = Some(size(1 << 20, 1 << 50)?),
            "scratch" => self.scratch = Some(value.into()),
            "timeout" => self.timeout = Some(time()?),
            "timezone" => self.timezone = crate::zone::named(value)?,
            "warehouse" => self.warehouse = Some(value.into()),
            "udf_memory" => self.udf_memory = Some(size(64 << 10, 4 << 30)?),
            "udf_timeout" => self.udf_timeout = Some(time()?),
            "udf_stack" => self.udf_stack = Some(size(64 << 10, 32 << 20)?),
            "udf_output" => self.udf_output = Some(size(64 << 10, 1 << 30)?),
            "udf_log" => self.udf_log = Some(size(0, u64::MAX)?),
            _ => {
                let hint = suggest(
                    name,
                    "settings",
                    [
                        "threads",
                        "reducers",
                        "split_size",
                        "memory_limit",
                        "scratch",
                        "timeout",
                        "timezone",
                        "warehouse",
                        "udf_memory",
                        "udf_timeout",
                        "udf_stack",
                        "udf_output",
                        "udf_log",
                    ],
                );
                return Err(Diagnostic::new(format!("there is no setting `{name}`")).maybe_hint(hint));
            }
        }
        Ok(())
    }

    /// For a tenant, who may lower a limit and may not name a place.
    pub fn check_within(&self, limits: &Settings) -> Result<()> {
        // Every field is named, so that a new setting cannot be forgotten here.
        let Settings {
            threads,
            memory_limit,
            timeout,
            udf_memory,
            udf_timeout,
            udf_stack,
            udf_output,
            udf_log,
            scratch,
            warehouse,
            reducers: _,
            split_size: _,
            timezone: _,
        } = self;
        for (name, value, fixed) in [("scratch", scratch, &limits.scratch), ("warehouse", warehouse, &limits.warehouse)]
        {
            if value != fixed {
                return Err(Diagnostic::new(format!("`{name}` cannot be set on the server")).hint("leave it out"));
            }
        }
        at_most("threads", threads, &limits.threads, |count| count)?;
        at_most("memory_limit", memory_limit, &limits.memory_limit, ByteSize)?;
        at_most("timeout", timeout, &limits.timeout, humantime::format_duration)?;
        at_most("udf_memory", udf_memory, &limits.udf_memory, ByteSize)?;
        at_most("udf_timeout", udf_timeout, &limits.udf_timeout, humantime::format_duration)?;
        at_most("udf_stack", udf_stack, &limits.udf_stack, ByteSize)?;
        at_most("udf_output", udf_output, &limits.udf_output, ByteSize)?;
        at_most("udf_log", udf_log, &limits.udf_log, ByteSize)
    }
}

fn at_most<T: Copy + Ord, S: Display>(name: &str, value: &Option<T>, most: &Option<T>, show: fn(T) -> S) -> Result<()> {
    match value.zip(*most) {
        Some((value, most)) if value > most => Err(Diagnostic::new(format!(
            "`{name}` can only be lowered on the server, and your limit is {}",
            show(most)
        ))
        .hint("the server's operator sets the limits")),
        _ => Ok(()),
    }
}
