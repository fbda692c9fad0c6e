//! The calendar, for the years 1 to 9999, and the ways in which times are written.

use super::{clock::Clock, decimal};
use crate::Result;
use jiff::{SignedDuration, Timestamp, fmt::strtime::BrokenDownTime, tz::Offset};
use weir_spec::{Fault, Spelling, excerpt};

pub const SECOND: i64 = 1_000_000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// Years are reckoned from March, which puts the leap day last. This is 1970-01-01 in days since 0000-03-01.
const EPOCH: i64 = 719_468;
const DAYS_IN_400_YEARS: u32 = 146_097;
const FIRST_DAY: i64 = -719_162;
const LAST_DAY: i64 = 2_932_896;

#[inline(always)]
pub fn month_len(year: u32, month: u32) -> u32 {
    let leap = year.is_multiple_of(if year.is_multiple_of(100) { 16 } else { 4 });
    if month == 2 { 28 + u32::from(leap) } else { 30 | (month ^ (month >> 3)) }
}

/// Days since 1970, if there is such a date.
#[inline(always)]
pub fn days(year: u32, month: u32, day: u32) -> Option<i64> {
    let exists =
        (year.wrapping_sub(1) < 9999) & (month.wrapping_sub(1) < 12) & (day.wrapping_sub(1) < month_len(year, month));
    exists.then(|| {
        let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
        i64::from(year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 1) - EPOCH
    })
}

/// The year, month and day. What lies beyond the calendar, as the value under a NULL may, gives some date.
#[inline(always)]
pub fn civil(days: i64) -> (u32, u32, u32) {
    let quarter_days = 4 * (days.clamp(FIRST_DAY, LAST_DAY) + EPOCH) as u32 + 3;
    let in_century = (quarter_days % DAYS_IN_400_YEARS) | 3;
    let (year, in_year) = (quarter_days / DAYS_IN_400_YEARS * 100 + in_century / 1461, in_century % 1461 / 4);
    let month = (5 * in_year + 2) / 153;
    let day = in_year - (153 * month + 2) / 5 + 1;
    if month < 10 { (year, month + 3, day) } else { (year + 1, month - 9, day) }
}

/// Microseconds since midnight, if there is such a time.
#[inline(always)]
pub fn clock(hour: u32, minute: u32, second: u32) -> Option<i64> {
    ((hour < 24) & (minute < 60) & (second < 60)).then(|| i64::from(hour * 3600 + minute * 60 + second) * SECOND)
}

/// The timestamp, if it is within the calendar.
pub fn checked(micros: i64) -> Option<i64> {
    (FIRST_DAY * DAY..(LAST_DAY + 1) * DAY).contains(&micros).then_some(micros)
}

/// The nearest that is within the calendar, or as near it as a zone's offset can lead.
#[inline(always)]
pub fn clamped(micros: i64) -> i64 {
    micros.clamp((FIRST_DAY - 2) * DAY, (LAST_DAY + 3) * DAY)
}

/// The first day of a month, counted from the year 0; or a day just beyond the calendar.
pub fn first_of_month(month: i64) -> i64 {
    let first = u32::try_from(month).ok().and_then(|month| days(month / 12, month % 12 + 1, 1));
    first.unwrap_or(if month < 12 { FIRST_DAY - 2 } else { LAST_DAY + 3 })
}

/// The same day some months on, or the last of that month if it is shorter.
pub fn add_months(micros: i64, months: i64) -> Option<i64> {
    let (year, month, day) = civil(micros.div_euclid(DAY));
    let months = u32::try_from(months.checked_add(i64::from(year * 12 + month - 1))?).ok()?;
    let (year, month) = (months / 12, months % 12 + 1);
    Some(days(year, month, day.min(month_len(year, month)))? * DAY + micros.rem_euclid(DAY))
}

struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    fn eat(&mut self, any_of: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first().filter(|(first, _)| any_of.iter().any(|byte| byte == *first))?;
        self.0 = rest;
        Some(first)
    }

    /// From `least` to `most` digits, and how many there were.
    fn digits(&mut self, least: usize, most: usize) -> Option<(u32, usize)> {
        let count = self.0.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count();
        let (digits, rest) = self.0.split_at(count);
        self.0 = rest;
        (count >= least).then(|| (digits.iter().fold(0, |sum, digit| sum * 10 + u32::from(digit - b'0')), count))
    }

    fn part(&mut self) -> Option<u32> {
        Some(self.digits(1, 2)?.0)
    }

    fn date(&mut self) -> Option<i64> {
        let (year, mark) = (self.digits(4, 4)?.0, self.eat(b"-/")?);
        let (month, _, day) = (self.part()?, self.eat(&[mark])?, self.part()?);
        days(year, month, day)
    }
}

/// A date with the year first: `2027-01-05` or `2027/1/5`.
pub fn parse_date(text: &[u8]) -> Option<i64> {
    let mut cursor = Cursor(text);
    cursor.date().filter(|_| cursor.0.is_empty())
}

/// Such a date, perhaps with a time of day and an offset from UTC.
pub fn parse_timestamp(text: &[u8]) -> Option<i64> {
    let mut cursor = Cursor(text);
    let midnight = cursor.date()? * DAY;
    if cursor.0.is_empty() {
        return Some(midnight);
    }
    let (_, hour, _, minute) = (cursor.eat(b" T")?, cursor.part()?, cursor.eat(b":")?, cursor.digits(2, 2)?.0);
    let second = match cursor.eat(b":") {
        Some(_) => cursor.digits(2, 2)?.0,
        None if cursor.eat(b".,").is_some() => return None,
        None => 0,
    };
    with_fraction_and_zone(midnight + clock(hour, minute, second)?, cursor.0)
}

/// Applies what may follow the seconds: `.250`, then `Z`, `UTC` or `+08:00`. Digits past microseconds are dropped.
pub fn with_fraction_and_zone(mut micros: i64, rest: &[u8]) -> Option<i64> {
    let mut cursor = Cursor(rest);
    if cursor.eat(b".,").is_some() {
        let (fraction, count) = cursor.digits(1, 6)?;
        micros += i64::from(fraction * [100_000, 10_000, 1000, 100, 10, 1][count - 1]);
        cursor.digits(0, 6);
    }
    cursor.eat(b" ");
    if let [] | [b'Z'] | [b'U', b'T', b'C'] = cursor.0 {
        return Some(micros);
    }
    let (sign, hours) = (cursor.eat(b"+-")?, cursor.digits(2, 2)?.0);
    let minutes = if cursor.eat(b":").is_some() || !cursor.0.is_empty() { cursor.digits(2, 2)?.0 } else { 0 };
    let offset = clock(hours, minutes, 0).filter(|_| cursor.0.is_empty())?;
    checked(if sign == b'+' { micros - offset } else { micros + offset })
}

/// Whether a time that has been read says its own offset from UTC, and so is in no zone.
#[inline(always)]
pub fn has_offset(text: &[u8], format: Option<&Spelling>) -> bool {
    match format {
        Some(Spelling::Epoch { .. }) => true,
        Some(Spelling::Pattern(pattern)) => pattern_has_offset(pattern),
        _ if text.len() == 19 && text[16] == b':' && text[13] == b':' => false,
        _ => text.iter().skip_while(|&&byte| byte != b':').any(|byte| b"+-ZU".contains(byte)),
    }
}

fn pattern_has_offset(pattern: &str) -> bool {
    let pattern = pattern.replace("%%", "");
    let letters = || pattern.split('%').skip(1).filter_map(|rest| rest.chars().find(char::is_ascii_alphabetic));
    letters().any(|letter| "zs".contains(letter)) || ["Z", "UTC", "GMT"].iter().any(|utc| pattern.ends_with(utc))
}

pub fn parse_with_format(text: &[u8], format: &Spelling) -> Option<i64> {
    match format {
        Spelling::Epoch { digits } => {
            let nanos = decimal::parse(text, 9 - digits)?;
            checked(i64::try_from(nanos.div_euclid(1000)).ok()?)
        }
        Spelling::Calendar { .. } | Spelling::Number { .. } => parse_timestamp(text),
        Spelling::Pattern(pattern) => {
            let parts = jiff::fmt::strtime::parse(pattern, text).ok()?;
            if let Some(instant) = parts.timestamp() {
                return checked(instant.as_microsecond());
            }
            // The kernels know no zone by its name.
            let time =
                parts.to_datetime().ok().filter(|_| parts.iana_time_zone().is_none() || parts.offset().is_some())?;
            let [month, day, hour, minute, second] =
                [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(|part| part as u32);
            let local = days(u32::try_from(time.year()).ok()?, month, day)? * DAY + clock(hour, minute, second)?;
            let offset = parts.offset().map_or(0, |offset| i64::from(offset.seconds()));
            checked(local + i64::from(time.subsec_nanosecond() / 1000) - offset * SECOND)
        }
    }
}

/// Writes an instant as the clock reads it, by a `strftime` pattern.
pub fn format(instant: i64, clock: &Clock, pattern: &str) -> Result<String> {
    let written = || {
        let offset = clock.period(instant).offset;
        let reading =
            jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0).checked_add(SignedDuration::from_micros(instant + offset))?;
        let mut parts = BrokenDownTime::from(reading);
        parts.set_offset(Some(Offset::from_seconds((offset / SECOND) as i32)?));
        parts.set_timestamp(Timestamp::from_microsecond(instant).ok());
        // Left to itself, `%f` would have only as many digits as it needs.
        match pattern.contains("%f") {
            true => parts
                .to_string(pattern.split("%%").map(|part| part.replace("%f", "%6f")).collect::<Vec<_>>().join("%%")),
            false => parts.to_string(pattern),
        }
    };
    written().map_err(|error| Fault::new(format!("cannot use '{}': {error}", excerpt(pattern.as_bytes()))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_calendar_agrees_with_jiff_on_every_day() {
        let mut date = jiff::civil::date(1, 1, 1);
        for day in FIRST_DAY..=LAST_DAY {
            let parts = (date.year() as u32, date.month() as u32, date.day() as u32);
            assert_eq!((civil(day), days(parts.0, parts.1, parts.2)), (parts, Some(day)));
            assert_eq!(month_len(parts.0, parts.1), date.days_in_month() as u32);
            date = date.tomorrow().unwrap_or(date);
        }
    }
}
