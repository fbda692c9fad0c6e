//! The wire format: tags, varints, and where each field's payload is.

use super::MAX_DEPTH;
use crate::{
    column::{Buffer, Span, Texts},
    simd,
};
use std::rc::Rc;
use weir_spec::{Coding, Kind, Label, MessageField, PADDING};

pub const VARINT: u32 = 0;
pub const FIXED_64: u32 = 1;
pub const DELIMITED: u32 = 2;
pub const GROUP: u32 = 3;
pub const GROUP_END: u32 = 4;
pub const FIXED_32: u32 = 5;

pub const HIGH_BITS: u64 = 0x8080_8080_8080_8080;

/// The wire type of one value.
pub fn wire_type(kind: &Kind) -> u32 {
    match kind {
        Kind::Float | Kind::Integer { coding: Coding::Fixed, bits: 32, .. } => FIXED_32,
        Kind::Double | Kind::Integer { coding: Coding::Fixed, .. } => FIXED_64,
        Kind::Bool | Kind::Integer { .. } | Kind::Enum(_) => VARINT,
        Kind::Group(_) => GROUP,
        Kind::String | Kind::Bytes | Kind::Timestamp(_) | Kind::Message(_) => DELIMITED,
    }
}

/// Repeated numbers may come packed or not, whatever the schema says.
pub fn accepts(field: &MessageField, wire: u32) -> bool {
    let own = wire_type(&field.kind);
    wire == own || (wire == DELIMITED && own != GROUP && matches!(field.label, Label::Repeated { .. }))
}

#[inline(always)]
pub fn word(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(*simd::array(bytes, at))
}

/// The value of a varint whose bytes are known. An empty one is zero.
#[inline(always)]
pub fn varint_value(bytes: &[u8], span: Span) -> u64 {
    let low = word(bytes, span.start()) & word(simd::mask(span.len()), 0) & !HIGH_BITS;
    let low = (low & 0x007F_007F_007F_007F) | (low & 0x7F00_7F00_7F00_7F00) >> 1;
    let low = (low & 0x0000_3FFF_0000_3FFF) | (low & 0x3FFF_0000_3FFF_0000) >> 2;
    let low = (low & 0x0FFF_FFFF) | (low >> 32) << 28;
    if span.len() <= 8 {
        return low;
    }
    let high = word(bytes, span.start() + 8) & word(simd::mask(span.len() - 8), 0);
    low | (high & 0x7F) << 56 | (high >> 8) << 63
}

/// The bytes of the varint at `at`, which may run past the message's end. It has ten at most.
#[inline(always)]
pub fn varint(bytes: &[u8], at: usize) -> Option<Span> {
    match !word(bytes, at) & HIGH_BITS {
        0 => (8..10).find(|&last| simd::item(bytes, at + last) < 0x80).map(|last| Span::new(at, last + 1)),
        ends => Some(Span::new(at, ends.trailing_zeros() as usize / 8 + 1)),
    }
}

/// A varint that fits 31 bits, as lengths do, and where it ends.
#[inline(always)]
fn small_varint(bytes: &[u8], at: usize, most: u32) -> Option<(u32, usize)> {
    match *simd::array(bytes, at) {
        [first @ ..0x80, _] => Some((first.into(), at + 1)),
        [first, second @ ..0x80] => Some((u32::from(first & 0x7F) | u32::from(second) << 7, at + 2)),
        _ => long_varint(bytes, at, most),
    }
}

#[cold]
fn long_varint(bytes: &[u8], at: usize, most: u32) -> Option<(u32, usize)> {
    let span = varint(bytes, at)?;
    Some((u32::try_from(varint_value(bytes, span)).ok().filter(|&value| value <= most)?, span.end()))
}

/// The tag and the payload of the field at `at`, and where the next begins, if it ends by `end`.
#[inline(always)]
pub fn field(bytes: &[u8], at: usize, end: usize, depth: usize) -> Option<(u32, Span, usize)> {
    let (tag, at) = small_varint(bytes, at, u32::MAX)?;
    let payload = if tag & 7 == VARINT {
        varint(bytes, at)?
    } else if tag & 7 == DELIMITED {
        let (len, at) = small_varint(bytes, at, end as u32)?;
        Span::new(at, len as usize)
    } else if tag & 3 == FIXED_64 {
        Span::new(at, if tag & 7 == FIXED_32 { 4 } else { 8 })
    } else {
        return group(bytes, tag, at, end, depth);
    };
    (payload.end() <= end && tag >= 8).then_some((tag, payload, payload.end()))
}

#[cold]
fn group(bytes: &[u8], tag: u32, start: usize, end: usize, depth: usize) -> Option<(u32, Span, usize)> {
    let mut at = start;
    while tag & 7 == GROUP && tag >= 8 && depth < MAX_DEPTH && at < end {
        match small_varint(bytes, at, u32::MAX)? {
            (closing, next) if closing == tag + 1 => {
                return (next <= end).then(|| (tag, Span::new(start, at - start), next));
            }
            _ => at = field(bytes, at, end, depth + 1)?.2,
        }
    }
    None
}

/// Writes a varint at `at`, and gives its end. It needs room for ten bytes.
#[inline(always)]
pub fn put_varint(value: u64, bytes: &mut [u8], at: usize) -> usize {
    let (len, out) = ((70 - (value | 1).leading_zeros() as usize) / 7, simd::array_mut::<10, _>(bytes, at));
    let low = (value & 0x0FFF_FFFF) | (value & 0x00FF_FFFF_F000_0000) << 4;
    let low = (low & 0x0000_3FFF_0000_3FFF) | (low & 0x0FFF_C000_0FFF_C000) << 2;
    let low = (low & 0x007F_007F_007F_007F) | (low & 0x3F80_3F80_3F80_3F80) << 1;
    *simd::array_mut(out, 0) = (low | HIGH_BITS & word(simd::mask(len - 1), 0)).to_le_bytes();
    (out[8], out[9]) = ((value >> 56) as u8, 1);
    at + len
}

#[inline(always)]
pub fn push_varint(value: u64, out: &mut Buffer) {
    let start = out.len();
    let len = put_varint(value, out.append(10), 0);
    out.truncate(start + len);
}

/// Values one after another, each behind its tag. A row that is `omitted` gets nothing.
#[inline(always)]
pub fn fields<T: Copy>(
    tag: Option<u32>,
    (values, omitted): (&[T], &[bool]),
    room: usize,
    put: impl Fn(T, &mut [u8], usize) -> usize,
) -> Texts {
    let (mut lead, mut bytes) = ([0; 10], vec![0; room + values.len() * 15 + PADDING]);
    let lead_len = tag.map_or(0, |tag| put_varint(tag.into(), &mut lead, 0));
    let (lead, mut spans, mut at) = (*simd::array::<8, _>(&lead, 0), vec![Span::default(); values.len()], 0);
    for ((span, &value), &omitted) in spans.iter_mut().zip(values).zip(omitted) {
        *simd::array_mut(&mut bytes, at) = lead;
        let end = put(value, &mut bytes, at + lead_len);
        *span = Span::new(at, if omitted { 0 } else { end - at });
        at = span.end();
    }
    Texts { bytes: Rc::new(bytes), spans }
}
