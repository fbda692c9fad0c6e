//! Functions for the tests: every type in both directions, and every way in which a function is called.

use std::{
    collections::BTreeMap,
    net::{AddrParseError, IpAddr},
};
use weir_udf::{Date, Decimal, Json, Prepare, Record, Timestamp};

#[derive(Record)]
struct Everything<'a> {
    flag: Option<bool>,
    small: Option<i32>,
    large: Option<i64>,
    real: Option<f64>,
    exact: Option<Decimal<12, 2>>,
    text: Option<&'a str>,
    bytes: Option<&'a [u8]>,
    day: Option<Date>,
    at: Option<Timestamp>,
    any: Option<Json>,
    grid: Option<Vec<Option<Vec<Option<bool>>>>>,
    index: Option<BTreeMap<i32, Option<Vec<String>>>>,
}

#[weir_udf::scalar]
fn mirror(all: Everything<'_>) -> Everything<'_> {
    all
}

/// A value that is misread and then miswritten in the same way would pass through `mirror`, but not through this.
#[weir_udf::scalar]
fn nudged(all: Everything<'_>) -> Everything<'_> {
    Everything {
        flag: all.flag.map(|flag| !flag),
        small: all.small.map(|small| small / 2),
        large: all.large.map(|large| large / 2),
        real: all.real.map(|real| real / 2.0),
        exact: all.exact.map(|Decimal(cents)| Decimal(cents + 1)),
        text: all.text.map(|text| text.strip_prefix('é').unwrap_or(text)),
        bytes: all.bytes.map(|bytes| bytes.get(1..).unwrap_or_default()),
        day: all.day.map(|Date(days)| Date(days + 1)),
        at: all.at.map(|Timestamp(microseconds)| Timestamp(microseconds + 1000)),
        any: all.any.map(|any| Json::Array(vec![any])),
        grid: all.grid.map(|grid| grid.into_iter().rev().collect()),
        index: all.index.map(|index| index.into_iter().map(|(key, value)| (key + 1, value)).collect()),
    }
}

#[weir_udf::scalar]
fn negated(number: Decimal<38, 10>) -> Decimal<38, 10> {
    Decimal(-number.0)
}

#[weir_udf::scalar]
fn spelled(address: IpAddr) -> String {
    address.to_string()
}

#[weir_udf::scalar]
fn address(text: &str) -> Result<IpAddr, AddrParseError> {
    text.parse()
}

#[weir_udf::scalar]
fn total(numbers: Vec<i64>) -> i64 {
    numbers.iter().sum()
}

#[weir_udf::scalar]
fn or_else(number: Option<i32>, fallback: i32) -> i32 {
    number.unwrap_or(fallback)
}

#[weir_udf::scalar]
fn half(number: i64) -> Result<i64, String> {
    if number % 2 == 0 { Ok(number / 2) } else { Err(format!("{number} is odd")) }
}

#[weir_udf::scalar]
fn noisy(number: i64) -> i64 {
    eprintln!("saw {number}");
    number
}

struct Words(Vec<String>);

impl Prepare for Words {
    fn prepare(bytes: &[u8]) -> Result<Words, String> {
        weir_udf::log!("prepared");
        Ok(Words(String::from_utf8_lossy(bytes).lines().map(String::from).collect()))
    }
}

#[weir_udf::scalar]
fn listed(word: &str, #[prepared] words: &Words) -> bool {
    words.0.iter().any(|known| known == word)
}

#[derive(Record)]
struct Square {
    root: i64,
    square: i64,
}

#[weir_udf::table]
fn squares(count: i64) -> impl Iterator<Item = Square> {
    (1..=count).map(|root| Square { root, square: root * root })
}

#[derive(Default, Record)]
struct Weighted {
    sum: i64,
    seen: Vec<i64>,
}

#[weir_udf::aggregate]
impl Weighted {
    fn add(&mut self, value: i64, weight: Option<i64>) {
        self.merge(Weighted { sum: value * weight.unwrap_or(1), seen: vec![value] });
    }

    fn merge(&mut self, other: Self) {
        self.sum += other.sum;
        self.seen.extend(other.seen);
    }

    fn finish(mut self) -> Weighted {
        self.seen.sort_unstable();
        self.seen.truncate(3);
        self
    }
}

#[weir_udf::mapper]
fn by_remainder(number: i64, divisor: i64) -> Option<(i64, i64)> {
    Some((number.checked_rem(divisor)?, number))
}

struct Leaps {
    key: i64,
    least: i64,
    last: Option<i64>,
    count: i64,
}

/// Each value that is at least `least` above the one before, and then the number of values, negated.
#[weir_udf::reducer]
impl Leaps {
    fn start(key: i64, least: i64) -> Self {
        Leaps { key, least, last: None, count: 0 }
    }

    fn add(&mut self, value: i64) -> Result<Option<(i64, i64)>, &'static str> {
        self.count += 1;
        match self.last.replace(value) {
            Some(last) if value < last => Err("the values are not in order"),
            last => Ok(last.is_some_and(|last| value - last >= self.least).then_some((self.key, value))),
        }
    }

    fn finish(self) -> Option<(i64, i64)> {
        Some((self.key, -self.count))
    }
}
