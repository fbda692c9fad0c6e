//! Takes what tasks give, in task order, to where it belongs: an output, a shuffle or a side table.

use super::{
    Run,
    event::{Event, Events},
    shuffle::Shuffle,
};
use crate::{Error, Result};
use bytesize::ByteSize;
use std::ops::ControlFlow;
use weir_sandbox::Piece;
use weir_spec::{Failure, Target};

impl Run<'_> {
    /// Takes all that a task gives, if it reads no splits.
    pub(super) fn take_results(&mut self, stage: usize, part: usize, next: Events) -> Result<()> {
        while let Some(event) = next()? {
            self.take(stage, part, event)?;
        }
        Ok(())
    }

    pub(super) fn take(&mut self, stage: usize, part: usize, event: Event) -> Result<()> {
        let stats = &self.workers.control.stats;
        match event {
            Event::Piece(piece) => self.deliver(stage, part, piece),
            Event::Failure(pipeline, failure) => self.fail(stage, pipeline, failure, ""),
            Event::Log { function, line } => self.log(&function, &line),
            Event::Sent(sent) => {
                stats.lock().bytes_shuffled += sent.bytes;
                self.shuffles[sent.stage].count_rows(sent.rows);
                self.sent[sent.stage].push(sent);
                Ok(())
            }
            Event::Written { pipeline, rows, files } => {
                stats.lock().rows_written += rows;
                let pipeline = &self.job.stages[stage].pipelines[pipeline];
                let Target::Output(output) = pipeline.target else { unreachable!("only outputs are shared") };
                let adopted = self.outputs.adopt(pipeline.statement, output, files);
                adopted.map_err(|error| Error { statement: Some(pipeline.statement), ..error })
            }
            Event::Began { .. } | Event::Ended { .. } | Event::Tally(_) => unreachable!("only map tasks read splits"),
        }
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

    fn log(&mut self, function: &str, line: &str) -> Result<()> {
        self.logged += line.len() as u64 + 1;
        if self.logged > self.udfs.limits.log {
            return Err(Error::in_data("", self.udfs.too_much_log(function)));
        }
        (self.log)(function, line);
        Ok(())
    }

    pub(super) fn end_task(&mut self) -> Result<()> {
        self.shuffles.iter_mut().for_each(Shuffle::end_task);
        (0..self.shuffles.len()).try_for_each(|stage| self.compact_if_due(stage))
    }

    fn compact_if_due(&mut self, stage: usize) -> Result<()> {
        if !self.shuffles[stage].is_due() {
            return Ok(());
        }
        let mergers = self.mergers(stage);
        mergers.outbox.fill(|| self.shuffles[stage].compact(&mergers));
        self.take_results(stage, 0, &mut || mergers.outbox.next())
    }

    /// Whether the pipeline's `limit` has all its rows, so that nothing after them matters.
    fn is_satisfied(&self, stage: usize, pipeline: usize) -> bool {
        matches!(self.job.stages[stage].pipelines[pipeline].target, Target::Stage(target) if self.shuffles[target].is_full())
    }

    pub(super) fn flow(&self, stage: usize) -> ControlFlow<()> {
        let done = (0..self.job.stages[stage].pipelines.len()).all(|pipeline| self.is_satisfied(stage, pipeline));
        if done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub(super) fn fail(&self, stage: usize, pipeline: usize, failure: Failure, place: &str) -> Result<()> {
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
