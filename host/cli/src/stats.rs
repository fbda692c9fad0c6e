//! What `--stats` prints.

use bytesize::ByteSize;
use std::time::Duration;
use weir_engine::Stats;
use weir_ql::counted;
use weir_server::Job;

pub fn summary(stats: &Stats, time: Duration) -> String {
    let size = |bytes: u64| ByteSize(bytes).display().si();
    let rate = size((stats.bytes_read as f64 / time.as_secs_f64()) as u64);
    let lines = [
        format!("time      {:.3} s ({rate}/s)", time.as_secs_f64()),
        format!(
            "read      {}, {}, {}, {}",
            size(stats.bytes_read),
            counted(stats.lines_read, "line"),
            counted(stats.files, "file"),
            counted(stats.scans, "scan")
        ),
        format!("tasks     {} map ({} redone), {} reduce", stats.map_tasks, stats.redone_tasks, stats.reduce_tasks),
        format!("shuffled  {}", size(stats.bytes_shuffled)),
        format!("spilled   {}", size(stats.bytes_spilled)),
        format!("written   {}", counted(stats.rows_written, "row")),
    ];
    let memory = peak_memory().map(|bytes| format!("memory    {} at most", ByteSize(bytes)));
    lines.into_iter().chain(memory).collect::<Vec<_>>().join("\n")
}

/// For a job on a server, which tells less.
pub fn of_job(job: &Job, time: Duration) -> String {
    let seconds = time.as_secs_f64();
    let lines = [
        format!("job       {}", job.id),
        format!("time      {seconds:.3} s ({:.3} s of CPU)", job.summary.cpu_seconds),
        format!("read      {}", ByteSize(job.summary.bytes_read).display().si()),
        format!("memory    {} at most", ByteSize(job.summary.peak_memory)),
    ];
    lines.join("\n")
}

/// Known only on Linux.
fn peak_memory() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().strip_suffix(" kB")?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}
