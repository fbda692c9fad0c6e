//! Text to values, a column at a time: first the plain spellings without a branch, then whatever is left.

mod times;

use super::{
    decimal,
    digits::{self, UNSURE},
    dotted, doubles, ip,
    look::{is_marker, look, number_look},
    short,
};
use crate::{
    column::{Column, Scalar, Span, Texts, TextsBuilder, Values, positions},
    json, simd,
};
use weir_spec::{Look, Spelling, Type, UTC, Value, Zone};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// A field of a declared type. Empty text and markers such as `NA` are NULL.
    Declared,
    /// The same, but what the type would not give back (`007`) does not fit.
    Inferred,
    Cast,
}

pub struct Parser<'a> {
    pub ty: &'a Type,
    pub format: Option<&'a Spelling>,
    pub mode: Mode,
    /// That of times which are written without one.
    pub zone: &'a Zone,
}

/// A column, and the rows that are NULL in it because their text did not fit.
pub type Parsed = (Column, Vec<u32>);

/// The value that a script's text stands for, if it is one of type `ty`.
pub fn literal(text: &str, ty: &Type) -> Option<Value> {
    literal_in(text, ty, &UTC)
}

/// The same, where a time is in a zone.
pub fn literal_in(text: &str, ty: &Type, zone: &Zone) -> Option<Value> {
    let parser = Parser { zone, ..Parser::plain(ty, Mode::Cast) };
    let (column, misfits) = parser.column(&Texts::repeat(text.as_bytes(), 1), None);
    column.value(0).filter(|_| misfits.is_empty())
}

pub fn parse_integer(text: &[u8]) -> Option<i64> {
    let (negative, digits) = match text {
        [b'-', digits @ ..] => (true, digits),
        [b'+', digits @ ..] | digits => (false, digits),
    };
    let significant = &digits[digits.iter().take_while(|&&digit| digit == b'0').count()..];
    let add = |sum: u64, &digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + u64::from(digit - b'0'));
    let size = (!digits.is_empty() && significant.len() <= 19).then(|| significant.iter().try_fold(0, add))??;
    if negative { 0i64.checked_sub_unsigned(size) } else { i64::try_from(size).ok() }
}

#[inline(never)]
fn each<T>(texts: &Texts, mut read: impl FnMut(&[u8], Span) -> T) -> FirstPass<T> {
    let bytes = &texts.bytes[..];
    (texts.spans.iter().map(move |&span| read(bytes, span)).collect(), true)
}

/// A first reading of every row, and whether it left any unsure.
type FirstPass<T> = (Vec<T>, bool);

impl<'a> Parser<'a> {
    /// For values as weir writes them, with times in UTC.
    pub fn plain(ty: &'a Type, mode: Mode) -> Parser<'a> {
        Parser { ty, format: None, mode, zone: &UTC }
    }

    /// The rows in `nulls` are NULL whatever their text.
    pub fn column(&self, texts: &Texts, nulls: Option<Vec<bool>>) -> Parsed {
        let (rows, strict) = (texts.spans.len(), self.mode == Mode::Inferred);
        let is_cast = self.mode == Mode::Cast;
        // A column's numbers are much alike, so a few of them tell which first pass will pay.
        let are_mostly_within = |len| texts.spans.iter().take(8).filter(|span| span.len() > len).count() < 4;
        let are_unsigned = || texts.spans.iter().take(8).all(|span| texts.bytes[span.start()] != b'-');
        let is_short = || are_mostly_within(8);
        let fractions = |unit| {
            if strict { short::fractions::<true>(texts, unit) } else { short::fractions::<false>(texts, unit) }
        };
        let rest = Rest { mode: self.mode, texts, nulls };
        match (self.ty, self.format) {
            (Type::String, _) => {
                let nulls = rest.nulls;
                (Column::of_texts(texts.clone(), nulls), Vec::new())
            }
            (Type::Null, _) => {
                let has_value = |&row: &u32| !rest.nulls.as_ref().is_some_and(|nulls| nulls[row as usize]);
                (Column::nulls(self.ty, rows), (0..rows as u32).filter(has_value).collect())
            }
            (Type::Binary, _) if is_cast => {
                let nulls = rest.nulls;
                (Column::new(Values::Bytes(texts.clone()), nulls), Vec::new())
            }
            (Type::Binary, _) => rest.reject(from_hex(texts, rest.nulls.clone())),
            (Type::Json | Type::Array(_) | Type::Map(_) | Type::Struct(_), _) => {
                rest.reject(json::parse_in(texts, rest.nulls.as_deref(), self.ty, self.zone))
            }
            (Type::Bool, _) => rest.settle_bools(|text| parse_bool(text).filter(|_| !strict || text.len() > 3)),
            (Type::Int | Type::Long, _) => {
                let most = if *self.ty == Type::Int { i32::MAX.into() } else { i64::MAX };
                let plain = |bytes: &[u8], span| digits::integer(bytes, span, most);
                let first = match is_short() {
                    true if strict => short::integers::<true>(texts),
                    true => short::integers::<false>(texts),
                    false if most == i64::MAX && are_unsigned() => short::long_integers(texts),
                    false => each(texts, plain),
                };
                rest.settle(first, plain, |text| {
                    let whole = if is_cast { truncate(text) } else { text };
                    parse_integer(whole)
                        .filter(|value| (-most - 1..=most).contains(value) && !(strict && is_code(text)))
                })
            }
            (Type::Double, _) => {
                let is_kept =
                    |text: &[u8], value| !strict || matches!(number_look(text, value), Look::Integer | Look::Fraction);
                let first = if is_short() {
                    fractions(1.0)
                } else if are_mostly_within(16) {
                    each(texts, doubles::plain)
                } else {
                    let mut values = doubles::long(texts);
                    for (row, value) in values.iter_mut().enumerate().filter(|_| strict) {
                        *value = if value.is_nan() || is_kept(texts.get(row), *value) { *value } else { f64::NAN };
                    }
                    (values, true)
                };
                let general = |text: &[u8]| fast_float2::parse(text).ok().filter(|&value| is_kept(text, value));
                rest.settle(first, doubles::plain, general)
            }
            (&Type::Decimal { precision, scale }, _) => {
                let plain = |bytes: &[u8], span| plain_decimal(bytes, span, precision, scale, strict);
                let first = if is_short() && scale <= 7 && !strict {
                    let beyond = decimal::EXACT_POWERS[usize::from(precision.min(22))];
                    let whole = |value: f64| {
                        if value.trunc() == value && value < beyond { (value as i64).into() } else { i128::UNSURE }
                    };
                    (fractions(decimal::EXACT_POWERS[usize::from(scale)]).0.into_iter().map(whole).collect(), true)
                } else {
                    each(texts, plain)
                };
                let exact = |text: &[u8]| matches!(look(text), Look::Integer | Look::LongInteger | Look::HugeInteger);
                rest.settle(first, plain, |text| {
                    decimal::parse(text, scale)
                        .filter(|&value| decimal::fits(value, precision) && (!strict || exact(text)))
                })
            }
            (Type::Ip, _) => rest.settle(
                each(texts, dotted::read),
                |_, _| dotted::UNSURE,
                if strict { ip::parse_canonical } else { ip::parse },
            ),
            (Type::Date | Type::Timestamp, _) => self.times(rest),
        }
    }
}

/// Without the point and the digits after it.
fn truncate(text: &[u8]) -> &[u8] {
    match text.iter().position(|&byte| byte == b'.') {
        Some(point) if text[point + 1..].iter().all(u8::is_ascii_digit) => &text[..point],
        _ => text,
    }
}

/// The bytes, and which rows are not hexadecimal.
fn from_hex(texts: &Texts, nulls: Option<Vec<bool>>) -> (Column, Vec<bool>) {
    let (mut bytes, mut nulls) = (TextsBuilder::default(), nulls.unwrap_or_else(|| vec![false; texts.spans.len()]));
    let mut bad = vec![false; nulls.len()];
    for (row, null) in nulls.iter_mut().enumerate() {
        let text = texts.get(row);
        bad[row] = bytes
            .push_with(|out| hex::decode_to_slice(text, &mut out.append(text.len() / 2)[..text.len() / 2]).is_err())
            && !*null;
        *null |= bad[row];
    }
    (Column::new(Values::Bytes(bytes.finish()), Some(nulls)), bad)
}

fn is_code(text: &[u8]) -> bool {
    matches!(text, [b'+', ..] | [b'0', _, ..] | [b'-', b'0', _, ..])
}

fn parse_bool(text: &[u8]) -> Option<bool> {
    const WORDS: [&[u8]; 10] = [b"true", b"false", b"1", b"0", b"t", b"f", b"yes", b"no", b"y", b"n"];
    WORDS.iter().position(|word| word.eq_ignore_ascii_case(text)).map(|at| at % 2 == 0)
}

#[inline(always)]
fn plain_decimal(bytes: &[u8], span: Span, precision: u8, scale: u8, strict: bool) -> i128 {
    let (negative, digits, places) = digits::fraction(bytes, span);
    let has_point = || places > 0 || span.of(bytes).ends_with(b".");
    let unit = decimal::POWERS_OF_TEN
        .get(usize::from(scale).wrapping_sub(places))
        .filter(|_| digits != UNSURE && !(strict && has_point()));
    let value = unit.and_then(|&unit| decimal::multiply((if negative { -digits } else { digits }).into(), unit));
    value.filter(|&value| decimal::fits(value, precision)).unwrap_or(i128::UNSURE)
}

/// A type with a value that can stand for "not read yet".
trait Unsure: Scalar + PartialEq {
    const UNSURE: Self;

    fn is_unsure(self) -> bool {
        self == Self::UNSURE
    }
}

impl Unsure for i64 {
    const UNSURE: i64 = UNSURE;
}

impl Unsure for i128 {
    const UNSURE: i128 = i128::MIN;
}

impl Unsure for f64 {
    const UNSURE: f64 = f64::NAN;

    fn is_unsure(self) -> bool {
        self.is_nan()
    }
}

#[inline(never)]
fn unsure_rows<T: Unsure>(values: &[T]) -> Vec<u32> {
    positions(&values.iter().map(|value| value.is_unsure()).collect::<Vec<_>>())
}

/// The rows that the first pass was unsure of.
struct Rest<'a> {
    mode: Mode,
    texts: &'a Texts,
    nulls: Option<Vec<bool>>,
}

impl Rest<'_> {
    /// Takes a column in which the `bad` rows are NULL, and sorts out those that only mean NULL.
    fn reject(&self, (column, bad): (Column, Vec<bool>)) -> Parsed {
        let is_field = matches!(self.mode, Mode::Declared | Mode::Inferred);
        let means_null = |text: &[u8]| is_field && (text.is_empty() || is_marker(text));
        let misfits = positions(&bad).into_iter().filter(|&row| !means_null(self.texts.get(row as usize).trim_ascii()));
        (column, misfits.collect())
    }

    fn settle_bools(self, parse: impl Fn(&[u8]) -> Option<bool>) -> Parsed {
        let plain = |bytes: &[u8], span: Span| {
            let word = u64::from_le_bytes(*simd::array(bytes, span.start())) | 0x20_2020_2020;
            let is = |text: [u8; 8], len: usize| {
                (span.len() == len) & ((word ^ u64::from_le_bytes(text)) << (64 - 8 * len) == 0)
            };
            let (yes, no) = (is(*b"true    ", 4), is(*b"false   ", 5));
            if yes | no { yes.into() } else { UNSURE }
        };
        let first = each(self.texts, plain);
        let (Column { values, nulls }, misfits) = self.settle(first, |_, _| UNSURE, |text| parse(text).map(i64::from));
        (Column::of(i64::unwrap(&values).iter().map(|&value| value == 1).collect(), nulls), misfits)
    }

    /// Tries `plain` on each of them, and then the `general` parser.
    #[inline(never)]
    fn settle<T: Unsure>(
        self,
        (mut values, maybe_unsure): FirstPass<T>,
        plain: impl Fn(&[u8], Span) -> T,
        general: impl Fn(&[u8]) -> Option<T>,
    ) -> Parsed {
        let unsure = if maybe_unsure { unsure_rows(&values) } else { Vec::new() };
        if unsure.is_empty() {
            return (Column::of(values, self.nulls), Vec::new());
        }
        let (bytes, is_field) = (&self.texts.bytes[..], matches!(self.mode, Mode::Declared | Mode::Inferred));
        let (mut nulls, mut misfits) = (self.nulls.unwrap_or_else(|| vec![false; values.len()]), Vec::new());
        for row in unsure.into_iter().map(|row| row as usize) {
            let span = self.texts.spans[row];
            if nulls[row] | (is_field & span.is_empty()) {
                (values[row], nulls[row]) = (T::default(), true);
                continue;
            }
            values[row] = plain(bytes, span);
            if values[row].is_unsure() {
                let text = span.of(bytes).trim_ascii();
                let value = general(text);
                if value.is_none() && !(is_field && (text.is_empty() || is_marker(text))) {
                    misfits.push(row as u32);
                }
                (values[row], nulls[row]) = (value.unwrap_or_default(), value.is_none());
            }
        }
        (Column::of(values, Some(nulls)), misfits)
    }
}
