//! IPv6 addresses to and from text. The standard library takes several times as long.

use super::ip::LONGEST_TEXT;
use crate::simd;
use bytemuck::cast;
use wide::{i16x8, u8x16};

/// For each set of the groups that are zero, the first of its longest runs of two or more, which `::` stands for.
static GAPS: [(u8, u8); 256] = {
    let (mut gaps, mut zeros) = ([(8, 0); 256], 0);
    while zeros < 256 {
        let mut start = 0;
        while start < 8 {
            let len = (zeros as u8 >> start).trailing_ones() as u8;
            if len > 1 && len > gaps[zeros].1 {
                gaps[zeros] = (start, len);
            }
            start += 1;
        }
        zeros += 1;
    }
    gaps
};

/// The first group that is left out, and how many are.
#[inline(always)]
fn gap(bits: u128) -> (usize, usize) {
    let zeros = cast::<_, i16x8>(bits.to_be_bytes()).simd_eq(i16x8::splat(0)).to_bitmask();
    let (start, len) = GAPS[zeros as usize % 256];
    (start.into(), len.into())
}

/// A hexadecimal digit's value, with 16 added for a capital; otherwise 32.
static DIGITS: [u8; 256] = {
    let (mut digits, mut value) = ([32; 256], 0);
    while value < 16 {
        digits[b"0123456789ABCDEF"[value as usize] as usize] = value + 16;
        digits[b"0123456789abcdef"[value as usize] as usize] = value;
        value += 1;
    }
    digits
};

/// An address that is all groups, with no dots; and whether `write` would give this text.
pub fn read(text: &[u8]) -> Option<(u128, bool)> {
    let (mut groups, mut count, mut gap_at, mut is_plain) = ([0u16; 8], 0, None, true);
    let mut rest = match text {
        [b':', b':', rest @ ..] => {
            gap_at = Some(0);
            rest
        }
        _ => text,
    };
    while !rest.is_empty() {
        let (mut value, mut len, mut flags) = (0, 0, 0);
        while let Some(digit @ ..32) = rest.get(len).filter(|_| len < 4).map(|&byte| DIGITS[usize::from(byte)]) {
            (value, len, flags) = (value << 4 | u16::from(digit % 16), len + 1, flags | digit);
        }
        *groups.get_mut(count).filter(|_| len > 0)? = value;
        (count, is_plain) = (count + 1, is_plain & (flags < 16) & ((len == 1) | (rest[0] != b'0')));
        rest = match &rest[len..] {
            [b':', b':', rest @ ..] if gap_at.replace(count).is_none() => rest,
            [b':', rest @ ..] if !rest.is_empty() => rest,
            [] => &[],
            _ => return None,
        };
    }
    let (start, len) = (gap_at.unwrap_or(8), 8 - count);
    (gap_at.is_some() == (len > 0)).then_some(())?;
    let group = |at: usize| {
        if at < start { groups[at] } else { at.checked_sub(len).filter(|&at| at >= start).map_or(0, |at| groups[at]) }
    };
    let bits = u128::from_be_bytes(cast(std::array::from_fn::<_, 8, _>(|at| group(at).to_be())));
    Some((bits, is_plain && gap(bits) == (start, len)))
}

/// Writes the shortest form, that of RFC 5952, and gives its length.
pub fn write(bits: u128, slot: &mut [u8; LONGEST_TEXT]) -> usize {
    let (bytes, nibble, letters) =
        (u8x16::from_array(bits.to_be_bytes()), u8x16::splat(0xF), u8x16::from_array(*b"0123456789abcdef"));
    let [high, low] =
        [cast::<_, u8x16>(cast::<_, i16x8>(bytes) >> 4), bytes].map(|half| letters.shuffle_zeroing(half & nibble));
    let groups: [u32; 8] = cast([high.interleave_low(low), high.interleave_high(low)]);
    let ((start, len), mut end) = (gap(bits), 0);
    slot[0] = b':';
    for (at, group) in groups.into_iter().enumerate() {
        if at == start {
            slot[end + usize::from(at == 0)] = b':';
            end += 1 + usize::from(at == 0);
        } else if at < start || at >= start + len {
            let zeros = ((group ^ u32::from_le_bytes(*b"0000")) | 1 << 24).trailing_zeros() as usize / 8;
            *simd::array_mut(slot, end) = (group >> (8 * zeros)).to_le_bytes();
            slot[end + 4 - zeros] = b':';
            end += 5 - zeros;
        }
    }
    end - usize::from(len == 0 || start + len < 8)
}
