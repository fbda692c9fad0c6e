//! Searches against the `regex` crate alone.

use proptest::{collection::vec, prelude::*, sample::select};
use weir_kernels::{
    column::TextsBuilder,
    search::{Haystack, Searcher},
    values::text::Text,
};

fn pattern() -> impl Strategy<Value = String> {
    let atoms = r"a b ab / . \d \w \W [ab] [^a] [^/] ^ $ \b \B é (?i:B) (?m:$) (?s:.) aaaaaaaaab (?:)";
    let repeats = select(vec!["*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}", "{0,2}?", "{17,}"]);
    select(atoms.split(' ').collect::<Vec<_>>()).prop_map(String::from).prop_recursive(4, 16, 4, move |inner| {
        prop_oneof![
            3 => vec(inner.clone(), 2..5).prop_map(|parts| parts.concat()),
            3 => (inner.clone(), repeats.clone()).prop_map(|(part, repeat)| format!("(?:{part}){repeat}")),
            1 => vec(inner.clone(), 2..4).prop_map(|choices| format!("(?:{})", choices.join("|"))),
            2 => inner.prop_map(|part| format!("({part})")),
        ]
    })
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 1500, ..crate::seeded() })]

    #[test]
    fn every_match_and_group_is_as_the_regex_crate_finds_it(
        pattern in pattern(),
        texts in vec(prop_oneof!["[ab/1 \n]{0,8}", "(a{1,20}|b|/|1){0,8}", "[abé]{0,5}"], 12),
    ) {
        let (Ok(regex), mut builder) = (regex::Regex::new(&pattern), TextsBuilder::default()) else { return Ok(()) };
        texts.iter().for_each(|text| builder.push(text.as_bytes()));
        let (column, mut searcher) = (builder.finish(), Searcher::new(&pattern).unwrap());
        for (row, text) in texts.iter().enumerate() {
            for from in [0, 1, text.len()].into_iter().filter(|&from| text.is_char_boundary(from)) {
                let is_found = searcher.find(&mut Haystack::new(Text::at(&column, row)), from, true);
                let got = is_found.then(|| (0..searcher.groups()).map(|group| searcher.taken(group)).collect::<Vec<_>>());
                let wanted = regex.captures_at(text, from).map(|groups| {
                    groups.iter().map(|group| group.map_or(0..0, |group| group.range())).collect::<Vec<_>>()
                });
                prop_assert_eq!(got, wanted, "{:?} from {}", text, from);
            }
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn all_the_runs_of_a_set_are_as_the_regex_crate_finds_them(
        pattern in select(vec![r"\d+", "[^/]+", "a+"]),
        texts in vec("(a{1,70}|1{1,3}|/){0,6}é?", 8),
    ) {
        let mut builder = TextsBuilder::default();
        texts.iter().for_each(|text| builder.push(text.as_bytes()));
        let (column, mut searcher) = (builder.finish(), Searcher::new(pattern).unwrap());
        let regex = regex::Regex::new(pattern).unwrap();
        for (row, text) in texts.iter().enumerate() {
            let mut got = Vec::new();
            let note = |searcher: &Searcher| {
                got.push(searcher.taken(0));
                Ok(())
            };
            searcher.each(Text::at(&column, row), false, note).unwrap();
            prop_assert_eq!(got, regex.find_iter(text).map(|found| found.range()).collect::<Vec<_>>(), "{}", text);
        }
    }
}

#[test]
fn a_pattern_that_would_backtrack_for_ever_is_answered() {
    let mut texts = TextsBuilder::default();
    texts.push(&[b'a'; 100_000]);
    let texts = texts.finish();
    for pattern in ["^(a+)+b", "(a|aa)*c", "a*a*a*a*a*b", "a+b"] {
        assert!(!Searcher::new(pattern).unwrap().is_match(Text::at(&texts, 0)), "{pattern}");
    }
}
