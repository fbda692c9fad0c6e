//! Sets of ASCII characters, tested sixteen at a time.

use crate::{simd, values::text::Text};
use bytemuck::cast;
use wide::{u8x16, u16x8};

/// A character's low four bits pick a byte, and its high three a bit of that.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Set(u8x16);

impl Set {
    pub const ALL: Set = Set(u8x16::splat(0xFF));

    /// Those of the characters that are ASCII.
    pub fn of(ranges: impl IntoIterator<Item = (u32, u32)>) -> Set {
        let mut bits = [0; 16];
        let characters = ranges.into_iter().flat_map(|(first, last)| first..=last.min(0x7F));
        characters.for_each(|character| bits[character as usize % 16] |= 1 << (character / 16));
        Set(u8x16::from_array(bits))
    }

    pub fn or(self, other: Set) -> Set {
        Set(self.0 | other.0)
    }

    pub fn meets(self, other: Set) -> bool {
        Set(self.0 & other.0) != Set::default()
    }

    #[inline(always)]
    pub fn has(&self, byte: u8) -> bool {
        self.0.as_array()[usize::from(byte % 16)] >> (byte / 16 % 8) & 1 == 1
    }

    /// A bit for each of the sixteen bytes from `at` that is not in the set.
    #[inline(always)]
    pub fn others(self, bytes: &[u8], at: usize) -> u32 {
        const BITS: u8x16 = u8x16::from_array([1, 2, 4, 8, 16, 32, 64, 128, 0, 0, 0, 0, 0, 0, 0, 0]);
        let (bytes, nibble) = (simd::load(bytes, at), u8x16::splat(0xF));
        let high = cast::<_, u8x16>(cast::<_, u16x8>(bytes) >> 4) & nibble;
        simd::matches(self.0.shuffle_zeroing(bytes & nibble) & BITS.shuffle_zeroing(high), 0)
    }

    /// Where each run of the set's characters begins and ends, in turn.
    #[inline(never)]
    pub fn run_edges(self, text: Text, edges: &mut Vec<usize>) {
        let mut was_inside = 0;
        edges.clear();
        for base in (0..=text.len()).step_by(64) {
            let part = |at: usize| u64::from(self.others(text.bytes, text.span.start() + base + at)) << at;
            let beyond = u64::MAX.unbounded_shl((text.len() - base) as u32);
            let inside = !(part(0) | part(16) | part(32) | part(48) | beyond);
            let mut changes = inside ^ (inside << 1 | was_inside);
            while changes != 0 {
                edges.push(base + changes.trailing_zeros() as usize);
                changes &= changes - 1;
            }
            was_inside = inside >> 63;
        }
    }

    /// How many bytes in turn, from `at` and up to `most`, are in the set.
    #[inline(always)]
    pub fn run(self, bytes: &[u8], at: usize, most: usize) -> usize {
        let step = |len: usize| (self.others(bytes, at + len) | 1 << 16).trailing_zeros() as usize;
        let mut len = step(0);
        let mut goes_on = len == 16;
        while goes_on && len < most {
            let more = step(len);
            (len, goes_on) = (len + more, more == 16);
        }
        len.min(most)
    }
}
