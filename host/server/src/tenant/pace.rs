//! Keeps one tenant's requests from taking the server's own threads from the others'.

use parking_lot::Mutex;
use std::{future::poll_fn, pin::pin, time::Duration};
use tokio::time::Instant;
use weir_sandbox::process::thread_time;

/// A tenant's requests may take half a core.
const TIME_FOR_CPU: u32 = 2;
/// How far it may be ahead of that before it waits.
const SLACK: Duration = Duration::from_secs(1);
/// More is forgiven, so that no tenant is shut out for long.
const MOST_DEBT: Duration = Duration::from_secs(10);

pub struct Pace {
    /// When it will have paid for all that it has used.
    paid: Mutex<Instant>,
    line: tokio::sync::Mutex<()>,
}

impl Pace {
    pub fn new() -> Pace {
        Pace { paid: Mutex::new(Instant::now()), line: Default::default() }
    }

    /// Work that is under way may add to the debt meanwhile.
    pub async fn wait(&self) {
        let _first_in_line = self.line.lock().await;
        let too_much = || self.paid.lock().checked_duration_since(Instant::now() + SLACK);
        while let Some(time) = too_much() {
            tokio::time::sleep(time).await;
        }
    }

    pub fn charge<T>(&self, work: impl FnOnce() -> T) -> T {
        let (before, done) = (thread_time(), work());
        self.owe(thread_time() - before);
        done
    }

    /// The same for work that keeps the disk busy, and not a core.
    pub fn charge_by_the_clock<T>(&self, work: impl FnOnce() -> T) -> T {
        let (began, done) = (Instant::now(), work());
        self.owe(began.elapsed());
        done
    }

    fn owe(&self, used: Duration) {
        let (mut paid, now) = (self.paid.lock(), Instant::now());
        *paid = ((*paid).max(now) + used * TIME_FOR_CPU).min(now + MOST_DEBT);
    }

    /// Waits for its turn, and then charges each step of `work`.
    pub async fn run<T>(&self, work: impl Future<Output = T>) -> T {
        self.wait().await;
        let mut work = pin!(work);
        poll_fn(|context| self.charge(|| work.as_mut().poll(context))).await
    }
}
