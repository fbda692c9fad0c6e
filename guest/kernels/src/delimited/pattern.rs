//! Divides lines into the named groups of a regular expression.

use crate::{
    Result,
    column::Span,
    read::{BadRecord, Cells},
    search::{Haystack, Searcher},
    values::text::Text,
};
use weir_spec::{Fault, excerpt};

pub struct Pattern {
    searcher: Searcher,
    named: Vec<usize>,
}

pub fn group_names(pattern: &str) -> Result<Vec<String>> {
    match Searcher::new(pattern)?.named_groups().map(|(_, name)| name.into()).collect::<Vec<_>>() {
        names if names.is_empty() => Err(Fault::new("the pattern has no named group, so there are no columns")
            .hint(r"name each column's part of the line, like (?P<status>\d+)")),
        names => Ok(names),
    }
}

impl Pattern {
    pub fn new(pattern: &str) -> Result<Pattern> {
        let searcher = Searcher::new(pattern)?;
        let named = searcher.named_groups().map(|(group, _)| group).collect();
        Ok(Pattern { searcher, named })
    }

    /// The groups of the lines that match, and which those are. Blank lines are not bad ones.
    pub fn divide(&mut self, bytes: &[u8], lines: &[Span], bad: &mut Vec<BadRecord>) -> (Cells, Vec<bool>) {
        let mut groups = Cells::new(self.named.len());
        let mut divide = |&span: &Span| {
            let line = span.of(bytes);
            if line.trim_ascii().is_empty() {
                return false;
            } else if !self.searcher.find(&mut Haystack::new(Text { bytes, span }), 0, true) {
                let fault = Fault::new(format!("this line does not match the pattern: {}", excerpt(line)));
                bad.push(BadRecord::new(
                    span,
                    fault.hint("mend the pattern, or drop such lines: with (on_error = 'skip')"),
                ));
                return false;
            }
            for (cell, &group) in groups.add_row().iter_mut().zip(&self.named) {
                let taken = self.searcher.taken(group);
                *cell = Span::new(span.start() + taken.start, taken.len());
            }
            true
        };
        let matched = lines.iter().map(&mut divide).collect();
        (groups, matched)
    }
}
