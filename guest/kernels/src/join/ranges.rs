//! Finds the ranges that hold a value, however they overlap.

use super::NO_ROW;
use crate::{
    column::{Column, Values, float_rank, gather},
    simd,
};
use std::{cmp::Reverse, collections::BinaryHeap};

/// Stands for the row where a value has more than one.
pub const SEVERAL: u32 = NO_ROW - 1;

pub struct Ranges {
    /// In the order of their low ends, and the wider first.
    lows: Vec<i128>,
    highs: Vec<i128>,
    rows: Vec<u32>,
    /// How many ranges there are up to the nearest earlier one that ends later. Those in between end no later than this.
    outer: Vec<u32>,
    /// The values at which the answer changes, those again as `brief` gives them, and the answer after each number of them.
    edges: Vec<i128>,
    brief_edges: Vec<u64>,
    answers: Vec<u32>,
    guide: Guide,
}

/// Tells from a word's leading bits where its search can begin.
#[derive(Default)]
struct Guide {
    shift: u32,
    /// How many edges lie before each bucket. The last bucket is for all words beyond the others.
    before: Vec<u32>,
    fullest: u32,
}

impl Guide {
    fn new(edges: &[u64]) -> Guide {
        let (buckets, top) = (edges.len().next_power_of_two(), edges.iter().rfind(|&&edge| edge < ROUGH));
        let shift = top.map_or(0, |top| (top.ilog2() + 1).saturating_sub(buckets.ilog2()));
        let mut guide = Guide { shift, before: vec![0; buckets + 1], fullest: 0 };
        for &edge in edges {
            let bucket = guide.bucket(edge);
            guide.before[bucket] += 1;
        }
        guide.fullest = guide.before.iter().copied().max().unwrap_or(0);
        guide.before.iter_mut().fold(0, |before, count| before + std::mem::replace(count, before));
        // A search looks at as many edges as the fullest bucket has, so one near the end begins earlier.
        guide.before.iter_mut().for_each(|before| *before = (*before).min(edges.len() as u32 - guide.fullest));
        guide
    }

    #[inline(always)]
    fn bucket(&self, word: u64) -> usize {
        (word >> self.shift).min(self.before.len() as u64 - 1) as usize
    }
}

/// A word that keeps the order of values: exactly for those near `least`, such as all of IPv4, and roughly for others.
#[inline(always)]
fn brief(value: i128, least: i128) -> u64 {
    let distance = value.wrapping_sub(least) as u128;
    let word = if distance < (ROUGH - 1).into() { distance as u64 + 1 } else { ROUGH | (distance >> 65) as u64 };
    if value < least { 0 } else { word }
}

const ROUGH: u64 = 1 << 63;

impl Ranges {
    /// With `innermost`, no two ranges overlap in part, and only the narrowest that hold a value count.
    pub fn new(lows: &[i128], highs: &[i128], innermost: bool) -> Ranges {
        let mut order: Vec<_> =
            (0..).zip(lows).zip(highs).map(|((row, &low), &high)| (low, Reverse(high), row)).collect();
        order.sort_unstable();
        let rows: Vec<u32> = order.into_iter().map(|(.., row)| row).collect();
        let (lows, highs, mut outer) = (gather(lows, &rows), gather(highs, &rows), Vec::with_capacity(rows.len()));
        for (mut count, &high) in highs.iter().enumerate() {
            while count > 0 && highs[count - 1] <= high {
                count = outer[count - 1] as usize;
            }
            outer.push(count as u32);
        }
        let (edges, brief_edges, answers, guide) = (Vec::new(), Vec::new(), vec![NO_ROW], Guide::default());
        Ranges { lows, highs, rows, outer, edges, brief_edges, answers, guide }.with_answers(innermost)
    }

    /// Goes up through the values, with the ranges that hold each, of which the first is the next to end.
    fn with_answers(mut self, innermost: bool) -> Ranges {
        let (mut open, mut begun) = (BinaryHeap::<(Reverse<i128>, usize)>::new(), 0);
        loop {
            let next_end = open.peek().and_then(|(Reverse(high), _)| high.checked_add(1));
            let Some(edge) = self.lows.get(begun).copied().into_iter().chain(next_end).min() else { break };
            while self.lows.get(begun) == Some(&edge) {
                open.push((Reverse(self.highs[begun]), begun));
                begun += 1;
            }
            while open.peek().is_some_and(|&(Reverse(high), _)| high < edge) {
                open.pop();
            }
            let is_repeat =
                |at: usize| at > 0 && (self.lows[at - 1], self.highs[at - 1]) == (self.lows[at], self.highs[at]);
            let answer = |&(_, at): &(_, usize)| {
                if open.len() == 1 || (innermost && !is_repeat(at)) { self.rows[at] } else { SEVERAL }
            };
            self.answers.push(open.peek().map_or(NO_ROW, answer));
            self.edges.push(edge);
        }
        self.brief_edges = self.edges.iter().map(|&edge| brief(edge, self.edges[0])).collect();
        self.guide = Guide::new(&self.brief_edges);
        self
    }

    /// The row of each value's range, `NO_ROW` or `SEVERAL`. All the searches take each step together, so that none waits
    /// for memory.
    #[inline(never)]
    pub fn find(&self, values: &[i128]) -> Vec<u32> {
        let (edges, least) = (&self.brief_edges[..], self.edges[0]);
        let sought: Vec<_> = values.iter().map(|&value| brief(value, least)).collect();
        let mut counts: Vec<_> = sought.iter().map(|&word| self.guide.before[self.guide.bucket(word)]).collect();
        let mut left = self.guide.fullest;
        while left > 0 {
            let half = left.div_ceil(2);
            for (count, &word) in counts.iter_mut().zip(&sought) {
                *count += if simd::item(edges, (*count + half - 1) as usize) <= word { half } else { 0 };
            }
            left -= half;
        }
        for ((count, &word), &value) in counts.iter_mut().zip(&sought).zip(values) {
            if word >= ROUGH && edges[*count as usize - 1] == word {
                *count = self.edges.partition_point(|&edge| edge <= value) as u32;
            }
        }
        gather(&self.answers, &counts)
    }

    /// Adds the rows of all the ranges that hold a value, in their order.
    pub fn add_all(&self, value: i128, found: &mut Vec<u32>) {
        let (mut count, first) = (self.lows.partition_point(|&low| low <= value), found.len());
        while count > 0 {
            if self.highs[count - 1] >= value {
                count -= 1;
                found.push(self.rows[count]);
            } else {
                count = self.outer[count - 1] as usize;
            }
        }
        found[first..].sort_unstable();
    }
}

/// Numbers in the order of the values. Unequal text and nested values may get the same.
pub fn ordinals(column: &Column) -> Vec<i128> {
    match &column.values {
        Values::Bool(values) => values.iter().map(|&value| value.into()).collect(),
        Values::Int(values) => values.iter().map(|&value| value.into()).collect(),
        Values::Wide(values) => values.clone(),
        Values::Float(values) => values.iter().map(|&value| float_rank(value).into()).collect(),
        Values::Text(texts) | Values::Bytes(texts) => {
            texts.spans.iter().map(|span| span.lead(&texts.bytes) as i128 ^ i128::MIN).collect()
        }
        Values::List(_) | Values::Struct { .. } => vec![0; column.rows()],
    }
}
