//! Numbers and times as people and spreadsheets write them. They are respelled, and then read like any others.

use super::{look::number_look, parse::parse_integer, time};
use crate::{
    column::{Buffer, Span, Texts, TextsBuilder},
    simd,
};
use weir_spec::Look;
use wide::u8x16;

/// Text that no parser takes.
const UNREADABLE: u8 = b'?';

/// The look of a number or a time that is not written plainly.
pub fn look(text: &[u8]) -> Option<Look> {
    let mut plain = Buffer::default();
    let mut reads = |text: &[u8], mark| {
        plain.clear();
        let value = respell_number(text, mark, &mut plain).and_then(|()| fast_float2::parse(plain.filled()).ok());
        value.is_some_and(|value| {
            matches!(number_look(plain.filled(), value), Look::Integer | Look::LongInteger | Look::Fraction)
        })
    };
    let has_digit = |text: &[u8]| text.iter().take(12).any(u8::is_ascii_digit);
    if text.len() > 48 || !has_digit(text) {
        return None;
    }
    // An address is no number, though `10.100.200.250` could be.
    let is_address = memchr::memchr_iter(b'.', text).count() == 3 && !text.contains(&b',');
    let is_plain = |text: &[u8]| text.iter().all(|byte| b"0123456789-.".contains(byte));
    let number = match (!is_plain(text) && reads(text, b'.'), !is_address && reads(text, b',')) {
        (true, true) if text.contains(&b',') => Some(Look::CommaOrThousands),
        (true, true) if text.contains(&b'.') => Some(Look::PointOrThousands),
        (true, true) => Some(Look::Grouped),
        (true, false) if text.contains(&b'.') => Some(Look::GroupedFraction),
        (true, false) => Some(Look::GroupedByCommas),
        (false, true) if text.contains(&b',') => Some(Look::DecimalComma),
        (false, true) => Some(Look::GroupedByPoints),
        (false, false) => None,
    };
    let amount = str::from_utf8(text)
        .ok()?
        .trim_start_matches(['-', '$', '€', '£', '¥', ' '])
        .trim_end_matches(['%', '€', ' ', '\u{A0}']);
    let is_quantity = amount.len() < text.len() && [b'.', b','].into_iter().any(|mark| reads(amount.as_bytes(), mark));
    number.or(is_quantity.then_some(Look::Quantity)).or_else(|| time_look(text))
}

/// Writes a number without its thousands separators, and with a point for its decimal `mark`.
fn respell_number(text: &[u8], mark: u8, out: &mut Buffer) -> Option<()> {
    let unsigned = text.strip_prefix(b"-").or(text.strip_prefix("−".as_bytes()));
    let mut rest = unsigned.unwrap_or(text);
    let (mut separator, mut groups, out_start) = (None, 0, out.len());
    unsigned.into_iter().for_each(|_| out.push_byte(b'-'));
    let (first, mut last) = (rest.first().copied(), 0);
    loop {
        let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        rest[..digits].iter().for_each(|&digit| out.push_byte(digit));
        // In India all but the last group have two digits.
        let is_lakh = digits == 2 && rest.get(2) == Some(&b',') && mark == b'.' && last != 3;
        (groups == 0 || digits == 3 || is_lakh).then_some(())?;
        (rest, last) = (&rest[digits..], if groups == 0 { 0 } else { digits });
        let next = [",", ".", "'", " ", "’", "\u{A0}", "\u{202F}"]
            .map(str::as_bytes)
            .into_iter()
            .find(|next| *next != [mark] && rest.starts_with(next));
        let Some(next) = next else { break };
        let leads = groups > 0 || ((1..=3).contains(&digits) && first != Some(b'0'));
        (leads && *separator.get_or_insert(next) == next).then_some(())?;
        (rest, groups) = (&rest[next.len()..], groups + 1);
    }
    (out.len() > out_start + usize::from(unsigned.is_some())).then_some(())?;
    for (at, &byte) in rest.iter().enumerate() {
        match byte {
            b'0'..=b'9' | b'e' | b'E' | b'+' | b'-' => out.push_byte(byte),
            _ => (at == 0 && byte == mark && rest.len() > 1).then(|| out.push_byte(b'.'))?,
        }
    }
    Some(())
}

/// Respells those that have any mark or separator. Words are left as they are, since some of them mean NULL.
pub fn numbers(texts: &Texts, mark: u8) -> Texts {
    let is_odd = |bytes: u8x16| {
        let is_plain = (bytes - u8x16::splat(b'0')).simd_lt(u8x16::splat(10)) | bytes.simd_eq(u8x16::splat(b'-'));
        !(is_plain | bytes.simd_eq(u8x16::splat(mark)))
    };
    let (odd, mut plain) = (texts.rows_with(is_odd), TextsBuilder::default());
    plain.extend(texts);
    let len = plain.buffer.len();
    let mut bytes = plain.buffer.into_padded();
    for at in (0..len).step_by(16) {
        let vector = simd::load(&bytes, at);
        simd::store(&mut bytes, at, vector ^ (vector.simd_eq(u8x16::splat(mark)) & u8x16::splat(mark ^ b'.')));
    }
    Texts { bytes: bytes.into(), spans: plain.spans }.rewritten(&odd, |row, _, _, out| {
        let (text, start) = (texts.get(row as usize).trim_ascii(), out.len());
        if respell_number(text, mark, out).is_none() {
            out.truncate(start);
            if text.iter().all(|&byte| matches!(byte, b'0'..=b'9' | b'-') || byte == mark) {
                // Only the spaces around it were odd.
                text.iter().for_each(|&byte| out.push_byte(if byte == mark { b'.' } else { byte }));
            } else {
                out.push(if text.iter().any(u8::is_ascii_digit) { &[UNREADABLE] } else { text });
            }
        }
    })
}

/// A date whose year comes last, and what follows it.
struct Written<'a> {
    /// The two numbers before the year. If the month is named, the day and then the month.
    parts: [u32; 2],
    is_named: bool,
    year: u32,
    rest: &'a [u8],
}

fn month_named(word: &[u8]) -> Option<u32> {
    const MONTHS: [&str; 12] = [
        "january",
        "february",
        "march",
        "april",
        "may",
        "june",
        "july",
        "august",
        "september",
        "october",
        "november",
        "december",
    ];
    let is_it = |name: &&str| name.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    MONTHS.iter().position(is_it).filter(|_| word.len() >= 3).map(|at| at as u32 + 1)
}

fn written(text: &[u8]) -> Option<Written<'_>> {
    let mut rest = text;
    let mut take = |is_wanted: fn(&u8) -> bool| {
        let taken;
        (taken, rest) = rest.split_at(rest.iter().take_while(|byte| is_wanted(byte)).count());
        taken
    };
    let [first, mark, second, other_mark] = [0, 1, 2, 3].map(|at| match at % 2 {
        0 => take(u8::is_ascii_alphanumeric),
        _ => take(|byte| b"/-., ".contains(byte)),
    });
    let year = take(u8::is_ascii_digit);
    let number = |part: &[u8]| parse_integer(part).filter(|_| part.len() <= 2).map(|number| number as u32);
    let (parts, is_named) = match (number(first), number(second)) {
        (Some(first), Some(second)) if mark == other_mark && matches!(mark, b"/" | b"-" | b".") => {
            ([first, second], false)
        }
        (Some(day), None) => ([day, month_named(second)?], true),
        (None, Some(day)) => ([day, month_named(first)?], true),
        _ => return None,
    };
    // Versions have short parts too, but no leading zeros.
    let may_be_short = mark != b"." || (first.len() == 2 && second.len() == 2);
    let year = match (year.len(), parse_integer(year)? as u32) {
        (4, year @ 1800..2200) => year,
        (2, year) if may_be_short => year + if year < 69 { 2000 } else { 1900 },
        _ => return None,
    };
    Some(Written { parts, is_named, year, rest })
}

/// Writes the time as `2027-01-31 20:00`, if it is written in the other way.
fn respell_time(text: &[u8], day_first: bool, out: &mut Buffer) -> Option<()> {
    let Written { parts: [first, second], is_named, year, rest } = written(text)?;
    let (day, month) = if day_first || is_named { (first, second) } else { (second, first) };
    let digits = |number: u32| [b'0' + (number / 10) as u8, b'0' + (number % 10) as u8];
    let ([y1, y2], [y3, y4], [m1, m2], [d1, d2]) = (digits(year / 100), digits(year % 100), digits(month), digits(day));
    *simd::array_mut(out.append(10), 0) = [y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2];
    let clock = match rest {
        [] => return Some(()),
        [b',', b' ', clock @ ..] | [b' ' | b':' | b'T', clock @ ..] => clock,
        _ => return None,
    };
    let (hour, mut clock) =
        clock.split_at(clock.iter().position(|&byte| byte == b':').filter(|at| (1..=2).contains(at))?);
    let mut hour = u32::try_from(parse_integer(hour)?).ok()?;
    if let [before @ .., half @ (b'A' | b'P' | b'a' | b'p'), b'M' | b'm'] = clock {
        hour = (1..=12).contains(&hour).then_some(hour % 12 + if half | 0x20 == b'p' { 12 } else { 0 })?;
        clock = before.strip_suffix("\u{202F}".as_bytes()).unwrap_or(before).trim_ascii_end();
    }
    let [h1, h2] = digits(hour);
    *simd::array_mut(out.append(3), 0) = [b' ', h1, h2];
    out.append(clock.len()).iter_mut().zip(clock).for_each(|(out, &byte)| *out = byte);
    Some(())
}

fn time_look(text: &[u8]) -> Option<Look> {
    let (written, mut plain) = (written(text)?, Buffer::default());
    let mut reads = |day_first| {
        plain.clear();
        respell_time(text, day_first, &mut plain).is_some() && time::parse_timestamp(plain.filled()).is_some()
    };
    match (reads(true), reads(false)) {
        (true, true) if written.is_named || written.parts[0] == written.parts[1] => Some(Look::NamedMonth),
        (true, true) => Some(Look::EitherFirst),
        (true, false) => Some(Look::DayFirst),
        (false, true) => Some(Look::MonthFirst),
        (false, false) => None,
    }
}

pub fn times(texts: &Texts, day_first: bool) -> Texts {
    let (bytes, mut plain, mut previous) = (&texts.bytes[..], TextsBuilder::default(), Span::default());
    for &span in &texts.spans {
        // In a log, many rows in turn have the same time.
        let is_repeat =
            span.len() == previous.len() && simd::equal(bytes, span.start(), bytes, previous.start(), span.len());
        match plain.spans.last() {
            Some(&last) if is_repeat => plain.spans.push(last),
            _ => plain.push_with(|out| {
                let start = out.len();
                if respell_time(span.of(bytes).trim_ascii(), day_first, out).is_none() {
                    out.truncate(start);
                    out.push_span(bytes, span);
                }
            }),
        }
        previous = span;
    }
    plain.finish()
}
