//! What a worker is using, as Linux tells it in `/proc`.

use rustix::{
    process::{Pid, Signal, getpid, kill_process_group},
    time::{ClockId, clock_gettime},
};
use serde::{Deserialize, Serialize};
use std::{collections::HashMap, fs, os::unix::fs::MetadataExt, time::Duration};

/// What a file or a folder counts for, however little it holds.
pub const BLOCK: u64 = 4096;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Sample {
    pub cpu_seconds: f64,
    /// Resident bytes that no file backs.
    pub memory: u64,
    pub ready_threads: usize,
    /// At least all that it has added to the disk.
    pub written: u64,
}

impl Sample {
    pub fn of_this_process() -> Sample {
        // `/proc` counts time in hundredths of a second, which is more than many tasks take.
        let exact = Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default();
        let sample = Sample::of([getpid()]);
        Sample { cpu_seconds: sample.cpu_seconds.max(exact.as_secs_f64()), ..sample }
    }

    /// The sum over processes. One that has just ended adds nothing.
    fn of(processes: impl IntoIterator<Item = Pid>) -> Sample {
        let mut sample = Sample::default();
        for pid in processes.into_iter().map(Pid::as_raw_pid) {
            let read = |name: &str| fs::read_to_string(format!("/proc/{pid}/{name}")).unwrap_or_default();
            let (stat, statm, io) = (read("stat"), read("statm"), read("io"));
            // User and system time, its own and that of the children which it has waited for.
            let ticks: u64 = (11..15).map(|at| number(after_name(&stat), at)).sum();
            sample.cpu_seconds += ticks as f64 / rustix::param::clock_ticks_per_second() as f64;
            let (resident, of_files) = (number(&statm, 1), number(&statm, 2));
            sample.memory += resident.saturating_sub(of_files) * rustix::param::page_size() as u64;
            // Any write may be the first to a new file, in a new folder.
            let (bytes, writes) = (number(&io, 3), number(&io, 7));
            sample.written += bytes + writes * 2 * BLOCK;
            let threads = entries(format!("/proc/{pid}/task"));
            let stats = threads.filter_map(|thread| fs::read_to_string(thread.path().join("stat")).ok());
            sample.ready_threads += stats.filter(|stat| after_name(stat).starts_with('R')).count();
        }
        sample
    }
}

/// A worker's process group: itself, and the process that compiles a component for it.
pub struct Group {
    pub leader: Pid,
    /// Every process on the machine, and whether it is a member.
    known: HashMap<Pid, bool>,
}

impl Group {
    pub fn of(leader: Pid) -> Group {
        Group { leader, known: HashMap::from([(leader, true)]) }
    }

    pub fn find_members(&mut self) {
        let is_member = |pid: Pid| {
            let stat = fs::read_to_string(format!("/proc/{}/stat", pid.as_raw_pid())).unwrap_or_default();
            number(after_name(&stat), 2) == self.leader.as_raw_pid() as u64
        };
        let all = entries("/proc".into()).filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?));
        self.known = all.map(|pid| (pid, self.known.get(&pid).copied().unwrap_or_else(|| is_member(pid)))).collect();
    }

    pub fn sample(&self) -> Sample {
        Sample::of(self.known.iter().filter(|(_, is_member)| **is_member).map(|(&pid, _)| pid))
    }

    pub fn signal(&self, signal: Signal) {
        // All of them may have ended.
        let _ = kill_process_group(self.leader, signal);
    }
}

/// The disk that a worker's scratch files take. They have no names, so no listing shows them.
pub fn nameless_bytes(worker: Pid) -> u64 {
    let files = entries(format!("/proc/{}/fd", worker.as_raw_pid())).filter_map(|fd| fs::metadata(fd.path()).ok());
    files.filter(|file| file.is_file() && file.nlink() == 0).map(|file| file.blocks() * 512).sum()
}

fn entries(folder: String) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// The name, in parentheses, may hold anything.
fn after_name(stat: &str) -> &str {
    stat.rsplit_once(") ").map_or("", |(_, fields)| fields)
}

fn number(fields: &str, at: usize) -> u64 {
    fields.split_whitespace().nth(at).and_then(|field| field.parse().ok()).unwrap_or(0)
}
