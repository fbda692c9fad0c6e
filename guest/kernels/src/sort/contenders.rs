//! The map side of `limit … by`: leaves out the rows that enough others of their key are known to come before.

use crate::{
    column::{Column, Texts, positions},
    group::KeyTable,
};
use std::{collections::BinaryHeap, rc::Rc};

/// With more keys than this few rows are left out, and it is not worth the time or the memory.
const MOST_KEYS: usize = 1 << 15;
const MOST_LEADS: usize = 1 << 19;

pub struct Contenders {
    limit: usize,
    keys: KeyTable,
    /// For each key, how the sort keys of its best rows begin, and the worst of those once there are enough.
    best: Vec<BinaryHeap<u128>>,
    cutoffs: Vec<u128>,
}

impl Contenders {
    pub fn new(limit: u64, seed: u64) -> Contenders {
        let limit = limit.min(MOST_LEADS as u64) as usize;
        Contenders { limit, keys: KeyTable::new(seed), best: Vec::new(), cutoffs: Vec::new() }
    }

    pub fn is_worthwhile(&self) -> bool {
        self.best.len() <= MOST_KEYS && self.best.len().max(1).saturating_mul(self.limit) < MOST_LEADS
    }

    #[inline(never)]
    pub fn among(&mut self, keys: &[Rc<Column>], order: &Texts) -> Vec<u32> {
        let numbers = self.keys.number_rows(keys);
        self.best.resize_with(self.keys.count(), BinaryHeap::new);
        self.cutoffs.resize(self.keys.count(), u128::MAX);
        let contends = |(&number, span): (&u32, &crate::column::Span)| {
            let (lead, cutoff) = (span.lead(&order.bytes), &mut self.cutoffs[number as usize]);
            if lead >= *cutoff {
                // Of two equal keys the earlier wins, but a long one may differ further on.
                return lead == *cutoff && (span.len() > size_of::<u128>() || lead == u128::MAX);
            }
            let best = &mut self.best[number as usize];
            best.push(lead);
            if best.len() > self.limit {
                best.pop();
            }
            if best.len() == self.limit {
                *cutoff = best.peek().copied().unwrap_or_default();
            }
            true
        };
        positions(&numbers.iter().zip(&order.spans).map(contends).collect::<Vec<_>>())
    }
}
