//! The numbers of each group, as integers that compare as the numbers do.
//!
//! They are kept as they come. Now and then a group's are counted, if they repeat enough for that to pay, so memory
//! follows the distinct values and not the rows.

use super::Assignment;
use crate::{
    Result,
    column::{Column, Scalar, Texts, TextsBuilder, Values, float_of_rank, float_rank},
};
use bytemuck::{Pod, cast_slice, pod_read_unaligned};
use std::borrow::Cow;
use weir_spec::{Fault, Type};

/// Groups are set aside long before they come to this together. One group cannot be.
const MOST_BYTES: usize = 1 << 30;
/// Fewer values than this are not worth counting.
const FIRST_TRY: usize = 4096;
/// Counting saves time only while its table stays in cache. From `CROWD` values on, it is for the sake of memory.
const FEW: usize = 4096;
const CROWD: usize = 8 << 20;

pub fn too_large() -> Fault {
    Fault::new("one group has too many values to collect, or too many distinct ones for an exact percentile")
        .hint("use approx_percentile, round the values first, or make the groups smaller")
}

pub trait Rank: Scalar + Pod + Ord {
    fn of(column: &Column) -> Cow<'_, [Self]>;
    fn column(ranks: Vec<Self>, ty: &Type) -> Column;
    fn folded(self) -> u64;
}

impl Rank for i64 {
    fn of(column: &Column) -> Cow<'_, [i64]> {
        match &column.values {
            Values::Float(values) => values.iter().map(|&value| float_rank(value)).collect(),
            _ => column.as_slice().into(),
        }
    }

    fn column(ranks: Vec<i64>, ty: &Type) -> Column {
        match ty {
            Type::Double => Column::of(ranks.into_iter().map(float_of_rank).collect(), None),
            _ => Column::of(ranks, None),
        }
    }

    fn folded(self) -> u64 {
        self as u64 ^ self as u64 >> 32
    }
}

impl Rank for i128 {
    fn of(column: &Column) -> Cow<'_, [i128]> {
        column.as_slice().into()
    }

    fn column(ranks: Vec<i128>, _: &Type) -> Column {
        Column::of(ranks, None)
    }

    fn folded(self) -> u64 {
        (self as i64).folded() ^ ((self >> 64) as i64).folded().rotate_left(16)
    }
}

#[derive(Clone, Default)]
pub struct Sample<T> {
    pub single: Vec<T>,
    /// Values, and how often each came. One may be here more than once.
    pub counted: Vec<(T, u64)>,
    next_try: usize,
}

impl<T: Rank> Sample<T> {
    fn bytes(&self) -> usize {
        self.single.capacity() * size_of::<T>() + self.counted.capacity() * size_of::<(T, u64)>()
    }

    /// Counts the values if it is time to try, and they are few.
    fn shrink(&mut self) {
        let len = self.single.len() + self.counted.len();
        if len < self.next_try.max(FIRST_TRY) {
            return;
        }
        let (most_distinct, growth) = if len < CROWD { (FEW.min(len / 8), 4) } else { (len / 3, 2) };
        self.next_try = (len * growth).min(CROWD.max(len * 2));
        if let Some(counted) = self.count(most_distinct) {
            (self.next_try, self.counted) = (counted.len() * 3 * growth.min(3), counted);
            self.single.clear();
        }
    }

    #[inline(never)]
    fn count(&self, most_distinct: usize) -> Option<Vec<(T, u64)>> {
        // Only values that were picked to collide need so many steps.
        const MOST_STEPS: usize = 512;
        let bits = (most_distinct * 3 / 2 + 2 * most_distinct.min(FEW)).next_power_of_two().ilog2();
        let (mut slots, mut room) = (vec![(T::default(), 0); 1 << bits], most_distinct);
        let mut add = |value: T, count: u64| {
            let home = (value.folded().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - bits)) as usize;
            let mut steps = (home..home + MOST_STEPS).map(|at| at & ((1 << bits) - 1));
            let at = steps.find(|&at| (slots[at].0 == value) | (slots[at].1 == 0))?;
            room = room.checked_sub(usize::from(slots[at].1 == 0))?;
            slots[at] = (value, slots[at].1 + count);
            Some(())
        };
        self.counted.iter().try_for_each(|&(value, count)| add(value, count))?;
        self.single.iter().try_for_each(|&value| add(value, 1))?;
        Some(slots.iter().copied().filter(|&(_, count)| count > 0).collect())
    }

    pub fn total(&self) -> u64 {
        self.single.len() as u64 + total(&self.counted)
    }
}

pub fn total<T>(counted: &[(T, u64)]) -> u64 {
    counted.iter().map(|(_, count)| count).sum()
}

#[derive(Default)]
pub struct Samples<T> {
    groups: Vec<Sample<T>>,
    bytes: usize,
}

impl<T: Rank> Samples<T> {
    #[inline(never)]
    fn make_room(&mut self, group: usize, single: usize, counted: usize) -> Result<&mut Sample<T>> {
        let sample = &mut self.groups[group];
        self.bytes -= sample.bytes();
        sample.shrink();
        let is_made = sample.single.try_reserve(single).and(sample.counted.try_reserve(counted)).is_ok();
        self.bytes += sample.bytes();
        if is_made && self.bytes <= MOST_BYTES { Ok(sample) } else { Err(too_large()) }
    }

    /// Passes over NULLs.
    #[inline(never)]
    pub fn add(&mut self, to: Assignment, column: &Column) -> Result<()> {
        self.groups.resize_with(to.count, Sample::default);
        let ranks = T::of(column);
        if to.count == 1 && column.nulls.is_none() {
            self.make_room(0, ranks.len(), 0)?.single.extend_from_slice(&ranks);
            return Ok(());
        }
        for (row, (&group, &rank)) in to.groups.iter().zip(ranks.iter()).enumerate() {
            match &mut self.groups[group as usize].single {
                _ if column.is_null(row) => {}
                single if single.len() < single.capacity() => single.push(rank),
                // Moving a short vector costs more than its room does.
                single => {
                    let more = (3 * single.len()).clamp(8, FIRST_TRY);
                    self.make_room(group as usize, more, 0)?.single.push(rank);
                }
            }
        }
        Ok(())
    }

    pub fn merge(&mut self, to: Assignment, states: &Texts) -> Result<()> {
        self.groups.resize_with(to.count, Sample::default);
        for (row, &group) in to.groups.iter().enumerate() {
            let Some((&len, rest)) = states.get(row).split_first_chunk() else { continue };
            let (single, counted) = rest.split_at(u32::from_ne_bytes(len) as usize * size_of::<T>());
            let (single, counted) = (single.chunks_exact(size_of::<T>()), counted.chunks_exact(size_of::<T>() + 8));
            let sample = self.make_room(group as usize, single.len(), counted.len())?;
            sample.single.extend(single.map(pod_read_unaligned::<T>));
            let pairs = counted.map(|pair| pair.split_at(size_of::<T>()));
            sample.counted.extend(pairs.map(|(value, count)| (pod_read_unaligned(value), pod_read_unaligned(count))));
        }
        Ok(())
    }

    pub fn take(&mut self, count: usize) -> Vec<Sample<T>> {
        self.groups.resize_with(count, Sample::default);
        std::mem::take(self).groups
    }

    /// Nothing for a group without values. Otherwise how many are single, those, and the counted ones.
    pub fn take_state(&mut self, count: usize) -> Column {
        let mut states = TextsBuilder::default();
        for Sample { single, counted, .. } in self.take(count) {
            states.push_with(|out| {
                if single.len() + counted.len() > 0 {
                    out.push(&(single.len() as u32).to_ne_bytes());
                    out.push(cast_slice(&single));
                }
                for (value, count) in counted {
                    out.push(bytemuck::bytes_of(&value));
                    out.push(&count.to_ne_bytes());
                }
            });
        }
        Column::new(Values::Bytes(states.finish()), None)
    }

    pub fn bytes(&self, count: usize) -> usize {
        self.bytes + count * size_of::<Sample<T>>()
    }
}
