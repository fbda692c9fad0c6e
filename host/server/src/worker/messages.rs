//! What the server and a worker say to each other, each as a line of JSON.
//!
//! The order comes on the worker's standard input, where another line tells it to stop. Reports go to standard error,
//! and what a client is to receive goes to standard output.

use crate::{Format, LogLine, Printed, Problem, Progress, Quotas, Request, usage::Sample};
use serde::{Deserialize, Serialize};
use std::{io::Write, path::PathBuf};
use weir_storage::Mount;

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub task: Task,
    pub files: PathBuf,
    /// The server's, which holds only the kernels.
    pub kernel_cache: PathBuf,
    /// The tenant's, for what its components compile to.
    pub cache: PathBuf,
    pub mounts: Vec<Mount>,
    pub quotas: Quotas,
    pub most_memory: u64,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// With the folder for its results.
    Run(Request, PathBuf),
    Check(Request),
    /// A check that gives up on a long compile. The job can show that one's progress.
    Screen(Request),
    /// The script is one `Describe`.
    Describe(Request),
    ListTables,
    Export(Kept, Format),
    Page {
        of: Kept,
        offset: u64,
        limit: usize,
    },
}

/// A result on disk.
#[derive(Serialize, Deserialize)]
pub struct Kept {
    pub folder: PathBuf,
    pub printed: Printed,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    Progress { progress: Progress, bytes_read: u64 },
    Log(LogLine),
    Printed(Printed),
    Ended { exit_status: u8, error: Option<Problem>, may_pass: bool, used: Sample },
}

impl Report {
    pub fn send(&self) {
        let line = serde_json::to_string(self).expect("a report is plain data") + "\n";
        // If the server is gone, this process is about to be.
        let _ = std::io::stderr().write_all(line.as_bytes());
    }
}
