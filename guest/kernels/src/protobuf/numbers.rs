//! Numbers from their payloads, a column at a time.

use super::{
    fields::Occurrence,
    wire::{FIXED_32, VARINT, varint_value, wire_type, word},
};
use crate::{
    column::{Buffer, Column, Span, Texts, Values, positions},
    simd,
};
use std::rc::Rc;
use weir_spec::{Coding, Kind};

/// An empty payload is zero.
pub fn decode(kind: &Kind, payloads: &Texts) -> Values {
    let raw = if wire_type(kind) == VARINT { varints(payloads) } else { fixed(payloads) };
    let each = |convert: fn(u64) -> i64| Values::Int(raw.iter().map(|&raw| convert(raw as u64)).collect());
    match *kind {
        Kind::Bool => Values::Bool(raw.iter().map(|&raw| raw != 0).collect()),
        Kind::Double => Values::Float(raw.iter().map(|&raw| f64::from_bits(raw as u64)).collect()),
        Kind::Float => Values::Float(raw.iter().map(|&raw| widen(f32::from_bits(raw as u32))).collect()),
        Kind::Integer { bits: 32, coding: Coding::Zigzag, .. } => each(|raw| unzigzag(raw & 0xFFFF_FFFF)),
        Kind::Integer { coding: Coding::Zigzag, .. } => each(unzigzag),
        Kind::Integer { bits: 64, signed: true, .. } => Values::Int(raw),
        Kind::Integer { bits: 64, .. } => Values::Wide(raw.iter().map(|&raw| (raw as u64).into()).collect()),
        Kind::Integer { signed: false, .. } => each(|raw| (raw as u32).into()),
        _ => Values::Int(raw.into_iter().map(|raw| (raw as i32).into()).collect()),
    }
}

fn unzigzag(raw: u64) -> i64 {
    (raw >> 1) as i64 ^ -(raw as i64 & 1)
}

#[inline(never)]
fn varints(payloads: &Texts) -> Vec<i64> {
    let bytes = &payloads.bytes[..];
    if payloads.longest() <= 4 {
        return short_varints(payloads);
    }
    payloads.spans.iter().map(|&span| varint_value(bytes, span) as i64).collect()
}

/// Most are short. Once they are side by side, their bits are gathered four at a time.
#[inline(never)]
fn short_varints(payloads: &Texts) -> Vec<i64> {
    const KEPT: [u32; 5] = [0, 0x7F, 0x7F7F, 0x7F_7F7F, 0x7F7F_7F7F];
    let bytes = &payloads.bytes[..];
    let load = |span: &Span| u32::from_le_bytes(*simd::array(bytes, span.start())) & simd::item(&KEPT, span.len());
    let words: Vec<_> = payloads.spans.iter().map(load).collect();
    let gather = |&word: &u32| {
        let pairs = (word & 0x007F_007F) | (word & 0x7F00_7F00) >> 1;
        i64::from((pairs & 0x3FFF) | (pairs >> 16) << 14)
    };
    words.iter().map(gather).collect()
}

#[inline(never)]
fn fixed(payloads: &Texts) -> Vec<i64> {
    let bytes = &payloads.bytes[..];
    payloads.spans.iter().map(|span| (word(bytes, span.start()) & word(simd::mask(span.len()), 0)) as i64).collect()
}

/// The double of a float's shortest decimal form, so that 0.1 stays 0.1.
#[inline(always)]
fn widen(value: f32) -> f64 {
    // Below 128 floats are closer than 0.00001, so a number of four places that gives one back is its shortest form.
    let short = (f64::from(value) * 1e4).round_ties_even() / 1e4;
    if short as f32 == value && value.abs() < 128.0 { short } else { widen_by_text(value) }
}

#[inline(never)]
fn widen_by_text(value: f32) -> f64 {
    fast_float2::parse(zmij::Buffer::new().format(value)).unwrap_or(value.into())
}

/// The payload of each number in some runs, packed or not; how many have come by the end of each run; and the runs that
/// do not hold whole numbers.
pub fn unpack(kind: &Kind, bytes: &Rc<Vec<u8>>, runs: &[Occurrence]) -> (Texts, Vec<u32>, Vec<u32>) {
    let (wire, mut packed) = (wire_type(kind), Buffer::default());
    let size = if wire == FIXED_32 { 4 } else { 8 };
    let is_cut = |run: &Occurrence| match wire {
        VARINT => !run.span.is_empty() & (simd::item(bytes, run.span.end() - 1) >= 0x80),
        _ => !run.span.len().is_multiple_of(size),
    };
    let mut damaged = positions(&runs.iter().map(is_cut).collect::<Vec<_>>());
    let mut spans: Vec<_> = runs.iter().map(|run| run.span).collect();
    damaged.iter().for_each(|&run| spans[run as usize] = Span::default());
    let runs = Texts { bytes: bytes.clone(), spans };
    packed.push_all(&runs);
    let run_ends = crate::column::List::offsets_of(runs.spans.iter().map(|span| span.len())).split_off(1);
    let (spans, counts): (Vec<_>, Vec<_>) = if wire == VARINT {
        let is_last: Vec<_> = packed.filled().iter().map(|&byte| byte < 0x80).collect();
        (between(&positions(&is_last)), count_before(&is_last, &run_ends))
    } else {
        let spans = (0..packed.len()).step_by(size).map(|at| Span::new(at, size));
        (spans.collect(), run_ends.iter().map(|end| end / size as u32).collect())
    };
    let payloads = Texts { bytes: Rc::new(packed.into_padded()), spans };
    if payloads.longest() > 10 {
        let overlong = (0..).zip(&payloads.spans).filter(|(_, span)| span.len() > 10);
        damaged.extend(overlong.map(|(item, _)| counts.partition_point(|&count| count <= item) as u32));
    }
    (payloads, counts, damaged)
}

/// The spans that end with each of these bytes.
#[inline(never)]
fn between(lasts: &[u32]) -> Vec<Span> {
    let later = lasts.iter().zip(lasts.iter().skip(1)).map(|(&a, &b)| Span::new(a as usize + 1, (b - a) as usize));
    let mut spans = Vec::from_iter(lasts.first().map(|&last| Span::new(0, last as usize + 1)));
    spans.extend(later);
    spans
}

/// How many flags are set before each place.
#[inline(never)]
fn count_before(flags: &[bool], places: &[u32]) -> Vec<u32> {
    let flags = crate::column::padded(bytemuck::cast_slice(flags));
    let words = flags.as_chunks::<8>().0.iter().map(|&word| u64::from_le_bytes(word).count_ones() as usize);
    let before = crate::column::List::offsets_of(words);
    let count = |&place: &u32| {
        let (whole, rest) = (place as usize / 8, place as usize % 8);
        simd::item(&before, whole) + (word(&flags, whole * 8) & word(simd::mask(rest), 0)).count_ones()
    };
    places.iter().map(count).collect()
}

/// A column's values as the 64 bits that go on the wire, or the first row that the kind cannot hold.
pub fn to_wire(kind: &Kind, column: &Column) -> Result<Vec<u64>, usize> {
    fn checked<T: Copy>(
        values: &[T],
        column: &Column,
        fits: impl Fn(T) -> bool,
        raw: impl Fn(T) -> u64,
    ) -> Result<Vec<u64>, usize> {
        let misfit = values.iter().enumerate().position(|(row, &value)| !fits(value) && !column.is_null(row));
        misfit.map_or_else(|| Ok(values.iter().map(|&value| raw(value)).collect()), Err)
    }
    match (&column.values, kind) {
        (Values::Bool(values), _) => Ok(values.iter().map(|&value| value.into()).collect()),
        (Values::Float(values), Kind::Double) => Ok(values.iter().map(|value| value.to_bits()).collect()),
        (Values::Float(values), _) => {
            let fits = |value: f64| (value as f32).is_finite() == value.is_finite();
            checked(values, column, fits, |value| (value as f32).to_bits().into())
        }
        (Values::Wide(values), _) => {
            checked(values, column, |value| u64::try_from(value).is_ok(), |value| value as u64)
        }
        (Values::Int(values), Kind::Integer { coding: Coding::Zigzag, .. }) => {
            Ok(values.iter().map(|value| (value << 1 ^ value >> 63) as u64).collect())
        }
        (Values::Int(values), Kind::Integer { signed: false, .. }) => {
            checked(values, column, |value| u32::try_from(value).is_ok(), |value| value as u64)
        }
        _ => Ok(column.as_slice::<i64>().iter().map(|&value| value as u64).collect()),
    }
}
