//! Says which tenants' workers may run now: those who have lately used the least, until the cores are busy.

use super::WorkerId;
use crate::tenant::TenantId;
use std::{collections::HashMap, time::Instant};

/// CPU time that was used this many seconds ago counts for 1/e of what it did.
const MEMORY_SECONDS: f64 = 5.0;

pub struct Shares {
    cores: usize,
    tenants: HashMap<TenantId, Share>,
    faded: Instant,
}

#[derive(Default)]
struct Share {
    /// Faded seconds. With one core always busy, it settles at `MEMORY_SECONDS`.
    recent: f64,
    threads: usize,
    /// How many threads each worker has ready to run.
    ready: HashMap<WorkerId, usize>,
}

impl Share {
    fn is_within_quota(&self) -> bool {
        self.recent <= self.threads as f64 * MEMORY_SECONDS
    }
}

impl Shares {
    pub fn new(cores: usize, now: Instant) -> Shares {
        Shares { cores, tenants: HashMap::new(), faded: now }
    }

    pub fn charge(&mut self, tenant: TenantId, seconds: f64, now: Instant) {
        let factor = (-(now - self.faded).as_secs_f64() / MEMORY_SECONDS).exp();
        self.tenants.values_mut().for_each(|share| share.recent *= factor);
        self.tenants.entry(tenant).or_default().recent += seconds;
        self.faded = now;
    }

    /// Notes that a worker has `ready` threads to run, and says whether it may. Its tenant's quota is `threads`.
    pub fn ask(&mut self, tenant: TenantId, threads: usize, worker: WorkerId, ready: usize) -> bool {
        let own = self.tenants.entry(tenant).or_default();
        own.threads = threads;
        own.ready.insert(worker, ready);
        let own = &self.tenants[&tenant];
        let ahead = self.tenants.values().filter(|other| other.recent < own.recent && other.is_within_quota());
        own.is_within_quota() && ahead.flat_map(|other| other.ready.values()).sum::<usize>() < self.cores
    }

    /// Whether it has lately used no more than an equal share with all who want the cores now.
    pub fn is_modest(&self, tenant: TenantId) -> bool {
        let others = self.tenants.iter().filter(|&(&id, share)| id != tenant && !share.ready.is_empty()).count();
        let equal_share = self.cores as f64 * MEMORY_SECONDS / (others + 1) as f64;
        self.tenants.get(&tenant).is_none_or(|own| own.is_within_quota() && own.recent <= equal_share)
    }

    pub fn leave(&mut self, tenant: TenantId, worker: WorkerId) {
        self.tenants.entry(tenant).or_default().ready.remove(&worker);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    /// The cores that each tenant gets over ten minutes, given its quota and how many threads it has ready.
    fn cores_given(cores: usize, tenants: &[(usize, usize)]) -> Vec<f64> {
        let (mut now, mut given) = (Instant::now(), vec![0.0; tenants.len()]);
        let mut shares = Shares::new(cores, now);
        for _ in 0..6000 {
            let running = |(id, &(quota, ready))| if shares.ask(id, quota, 0, ready) { ready as f64 } else { 0.0 };
            let threads: Vec<f64> = (0..).zip(tenants).map(running).collect();
            let speed = (cores as f64 / threads.iter().sum::<f64>()).min(1.0);
            now += Duration::from_millis(100);
            for (id, threads) in threads.iter().enumerate() {
                shares.charge(id as i64, threads * speed / 10.0, now);
                given[id] += threads * speed / 6000.0;
            }
        }
        given.iter().map(|cores| (cores * 10.0).round() / 10.0).collect()
    }

    #[test]
    fn many_threads_get_no_more_than_few() {
        assert_eq!(cores_given(3, &[(4, 64), (4, 4), (4, 3)]), [1.0, 1.0, 1.0]);
    }

    #[test]
    fn a_tenant_alone_gets_its_quota_and_no_more() {
        assert_eq!(cores_given(8, &[(2, 8)]), [2.0]);
    }

    #[test]
    fn a_newcomer_is_ahead_of_a_tenant_that_is_still_modest() {
        let now = Instant::now();
        let mut shares = Shares::new(2, now);
        shares.charge(1, 0.8 * MEMORY_SECONDS, now);
        assert!(shares.ask(2, 2, 20, 2) && !shares.ask(1, 2, 10, 1) && shares.is_modest(1));
        shares.charge(1, 0.4 * MEMORY_SECONDS, now);
        assert!(!shares.is_modest(1));
    }

    #[test]
    fn one_that_waits_for_storage_keeps_no_core_idle() {
        assert_eq!(cores_given(2, &[(2, 0), (2, 2)]), [0.0, 2.0]);
    }
}
