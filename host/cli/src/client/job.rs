//! What the client reads of a job. A newer server may say more.

use serde::Deserialize;
use weir_server::{LogLine, Printed, Problem, Progress, State};

#[derive(Deserialize)]
pub struct Job {
    pub id: String,
    pub state: State,
    pub error: Option<Problem>,
    pub exit_status: Option<u8>,
    pub progress: Option<Progress>,
    pub cpu_seconds: f64,
    pub bytes_read: u64,
    pub peak_memory: u64,
    pub log: Vec<LogLine>,
    pub results: Vec<Printed>,
}
