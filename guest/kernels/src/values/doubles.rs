//! Plain numbers as the nearest doubles. Each function gives NaN where it is unsure.

use super::{
    decimal::EXACT_POWERS,
    digits::{self, UNSURE},
};
use crate::column::{Span, Texts};

/// Of up to fifteen digits.
#[inline(always)]
pub fn plain(bytes: &[u8], span: Span) -> f64 {
    let (negative, digits, places) = digits::fraction(bytes, span);
    // Both are exact, so the quotient is the nearest double.
    let size = (digits as f64 / EXACT_POWERS[places]).to_bits();
    f64::from_bits(if digits == UNSURE { f64::NAN.to_bits() } else { size | u64::from(negative) << 63 })
}

/// Of up to eighteen digits and a point, as programs write doubles.
#[inline(never)]
pub fn long(texts: &Texts) -> Vec<f64> {
    /// Without these, the digits fit a double.
    const LOW_BITS: i64 = 0x7FF;
    let (bytes, rows) = (&texts.bytes[..], texts.spans.len());
    let [mut highs, mut lows, mut divisors] = [(); 3].map(|()| vec![0.0; rows]);
    for (((&span, high), low), divisor) in texts.spans.iter().zip(&mut highs).zip(&mut lows).zip(&mut divisors) {
        let (negative, digits, places) = digits::long_fraction(bytes, span);
        let size = if digits == UNSURE { f64::NAN } else { EXACT_POWERS[places] };
        (*high, *low) = ((digits & !LOW_BITS) as f64, (digits & LOW_BITS) as f64);
        *divisor = f64::from_bits(size.to_bits() | u64::from(negative) << 63);
    }
    highs.iter().zip(&lows).zip(&divisors).map(|((&high, &low), &divisor)| quotient(high, low, divisor)).collect()
}

/// Divides `high + low`, by correcting a rough quotient with what it leaves over. The correction is good to 50 bits, so
/// if a slightly larger and a slightly smaller one round to the same double, so does the true one.
#[inline(always)]
fn quotient(high: f64, low: f64, divisor: f64) -> f64 {
    const MARGIN: f64 = 1.0 / (1u64 << 40) as f64;
    let rough = high / divisor;
    let (product, product_error) = exact_product(rough, divisor);
    let correction = (high - product - product_error + low) / divisor;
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
