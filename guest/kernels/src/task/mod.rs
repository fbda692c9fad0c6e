//! A task: one stage of a job, run over a share of its data. This is all that the host calls.

mod expand;
mod pipeline;
mod setup;
mod step;
mod survey;

pub use expand::{Next, send_expanded, with_childless};
pub use setup::{MOST_HELD, MOST_ROOM, Setup, Sides};

use crate::{
    Result,
    column::{Column, read_block},
    frame::{Columns, Frame},
    group::Merger,
    read::Scanner,
    sort::{PartitionSorter, Sorter},
};
use pipeline::Pipeline;
use std::rc::Rc;
use weir_spec::{Failure, Fault, FileLayout, RecordPlace, Source, Stage, Tally};

/// Rows in a batch that does not come from a block of text.
pub const BATCH_ROWS: usize = 2048;

/// Bytes for a pipeline's target.
pub struct Piece<'a> {
    pub bytes: &'a [u8],
    pub rows: usize,
    pub partition: usize,
    pub first_key: &'a [u8],
    pub last_key: &'a [u8],
    /// About how much memory its rows take once read.
    pub memory: usize,
}

impl<'a> Piece<'a> {
    pub fn new(bytes: &'a [u8], rows: usize) -> Piece<'a> {
        Piece { bytes, rows, partition: 0, first_key: &[], last_key: &[], memory: bytes.len() }
    }
}

/// Where a task's results go.
pub trait Host {
    fn emit(&mut self, pipeline: usize, piece: Piece);
    /// Keeps a block that the task will absorb again later.
    fn take_back(&mut self, piece: Piece);
    fn fail(&mut self, pipeline: usize, failure: Failure);
    fn tally(&mut self, tally: &Tally);
    /// Lets the host stop the task.
    fn checkpoint(&mut self);
}

/// The host, as one pipeline sees it.
pub struct Outlet<'a> {
    host: &'a mut dyn Host,
    pipeline: usize,
}

impl Outlet<'_> {
    pub fn emit(&mut self, piece: Piece) {
        self.host.emit(self.pipeline, piece);
    }
}

/// The end of a pipeline.
pub trait Sink {
    fn push(&mut self, columns: &[Rc<Column>], rows: usize, outlet: &mut Outlet) -> Result<()>;

    /// Emits all that is held.
    fn flush(&mut self, _outlet: &mut Outlet) -> Result<()> {
        Ok(())
    }

    /// How many more rows it will take, if there is a limit.
    fn rows_wanted(&self) -> Option<u64> {
        None
    }
}

enum Input {
    OneRow,
    Scan(Box<Scanner>),
    Groups(Merger),
    Sorted(Sorter),
    Partitions(Box<PartitionSorter>),
    Head { rows_left: u64 },
}

pub struct Scanned {
    pub bytes: usize,
    pub lines: u64,
    pub wants_more: bool,
}

pub struct Task {
    input: Input,
    pipelines: Pipelines,
    sides: Sides,
}

/// `None` where a pipeline has failed.
pub struct Pipelines(Vec<Option<Pipeline>>);

impl Task {
    pub fn start(stage: &Stage, setup: &Setup) -> Result<Task> {
        let input = match &stage.source {
            Source::OneRow => Input::OneRow,
            Source::Scan(scan) => Input::Scan(Box::new(Scanner::new(scan.clone()))),
            Source::Groups { keys, aggregates } => Input::Groups(Merger::new(keys, aggregates, setup)?),
            Source::Sorted { limit } => Input::Sorted(Sorter::new(*limit)),
            Source::Partitions { by, keys, columns, for_join } => {
                Input::Partitions(Box::new(PartitionSorter::new(*by, keys, *columns, *for_join, setup)))
            }
            Source::Head { limit } => Input::Head { rows_left: *limit },
        };
        let pipelines = stage.pipelines.iter().map(|spec| Pipeline::new(spec, setup).map(Some));
        Ok(Task { input, pipelines: Pipelines(pipelines.collect::<Result<_>>()?), sides: setup.sides.clone() })
    }

    /// Takes a block of a side table. All of them come before any row of the source.
    pub fn side(&mut self, from_stage: usize, block: Vec<u8>) {
        self.sides.add(from_stage, read_block(block));
    }

    pub fn open(&mut self, layout: FileLayout) -> Result<()> {
        let Input::Scan(scanner) = &mut self.input else { unreachable!("only a scan opens files") };
        scanner.open(layout)
    }

    pub fn scan(&mut self, block: Vec<u8>, offset: u64, stop: usize, last: bool, host: &mut dyn Host) -> Scanned {
        let Input::Scan(scanner) = &mut self.input else { unreachable!("only a scan reads files") };
        scanner.scan((block, offset), stop, last, &mut self.pipelines, host)
    }

    pub fn absorb(&mut self, block: Vec<u8>, low: &[u8], high: Option<&[u8]>, host: &mut dyn Host) -> Result<()> {
        let (bytes, (columns, rows)) = (block.len(), read_block(block));
        match &mut self.input {
            Input::Groups(merger) => merger.absorb(&columns, host)?,
            Input::Sorted(sorter) => sorter.absorb(&columns, low, high),
            Input::Partitions(sorter) => sorter.absorb(columns, bytes, low, high),
            Input::Head { rows_left } => {
                let wanted: Vec<u32> = (0..(rows as u64).min(*rows_left) as u32).collect();
                *rows_left -= wanted.len() as u64;
                self.pipelines.push(&Frame::new(&Columns { columns: &columns, rows }).select(&wanted), |_| None, host);
            }
            Input::OneRow | Input::Scan(_) => unreachable!("only a reducer takes blocks"),
        }
        Ok(())
    }

    /// Whether it holds so many groups that they should be divided, or so many rows that they should be handed back.
    pub fn is_crowded(&self) -> bool {
        match &self.input {
            Input::Groups(merger) => merger.is_crowded(),
            Input::Partitions(sorter) => sorter.is_crowded(),
            _ => false,
        }
    }

    pub fn divide(&mut self, round: u32, host: &mut dyn Host) -> Result<()> {
        let Input::Groups(merger) = &mut self.input else { unreachable!("only groups are divided") };
        merger.divide(round, host)
    }

    /// Gives the host what has been absorbed, merged, instead of sending it on.
    pub fn hand_back(&mut self, host: &mut dyn Host) -> Result<()> {
        match &mut self.input {
            Input::Groups(merger) => merger.hand_back(host)?,
            Input::Sorted(sorter) => sorter.write_run(|piece| host.take_back(piece)),
            Input::Partitions(sorter) => sorter.write_run(|piece| host.take_back(piece)),
            Input::OneRow | Input::Scan(_) | Input::Head { .. } => unreachable!("only groups and runs are merged"),
        }
        Ok(())
    }

    /// Sends on the groups or the sorted rows that have been absorbed, and says whether more are wanted. The host asks
    /// for this when no later block holds those groups, or rows that come before those.
    pub fn drain(&mut self, host: &mut dyn Host) -> bool {
        let Task { input, pipelines, .. } = self;
        match input {
            Input::Groups(merger) => {
                if let Err(fault) = merger.drain(|columns, rows| pipelines.push_columns(columns, rows, host)) {
                    pipelines.fail(&fault, None, host);
                }
            }
            Input::Sorted(sorter) => {
                sorter.drain().for_each(|(columns, rows)| pipelines.push_columns(&columns, rows, host));
                return sorter.wants_more() && pipelines.wants_more();
            }
            Input::Partitions(sorter) => sorter.drain(|columns, rows| pipelines.push_columns(columns, rows, host)),
            Input::OneRow => pipelines.push_columns(&[], 1, host),
            Input::Scan(_) | Input::Head { .. } => {}
        }
        pipelines.wants_more()
    }

    pub fn finish(mut self, host: &mut dyn Host) {
        self.drain(host);
        for (index, slot) in self.pipelines.hungry() {
            if let Some(Err(fault)) =
                slot.as_mut().map(|pipeline| pipeline.flush(&mut Outlet { host, pipeline: index }))
            {
                host.fail(index, Failure { fault, place: None });
            }
        }
    }
}

impl Pipelines {
    /// Those that have not failed and still want rows.
    fn hungry(&mut self) -> impl Iterator<Item = (usize, &mut Option<Pipeline>)> {
        self.0.iter_mut().enumerate().filter(|(_, slot)| slot.as_ref().is_some_and(Pipeline::is_hungry))
    }

    fn push_columns(&mut self, columns: &[Rc<Column>], rows: usize, host: &mut dyn Host) {
        self.push(&Frame::new(&Columns { columns, rows }), |_| None, host);
    }

    pub fn wants_more(&mut self) -> bool {
        self.hungry().next().is_some()
    }

    pub fn push(&mut self, frame: &Frame, place_of: impl Fn(usize) -> Option<RecordPlace>, host: &mut dyn Host) {
        for (index, slot) in self.hungry() {
            let pushed = slot.as_mut().map(|pipeline| pipeline.push(frame, &mut Outlet { host, pipeline: index }));
            if let Some(Err((fault, row))) = pushed {
                host.fail(index, Failure { fault, place: row.and_then(&place_of) });
                *slot = None;
            }
        }
    }

    pub fn fail(&mut self, fault: &Fault, place: Option<RecordPlace>, host: &mut dyn Host) {
        for (index, slot) in self.hungry() {
            host.fail(index, Failure { fault: fault.clone(), place });
            *slot = None;
        }
    }
}
