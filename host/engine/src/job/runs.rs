//! Sorted runs: dealing their blocks out, a range of keys at a time, and merging them when they are too many for that.
//!
//! Rows are ordered by key and then by their block's number, so a range may end in the middle of one very common key,
//! and equal keys still come out in the order they went in.

use super::scratch::{Scratch, Stored};
use crate::Result;
use weir_sandbox::{Instance, Piece, Task};

/// A range this small is sorted in cache.
const RANGE_BYTES: usize = 2 << 20;
/// A range holds a block of every run. Where those come to more than this, runs are merged first.
const WIDEST_MERGE: usize = 12 << 20;

pub struct SortedBlock {
    block: Stored,
    pub rows: u32,
    memory: u32,
    first_key: Box<[u8]>,
    last_key: Box<[u8]>,
}

impl SortedBlock {
    pub fn new(
        Piece { rows, memory, first_key, last_key, bytes, .. }: Piece,
        scratch: &Scratch,
    ) -> Result<SortedBlock> {
        let (first_key, last_key) = (first_key.into(), last_key.into());
        Ok(SortedBlock { block: scratch.keep(bytes)?, rows, memory, first_key, last_key })
    }
}

/// Each run's number of blocks, and the memory that the largest takes.
fn runs(blocks: &[SortedBlock]) -> impl Iterator<Item = (usize, usize)> {
    let largest = |run: &[SortedBlock]| run.iter().map(|block| block.memory as usize).max().unwrap_or(0);
    blocks.chunk_by(|block, next| block.last_key <= next.first_key).map(move |run| (run.len(), largest(run)))
}

/// Merges neighbouring runs, with `merge_each`, until there are few enough to be dealt out.
pub fn narrow(
    mut blocks: Vec<SortedBlock>,
    mut merge_each: impl FnMut(Vec<Vec<SortedBlock>>) -> Result<Vec<Vec<SortedBlock>>>,
) -> Result<Vec<SortedBlock>> {
    loop {
        let sets = sets_to_merge(&runs(&blocks).collect::<Vec<_>>());
        if sets.is_empty() {
            return Ok(blocks);
        }
        let mut rest = blocks.into_iter();
        let sets = sets.into_iter().map(|len| rest.by_ref().take(len).collect()).collect();
        blocks = merge_each(sets)?.into_iter().flatten().chain(rest).collect();
    }
}

/// How many blocks each of the next merges takes, from the first on. Together they do no more than is needed, in sets
/// small enough to keep several threads busy.
fn sets_to_merge(mut runs: &[(usize, usize)]) -> Vec<usize> {
    let mut excess = runs.iter().map(|(_, largest)| largest).sum::<usize>().saturating_sub(WIDEST_MERGE);
    let (widest, mut sets) = ((excess / 8).clamp(WIDEST_MERGE / 8, WIDEST_MERGE), Vec::new());
    // Two runs are merged at once however large their rows are.
    while excess > 0 && runs.len() > if sets.is_empty() { 2 } else { 1 } {
        let widths = runs.iter().scan(0, |width, (_, largest)| Some(*width + largest).inspect(|sum| *width = *sum));
        let set;
        (set, runs) = runs.split_at(widths.take_while(|&width| width <= widest).count().max(2));
        excess = excess.saturating_sub(set[1..].iter().map(|(_, largest)| largest).sum());
        sets.push(set.iter().map(|(len, _)| len).sum());
    }
    sets
}

/// Makes one run of several. Rows past the `limit` may be left out.
pub fn merge(
    blocks: Vec<SortedBlock>,
    limit: Option<u64>,
    (instance, task): (&mut Instance, &Task),
    scratch: &Scratch,
) -> Result<Vec<SortedBlock>> {
    let (ranges, mut run, mut rows) = (Ranges::deal(blocks, None), Vec::new(), 0);
    for range in 0..ranges.count() {
        ranges.feed(range, instance, task)?;
        for block in take_back((instance, task), scratch)? {
            rows += u64::from(block.rows);
            run.push(block);
        }
        if limit.is_some_and(|limit| rows >= limit) {
            break;
        }
    }
    Ok(run)
}

/// All that the task holds, as one run.
pub fn take_back((instance, task): (&mut Instance, &Task), scratch: &Scratch) -> Result<Vec<SortedBlock>> {
    instance.hand_back(task)?;
    instance.handed_back().into_iter().map(|piece| SortedBlock::new(piece, scratch)).collect()
}

pub struct Ranges {
    blocks: Vec<SortedBlock>,
    /// The block whose first row begins each range but the first.
    bounds: Vec<usize>,
    /// The blocks that reach into each range.
    members: Vec<Vec<u32>>,
}

impl Ranges {
    pub fn deal(blocks: Vec<SortedBlock>, least_ranges: Option<usize>) -> Ranges {
        let bounds = bounds(&blocks, least_ranges);
        let mut members = vec![Vec::new(); bounds.len() + 1];
        for (number, block) in blocks.iter().enumerate() {
            let range_of = |key| bounds.partition_point(|&bound| (&blocks[bound].first_key, bound) <= (key, number));
            let reached = &mut members[range_of(&block.first_key)..=range_of(&block.last_key)];
            reached.iter_mut().for_each(|members| members.push(number as u32));
        }
        Ranges { blocks, bounds, members }
    }

    pub fn count(&self) -> usize {
        self.members.len()
    }

    /// Has the task absorb the rows of one range.
    pub fn feed(&self, range: usize, instance: &mut Instance, task: &Task) -> Result<()> {
        for number in self.members[range].iter().map(|&number| number as usize) {
            // No key is a prefix of another, so one with a byte added comes just after it.
            let cut =
                |&bound: &usize| [&self.blocks[bound].first_key[..], if number < bound { &[0] } else { &[] }].concat();
            let low = range.checked_sub(1).map_or_else(Vec::new, |before| cut(&self.bounds[before]));
            let high = self.bounds.get(range).map(cut);
            instance.absorb(task, &self.blocks[number].block.load()?, &low, high.as_deref())?;
        }
        Ok(())
    }
}

fn bounds(blocks: &[SortedBlock], least_ranges: Option<usize>) -> Vec<usize> {
    // Each range cuts a block of every run in two, so it should be no smaller than those together.
    let size = RANGE_BYTES.max(runs(blocks).map(|(_, largest)| largest).sum());
    let total = blocks.iter().map(|block| block.memory as usize).sum::<usize>();
    let size = least_ranges.map_or(size, |ranges| size.min(total.div_ceil(ranges)));

    let mut order: Vec<usize> = (0..blocks.len()).collect();
    order.sort_by_key(|&number| &blocks[number].first_key);
    let (mut bounds, mut held) = (Vec::new(), 0);
    for number in order {
        if held >= size {
            bounds.push(number);
            held = 0;
        }
        held += blocks[number].memory as usize;
    }
    bounds
}
