//! One task of a stage that reduces: its share of the shuffle, and the way it is fed to the kernels.

use super::{
    Workers, groups,
    launch::Launch,
    memory::Memory,
    outbox::Outbox,
    runs::{self, Ranges, SortedBlock},
    scratch::{Pile, Scratch},
};
use crate::Result;
use parking_lot::Mutex;
use std::sync::Arc;
use weir_sandbox::{Instance, Task};

pub enum Reducer {
    Rows(Pile),
    Groups(Pile),
    /// Rows for the task to sort. If they are too many it hands them back in runs, which are then a stream.
    Partition(Pile),
    /// Sorted runs and any limit. They are taken a range at a time, so one key can have more values than fit in memory.
    Stream(Vec<SortedBlock>, Option<u64>),
    Range(Arc<Ranges>, usize),
}

/// A stage's tasks, in the order of their results.
pub struct Reducers {
    waiting: Vec<Mutex<Option<Reducer>>>,
    memory: Arc<Memory>,
}

impl Reducers {
    pub fn new(reducers: Vec<Reducer>, memory: Arc<Memory>) -> Reducers {
        Reducers { waiting: reducers.into_iter().map(|reducer| Mutex::new(Some(reducer))).collect(), memory }
    }

    pub fn count(&self) -> usize {
        self.waiting.len()
    }

    pub fn run(&self, index: usize, launch: &Launch, workers: &Workers, outbox: &Arc<Outbox>) -> Result<()> {
        let reducer = self.waiting[index].lock().take().expect("each task is run once");
        workers.with_instance(|instance| {
            let task = launch.start(instance, outbox)?;
            reducer.feed(instance, &task, &self.memory)?;
            Ok(instance.finish(task)?)
        })
    }
}

impl Reducer {
    /// Leaves the task with nothing to do but finish.
    fn feed(self, instance: &mut Instance, task: &Task, memory: &Arc<Memory>) -> Result<()> {
        match self {
            Reducer::Rows(pile) => pile.for_each(|block| Ok(instance.absorb(task, block, &[], None).map(drop)?)),
            Reducer::Groups(pile) => {
                groups::merge(pile, (instance, task), memory, &mut |instance| Ok(instance.drain(task).map(drop)?))
            }
            Reducer::Partition(pile) => {
                let (mut runs, scratch) = (Vec::new(), Scratch::new(memory));
                pile.for_each(|block| match instance.absorb(task, block, &[], None)? {
                    true => runs::take_back((instance, task), &scratch).map(|run| runs.extend(run)),
                    false => Ok(()),
                })?;
                if runs.is_empty() {
                    return Ok(());
                }
                runs.extend(runs::take_back((instance, task), &scratch)?);
                Reducer::Stream(runs, None).feed(instance, task, memory)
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
