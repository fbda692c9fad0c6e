//! Walks many messages at once, one field at a time.
//!
//! Messages mostly have the same fields in the same order, and looking for one tag takes far fewer instructions than
//! reading any. A message that does not have that tag next simply stays put, for the plain walk to go on with.

use super::{
    fields::Occurrence,
    wire::{DELIMITED, FIXED_32, HIGH_BITS, VARINT, word},
};
use crate::{column::Span, simd};
use bytemuck::{Pod, Zeroable, cast};
use std::hint::select_unpredictable;
use wide::u64x2;

/// Few enough that their bytes stay in the nearest cache.
pub const LOT: usize = 128;
/// The tags below this take two bytes at most.
pub const MOST_TAG: u32 = 1 << 14;

/// What is left to walk of a part of a message.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Cursor {
    pub row: u32,
    /// With this it is laid out as an `Occurrence`, and both are one vector.
    spare: u32,
    pub at: u32,
    pub end: u32,
}

impl Cursor {
    #[inline(always)]
    pub fn at_start_of(part: &Occurrence) -> Cursor {
        let halves: u64x2 = cast(*part);
        cast(halves + (halves << 32))
    }
}

pub fn have_all_ended(cursors: &[Cursor]) -> bool {
    let differences = cursors.iter().map(|&cursor| cast::<_, u64x2>(cursor)).map(|halves| halves ^ (halves << 32));
    differences.fold(u64x2::splat(0), |any, difference| any | difference).to_array()[1] >> 32 == 0
}

/// Moves each cursor past a field with this tag where that comes next. Gives `note` every row, a payload, and whether
/// that is the field's: a branch on it would often be mispredicted.
#[inline(always)]
pub fn advance(bytes: &[u8], tag: u32, cursors: &mut [Cursor], note: impl FnMut(u32, Span, bool)) {
    match tag & 7 {
        VARINT => past(bytes, tag, cursors, note, |at| {
            let more = (!word(bytes, at) & HIGH_BITS).trailing_zeros() / 8;
            (Span::new(at, more as usize + 1), more & 8)
        }),
        DELIMITED => past(bytes, tag, cursors, note, |at| {
            let len = u32::from(simd::item(bytes, at));
            (Span::new(at + 1, len as usize), len & 0x80)
        }),
        wire => past(bytes, tag, cursors, note, |at| (Span::new(at, if wire == FIXED_32 { 4 } else { 8 }), 0)),
    }
}

/// `payload_at` also gives a number that is not zero if the payload is too long for it to tell.
#[inline(never)]
fn past(
    bytes: &[u8],
    tag: u32,
    cursors: &mut [Cursor],
    mut note: impl FnMut(u32, Span, bool),
    payload_at: impl Fn(usize) -> (Span, u32),
) {
    let (written, mask, len) = if tag < 0x80 { (tag, 0xFF, 1) } else { (tag & 0x7F | 0x80 | tag >> 7 << 8, 0xFFFF, 2) };
    for Cursor { row, at, end, .. } in cursors {
        // The check also keeps the compiler from making vectors of this loop, which is slower.
        assert!((*at as usize) < bytes.len());
        let (payload, too_long) = payload_at(*at as usize + len);
        let other_tag = (u32::from_le_bytes(*simd::array(bytes, *at as usize)) & mask) ^ written;
        // One comparison, in which either flaw puts the payload's end out of reach.
        let is_next = (u64::from(other_tag | too_long) << 32 | payload.end() as u64) <= u64::from(*end);
        note(*row, payload, is_next);
        *at = select_unpredictable(is_next, payload.end() as u32, *at);
    }
}
