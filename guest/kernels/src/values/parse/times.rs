//! Dates and timestamps from text, in any spelling and zone.

use super::{FirstPass, Mode, Parsed, Parser, Rest, each};
use crate::{
    column::{Span, Texts, Values},
    values::{
        clock::Clock,
        decimal,
        digits::{self, Months, UNSURE},
        time,
        time_layout::TimeLayout,
    },
};
use weir_spec::{Spelling, Type};

impl Parser<'_> {
    pub(super) fn times(&self, rest: Rest) -> Parsed {
        let (texts, unsure) = (rest.texts, |_: &[u8], _| UNSURE);
        let (mut column, misfits) = match self.format {
            Some(format) => {
                rest.settle(formatted_times(texts, format), unsure, |text| time::parse_with_format(text, format))
            }
            None if *self.ty == Type::Date && self.mode != Mode::Cast => {
                return rest.settle(each(texts, with_months(Months::date)), unsure, time::parse_date);
            }
            None => rest.settle(each(texts, with_months(Months::timestamp)), unsure, time::parse_timestamp),
        };
        let Values::Int(times) = &mut column.values else { unreachable!("times are read as integers") };
        self.place_in_zone(times, texts);
        (column, misfits)
    }

    /// Makes instants, or dates, of times that were read as if they were in UTC.
    #[inline(never)]
    fn place_in_zone(&self, times: &mut [i64], texts: &Texts) {
        let (clock, is_date) = (Clock::new(self.zone), *self.ty == Type::Date);
        if !clock.is_utc() {
            let of_format = self.format.map(|format| time::has_offset(b"", Some(format)));
            for (row, time) in times.iter_mut().enumerate() {
                match (of_format.unwrap_or_else(|| time::has_offset(texts.get(row), None)), is_date) {
                    (false, false) => *time = clock.instant(*time),
                    (true, true) => *time = clock.reading(*time),
                    _ => {}
                }
            }
        }
        if is_date {
            times.iter_mut().for_each(|time| *time = time.div_euclid(time::DAY));
        }
    }
}

fn with_months(read: impl Fn(&mut Months, &[u8], Span) -> i64) -> impl FnMut(&[u8], Span) -> i64 {
    let mut months = Months::default();
    move |bytes, span| read(&mut months, bytes, span)
}

fn formatted_times(texts: &Texts, format: &Spelling) -> FirstPass<i64> {
    let layout = if let Spelling::Pattern(pattern) = format { TimeLayout::new(pattern) } else { None };
    match (layout.filter(TimeLayout::can_read), format) {
        (Some(layout), _) => each(texts, |bytes, span| layout.read(bytes, span)),
        (None, &Spelling::Epoch { digits: unit @ ..=6 }) => each(texts, |bytes, span| {
            let (negative, digits, places) = digits::fraction(bytes, span);
            let scale = decimal::POWERS_OF_TEN[..=6].get(usize::from(6 - unit).wrapping_sub(places));
            let micros = scale
                .filter(|_| !negative && digits != UNSURE)
                .and_then(|&scale| decimal::multiply(digits.into(), scale));
            micros.and_then(|micros| time::checked(micros.try_into().ok()?)).unwrap_or(UNSURE)
        }),
        _ => (vec![UNSURE; texts.spans.len()], true),
    }
}
