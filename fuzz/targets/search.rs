//! Searches: a pattern, then a text on each line. Every match and group must be as the `regex` crate finds it.

#![no_main]

use regex::{Regex, RegexBuilder};
use std::ops::Range;
use weir_fuzz::{columns::texts, first_line};
use weir_kernels::{search::Searcher, values::text::Text};

/// A larger one takes long to build, and is left to the crate anyway.
const LARGEST_REGEX: usize = 1 << 18;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((pattern, Ok(lines))) = first_line(data).map(|(line, rest)| (line, str::from_utf8(rest))) else { return };
    let Ok(regex) = RegexBuilder::new(pattern).size_limit(LARGEST_REGEX).build() else { return };
    let (texts, mut searcher) = (texts(lines.split('\n').chain([lines])), Searcher::new(pattern).unwrap());
    for (row, text) in Text::all(&texts).enumerate() {
        let mut found: Vec<Vec<_>> = Vec::new();
        let note = |searcher: &Searcher| {
            found.push((0..searcher.groups()).map(|group| searcher.taken(group)).collect());
            Ok(())
        };
        searcher.each(text, true, note).unwrap();
        assert_eq!(found, matches(&regex, texts.str(row)), "in {:?}", texts.str(row));
        assert_eq!(searcher.is_match(text), !found.is_empty());
    }
});

/// Unlike in `captures_iter`, an empty match may come right after another.
fn matches(regex: &Regex, text: &str) -> Vec<Vec<Range<usize>>> {
    let (mut all, mut from) = (Vec::new(), Some(0));
    while let Some(groups) = from.and_then(|from| regex.captures_at(text, from)) {
        let (start, end) = (groups.get_match().start(), groups.get_match().end());
        from = if start < end { Some(end) } else { text[end..].chars().next().map(|next| end + next.len_utf8()) };
        all.push(groups.iter().map(|group| group.map_or(0..0, |group| group.range())).collect());
    }
    all
}
