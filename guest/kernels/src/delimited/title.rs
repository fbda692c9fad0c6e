//! Tells the lines above a header from the table.

use super::{
    header::{self, Verdict},
    sample::Record,
    sniff::Reading,
};
use memchr::memmem;
use weir_spec::SniffRequest;

impl Reading<'_> {
    /// How many records come before a header that is beyond doubt.
    pub fn title_len(&self, request: Option<&SniffRequest>) -> usize {
        match self.prose_len(request) {
            0 => self.narrow_title_len(request),
            len => len,
        }
    }

    /// Whether it shows a header above rows that all fit it, which one column of text would not.
    pub fn is_beyond_doubt(&self, request: &SniffRequest) -> bool {
        let table = &self.records[self.title_len(Some(request))..];
        self.width > 1
            && table.iter().all(|record| record.fits(self.width))
            && header::judge(table, &self.dialect, Some(request)) == Verdict::Header
    }

    /// A title whose punctuation happens to divide it into fields, as in `Report: Jan, 2027`, or a row of merged cells.
    fn prose_len(&self, request: Option<&SniffRequest>) -> usize {
        let is_labelled = |line: &Record| line.text.starts_with(b"#") || memmem::find(line.fields[0], b": ").is_some();
        let is_spaced = |line: &Record| line.fields[1..].iter().any(|field| field.starts_with(b" "));
        let is_merged = |line: &Record| {
            line.fields.iter().all(|field| field.is_empty() || header::is_name(field))
                && line.fields.windows(2).any(|pair| !pair[0].is_empty() && pair[1].is_empty())
        };
        let is_prose =
            |line: &&Record| is_labelled(line) || is_spaced(line) || is_merged(line) || line.fields.len() == 1;
        let (title, table) = self.records.split_at(self.records.iter().take_while(is_prose).count());
        if title.iter().all(|line| line.fields.len() == 1) || !table.first().is_some_and(|first| first.fits(self.width))
        {
            return 0;
        }
        let is_surely_prose = |line: &Record| line.fields.len() == 1 || (is_labelled(line) && is_spaced(line));
        match header::judge(table, &self.dialect, request) {
            Verdict::Header => title.len(),
            Verdict::Guess if title.iter().all(is_surely_prose) => title.len(),
            _ => 0,
        }
    }

    /// A title that fills fewer fields than the table.
    fn narrow_title_len(&self, request: Option<&SniffRequest>) -> usize {
        let filled = |record: &Record| record.fields.iter().filter(|field| !field.is_empty()).count();
        let is_title = |record: &Record| {
            filled(record) < self.width && (record.fields.len() < self.width || filled(record) <= 1) && self.width > 1
        };
        let len = self.records.iter().take_while(|record| is_title(record)).count();
        let (title, table) = self.records.split_at(len);
        let (Some(last), Some(first)) = (title.last(), table.first()) else { return 0 };
        let set_apart =
            last.end < first.start || filled(last) == 0 || title.iter().any(|line| line.text.contains(&b' '));
        match header::judge(table, &self.dialect, request) {
            Verdict::Header => len,
            Verdict::Guess if set_apart && title.iter().all(|line| filled(line) <= 1) => len,
            _ => 0,
        }
    }
}
