//! One function of each kind.

use std::cmp::Reverse;
use weir_udf::{Json, Record, json};

/// The two texts as a JSON array.
#[weir_udf::scalar]
fn to_array(first: &str, second: &str) -> Json {
    json!([first, second])
}

/// The words between white space.
#[weir_udf::table]
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace()
}

#[derive(Default, Record)]
struct Longest {
    best: Option<String>,
}

/// The text with the most characters, and the least of those.
#[weir_udf::aggregate]
impl Longest {
    fn add(&mut self, text: &str) {
        let rank = |text| (str::chars(text).count(), Reverse(text));
        if self.best.as_deref().is_none_or(|best| rank(text) > rank(best)) {
            self.best = Some(text.into());
        }
    }

    fn merge(&mut self, other: Self) {
        other.best.inspect(|text| self.add(text));
    }

    fn finish(self) -> Option<String> {
        self.best
    }
}

/// Each word, with a count of one.
#[weir_udf::mapper]
fn count_words(text: &str) -> impl Iterator<Item = (&str, i64)> {
    tokens(text).map(|word| (word, 1))
}

struct AddUp {
    key: String,
    total: i64,
}

/// Each key with the sum of its values. It gives what it takes, so it can also combine.
#[weir_udf::reducer]
impl AddUp {
    fn start(key: String) -> Self {
        AddUp { key, total: 0 }
    }

    fn add(&mut self, value: i64) {
        self.total += value;
    }

    fn finish(self) -> [(String, i64); 1] {
        [(self.key, self.total)]
    }
}

#[test]
fn the_longest_goes_by_characters_and_then_by_order() {
    let mut longest = Longest::default();
    ["流量", "web", "dns", "im"].into_iter().for_each(|text| longest.add(text));
    assert_eq!(longest.finish().as_deref(), Some("dns"));
}

#[test]
fn words_are_counted_one_by_one() {
    assert_eq!(count_words(" a  b a").collect::<Vec<_>>(), [("a", 1), ("b", 1), ("a", 1)]);
}
