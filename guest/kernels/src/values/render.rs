//! Values to text, a column at a time.

use super::{dotted, ip, time};
use crate::{
    column::{Column, Span, Texts, TextsBuilder, padded},
    json,
    simd::{array_mut, item, keep_scalar},
};
use std::rc::Rc;
use weir_spec::{PADDING, Type};

/// The text of each row, with times in UTC. That of a NULL is arbitrary.
pub fn render(column: &Column, ty: &Type) -> Texts {
    match *ty {
        Type::String | Type::Json => column.texts().clone(),
        Type::Array(_) | Type::Map(_) | Type::Struct(_) => json::to_json(column, ty),
        Type::Binary => {
            let mut texts = TextsBuilder::default();
            (0..column.rows()).for_each(|row| texts.push(hex::encode_upper(column.texts().get(row)).as_bytes()));
            texts.finish()
        }
        Type::Null | Type::Bool => {
            let span = |&value: &bool| if value { Span::new(5, 4) } else { Span::new(0, 5) };
            Texts { bytes: Rc::new(padded(b"falsetrue")), spans: column.as_slice().iter().map(span).collect() }
        }
        Type::Int | Type::Long if is_small(column.as_slice()) => in_slots(column.as_slice(), |value: i64, slot| {
            let digits = eight_digits(value as u64);
            *slot = (digits | ZEROS).to_le_bytes();
            first_digit(digits)..8
        }),
        Type::Int | Type::Long => in_slots(column.as_slice(), integer),
        Type::Double => in_slots(column.as_slice(), float),
        Type::Decimal { scale, .. } => in_slots(column.as_slice(), |value, slot| exact(value, scale, slot)),
        Type::Ip if ip::all_v4(column.as_slice()) => {
            in_slots(column.as_slice(), |address: i128, slot: &mut [u8; 20]| 0..dotted::write(address as u32, slot))
        }
        Type::Ip => in_slots(column.as_slice(), |address, slot| 0..ip::write(address, slot)),
        Type::Date => {
            let mut dates = Dates::default();
            in_slots(column.as_slice(), |days, slot| {
                *slot = dates.text(days);
                0..10
            })
        }
        Type::Timestamp => {
            let mut dates = Dates::default();
            in_slots(column.as_slice(), |micros, slot| timestamp(micros, &mut dates, slot))
        }
    }
}

type Written = std::ops::Range<usize>;

/// Gives each value `N` bytes of its own to be written in.
#[inline(never)]
pub fn in_slots<T: Copy, const N: usize>(values: &[T], mut write: impl FnMut(T, &mut [u8; N]) -> Written) -> Texts {
    let mut bytes = vec![0; values.len() * N + PADDING];
    let slots = bytes.as_chunks_mut::<N>().0.iter_mut();
    let spans = values.iter().zip(slots).enumerate().map(|(row, (&value, slot))| {
        keep_scalar();
        let written = write(value, slot);
        Span::new(row * N + written.start, written.end - written.start)
    });
    Texts { spans: spans.collect(), bytes: Rc::new(bytes) }
}

const ZEROS: u64 = u64::from_le_bytes(*b"00000000");

/// The digits of each number below 10,000, a byte each, the first lowest.
static FOUR_DIGITS: [u32; 10_000] = {
    let mut table = [0; 10_000];
    let mut value = 0;
    while value < 10_000 {
        table[value as usize] = (value / 1000) | (value / 100 % 10) << 8 | (value / 10 % 10) << 16 | (value % 10) << 24;
        value += 1;
    }
    table
};

/// The same for a number below 10^8.
#[inline(always)]
pub fn eight_digits(value: u64) -> u64 {
    let high = (value * 109_951_163) >> 40;
    let four = |value: u64| u64::from(item(&FOUR_DIGITS, value as usize));
    four(high) | four(value - high * 10_000) << 32
}

#[inline(always)]
fn first_digit(eight_digits: u64) -> usize {
    ((eight_digits | 1 << 56).trailing_zeros() / 8) as usize
}

/// Whether none is negative or has more than eight digits.
fn is_small(values: &[i64]) -> bool {
    values.iter().fold(0, |all, value| all | value) as u64 <= 99_999_999
        || values.iter().all(|value| (0..=99_999_999).contains(value))
}

#[inline(always)]
fn ascii(value: u32) -> [u8; 8] {
    (eight_digits(value.into()) | ZEROS).to_le_bytes()
}

#[inline(always)]
fn integer(value: i64, slot: &mut [u8; 32]) -> Written {
    const EIGHT: u64 = 100_000_000;
    let mut put = |at: usize, part: u64| {
        let digits = eight_digits(part);
        *array_mut(slot, at) = (digits | ZEROS).to_le_bytes();
        at + first_digit(digits)
    };
    let size = value.unsigned_abs();
    let start = if size < EIGHT {
        put(24, size)
    } else {
        put(24, size % EIGHT);
        let start = put(16, size / EIGHT % EIGHT);
        if size < EIGHT * EIGHT { start } else { put(8, size / (EIGHT * EIGHT)) }
    };
    slot[(start - 1) % 32] = b'-';
    start - usize::from(value < 0)..32
}

#[inline(always)]
fn float(value: f64, slot: &mut [u8; 32]) -> Written {
    // Most doubles in logs were short decimals. One of up to 14 digits that gives the double back is its shortest form.
    const UNIT: u64 = 1_000_000;
    let (size, scaled) = (value.abs(), (value.abs() * UNIT as f64).round_ties_even());
    // Adding 2^52 leaves a whole number in the low bits.
    let digits = (scaled + (1u64 << 52) as f64).to_bits() & ((1 << 52) - 1);
    if !((scaled < 1e14) & (scaled / UNIT as f64 == size) & (digits.wrapping_sub(1) >= 99)) {
        return any_float(value, slot);
    }
    let (whole, fraction) = (eight_digits(digits / UNIT), eight_digits(digits % UNIT));
    *array_mut(slot, 1) = (whole | ZEROS).to_le_bytes();
    *array_mut(slot, 9) = ((fraction | ZEROS) >> 16 << 8 | u64::from(b'.')).to_le_bytes();
    slot[first_digit(whole)] = b'-';
    first_digit(whole) + usize::from(value.is_sign_positive())..16 - ((fraction | 1 << 16).leading_zeros() / 8) as usize
}

#[inline(never)]
fn any_float(value: f64, slot: &mut [u8; 32]) -> Written {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format(value).as_bytes();
    slot[..text.len()].copy_from_slice(text);
    0..text.len()
}

fn exact(value: i128, scale: u8, slot: &mut [u8; 48]) -> Written {
    *slot = [b'0'; 48];
    let first = match i64::try_from(value.unsigned_abs()) {
        Ok(size) => 16 + integer(size, array_mut(slot, 16)).start,
        Err(_) => {
            let mut buffer = itoa::Buffer::new();
            let digits = buffer.format(value.unsigned_abs()).as_bytes();
            slot[48 - digits.len()..].copy_from_slice(digits);
            48 - digits.len()
        }
    };
    slot[first - 1] = b'0';
    let point = 48 - usize::from(scale);
    let mut start = first.min(point - 1);
    if scale > 0 {
        (start..point).for_each(|at| slot[at - 1] = slot[at]);
        (slot[point - 1], start) = (b'.', start - 1);
    }
    slot[start - 1] = b'-';
    start - usize::from(value < 0)..48
}

/// The dates written so far. Logs have few, so this spares most of the calendar.
struct Dates([(i64, [u8; 16]); 128]);

impl Default for Dates {
    fn default() -> Dates {
        Dates([(0, *b"1970-01-01      "); 128])
    }
}

impl Dates {
    #[inline(always)]
    fn text(&mut self, days: i64) -> [u8; 16] {
        let known = &mut self.0[days as usize % 128];
        if known.0 != days {
            let (year, month, day) = time::civil(days);
            let [y1, y2, y3, y4, m1, m2, d1, d2] = ascii(year * 10_000 + month * 100 + day);
            *known = (days, [y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2, 0, 0, 0, 0, 0, 0]);
        }
        known.1
    }
}

#[inline(always)]
fn timestamp(micros: i64, dates: &mut Dates, slot: &mut [u8; 32]) -> Written {
    *array_mut(slot, 0) = dates.text(micros.div_euclid(time::DAY));
    let in_day = micros.rem_euclid(time::DAY) as u64;
    let (seconds, fraction) = ((in_day / time::SECOND as u64) as u32, (in_day % time::SECOND as u64) as u32);
    let [_, _, h1, h2, m1, m2, s1, s2] = ascii(seconds / 3600 * 10_000 + seconds / 60 % 60 * 100 + seconds % 60);
    *array_mut(slot, 10) = [b' ', h1, h2, b':', m1, m2, b':', s1, s2];
    if fraction == 0 {
        return 0..19;
    }
    let [_, _, f1, f2, f3, f4, f5, f6] = ascii(fraction);
    *array_mut(slot, 19) = [b'.', f1, f2, f3, f4, f5, f6];
    0..26
}
