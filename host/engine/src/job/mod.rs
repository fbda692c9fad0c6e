//! Runs one job: its map tasks, then each reduce stage.
//!
//! Tasks run on the workers and leave what they give in outboxes. The calling thread empties those in task order, so
//! outputs keep input order, the first error in a file is the one reported, and floating-point sums repeat.

mod map;
mod outbox;
mod ranges;
mod scratch;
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
use weir_sandbox::{Instance, Piece, Task, udf::JobUdfs};
use weir_spec::{Failure, Job, Tally, Target, to_wire};

/// Takes a job's results: the bytes for one output of one statement, from one part of the work.
pub trait Outputs {
    fn write(&mut self, statement: usize, output: usize, part: usize, piece: Piece) -> Result<()>;

    /// Takes note of what was not read as it stood, in a split of this file that begins after so many lines.
    fn tally(&mut self, file: &OpenFile, first_line: u64, tally: Tally) -> Result<()>;
}

struct Run<'a> {
    job: &'a Job,
    workers: &'a Workers<'a>,
    /// What each stage has been sent.
    shuffles: Vec<Shuffle>,
    outputs: &'a mut dyn Outputs,
    udfs: Arc<JobUdfs>,
    log: &'a dyn Fn(&str, &str),
    logged: u64,
}

/// What starts the tasks of one stage.
struct Launch {
    spec: Vec<u8>,
    partitions: usize,
    udfs: Arc<JobUdfs>,
}

impl Launch {
    fn start(&self, instance: &mut Instance) -> Result<Task> {
        Ok(instance.start(&self.spec, self.partitions, &self.udfs)?)
    }
}

pub fn run(
    job: &Job,
    files: &[Arc<OpenFile>],
    division: &Division,
    workers: &Workers,
    udfs: Arc<JobUdfs>,
    outputs: &mut dyn Outputs,
    log: &dyn Fn(&str, &str),
) -> Result<()> {
    let control = workers.control;
    control.bytes_done.store(0, Ordering::Relaxed);
    control
        .bytes_total
        .store(files.iter().map(|open| open.file.size()).sum::<Option<u64>>().unwrap_or(0), Ordering::Relaxed);
    let shuffles = job.stages.iter().map(|stage| Shuffle::new(stage, division.reducers)).collect();
    let mut run = Run { job, workers, shuffles, outputs, udfs, log, logged: 0 };
    if let weir_spec::Source::Scan(_) = job.stages[0].source {
        run.map(files, division)?;
    } else {
        run.reduce(0, division)?;
    }
    (1..job.stages.len()).try_for_each(|stage| run.reduce(stage, division))
}

impl Run<'_> {
    fn reduce(&mut self, stage: usize, division: &Division) -> Result<()> {
        let shuffle = std::mem::take(&mut self.shuffles[stage]);
        let (launch, workers) = (self.launch(stage, division), self.workers);
        let reducers: Vec<_> = shuffle.into_reducers(division.ranges).into_iter().map(Mutex::new).collect();
        workers.control.stats.lock().reduce_tasks += reducers.len() as u64;
        let work = |index: usize, outbox: &Arc<Outbox>| {
            std::mem::take(&mut *reducers[index].lock()).finish(&launch, workers, outbox)
        };
        let in_parts = self.job.stages[stage].source.is_partitioned();
        workers.in_order(reducers.len(), work, |index, outbox| {
            while let Some(event) = outbox.next()? {
                match event {
                    Event::Piece(piece) => self.deliver(stage, if in_parts { index } else { 0 }, piece, division)?,
                    Event::Failure(pipeline, failure) => self.fail(stage, pipeline, failure, "")?,
                    Event::Log { function, line } => self.log(&function, &line)?,
                    Event::Began { .. } | Event::Ended { .. } | Event::Tally(_) => {
                        unreachable!("only map tasks read splits")
                    }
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
                self.outputs.write(pipeline.statement, output, part, piece)
            }
            Target::Stage(target) => {
                self.workers.control.stats.lock().bytes_shuffled += piece.bytes.len() as u64;
                self.shuffles[target].add(piece)?;
                self.merge_if_due(target, division)
            }
        }
    }

    fn launch(&self, stage: usize, division: &Division) -> Launch {
        Launch { spec: to_wire(&self.job.stages[stage]), partitions: division.reducers, udfs: self.udfs.clone() }
    }

    fn log(&mut self, function: &str, line: &str) -> Result<()> {
        self.logged += line.len() as u64 + 1;
        if self.logged > self.udfs.limits.log {
            return Err(Error::in_data("", self.udfs.too_much_log(function)));
        }
        (self.log)(function, line);
        Ok(())
    }

    fn end_task(&mut self, division: &Division) -> Result<()> {
        self.shuffles.iter_mut().for_each(Shuffle::end_task);
        (0..self.shuffles.len()).try_for_each(|stage| self.merge_if_due(stage, division))
    }

    fn merge_if_due(&mut self, stage: usize, division: &Division) -> Result<()> {
        if !self.shuffles[stage].is_due() {
            return Ok(());
        }
        let launch = self.launch(stage, division);
        self.shuffles[stage].merge(&launch, self.workers)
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
