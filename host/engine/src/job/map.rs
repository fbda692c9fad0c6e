//! A map stage: feeds splits to the kernels, block by block.
//!
//! A split in the middle of a file may begin inside a quoted field, so its first record is a guess. Nothing that a task
//! gives counts until the split before it has ended where it began. A task that guessed wrong is run again.

use super::{
    Launch, Run, Workers,
    ahead::ReadAhead,
    event::{Event, Events},
    outbox::Outbox,
    splits::Split,
};
use crate::{
    Error, Result,
    input::{OpenFile, too_long},
};
use std::{
    io::{self, Read},
    ops::ControlFlow,
    sync::{Arc, atomic::Ordering},
};
use weir_sandbox::{Instance, Task};
use weir_spec::{Failure, LONGEST_RECORD, PADDING, RecordPlace};

/// A block, its index and a few columns of it stay in a core's own cache.
const BLOCK: usize = 256 << 10;
/// Read past a split's end, for the record that straddles it.
const OVERSHOOT: usize = 1 << 10;

/// How far the confirmed splits reach.
#[derive(Default)]
pub struct Place {
    file: usize,
    offset: u64,
    line: u64,
}

pub enum Taken {
    Flow(ControlFlow<()>),
    /// The task guessed wrong, and must be run on this split instead.
    Again(Split),
}

impl Run<'_> {
    pub(super) fn map(&mut self, stage: usize, launch: &Launch, files: &[Arc<OpenFile>]) -> Result<()> {
        let (spec, workers, memory) = (&self.job.stages[stage], self.workers, self.memory.clone());
        let tasks = self.division.map_tasks(spec, files, launch.sides.bytes).tasks;
        let has_spare_threads = tasks.len() < workers.threads;
        let mapper = Mapper { launch, pipelines: spec.pipelines.len(), files, workers, has_spare_threads };
        let work = |index: usize, outbox: &Arc<Outbox>| mapper.run(&tasks[index], outbox);
        let (mut place, threads) = (Place::default(), memory.threads(launch.sides.bytes));
        workers.in_order(tasks.len(), (threads, &memory), work, |index, first| {
            let mut again: Option<Arc<Outbox>> = None;
            loop {
                let outbox = again.as_deref().unwrap_or(first);
                let taken = self.take_map_task(stage, tasks[index][0], &mut || outbox.next(), files, &mut place)?;
                outbox.abandon();
                match taken {
                    Taken::Flow(flow) => return Ok(flow),
                    Taken::Again(split) => {
                        let outbox = again.insert(Outbox::new(&memory));
                        outbox.fill(|| mapper.run(&[split], outbox));
                    }
                }
            }
        })
    }

    /// Takes what a task gives, if it began its first split where the confirmed ones end.
    pub(super) fn take_map_task(
        &mut self,
        stage: usize,
        split: Split,
        next: Events,
        files: &[Arc<OpenFile>],
        place: &mut Place,
    ) -> Result<Taken> {
        let is_confirmed =
            split.is_aligned || matches!(next()?, Some(Event::Began { offset, .. }) if offset == Some(place.offset));
        if !is_confirmed && place.offset < split.end {
            self.workers.control.stats.lock().redone_tasks += 1;
            return Ok(Taken::Again(Split { start: place.offset, is_aligned: true, ..split }));
        }
        self.workers.control.stats.lock().map_tasks += 1;
        let flow =
            if is_confirmed { self.take_map_results(stage, next, files, place)? } else { ControlFlow::Continue(()) };
        Ok(Taken::Flow(flow))
    }

    fn take_map_results(
        &mut self,
        stage: usize,
        next: Events,
        files: &[Arc<OpenFile>],
        place: &mut Place,
    ) -> Result<ControlFlow<()>> {
        while self.flow(stage).is_continue() {
            match next()? {
                Some(Event::Began { file, .. }) => {
                    *place = Place { file, offset: files[file].data_offset, line: files[file].data_line }
                }
                Some(Event::Ended { offset, lines }) => {
                    (place.offset, place.line) = (offset, place.line + lines);
                    self.workers.control.stats.lock().lines_read += lines;
                }
                Some(Event::Tally(tally)) => self.outputs.tally(stage, &files[place.file], place.line, tally)?,
                Some(Event::Failure(pipeline, failure)) => {
                    let at = failure.place.map(|at| files[place.file].place(place.line + at.line, Some(at.offset)));
                    self.fail(stage, pipeline, failure, &at.unwrap_or_default())?;
                }
                Some(other) => self.take(stage, 0, other)?,
                None => return self.end_task().map(ControlFlow::Continue),
            }
        }
        Ok(ControlFlow::Break(()))
    }
}

pub struct Mapper<'a> {
    pub launch: &'a Launch,
    pub pipelines: usize,
    pub files: &'a [Arc<OpenFile>],
    pub workers: &'a Workers<'a>,
    pub has_spare_threads: bool,
}

impl Mapper<'_> {
    pub fn run(&self, splits: &[Split], outbox: &Arc<Outbox>) -> Result<()> {
        self.workers.with_instance(|instance| {
            let task = self.launch.start(instance, outbox)?;
            for &split in splits {
                let start = if split.is_aligned { Some(split.start) } else { self.guess_start(instance, split)? };
                outbox.push(Event::Began { file: split.file, offset: start });
                let Some(start) = start else { break };
                if self.scan(instance, &task, Split { start, ..split }, outbox)?.is_break() {
                    break;
                }
            }
            Ok(instance.finish(task)?)
        })
    }

    fn guess_start(&self, instance: &mut Instance, split: Split) -> Result<Option<u64>> {
        let OpenFile { file, layout, .. } = &*self.files[split.file];
        let mut len = 16 << 10;
        loop {
            // What comes before the split helps to tell where its first record begins.
            let from = split.start.saturating_sub(len / 4);
            let mut bytes = Vec::with_capacity(len as usize);
            let read = file
                .read_range(from..from + len, Arc::default())
                .and_then(|stream| stream.take(len).read_to_end(&mut bytes));
            read.map_err(|error| Error::reading(&file.name, &error))?;
            let found =
                instance.find_record(&layout.format, &bytes, bytes.len().min((split.start - from) as usize) as u32)?;
            if found.is_some() || len >= (2 * (split.end - split.start)).min(LONGEST_RECORD as u64 / 16) {
                return Ok(found.map(|distance| from + u64::from(distance)));
            }
            len *= 8;
        }
    }

    fn scan(&self, instance: &mut Instance, task: &Task, split: Split, outbox: &Outbox) -> Result<ControlFlow<()>> {
        let OpenFile { file, layout, .. } = &*self.files[split.file];
        let unreadable = |error| Error::reading(&file.name, &error);
        let expected = split.start..split.end.saturating_add(OVERSHOOT as u64);
        let mut stream = file.read_range(expected, self.workers.control.bytes_done.clone()).map_err(unreadable)?;
        if self.has_spare_threads && !file.is_plain() && file.size().is_some_and(|size| size > BLOCK as u64) {
            stream = Box::new(ReadAhead::new(stream).map_err(unreadable)?);
        }
        instance.open(task, layout)?;
        // Wide rows need larger blocks to make batches worth the name.
        let usual = (layout.format.text().map_or(0, |text| text.width) << 10).clamp(BLOCK, 8 * BLOCK);
        let (mut offset, mut lines, mut held, mut stalled) = (split.start, 0, 0, false);
        while offset < split.end {
            let left = (split.end - offset).min(u32::MAX.into()) as usize;
            let wanted =
                if stalled { (held * 2).min(LONGEST_RECORD) } else { held + usual.min(left.saturating_add(OVERSHOOT)) };
            if wanted == held {
                (0..self.pipelines).for_each(|at| {
                    outbox.push(Event::Failure(
                        at,
                        Failure { fault: too_long(), place: Some(RecordPlace { line: lines, offset }) },
                    ))
                });
                return Ok(ControlFlow::Break(()));
            }
            // What came before a read failed is scanned first, since a `limit` may need no more.
            let mut failure = None;
            instance.load(task, wanted + PADDING, &mut |block| {
                failure = fill(&mut stream, &mut block[..wanted], &mut held).err();
                held + PADDING
            })?;
            let last = held < wanted && failure.is_none();
            let scanned = instance.scan(task, offset, left as u32, last)?;
            if !scanned.wants_more || outbox.is_abandoned() {
                return Ok(ControlFlow::Break(()));
            }
            failure.map_or(Ok(()), |error| Err(unreadable(error)))?;
            let used = scanned.bytes as usize;
            (offset, lines, held, stalled) = (offset + used as u64, scanned.lines, held - used, used == 0);
            if last {
                break;
            }
        }
        self.workers.control.bytes_done.fetch_sub(if file.is_plain() { held as u64 } else { 0 }, Ordering::Relaxed);
        outbox.push(Event::Ended { offset, lines });
        Ok(ControlFlow::Continue(()))
    }
}

/// Reads until the block is full or the stream ends.
pub(super) fn fill(stream: &mut dyn Read, block: &mut [u8], held: &mut usize) -> io::Result<()> {
    while *held < block.len() {
        match stream.read(&mut block[*held..]) {
            Ok(0) => break,
            Ok(len) => *held += len,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
