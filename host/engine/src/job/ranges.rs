//! Deals the blocks of sorted runs to reducers, a range of keys to each.
//!
//! Rows are ordered by key and then by their block's number, so a range may end in the middle of one very common key,
//! and equal keys still come out in the order they went in.

use super::{scratch::Stored, shuffle::Share};

/// A range this small is sorted in cache.
const RANGE_ROWS: usize = 1 << 15;

pub struct SortedBlock {
    pub block: Stored,
    pub rows: u32,
    pub first_key: Vec<u8>,
    pub last_key: Vec<u8>,
}

pub fn deal(blocks: Vec<SortedBlock>, least_ranges: Option<usize>) -> Vec<Vec<Share>> {
    let bounds = bounds(&blocks, least_ranges);
    let mut ranges: Vec<Vec<Share>> = (0..=bounds.len()).map(|_| Vec::new()).collect();
    for (number, SortedBlock { first_key, last_key, block, .. }) in blocks.into_iter().enumerate() {
        let range_of = |key: &[u8]| bounds.partition_point(|(bound, block)| (&bound[..], *block) <= (key, number));
        // No key is a prefix of another, so one with a byte added comes just after it.
        let cut =
            |(key, block): &(Vec<u8>, usize)| if number < *block { [key, &[0][..]].concat() } else { key.clone() };
        let first = range_of(&first_key);
        for (range, shares) in ranges.iter_mut().enumerate().take(range_of(&last_key) + 1).skip(first) {
            let low = range.checked_sub(1).map_or_else(Vec::new, |before| cut(&bounds[before]));
            shares.push(Share { block: block.clone(), low, high: bounds.get(range).map(cut) });
        }
    }
    ranges
}

/// Where each range but the first begins: a key and a block's number.
fn bounds(blocks: &[SortedBlock], least_ranges: Option<usize>) -> Vec<(Vec<u8>, usize)> {
    let rows = || blocks.iter().map(|block| block.rows as usize);
    // Each range cuts a block of every run in two, so it should be well larger than those together.
    let runs = blocks.windows(2).filter(|pair| pair[1].first_key < pair[0].last_key).count();
    let size = RANGE_ROWS.max(runs * rows().max().unwrap_or(0));
    let size = least_ranges.map_or(size, |ranges| size.min(rows().sum::<usize>().div_ceil(ranges)));

    let mut order: Vec<usize> = (0..blocks.len()).collect();
    order.sort_by_key(|&number| &blocks[number].first_key);
    let (mut bounds, mut held) = (Vec::new(), 0);
    for number in order {
        if held >= size {
            bounds.push((blocks[number].first_key.clone(), number));
            held = 0;
        }
        held += blocks[number].rows as usize;
    }
    bounds
}
