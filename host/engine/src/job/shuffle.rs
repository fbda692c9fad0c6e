//! Holds the blocks sent to a stage, without looking inside them.
//!
//! When blocks of groups, or of a sort with a limit, pile up, they are compacted: merged into fewer that stand for the
//! same. So memory and scratch space follow the size of the result and not that of the input.

use super::{
    groups,
    launch::Mergers,
    memory::Memory,
    reducer::{Reducer, Reducers},
    runs::{self, Ranges, SortedBlock},
    scratch::{Pile, Scratch},
};
use crate::Result;
use std::{mem::take, sync::Arc};
use weir_sandbox::Piece;
use weir_spec::Source;

/// Blocks are first compacted when they amount to this many tasks' worth, within these bounds.
const TASKS_HELD: usize = 32;
const LEAST_HELD: usize = 8 << 20;
const MOST_HELD: usize = 192 << 20;
/// After that they must grow by this factor, which bounds the work that is done twice.
const GROWTH: usize = 4;

/// By partition, if there are several.
enum Blocks {
    /// Rows as they came, with how many more a `limit` needs.
    Rows(Pile, Option<u64>),
    Groups(Vec<Pile>),
    Partitions(Vec<Pile>),
    /// Runs that go through one task, a range of keys at a time, as far as a limit.
    Stream(Vec<SortedBlock>, u64),
    /// Runs whose every range is a task.
    Sorted(Vec<SortedBlock>),
}

pub struct Shuffle {
    blocks: Blocks,
    scratch: Scratch,
    held: usize,
    held_when_compacted: usize,
    held_from_this_task: usize,
    most_from_a_task: usize,
}

impl Shuffle {
    pub fn new(source: &Source, reducers: usize, memory: &Arc<Memory>) -> Shuffle {
        let partitions = 0..if source.is_partitioned() { reducers } else { 1 };
        let blocks = match *source {
            Source::OneRow | Source::Scan(_) => Blocks::Rows(Pile::default(), None),
            Source::Head { limit } => Blocks::Rows(Pile::default(), Some(limit)),
            Source::Groups { .. } => Blocks::Groups(partitions.map(|_| Pile::default()).collect()),
            Source::Partitions { .. } => Blocks::Partitions(partitions.map(|_| Pile::default()).collect()),
            Source::Sorted { limit: None } => Blocks::Sorted(Vec::new()),
            Source::Sorted { limit: Some(limit) } => Blocks::Stream(Vec::new(), limit),
        };
        let (held, held_when_compacted, held_from_this_task, most_from_a_task) = Default::default();
        let scratch = Scratch::new(memory);
        Shuffle { blocks, scratch, held, held_when_compacted, held_from_this_task, most_from_a_task }
    }

    pub fn is_full(&self) -> bool {
        matches!(self.blocks, Blocks::Rows(_, Some(0)))
    }

    pub fn add(&mut self, piece: Piece) -> Result<()> {
        let (partition, rows, scratch) = (piece.partition as usize, piece.rows, &self.scratch);
        self.held += piece.bytes.len();
        self.held_from_this_task += piece.bytes.len();
        match &mut self.blocks {
            Blocks::Rows(_, Some(0)) => {}
            Blocks::Rows(pile, _) => pile.push(piece.bytes, scratch)?,
            Blocks::Groups(piles) | Blocks::Partitions(piles) => piles[partition].push(piece.bytes, scratch)?,
            Blocks::Stream(blocks, _) | Blocks::Sorted(blocks) => blocks.push(SortedBlock::new(piece, scratch)?),
        }
        self.count_rows(rows.into());
        Ok(())
    }

    pub fn count_rows(&mut self, rows: u64) {
        if let Blocks::Rows(_, Some(wanted)) = &mut self.blocks {
            *wanted = wanted.saturating_sub(rows);
        }
    }

    pub fn end_task(&mut self) {
        self.most_from_a_task = self.most_from_a_task.max(take(&mut self.held_from_this_task));
    }

    pub fn is_due(&self) -> bool {
        let tasks_worth = self.most_from_a_task.max(self.held_from_this_task).saturating_mul(TASKS_HELD);
        matches!(self.blocks, Blocks::Groups(_) | Blocks::Stream(..))
            && self.held > tasks_worth.clamp(LEAST_HELD, MOST_HELD).max(self.held_when_compacted * GROWTH)
    }

    pub fn compact(&mut self, mergers: &Mergers) -> Result<()> {
        // The old file is free once all its blocks have been merged.
        self.scratch = Scratch::new(&self.scratch.memory);
        let scratch = &self.scratch;
        match &mut self.blocks {
            Blocks::Groups(piles) => {
                let compact = |piles: Vec<&mut Pile>| {
                    mergers.each(piles, |pile, task| groups::compact(take(pile), task, scratch).map(|new| *pile = new))
                };
                // One partition is a fair sample of whether the others would shrink.
                let mut others: Vec<_> = piles.iter_mut().filter(|pile| pile.bytes > 0).collect();
                others.sort_by_key(|pile| pile.bytes);
                let sample = others.pop().expect("blocks have piled up");
                let before = sample.bytes;
                compact(vec![&mut *sample])?;
                if sample.bytes <= before / 2 {
                    compact(others)?;
                }
                self.held = piles.iter().map(|pile| pile.bytes).sum();
            }
            Blocks::Stream(blocks, limit) => {
                let rows = |blocks: &[SortedBlock]| blocks.iter().map(|block| u64::from(block.rows)).sum::<u64>();
                let (before, limit) = (rows(blocks), *limit);
                if before / 2 > limit {
                    let merge_each =
                        |sets| mergers.each(sets, |set, task| runs::merge(set, Some(limit), task, scratch));
                    *blocks = merge_each(vec![runs::narrow(take(blocks), merge_each)?])?.remove(0);
                    self.held /= (before / rows(blocks).max(1)) as usize;
                }
            }
            _ => {}
        }
        self.held_when_compacted = self.held;
        Ok(())
    }

    pub fn into_reducers(self, least_ranges: Option<usize>, mergers: &Mergers) -> Result<Reducers> {
        let Shuffle { blocks, scratch, .. } = self;
        let memory = { scratch }.memory;
        let reducers = match blocks {
            Blocks::Rows(pile, _) => vec![Reducer::Rows(pile)],
            Blocks::Groups(piles) => piles.into_iter().map(Reducer::Groups).collect(),
            Blocks::Partitions(piles) => piles.into_iter().map(Reducer::Partition).collect(),
            Blocks::Stream(runs, limit) => vec![Reducer::Stream(runs, Some(limit))],
            Blocks::Sorted(blocks) => {
                let blocks = runs::narrow(blocks, |sets| {
                    let scratch = Scratch::new(&memory);
                    mergers.each(sets, |set, task| runs::merge(set, None, task, &scratch))
                })?;
                let ranges = Arc::new(Ranges::deal(blocks, least_ranges));
                (0..ranges.count()).map(|range| Reducer::Range(ranges.clone(), range)).collect()
            }
        };
        Ok(Reducers::new(reducers, memory))
    }
}
