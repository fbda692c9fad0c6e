//! What `Set` and `--set` can change. No setting changes a result.

use crate::{Diagnostic, Result, suggest};
use std::time::Duration;

/// What is `None` is chosen to suit the machine and the input.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub threads: Option<usize>,
    pub reducers: Option<usize>,
    pub split_size: Option<u64>,
    pub timeout: Option<Duration>,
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
        match &name.to_ascii_lowercase()[..] {
            "threads" => self.threads = Some(count(1024)?),
            "reducers" => self.reducers = Some(count(4096)?),
            "split_size" => {
                let size = value.parse::<bytesize::ByteSize>().ok().map(|size| size.as_u64()).filter(|&size| size > 0);
                self.split_size = Some(size.ok_or_else(|| wrong("a size such as 64MiB"))?);
            }
            "timeout" => {
                self.timeout = Some(humantime::parse_duration(value).map_err(|_| wrong("a time such as 30s or 10min"))?)
            }
            _ => {
                let hint = suggest(name, "settings", ["threads", "reducers", "split_size", "timeout"]);
                return Err(Diagnostic::new(format!("there is no setting `{name}`")).maybe_hint(hint));
            }
        }
        Ok(())
    }
}
