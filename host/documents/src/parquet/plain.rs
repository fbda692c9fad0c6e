//! Parquet's physical types: how each is written plainly, and its least and greatest values.

use super::bits;
use parquet::{
    data_type::ByteArray,
    file::statistics::{Statistics, ValueStatistics},
};
use std::hash::Hash;

/// Longer bounds are left out, since the footer holds all of them and every reader loads it.
const LONGEST_BOUND: usize = 256;

pub trait Plain: Copy + Eq + Hash {
    const HAS_DICTIONARY: bool = true;
    fn write(values: &[Self], out: &mut Vec<u8>);
    fn statistics(values: &[Self], nulls: u64) -> Statistics;
}

fn bounds<T: Copy + Ord>(mut values: impl Iterator<Item = T>) -> Option<(T, T)> {
    let first = values.next()?;
    Some(values.fold((first, first), |(least, greatest), value| (least.min(value), greatest.max(value))))
}

fn summary<T, Stored>(bounds: Option<(T, T)>, nulls: u64, store: impl Fn(T) -> Stored) -> ValueStatistics<Stored> {
    let (least, greatest) = bounds.map(|(least, greatest)| (store(least), store(greatest))).unzip();
    ValueStatistics::new(least, greatest, None, Some(nulls), false)
}

macro_rules! integers {
    ($($native:ty: $to_bytes:ident, $variant:ident, $store:expr;)*) => {$(
        impl Plain for $native {
            fn write(values: &[Self], out: &mut Vec<u8>) {
                out.extend(values.iter().flat_map(|value| value.$to_bytes()));
            }

            fn statistics(values: &[Self], nulls: u64) -> Statistics {
                Statistics::$variant(summary(bounds(values.iter().copied()), nulls, $store))
            }
        }
    )*};
}
integers! {
    i32: to_le_bytes, Int32, |value| value;
    i64: to_le_bytes, Int64, |value| value;
    i128: to_be_bytes, FixedLenByteArray, |value| value.to_be_bytes().to_vec().into();
}

impl Plain for bool {
    const HAS_DICTIONARY: bool = false;

    fn write(values: &[bool], out: &mut Vec<u8>) {
        bits::write_packed(values, 1, out);
    }

    fn statistics(values: &[bool], nulls: u64) -> Statistics {
        Statistics::Boolean(summary(bounds(values.iter().copied()), nulls, |value| value))
    }
}

/// A double's bits, by which a dictionary tells -0.0 from 0.0 and finds a NaN again.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Double(u64);

impl From<f64> for Double {
    fn from(value: f64) -> Double {
        Double(value.to_bits())
    }
}

impl Plain for Double {
    fn write(values: &[Double], out: &mut Vec<u8>) {
        out.extend(values.iter().flat_map(|value| value.0.to_le_bytes()));
    }

    /// Readers disagree about where NaN sorts, and would skip rows wrongly, so with a NaN there are no bounds.
    fn statistics(values: &[Double], nulls: u64) -> Statistics {
        let values = values.iter().map(|value| f64::from_bits(value.0));
        let is_ordered = !values.clone().any(f64::is_nan);
        let bounds = values.clone().min_by(f64::total_cmp).zip(values.max_by(f64::total_cmp)).filter(|_| is_ordered);
        Statistics::Double(summary(bounds, nulls, |value| value).with_nan_count(is_ordered.then_some(0)))
    }
}

impl Plain for &[u8] {
    fn write(values: &[Self], out: &mut Vec<u8>) {
        out.reserve(values.iter().map(|value| size_of::<u32>() + value.len()).sum());
        for value in values {
            out.extend_from_slice(&(value.len() as u32).to_le_bytes());
            out.extend_from_slice(value);
        }
    }

    fn statistics(values: &[Self], nulls: u64) -> Statistics {
        // The first eight bytes, as a number, settle most comparisons.
        let head = |value: &[u8]| match value.first_chunk() {
            Some(&head) => u64::from_be_bytes(head),
            None => u64::from_be_bytes(std::array::from_fn(|at| value.get(at).copied().unwrap_or(0))),
        };
        let bounds = bounds(values.iter().map(|&value| (head(value), value)))
            .filter(|(least, greatest)| least.1.len().max(greatest.1.len()) <= LONGEST_BOUND);
        Statistics::ByteArray(summary(bounds, nulls, |(_, value)| ByteArray::from(value)))
    }
}
