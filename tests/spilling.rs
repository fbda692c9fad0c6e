//! Work that outgrows `memory_limit`, against answers worked out in plain Rust.

use crate::support::{Folder, Outcome, WEIR, repository, sorted_lines};
use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write as _,
    io::Write as _,
    process::Stdio,
};

const SMALL: &str = "memory_limit=1MiB";
/// More than one reducer's table holds.
const MANY: usize = 300_000;

/// Rows of a key out of `keys`, in no order, and the row's number.
fn rows(count: usize, keys: usize) -> impl Iterator<Item = (String, usize)> {
    (0..count).map(move |n| (format!("key{}", n * 7919 % keys), n))
}

fn csv(rows: impl IntoIterator<Item = (impl AsRef<str>, usize)>) -> String {
    rows.into_iter().fold("k,n\n".into(), |mut text, (key, n)| {
        writeln!(text, "{},{n}", key.as_ref()).unwrap();
        text
    })
}

fn run(folder: &Folder, query: &str, settings: &[&str]) -> Outcome {
    let (script, words) =
        (format!("LoadUdf '${{words}}'; Input 'in.csv'; {query}"), repository().join("examples/udf/words.wasm"));
    let mut command = folder.command(WEIR, &["run", "--stats", "-e", &script, "--param"]);
    Outcome::of(command.arg(format!("words={}", words.display())).args(settings.iter().flat_map(|&set| ["--set", set])))
}

fn has_spilled(outcome: &Outcome) -> bool {
    !outcome.stderr.contains("spilled   0 B")
}

/// What it prints under a limit so small that it spills, which must be just what it prints with room to spare.
#[track_caller]
fn spilled(input: String, query: &str, settings: &[&str]) -> String {
    let folder = Folder::new().with("in.csv", input);
    let small = run(&folder, query, &[settings, &[SMALL]].concat());
    let large = run(&folder, query, &[settings, &["memory_limit=4GiB"]].concat());
    assert!(small.printed() == large.printed(), "the result depends on the limit");
    assert!(has_spilled(&small), "{}", small.stderr);
    small.stdout
}

#[test]
fn more_groups_than_a_reducer_holds_are_divided() {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    rows(MANY * 3 / 2, MANY).for_each(|(key, n)| groups.entry(key).or_default().push(n));
    let line = |(key, all): (&String, &Vec<usize>)| {
        let longest = all.iter().map(usize::to_string).min_by_key(|text| (usize::MAX - text.len(), text.clone()));
        format!("{key},{},{},{}\n", all.len(), all.iter().sum::<usize>(), longest.unwrap())
    };
    let answer = groups.iter().map(line).fold("k,c,s,l\n".to_owned(), |text, line| text + &line);
    let query = "Process count(*) as c, sum(n) as s, longest(cast(n as string)) as l group by k";
    let printed = spilled(csv(rows(MANY * 3 / 2, MANY)), query, &["reducers=1"]);
    assert!(sorted_lines(&printed) == sorted_lines(&answer));
}

#[test]
fn distinct_values_of_one_key_are_counted() {
    let values = || (0..MANY * 2).map(|n| n * n % 1_000_003);
    let printed = spilled(csv(values().map(|n| ("hot", n))), "CountD n as d group by k", &["reducers=1"]);
    assert_eq!(printed, format!("k,d\nhot,{}\n", BTreeSet::from_iter(values()).len()));
}

#[test]
fn groups_with_large_states_are_divided() {
    let text = |n: usize| format!("{n:06}").repeat(1000);
    let input = csv((0..4000).map(|n| (text(n), n % 3500)));
    let printed = spilled(input, "Process substr(max(k), 1, 6) as most group by n order by n", &["reducers=1"]);
    let answer: String = (0..3500).map(|n| format!("{n},{:06}\n", if n < 500 { n + 3500 } else { n })).collect();
    assert!(printed == format!("n,most\n{answer}"));
}

#[test]
fn the_blocks_of_few_groups_are_compacted_as_they_pile_up() {
    let (count, keys) = (600_000, 2000);
    let padded = || rows(count, keys).map(|(key, n)| (format!("{key:_<40}"), n));
    let mut sums = BTreeMap::<_, usize>::new();
    padded().for_each(|(key, n)| *sums.entry(key).or_default() += n);
    let (folder, query) = (Folder::new().with("in.csv", csv(padded())), "Process sum(n) as n group by k order by k");
    // The blocks come to more than this limit leaves them, but never at one time.
    let outcome = run(&folder, query, &["split_size=64KiB", "reducers=4", "threads=1", "memory_limit=96MiB"]);
    assert!(outcome.printed() == csv(sums));
    assert!(!has_spilled(&outcome), "{}", outcome.stderr);
}

#[test]
fn a_sort_of_more_runs_than_one_merge_takes_is_stable() {
    let mut sorted: Vec<_> = rows(MANY * 2, 5000).collect();
    sorted.sort_by(|a, b| a.0.cmp(&b.0));
    let input = || csv(rows(MANY * 2, 5000));
    assert!(spilled(input(), "Select * order by k", &["split_size=32KiB"]) == csv(sorted.clone()));
    for limit in [1000, MANY] {
        let printed = spilled(input(), &format!("Select * order by k limit {limit}"), &["split_size=32KiB"]);
        assert!(printed == csv(sorted[..limit].to_vec()), "limit {limit}");
    }
}

#[test]
fn rows_larger_than_a_block_are_sorted() {
    let wide = || rows(200, 200).map(|(key, n)| (format!("{key:_<200}").repeat(1000), n));
    let sorted: BTreeSet<_> = wide().collect();
    assert!(spilled(csv(wide()), "Select * order by k", &["split_size=500KiB"]) == csv(sorted));
}

#[test]
fn a_reducer_is_given_every_pair() {
    let words = || rows(MANY * 2, 1000).map(|(key, n)| (if n % 2 == 0 { "hot".into() } else { key }, n));
    let mut counts = BTreeMap::<_, usize>::new();
    words().for_each(|(key, _)| *counts.entry(key).or_default() += 1);
    let query = "Select key as k, value as n from (MapReduce map count_words(k) reduce add_up) order by k";
    assert_eq!(spilled(csv(words()), query, &["split_size=24KiB", "reducers=1"]), csv(counts));
}

#[test]
fn a_scratch_folder_that_cannot_be_used_is_an_error_at_once() {
    let folder = Folder::new().with("in.csv", csv(rows(3, 3)));
    run(&folder, "Count *", &["scratch=absent"])
        .assert_ends(1, &["cannot write a scratch file in absent", "No such file"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_kill_leaves_no_scratch_file() {
    let folder = Folder::new();
    let scratch = folder.path().canonicalize().unwrap();
    let arguments = ["run", "-e", "Select * from '-' order by k", "--set", SMALL, "--set", "scratch=."];
    let mut child = folder.command(WEIR, &arguments).stdin(Stdio::piped()).spawn().unwrap();
    let (mut stdin, open_files) = (child.stdin.take().unwrap(), format!("/proc/{}/fd", child.id()));
    let is_scratch = |file: std::fs::DirEntry| {
        std::fs::read_link(file.path()).is_ok_and(|target| target.starts_with(&scratch))
            && std::fs::metadata(file.path()).is_ok_and(|metadata| metadata.len() > 0)
    };
    let input = csv(rows(10_000, 10_000));
    stdin.write_all(input.as_bytes()).unwrap();
    while !std::fs::read_dir(&open_files).unwrap().flatten().any(is_scratch) {
        stdin.write_all(input.split_once('\n').unwrap().1.as_bytes()).unwrap();
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(folder.names().is_empty());
}

/// More than one reducer sorts at once.
const CROWD: usize = 700_000;

#[test]
fn a_window_takes_a_partition_that_its_reducer_cannot_hold() {
    let input = csv((0..CROWD).map(|n| (if n % 10 == 0 { "cold" } else { "hot" }, n * 7919 % CROWD)));
    let (mut running, mut sum) = ([0; 2], 0);
    for n in 0..CROWD {
        running[usize::from(n % 10 == 0)] += n;
        sum += running[usize::from(n % 10 == 0)] % 1000;
    }
    let query = "Process sum(s % 1000) as s, max(all) as all from \
        (Select sum(n) over (partition by k order by n) as s, count(*) over (partition by k) as all)";
    assert_eq!(spilled(input, query, &["reducers=1"]), format!("s,all\n{sum},{}\n", CROWD / 10 * 9));
}

#[test]
fn both_sides_of_a_join_outgrow_the_limit() {
    let query = "Process count(*) as pairs, count(k) as left, sum(r.n) as s \
        full join (Select k, n where n % 3 > 0) as r on n = r.n + 9 and k != r.k";
    let is_right = |n: &usize| !n.is_multiple_of(3);
    let (unmatched, sum) = ((CROWD - 9..CROWD).filter(is_right).count(), (0..CROWD).filter(is_right).sum::<usize>());
    let answer = format!("pairs,left,s\n{},{CROWD},{sum}\n", CROWD + unmatched);
    assert_eq!(spilled(csv(rows(CROWD, 1000)), query, &["reducers=1"]), answer);
}

#[test]
fn a_right_side_that_only_looked_small_is_merged_if_it_can_be() {
    let folder = Folder::new().with("in.csv", csv(rows(2000, 2000)));
    let query =
        |on: &str| format!("Process sum(length(long)) as s join (Select n, lpad(k, 500, 'x') as long) as r on {on}");
    assert_eq!(run(&folder, &query("n = r.n"), &[SMALL]).printed(), "s\n1000000\n");
    let by_range = run(&folder, &query("n between r.n and r.n + 1"), &[SMALL]);
    assert!(by_range.stderr.contains("the right side of this join must fit in memory"), "{}", by_range.stderr);
}
