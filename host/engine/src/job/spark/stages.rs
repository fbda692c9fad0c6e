//! Runs each stage of a job as rounds of tasks on Spark.

use super::{
    Rounds,
    driver::Command,
    messages::{Duty, Orders, Sent, Splits, Udfs},
};
use crate::{
    Result,
    input::OpenFile,
    job::{
        Run,
        launch::Launch,
        map::{Place, Taken},
        splits::Split,
    },
};
use std::{collections::BTreeMap, path::PathBuf, sync::Arc};
use weir_spec::{Sink, Source, Target, to_wire};

const MOST_TASKS_A_ROUND: usize = 4096;
/// A sort has a range for each slot once each would have the least, and more to keep each to about the most.
const LEAST_RANGE_BYTES: u64 = 16 << 20;
const MOST_RANGE_BYTES: u64 = 1 << 30;

/// A job's progress on Spark.
pub struct OnSpark<'a> {
    rounds: Rounds<'a>,
    scratch: Option<PathBuf>,
    tasks_made: usize,
}

impl<'a> OnSpark<'a> {
    pub fn new(rounds: Rounds<'a>, scratch: Option<PathBuf>) -> OnSpark<'a> {
        // The executors run in other folders.
        let scratch = scratch.map(|scratch| std::path::absolute(&scratch).unwrap_or(scratch));
        OnSpark { rounds, scratch, tasks_made: 0 }
    }

    pub(in crate::job) fn stage(
        &mut self,
        run: &mut Run,
        stage: usize,
        launch: &Launch,
        files: &[Arc<OpenFile>],
    ) -> Result<()> {
        let spec = &run.job.stages[stage];
        let share = |pipeline: &weir_spec::Pipeline| match pipeline.target {
            Target::Output(output) => run.outputs.share(pipeline.statement, output),
            Target::Stage(_) | Target::Side(_) => Ok(None),
        };
        let mut orders = Orders {
            round: 0,
            first_task: 0,
            duty: Duty::Reduce,
            stage: spec.clone(),
            reducers: launch.partitions,
            udfs: Udfs::new(&launch.udfs),
            sides: launch.sides.blocks.iter().map(|(from, block)| (*from, block.to_vec().into())).collect(),
            shares: spec.pipelines.iter().map(share).collect::<Result<_>>()?,
            memory_limit: run.memory.limit as u64,
            scratch: self.scratch.clone(),
        };
        if let Source::Scan(_) = spec.source {
            self.map(run, stage, &mut orders, files)
        } else {
            self.reduce(run, stage, orders)
        }
    }

    fn map(&mut self, run: &mut Run, stage: usize, orders: &mut Orders, files: &[Arc<OpenFile>]) -> Result<()> {
        let (rounds, pipelines) = (&self.rounds, &run.job.stages[stage].pipelines);
        let mails_rows = pipelines
            .iter()
            .zip(&orders.shares)
            .any(|(pipeline, share)| share.is_none() && matches!(pipeline.sink, Sink::Write(_) | Sink::Insert { .. }));
        // What a `limit` needs may all be in the first few tasks.
        let may_end_early = pipelines.iter().all(|pipeline| matches!(pipeline.sink, Sink::Head { .. }));
        let tasks = run.division.spark_tasks(files, mails_rows || may_end_early).tasks;
        let (mut rest, mut place) = (&tasks[..], Place::default());
        let mut most = if may_end_early { rounds.slots } else { MOST_TASKS_A_ROUND };
        let mut start = |first_task, tasks: &[Vec<Split>], again| {
            (orders.round, orders.first_task, orders.duty) = (rounds.count(), first_task, Duty::Map { again });
            let inputs = tasks.iter().map(|splits| to_wire(&Splits::new(splits, files)));
            rounds.run(tasks.len(), &Command::Map, &[to_wire(orders)].into_iter().chain(inputs).collect::<Vec<_>>())
        };
        while !rest.is_empty() {
            let tasks;
            (tasks, rest) = rest.split_at(most.min(MOST_TASKS_A_ROUND).min(rest.len()));
            for (splits, mut inbox) in tasks.iter().zip(start(self.tasks_made, tasks, false)?) {
                let flow = loop {
                    match run.take_map_task(stage, splits[0], &mut || inbox.next(), files, &mut place)? {
                        Taken::Flow(flow) => break flow,
                        Taken::Again(split) => inbox = start(self.tasks_made, &[vec![split]], true)?.remove(0),
                    }
                };
                self.tasks_made += 1;
                if flow.is_break() {
                    return Ok(());
                }
            }
            most = MOST_TASKS_A_ROUND.min(most * 4);
        }
        Ok(())
    }

    fn reduce(&mut self, run: &mut Run, stage: usize, mut orders: Orders) -> Result<()> {
        let (rounds, sent) = (&self.rounds, std::mem::take(&mut run.sent[stage]));
        let bounds = match orders.stage.source {
            Source::Sorted { limit: None } => bounds(&sent, run.division.ranges, rounds.slots),
            _ => Vec::new(),
        };
        let tasks = if orders.stage.source.is_partitioned() { orders.reducers } else { bounds.len() + 1 };
        let mut senders = BTreeMap::<_, Vec<_>>::new();
        sent.iter().for_each(|sent| senders.entry(sent.round).or_default().push(sent.index));

        (orders.round, orders.first_task) = (rounds.count(), self.tasks_made);
        let reducing = to_wire(&orders);
        let dealing = (!bounds.is_empty())
            .then(|| to_wire(&Orders { duty: Duty::Deal { stage, bounds }, sides: Vec::new(), ..orders }));
        let command = Command::Reduce { stage, senders: senders.into_iter().collect(), tasks };
        self.tasks_made += tasks;
        run.workers.control.stats.lock().reduce_tasks += tasks as u64;
        for mut inbox in rounds.run(tasks, &command, &[reducing].into_iter().chain(dealing).collect::<Vec<_>>())? {
            run.take_results(stage, 0, &mut || inbox.next())?;
            if run.flow(stage).is_break() {
                break;
            }
        }
        Ok(())
    }
}

/// Keys that divide a sort into ranges of about one size.
fn bounds(sent: &[Sent], ranges: Option<usize>, slots: usize) -> Vec<Vec<u8>> {
    let total: u64 = sent.iter().map(|sent| sent.bytes).sum();
    let usual = (total / LEAST_RANGE_BYTES).min(slots as u64).max(total / MOST_RANGE_BYTES);
    let size = total.div_ceil(ranges.map_or(usual, |ranges| ranges as u64).clamp(1, MOST_TASKS_A_ROUND as u64));
    let mut sample: Vec<_> = sent
        .iter()
        .flat_map(|sent| sent.sample.iter().map(|key| (key, sent.bytes / sent.sample.len() as u64)))
        .collect();
    sample.sort();
    let (mut bounds, mut held) = (Vec::new(), 0);
    for (key, bytes) in sample {
        if held >= size && bounds.last() != Some(key) {
            bounds.push(key.clone());
            held = 0;
        }
        held += bytes;
    }
    bounds
}
