//! Cuts a block into records, and checks that each has the file's number of fields.

use super::{
    pattern::Pattern,
    tokens::{Odd, Tokens},
    total,
};
use crate::{
    Result,
    column::{gather, positions},
    functions,
    read::{BYTE_ORDER_MARK, BadRecord, Cells, Extent, is_utf8, not_utf8},
    simd,
};
use memchr::memmem;
use regex::bytes::Regex;
use std::rc::Rc;
use weir_spec::{Fault, TextLayout, TotalRow, excerpt};

pub struct Reader {
    layout: TextLayout,
    tokens: Tokens,
    pattern: Option<Pattern>,
    summary: Option<Regex>,
}

/// The rows of one block.
pub struct Records<'a> {
    pub(super) layout: &'a TextLayout,
    pub(super) tokens: &'a Tokens,
    pub(super) bytes: Rc<Vec<u8>>,
    pub(super) rows: Rows,
    /// What the pattern's groups matched.
    pub(super) groups: Option<Cells>,
}

#[derive(Default)]
pub struct Rows {
    /// For each row, the index of its first field among the tokens.
    pub firsts: Vec<u32>,
    /// How many fields each has, unless all have as many as they should.
    pub widths: Option<Vec<u32>>,
    /// The index of the token after them.
    end: usize,
}

impl Reader {
    pub fn new(layout: TextLayout) -> Result<Reader> {
        let pattern = layout.pattern.as_deref().map(Pattern::new).transpose()?;
        let summary = layout.quirks.summary.as_deref().map(functions::regex).transpose()?;
        Ok(Reader { tokens: Tokens::new(layout.dialect.clone()), layout, pattern, summary })
    }

    /// Reads the whole records that begin before `stop`. The block ends with padding; `last` says that the file does too.
    pub fn read(&mut self, mut block: Vec<u8>, stop: usize, last: bool) -> (Records<'_>, Extent) {
        let (given, mut extent) = (block.len() - weir_spec::PADDING, Extent::default());
        let total =
            (self.layout.total_row != TotalRow::Keep).then(|| total::find(&block[..given], &self.layout.dialect));
        // It waits until it is known whether more rows follow.
        let total = total.flatten().filter(|total| total.start() < stop);
        let stop = total.map_or(stop, |total| total.start());
        let read = self.tokens.read(&mut block, last);
        let is_valid = !self.tokens.found.non_ascii || is_utf8(&block, read);
        let even = is_valid.then(|| self.even_rows(&block, stop)).flatten();
        let mut rows = even.unwrap_or_else(|| self.uneven_rows(&block, stop, is_valid, &mut extent));
        let mut len = self.tokens.starts()[rows.end] as usize;
        if let Some(total) = total.filter(|total| last && total.start() == len) {
            extent.bad.extend((self.layout.total_row == TotalRow::Ask).then(|| total::unclear(total, &block)));
            len = read;
        }
        let lines =
            self.tokens.found.lines - memmem::find_iter(&block[len..read], self.layout.dialect.terminator()).count();
        let groups = self.pattern.take().map(|mut pattern| {
            let lines: Vec<_> =
                rows.firsts.iter().map(|&first| self.tokens.span(&block, first as usize, first as usize + 1)).collect();
            let (groups, matched) = pattern.divide(&block, &lines, &mut extent.bad);
            (rows.firsts, self.pattern) = (gather(&rows.firsts, &positions(&matched)), Some(pattern));
            groups
        });
        let records = Records { layout: &self.layout, tokens: &self.tokens, bytes: Rc::new(block), rows, groups };
        (records, Extent { len: len.min(given), lines, ..extent })
    }

    /// The usual block: every line is a record of the same fields, so finding each line end where it should be is proof
    /// enough.
    #[inline(never)]
    fn even_rows(&self, block: &[u8], stop: usize) -> Option<Rows> {
        let (starts, records, width) = (self.tokens.starts(), self.tokens.found.lines, self.layout.width);
        let line = self.layout.dialect.terminator()[0];
        let stride = width + usize::from((starts.len() - 1) / records.max(1) > width);
        if !self.tokens.is_masked() || records.checked_mul(stride)? >= starts.len() {
            return None;
        }
        let rows = || (0..records).map(|row| row * stride);
        let (mut other_ends, mut shortest, mut start) = (0, u32::MAX, 0);
        for end in rows().map(|first| simd::item(starts, first + stride)) {
            other_ends |= simd::item(block, end as usize - 1) ^ line;
            (shortest, start) = (shortest.min(end - start), end);
            simd::settle((other_ends, shortest));
        }
        let mut even = other_ends == 0;
        if stride > width {
            even = even && rows().all(|first| self.is_blank(block, first + width));
        }
        if !self.layout.header.is_empty() {
            let header = crate::column::padded(&self.layout.header);
            let mask = u64::from_le_bytes(*simd::array(simd::mask(self.layout.header.len()), 0));
            let lead = |bytes: &[u8], at: usize| u64::from_le_bytes(*simd::array(bytes, at));
            let alike = |first: usize| {
                let start = simd::item(starts, first) as usize;
                ((lead(block, start) ^ lead(&header, 0)) & mask == 0) | (simd::item(block, start) == BYTE_ORDER_MARK[0])
            };
            even = even && !rows().fold(false, |any, first| any | alike(first));
        }
        // An empty row has at most the delimiters, and a carriage return.
        if stride > 1 && !self.layout.keeps_empty_rows && shortest as usize <= stride + 1 {
            even = even && !rows().any(|first| self.is_empty_row(block, first, first + stride));
        }
        let mut firsts: Vec<_> = even.then(|| rows().map(|first| first as u32).collect())?;
        firsts.truncate(firsts.partition_point(|&first| (starts[first as usize] as usize) < stop));
        Some(Rows { end: firsts.len() * stride, firsts, widths: None })
    }

    /// Goes record by record, passing over empty rows, comments, repeated headers and an empty last field.
    fn uneven_rows(&mut self, block: &[u8], stop: usize, is_valid: bool, extent: &mut Extent) -> Rows {
        let (width, mut rows, mut widths) = (self.layout.width, Rows::default(), Vec::new());
        let mut odds = std::mem::take(&mut self.tokens.odd).into_iter().peekable();
        for end in self.tokens.take_record_ends(block).into_iter().map(|end| end as usize) {
            let (first, fields, span) = (rows.end, end - rows.end, self.tokens.span(block, rows.end, end));
            if span.start() >= stop {
                break;
            }
            rows.end = end;
            let (text, header) = (span.of(block), &self.layout.header[..]);
            let mut reject = |fault: fn(&str) -> Fault| extent.bad.push(BadRecord::new(span, fault(&excerpt(text))));
            match odds.next_if(|&(start, _)| start as usize == span.start()).map(|(_, odd)| odd) {
                _ if !header.is_empty() && text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text) == header => {}
                Some(Odd::Comment) if self.renames_columns(text) => reject(other_columns),
                // Where the header is a comment, comments are part of the format.
                Some(Odd::Comment) => extent.comments += usize::from(header.first() != text.first()),
                Some(Odd::StrayQuote) => reject(stray_quote),
                Some(Odd::UnclosedQuote) => reject(unclosed_quote),
                None if !is_valid && str::from_utf8(text).is_err() => reject(not_utf8),
                None if fields == 1 && width > 1 && text.trim_ascii().is_empty() => {}
                None if fields > 1 && !self.layout.keeps_empty_rows && self.is_empty_row(block, first, end) => {
                    extent.empty_rows += 1
                }
                None if fields != width && self.summary.as_ref().is_some_and(|summary| summary.is_match(text)) => {}
                None if fields == width + 1 && self.is_blank(block, end - 1) => {
                    self.tokens.end_record_at(end - 1);
                    rows.firsts.push(first as u32);
                    widths.push(width as u32);
                }
                None if fields == width || (fields < width && self.layout.pad) => {
                    rows.firsts.push(first as u32);
                    widths.push(fields as u32);
                }
                None => extent.bad.push(BadRecord::new(span, wrong_width(fields, &self.layout, &excerpt(text)))),
            }
        }
        Rows { widths: widths.iter().any(|&fields| fields as usize != width).then_some(widths), ..rows }
    }

    /// Where the header is a comment, whether this one begins like it.
    fn renames_columns(&self, comment: &[u8]) -> bool {
        let label = memmem::find(&self.layout.header, self.layout.dialect.delimiter.as_bytes());
        label.is_some_and(|label| comment.starts_with(&self.layout.header[..=label]))
    }

    fn is_empty_row(&self, block: &[u8], first: usize, end: usize) -> bool {
        self.tokens.span(block, first, end).len() == (end - first - 1) * self.layout.dialect.delimiter.len()
    }

    fn is_blank(&self, block: &[u8], last_field: usize) -> bool {
        self.tokens.span(block, last_field, last_field + 1).is_empty()
    }
}

fn other_columns(line: &str) -> Fault {
    Fault::new(format!("from here on the file has other columns: {line}")).hint("keep each log in a file of its own")
}

fn wrong_width(fields: usize, layout: &TextLayout, line: &str) -> Fault {
    let (plural, width) = (if fields == 1 { "" } else { "s" }, layout.width);
    let delimiter = excerpt(layout.dialect.delimiter.as_bytes());
    Fault::new(format!("this row has {fields} field{plural} where the file's others have {width}: {line}")).hint(
        format!(
            "mend the row; or drop such rows: with (on_error = 'skip'); or fill short ones: with (pad = true)\n\
         if fields are not separated by '{delimiter}', or this is a title or a comment, say so with `delimiter`, `skip` or `comment`"
        ),
    )
}

const NO_QUOTES: &str = "if quotes are ordinary characters in this file, say so: with (quote = '')";

fn stray_quote(line: &str) -> Fault {
    Fault::new(format!("this row has text right after a closing quote: {line}"))
        .hint(format!("a quote may be unclosed, or one inside a quoted field not doubled; if a backslash escapes it, say so: with (escape = '\\');\n{NO_QUOTES}"))
}

fn unclosed_quote(line: &str) -> Fault {
    Fault::new(format!("a quote in this row is never closed: {line}"))
        .hint(format!("the file may have been cut short; {NO_QUOTES}"))
}
