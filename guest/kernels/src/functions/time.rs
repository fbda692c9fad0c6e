//! Functions of times. They take a date as its midnight.

use super::{Function, Kernel, Signature, by_row, doc, kernel, map, takes, unary_kernel};
use crate::{
    Result,
    values::time::{self, DAY, HOUR, MINUTE, SECOND, civil},
};
use weir_spec::{Expr, Fault, Type};

macro_rules! part {
    ($name:literal, $about:literal, $example:literal, $part:expr) => {
        Function {
            doc: doc($name, concat!($name, "(time)"), $about, (concat!($name, "('2027-02-28 23:58:30')"), $example)),
            signature: |args| takes(args, &[Type::Timestamp], 0, Type::Int),
            prepare: |_| of_time($part),
        }
    };
}

pub const FUNCTIONS: &[Function] = &[
    part!("year", "The year.", "2027", |micros| civil(micros.div_euclid(DAY)).0.into()),
    part!("month", "The month, from 1 to 12.", "2", |micros| civil(micros.div_euclid(DAY)).1.into()),
    part!("day", "The day of the month.", "28", |micros| civil(micros.div_euclid(DAY)).2.into()),
    part!("hour", "The hour, from 0 to 23.", "23", |micros| micros.rem_euclid(DAY) / HOUR),
    part!("minute", "The minute.", "58", |micros| micros.rem_euclid(HOUR) / MINUTE),
    part!("second", "The whole second.", "30", |micros| micros.rem_euclid(MINUTE) / SECOND),
    part!("dayofweek", "From 1 for Sunday to 7 for Saturday.", "1", |micros| (micros.div_euclid(DAY) + 4)
        .rem_euclid(7)
        + 1),
    Function {
        doc: doc("to_date", "to_date(time)", "The date.", ("to_date('2027-02-28 23:58:30')", "2027-02-28")),
        signature: |args| takes(args, &[Type::Timestamp], 0, Type::Date),
        prepare: |_| of_time(|micros| micros.div_euclid(DAY)),
    },
    Function {
        doc: doc(
            "add microseconds",
            "time ± interval n second, minute, hour, day or week",
            "That much later or earlier. A date stays a date when whole days are added.",
            ("to_date('2027-02-28') + interval 1 day", "2027-03-01"),
        ),
        signature: time_and_count,
        prepare: |_| shift(|micros, by| time::checked(micros.checked_add(by)?)),
    },
    Function {
        doc: doc(
            "add months",
            "time ± interval n month or year",
            "The same day of another month, or that month's last.",
            ("to_date('2027-01-31') + interval 1 month", "2027-02-28"),
        ),
        signature: time_and_count,
        prepare: |_| shift(time::add_months),
    },
];

fn of_time(part: impl Fn(i64) -> i64 + 'static) -> Result<Kernel> {
    unary_kernel(move |times| Ok(map(times, &part)))
}

fn time_and_count(args: &[Expr]) -> Option<Signature> {
    takes(args, &[Type::Timestamp, Type::Long], 0, Type::Timestamp)
}

fn shift(add: impl Fn(i64, i64) -> Option<i64> + 'static) -> Result<Kernel> {
    kernel(move |args| {
        let (times, counts) = (args[0].as_slice(), args[1].as_slice());
        let beyond = || Fault::new("overflow: a time with an interval added is not within the years 1 to 9999");
        by_row(args, |row| add(times[row], counts[row]).map(Some).ok_or_else(beyond))
    })
}
