//! Keeps one tenant's requests from taking the server's own threads from the others'.

use parking_lot::Mutex;
use std::{future::poll_fn, pin::pin, time::Duration};
use tokio::time::Instant;
use weir_sandbox::process::thread_time;

/// A tenant's requests may take half a core.
const TIME_FOR_CPU: u32 = 2;
/// How far it may be ahead of that, or behind.
const SLACK: Duration = Duration::from_secs(1);

/// When it will have paid for all that it has used.
pub struct Pace(Mutex<Instant>);

impl Pace {
    pub fn new() -> Pace {
        Pace(Mutex::new(Instant::now()))
    }

    pub async fn wait(&self) {
        let owed = self.0.lock().saturating_duration_since(Instant::now());
        if owed > SLACK {
            tokio::time::sleep(owed - SLACK).await;
        }
    }

    pub fn charge<T>(&self, work: impl FnOnce() -> T) -> T {
        let (before, done) = (thread_time(), work());
        let (cost, now) = ((thread_time() - before) * TIME_FOR_CPU, Instant::now());
        let mut paid = self.0.lock();
        *paid = ((*paid).max(now) + cost).min(now + 2 * SLACK);
        done
    }

    /// Waits for its turn, and then charges each step of `work`.
    pub async fn run<T>(&self, work: impl Future<Output = T>) -> T {
        self.wait().await;
        let mut work = pin!(work);
        poll_fn(|context| self.charge(|| work.as_mut().poll(context))).await
    }
}
