//! Watches a worker: pauses it when it is another's turn, and stops it when it passes a quota.

mod launch;
mod stop;

pub use launch::warm;
pub use stop::Stop;

use crate::{
    Tenant,
    job::{Output, Summary},
    scheduler::{Slot, TICK, Turn},
    server::Server,
    tenant::Account,
    usage::{Group, Sample},
    warn,
    worker::{Order, Report, Task},
};
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, getpriority_process, setpriority_pgrp};
use std::{fs::File, io, sync::Arc, time::Duration};
use stop::MOST_REPORTED;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStdout},
    time::{Instant, MissedTickBehavior},
};
use tokio_util::sync::CancellationToken;

/// Listing the machine's processes costs too much to do at every tick.
const TICKS_A_SEARCH: u64 = 5;

/// Between ticks, the system then gives the server and young workers nine times as much of a core.
const OLDER_NICENESS: i32 = 10;

/// What is known of a worker so far.
#[derive(Clone, Default)]
pub struct Seen {
    pub summary: Summary,
    pub output: Output,
    /// It failed by a fault of storage or of the server, and not of what it was asked.
    pub may_pass: bool,
}

pub struct Process {
    child: Child,
    group: Group,
    slot: Slot,
    account: Arc<Account>,
    /// As it was when the worker started.
    tenant: Arc<Tenant>,
    _folder: File,
    /// Only a job can fill the disk. A tenant whose disk is full can still look and download.
    is_job: bool,
    sample: Sample,
    ticks: u64,
    is_paused: bool,
    stopped: Option<Stop>,
    /// When it is told to stop, or, if it has been, when it is killed.
    deadline: Instant,
    time: Duration,
    reported: usize,
}

impl Process {
    pub async fn start(
        server: &Server,
        account: &Arc<Account>,
        slot: Slot,
        task: Task,
        time: Duration,
    ) -> io::Result<Process> {
        let (tenant, is_job) = (account.tenant(), matches!(task, Task::Run(..)));
        let _folder = tenant.hold_folder()?;
        let order = Order {
            task,
            files: tenant.files(),
            kernel_cache: server.kernel_cache.clone(),
            cache: tenant.cache(),
            mounts: tenant.mounts.clone(),
            quotas: tenant.quotas.clone(),
            most_memory: slot.most_memory(),
        };
        let (order, mut child) = (serde_json::to_string(&order)? + "\n", launch::worker(&tenant)?);
        child.stdin.as_mut().expect("it is piped").write_all(order.as_bytes()).await?;
        let pid = child.id().and_then(|id| Pid::from_raw(id as i32)).expect("it has not been waited for");
        account.disk.workers.lock().insert(pid);
        let (sample, ticks, is_paused, stopped, reported) = Default::default();
        let (group, account, deadline) = (Group::of(pid), account.clone(), Instant::now() + time);
        Ok(Process {
            child,
            group,
            slot,
            account,
            tenant,
            _folder,
            is_job,
            sample,
            ticks,
            is_paused,
            stopped,
            deadline,
            time,
            reported,
        })
    }

    pub fn stdout(&mut self) -> ChildStdout {
        self.child.stdout.take().expect("it is piped, and taken once")
    }

    /// Returns once the worker has ended, and `seen` has its exit status.
    pub async fn watch(mut self, server: &Server, cancel: &CancellationToken, seen: &Mutex<Seen>) {
        let (mut reports, mut line) = (BufReader::new(self.child.stderr.take().expect("it is piped")), Vec::new());
        let mut ticks = tokio::time::interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            let mut some = (&mut reports).take((MOST_REPORTED + 1 - line.len()) as u64);
            tokio::select! {
                read = some.read_until(b'\n', &mut line) => match read {
                    Ok(1..) => self.take(&std::mem::take(&mut line), &mut seen.lock()),
                    _ => break,
                },
                _ = ticks.tick() => self.tick(seen).await,
                () = cancel.cancelled(), if self.stopped.is_none() => self.stop(Stop::Cancelled).await,
                () = server.halt.cancelled(), if self.stopped.is_none() => self.stop(Stop::Shutdown).await,
            }
        }
        // Until it is waited for, no other process can have its number.
        self.group.signal(Signal::KILL);
        self.account.disk.workers.lock().remove(&self.group.leader);
        let _ = self.child.wait().await;
        server.metrics.used_cpu(&self.tenant, self.sample.cpu_seconds);
        self.conclude(&mut seen.lock());
    }

    fn take(&mut self, line: &[u8], Seen { summary, output, may_pass }: &mut Seen) {
        let report = serde_json::from_slice(line);
        if !matches!(report, Ok(Report::Progress { .. })) {
            self.reported += line.len();
        }
        match report {
            _ if self.reported > MOST_REPORTED => self.kill(Stop::Wordy),
            Ok(Report::Progress { progress, bytes_read }) => {
                (summary.progress, summary.bytes_read) = (Some(progress), bytes_read);
            }
            Ok(Report::Log(line)) => output.log.push(line),
            Ok(Report::Printed(printed)) => output.results.push(printed),
            Ok(Report::Ended { exit_status, error, may_pass: of_storage, used }) => {
                (summary.exit_status, summary.error, *may_pass) = (Some(exit_status), error, of_storage);
                self.note(used, summary);
            }
            // These are Rust's last words when the system's own bound on memory is met.
            Err(_) if line.starts_with(b"memory allocation of") => self.kill(Stop::Memory(self.slot.most_memory())),
            Err(_) => {
                let line = weir_spec::printable(String::from_utf8_lossy(line).trim_end());
                warn(format_args!("a worker of `{}` said: {line}", self.tenant.name));
            }
        }
    }

    fn note(&mut self, new: Sample, summary: &mut Summary) {
        let old = self.sample;
        let (cpu_seconds, written) = (old.cpu_seconds.max(new.cpu_seconds), old.written.max(new.written));
        self.sample = Sample { cpu_seconds, written, ..new };
        self.account.disk.add(written - old.written);
        let was_young = self.slot.is_young();
        self.slot.charge(cpu_seconds);
        if was_young && !self.slot.is_young() {
            // It may have ended.
            let _ = setpriority_pgrp(Some(self.group.leader), getpriority_process(None).unwrap_or(0) + OLDER_NICENESS);
        }
        (summary.cpu_seconds, summary.peak_memory) = (cpu_seconds, summary.peak_memory.max(new.memory));
    }

    async fn tick(&mut self, seen: &Mutex<Seen>) {
        let before = self.sample;
        // A paused worker uses nothing more, and its last sample tells how many threads it would run.
        if !self.is_paused {
            self.ticks += 1;
            if self.ticks.is_multiple_of(TICKS_A_SEARCH) {
                self.group.find_members();
            }
            self.note(self.group.sample(), &mut seen.lock().summary);
        }
        let (turn, most_memory) = (self.slot.turn(&self.sample), self.slot.most_memory());
        let (has_written, has_grown) = (self.sample.written > before.written, self.sample.memory > before.memory);
        let is_due = Instant::now() > self.deadline;
        let has_filled_disk = self.is_job && has_written && self.stopped.is_none() && self.has_filled_disk().await;
        match self.stopped {
            _ if self.sample.memory > most_memory => self.kill(Stop::Memory(most_memory)),
            Some(stop) if is_due || (turn == Turn::WaitForMemory && has_grown) => self.kill(stop),
            Some(_) => self.set_paused(turn == Turn::WaitForCpu),
            None if is_due => self.stop(Stop::Time(self.time)).await,
            None if has_filled_disk => self.stop(Stop::Disk).await,
            None => self.set_paused(turn != Turn::Run),
        }
    }

    /// It is paused while the disk is measured.
    async fn has_filled_disk(&mut self) -> bool {
        if self.account.disk.surely_has_room(&self.tenant, 0) {
            return false;
        }
        self.set_paused(true);
        !self.account.disk.has_room(&self.tenant, 0).await
    }

    fn set_paused(&mut self, is_paused: bool) {
        if std::mem::replace(&mut self.is_paused, is_paused) != is_paused {
            self.group.signal(if is_paused { Signal::STOP } else { Signal::CONT });
        }
    }

    /// Lets it undo what it has begun, and say what it has written.
    async fn stop(&mut self, stop: Stop) {
        (self.stopped, self.deadline) = (Some(stop), Instant::now() + stop.grace());
        if let Some(stdin) = &mut self.child.stdin {
            // It may have ended by itself.
            let _ = stdin.write_all(b"\n").await;
        }
        self.set_paused(false);
    }

    fn kill(&mut self, stop: Stop) {
        self.stopped.get_or_insert(stop);
        self.group.signal(Signal::KILL);
    }

    /// A worker that finished its work has succeeded, even if it was being stopped.
    fn conclude(&self, Seen { summary, may_pass, .. }: &mut Seen) {
        summary.progress = None;
        let stop = match (summary.exit_status, self.stopped) {
            (Some(0), _) | (Some(_), None) => return,
            (_, stopped) => stopped.unwrap_or(Stop::Crash),
        };
        *may_pass = matches!(stop, Stop::Crash | Stop::Shutdown);
        let (exit_status, mut problem) = stop.explain(&self.tenant);
        match summary.error.take() {
            Some(own) => problem.notes = own.notes,
            None => {
                self.account.disk.doubt();
                problem.notes.extend(self.is_job.then(|| "each of its outputs is whole or untouched".into()));
            }
        }
        summary.fail(exit_status, problem);
    }
}
