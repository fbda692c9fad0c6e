//! Searching by a regular expression.
//!
//! Logs are mostly ASCII, and the patterns put to them mostly literals and runs of a class. Such a search backtracks
//! through a small `Program`, sixteen bytes at a time. Any other, and any that backtracks too long, is left to the `regex`
//! crate, so a search still takes time in proportion to its text.

mod backtrack;
mod program;
mod set;

use crate::{Result, values::text::Text};
use backtrack::{Backtracker, Outcome};
use program::Program;
use regex::{CaptureLocations, Regex};
use set::Set;
use std::ops::Range;
use weir_spec::{Fault, excerpt};

pub struct Searcher {
    regex: Regex,
    locations: CaptureLocations,
    quick: Option<Backtracker>,
    /// If the pattern is one run of a set, all its matches in a text are found at once, as these edges.
    sole_run: Option<Set>,
    edges: Vec<usize>,
    /// Where each group began and ended in the latest match.
    slots: Vec<usize>,
}

/// One text, ready to be searched many times.
#[derive(Clone, Copy)]
pub struct Haystack<'a> {
    text: Text<'a>,
    is_ascii: bool,
    /// Set once the backtracker has given up on it, or cannot take it.
    general: Option<&'a str>,
}

impl<'a> Haystack<'a> {
    #[inline(always)]
    pub fn new(text: Text<'a>) -> Haystack<'a> {
        Haystack { text, is_ascii: text.is_ascii(), general: None }
    }
}

pub fn unusable(pattern: &str, error: &regex::Error) -> Fault {
    let cause = error.to_string();
    let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
    Fault::new(format!("'{}' is not a usable regular expression: {cause}", excerpt(pattern.as_bytes())))
}

impl Searcher {
    pub fn new(pattern: &str) -> Result<Searcher> {
        let regex = Regex::new(pattern).map_err(|error| unusable(pattern, &error))?;
        let program = regex_syntax::parse(pattern).ok().and_then(|syntax| Program::new(&syntax));
        let (sole_run, quick) = (program.as_ref().and_then(Program::sole_run), program.map(Backtracker::new));
        Ok(Searcher {
            locations: regex.capture_locations(),
            slots: vec![0; 2 * regex.captures_len()],
            regex,
            quick,
            sole_run,
            edges: Vec::new(),
        })
    }

    pub fn pattern(&self) -> &str {
        self.regex.as_str()
    }

    /// The whole match is group 0.
    pub fn groups(&self) -> usize {
        self.slots.len() / 2
    }

    pub fn named_groups(&self) -> impl Iterator<Item = (usize, &str)> {
        self.regex.capture_names().enumerate().filter_map(|(group, name)| Some((group, name?)))
    }

    /// What a group took in the latest match. Unless that was sought `with_groups`, only group 0 is known.
    #[inline(always)]
    pub fn taken(&self, group: usize) -> Range<usize> {
        self.slots[2 * group]..self.slots[2 * group + 1]
    }

    /// Whether there is a match at this place or later.
    #[inline(always)]
    pub fn find(&mut self, haystack: &mut Haystack, from: usize, with_groups: bool) -> bool {
        let quick = self.quick.as_mut().filter(|_| haystack.is_ascii && haystack.general.is_none());
        match quick.map_or(Outcome::GaveUp, |quick| quick.find(haystack.text, from, &mut self.slots)) {
            Outcome::GaveUp => self.find_generally(haystack, from, with_groups),
            outcome => outcome == Outcome::Found,
        }
    }

    #[inline(never)]
    fn find_generally(&mut self, haystack: &mut Haystack, from: usize, with_groups: bool) -> bool {
        // What is not text lies under a NULL.
        let bytes = haystack.text.as_bytes();
        let text = *haystack.general.get_or_insert_with(|| simdutf8::basic::from_utf8(bytes).unwrap_or_default());
        let found = match with_groups {
            true => self.regex.captures_read_at(&mut self.locations, text, from),
            false => self.regex.find_at(text, from),
        };
        let Some(found) = found else { return false };
        for (group, slots) in self.slots.as_chunks_mut().0.iter_mut().enumerate() {
            *slots = if group == 0 {
                [found.start(), found.end()]
            } else {
                self.locations.get(group).unwrap_or_default().into()
            };
        }
        true
    }

    #[inline(always)]
    pub fn is_match(&mut self, text: Text) -> bool {
        self.find(&mut Haystack::new(text), 0, false)
    }

    /// Calls `each` after every match. As in Java, an empty one may come right after another.
    #[inline(always)]
    pub fn each(&mut self, text: Text, with_groups: bool, mut each: impl FnMut(&Searcher) -> Result<()>) -> Result<()> {
        let (mut haystack, mut from) = (Haystack::new(text), 0);
        if let Some(set) = self.sole_run.filter(|_| haystack.is_ascii) {
            set.run_edges(text, &mut self.edges);
            return (0..self.edges.len()).step_by(2).try_for_each(|at| {
                (self.slots[0], self.slots[1]) = (self.edges[at], self.edges[at + 1]);
                each(self)
            });
        }
        while from <= text.len() && self.find(&mut haystack, from, with_groups) {
            let found = self.taken(0);
            from = found.end;
            if found.is_empty() {
                from += 1 + text.as_bytes().iter().skip(from + 1).take_while(|&&byte| (byte as i8) < -0x40).count();
            }
            each(self)?;
        }
        Ok(())
    }
}
