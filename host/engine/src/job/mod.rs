//! Runs one job: each of its stages in turn.
//!
//! Tasks run on the workers and leave what they give in outboxes. The calling thread empties those in task order, so
//! outputs keep input order, the first error in a file is the one reported, and floating-point sums repeat.

mod ahead;
mod event;
mod groups;
mod launch;
mod map;
mod memory;
mod outbox;
mod reducer;
mod results;
mod runs;
mod scratch;
mod shuffle;
mod spark;
mod splits;
mod workers;

pub use memory::{memory_in_reach, small_input};
pub use spark::{Spark, task_from_standard_input};
pub use splits::{Division, Files};
pub use workers::Workers;

use crate::{
    Result,
    input::OpenFile,
    output::{Share, Written},
};
use launch::{Launch, Mergers, Sides};
use memory::Memory;
use outbox::Outbox;
use scratch::Scratch;
use shuffle::Shuffle;
use spark::{OnSpark, Rounds, Sent};
use std::{
    path::Path,
    sync::{Arc, atomic::Ordering},
};
use weir_ql::settings::Settings;
use weir_sandbox::{Piece, udf::JobUdfs};
use weir_spec::{Job, Source, Tally, to_wire};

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

    /// How tasks on other machines can write an output themselves, if they can.
    fn share(&mut self, _statement: usize, _output: usize) -> Result<Option<Share>> {
        Ok(None)
    }

    /// Makes what one of those tasks wrote the next part of the output.
    fn adopt(&mut self, _statement: usize, _output: usize, _files: Written) -> Result<()> {
        unreachable!("nothing was shared")
    }
}

struct Run<'a> {
    job: &'a Job,
    workers: &'a Workers<'a>,
    division: Division,
    memory: Arc<Memory>,
    /// What each stage has been sent.
    shuffles: Vec<Shuffle>,
    sides: Vec<Sides>,
    /// What waits for each stage on Spark.
    sent: Vec<Vec<Sent>>,
    outputs: &'a mut dyn Outputs,
    udfs: Arc<JobUdfs>,
    log: &'a dyn Fn(&str, &str),
    logged: u64,
}

/// Gives how many parts a folder must have, if a partitioned stage writes it.
pub fn run(work: Work, workers: &Workers, outputs: &mut dyn Outputs, log: &dyn Fn(&str, &str)) -> Result<usize> {
    let (Work { job, files, udfs, settings, folder }, control) = (work, workers.control);
    let total = files.iter().flatten().map(|open| open.file.size()).sum::<Option<u64>>();
    control.bytes_done.store(0, Ordering::Relaxed);
    control.bytes_total.store(total.unwrap_or(0), Ordering::Relaxed);

    // A job that reads nothing is not worth sending away.
    let spark = workers.spark.as_ref().filter(|_| files.iter().flatten().next().is_some());
    let rounds =
        spark.map(|spark| spark.check_inputs(files).and_then(|()| Rounds::begin(spark, control))).transpose()?;
    let (division, limit) = match &rounds {
        Some(rounds) => {
            (Division::on_spark(job, files, settings, rounds.slots), settings.memory_limit.or(Some(spark::TASK_MEMORY)))
        }
        None => (Division::new(job, files, settings, workers.threads), settings.memory_limit),
    };
    let scratch = settings.scratch.as_ref().map(|scratch| folder.join(scratch));
    let memory = Memory::new(limit, scratch.clone(), workers.threads, division.reducers);
    if scratch.is_some() && spark.is_none() {
        // A folder that will not do is better found now than hours later.
        Scratch::new(&memory).spill(&[])?;
    }
    let shuffles = job.stages.iter().map(|stage| Shuffle::new(&stage.source, division.reducers, &memory)).collect();
    let (sides, sent) = job.stages.iter().map(|_| (Sides::default(), Vec::new())).unzip();
    let mut run = Run { job, workers, division, memory, shuffles, sides, sent, outputs, udfs, log, logged: 0 };
    let mut on_spark = rounds.map(|rounds| OnSpark::new(rounds, scratch));
    let result = (0..job.stages.len())
        .try_for_each(|stage| run.stage(stage, files.get(stage).map_or(&[], Vec::as_slice), on_spark.as_mut()));
    control.stats.lock().bytes_spilled += run.memory.spilled.load(Ordering::Relaxed);
    result.map(|()| if spark.is_some() { 1 } else { run.division.reducers })
}

impl<'a> Run<'a> {
    fn stage(&mut self, stage: usize, files: &[Arc<OpenFile>], on_spark: Option<&mut OnSpark>) -> Result<()> {
        let launch = Launch { sides: std::mem::take(&mut self.sides[stage]), ..self.launch(stage) };
        let (control, is_scan) = (self.workers.control, matches!(self.job.stages[stage].source, Source::Scan(_)));
        let read_before = control.progress().0;
        let result = match on_spark {
            Some(on_spark) => on_spark.stage(self, stage, &launch, files),
            None if is_scan => self.map(stage, &launch, files),
            None => self.reduce(stage, &launch),
        };
        let mut stats = control.stats.lock();
        stats.scans += u64::from(is_scan);
        stats.files += files.len() as u64;
        stats.bytes_read += control.progress().0.saturating_sub(read_before);
        result
    }

    fn reduce(&mut self, stage: usize, launch: &Launch) -> Result<()> {
        let (workers, memory) = (self.workers, self.memory.clone());
        let shuffle = std::mem::replace(&mut self.shuffles[stage], Shuffle::new(&Source::OneRow, 1, &memory));
        let reducers = shuffle.into_reducers(self.division.ranges, &self.mergers(stage))?;
        workers.control.stats.lock().reduce_tasks += reducers.count() as u64;
        let work = |index: usize, outbox: &Arc<Outbox>| reducers.run(index, launch, workers, outbox);
        let (in_parts, threads) = (self.job.stages[stage].source.is_partitioned(), memory.threads(launch.sides.bytes));
        workers.in_order(reducers.count(), (threads, &memory), work, |index, outbox| {
            self.take_results(stage, if in_parts { index } else { 0 }, &mut || outbox.next())?;
            self.end_task()?;
            Ok(self.flow(stage))
        })
    }

    fn launch(&self, stage: usize) -> Launch {
        let spec = to_wire(&self.job.stages[stage]);
        Launch { spec, partitions: self.division.reducers, udfs: self.udfs.clone(), sides: Sides::default() }
    }

    fn mergers(&self, stage: usize) -> Mergers<'a> {
        let (threads, outbox) = (self.memory.threads(0), Outbox::new(&self.memory));
        Mergers { launch: self.launch(stage), workers: self.workers, threads, outbox }
    }
}
