//! Shares `memory_limit` out among a job's tasks, their outboxes, and the blocks that wait between stages.
//!
//! A task needs about the same memory whatever the limit, so the limit decides only how many run at once and which
//! bytes wait in scratch files. No result depends on it.

use bytes::Bytes;
use std::{
    path::PathBuf,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
};
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

/// What a thread's instances of the kernels take, with their tables and runs full.
pub const TASK_BYTES: usize = 64 << 20;
const PROGRAM_BYTES: usize = 32 << 20;
/// A side table and its index take about this many times the size of its blocks.
const SIDE_GROWTH: usize = 4;
const LARGEST_SIDE: usize = 512 << 20;

/// Half of what the machine has, or this process's cgroup. If neither can be told, what a small machine can spare.
static USUAL_LIMIT: LazyLock<u64> = LazyLock::new(|| memory_in_reach().map_or(1 << 30, |bytes| bytes / 2));

/// What the machine has, or this process's cgroup.
pub fn memory_in_reach() -> Option<u64> {
    let (mut system, pid) = (System::new().ok()?, sysinfo::Pid::from_u32(std::process::id()));
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let only_itself = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, only_itself);
    let cgroup = system.process(pid).and_then(sysinfo::Process::cgroup_limits);
    Some(cgroup.map_or(system.total_memory(), |cgroup| cgroup.total_memory)).filter(|&bytes| bytes > 0)
}

/// Up to this size, every task had better hold the right side of a join than have both sides sorted.
pub fn small_input(limit: Option<u64>) -> u64 {
    (limit.unwrap_or_else(|| *USUAL_LIMIT) / 16).min(64 << 20)
}

pub struct Memory {
    pub limit: usize,
    most_threads: usize,
    /// What one outbox may hold.
    pub outbox: usize,
    /// What all the waiting blocks may take, and what they do.
    blocks: usize,
    held: AtomicUsize,
    /// Less than this is not worth a write of its own.
    pub least_spill: usize,
    pub scratch: PathBuf,
    pub spilled: AtomicU64,
}

impl Memory {
    pub fn new(limit: Option<u64>, scratch: Option<PathBuf>, most_threads: usize, reducers: usize) -> Arc<Memory> {
        let limit = usize::try_from(limit.unwrap_or_else(|| *USUAL_LIMIT)).unwrap_or(usize::MAX);
        let threads = (limit / 2 / TASK_BYTES).clamp(1, most_threads);
        let spare = limit - (threads * TASK_BYTES + PROGRAM_BYTES).min(limit / 4 * 3);
        // Each thread fills one outbox, and may have filled two more.
        let (outboxes, blocks) = (spare / 4 / (3 * threads), spare / 4 * 3);
        Arc::new(Memory {
            limit,
            most_threads,
            outbox: outboxes.min(16 << 20),
            blocks,
            held: AtomicUsize::new(0),
            least_spill: (blocks / 8 / reducers).min(64 << 10),
            scratch: scratch.unwrap_or_else(std::env::temp_dir),
            spilled: AtomicU64::new(0),
        })
    }

    /// How many tasks may run at once, if each holds side tables of this size.
    pub fn threads(&self, side_bytes: usize) -> usize {
        (self.limit / 2 / (TASK_BYTES + SIDE_GROWTH * side_bytes)).clamp(1, self.most_threads)
    }

    pub fn largest_side(&self) -> usize {
        (self.limit / 2 / SIDE_GROWTH).min(LARGEST_SIDE)
    }

    /// Counts the bytes for as long as they are kept.
    pub fn hold(self: &Arc<Memory>, bytes: Vec<u8>) -> Bytes {
        self.held.fetch_add(Held::size(&bytes), Relaxed);
        Bytes::from_owner(Held(bytes, self.clone()))
    }

    pub fn is_full(&self) -> bool {
        self.held.load(Relaxed) > self.blocks
    }
}

struct Held(Vec<u8>, Arc<Memory>);

impl Held {
    /// With what it takes to keep track of them.
    fn size(bytes: &[u8]) -> usize {
        bytes.len() + 128
    }
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.1.held.fetch_sub(Held::size(&self.0), Relaxed);
    }
}
