//! Plain numbers and times of up to sixteen digits, read without a branch.
//!
//! Each function gives `UNSURE` for anything else, and the general parser takes over.

use super::{decimal::POWERS_OF_TEN, time};
use crate::{column::Span, simd};
use bytemuck::cast;
use wide::{i8x16, i16x8, i32x4, i32x8, u8x16, u16x8};

pub const UNSURE: i64 = i64::MIN;

/// The lanes to pick so that the first `len` end up last, after zeros.
#[inline(always)]
pub fn right_align(len: usize) -> u8x16 {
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

/// The same for `count` digits that have a point among them.
#[inline(always)]
fn past_point(count: usize, point: usize) -> u8x16 {
    let picks = cast::<_, i8x16>(right_align(count));
    cast(picks - picks.simd_gt(i8x16::splat(point as i8 - 1)))
}

/// Eight numbers of two digits each.
#[inline(always)]
pub fn pairs(digits: u8x16) -> u16x8 {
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
    let (value, all_digits) = number(text, past_point(count, point));
    let longest = if zero_first { 1 } else { 15 };
    let plain = all_digits & (len <= 16) & (point.wrapping_sub(1) < longest);
    (negative, if plain { value } else { UNSURE }, count.wrapping_sub(point) & 15)
}

/// The same for a number of up to 24 characters with a point among its first 16, whose digits are below 2^63.
#[inline(always)]
pub fn long_fraction(bytes: &[u8], span: Span) -> (bool, i64, usize) {
    let (negative, text, len, zero_first) = unsigned(bytes, span);
    let point = simd::matches(text, b'.').trailing_zeros() as usize;
    if span.is_empty() | (len > 24) | (point >= len) | (point.wrapping_sub(1) >= if zero_first { 1 } else { 15 }) {
        return (negative, UNSURE, 0);
    }
    let (more, zeros) = (len.saturating_sub(16), u8x16::splat(b'0'));
    let early = (text - zeros).shuffle_zeroing(past_point(len - more - 1, point));
    let late = (simd::load(bytes, span.end() - more) - zeros).shuffle_zeroing(right_align(more));
    let [high, low, _, last] = eights(early, late).to_array().map(|part| i64::from(part as u32));
    let (first, unit) = (high * 100_000_000 + low, POWERS_OF_TEN[more] as i64);
    let is_plain = at_most(early.max(late), u8x16::splat(9)) & (first < MOST_BEFORE[more]);
    (negative, if is_plain { first.wrapping_mul(unit).wrapping_add(last) } else { UNSURE }, len - point - 1)
}

/// Below these, a number can take so many more digits.
static MOST_BEFORE: [i64; 9] = {
    let (mut most, mut more) = ([i64::MAX; 9], 1);
    while more < 9 {
        (most[more], more) = (most[more - 1] / 10, more + 1);
    }
    most
};

/// The months met so far, by their text, such as `2027-01-`. Logs have few, so this spares most of the calendar.
pub struct Months([Month; 128]);

#[derive(Clone, Copy)]
struct Month {
    text: u64,
    /// Days from 1970 to the day before its first.
    before: i32,
    /// Zero if the text is not a month.
    len: u32,
}

impl Default for Months {
    fn default() -> Months {
        Months([Month { text: 0, before: 0, len: 0 }; 128])
    }
}

impl Month {
    #[cold]
    fn of(text: u64) -> Month {
        let first = time::parse_date(&[&text.to_le_bytes()[..], b"01"].concat());
        let len = first.map(time::civil).map_or(0, |(year, month, _)| time::month_len(year, month));
        Month { text, before: first.unwrap_or(0) as i32 - 1, len }
    }
}

impl Months {
    /// The day that the first ten bytes spell, and whether they do.
    #[inline(always)]
    fn day(&mut self, text: &[u8; 19]) -> (i64, bool) {
        let word = u64::from_le_bytes(*simd::array(text, 0));
        let month = &mut self.0[(word.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 57) as usize];
        if month.text != word {
            *month = Month::of(word);
        }
        let [tens, ones] = [text[8], text[9]].map(|digit| u32::from(digit ^ b'0'));
        let day = tens * 10 + ones;
        (i64::from(month.before + day as i32), (ones <= 9) & (day.wrapping_sub(1) < month.len))
    }

    #[inline(always)]
    pub fn date(&mut self, bytes: &[u8], span: Span) -> i64 {
        if span.len() != 10 {
            return UNSURE;
        }
        let (day, valid) = self.day(simd::array(bytes, span.start()));
        if valid { day } else { UNSURE }
    }

    #[inline(always)]
    pub fn timestamp(&mut self, bytes: &[u8], span: Span) -> i64 {
        if span.len() < 19 {
            let day = self.date(bytes, span);
            return if day == UNSURE { UNSURE } else { day * time::DAY };
        }
        let text = simd::array(bytes, span.start());
        let (day, valid) = self.day(text);
        // Adding these sets the top bit of a byte that is too large for its place.
        let digits = u64::from_le_bytes(*simd::array(text, 11)) ^ u64::from_le_bytes(*b"00:00:00");
        let too_large = (digits | digits.wrapping_add(0x767A_7F76_7A7F_767D)) & 0x8080_8080_8080_8080;
        let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8);
        let seconds = (pairs & 0xFF) * 3600 + (pairs >> 24 & 0xFF) * 60 + (pairs >> 48 & 0xFF);
        if !(valid & (too_large == 0) & (seconds < 86_400) & ((text[10] == b' ') | (text[10] == b'T'))) {
            return UNSURE;
        }
        let micros = day * time::DAY + seconds as i64 * time::SECOND;
        if span.len() == 19 {
            micros
        } else {
            time::with_fraction_and_zone(micros, &span.of(bytes)[19..]).unwrap_or(UNSURE)
        }
    }
}
