//! What a field looks like, for inferring its column's type.

use super::{decimal::POWERS_OF_TEN, parse::parse_integer, time};
use crate::column::Column;
use weir_spec::{Census, Look, MAX_PRECISION};

pub fn is_marker(text: &[u8]) -> bool {
    matches!(text, b"NA" | b"N/A" | b"NULL" | b"\\N" | b"-")
}

pub fn look(text: &[u8]) -> Look {
    let text = text.trim_ascii();
    if let Ok(value) = fast_float2::parse(text) {
        return number_look(text, value);
    }
    match text {
        [] => Look::Empty,
        _ if is_marker(text) => Look::Marker,
        _ if text.eq_ignore_ascii_case(b"true") || text.eq_ignore_ascii_case(b"false") => Look::Bool,
        _ if time::parse_date(text).is_some() => Look::Date,
        _ if time::parse_timestamp(text).is_some() => Look::Timestamp,
        _ if is_foreign_number(text) => Look::ForeignNumber,
        _ if is_foreign_time(text) => Look::ForeignTime,
        _ => Look::Word,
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
        _ if below(digits, EVER_KEPT) && rounds_to(size, digits, decimals.len()) => Look::Fraction,
        _ => Look::LongFraction,
    }
}

/// Whether `size`, rounded to so many places, has these digits. Printing it to see would slow a scan of doubles.
fn rounds_to(size: f64, digits: u64, places: usize) -> bool {
    // Beyond this the product overflows, and only a program prints such numbers.
    const MOST_PLACES: usize = 22;
    if places > MOST_PLACES {
        return true;
    }
    let (mantissa, exponent) = (size.to_bits() & ((1 << 52) - 1) | 1 << 52, (size.to_bits() >> 52) as i32 - 1075);
    let scaled = i128::from(mantissa) * (POWERS_OF_TEN[places] >> places);
    match exponent + places as i32 {
        up @ 0.. => scaled << up == digits.into(),
        down => (scaled - (i128::from(digits) << -down)).abs() <= 1 << (-down - 1),
    }
}

/// Digits in thousands, with a decimal comma, or beside a currency or percent sign.
fn is_foreign_number(text: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(text) else { return false };
    let number =
        text.trim_start_matches(['-', '−', '$', '€', '£', '¥', ' ']).trim_end_matches(['%', '€', ' ', '\u{A0}']);
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_whole = |whole: &str| {
        let mut groups = whole.split([',', '.', '\'', '’', ' ', '\u{A0}', '\u{202F}']);
        let leads = |first: &str| is_digits(first) && (first == whole || (first.len() <= 3 && !first.starts_with('0')));
        groups.next().is_some_and(leads) && groups.all(|group| group.len() == 3 && is_digits(group))
    };
    let is_fraction =
        |mark: char| number.split_once(mark).is_some_and(|(whole, places)| is_whole(whole) && is_digits(places));
    let is_address = number.matches('.').count() == 3;
    number.starts_with(|c: char| c.is_ascii_digit())
        && !is_address
        && (is_whole(number) || is_fraction(',') || is_fraction('.'))
}

/// A day and a month in either order, then a year, and perhaps a time of day.
fn is_foreign_time(text: &[u8]) -> bool {
    const MONTHS: [&[u8; 3]; 12] =
        [b"jan", b"feb", b"mar", b"apr", b"may", b"jun", b"jul", b"aug", b"sep", b"oct", b"nov", b"dec"];
    let mut parts = text.split(|byte| b"/-., :".contains(byte)).filter(|part| !part.is_empty());
    let (Some(first), Some(second), Some(year)) = (parts.next(), parts.next(), parts.next()) else { return false };
    let is_day = |part: &[u8]| part.len() <= 2 && matches!(parse_integer(part), Some(1..=31));
    let is_month = |part: &[u8]| match part.get(..3) {
        Some(start) => MONTHS.iter().any(|month| start.eq_ignore_ascii_case(*month)),
        None => matches!(parse_integer(part), Some(1..=12)),
    };
    let mark = text[first.len()];
    let is_year = match parse_integer(year) {
        Some(1900..=2199) => true,
        // Versions, addresses and times of day have short parts too.
        Some(_) => year.len() == 2 && b"/-".contains(&mark) && memchr::memchr_iter(mark, text).count() == 2,
        None => false,
    };
    is_year && ((is_day(first) && is_month(second)) || (is_month(first) && is_day(second)))
}

/// Adds a column of text to a census.
pub fn survey(column: &Column, census: &mut Census) {
    let texts = column.texts();
    for row in 0..column.rows() {
        let look = match look(texts.get(row)) {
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
            assert_eq!(look(format!("{value:?}").as_bytes()), Look::Fraction, "{value:?}");
        }
    }

    #[test]
    fn near_numbers_and_near_times_are_told_apart() {
        let cases: [(Look, &[&str]); 6] = [
            (Look::Fraction, &["0.10000000000000001", "2.50000000000000000000", "5e-324", "NaN", "-inf", ".5", "5."]),
            (Look::LongFraction, &["12345678901234567.25", "1700000000.123456789", "9007199254740993.0"]),
            (Look::Code, &["1234e567", "1e-999", "12345678901234567890e1"]),
            (Look::ForeignNumber, &["1,200", "-2,5", "1.234,56", "1,234,567.8", "1 200", "$3", "12.5%"]),
            (Look::ForeignTime, &["31/01/2027", "1/31/27 8:00", "31.01.2027", "02/Mar/2026:08:00:00", "Jan 5, 2027"]),
            (Look::Word, &["192.168.100.200", "10.1.20.3", "1.2.10", "08:10:20", "10-11-12-13-14-15", "1,2,3", "5G"]),
        ];
        for (expected, texts) in cases {
            texts.iter().for_each(|text| assert_eq!(look(text.as_bytes()), expected, "{text}"));
        }
    }
}
