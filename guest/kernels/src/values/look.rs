//! What a field looks like, for inferring its column's type.

use super::{parse::parse_integer, time};
use crate::column::Column;
use weir_spec::{Census, Look, MAX_PRECISION};

pub fn is_marker(text: &[u8]) -> bool {
    matches!(text, b"NA" | b"N/A" | b"NULL" | b"\\N" | b"-")
}

pub fn look(text: &[u8]) -> Look {
    let text = text.trim_ascii();
    match text {
        [] => Look::Empty,
        _ if is_marker(text) => Look::Marker,
        _ if text.eq_ignore_ascii_case(b"true") || text.eq_ignore_ascii_case(b"false") => Look::Bool,
        _ if fast_float2::parse::<f64, _>(text).is_ok() => number_look(text),
        _ if time::parse_date(text).is_some() => Look::Date,
        _ if time::parse_timestamp(text).is_some() => Look::Timestamp,
        _ => Look::Word,
    }
}

/// The look of text that is known to read as a double.
pub fn number_look(text: &[u8]) -> Look {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    if let [b'+', b'0'..=b'9', ..] | [b'0', b'0'..=b'9', ..] = unsigned {
        return Look::Code;
    }
    if !unsigned.iter().all(u8::is_ascii_digit) {
        return Look::Fraction;
    }
    match parse_integer(text) {
        Some(value) if value.unsigned_abs() <= 1 << 53 => Look::Integer,
        Some(_) => Look::LongInteger,
        None if unsigned.len() <= MAX_PRECISION.into() => Look::HugeInteger,
        None => Look::Code,
    }
}

/// Adds a column of text to a census.
pub fn survey(column: &Column, census: &mut Census) {
    let texts = column.texts();
    for row in 0..column.rows() {
        census.count(match look(texts.get(row)) {
            _ if column.is_null(row) => Look::Empty,
            Look::Empty => Look::Marker,
            look => look,
        });
    }
}
