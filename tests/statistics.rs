//! Percentiles, variances, sketches and collections against plain Rust, however the work is divided.

use crate::support::Folder;
use proptest::{collection::vec, option, prelude::*, test_runner::RngSeed};
use std::collections::BTreeMap;

/// A group, a value and a name.
type Row = (u32, Option<i32>, String);

fn ask(rows: &[Row], query: &str, settings: &[String]) -> Vec<Vec<String>> {
    let line = |(group, value, name): &Row| {
        format!("{group},{},{name}\n", value.map(|value| value.to_string()).unwrap_or_default())
    };
    let folder = Folder::new()
        .with("rows.cols", "0, g, , long\n1, x, , long\n2, name, , string\n")
        .with("rows.csv", rows.iter().map(line).collect::<String>());
    let script = format!("ResetColumn 'rows.cols'; Input 'rows.csv' with (delimiter = ','); {query} tofile 'out.tsv'");
    folder.run_with(&script, settings).printed();
    folder.read("out.tsv").lines().skip(1).map(|line| line.split('\t').map(String::from).collect()).collect()
}

fn division(split_size: usize, reducers: usize) -> [String; 2] {
    [format!("split_size={split_size}"), format!("reducers={reducers}")]
}

fn assert_near(got: &str, wanted: Option<f64>, tolerance: f64) {
    let is_near = |(got, wanted): (f64, f64)| (got - wanted).abs() <= tolerance * wanted.abs().max(1.0);
    let got = got.parse().ok();
    assert!(got.zip(wanted).map_or(got == wanted, is_near), "{got:?} is not {wanted:?}");
}

fn assert_statistics(rows: &[Row], percent: usize, settings: &[String]) {
    let fraction = percent as f64 / 100.0;
    let query = format!(
        "Process percentile(x, {fraction}), percentile_disc(x, {fraction}), approx_percentile(x, {fraction}), variance(x + 1e12),
        min_by(name, x), max_by(name, x), collect_list(x), collect_set(x) group by g order by g"
    );
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (group, value, name) in rows {
        groups.entry(group).or_default().extend(value.map(|value| (i64::from(value), &name[..])));
    }
    let results = ask(rows, &query, settings);
    assert_eq!(results.len(), groups.len());
    for (got, mut pairs) in results.iter().zip(groups.into_values()) {
        pairs.sort();
        let (mut values, count): (Vec<_>, _) = (pairs.iter().map(|pair| pair.0).collect(), pairs.len());
        let at = |place: usize| values.get(place).map(|&value| value as f64);
        let place = count.saturating_sub(1) * percent;
        let share = (place % 100) as f64 / 100.0;
        let interpolated = at(place / 100).zip(at(place.div_ceil(100))).map(|(low, high)| low + (high - low) * share);
        let discrete = at((count * percent).div_ceil(100).saturating_sub(1));
        let (n, sum) = (count as i128, values.iter().map(|&value| i128::from(value)).sum::<i128>());
        let squares: i128 = values.iter().map(|&value| i128::from(value).pow(2)).sum();
        assert_near(&got[1], interpolated, 1e-12);
        assert_near(&got[2], discrete, 0.0);
        assert_near(&got[3], discrete, 0.004);
        assert_near(&got[4], (count > 1).then(|| (n * squares - sum * sum) as f64 / (n * (n - 1)) as f64), 1e-3);
        let name_of = |value: Option<&i64>| pairs.iter().find(|pair| Some(&pair.0) == value).map_or("", |pair| pair.1);
        assert_eq!([&got[5], &got[6]], [name_of(values.first()), name_of(values.last())]);
        assert_eq!(got[7], format!("{values:?}").replace(' ', ""));
        values.dedup();
        assert_eq!(got[8], format!("{values:?}").replace(' ', ""));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        max_shrink_iters: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_division_of_the_work_changes_a_statistic(
        rows in vec((prop_oneof![Just(0), 0..20u32], option::weighted(0.8, prop_oneof![-3..4, any::<i32>()]), "[a-c]{1,40}"), 1..400),
        percent in 0..=100usize,
        split_size in 50..4000usize,
        reducers in 1..6usize,
    ) {
        assert_statistics(&rows, percent, &division(split_size, reducers));
    }
}

#[test]
fn statistics_are_right_with_too_many_groups_to_combine_and_one_that_keeps_improving() {
    let row =
        |at: u32| (if at.is_multiple_of(4) { 0 } else { at * 7919 % 70_000 }, Some(at as i32 / 3), format!("n{at}"));
    assert_statistics(&(0..120_000).map(row).collect::<Vec<_>>(), 95, &division(64 << 20, 2));
}

#[test]
fn statistics_are_right_when_values_repeat_enough_to_be_counted() {
    let row = |at: u32| (at % 2, Some((at * 7919 % if at < 50_000 { 61 } else { 5003 }) as i32 - 30), "n".to_owned());
    let rows: Vec<_> = (0..80_000).map(row).collect();
    for (percent, split_size) in [(50, 64 << 20), (99, 20_000), (0, 150_000)] {
        assert_statistics(&rows, percent, &division(split_size, 2));
    }
}

#[test]
fn a_sketch_is_close_at_every_size_and_the_same_however_it_was_merged() {
    let sizes = [1, 2, 10, 100, 255, 256, 257, 1000, 4000, 12_000, 100_000];
    let of_size =
        |size: u32| (0..size + size / 2).map(move |at| (size, Some((at % size) as i32), format!("user-{}", at % size)));
    let rows: Vec<_> = sizes.into_iter().flat_map(of_size).collect();
    let query = "Process approx_count_distinct(x), approx_count_distinct(name) group by g order by g";
    let results = ask(&rows, query, &division(64 << 20, 1));
    assert_eq!((results.len(), &results), (sizes.len(), &ask(&rows, query, &division(3000, 3))));
    for (got, size) in results.iter().zip(sizes) {
        got[1..].iter().for_each(|estimate| assert_near(estimate, Some(size.into()), 0.05));
    }
}
