//! Unsigned numbers of up to eight characters, which is most numbers in most logs, and ids of up to sixteen, read two to
//! a vector.

use super::digits::{UNSURE, eights, right_align};
use crate::{
    column::{Span, Texts},
    simd,
};
use bytemuck::cast;
use wide::{f64x2, i8x16, i32x4, u8x16, u64x2};

/// Two fields, each in one half of a vector.
struct Pair {
    /// Each character less `0`, after as many zeros as fill the half.
    digits: u8x16,
    /// Not zero in a half whose field is empty or too long.
    unfit: u64x2,
    /// Not zero in a half whose field begins with a zero that a digit follows.
    padded: u64x2,
}

#[inline(always)]
fn in_both_halves(half: [i8; 8]) -> i8x16 {
    cast([half, half])
}

#[inline(always)]
fn read_pair(bytes: &[u8], spans: &[Span; 2]) -> Pair {
    let word = |span: Span| u64::from_le_bytes(*simd::array(bytes, span.start()));
    let text = cast::<_, u8x16>([word(spans[0]), word(spans[1])]) - u8x16::splat(b'0');
    let spans: u8x16 = cast(*spans);
    let lens: i8x16 =
        cast(spans.shuffle_zeroing(u8x16::from_array([4, 4, 4, 4, 4, 4, 4, 4, 12, 12, 12, 12, 12, 12, 12, 12])));
    let before = in_both_halves([8, 7, 6, 5, 4, 3, 2, 1]).simd_gt(lens);
    let picks = (lens + i8x16::from_array([-8, -7, -6, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7])) | before;
    // A zero, then a byte that is below 16 once `0` is taken from it.
    let zero_digit = (cast::<_, u64x2>(text) & u64x2::splat(0xF0FF)).simd_eq(u64x2::splat(0));
    Pair {
        digits: text.shuffle_zeroing(cast(picks)),
        unfit: (cast::<_, u64x2>(spans) - u64x2::splat(1 << 32)) >> 35,
        padded: zero_digit & cast::<_, u64x2>(lens) & u64x2::splat(!0x0101_0101_0101_0101),
    }
}

#[inline(always)]
fn not_digits(digits: u8x16) -> u64x2 {
    cast(digits.saturating_sub(u8x16::splat(9)))
}

/// Applies `read` to all the fields, two at a time. It gives two values, and what is not zero where one is wrong; those
/// are replaced with `unsure`. Also says whether any was.
#[inline(always)]
fn read_all<T: bytemuck::Pod>(
    texts: &Texts,
    unsure: T,
    read: impl Fn(&[u8], &[Span; 2]) -> (u64x2, u64x2),
) -> (Vec<T>, bool) {
    let (bytes, (pairs, odd)) = (&texts.bytes[..], texts.spans.as_chunks::<2>());
    let mut values = Vec::with_capacity(pairs.len() + 1);
    let mut any_wrong = u64x2::splat(0);
    for pairs in [pairs, &odd.iter().map(|&span| [span; 2]).collect::<Vec<_>>()] {
        values.extend(pairs.iter().map(|spans| {
            let (values, wrong) = read(bytes, spans);
            any_wrong |= wrong;
            cast::<_, [T; 2]>(wrong.simd_eq(u64x2::splat(0)).bitselect(values, u64x2::splat(cast(unsure))))
        }));
    }
    let mut values = values.into_flattened();
    values.truncate(texts.spans.len());
    (values, any_wrong != u64x2::splat(0))
}

/// With `STRICT`, a number with leading zeros is unsure.
#[inline(never)]
pub fn integers<const STRICT: bool>(texts: &Texts) -> (Vec<i64>, bool) {
    read_all(texts, UNSURE, |bytes, spans| {
        let pair = read_pair(bytes, spans);
        let wrong = not_digits(pair.digits) | pair.unfit;
        let values = eights(pair.digits, pair.digits).interleave_low(i32x4::splat(0));
        (cast(values), if STRICT { wrong | pair.padded } else { wrong })
    })
}

/// Of up to sixteen digits. One that begins with a zero is unsure.
#[inline(never)]
pub fn long_integers(texts: &Texts) -> (Vec<i64>, bool) {
    read_all(texts, UNSURE, |bytes, spans| {
        let texts = spans.map(|span| simd::load(bytes, span.start()) - u8x16::splat(b'0'));
        let [a, b] = [0, 1].map(|at| texts[at].shuffle_zeroing(right_align(spans[at].len())));
        let halves: u64x2 = cast(eights(a, b));
        let values = (halves & u64x2::splat(0xFFFF_FFFF)) * u64x2::splat(100_000_000) + (halves >> 32);
        let (a, b, leads) = (not_digits(a), not_digits(b), cast::<_, u64x2>(texts[0]).interleave_low(cast(texts[1])));
        let unfit = (cast::<_, u64x2>(*spans) - u64x2::splat(1 << 32)) >> 36;
        let zero_first = (leads & u64x2::splat(0xFF)).simd_eq(u64x2::splat(0));
        (values, a.interleave_low(b) | a.interleave_high(b) | unfit | zero_first)
    })
}

/// Numbers such as `12.5`, times `unit`; NaN where unsure. Up to a unit of 10^7 only the division rounds.
#[inline(never)]
pub fn fractions<const STRICT: bool>(texts: &Texts, unit: f64) -> (Vec<f64>, bool) {
    read_all(texts, f64::NAN, |bytes, spans| {
        let pair = read_pair(bytes, spans);
        let (zero, one) = (u64x2::splat(0), u64x2::splat(1));
        let points: u64x2 = cast(pair.digits.simd_eq(u8x16::splat(b'.'.wrapping_sub(b'0'))));
        // A one in the place of the first point. Read as a number, that is what the digits must be divided by.
        let point = points & (zero - points);
        let (digits, has_none) = (cast::<_, u64x2>(pair.digits), point.simd_eq(zero));
        let whole = digits & (point - one) & !has_none;
        let up_to_point: u64x2 = ((point << 8u32) - one) & !has_none;
        let digits: u8x16 = cast((whole << 8u32) | (digits & !up_to_point));
        let both = eights(digits, cast(point | (has_none & u64x2::splat(1 << 56))));
        let [numbers, divisors] =
            [both, cast(cast::<_, u64x2>(both).interleave_high(zero))].map(f64x2::from_i32x4_lower2);
        // A point at the end may be the whole field.
        let wrong = not_digits(digits) | pair.unfit | point >> 56;
        (cast(numbers * f64x2::splat(unit) / divisors), if STRICT { wrong | pair.padded } else { wrong })
    })
}
