//! What starts the tasks of one stage.

use super::{Workers, outbox::Outbox};
use crate::Result;
use bytes::Bytes;
use std::sync::Arc;
use weir_sandbox::{Instance, Task, udf::JobUdfs};

pub struct Launch {
    /// The encoded `Stage`.
    pub spec: Vec<u8>,
    pub partitions: usize,
    pub udfs: Arc<JobUdfs>,
    pub sides: Sides,
}

/// The blocks of a stage's side tables, each with the stage that sent it.
#[derive(Default)]
pub struct Sides {
    pub blocks: Vec<(usize, Bytes)>,
    pub bytes: usize,
}

impl Launch {
    pub fn without_sides(&self) -> Launch {
        Launch { spec: self.spec.clone(), udfs: self.udfs.clone(), sides: Sides::default(), ..*self }
    }

    pub fn start(&self, instance: &mut Instance, outbox: &Arc<Outbox>) -> Result<Task> {
        instance.send_to(outbox.clone());
        let task = instance.start(&self.spec, self.partitions, &self.udfs)?;
        self.sides.blocks.iter().try_for_each(|(from_stage, block)| instance.side(&task, *from_stage, block))?;
        Ok(task)
    }
}

/// Runs tasks that only merge a stage's blocks and hand them back.
pub struct Mergers<'a> {
    pub launch: Launch,
    pub workers: &'a Workers<'a>,
    pub threads: usize,
    /// For what users' aggregates log.
    pub outbox: Arc<Outbox>,
}

impl Mergers<'_> {
    pub fn each<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        merge: impl Fn(T, (&mut Instance, &Task)) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.workers.map_on(self.threads, items, |item| {
            self.workers.with_instance(|instance| {
                let task = self.launch.start(instance, &self.outbox)?;
                let merged = merge(item, (instance, &task))?;
                Ok(instance.discard(task).map(|()| merged)?)
            })
        })
    }
}
