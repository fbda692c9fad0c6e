//! Times in zones with awkward rules, against jiff.

use crate::support::Folder;
use jiff::{SignedDuration, Timestamp, ToSpan, ZonedDateTime, tz::TimeZoneDatabase};

/// Among them: clocks that change at midnight, by half an hour, by a whole day, and on dates that follow the moon.
const ZONES: [&str; 9] = [
    "UTC",
    "Europe/Berlin",
    "America/Sao_Paulo",
    "America/Havana",
    "Australia/Lord_Howe",
    "Asia/Kathmandu",
    "Pacific/Apia",
    "Africa/Casablanca",
    "America/St_Johns",
];
const PLAIN: &str = "%Y-%m-%d %H:%M:%S";

/// Instants around a sample of the zone's changes from 1990 on, and some others, up to the year 9000.
fn instants(zone: &str) -> Vec<ZonedDateTime> {
    let zone = TimeZoneDatabase::bundled().get(zone).unwrap();
    let start = Timestamp::from_second(631_152_000).unwrap();
    let changes = zone.following(start).map(|change| change.timestamp()).enumerate();
    let changes =
        changes.filter(|(at, _)| *at < 60 || at % 397 == 0 || (1010..1030).contains(at)).map(|(_, change)| change);
    let others = (0..50).map(|at| start + SignedDuration::from_secs(at * 4_400_000_777));
    let near = |at: Timestamp| {
        [-86_400, -3600, -1801, -1, 0, 1, 1799, 3600, 40_000].map(|by| at + SignedDuration::from_secs(by))
    };
    let all = changes.chain(others).filter(|at| at.as_second() < 221_000_000_000).flat_map(near);
    all.map(|at| at.to_zoned_datetime(zone.clone())).collect()
}

fn seconds(time: &ZonedDateTime) -> String {
    time.timestamp().as_second().to_string()
}

/// The latest instant at which the clock read a whole hour, or jumped over one.
fn hour_began(time: &ZonedDateTime) -> ZonedDateTime {
    let minute = SignedDuration::from_mins(1);
    let mut at = time - SignedDuration::from_secs(time.second().into());
    while at.minute() != 0 && !((&at - minute).hour() != at.hour() && (&at - minute).datetime() < at.datetime()) {
        at = &at - minute;
    }
    at
}

#[test]
fn readings_buckets_and_intervals_follow_the_zone() {
    type Answer = fn(&ZonedDateTime) -> String;
    let of_reading: Answer = |time| seconds(&time.datetime().to_zoned_datetime(time.time_zone().clone()).unwrap());
    let questions: [(&str, Answer); 11] = [
        ("t", |time| time.strftime(PLAIN).to_string()),
        ("hour(t) * 100 + minute(t)", |time| (i32::from(time.hour()) * 100 + i32::from(time.minute())).to_string()),
        ("to_date(t)", |time| time.date().to_string()),
        ("strftime(t, '%d/%b/%Y:%T')", |time| time.strftime("%d/%b/%Y:%T").to_string()),
        ("strftime(t, '%a %j %z')", |time| time.strftime("%a %j %z").to_string()),
        ("unix_timestamp(reading)", of_reading),
        ("unix_timestamp(strptime(stamp, '%d/%b/%Y:%H:%M:%S %z'))", seconds),
        ("unix_timestamp(date_trunc('hour', t))", |time| seconds(&hour_began(time))),
        ("unix_timestamp(date_trunc('day', t))", |time| seconds(&time.start_of_day().unwrap())),
        ("unix_timestamp(t + interval 1 day)", |time| seconds(&(time + 1.day()))),
        ("unix_timestamp(t - interval 5 month)", |time| seconds(&(time - 5.months()))),
    ];
    for zone in ZONES {
        let instants = instants(zone);
        let row = |time: &ZonedDateTime| {
            format!("{},{},{}\n", seconds(time), time.strftime(PLAIN), time.strftime("%d/%b/%Y:%H:%M:%S %z"))
        };
        let folder = Folder::new()
            .with("times.cols", "0, t, , timestamp('epoch')\n1, reading, , timestamp\n2, stamp, , string\n")
            .with("times.csv", instants.iter().map(row).collect::<String>());
        let list = questions.map(|(question, _)| question).join(", ");
        let outcome =
            folder.run(&format!("Set timezone = '{zone}'; ResetColumn 'times.cols'; Input 'times.csv'; Select {list}"));
        let lines: Vec<_> = outcome.printed().lines().skip(1).collect();
        assert_eq!(lines.len(), instants.len());
        for (line, time) in lines.into_iter().zip(&instants) {
            for (got, (question, answer)) in line.split(',').zip(questions) {
                assert_eq!(got, answer(time), "{question} at {time}");
            }
        }
    }
}
