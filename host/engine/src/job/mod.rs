//! Runs one job: its map tasks, then each reduce stage.
//!
//! Tasks run on the workers and leave what they give in outboxes. The calling thread empties those in task order, so
//! outputs keep input order, the first error in a file is the one reported, and floating-point sums repeat.

mod map;
mod outbox;
mod ranges;
mod shuffle;
mod splits;
mod workers;

pub use splits::Division;
pub use workers::Workers;

use crate::{Error, Result, input::OpenFile};
use outbox::{Event, Outbox};
use parking_lot::Mutex;
use shuffle::Shuffle;
use std::{
    ops::ControlFlow,
    sync::{Arc, atomic::Ordering},
};
use weir_sandbox::Piece;
use weir_spec::{Failure, Job, Target, to_wire};

/// Takes a job's results: the bytes for one output of one statement, from one part of the work.
pub trait Outputs {
    fn write(&mut self, statement: usize, output: usize, part: usize, piece: &Piece) -> Result<()>;
}

struct Run<'a> {
    job: &'a Job,
    workers: &'a Workers<'a>,
    /// What each stage has been sent.
    shuffles: Vec<Shuffle>,
    outputs: &'a mut dyn Outputs,
}

pub fn run(
    job: &Job,
    files: &[OpenFile],
    division: &Division,
    workers: &Workers,
    outputs: &mut dyn Outputs,
) -> Result<()> {
    let control = workers.control;
    control.bytes_done.store(0, Ordering::Relaxed);
    control
        .bytes_total
        .store(files.iter().map(|open| open.file.size()).sum::<Option<u64>>().unwrap_or(0), Ordering::Relaxed);
    let shuffles = job.stages.iter().map(|stage| Shuffle::new(stage, division.reducers)).collect();
    let mut run = Run { job, workers, shuffles, outputs };
    if let weir_spec::Source::Scan { .. } = job.stages[0].source {
        run.map(files, division)?;
    } else {
        run.reduce(0, division)?;
    }
    (1..job.stages.len()).try_for_each(|stage| run.reduce(stage, division))
}

impl Run<'_> {
    fn reduce(&mut self, stage: usize, division: &Division) -> Result<()> {
        let shuffle = std::mem::take(&mut self.shuffles[stage]);
        let (spec, workers) = (to_wire(&self.job.stages[stage]), self.workers);
        let reducers: Vec<_> = shuffle.into_reducers(division.ranges).into_iter().map(Mutex::new).collect();
        workers.control.stats.lock().reduce_tasks += reducers.len() as u64;
        let work = |index: usize, outbox: &Arc<Outbox>| {
            std::mem::take(&mut *reducers[index].lock()).finish(&spec, division.reducers, workers, outbox)
        };
        let in_parts = self.job.stages[stage].source.is_partitioned();
        workers.in_order(reducers.len(), work, |index, outbox| {
            while let Some(event) = outbox.next()? {
                match event {
                    Event::Piece(piece) => self.deliver(stage, if in_parts { index } else { 0 }, piece, division)?,
                    Event::Failure(pipeline, failure) => self.fail(stage, pipeline, failure, "")?,
                    Event::Began { .. } | Event::Ended { .. } => unreachable!("only map tasks read splits"),
                }
            }
            self.end_task(division)?;
            Ok(self.flow(stage))
        })
    }

    fn deliver(&mut self, stage: usize, part: usize, piece: Piece, division: &Division) -> Result<()> {
        let pipeline = &self.job.stages[stage].pipelines[piece.pipeline as usize];
        match pipeline.target {
            Target::Output(output) => {
                self.workers.control.stats.lock().rows_written += u64::from(piece.rows);
                self.outputs.write(pipeline.statement, output, part, &piece)
            }
            Target::Stage(target) => {
                self.workers.control.stats.lock().bytes_shuffled += piece.bytes.len() as u64;
                self.shuffles[target].add(piece);
                self.merge_if_due(target, division)
            }
        }
    }

    fn end_task(&mut self, division: &Division) -> Result<()> {
        self.shuffles.iter_mut().for_each(Shuffle::end_task);
        (0..self.shuffles.len()).try_for_each(|stage| self.merge_if_due(stage, division))
    }

    fn merge_if_due(&mut self, stage: usize, division: &Division) -> Result<()> {
        if !self.shuffles[stage].is_due() {
            return Ok(());
        }
        self.shuffles[stage].merge(&to_wire(&self.job.stages[stage]), division.reducers, self.workers)
    }

    /// Whether the pipeline's `limit` has all its rows, so that nothing after them matters.
    fn is_satisfied(&self, stage: usize, pipeline: usize) -> bool {
        matches!(self.job.stages[stage].pipelines[pipeline].target, Target::Stage(target) if self.shuffles[target].is_full())
    }

    fn flow(&self, stage: usize) -> ControlFlow<()> {
        let done = (0..self.job.stages[stage].pipelines.len()).all(|pipeline| self.is_satisfied(stage, pipeline));
        if done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn fail(&self, stage: usize, pipeline: usize, failure: Failure, place: &str) -> Result<()> {
        if self.is_satisfied(stage, pipeline) {
            return Ok(());
        }
        Err(Error {
            statement: Some(self.job.stages[stage].pipelines[pipeline].statement),
            ..Error::in_data(place, failure.fault)
        })
    }
}
