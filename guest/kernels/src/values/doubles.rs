//! Plain numbers as the nearest doubles. Each function gives NaN where it is unsure.

use super::{
    decimal::EXACT_POWERS,
    digits::{self, UNSURE},
};
use crate::column::Span;

/// Of up to fifteen digits.
#[inline(always)]
pub fn plain(bytes: &[u8], span: Span) -> f64 {
    let (negative, digits, places) = digits::fraction(bytes, span);
    // Both are exact, so the quotient is the nearest double.
    signed(if digits == UNSURE { f64::NAN } else { digits as f64 / EXACT_POWERS[places] }, negative)
}

/// Of up to eighteen digits and a point, as programs write doubles.
#[inline(always)]
pub fn long(bytes: &[u8], span: Span) -> f64 {
    let (negative, digits, places) = digits::long_fraction(bytes, span);
    if digits == UNSURE { f64::NAN } else { signed(quotient(digits, EXACT_POWERS[places]), negative) }
}

#[inline(always)]
fn signed(size: f64, negative: bool) -> f64 {
    f64::from_bits(size.to_bits() | u64::from(negative) << 63)
}

/// Corrects a rough quotient by what it leaves over. The correction is good to 50 bits, so if a slightly larger and a
/// slightly smaller one round to the same double, so does the true one.
#[inline(always)]
fn quotient(digits: i64, divisor: f64) -> f64 {
    const MARGIN: f64 = 1.0 / (1u64 << 40) as f64;
    let (rounded, rough) = (digits as f64, digits as f64 / divisor);
    let (product, product_error) = exact_product(rough, divisor);
    let correction = (rounded - product - product_error + (digits - rounded as i64) as f64) / divisor;
    let [less, more] = [1.0 - MARGIN, 1.0 + MARGIN].map(|factor| rough + correction * factor);
    if less == more { less } else { f64::NAN }
}

/// The rounded product, and what it lacks (Dekker's method).
#[inline(always)]
fn exact_product(a: f64, b: f64) -> (f64, f64) {
    let halves = |value: f64| {
        let spread = value * f64::from((1 << 27) + 1);
        let high = spread - (spread - value);
        (high, value - high)
    };
    let ((a_high, a_low), (b_high, b_low)) = (halves(a), halves(b));
    (a * b, a_high * b_high - a * b + a_high * b_low + a_low * b_high + a_low * b_low)
}
