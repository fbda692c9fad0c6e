//! Plain numbers and times of up to sixteen digits, read without a branch.
//!
//! Each function gives `UNSURE` for anything else, and the general parser takes over.

use super::time;
use crate::{column::Span, simd};
use bytemuck::cast;
use wide::{i8x16, i16x8, i32x4, i32x8, u8x16, u16x8};

pub const UNSURE: i64 = i64::MIN;

/// The lanes to pick so that the first `len` end up last, after zeros.
#[inline(always)]
fn right_align(len: usize) -> u8x16 {
    static PICKS: [u8; 32] = {
        let mut picks = [0x80; 32];
        let mut lane = 0;
        while lane < 16 {
            picks[16 + lane] = lane as u8;
            lane += 1;
        }
        picks
    };
    simd::load(&PICKS, len.min(16))
}

/// Eight numbers of two digits each.
#[inline(always)]
fn pairs(digits: u8x16) -> u16x8 {
    (cast::<_, u16x8>(digits) * u16x8::splat(10 << 8 | 1)) >> 8
}

#[inline(always)]
fn at_most(values: u8x16, limits: u8x16) -> bool {
    values.saturating_sub(limits) == u8x16::splat(0)
}

/// The four numbers that the halves of two vectors of digits spell.
#[inline(always)]
pub fn eights(a: u8x16, b: u8x16) -> i32x4 {
    let fours = |digits| cast::<_, i16x8>(pairs(digits)).dot(i16x8::from_array([100, 1, 100, 1, 100, 1, 100, 1]));
    let fours = i16x8::from_i32x8_saturate(cast::<_, i32x8>([fours(a), fours(b)]));
    fours.dot(i16x8::from_array([10_000, 1, 10_000, 1, 10_000, 1, 10_000, 1]))
}

/// The number that the picked lanes spell, and whether they are all digits.
#[inline(always)]
fn number(text: u8x16, picks: u8x16) -> (i64, bool) {
    let digits = (text - u8x16::splat(b'0')).shuffle_zeroing(picks);
    let [high, low, ..] = eights(digits, digits).to_array().map(|half| i64::from(half as u32));
    (high * 100_000_000 + low, at_most(digits, u8x16::splat(9)))
}

/// What follows a minus sign, if there is one: its bytes, its length, and whether it begins with a zero.
#[inline(always)]
fn unsigned(bytes: &[u8], span: Span) -> (bool, u8x16, usize, bool) {
    let window = simd::array::<17, _>(bytes, span.start());
    let sign = usize::from(window[0] == b'-');
    (sign == 1, simd::load(window, sign), span.len().wrapping_sub(sign), window[sign] == b'0')
}

/// Leading zeros are left to the general parser, since an inferred column must not drop them.
#[inline(always)]
pub fn integer(bytes: &[u8], span: Span, most: i64) -> i64 {
    let (negative, text, len, zero_first) = unsigned(bytes, span);
    let (value, all_digits) = number(text, right_align(len));
    let longest = if zero_first { 1 } else { 16 };
    let plain = all_digits & (len.wrapping_sub(1) < longest) & (value <= most);
    let value = if negative { -value } else { value };
    if plain { value } else { UNSURE }
}

/// A number such as `-12.5`, as its sign, its digits (below 2^53, or `UNSURE`) and how many of them follow the point.
#[inline(always)]
pub fn fraction(bytes: &[u8], span: Span) -> (bool, i64, usize) {
    let (negative, text, len, zero_first) = unsigned(bytes, span);
    let point = (simd::matches(text, b'.') | 1 << len.min(16)).trailing_zeros() as usize;
    let count = len - usize::from(point < len);
    let picks = cast::<_, i8x16>(right_align(count));
    let (value, all_digits) = number(text, cast(picks - picks.simd_gt(i8x16::splat(point as i8 - 1))));
    let longest = if zero_first { 1 } else { 15 };
    let plain = all_digits & (len <= 16) & (point.wrapping_sub(1) < longest);
    (negative, if plain { value } else { UNSURE }, count.wrapping_sub(point) & 15)
}

/// The pairs of digits in `2027-01-01 08:00`, and whether its first `len` bytes have that shape.
#[inline(always)]
fn calendar(bytes: &[u8], span: Span, len: usize) -> ([u32; 6], bool) {
    const LIMITS: u8x16 = u8x16::from_array([9, 9, 9, 9, 0, 9, 9, 0, 9, 9, 0xFF, 9, 9, 0, 9, 9]);
    let digits =
        (simd::load(bytes, span.start()) - u8x16::from_array(*b"0000-00-00 00:00")) & simd::load(simd::mask(len), 0);
    let picked = digits.shuffle_zeroing(u8x16::from_array([0, 1, 2, 3, 5, 6, 8, 9, 11, 12, 14, 15, 0, 0, 0, 0]));
    let [date, clock]: [u64; 2] = cast(pairs(picked));
    let parts = [date, date >> 16, date >> 32, date >> 48, clock, clock >> 16];
    (parts.map(|part| u32::from(part as u8)), at_most(digits, LIMITS))
}

#[inline(always)]
pub fn date(bytes: &[u8], span: Span) -> i64 {
    let ([century, year, month, day, ..], shaped) = calendar(bytes, span, 10);
    time::days(century * 100 + year, month, day).filter(|_| shaped & (span.len() == 10)).unwrap_or(UNSURE)
}

#[inline(always)]
pub fn timestamp(bytes: &[u8], span: Span) -> i64 {
    let ([century, year, month, day, hour, minute], shaped) = calendar(bytes, span, 16);
    let text = simd::array::<19, _>(bytes, span.start());
    let [tens, ones] = [text[17], text[18]].map(|digit| u32::from(digit.wrapping_sub(b'0')));
    let shaped = shaped & (span.len() >= 19) & ((text[10] == b' ') | (text[10] == b'T')) & (text[16] == b':');
    let parsed = || {
        let clock = time::clock(hour, minute, tens * 10 + ones).filter(|_| shaped & (ones <= 9))?;
        let micros = time::days(century * 100 + year, month, day)? * time::DAY + clock;
        if span.len() == 19 { Some(micros) } else { time::with_fraction_and_zone(micros, &span.of(bytes)[19..]) }
    };
    parsed().unwrap_or(UNSURE)
}
