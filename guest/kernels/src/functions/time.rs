//! Functions of times, by the clocks of the call's zone. They take a date as its midnight.

use super::{Call, Function, Kernel, Signature, by_row, doc, kernel, map, takes, unary_kernel, unlisted};
use crate::{
    Result,
    column::Column,
    values::{
        buckets::{Buckets, Width},
        clock::Clock,
        time::{self, DAY, HOUR, MINUTE, SECOND, civil},
    },
};
use weir_spec::{Expr, Fault, Type};

macro_rules! part {
    ($name:literal, $about:literal, $example:literal, $part:expr) => {
        Function {
            doc: doc($name, concat!($name, "(time)"), $about, (concat!($name, "('2027-02-28 23:58:30')"), $example)),
            signature: |args| takes(args, &[Type::Timestamp], 0, Type::Int),
            prepare: |call| of_reading(call, $part),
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
        prepare: |call| of_reading(call, |micros| micros.div_euclid(DAY)),
    },
    Function {
        doc: doc(
            "date_trunc",
            "date_trunc('unit', time)",
            "The start of its second, minute, hour, day, week (Monday), month, quarter or year.",
            ("date_trunc('month', '2027-02-28 23:58:30')", "2027-02-01 00:00:00"),
        ),
        signature: |args| {
            takes(args, &[Type::String, Type::Timestamp], 0, Type::Timestamp).filter(|_| args[0].as_text().is_some())
        },
        prepare: |call| {
            bucket_starts(Buckets::new(Width::of_unit(call.constant_text(0).unwrap_or_default())?, &call.expr.zone), 1)
        },
    },
    Function {
        doc: doc(
            "time_bucket",
            "time_bucket(interval n unit, time)",
            "The start of its bucket. Buckets are counted from Monday 2000-01-03, or from that January.",
            ("time_bucket(interval 15 minute, '2027-02-28 23:58:30')", "2027-02-28 23:45:00"),
        ),
        // The planner puts the interval after the time, as months and microseconds.
        signature: |args| takes(args, &[Type::Timestamp, Type::Long, Type::Long], 0, Type::Timestamp),
        prepare: |call| bucket_starts(Buckets::of_call(call.expr).expect("the planner has checked the interval"), 0),
    },
    Function {
        doc: doc(
            "datediff",
            "datediff(end, start)",
            "The days from one date to the other. Times of day do not count.",
            ("datediff('2027-03-01', '2027-02-27 23:00:00')", "2"),
        ),
        signature: |args| takes(args, &[Type::Timestamp, Type::Timestamp], 0, Type::Long),
        prepare: |call| {
            let clocks = [(); 2].map(|()| Clock::new(&call.expr.zone));
            let day = move |side: usize, instant| clocks[side].reading(instant).div_euclid(DAY);
            kernel(move |args| Ok(super::zip(args, |end, start| day(0, end) - day(1, start))))
        },
    },
    Function {
        doc: doc(
            "unix_timestamp",
            "unix_timestamp(time)",
            "The whole seconds since 1970.",
            ("unix_timestamp('1970-01-02')", "86400"),
        ),
        signature: |args| takes(args, &[Type::Timestamp], 0, Type::Long),
        prepare: |_| unary_kernel(|times| Ok(map(times, |micros: i64| micros.div_euclid(SECOND)))),
    },
    Function {
        doc: doc(
            "from_unixtime",
            "from_unixtime(seconds)",
            "The timestamp that many seconds after the start of 1970.",
            ("from_unixtime(86400.5)", "1970-01-02 00:00:00.500000"),
        ),
        signature: |args| match args.first()?.ty {
            Type::Decimal { .. } => {
                Some(Signature { args: vec![Type::wide(6)], returns: Type::Timestamp }).filter(|_| args.len() == 1)
            }
            _ => [Type::Long, Type::Double].into_iter().find_map(|ty| takes(args, &[ty], 0, Type::Timestamp)),
        },
        prepare: |call| match call.arg_type(0) {
            Type::Long => from_seconds(|seconds: i64| seconds.checked_mul(SECOND)),
            Type::Double => {
                from_seconds(|seconds: f64| (!seconds.is_nan()).then_some((seconds * 1e6).round_ties_even() as i64))
            }
            _ => from_seconds(|micros: i128| micros.try_into().ok()),
        },
    },
    Function {
        doc: doc(
            "add microseconds",
            "time ± interval n second, minute or hour",
            "That much later or earlier.",
            ("'2027-02-28 23:58:30' + interval 5 minute", "2027-03-01 00:03:30"),
        ),
        signature: time_and_count,
        prepare: |call| shift(call, |_, micros, by| time::checked(micros.checked_add(by)?)),
    },
    Function {
        doc: doc(
            "add days",
            "time ± interval n day or week",
            "The same time of another day, even if the clocks change in between. A date stays a date.",
            ("to_date('2027-02-28') + interval 1 day", "2027-03-01"),
        ),
        signature: time_and_count,
        prepare: |call| shift(call, Clock::add_days),
    },
    Function {
        doc: doc(
            "add months",
            "time ± interval n month or year",
            "The same day of another month, or that month's last.",
            ("to_date('2027-01-31') + interval 1 month", "2027-02-28"),
        ),
        signature: time_and_count,
        prepare: |call| shift(call, Clock::add_months),
    },
    // For what is written out.
    unlisted("clock readings", |call| {
        let (clock, ty) = (Clock::new(&call.expr.zone), call.expr.ty.clone());
        Ok(Kernel { arity: 1, run: Box::new(move |args| Ok(clock.readings(&args[0], &ty))) })
    }),
];

fn of_reading(call: &Call, part: impl Fn(i64) -> i64 + 'static) -> Result<Kernel> {
    let clock = Clock::new(&call.expr.zone);
    unary_kernel(move |times| Ok(map(&clock.readings(times, &Type::Timestamp), &part)))
}

/// `time` is the place of that argument.
fn bucket_starts(buckets: Buckets, time: usize) -> Result<Kernel> {
    let starts = kernel(move |args| Ok(Column::of(buckets.starts(args[time].as_slice()), args[time].nulls.clone())))?;
    Ok(Kernel { arity: time + 1, ..starts })
}

fn from_seconds<T: crate::column::Scalar>(micros: impl Fn(T) -> Option<i64> + 'static) -> Result<Kernel> {
    kernel(move |args| {
        let counts = args[0].as_slice();
        let beyond = || {
            Fault::new("overflow: `from_unixtime` gives a time that is not within the years 1 to 9999")
                .hint("it takes seconds; divide milliseconds by 1000 first")
        };
        by_row(args, |row| micros(counts[row]).and_then(time::checked).map(Some).ok_or_else(beyond))
    })
}

fn time_and_count(args: &[Expr]) -> Option<Signature> {
    takes(args, &[Type::Timestamp, Type::Long], 0, Type::Timestamp)
}

fn shift(call: &Call, add: impl Fn(&Clock, i64, i64) -> Option<i64> + 'static) -> Result<Kernel> {
    let clock = Clock::new(&call.expr.zone);
    kernel(move |args| {
        let (times, counts) = (args[0].as_slice(), args[1].as_slice());
        let beyond = || Fault::new("overflow: a time with an interval added is not within the years 1 to 9999");
        by_row(args, |row| add(&clock, times[row], counts[row]).map(Some).ok_or_else(beyond))
    })
}
