//! Runs one job: each of its stages in turn.
//!
//! Tasks run on the workers and leave what they give in outboxes. The calling thread empties those in task order, so
//! outputs keep input order, the first error in a file is the one reported, and floating-point sums repeat.

mod event;
mod groups;
mod launch;
mod map;
mod memory;
mod outbox;
mod reducer;
mod runs;
mod scratch;
mod shuffle;
mod splits;
mod workers;

pub use memory::small_input;
pub use splits::{Division, Files};
pub use workers::Workers;

use crate::{Error, Result, input::OpenFile};
use bytesize::ByteSize;
use event::Event;
use launch::{Launch, Mergers, Sides};
use memory::Memory;
use outbox::Outbox;
use parking_lot::Mutex;
use scratch::Scratch;
use shuffle::Shuffle;
use std::{
    ops::ControlFlow,
    path::Path,
    sync::{Arc, atomic::Ordering},
};
use weir_ql::settings::Settings;
use weir_sandbox::{Piece, udf::JobUdfs};
use weir_spec::{Failure, Job, Source, Tally, Target, to_wire};

/// A job, and all that it is run with.
pub struct Work<'a> {
    pub job: &'a Job,
    pub files: &'a Files,
    pub udfs: Arc<JobUdfs>,
    pub settings: &'a Settings,
    /// What a path in the settings is relative to.
    pub folder: &'a Path,
}

/// Takes a job's results: the bytes for one output of one statement, from one part of the work.
pub trait Outputs {
    fn write(&mut self, statement: usize, output: usize, part: usize, piece: Piece) -> Result<()>;

    /// Takes note of what a stage did not read as it stood, in a split of this file that begins after so many lines.
    fn tally(&mut self, stage: usize, file: &OpenFile, first_line: u64, tally: Tally) -> Result<()>;
}

struct Run<'a> {
    job: &'a Job,
    workers: &'a Workers<'a>,
    division: Division,
    memory: Arc<Memory>,
    /// What each stage has been sent.
    shuffles: Vec<Shuffle>,
    sides: Vec<Sides>,
    outputs: &'a mut dyn Outputs,
    udfs: Arc<JobUdfs>,
    log: &'a dyn Fn(&str, &str),
    logged: u64,
}

/// Gives the number of reducers, which is how many parts a partitioned stage writes.
pub fn run(work: Work, workers: &Workers, outputs: &mut dyn Outputs, log: &dyn Fn(&str, &str)) -> Result<usize> {
    let (Work { job, files, udfs, settings, folder }, control) = (work, workers.control);
    let total = files.iter().flatten().map(|open| open.file.size()).sum::<Option<u64>>();
    control.bytes_done.store(0, Ordering::Relaxed);
    control.bytes_total.store(total.unwrap_or(0), Ordering::Relaxed);

    let division = Division::new(files, settings, workers.threads);
    let scratch = settings.scratch.as_ref().map_or_else(std::env::temp_dir, |scratch| folder.join(scratch));
    let memory = Memory::new(settings.memory_limit, scratch, workers.threads, division.reducers);
    if settings.scratch.is_some() {
        // A folder that will not do is better found now than hours later.
        Scratch::new(&memory).spill(&[])?;
    }
    let shuffles = job.stages.iter().map(|stage| Shuffle::new(&stage.source, division.reducers, &memory)).collect();
    let sides = job.stages.iter().map(|_| Sides::default()).collect();
    let mut run = Run { job, workers, division, memory, shuffles, sides, outputs, udfs, log, logged: 0 };
    let result = job.stages.iter().enumerate().try_for_each(|(stage, spec)| {
        let launch = Launch { sides: std::mem::take(&mut run.sides[stage]), ..run.launch(stage) };
        match spec.source {
            Source::Scan(_) => run.map(stage, &launch, files.get(stage).map_or(&[], Vec::as_slice)),
            _ => run.reduce(stage, &launch),
        }
    });
    control.stats.lock().bytes_spilled += run.memory.spilled.load(Ordering::Relaxed);
    result.map(|()| run.division.reducers)
}

impl<'a> Run<'a> {
    fn reduce(&mut self, stage: usize, launch: &Launch) -> Result<()> {
        let (workers, memory) = (self.workers, self.memory.clone());
        let shuffle = std::mem::replace(&mut self.shuffles[stage], Shuffle::new(&Source::OneRow, 1, &memory));
        let reducers = shuffle.into_reducers(self.division.ranges, &self.mergers(stage))?;
        let reducers: Vec<_> = reducers.into_iter().map(|reducer| Mutex::new(Some(reducer))).collect();
        workers.control.stats.lock().reduce_tasks += reducers.len() as u64;
        let work = |index: usize, outbox: &Arc<Outbox>| {
            let reducer = reducers[index].lock().take().expect("each task is run once");
            workers.with_instance(|instance| {
                let task = launch.start(instance, outbox)?;
                reducer.feed(instance, &task, &memory)?;
                Ok(instance.finish(task)?)
            })
        };
        let (in_parts, threads) = (self.job.stages[stage].source.is_partitioned(), memory.threads(launch.sides.bytes));
        workers.in_order(reducers.len(), (threads, &memory), work, |index, outbox| {
            self.take_results(stage, if in_parts { index } else { 0 }, outbox)?;
            self.end_task()?;
            Ok(self.flow(stage))
        })
    }

    fn take_results(&mut self, stage: usize, part: usize, outbox: &Outbox) -> Result<()> {
        while let Some(event) = outbox.next()? {
            match event {
                Event::Piece(piece) => self.deliver(stage, part, piece)?,
                Event::Failure(pipeline, failure) => self.fail(stage, pipeline, failure, "")?,
                Event::Log { function, line } => self.log(&function, &line)?,
                Event::Began { .. } | Event::Ended { .. } | Event::Tally(_) => {
                    unreachable!("only map tasks read splits")
                }
            }
        }
        Ok(())
    }

    fn deliver(&mut self, stage: usize, part: usize, piece: Piece) -> Result<()> {
        let pipeline = &self.job.stages[stage].pipelines[piece.pipeline as usize];
        match pipeline.target {
            Target::Output(output) => {
                self.workers.control.stats.lock().rows_written += u64::from(piece.rows);
                self.outputs.write(pipeline.statement, output, part, piece)
            }
            Target::Stage(target) => {
                self.workers.control.stats.lock().bytes_shuffled += piece.bytes.len() as u64;
                self.shuffles[target].add(piece)?;
                self.compact_if_due(target)
            }
            Target::Side(target) => {
                let sides = &mut self.sides[target];
                sides.bytes += piece.bytes.len();
                sides.blocks.push((stage, self.memory.hold(piece.bytes)));
                if sides.bytes <= self.memory.largest_side() {
                    return Ok(());
                }
                let most = ByteSize(self.memory.largest_side() as u64);
                let error =
                    Error::failed(format!("the right side of this join must fit in memory, but is over {most}"))
                        .hint("put the smaller side on the right, take fewer of its columns, or raise `memory_limit`");
                Err(Error { statement: Some(pipeline.statement), overfull: true, ..error })
            }
        }
    }

    fn launch(&self, stage: usize) -> Launch {
        let spec = to_wire(&self.job.stages[stage]);
        Launch { spec, partitions: self.division.reducers, udfs: self.udfs.clone(), sides: Sides::default() }
    }

    fn mergers(&self, stage: usize) -> Mergers<'a> {
        let (threads, outbox) = (self.memory.threads(0), Outbox::new(&self.memory));
        Mergers { launch: self.launch(stage), workers: self.workers, threads, outbox }
    }

    fn log(&mut self, function: &str, line: &str) -> Result<()> {
        self.logged += line.len() as u64 + 1;
        if self.logged > self.udfs.limits.log {
            return Err(Error::in_data("", self.udfs.too_much_log(function)));
        }
        (self.log)(function, line);
        Ok(())
    }

    fn end_task(&mut self) -> Result<()> {
        self.shuffles.iter_mut().for_each(Shuffle::end_task);
        (0..self.shuffles.len()).try_for_each(|stage| self.compact_if_due(stage))
    }

    fn compact_if_due(&mut self, stage: usize) -> Result<()> {
        if !self.shuffles[stage].is_due() {
            return Ok(());
        }
        let mergers = self.mergers(stage);
        mergers.outbox.fill(|| self.shuffles[stage].compact(&mergers));
        self.take_results(stage, 0, &mergers.outbox)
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
            input: self.job.stages[stage].source.input().unwrap_or(0),
            ..Error::in_data(place, failure.fault)
        })
    }
}
