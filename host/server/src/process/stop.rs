//! Why the server stops a worker, and what its tenant is told.

use crate::{
    Problem, Tenant,
    job::{FAILED, INTERRUPTED},
};
use bytesize::ByteSize;
use std::time::Duration;

/// What a worker may tell of its results' columns, its log and its error.
pub const MOST_REPORTED: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Cancelled,
    Shutdown,
    Time(Duration),
    Memory(u64),
    Disk,
    Wordy,
    Crash,
}

impl Stop {
    /// How long a worker has to undo its work before it is killed. One that filled the disk may have many files to delete.
    pub fn grace(self) -> Duration {
        Duration::from_secs(if self == Stop::Disk { 30 } else { 2 })
    }

    /// The exit status, and the error.
    pub fn explain(self, tenant: &Tenant) -> (u8, Problem) {
        let problem = match self {
            Stop::Cancelled => return (INTERRUPTED, Problem::new("the job was cancelled")),
            Stop::Shutdown => Problem::new("the server stopped while this was running")
                .hint("it is never run again unasked, so see what it wrote before you submit it again"),
            Stop::Time(most) => {
                Problem::new(format!("this took longer than its time limit of {}", humantime::format_duration(most)))
            }
            Stop::Memory(most) => {
                Problem::new(format!("this needs more memory than the {} that a job has", ByteSize(most)))
                    .hint("with a lower `threads`, `memory_limit` or `udf_memory` it may fit")
            }
            Stop::Disk => Problem::disk_full(tenant.quotas.disk),
            Stop::Wordy => {
                let most = ByteSize(MOST_REPORTED as u64);
                Problem::new(format!("the names of the results' columns and the messages take more than {most}"))
            }
            Stop::Crash => Problem::new("the run crashed").hint("the server's log may say why"),
        };
        (FAILED, problem)
    }
}
