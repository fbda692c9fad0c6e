//! Lends memory to workers as they grow, by the banker's algorithm.
//!
//! A worker holds only what it uses, so many small ones fit where few large ones would. It gets more only if every
//! worker could then still reach its most, one after another. Otherwise it waits, and so none is killed for another's
//! sake.

use super::WorkerId;
use crate::tenant::TenantId;
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug)]
pub struct Loan {
    pub tenant: TenantId,
    /// What all of the tenant's workers may hold.
    pub quota: u64,
    pub held: u64,
    pub most: u64,
}

pub struct Ledger {
    pub total: u64,
    loans: BTreeMap<WorkerId, Loan>,
}

impl Ledger {
    pub fn new(total: u64) -> Ledger {
        Ledger { total, loans: BTreeMap::new() }
    }

    pub fn lent(&self) -> u64 {
        self.loans.values().map(|loan| loan.held).sum()
    }

    /// Begins a worker's loan, or raises it. Says whether it could.
    pub fn lend(&mut self, worker: WorkerId, loan: Loan) -> bool {
        // The tenant's quota may have changed between its workers' starts. Whatever they hold, one can always go on.
        let is_next_to_end = self.in_order(Some(loan.tenant)).first().is_some_and(|&(first, _)| first == worker);
        let before = self.loans.insert(worker, loan);
        let (all, own) = (self.in_order(None), self.in_order(Some(loan.tenant)));
        // The last eighth is for starting, and for the worker that the others wait for. Of the server's, only a
        // tenant's first worker may start in it, so that no flood keeps a small job out.
        let (may_fill_server, may_fill_quota) = match before {
            None => (own.len() == 1, true),
            Some(_) => (all[0].0 == worker, own[0].0 == worker),
        };
        let part = |pool: u64, may_fill| if may_fill { pool } else { pool / 8 * 7 };
        let quota = own.iter().map(|(_, loan)| loan.quota).fold(0, u64::max);
        let is_safe = can_finish(&all, part(self.total, may_fill_server))
            && (is_next_to_end || can_finish(&own, part(quota, may_fill_quota)));
        if !is_safe {
            self.loans.remove(&worker);
            self.loans.extend(before.map(|before| (worker, before)));
        }
        is_safe
    }

    pub fn repay(&mut self, worker: WorkerId) {
        self.loans.remove(&worker);
    }

    /// Those that are nearest to their most come first.
    fn in_order(&self, tenant: Option<TenantId>) -> Vec<(WorkerId, Loan)> {
        let loans = self.loans.iter().filter(|(_, loan)| tenant.is_none_or(|tenant| tenant == loan.tenant));
        let mut loans: Vec<_> = loans.map(|(&worker, &loan)| (worker, loan)).collect();
        loans.sort_by_key(|(_, loan)| loan.most - loan.held);
        loans
    }
}

/// Whether each could reach its most once those before it have ended.
fn can_finish(loans: &[(WorkerId, Loan)], pool: u64) -> bool {
    let mut held_by_later = 0;
    loans.iter().rev().all(|(_, loan)| {
        let fits = held_by_later + loan.most <= pool;
        held_by_later += loan.held;
        fits
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

    fn loan(tenant: TenantId, held: u64) -> Loan {
        Loan { tenant, quota: 64, held, most: 48 }
    }

    #[test]
    fn hogs_leave_room_for_another_tenant_to_start() {
        let mut ledger = Ledger::new(96);
        for worker in 0..40 {
            (1..=48).take_while(|&held| ledger.lend(worker, loan(worker as i64 % 3, held))).count();
        }
        assert!(ledger.lent() > 64);
        assert!(ledger.lend(40, loan(3, 2)));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_limit_is_passed_and_every_worker_can_end(
            asks in vec((0..12u64, 1..20u64), 1..100),
            quotas in vec(select(vec![32, 64, 64]), 12),
        ) {
            let mut ledger = Ledger::new(96);
            for (worker, more) in asks {
                let (tenant, held) = (worker as i64 % 3, ledger.loans.get(&worker).map_or(0, |loan| loan.held));
                let (quota, most) = (quotas[worker as usize], quotas[worker as usize] / 4 * 3);
                ledger.lend(worker, Loan { tenant, quota, held: (held + more).min(most), most });
                let own: u64 = ledger.in_order(Some(tenant)).iter().map(|(_, loan)| loan.held).sum();
                prop_assert!(ledger.lent() <= 96 && own <= 64);
            }
            while !ledger.loans.is_empty() {
                let mut loans = ledger.loans.clone().into_iter();
                let grown = loans.find(|&(worker, loan)| ledger.lend(worker, Loan { held: loan.most, ..loan }));
                ledger.repay(grown.expect("all wait for each other").0);
            }
        }
    }
}
