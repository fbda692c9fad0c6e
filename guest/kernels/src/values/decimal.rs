//! Exact decimals: up to 38 digits in an `i128`, with the place of the point known from the type.

use weir_spec::{Fault, MAX_PRECISION};

pub static POWERS_OF_TEN: [i128; MAX_PRECISION as usize + 1] = {
    let mut powers = [1; MAX_PRECISION as usize + 1];
    let mut at = 1;
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

/// The powers of ten that a double holds exactly.
pub static EXACT_POWERS: [f64; 23] = {
    let mut powers = [1.0; 23];
    let mut at = 1;
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10.0;
        at += 1;
    }
    powers
};

pub fn overflow(what: &str) -> Fault {
    Fault::new(format!("overflow: {what} needs more than {MAX_PRECISION} digits"))
        .hint("cast a value to double if the result need not be exact")
}

#[inline]
pub fn fits(digits: i128, precision: u8) -> bool {
    digits.unsigned_abs() < POWERS_OF_TEN[usize::from(precision)] as u128
}

/// Multiplies, in 64 bits where that is enough: WebAssembly has no wider multiplication.
#[inline]
pub fn multiply(a: i128, b: i128) -> Option<i128> {
    let bits = |value: i128| 128 - value.unsigned_abs().leading_zeros();
    if bits(a) + bits(b) < 64 { Some(i128::from(a as i64 * b as i64)) } else { a.checked_mul(b) }
}

/// Splits off the last `places` digits, toward zero.
#[inline]
pub fn split(digits: i128, places: u8) -> (i128, i128) {
    let unit = POWERS_OF_TEN[usize::from(places)];
    match (i64::try_from(digits), i64::try_from(unit)) {
        (Ok(digits), Ok(unit)) => ((digits / unit).into(), (digits % unit).into()),
        _ => (digits / unit, digits % unit),
    }
}

/// Moves the point `by` places to the right, or to the left with halves rounded away from zero.
#[inline]
pub fn shift(digits: i128, by: i64) -> Option<i128> {
    match POWERS_OF_TEN.get(by.unsigned_abs().min(255) as usize) {
        Some(&unit) if by >= 0 => multiply(digits, unit),
        Some(&unit) => {
            let (whole, rest) = split(digits, -by as u8);
            Some(whole + if rest.abs() >= unit / 2 { digits.signum() } else { 0 })
        }
        None => (by < 0 || digits == 0).then_some(0),
    }
}

/// The nearest double.
#[inline]
pub fn to_float(digits: i128, scale: u8) -> f64 {
    match EXACT_POWERS.get(usize::from(scale)) {
        Some(unit) if digits.unsigned_abs() < 1 << 53 => digits as i64 as f64 / unit,
        _ => large_to_float(digits, scale),
    }
}

#[inline(never)]
fn large_to_float(digits: i128, scale: u8) -> f64 {
    if scale == 0 {
        digits as f64
    } else {
        format!("{digits}e-{scale}").parse().expect("this is how a double is written")
    }
}

/// Rounds the double as it prints, so that 1.005 is a half.
#[inline]
pub fn from_float(value: f64, scale: i64) -> Option<i128> {
    match plainly_rounded(value, scale) {
        Some(digits) => Some((digits as i64).into()),
        None => parse_scaled(zmij::Buffer::new().format(value).as_bytes(), scale),
    }
}

/// The same digits, unless they are many or the double is too near a half for multiplying to tell.
#[inline(always)]
pub fn plainly_rounded(value: f64, scale: i64) -> Option<f64> {
    let scaled = value * EXACT_POWERS.get(usize::try_from(scale).ok()?)?;
    let nearest = scaled.round_ties_even();
    ((scaled.abs() < 1e12) & ((scaled - nearest).abs() < 0.499)).then_some(nearest)
}

/// How many bits hold the size of any of them, or 64 if that is not enough.
pub fn bits(all: &[i128]) -> u32 {
    match i64::try_from(all.iter().fold(0, |all, digits| all | (digits ^ (digits >> 127)))) {
        Ok(sizes) => i64::BITS - sizes.leading_zeros(),
        Err(_) => i64::BITS,
    }
}

/// Reads `-12.50` or `1.5e3`, rounded to `scale` places.
pub fn parse(text: &[u8], scale: u8) -> Option<i128> {
    parse_scaled(text, scale.into())
}

fn parse_scaled(text: &[u8], scale: i64) -> Option<i128> {
    let (mantissa, exponent) = match text.iter().position(|byte| byte | 0x20 == b'e') {
        Some(at) => (&text[..at], str::from_utf8(&text[at + 1..]).ok()?.parse::<i16>().ok()?),
        None => (text, 0),
    };
    let unsigned = mantissa.strip_prefix(b"-").or(mantissa.strip_prefix(b"+")).unwrap_or(mantissa);
    let point = unsigned.iter().position(|&byte| byte == b'.').unwrap_or(unsigned.len());
    let digits = || unsigned[..point].iter().chain(unsigned.iter().skip(point + 1));
    if digits().next().is_none() || !digits().all(u8::is_ascii_digit) {
        return None;
    }
    let kept = (point as i64 + i64::from(exponent)).saturating_add(scale);
    let (mut value, mut seen) = (0, 0);
    for digit in digits().take((kept + 1).clamp(0, text.len() as i64) as usize).map(|digit| digit - b'0') {
        let (base, add) = if seen < kept { (multiply(value, 10)?, digit) } else { (value, u8::from(digit >= 5)) };
        (value, seen) = (base.checked_add(add.into())?, seen + 1);
    }
    let value = shift(value, (kept - seen).max(0))?;
    Some(if mantissa[0] == b'-' { -value } else { value })
}
