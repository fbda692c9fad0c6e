//! What a task runs with, besides its stage.

use crate::{column::Column, udf::Udfs};
use std::{cell::RefCell, collections::HashMap, rc::Rc};
use weir_spec::{Sink, Stage};

/// How many bytes of keys, states or rows one sink or merger may hold. This does not follow `memory_limit`, and so
/// neither does any result.
pub const MOST_ROOM: usize = 16 << 20;
/// How many bytes of rows a join or a window may hold because it needs them all at once.
pub const MOST_HELD: usize = 512 << 20;
const LEAST_ROOM: usize = 1 << 20;
const ROOM_OF_ALL_SINKS: usize = 32 << 20;

pub struct Setup {
    pub partitions: usize,
    /// Salts the hash tables.
    pub seed: u64,
    pub udfs: Udfs,
    pub sides: Sides,
    /// How many bytes each sink may hold.
    pub room: usize,
}

impl Setup {
    pub fn new(stage: &Stage, partitions: usize, seed: u64, udfs: Udfs) -> Setup {
        let holds_rows =
            |sink: &Sink| matches!(sink, Sink::Combine { keys: 1.., .. } | Sink::Sort { .. } | Sink::Partition { .. });
        let sinks = stage.pipelines.iter().filter(|pipeline| holds_rows(&pipeline.sink)).count();
        let room = (ROOM_OF_ALL_SINKS / sinks.max(1)).clamp(LEAST_ROOM, MOST_ROOM);
        Setup { partitions, seed, udfs, sides: Sides::default(), room }
    }
}

/// Columns, and how many rows they have.
type Batch = (Vec<Rc<Column>>, usize);

/// The small tables that earlier stages sent to every task of this one. A pipeline keeps a copy of this handle, and
/// finds the tables whole once it is given a row.
#[derive(Clone, Default)]
pub struct Sides(Rc<RefCell<HashMap<usize, Vec<Batch>>>>);

impl Sides {
    pub(super) fn add(&self, from_stage: usize, batch: Batch) {
        self.0.borrow_mut().entry(from_stage).or_default().push(batch);
    }

    /// What that stage sent, in order.
    pub fn of(&self, from_stage: usize) -> Vec<Batch> {
        self.0.borrow().get(&from_stage).cloned().unwrap_or_default()
    }

    /// The same, for its only user.
    pub fn take(&self, from_stage: usize) -> Vec<Batch> {
        self.0.borrow_mut().remove(&from_stage).unwrap_or_default()
    }
}
