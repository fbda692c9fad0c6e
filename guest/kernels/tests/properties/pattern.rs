//! Lines divided by a random pattern, against the `regex` crate by itself.

use proptest::{collection::vec, prelude::*, sample::select, test_runner::Config};
use regex::Regex;
use weir_kernels::{column::padded, delimited::Reader, read::Records};
use weir_spec::{Dialect, TextLayout, Type};

/// Each `(` that is not followed by `?` stands for a named group.
fn part() -> impl Strategy<Value = String> {
    let atoms = r"a b ab = \x20 . \S \w \d [ab] [^a] [^=] (?i:A) é \b \B ^ $ aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa";
    let counts = || select(vec!["", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}", "{2,}", "{0,2}?"]);
    let atom =
        (select(Vec::from_iter(atoms.split(' '))), counts()).prop_map(|(atom, count)| format!("(?:{atom}){count}"));
    atom.prop_recursive(3, 12, 3, move |part| {
        (select(vec!["(", "(", "(?:"]), vec(part, 1..4), select(vec!["", "", "|"]), counts())
            .prop_map(|(open, parts, between, count)| format!("{open}{}){count}", parts.join(between)))
    })
}

fn named(pattern: &str) -> String {
    let name = |(at, rest): (usize, &str)| {
        if rest.starts_with('?') { format!("({rest}") } else { format!("(?P<g{at}>{rest}") }
    };
    pattern.split('(').skip(1).enumerate().map(name).collect()
}

fn divided(pattern: &str, lines: &[String], groups: usize) -> Vec<Vec<String>> {
    let dialect = Dialect { delimiter: "\n".into(), quote: None, ..Dialect::default() };
    let layout = TextLayout { dialect, width: 1, pattern: Some(pattern.into()), ..TextLayout::default() };
    let mut reader = Reader::new(layout).unwrap();
    let (records, _) = reader.read(padded(lines.join("\n").as_bytes()), usize::MAX, true);
    let columns: Vec<_> = (0..groups).map(|group| records.cells(group, None, &Type::String).0).collect();
    (0..records.rows()).map(|row| columns.iter().map(|column| column.str(row).into()).collect()).collect()
}

proptest! {
    #![proptest_config(Config { cases: 1000, ..crate::seeded() })]

    #[test]
    fn the_groups_are_those_of_the_regex_crate(
        parts in vec(part(), 1..4),
        lines in vec("[ab=1][aab =1]{0,6}|a{30,40}[ab= ]{0,40}|[aé][abé ]{0,5}", 1..20),
    ) {
        let pattern = named(&format!("({})", parts.concat()));
        let regex = Regex::new(&pattern).unwrap();
        let names: Vec<_> = regex.capture_names().flatten().collect();
        let groups = |line: &String| {
            let found = regex.captures(line)?;
            Some(names.iter().map(|name| found.name(name).map_or("", |group| group.as_str()).to_owned()).collect())
        };
        let expected: Vec<Vec<_>> = lines.iter().filter_map(groups).collect();
        prop_assert_eq!(divided(&pattern, &lines, names.len()), expected, "{}", pattern);
    }
}

#[test]
fn a_pattern_with_countless_ways_to_fail_still_ends() {
    let lines = ["a".repeat(5000), "a".repeat(5000) + "c"];
    assert_eq!(divided("^(?:a+a+)+b|(?P<last>c)", &lines, 1), [["c"]]);
}
