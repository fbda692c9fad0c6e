//! About how many distinct values each group has, by HyperLogLog.
//!
//! A value's hash picks a register and a rank, and a register keeps its greatest rank. That does not depend on the order
//! of the values, so neither does the estimate.

use super::{Accumulator, Assignment};
use crate::{
    Result,
    column::{Column, TextsBuilder, Values},
    key,
    sort::order::by_slot,
};
use std::mem::take;
use weir_spec::SortOrder;

const REGISTER_BITS: u32 = 12;
const REGISTERS: usize = 1 << REGISTER_BITS;
/// The rest of one hash, then all of another, may be zeros.
const MOST_RANK: usize = (64 - REGISTER_BITS + 1) as usize;
/// A group's entries are listed until it has this many, and only then does it get registers.
const MOST_LISTED: u32 = 256;
const SEEDS: [u64; 2] = [0x736B_6574_6368, 0x7261_6E6B_7321];

/// A register's number, and a rank in the lowest byte.
type Entry = u32;
type Registers = [u8; REGISTERS];

#[derive(Default)]
pub struct DistinctSketch {
    /// For each group, how many entries it has listed; or `MOST_LISTED` more than the place of its registers.
    groups: Vec<u32>,
    registers: Vec<Registers>,
    listed_groups: Vec<u32>,
    listed: Vec<Entry>,
}

#[inline(always)]
fn raise(registers: &mut Registers, entry: Entry) {
    let register = &mut registers[(entry >> 8) as usize % REGISTERS];
    *register = (entry as u8).max(*register);
}

fn entries(values: &Column) -> Vec<Entry> {
    let keys = key::encode([(values, SortOrder::default())].into_iter(), values.rows());
    let hashes = key::hashes(&keys, SEEDS[0]);
    let entry = |hash: u32, more: u32| {
        let zeros = (u64::from(hash >> REGISTER_BITS) << 32 | u64::from(more)).leading_zeros() - REGISTER_BITS;
        (hash % REGISTERS as u32) << 8 | (zeros + 1)
    };
    // Only one value in a million has more zeros than its first hash can show.
    match hashes.iter().fold(u32::MAX, |least, &hash| least.min(hash)) >> REGISTER_BITS {
        0 => hashes.into_iter().zip(key::hashes(&keys, SEEDS[1])).map(|(hash, more)| entry(hash, more)).collect(),
        _ => hashes.into_iter().map(|hash| entry(hash, 0)).collect(),
    }
}

impl DistinctSketch {
    #[inline(always)]
    fn add(&mut self, group: u32, entry: Entry) {
        let count = &mut self.groups[group as usize];
        if *count < MOST_LISTED - 1 {
            *count += 1;
            self.listed_groups.push(group);
            self.listed.push(entry);
        } else {
            raise(self.registers_of(group), entry);
        }
    }

    #[inline(always)]
    fn registers_of(&mut self, group: u32) -> &mut Registers {
        let place = &mut self.groups[group as usize];
        if *place < MOST_LISTED {
            *place = MOST_LISTED + self.registers.len() as u32;
            self.registers.push([0; REGISTERS]);
        }
        &mut self.registers[(*place - MOST_LISTED) as usize]
    }

    /// Gives `each` every group's registers, or else its entries, and forgets them.
    fn drain(&mut self, count: usize, mut each: impl FnMut(Option<&Registers>, &[Entry])) {
        self.groups.resize(count, 0);
        let DistinctSketch { groups, mut registers, listed_groups, listed } = take(self);
        let (order, offsets) = by_slot(&listed_groups, count);
        let listed = crate::column::gather(&listed, &order);
        for (place, range) in groups.into_iter().zip(offsets.windows(2)) {
            let entries = &listed[range[0] as usize..range[1] as usize];
            let mut own = place.checked_sub(MOST_LISTED).map(|place| &mut registers[place as usize]);
            own.iter_mut().for_each(|own| entries.iter().for_each(|&entry| raise(own, entry)));
            each(own.as_deref(), entries);
        }
    }
}

/// Ertl's estimator, from how many registers hold each rank. No count comes near the greatest rank.
fn estimate(counts: &[u32; MOST_RANK + 1]) -> i64 {
    let size = REGISTERS as f64;
    let mut sum = counts[1..].iter().rfold(0.0, |sum, &count| (sum + f64::from(count)) / 2.0);
    let (mut power, mut weight) = (f64::from(counts[0]) / size, 1.0);
    if power == 1.0 {
        return 0;
    }
    sum += size * power;
    while power > 1e-20 {
        power *= power;
        (sum, weight) = (sum + size * power * weight, weight * 2.0);
    }
    (size * size / (2.0 * std::f64::consts::LN_2) / sum).round() as i64
}

impl Accumulator for DistinctSketch {
    fn update(&mut self, to: Assignment, values: &Column) -> Result<()> {
        self.groups.resize(to.count, 0);
        let rows = to.groups.iter().zip(entries(values)).enumerate();
        rows.filter(|(row, _)| !values.is_null(*row)).for_each(|(_, (&group, entry))| self.add(group, entry));
        Ok(())
    }

    fn merge(&mut self, to: Assignment, states: &Column) -> Result<()> {
        self.groups.resize(to.count, 0);
        for (row, &group) in to.groups.iter().enumerate() {
            match states.texts().get(row) {
                theirs if theirs.len() == REGISTERS => {
                    self.registers_of(group).iter_mut().zip(theirs).for_each(|(own, &rank)| *own = rank.max(*own));
                }
                listed => listed.as_chunks().0.iter().for_each(|&entry| self.add(group, Entry::from_ne_bytes(entry))),
            }
        }
        Ok(())
    }

    /// The registers, or else the entries, which take fewer bytes.
    fn take_state(&mut self, count: usize) -> Result<Column> {
        let mut states = TextsBuilder::default();
        self.drain(count, |registers, entries| states.push(registers.map_or(bytemuck::cast_slice(entries), |all| all)));
        Ok(Column::new(Values::Bytes(states.finish()), None))
    }

    fn finish(&mut self, count: usize) -> Result<Column> {
        let (mut estimates, mut spare) = (Vec::with_capacity(count), [0; REGISTERS]);
        self.drain(count, |registers, entries| {
            let mut counts = [0; MOST_RANK + 1];
            match registers {
                Some(registers) => registers.iter().for_each(|&rank| counts[usize::from(rank)] += 1),
                None => {
                    entries.iter().for_each(|&entry| raise(&mut spare, entry));
                    entries.iter().for_each(|&entry| counts[usize::from(take(&mut spare[(entry >> 8) as usize]))] += 1);
                    counts[0] = REGISTERS as u32 - counts[1..].iter().sum::<u32>();
                }
            }
            estimates.push(estimate(&counts));
        });
        Ok(Column::of(estimates, None))
    }

    fn bytes(&self, count: usize) -> usize {
        4 * count + 8 * self.listed.len() + REGISTERS * self.registers.len()
    }
}
