//! A flag for each row, and the places of those that are set.

use crate::simd;
use bytemuck::cast;
use wide::{u16x8, u32x8};

/// Looks at every flag: that vectorises, and stopping early does not.
pub fn any(flags: &[bool]) -> bool {
    flags.iter().fold(0, |any, &flag| any | u8::from(flag)) != 0
}

pub fn count(flags: &[bool]) -> usize {
    let (words, rest) = bytemuck::cast_slice::<bool, u8>(flags).as_chunks::<8>();
    let in_words: u32 = words.iter().map(|&word| u64::from_ne_bytes(word).count_ones()).sum();
    in_words as usize + rest.iter().map(|&flag| usize::from(flag)).sum::<usize>()
}

/// `count` flags, set at the given places.
pub fn flags(places: impl IntoIterator<Item = u32>, count: usize) -> Vec<bool> {
    let mut flags = vec![false; count];
    places.into_iter().for_each(|place| flags[place as usize] = true);
    flags
}

/// The places of the flags that are set.
pub fn positions(flags: &[bool]) -> Vec<u32> {
    let (total, (words, rest)) = (count(flags), bytemuck::cast_slice::<bool, u8>(flags).as_chunks::<8>());
    if total == 0 {
        return Vec::new();
    }
    let (mut found, mut len, mut base) = (vec![0; total + 8], 0, u32x8::splat(0));
    for &word in words {
        // The product gathers the eight flags in its top byte.
        let bits = (u64::from_le_bytes(word).wrapping_mul(0x0102_0408_1020_4080) >> 56) as usize;
        *simd::array_mut(&mut found, len) =
            (u32x8::from(u16x8::from_u8x16_low(cast([simd::SET_BITS[bits], [0; 8]]))) + base).to_array();
        (len, base) = (len + bits.count_ones() as usize, base + u32x8::splat(8));
    }
    found.truncate(len);
    found.extend((flags.len() - rest.len()..flags.len()).filter(|&row| flags[row]).map(|row| row as u32));
    found
}
