//! Any aggregate over many ranges of rows, from nothing but its way of merging states.
//!
//! The states of single rows are merged in pairs, those in pairs again, and so on. A range is then at most two states
//! of each level. Nothing is ever subtracted, so a huge value that has left the range does not blur the rest.

use crate::{
    Result,
    column::Column,
    group::{
        self,
        accumulators::{Accumulator, Assignment},
    },
    task::{MOST_HELD, Setup},
};
use std::ops::Range;
use weir_spec::{Aggregate, Fault};

pub struct Moving {
    accumulator: Box<dyn Accumulator>,
    /// One state, of the rows of the current partition that are no longer held.
    earlier: Option<Column>,
}

impl Moving {
    pub fn new(aggregate: &Aggregate, setup: &Setup) -> Result<Moving> {
        Ok(Moving { accumulator: group::accumulator(aggregate, setup)?, earlier: None })
    }

    /// The result for each range. The first `resumed` of them take in the earlier rows too.
    pub fn over(&mut self, values: &Column, mut ranges: Vec<Range<u32>>, resumed: usize) -> Result<Column> {
        let (count, longest) = (ranges.len(), ranges.iter().map(Range::len).max().unwrap_or(0));
        let levels = self.levels(values, longest)?;
        if let Some(earlier) = self.earlier.as_ref().filter(|_| resumed > 0) {
            let groups = Vec::from_iter(0..resumed as u32);
            self.accumulator.merge(Assignment { groups: &groups, count }, &earlier.take(&vec![0; resumed]))?;
        }
        for (level, states) in levels.iter().enumerate() {
            let (groups, picks) = odd_ends(&mut ranges);
            let (to, picked) = (Assignment { groups: &groups, count }, states.as_ref().unwrap_or(values).take(&picks));
            if level == 0 {
                self.accumulator.update(to, &picked)?
            } else {
                self.accumulator.merge(to, &picked)?
            }
            if self.accumulator.bytes(count) > MOST_HELD {
                return Err(Fault::new(
                    "this aggregate keeps every value, and its window takes too many rows for that",
                )
                .hint("name fewer, as in: rows between 99 preceding and current row"));
            }
        }
        self.accumulator.finish(count)
    }

    /// The first level is the values themselves.
    fn levels(&mut self, values: &Column, longest: usize) -> Result<Vec<Option<Column>>> {
        let (mut levels, halves) = (vec![None::<Column>], Vec::from_iter((0..values.rows() as u32).map(|row| row / 2)));
        while 1 << levels.len() <= longest {
            let below = levels[levels.len() - 1].as_ref();
            let rows = below.unwrap_or(values).rows();
            let to = Assignment { groups: &halves[..rows], count: rows.div_ceil(2) };
            match below {
                Some(states) => self.accumulator.merge(to, states)?,
                None => self.accumulator.update(to, values)?,
            }
            levels.push(Some(self.accumulator.take_state(to.count)?));
        }
        Ok(levels)
    }

    /// Makes these rows the earlier ones, or adds them to those.
    pub fn remember(&mut self, values: &Column, rows: Range<usize>, adds: bool) -> Result<()> {
        if let Some(earlier) = self.earlier.take().filter(|_| adds) {
            self.accumulator.merge(Assignment { groups: &[0], count: 1 }, &earlier)?;
        }
        let values = values.take(&Vec::from_iter(rows.start as u32..rows.end as u32));
        self.accumulator.update(Assignment { groups: &vec![0; rows.len()], count: 1 }, &values)?;
        self.earlier = Some(self.accumulator.take_state(1)?);
        Ok(())
    }
}

/// Takes from each range the ends that have no partner, as the range's number and a place, and halves the rest.
#[inline(never)]
fn odd_ends(ranges: &mut [Range<u32>]) -> (Vec<u32>, Vec<u32>) {
    let (mut groups, mut picks, mut len) = (vec![0; 2 * ranges.len() + 1], vec![0; 2 * ranges.len() + 1], 0);
    for (group, range) in (0..).zip(ranges) {
        let is_left = u32::from(range.start < range.end);
        (groups[len], picks[len]) = (group, range.start);
        len += (range.start & is_left) as usize;
        (groups[len], picks[len]) = (group, range.end.wrapping_sub(1));
        len += (range.end & is_left) as usize;
        *range = range.start.div_ceil(2)..range.end / 2;
    }
    groups.truncate(len);
    picks.truncate(len);
    (groups, picks)
}
