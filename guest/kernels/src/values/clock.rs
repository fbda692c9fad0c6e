//! What a zone's clocks read at an instant, and back. A reading is counted like an instant, as if it were in UTC.

use super::time::{self, DAY, HOUR, SECOND};
use crate::column::{Column, List, Values};
use std::{cell::Cell, rc::Rc};
use weir_spec::{Type, Zone, ZoneRules};

/// No zone has ever been this far from UTC.
const FARTHEST: i64 = 26 * HOUR;

/// The instants from `start` until `end`, during which a clock is `offset` ahead of UTC.
#[derive(Clone, Copy, Default)]
pub struct Period {
    pub start: i64,
    pub end: i64,
    pub offset: i64,
}

pub struct Clock {
    zone: Zone,
    /// The times in a log are near each other, so this is seldom looked up.
    latest: Cell<Period>,
}

impl Clock {
    pub fn new(zone: &Zone) -> Clock {
        Clock { zone: zone.clone(), latest: Cell::default() }
    }

    pub fn is_utc(&self) -> bool {
        self.zone.is_utc()
    }

    #[inline(always)]
    pub fn period(&self, instant: i64) -> Period {
        let latest = self.latest.get();
        if (latest.start <= instant) & (instant < latest.end) { latest } else { self.look_up(instant) }
    }

    #[inline(never)]
    fn look_up(&self, instant: i64) -> Period {
        let mut period = Period { start: i64::MIN, end: i64::MAX, offset: 0 };
        if let Some(ZoneRules { changes, offsets, .. }) = self.zone.rules() {
            // What lies beyond the calendar, as the value under a NULL may, is in some period.
            let second = time::clamped(instant).div_euclid(SECOND);
            let repeats = changes.last().is_some_and(|&last| last > ZoneRules::REPEATS_FROM);
            let cycles = if repeats { (second - ZoneRules::REPEATS_FROM).max(0) / ZoneRules::CYCLE } else { 0 };
            let skipped = cycles * ZoneRules::CYCLE;
            let at = changes.partition_point(|&change| change <= second - skipped);
            let instant_of = |change: i64| (change + skipped) * SECOND;
            period.offset = i64::from(offsets[at]) * SECOND;
            period.start = at.checked_sub(1).map_or(i64::MIN, |before| instant_of(changes[before]));
            period.end = match changes.get(at) {
                Some(&change) => instant_of(change),
                None if repeats => {
                    instant_of(changes[changes.partition_point(|&at| at < ZoneRules::REPEATS_FROM)] + ZoneRules::CYCLE)
                }
                None => i64::MAX,
            };
        }
        self.latest.set(period);
        period
    }

    #[inline(always)]
    pub fn reading(&self, instant: i64) -> i64 {
        instant.wrapping_add(self.period(instant).offset)
    }

    /// Of a reading that comes twice, the earlier. One that is skipped is taken by the clock as it was before.
    #[inline(always)]
    pub fn instant(&self, reading: i64) -> i64 {
        let reading = time::clamped(reading);
        let mut period = self.period(reading - FARTHEST);
        while reading - period.offset >= period.end {
            let next = self.period(period.end);
            if reading - next.offset < next.start {
                break;
            }
            period = next;
        }
        reading - period.offset
    }

    /// The same time of day, so many days on.
    pub fn add_days(&self, instant: i64, days: i64) -> Option<i64> {
        self.moved(instant, |reading| time::checked(reading.checked_add(days.checked_mul(DAY)?)?))
    }

    pub fn add_months(&self, instant: i64, months: i64) -> Option<i64> {
        self.moved(instant, |reading| time::add_months(reading, months))
    }

    fn moved(&self, instant: i64, move_reading: impl Fn(i64) -> Option<i64>) -> Option<i64> {
        let reading = self.reading(instant);
        // Adding nothing must not lead from the second of two hours to the first.
        move_reading(reading).map(|moved| if moved == reading { instant } else { self.instant(moved) })
    }

    /// The column with a reading in place of each timestamp, at any depth.
    pub fn readings(&self, column: &Rc<Column>, ty: &Type) -> Rc<Column> {
        let values = match &column.values {
            _ if self.is_utc() || !ty.holds(&Type::Timestamp) => return column.clone(),
            Values::List(List { offsets, items }) => {
                Values::List(List { offsets: offsets.clone(), items: self.readings(items, &ty.item()) })
            }
            Values::Struct { rows, fields } => Values::Struct {
                rows: *rows,
                fields: fields.iter().zip(ty.children()).map(|(field, ty)| self.readings(field, ty)).collect(),
            },
            _ => Values::Int(column.as_slice().iter().map(|&instant| self.reading(instant)).collect()),
        };
        Rc::new(Column { values, nulls: column.nulls.clone() })
    }
}
