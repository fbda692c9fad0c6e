//! What a field looks like, for inferring its column's type.

use super::{decimal::POWERS_OF_TEN, foreign, ip, parse::parse_integer, time};
use crate::column::Column;
use weir_spec::{Census, Look, MAX_PRECISION, Spelling};

pub fn is_marker(text: &[u8]) -> bool {
    matches!(text, b"NA" | b"N/A" | b"NULL" | b"\\N" | b"-")
}

pub fn look(text: &[u8]) -> Look {
    let text = text.trim_ascii();
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    if let [b'1'..=b'9', rest @ ..] = unsigned
        && unsigned.len() < 16
    {
        // Most of what is looked at is a small number.
        match rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_digit()).count()) {
            (_, []) => return Look::Integer,
            ([] | [_] | [_, _], [b'.', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9']) => return Look::PointOrThousands,
            _ => {}
        }
    }
    if let Ok(value) = fast_float2::parse(text) {
        return number_look(text, value);
    }
    match text {
        [] => Look::Empty,
        _ if is_marker(text) => Look::Marker,
        _ if text.eq_ignore_ascii_case(b"true") || text.eq_ignore_ascii_case(b"false") => Look::Bool,
        _ if time::parse_date(text).is_some() => Look::Date,
        _ if time::parse_timestamp(text).is_some() => Look::Timestamp,
        _ if text.len() < ip::LONGEST_TEXT && ip::parse_canonical(text).is_some() => Look::Address,
        _ => foreign::look(text).unwrap_or(Look::Word),
    }
}

/// The look of text that reads as the double `value`.
pub fn number_look(text: &[u8], value: f64) -> Look {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    if let [b'+', b'0'..=b'9', ..] | [b'0', b'0'..=b'9', ..] = unsigned {
        return Look::Code;
    }
    if !unsigned.iter().all(u8::is_ascii_digit) {
        return fraction_look(unsigned, value.abs());
    }
    match parse_integer(text) {
        Some(value) if value.unsigned_abs() <= 1 << 53 => Look::Integer,
        Some(_) => Look::LongInteger,
        None if unsigned.len() <= MAX_PRECISION.into() => Look::HugeInteger,
        None => Look::Code,
    }
}

fn fraction_look(unsigned: &[u8], size: f64) -> Look {
    // A double keeps any fifteen digits, and never more than seventeen.
    const ALWAYS_KEPT: u8 = 15;
    const EVER_KEPT: u8 = 17;
    let below = |digits: u64, count: u8| i128::from(digits) < POWERS_OF_TEN[usize::from(count)];
    let (mantissa, exponent) = unsigned.split_at(memchr::memchr2(b'e', b'E', unsigned).unwrap_or(unsigned.len()));
    let (whole, places) = mantissa.split_at(memchr::memchr(b'.', mantissa).unwrap_or(mantissa.len()));
    let decimals = &places[..places.iter().rposition(|&byte| byte != b'0').map_or(0, |last| last + 1)];
    let decimals = decimals.get(1..).unwrap_or_default();
    let add = |sum: u64, digit: &u8| if sum < u64::MAX / 16 { sum * 10 + u64::from(digit & 15) } else { sum };
    let digits = whole.iter().chain(decimals).fold(0, add);
    match (whole.last().is_some_and(u8::is_ascii_alphabetic), exponent.is_empty()) {
        // `inf` and `NaN`.
        (true, _) => Look::Fraction,
        // Hexadecimal ids such as `1234e567`.
        (_, false) if size.is_infinite() || (size == 0.0 && digits > 0) => Look::Code,
        (_, false) if places.is_empty() && !below(digits, EVER_KEPT) => Look::Code,
        (_, false) => Look::Fraction,
        _ if below(digits, ALWAYS_KEPT) => Look::Fraction,
        // Finer than any clock or coin, so a program has printed a double, though not always the nearest digits.
        _ if below(digits, EVER_KEPT) && (decimals.len() > 9 || rounds_to(size, digits, decimals.len())) => {
            Look::Fraction
        }
        _ => Look::LongFraction,
    }
}

/// Whether `size`, rounded to so many places, has these digits. Printing it to see would slow a scan of doubles.
fn rounds_to(size: f64, digits: u64, places: usize) -> bool {
    let (mantissa, exponent) = (size.to_bits() & ((1 << 52) - 1) | 1 << 52, (size.to_bits() >> 52) as i32 - 1075);
    let scaled = i128::from(mantissa) * (POWERS_OF_TEN[places] >> places);
    match exponent + places as i32 {
        up @ 0.. => scaled << up == digits.into(),
        down => (scaled - (i128::from(digits) << -down)).abs() <= 1 << (-down - 1),
    }
}

/// The same, where the user has named the format of the times.
pub fn look_as(text: &[u8], date_format: Option<&Spelling>) -> Look {
    match date_format {
        Some(format @ Spelling::Pattern(_)) if time::parse_with_format(text.trim_ascii(), format).is_some() => {
            Look::Patterned
        }
        _ => look(text),
    }
}

/// Adds a column of text to a census.
pub fn survey(column: &Column, date_format: Option<&Spelling>, census: &mut Census) {
    let texts = column.texts();
    for row in 0..column.rows() {
        let look = match look_as(texts.get(row), date_format) {
            _ if column.is_null(row) => Look::Empty,
            Look::Empty => Look::Marker,
            look => look,
        };
        census.count(look, texts.get(row));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_double_is_a_fraction_as_programs_print_it() {
        let mut bits = 1u64;
        for _ in 0..100_000 {
            bits = bits.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let value = (bits >> 11) as f64 / 10f64.powi((bits >> 8) as i32 & 31);
            assert!(
                matches!(look(format!("{value:?}").as_bytes()), Look::Fraction | Look::PointOrThousands),
                "{value:?}"
            );
        }
    }

    #[test]
    fn near_numbers_and_near_times_are_told_apart() {
        let cases: [(Look, &[&str]); 14] = [
            (Look::Fraction, &["0.10000000000000001", "2.50000000000000000000", "5e-324", "NaN", "-inf", ".5", "5."]),
            (Look::LongFraction, &["12345678901234567.25", "1700000000.123456789", "9007199254740993.0"]),
            (Look::Code, &["1234e567", "1e-999", "12345678901234567890e1"]),
            (Look::PointOrThousands, &["1.234", "-120.000"]),
            (Look::CommaOrThousands, &["1,200", "-120,000"]),
            (Look::DecimalComma, &["-2,5", "0,125", "1.234,56", "1 234,5", "1234,567", "1,5E-3"]),
            (Look::Grouped, &["1 200", "1'200", "12\u{A0}000", "−3"]),
            (Look::Quantity, &["$3", "12.5%", "1.234,50 €"]),
            (Look::DayFirst, &["31/01/2027", "31.01.27 8:00"]),
            (Look::MonthFirst, &["1/31/27 8:00 PM", "01-13-2027"]),
            (Look::EitherFirst, &["03/04/2027", "3/4/27"]),
            (Look::NamedMonth, &["02/Mar/2026:08:00:00 +0100", "Jan 5, 2027", "5-Jan-27", "5 January 2027"]),
            (Look::Address, &["192.168.100.200", "10.1.20.3", "::1", "2001:db8::1"]),
            (
                Look::Word,
                &[
                    "010.0.0.1",
                    "2001:DB8::1",
                    "::ffff:10.0.0.1",
                    "1.2.10",
                    "08:10:20",
                    "10-11-12-13-14-15",
                    "1,2,3",
                    "5G",
                ],
            ),
        ];
        for (expected, texts) in cases {
            texts.iter().for_each(|text| assert_eq!(look(text.as_bytes()), expected, "{text}"));
        }
    }
}
