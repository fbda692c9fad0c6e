//! Results against answers worked out in plain Rust, however the work is divided.

use crate::support::{Folder, numbers, sorted_lines};
use proptest::{collection::vec, option, prelude::*, sample::select, test_runner::RngSeed};
use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

#[derive(Clone, Debug)]
struct Row {
    key: Option<String>,
    value: Option<i64>,
}

const LAYOUT: &str = "0, id, , long\n1, key, , string\n2, value, , long\n";

fn text(text: &Option<String>) -> String {
    match text {
        Some(text) if text.is_empty() || text.contains([',', '"', '\n', '\r']) => {
            format!("\"{}\"", text.replace('"', "\"\""))
        }
        text => text.clone().unwrap_or_default(),
    }
}

fn number(number: Option<impl ToString>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}

fn lines<'a>(rows: impl IntoIterator<Item = (usize, &'a Row)>) -> String {
    rows.into_iter().map(|(id, row)| format!("{id},{},{}\n", text(&row.key), number(row.value))).collect()
}

fn nulls_last<T>(value: Option<T>) -> (bool, Option<T>) {
    (value.is_none(), value)
}

/// A query, and its rows without the header.
type Question = (String, String);

fn groups(rows: &[Row]) -> Question {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    rows.iter().for_each(|row| groups.entry(nulls_last(row.key.clone())).or_default().push(row.value));
    let line = |((_, key), all): (&(bool, Option<String>), &Vec<Option<i64>>)| {
        let values = || all.iter().flatten().copied();
        let sum = number(values().map(i128::from).reduce(|a, b| a + b));
        let (min, max, distinct) =
            (number(values().min()), number(values().max()), BTreeSet::from_iter(values()).len());
        format!("{},{},{},{sum},{min},{max},{distinct}\n", text(key), all.len(), values().count())
    };
    let list = "count(*), count(value), sum(value), min(value), max(value), count(distinct value)";
    (format!("Process {list} group by key order by key"), groups.iter().map(line).collect())
}

fn distinct_pairs(rows: &[Row]) -> Question {
    let pairs: BTreeSet<_> = rows.iter().map(|row| (nulls_last(row.value), nulls_last(row.key.clone()))).collect();
    let answer = pairs.iter().map(|((_, value), (_, key))| format!("{},{}\n", number(*value), text(key)));
    ("Select distinct value, key order by 1, 2".into(), answer.collect())
}

fn distinct_count(rows: &[Row]) -> Question {
    let pairs: BTreeSet<_> = rows.iter().filter_map(|row| row.key.as_ref().zip(row.value)).collect();
    ("CountD key, value".into(), format!("{}\n", pairs.len()))
}

/// Rust's sort is stable, as QL's is.
fn sorted(rows: &[Row]) -> Question {
    let mut rows: Vec<_> = rows.iter().enumerate().collect();
    rows.sort_by_key(|(_, row)| nulls_last(row.key.as_ref()));
    ("Select * order by key".into(), lines(rows))
}

fn top(rows: &[Row], limit: usize) -> Question {
    let mut rows: Vec<_> = rows.iter().enumerate().collect();
    rows.sort_by_key(|(_, row)| (nulls_last(row.value.map(Reverse)), row.key.as_ref()));
    (format!("Select * order by value desc, key nulls first limit {limit}"), lines(rows.into_iter().take(limit)))
}

fn filtered(rows: &[Row], limit: usize) -> Question {
    let kept = rows.iter().enumerate().filter(|(_, row)| row.value.is_some_and(|value| value >= 0));
    (format!("Select * where value >= 0 limit {limit}"), lines(kept.take(limit)))
}

fn copied(rows: &[Row]) -> Question {
    ("Select *".into(), lines(rows.iter().enumerate()))
}

/// Asks all the questions in one script, so that they share a scan.
fn assert_answers(rows: &[Row], questions: &[Question], settings: &[String]) {
    let folder = Folder::new().with("rows.cols", LAYOUT).with("rows.csv", format!("id,key,value\n{}", copied(rows).1));
    let start = "ResetColumn 'rows.cols'; Input 'rows.csv' with (delimiter = ','); Output '.' with (header = false)";
    let script = questions.iter().fold(start.to_owned(), |script, (query, _)| script + "\n" + query);
    folder.run_with(&script, settings).printed();
    for (number, (query, answer)) in (1..).zip(questions) {
        let result = folder.read(&format!("result-{number}.csv"));
        let difference = result.lines().zip(answer.lines()).find(|(got, wanted)| got != wanted);
        assert!(result == *answer, "{query} with {settings:?}: the first (got, wanted) to differ is {difference:?}");
    }
}

fn division(split_size: usize, threads: usize, reducers: usize) -> Vec<String> {
    vec![format!("split_size={split_size}"), format!("threads={threads}"), format!("reducers={reducers}")]
}

fn any_row() -> impl Strategy<Value = Row> {
    let key = prop_oneof![
        4 => "[abé]{0,2}",
        2 => "[a,\"\n流]{1,6}",
        // Alike until past the length at which keys are kept inline.
        2 => (select(vec![7, 8, 15, 16, 31, 300]), "[ab]{0,2}").prop_map(|(len, end)| "k".repeat(len) + &end),
        // A split that begins in here sees what looks like records, perhaps more than it samples.
        1 => (1..45usize).prop_map(|times| "\n7,forged,7".repeat(times) + "\n"),
    ];
    let value = prop_oneof![3 => -3..4i64, 1 => any::<i64>(), 1 => select(vec![i64::MIN, i64::MAX])];
    (option::weighted(0.9, key), option::weighted(0.8, value)).prop_map(|(key, value)| Row { key, value })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        max_shrink_iters: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_division_of_the_work_changes_a_result(
        rows in vec(any_row(), 0..300),
        limit in 0..40usize,
        split_size in prop_oneof![8..64usize, 64..4000usize],
        threads in 1..5usize,
        reducers in 1..12usize,
    ) {
        let questions = [
            groups(&rows),
            distinct_pairs(&rows),
            distinct_count(&rows),
            sorted(&rows),
            top(&rows, limit),
            filtered(&rows, limit),
            copied(&rows),
        ];
        assert_answers(&rows, &questions, &division(split_size, threads, reducers));
    }
}

/// Visits the numbers below `count` in a scattered order, as long as `count` is no multiple of the prime.
fn scattered(at: usize, count: usize) -> usize {
    at * 7919 % count
}

#[test]
fn groups_are_right_when_there_are_too_many_keys_to_combine() {
    const KEYS: usize = 110_000;
    let row = |at| Row { key: Some(format!("user-{}", scattered(at, KEYS))), value: Some(at as i64 % 1000 - 500) };
    let rows: Vec<_> = (0..150_000).map(row).collect();
    let questions = [groups(&rows), distinct_count(&rows)];
    assert_eq!(questions[0].1.lines().count(), KEYS);
    for settings in [division(64 << 20, 1, 1), division(200_000, 3, 5)] {
        assert_answers(&rows, &questions, &settings);
    }
}

#[test]
fn a_large_sort_keeps_the_rows_of_a_hot_key_in_input_order() {
    let row = |at| {
        let key = if at % 5 < 3 { "5-hot".into() } else { scattered(at, 50_000).to_string() };
        Row { key: (at % 101 != 7).then_some(key), value: Some(scattered(at, 1000) as i64) }
    };
    let rows: Vec<_> = (0..150_000).map(row).collect();
    let questions = [sorted(&rows), top(&rows, 5000)];
    for settings in [Vec::new(), division(100_000, 3, 8)] {
        assert_answers(&rows, &questions, &settings);
    }
}

#[test]
fn each_group_is_in_one_part_of_a_folder() {
    let folder = Folder::new().with("n.csv", numbers(1000));
    let script = "Count * from 'n.csv' group by n % 50 tofile 'out/' with (header = false)";
    folder.run_with(script, &division(500, 2, 4)).printed();
    let parts: Vec<_> = folder.read("out/_SUCCESS").lines().map(|part| folder.read(&format!("out/{part}"))).collect();
    let answer: String = (0..50).map(|key| format!("{key},20\n")).collect();
    assert_eq!((parts.len(), sorted_lines(&parts.concat())), (4, sorted_lines(&answer)));
}

#[test]
fn a_large_file_is_replaced_whole() {
    let rows = numbers(700_000);
    let folder = Folder::new().with("in.csv", &rows).with("out.csv", vec![b'x'; 20 << 20]);
    assert_eq!(folder.run("Select * from 'in.csv' tofile 'out.csv'").printed(), "");
    assert!(folder.read("out.csv") == rows);
    assert_eq!(folder.names(), ["in.csv", "out.csv"]);
}
