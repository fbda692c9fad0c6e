//! A few records from bytes whose dialect, or whose place in the file, is only a guess.

use super::tokens::{Odd, Tokens};
use crate::column::padded;
use memchr::memmem;
use weir_spec::{Dialect, TextLayout};

pub struct Record<'a> {
    /// Where the record begins, and where the next does.
    pub start: usize,
    pub end: usize,
    /// Without its line separator.
    pub text: &'a [u8],
    /// As they stand, quotes and all.
    pub fields: Vec<&'a [u8]>,
}

impl Record<'_> {
    pub fn is_blank(&self) -> bool {
        self.fields.len() == 1 && self.text.trim_ascii().is_empty()
    }

    /// Whether it has `width` fields, or one more that is empty.
    pub fn fits(&self, width: usize) -> bool {
        self.fields.len() == width || (self.fields.len() == width + 1 && self.fields[width].is_empty())
    }
}

pub struct Sample<'a> {
    pub records: Vec<Record<'a>>,
    /// Reading stopped at a quote that is out of place.
    pub broken: bool,
}

/// Up to `most` records from the start of `bytes`. `whole` says that the file ends with them.
pub fn sample<'a>(bytes: &'a [u8], dialect: &Dialect, whole: bool, most: usize) -> Sample<'a> {
    // Reading all of a long head would be wasted on a few records.
    let mut window = 8 << 10;
    loop {
        let covers = window >= bytes.len();
        let sample = sample_all(&bytes[..window.min(bytes.len())], dialect, whole && covers, most);
        if covers || sample.broken || sample.records.len() == most {
            return sample;
        }
        window *= 4;
    }
}

fn sample_all<'a>(bytes: &'a [u8], dialect: &Dialect, whole: bool, most: usize) -> Sample<'a> {
    let (mut tokens, mut block) = (Tokens::new(dialect.clone()), padded(bytes));
    tokens.read(&mut block, whole);
    let ends = tokens.take_record_ends(&block);
    let (starts, mut first) = (tokens.starts(), 0);
    let record = |&end: &u32| {
        let bounds = &starts[std::mem::replace(&mut first, end as usize)..=end as usize];
        let (start, end) = (bounds[0] as usize, bounds[bounds.len() - 1] as usize);
        let mut text = &bytes[start.min(bytes.len())..(end - dialect.terminator().len()).max(start).min(bytes.len())];
        if dialect.line_separator.is_none() {
            text = text.strip_suffix(b"\r").unwrap_or(text);
        }
        let field_end =
            |next: u32| if next as usize == end { start + text.len() } else { next as usize - dialect.delimiter.len() };
        let fields =
            bounds.windows(2).map(|pair| bytes.get(pair[0] as usize..field_end(pair[1])).unwrap_or_default()).collect();
        Record { start, end: end.min(bytes.len()), text, fields }
    };
    let flaw = tokens.odd.iter().find(|(_, odd)| *odd != Odd::Comment);
    let is_sound = |record: &Record| flaw.is_none_or(|&(start, _)| record.start < start as usize);
    let is_row =
        |record: &Record| tokens.odd.binary_search_by_key(&record.start, |&(start, _)| start as usize).is_err();
    let records: Vec<_> = ends.iter().map(record).take_while(is_sound).filter(is_row).take(most).collect();
    Sample { broken: flaw.is_some_and(|(_, odd)| *odd == Odd::StrayQuote) && records.len() < most, records }
}

/// Guesses where the first record from `from` on begins: after the first line separator from which the records look
/// right. That separator may be inside a quoted field.
pub fn find_record(layout: &TextLayout, bytes: &[u8], from: usize) -> Option<usize> {
    const TRIES: usize = 512;
    const RECORDS: usize = 32;
    let terminator = layout.dialect.terminator();
    let before = from.saturating_sub(terminator.len());
    let quoted = layout.dialect.quote.is_some_and(|quote| memchr::memchr(quote, bytes).is_some());
    let looks_right = |&start: &usize| {
        let sample = sample(&bytes[start..], &layout.dialect, false, RECORDS);
        !sample.broken
            && sample.records.iter().all(|record| {
                record.fits(layout.width) || record.is_blank() || (layout.pad && record.fields.len() < layout.width)
            })
    };
    let mut candidates =
        memmem::find_iter(&bytes[before..], terminator).map(|at| before + at + terminator.len()).take(TRIES);
    candidates.find(|start| !quoted || looks_right(start))
}
