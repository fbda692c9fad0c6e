//! Divides lines into the named groups of a regular expression.

use super::shortcut::Shortcut;
use crate::{
    Result,
    column::Span,
    functions::regex,
    read::{BadRecord, Cells},
};
use regex::bytes::{CaptureLocations, Regex};
use weir_spec::{Fault, excerpt};

pub struct Pattern {
    regex: Regex,
    found: CaptureLocations,
    shortcut: Option<Shortcut>,
    named: Vec<usize>,
}

pub fn group_names(pattern: &str) -> Result<Vec<String>> {
    match regex(pattern)?.capture_names().flatten().map(String::from).collect::<Vec<_>>() {
        names if names.is_empty() => Err(Fault::new("the pattern has no named group, so there are no columns")
            .hint(r"name each column's part of the line, like (?P<status>\d+)")),
        names => Ok(names),
    }
}

impl Pattern {
    pub fn new(pattern: &str) -> Result<Pattern> {
        let regex = regex(pattern)?;
        let named = regex.capture_names().enumerate().filter_map(|(at, name)| name.map(|_| at)).collect();
        let (found, shortcut) = (regex.capture_locations(), Shortcut::new(pattern, regex.captures_len()));
        Ok(Pattern { regex, found, shortcut, named })
    }

    /// The groups of the lines that match, and which those are. Blank lines are not bad ones.
    pub fn divide(
        &mut self,
        bytes: &[u8],
        lines: &[Span],
        is_ascii: bool,
        bad: &mut Vec<BadRecord>,
    ) -> (Cells, Vec<bool>) {
        let mut groups = Cells::new(self.named.len());
        let mut divide = |&span: &Span| {
            let line = span.of(bytes);
            if line.trim_ascii().is_empty() {
                return false;
            } else if let Some(shortcut) = self.shortcut.as_mut().filter(|_| is_ascii || line.is_ascii())
                && shortcut.finds(bytes, span)
            {
                groups.add_row().iter_mut().zip(&self.named).for_each(|(cell, &group)| *cell = shortcut.group(group));
                return true;
            } else if self.regex.captures_read(&mut self.found, line).is_none() {
                let fault = Fault::new(format!("this line does not match the pattern: {}", excerpt(line)));
                bad.push(BadRecord::new(
                    span,
                    fault.hint("mend the pattern, or drop such lines: with (on_error = 'skip')"),
                ));
                return false;
            }
            for (cell, &group) in groups.add_row().iter_mut().zip(&self.named) {
                let (start, end) = self.found.get(group).unwrap_or_default();
                *cell = Span::new(span.start() + start, end - start);
            }
            true
        };
        let matched = lines.iter().map(&mut divide).collect();
        (groups, matched)
    }
}
