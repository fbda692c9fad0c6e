//! Shares the machine's cores and memory between tenants, while their workers run.

mod cpu;
mod memory;

use crate::{Tenant, usage::Sample};
use cpu::Shares;
use memory::{Ledger, Loan};
use parking_lot::Mutex;
use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

/// How often a worker is looked at.
pub const TICK: Duration = Duration::from_millis(10);

/// Until it has used this much CPU time, a worker may well be a small job, and goes before the others.
const YOUNG_SECONDS: f64 = 0.05;

type WorkerId = u64;

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub struct Scheduler {
    shares: Mutex<Shares>,
    ledger: Mutex<Ledger>,
    workers: AtomicU64,
}

/// A worker's place on the machine.
pub struct Slot {
    scheduler: Arc<Scheduler>,
    worker: WorkerId,
    loan: Loan,
    /// Memory is lent in steps of this size.
    step: u64,
    threads: usize,
    charged_seconds: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Turn {
    Run,
    WaitForCpu,
    WaitForMemory,
}

impl Scheduler {
    pub fn new(memory: u64) -> Arc<Scheduler> {
        let (shares, ledger) = (Shares::new(cores(), Instant::now()).into(), Ledger::new(memory).into());
        Arc::new(Scheduler { shares, ledger, workers: AtomicU64::new(0) })
    }

    pub fn memory_lent(&self) -> u64 {
        self.ledger.lock().lent()
    }

    /// Waits until there is memory for a worker to start in.
    pub async fn admit(self: &Arc<Scheduler>, tenant: &Tenant) -> Slot {
        // Whatever its quota, one tenant leaves enough for any job of another.
        let quota = tenant.quotas.memory.min(self.ledger.lock().total / 2);
        // The rest is for the tenant's checks and small jobs.
        let (most, worker) = (quota / 4 * 3, self.workers.fetch_add(1, Ordering::Relaxed));
        let step = (most / 24).clamp(16 << 20, 64 << 20);
        let loan = Loan { tenant: tenant.id, quota, held: step, most };
        while !self.ledger.lock().lend(worker, loan) {
            tokio::time::sleep(TICK).await;
        }
        Slot { scheduler: self.clone(), worker, loan, step, threads: tenant.quotas.threads, charged_seconds: 0.0 }
    }
}

impl Slot {
    pub fn most_memory(&self) -> u64 {
        self.loan.most
    }

    /// Takes note of what the worker has used, and says what it may do until the next tick.
    pub fn turn(&mut self, sample: &Sample) -> Turn {
        // It must have room to grow into before it is looked at again.
        let wanted = (sample.memory + self.step / 2).next_multiple_of(self.step).min(self.loan.most);
        let larger = Loan { held: wanted, ..self.loan };
        if wanted > self.loan.held && self.scheduler.ledger.lock().lend(self.worker, larger) {
            self.loan = larger;
        }
        self.charge(sample.cpu_seconds);
        let has_memory = wanted <= self.loan.held;
        let ready = if has_memory { sample.ready_threads } else { 0 };
        let mut shares = self.scheduler.shares.lock();
        let is_its_turn = shares.ask(self.loan.tenant, self.threads, self.worker, ready);
        match is_its_turn || (self.is_young() && shares.is_modest(self.loan.tenant)) {
            _ if !has_memory => Turn::WaitForMemory,
            true => Turn::Run,
            false => Turn::WaitForCpu,
        }
    }

    pub fn is_young(&self) -> bool {
        self.charged_seconds < YOUNG_SECONDS
    }

    /// Takes all the CPU time that the worker has used so far.
    pub fn charge(&mut self, seconds: f64) {
        let more = (seconds - self.charged_seconds).max(0.0);
        self.charged_seconds += more;
        self.scheduler.shares.lock().charge(self.loan.tenant, more, Instant::now());
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.scheduler.shares.lock().leave(self.loan.tenant, self.worker);
        self.scheduler.ledger.lock().repay(self.worker);
    }
}
