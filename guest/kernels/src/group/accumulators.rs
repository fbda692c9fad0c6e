//! The running state of an aggregate for every group, kept in columns and updated a batch at a time.

mod best;
mod collected;
mod percentile;
mod samples;
mod sketch;
mod variance;

pub use best::BestBy;
pub use collected::collect;
pub use percentile::{FRACTION, percentiles};
pub use sketch::DistinctSketch;
pub use variance::Variance;

use crate::{
    Result,
    column::{Column, Scalar, Values},
    values::decimal,
};
use std::mem::take;
use weir_spec::Type;

/// Which group each row of a batch belongs to.
#[derive(Clone, Copy)]
pub struct Assignment<'a> {
    pub groups: &'a [u32],
    /// How many groups there are in all.
    pub count: usize,
}

pub trait Accumulator {
    /// Adds rows of the aggregate's argument.
    fn update(&mut self, to: Assignment, values: &Column) -> Result<()>;

    /// Adds states that `take_state` gave elsewhere.
    fn merge(&mut self, to: Assignment, states: &Column) -> Result<()> {
        self.update(to, states)
    }

    /// The state of each of `count` groups, which are then forgotten.
    fn take_state(&mut self, count: usize) -> Result<Column>;

    /// The result of each of `count` groups, which are then forgotten. Other groups may follow.
    fn finish(&mut self, count: usize) -> Result<Column> {
        self.take_state(count)
    }

    /// About how much memory `count` groups take. It is asked after every batch, so it must not go through them.
    /// The default suits a state of one plain value; one that grows must keep a tally.
    fn bytes(&self, count: usize) -> usize {
        count * size_of::<i128>()
    }
}

/// Counts values that are not NULL, or only those that are true.
pub struct Count {
    only_true: bool,
    counts: Vec<i64>,
}

impl Count {
    pub fn boxed(only_true: bool) -> Box<dyn Accumulator> {
        Box::new(Count { only_true, counts: Vec::new() })
    }
}

impl Accumulator for Count {
    fn update(&mut self, to: Assignment, values: &Column) -> Result<()> {
        self.counts.resize(to.count, 0);
        let counted = match &values.nulls {
            _ if self.only_true => values.is(true),
            Some(nulls) => nulls.iter().map(|null| !null).collect(),
            None if to.count > 1 => {
                let counts = &mut self.counts[..];
                to.groups.iter().for_each(|&group| counts[group as usize] += 1);
                return Ok(());
            }
            None => vec![true; to.groups.len()],
        };
        match &mut self.counts[..] {
            [only] => *only += crate::column::count(&counted) as i64,
            counts => {
                to.groups.iter().zip(counted).for_each(|(&group, flag)| counts[group as usize] += i64::from(flag))
            }
        }
        Ok(())
    }

    fn merge(&mut self, to: Assignment, states: &Column) -> Result<()> {
        self.counts.resize(to.count, 0);
        let counts = &mut self.counts[..];
        to.groups.iter().zip(states.as_slice::<i64>()).for_each(|(&group, count)| counts[group as usize] += count);
        Ok(())
    }

    fn take_state(&mut self, count: usize) -> Result<Column> {
        self.counts.resize(count, 0);
        Ok(Column::of(take(&mut self.counts), None))
    }
}

/// One plain value for each group, NULL until a value has come.
#[derive(Default)]
struct Slots<T> {
    values: Vec<T>,
    empty: Vec<bool>,
}

impl<T: Scalar> Slots<T> {
    /// Calls `add` with a group's state, a value, whether that is the group's first, and whether it counts.
    #[inline(never)]
    fn fold<V: Scalar>(&mut self, to: Assignment, column: &Column, mut add: impl FnMut(&mut T, V, bool, bool)) {
        // NULLs go to a spare group, which is quicker than a branch.
        let spare = to.count as u32;
        let rerouted = column.nulls.as_ref().map(|nulls| {
            to.groups
                .iter()
                .zip(nulls)
                .map(|(&group, &null)| (group | u32::from(null).wrapping_neg()).min(spare))
                .collect::<Vec<_>>()
        });
        self.values.resize(to.count + 1, T::default());
        self.empty.resize(to.count + 1, true);
        let (states, empty) = (&mut self.values[..=to.count], &mut self.empty[..=to.count]);
        for (&group, &value) in rerouted.as_deref().unwrap_or(to.groups).iter().zip(column.as_slice::<V>()) {
            add(
                &mut states[group as usize],
                value,
                std::mem::replace(&mut empty[group as usize], false),
                group != spare,
            );
        }
        self.values.pop();
        self.empty.pop();
    }

    fn take(&mut self, count: usize) -> Column {
        self.values.resize(count, T::default());
        self.empty.resize(count, true);
        Column::of(take(&mut self.values), Some(take(&mut self.empty)))
    }
}

/// Sums integers or decimals in 128 bits.
#[derive(Default)]
pub struct ExactSum(Slots<i128>);

impl Accumulator for ExactSum {
    fn update(&mut self, to: Assignment, values: &Column) -> Result<()> {
        let mut overflowed = false;
        match values.values {
            Values::Int(_) => self.0.fold(to, values, |sum, value: i64, _, _| *sum += i128::from(value)),
            _ => self.0.fold(to, values, |sum, value: i128, _, counts| {
                let (total, overflow) = sum.overflowing_add(value);
                (*sum, overflowed) = (total, overflowed | (overflow & counts));
            }),
        }
        if overflowed { Err(decimal::overflow("a sum")) } else { Ok(()) }
    }

    fn take_state(&mut self, count: usize) -> Result<Column> {
        Ok(self.0.take(count))
    }

    fn finish(&mut self, count: usize) -> Result<Column> {
        if self.0.values.iter().all(|&sum| decimal::fits(sum, weir_spec::MAX_PRECISION)) {
            Ok(self.0.take(count))
        } else {
            Err(decimal::overflow("a sum"))
        }
    }
}

#[derive(Default)]
pub struct FloatSum(Slots<f64>);

impl Accumulator for FloatSum {
    fn update(&mut self, to: Assignment, values: &Column) -> Result<()> {
        self.0.fold(to, values, |sum, value: f64, _, _| *sum += value);
        Ok(())
    }

    fn take_state(&mut self, count: usize) -> Result<Column> {
        Ok(self.0.take(count))
    }
}

/// Keeps the value that `beats` all others.
struct Extreme<T, F> {
    slots: Slots<T>,
    beats: F,
}

impl<T: Scalar, F: Fn(T, T) -> bool> Accumulator for Extreme<T, F> {
    fn update(&mut self, to: Assignment, values: &Column) -> Result<()> {
        let beats = &self.beats;
        self.slots
            .fold(to, values, |best, value, first, _| *best = if first | beats(value, *best) { value } else { *best });
        Ok(())
    }

    fn take_state(&mut self, count: usize) -> Result<Column> {
        Ok(self.slots.take(count))
    }
}

/// The greatest value of each group, or the least.
pub fn extreme<const GREATEST: bool>(ty: &Type) -> Box<dyn Accumulator> {
    fn by<const GREATEST: bool, T: Scalar, R: Ord>(rank: impl Fn(T) -> R + 'static) -> Box<dyn Accumulator> {
        let beats = move |a, b| if GREATEST { rank(a) > rank(b) } else { rank(a) < rank(b) };
        Box::new(Extreme { slots: Slots::default(), beats })
    }
    match Values::zeros(ty, 0) {
        Values::Bool(_) => by::<GREATEST, bool, _>(|value| value),
        Values::Int(_) => by::<GREATEST, i64, _>(|value| value),
        Values::Wide(_) => by::<GREATEST, i128, _>(|value| value),
        Values::Float(_) => by::<GREATEST, f64, _>(crate::column::float_rank),
        _ => Box::new(best::TextExtreme::new(ty, GREATEST)),
    }
}
