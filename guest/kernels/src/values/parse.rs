//! Text to values, a column at a time: first the plain spellings without a branch, then whatever is left.

use super::{
    decimal,
    digits::{self, UNSURE},
    look::{is_marker, look, number_look},
    time,
};
use crate::column::{Column, Scalar, Span, Texts, any, positions};
use weir_spec::{Look, TimeFormat, Type, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// A field of a declared type. Empty text and markers such as `NA` are NULL.
    Declared,
    /// The same, but what the type would not give back (`007`) does not fit.
    Inferred,
    Cast,
    /// What does not fit is NULL.
    TryCast,
}

pub struct Parser<'a> {
    pub ty: &'a Type,
    pub format: Option<&'a TimeFormat>,
    pub mode: Mode,
}

/// The first row whose text does not fit.
pub struct Misfit(pub usize);

/// The value that a script's text stands for, if it is one of type `ty`.
pub fn literal(text: &str, ty: &Type) -> Option<Value> {
    let parser = Parser { ty, format: None, mode: Mode::Cast };
    Some(parser.column(Texts::repeat(text.as_bytes(), 1), None).ok()?.value(0))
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
fn each<T>(texts: &Texts, read: impl Fn(&[u8], Span) -> T) -> Vec<T> {
    let bytes = &texts.bytes[..];
    texts.spans.iter().map(move |&span| read(bytes, span)).collect()
}

impl Parser<'_> {
    /// The rows in `nulls` are NULL whatever their text.
    pub fn column(&self, texts: Texts, nulls: Option<Vec<bool>>) -> Result<Column, Misfit> {
        let (rows, strict) = (texts.spans.len(), self.mode == Mode::Inferred);
        let rest = Rest { mode: self.mode, texts: &texts, nulls };
        match (self.ty, self.format) {
            (Type::String, _) => {
                let nulls = rest.nulls;
                Ok(Column::of_texts(texts, nulls))
            }
            (Type::Null, _) => match (0..rows).find(|&row| !rest.nulls.as_ref().is_some_and(|nulls| nulls[row])) {
                Some(row) => Err(Misfit(row)),
                None => Ok(Column::repeat(&Value::Null, self.ty, rows)),
            },
            (Type::Bool, _) => {
                rest.settle(vec![false; rows], |_| true, |text| parse_bool(text).filter(|_| !strict || text.len() > 3))
            }
            (Type::Int | Type::Long, _) => {
                let most = if *self.ty == Type::Int { i32::MAX.into() } else { i64::MAX };
                rest.settle_ints(each(&texts, |bytes, span| digits::integer(bytes, span, most)), |text| {
                    let whole =
                        if self.mode == Mode::Cast || self.mode == Mode::TryCast { truncate(text) } else { text };
                    parse_integer(whole)
                        .filter(|value| (-most - 1..=most).contains(value) && !(strict && is_code(text)))
                })
            }
            (Type::Double, _) => rest.settle(each(&texts, plain_float), f64::is_nan, |text| {
                let exact = |_: &f64| !strict || matches!(number_look(text), Look::Integer | Look::Fraction);
                fast_float2::parse(text).ok().filter(exact)
            }),
            (&Type::Decimal { precision, scale }, _) => {
                let plain = each(&texts, |bytes, span| plain_decimal(bytes, span, precision, scale));
                let exact = |text: &[u8]| matches!(look(text), Look::Integer | Look::LongInteger | Look::HugeInteger);
                let parse = |text: &[u8]| {
                    decimal::parse(text, scale)
                        .filter(|&value| decimal::fits(value, precision) && (!strict || exact(text)))
                };
                rest.settle(plain, |value| value == i128::MIN, parse)
            }
            (ty, Some(format)) => {
                let unit = if *ty == Type::Date { time::DAY } else { 1 };
                let parse = |text: &[u8]| Some(time::parse_with_format(text, format)?.div_euclid(unit));
                rest.settle_ints(vec![UNSURE; rows], parse)
            }
            (Type::Date, None) => rest.settle_ints(each(&texts, digits::date), |text| match self.mode {
                Mode::Cast | Mode::TryCast => Some(time::parse_timestamp(text)?.div_euclid(time::DAY)),
                Mode::Declared | Mode::Inferred => time::parse_date(text),
            }),
            (Type::Timestamp, None) => rest.settle_ints(each(&texts, digits::timestamp), time::parse_timestamp),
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

fn is_code(text: &[u8]) -> bool {
    matches!(text, [b'+', ..] | [b'0', _, ..] | [b'-', b'0', _, ..])
}

fn parse_bool(text: &[u8]) -> Option<bool> {
    const WORDS: [&[u8]; 10] = [b"true", b"false", b"1", b"0", b"t", b"f", b"yes", b"no", b"y", b"n"];
    WORDS.iter().position(|word| word.eq_ignore_ascii_case(text)).map(|at| at % 2 == 0)
}

#[inline(always)]
fn plain_float(bytes: &[u8], span: Span) -> f64 {
    let (negative, digits, places) = digits::fraction(bytes, span);
    // Both are exact, so the quotient is the nearest double.
    let size = (digits as f64 / decimal::EXACT_POWERS[places]).to_bits();
    f64::from_bits(if digits == UNSURE { f64::NAN.to_bits() } else { size | u64::from(negative) << 63 })
}

#[inline(always)]
fn plain_decimal(bytes: &[u8], span: Span, precision: u8, scale: u8) -> i128 {
    let (negative, digits, places) = digits::fraction(bytes, span);
    let unit = decimal::POWERS_OF_TEN.get(usize::from(scale).wrapping_sub(places)).filter(|_| digits != UNSURE);
    let value = unit.and_then(|&unit| decimal::multiply((if negative { -digits } else { digits }).into(), unit));
    value.filter(|&value| decimal::fits(value, precision)).unwrap_or(i128::MIN)
}

/// The rows that the first pass was unsure of.
struct Rest<'a> {
    mode: Mode,
    texts: &'a Texts,
    nulls: Option<Vec<bool>>,
}

impl Rest<'_> {
    fn settle_ints(self, values: Vec<i64>, parse: impl Fn(&[u8]) -> Option<i64>) -> Result<Column, Misfit> {
        self.settle(values, |value| value == UNSURE, parse)
    }

    fn settle<T: Scalar>(
        self,
        mut values: Vec<T>,
        is_unsure: impl Fn(T) -> bool,
        parse: impl Fn(&[u8]) -> Option<T>,
    ) -> Result<Column, Misfit> {
        let unsure: Vec<bool> = values.iter().map(|&value| is_unsure(value)).collect();
        if !any(&unsure) {
            return Ok(Column::of(values, self.nulls));
        }
        let is_field = matches!(self.mode, Mode::Declared | Mode::Inferred);
        let mut nulls = self.nulls.unwrap_or_else(|| vec![false; values.len()]);
        for row in positions(&unsure).into_iter().map(|row| row as usize) {
            let text = self.texts.get(row).trim_ascii();
            let value = match text {
                _ if nulls[row] || (is_field && text.is_empty()) => None,
                _ => match parse(text) {
                    None if self.mode != Mode::TryCast && !(is_field && is_marker(text)) => return Err(Misfit(row)),
                    value => value,
                },
            };
            (values[row], nulls[row]) = (value.unwrap_or_default(), value.is_none());
        }
        Ok(Column::of(values, Some(nulls)))
    }
}
