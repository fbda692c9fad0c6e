//! Sorts keys, a few bytes at a time.
//!
//! A row is one word: the next bytes of its key, above its number. Words sort fast, rows that tie are sorted again by
//! the bytes that follow, and the number keeps equal keys in the order they came.

use crate::{column::Texts, simd};
use std::{mem::replace, ops::Range};

/// From here on counting beats comparing.
const RADIX_ROWS: usize = 256;

/// The rows in the order of their keys.
pub fn sorted_rows(keys: &Texts) -> Vec<u32> {
    sorted_within(keys, &Vec::from_iter(0..keys.spans.len() as u32), std::iter::once(0..keys.spans.len()))
}

/// The rows in the order of their slots, and where each slot's begin and the last's end.
#[inline(never)]
pub fn by_slot(slots: &[u32], count: usize) -> (Vec<u32>, Vec<u32>) {
    let (mut starts, mut rows) = (vec![0u32; count + 1], vec![0; slots.len()]);
    // If one loop both counted and placed, each count would wait for the place before it.
    let ranks = ranks(slots, &mut starts);
    starts.iter_mut().fold(0, |before, start| before + replace(start, before));
    for (row, (&slot, rank)) in (0..).zip(slots.iter().zip(ranks)) {
        rows[(simd::item(&starts, slot as usize) + rank) as usize] = row;
    }
    (rows, starts)
}

/// Counts the rows of each slot, and gives how many came before each row.
#[inline(never)]
fn ranks(slots: &[u32], counts: &mut [u32]) -> Vec<u32> {
    let rank = |&slot: &u32| {
        counts[slot as usize] += 1;
        counts[slot as usize] - 1
    };
    slots.iter().map(rank).collect()
}

/// Sorts each stretch of the rows, in which they must ascend.
#[inline(never)]
pub fn sorted_within(keys: &Texts, rows: &[u32], stretches: impl Iterator<Item = Range<usize>>) -> Vec<u32> {
    let count = keys.spans.len();
    let row_bytes = (usize::BITS - count.leading_zeros()).div_ceil(8).max(1) as usize;
    let row_mask = (1u64 << (row_bytes * 8)) - 1;
    let (bytes, spans) = (&keys.bytes[..], &keys.spans[..]);
    let key_of = |word: u64| spans[(word & row_mask) as usize];

    let mut words: Vec<u64> = rows.iter().map(|&row| row.into()).collect();
    let mut scratch = Vec::new();
    // Logs are often in order already.
    let in_order = |a: &u32, b: &u32| spans[*a as usize].compare(bytes, spans[*b as usize], bytes).is_le();
    let mut unsorted: Vec<_> =
        stretches.filter(|stretch| !rows[stretch.clone()].is_sorted_by(in_order)).map(|stretch| (stretch, 0)).collect();
    while let Some((range, depth)) = unsorted.pop() {
        let tied = &mut words[range.clone()];
        let first = key_of(tied[0]);
        let alike = |shared: usize, &word: &u64| {
            let key = key_of(word);
            let len = shared.min(key.len() - depth);
            shared.min(simd::shared_prefix(bytes, first.start() + depth, bytes, key.start() + depth, len))
        };
        let depth = depth + tied[1..].iter().fold(first.len() - depth, alike);
        if depth == first.len() {
            continue;
        }
        for word in tied.iter_mut() {
            let key = key_of(*word);
            let next = u64::from_le_bytes(*simd::array(bytes, key.start() + depth));
            let within = u64::from_le_bytes(*simd::array(simd::mask(key.len() - depth), 0));
            *word = ((next & within).swap_bytes() & !row_mask) | (*word & row_mask);
        }
        if tied.len() < RADIX_ROWS {
            tied.sort_unstable();
        } else {
            radix_sort(tied, row_bytes, &mut scratch);
        }
        let (depth, mut start) = (depth + 8 - row_bytes, range.start);
        for run in tied.chunk_by(|a, b| (a ^ b) <= row_mask) {
            if run.len() > 1 && key_of(run[0]).len() > depth {
                unsorted.push((start..start + run.len(), depth));
            }
            start += run.len();
        }
    }
    words.iter().map(|word| (word & row_mask) as u32).collect()
}

/// A stable sort by all but the lowest `skip` bytes.
#[inline(never)]
fn radix_sort(words: &mut [u64], skip: usize, scratch: &mut Vec<u64>) {
    scratch.resize(scratch.len().max(words.len()), 0);
    let varying = words.iter().fold(0, |bits, word| bits | (word ^ words[0]));
    let (mut from, mut to, mut in_scratch) = (&mut words[..], &mut scratch[..], false);
    let count = from.len();
    for shift in (skip * 8..64).step_by(8).filter(|shift| (varying >> shift) as u8 != 0) {
        let digit = |word: u64| usize::from((word >> shift) as u8);
        let mut places = [0u32; 256];
        from[..count].iter().for_each(|&word| places[digit(word)] += 1);
        places.iter_mut().fold(0, |before, place| before + replace(place, before));
        for &word in &from[..count] {
            to[places[digit(word)] as usize] = word;
            places[digit(word)] += 1;
        }
        (from, to, in_scratch) = (to, from, !in_scratch);
    }
    if in_scratch {
        to.copy_from_slice(&from[..count]);
    }
}
