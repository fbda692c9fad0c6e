//! Time divided into buckets, by a zone's clocks.

use super::{
    clock::Clock,
    time::{self, DAY, HOUR, MINUTE, SECOND},
};
use crate::Result;
use weir_spec::{Expr, Fault, Zone, excerpt};

/// Buckets are counted from Monday 2000-01-03, or those of months from that January.
const FIRST_MONDAY: i64 = 10_959 * DAY;
const FIRST_MONTH: i64 = 2000 * 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Width {
    /// A bucket begins whenever the clock reads a multiple, so an hour that repeats is two buckets.
    Microseconds(i64),
    Days(i64),
    Months(i64),
}

impl Width {
    pub fn of_unit(name: &str) -> Result<Width> {
        Ok(match name.to_ascii_lowercase().trim_end_matches('s') {
            "second" => Width::Microseconds(SECOND),
            "minute" => Width::Microseconds(MINUTE),
            "hour" => Width::Microseconds(HOUR),
            "day" => Width::Days(1),
            "week" => Width::Days(7),
            "month" => Width::Months(1),
            "quarter" => Width::Months(3),
            "year" => Width::Months(12),
            _ => {
                return Err(Fault::new(format!("'{}' is not a unit of time", excerpt(name.as_bytes())))
                    .hint("the units are: second, minute, hour, day, week, month, quarter, year"));
            }
        })
    }

    /// Of an interval in months or in microseconds. It must be positive, and at most a thousand years.
    pub fn new(months: i64, micros: i64) -> Option<Width> {
        match (months, micros) {
            (1..=12_000, 0) => Some(Width::Months(months)),
            (0, 1..) if micros > 365_250 * DAY => None,
            (0, 1..) if micros % DAY == 0 => Some(Width::Days(micros / DAY)),
            (0, 1..) => Some(Width::Microseconds(micros)),
            _ => None,
        }
    }
}

pub struct Buckets {
    width: Width,
    clock: Clock,
}

impl Buckets {
    pub fn new(width: Width, zone: &Zone) -> Buckets {
        Buckets { width, clock: Clock::new(zone) }
    }

    /// Those of a bound call of `date_trunc`, or of `time_bucket`, whose arguments are the time, the months and the microseconds.
    pub fn of_call(call: &Expr) -> Option<Buckets> {
        if call.is_call("date_trunc") {
            return Some(Buckets::new(Width::of_unit(call.args[0].as_text()?).ok()?, &call.zone));
        }
        let [_, months, micros] = &call.args[..] else { return None };
        let width = Width::new(months.as_int()?, micros.as_int()?).filter(|_| call.is_call("time_bucket"))?;
        Some(Buckets::new(width, &call.zone))
    }

    /// When the bucket that holds this instant begins.
    pub fn start(&self, instant: i64) -> i64 {
        let Width::Microseconds(width) = self.width else { return self.calendar_start(instant, 0) };
        let mut instant = time::clamped(instant);
        loop {
            let period = self.clock.period(instant);
            let start = instant - (instant + period.offset - FIRST_MONDAY).rem_euclid(width);
            if start >= period.start {
                return start;
            }
            // The clock was set since. If that skipped the multiple, the bucket began then.
            if start + period.offset > self.clock.reading(period.start - 1) {
                return period.start;
            }
            instant = period.start - 1;
        }
    }

    /// When the bucket after that one begins.
    pub fn end(&self, instant: i64) -> i64 {
        let Width::Microseconds(width) = self.width else { return self.calendar_start(instant, 1) };
        let mut instant = time::clamped(instant);
        loop {
            let period = self.clock.period(instant);
            let end = instant + width - (instant + period.offset - FIRST_MONDAY).rem_euclid(width);
            if end < period.end || self.start(period.end) == period.end {
                return end.min(period.end);
            }
            instant = period.end;
        }
    }

    /// The start of a bucket of days or months, `later` buckets on.
    fn calendar_start(&self, instant: i64, later: i64) -> i64 {
        let day = self.clock.reading(time::clamped(instant)).div_euclid(DAY);
        let first_day = match self.width {
            Width::Months(width) => {
                let (year, month, _) = time::civil(day);
                let month = i64::from(year * 12 + month - 1);
                time::first_of_month(month - (month - FIRST_MONTH).rem_euclid(width) + later * width)
            }
            Width::Days(width) => day - (day - FIRST_MONDAY / DAY).rem_euclid(width) + later * width,
            Width::Microseconds(_) => unreachable!("the caller has looked"),
        };
        self.clock.instant(first_day * DAY)
    }

    /// The start of each one's bucket.
    #[inline(never)]
    pub fn starts(&self, instants: &[i64]) -> Vec<i64> {
        if let (Width::Microseconds(width), true) = (self.width, self.clock.is_utc()) {
            let start = |&instant: &i64| instant.wrapping_sub(instant.wrapping_sub(FIRST_MONDAY).rem_euclid(width));
            return instants.iter().map(start).collect();
        }
        // In a log, many rows in turn are in one bucket.
        let (mut known, mut latest) = (0..0, 0);
        let start = |&instant: &i64| {
            if !known.contains(&instant) {
                // A clock that is set back over midnight goes through two days in turn.
                let period = self.clock.period(instant);
                latest = self.start(instant);
                known = latest.max(period.start)..self.end(instant).min(period.end);
            }
            latest
        };
        instants.iter().map(start).collect()
    }
}
