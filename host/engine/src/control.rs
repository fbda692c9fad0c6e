//! What another thread can do to a run: watch it, and stop it.

use crate::{Error, Result};
use parking_lot::Mutex;
use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
        mpsc,
    },
    time::{Duration, Instant},
};
use weir_sandbox::Interrupter;

#[derive(Clone, Debug, Default)]
pub struct Stats {
    pub scans: u64,
    pub files: u64,
    /// As stored, so before any compression is undone.
    pub bytes_read: u64,
    pub lines_read: u64,
    pub map_tasks: u64,
    /// Map tasks that began inside a quoted field.
    pub redone_tasks: u64,
    pub reduce_tasks: u64,
    pub bytes_shuffled: u64,
    pub bytes_spilled: u64,
    pub rows_written: u64,
}

pub struct Control {
    pub(crate) interrupter: Interrupter,
    pub(crate) stats: Mutex<Stats>,
    /// Of the scan that is running. A total of zero is unknown.
    pub(crate) bytes_done: Arc<AtomicU64>,
    pub(crate) bytes_total: AtomicU64,
    pub(crate) loading: Mutex<Option<String>>,
    started: Instant,
    timed_out: Mutex<Option<Duration>>,
}

impl Default for Control {
    fn default() -> Control {
        let (interrupter, stats, bytes_done, bytes_total, loading, timed_out) = Default::default();
        Control { interrupter, stats, bytes_done, bytes_total, loading, started: Instant::now(), timed_out }
    }
}

impl Control {
    pub fn interrupt(&self) {
        self.interrupter.interrupt();
    }

    /// Fails once the run has been told to stop, saying why.
    pub fn check(&self) -> Result<()> {
        if !self.interrupter.is_interrupted() {
            return Ok(());
        }
        Err(match *self.timed_out.lock() {
            None => weir_sandbox::Error::Interrupted.into(),
            Some(limit) => {
                Error::failed(format!("the run took longer than its timeout of {}", humantime::format_duration(limit)))
                    .hint("raise `timeout`")
            }
        })
    }

    /// Bytes read so far in the current scan, and how many there are if that is known.
    pub fn progress(&self) -> (u64, Option<u64>) {
        let (done, total) = (self.bytes_done.load(Ordering::Relaxed), self.bytes_total.load(Ordering::Relaxed));
        if total == 0 { (done, None) } else { (done.min(total), Some(total)) }
    }

    /// The file of functions that is being loaded. That takes long only when it has to be compiled.
    pub fn loading(&self) -> Option<String> {
        self.loading.lock().clone()
    }

    pub fn stats(&self) -> Stats {
        self.stats.lock().clone()
    }

    /// Interrupts `work` when `timeout` has passed since the run began.
    pub(crate) fn within<T>(&self, timeout: Option<Duration>, work: impl FnOnce() -> T) -> T {
        let Some(timeout) = timeout else { return work() };
        std::thread::scope(|scope| {
            let (_working, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                if ended.recv_timeout(timeout.saturating_sub(self.started.elapsed()))
                    == Err(mpsc::RecvTimeoutError::Timeout)
                {
                    *self.timed_out.lock() = Some(timeout);
                    self.interrupt();
                }
            });
            work()
        })
    }
}
