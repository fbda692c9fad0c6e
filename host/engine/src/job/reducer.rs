//! One task of a stage that reduces: its share of the shuffle, and the way it is fed to the kernels.

use super::{
    groups,
    memory::Memory,
    runs::{self, Ranges, SortedBlock},
    scratch::{Pile, Scratch},
};
use crate::Result;
use std::sync::Arc;
use weir_sandbox::{Instance, Task};

pub enum Reducer {
    Rows(Pile),
    Groups(Pile),
    /// Sorted runs and any limit. They are taken a range at a time, so one key can have more values than fit in memory.
    Stream(Vec<SortedBlock>, Option<u64>),
    Range(Arc<Ranges>, usize),
}

impl Reducer {
    /// Leaves the task with nothing to do but finish.
    pub fn feed(self, instance: &mut Instance, task: &Task, memory: &Arc<Memory>) -> Result<()> {
        match self {
            Reducer::Rows(pile) => pile.for_each(|block| Ok(instance.absorb(task, block, &[], None).map(drop)?)),
            Reducer::Groups(pile) => {
                groups::merge(pile, (instance, task), memory, &mut |instance| Ok(instance.drain(task).map(drop)?))
            }
            Reducer::Stream(blocks, limit) => {
                let blocks = runs::narrow(blocks, |sets| {
                    let scratch = Scratch::new(memory);
                    sets.into_iter().map(|set| runs::merge(set, limit, (instance, task), &scratch)).collect()
                })?;
                let ranges = Ranges::deal(blocks, None);
                for range in 0..ranges.count() {
                    ranges.feed(range, instance, task)?;
                    if !instance.drain(task)? {
                        break;
                    }
                }
                Ok(())
            }
            Reducer::Range(ranges, range) => ranges.feed(range, instance, task),
        }
    }
}
