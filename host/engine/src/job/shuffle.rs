//! Holds the blocks sent to a stage, without looking inside them.
//!
//! Reducers usually run after the stage before them, one at a time in warm memory. When blocks pile up they start early
//! and merge what has come, so that memory follows the number of groups and not the size of the input.

use super::{
    Launch, Workers,
    outbox::Outbox,
    ranges::{self, SortedBlock},
    scratch::{Scratch, Stored},
};
use crate::Result;
use std::sync::Arc;
use weir_sandbox::{Instance, Piece, Task};
use weir_spec::{Source, Stage};

/// Blocks are merged when they amount to this many tasks' worth, within these bounds.
const TASKS_HELD: usize = 32;
const LEAST_HELD: usize = 8 << 20;
const MOST_HELD: usize = 192 << 20;
/// Sorted runs cannot be merged early, so past this they go to a scratch file.
const MOST_SORTED: usize = 128 << 20;

/// A block, and the range of its keys that a reducer takes.
pub struct Share {
    pub block: Stored,
    pub low: Vec<u8>,
    pub high: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Reducer {
    waiting: Vec<Share>,
    /// Sorted runs, which it takes a range of keys at a time. So one key can have more values than it has memory.
    runs: Vec<SortedBlock>,
    started: Option<(Instance, Task)>,
}

#[derive(Default)]
pub struct Shuffle {
    reducers: Vec<Reducer>,
    /// The runs of a sort without a limit, which are dealt out when all have come.
    runs: Option<Vec<SortedBlock>>,
    /// For a `limit` without an order, how many more rows it needs.
    rows_wanted: Option<u64>,
    /// Whether the blocks are sorted runs, each for one reducer.
    is_pairs: bool,
    sorted_bytes: usize,
    scratch: Scratch,
    held: usize,
    held_from_this_task: usize,
    most_from_a_task: usize,
}

impl Shuffle {
    pub fn new(stage: &Stage, reducers: usize) -> Shuffle {
        let count = if stage.source.is_partitioned() { reducers } else { 1 };
        Shuffle {
            reducers: (0..count).map(|_| Reducer::default()).collect(),
            runs: matches!(stage.source, Source::Sorted { limit: None }).then(Vec::new),
            rows_wanted: if let Source::Head { limit } = stage.source { Some(limit) } else { None },
            is_pairs: stage.source == Source::Pairs,
            ..Shuffle::default()
        }
    }

    pub fn is_full(&self) -> bool {
        self.rows_wanted == Some(0)
    }

    pub fn add(&mut self, piece: Piece) -> Result<()> {
        let Piece { partition, rows, first_key, last_key, bytes, .. } = piece;
        let reducer = &mut self.reducers[partition as usize];
        if let Some(runs) = self.runs.as_mut().or(self.is_pairs.then_some(&mut reducer.runs)) {
            self.sorted_bytes += bytes.len();
            let block = if self.sorted_bytes > MOST_SORTED {
                self.scratch.store(&bytes)?
            } else {
                Stored::Memory(bytes.into())
            };
            runs.push(SortedBlock { block, rows, first_key, last_key });
            return Ok(());
        }
        match &mut self.rows_wanted {
            Some(0) => return Ok(()),
            Some(wanted) => *wanted = wanted.saturating_sub(rows.into()),
            None => {
                self.held += bytes.len();
                self.held_from_this_task += bytes.len();
            }
        }
        reducer.waiting.push(Share { block: Stored::Memory(bytes.into()), low: Vec::new(), high: None });
        Ok(())
    }

    pub fn end_task(&mut self) {
        self.most_from_a_task = self.most_from_a_task.max(std::mem::take(&mut self.held_from_this_task));
    }

    pub fn is_due(&self) -> bool {
        self.held
            > self
                .most_from_a_task
                .max(self.held_from_this_task)
                .saturating_mul(TASKS_HELD)
                .clamp(LEAST_HELD, MOST_HELD)
    }

    pub fn merge(&mut self, launch: &Launch, workers: &Workers) -> Result<()> {
        self.held = 0;
        let merge = |reducer: &mut Reducer| {
            let (mut instance, task) = match reducer.started.take() {
                Some(started) => started,
                None => {
                    let mut instance = workers.new_instance()?;
                    let task = launch.start(&mut instance)?;
                    (instance, task)
                }
            };
            reducer.feed(&mut instance, &task)?;
            reducer.started = Some((instance, task));
            Ok(())
        };
        workers.map(self.reducers.iter_mut().filter(|reducer| !reducer.waiting.is_empty()).collect(), merge).map(drop)
    }

    /// The stage's tasks, in the order of their results.
    pub fn into_reducers(self, least_ranges: Option<usize>) -> Vec<Reducer> {
        let Some(runs) = self.runs else { return self.reducers };
        ranges::deal(runs, least_ranges).into_iter().map(|waiting| Reducer { waiting, ..Reducer::default() }).collect()
    }
}

impl Reducer {
    fn feed(&mut self, instance: &mut Instance, task: &Task) -> Result<()> {
        self.waiting
            .drain(..)
            .try_for_each(|share| Ok(instance.absorb(task, &share.block.load()?, &share.low, share.high.as_deref())?))
    }

    pub fn finish(mut self, launch: &Launch, workers: &Workers, outbox: &Arc<Outbox>) -> Result<()> {
        let started = self.started.take();
        let mut finish = |instance: &mut Instance, task: Task| {
            instance.send_to(outbox.clone());
            self.feed(instance, &task)?;
            for range in ranges::deal(std::mem::take(&mut self.runs), None) {
                self.waiting = range;
                self.feed(instance, &task)?;
                instance.drain(&task)?;
            }
            Ok(instance.finish(task)?)
        };
        match started {
            Some((mut instance, task)) => finish(&mut instance, task),
            None => workers.with_instance(|instance| {
                let task = launch.start(instance)?;
                finish(instance, task)
            }),
        }
    }
}
