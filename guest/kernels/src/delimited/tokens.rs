//! Finds where every field of a block begins.
//!
//! With one-byte separators, each 64 bytes become bitmasks, and the separators outside quotes are read off them. Longer
//! separators, comments, escaped marks and quotes in odd places take a plain walk from field to field.

use super::masks::{Masks, make_room, note_starts};
use crate::{column::Span, simd};
use memchr::memmem;
use weir_spec::{Dialect, PADDING};
use wide::u8x16;

pub struct Tokens {
    pub dialect: Dialect,
    /// Zero, then the place after each separator. Only the first `count` mean anything.
    starts: Vec<u32>,
    count: usize,
    /// Where a line separator was added, if the file lacks its last.
    file_end: usize,
    masks: Masks,
    /// For each record, the index in `starts` of what follows it. Worked out only when asked for.
    record_ends: Option<Vec<u32>>,
    pub found: Found,
    /// The records that are not rows, by where they begin. Each is one token, of one line.
    pub odd: Vec<(u32, Odd)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Odd {
    Comment,
    /// Text follows a closing quote.
    StrayQuote,
    UnclosedQuote,
}

#[derive(Clone, Copy, Default)]
pub struct Found {
    /// Line separators, those inside quotes too.
    pub lines: usize,
    pub quotes: bool,
    pub doubled: bool,
    pub non_ascii: bool,
    pub escapes: bool,
}

impl Tokens {
    pub fn new(dialect: Dialect) -> Tokens {
        Tokens {
            dialect,
            starts: Vec::new(),
            count: 0,
            file_end: 0,
            masks: Masks::default(),
            record_ends: None,
            found: Found::default(),
            odd: Vec::new(),
        }
    }

    pub fn starts(&self) -> &[u32] {
        &self.starts[..self.count]
    }

    /// Cuts the block's padding and any unfinished last line off, or ends that line if the file ends there, and reads
    /// the rest. Gives the length read.
    pub fn read(&mut self, block: &mut [u8], last: bool) -> usize {
        let (terminator, mut len) = (self.dialect.terminator(), block.len() - PADDING);
        self.file_end = usize::MAX;
        let lines_len = match terminator {
            &[byte] => memchr::memrchr(byte, &block[..len]).map(|at| at + 1),
            // From the left, as the fields are read: `;;;` ends a line after two.
            _ => memmem::find_iter(&block[..len], terminator).last().map(|at| at + terminator.len()),
        };
        if !last {
            len = lines_len.unwrap_or(0);
        } else if len > lines_len.unwrap_or(0) {
            block[len..][..terminator.len()].copy_from_slice(terminator);
            self.file_end = len;
            len += terminator.len();
        }
        let is_plain = |byte: &u8| *byte != terminator[0] && Some(*byte) != self.dialect.quote;
        let covered = *simd::array::<64, _>(block, len);
        block[len..len + 64].fill((b'a'..).find(is_plain).expect("only two bytes are not"));
        self.record_ends = None;
        self.odd.clear();
        let Dialect { escape, quote, comment, delimiter, .. } = &self.dialect;
        let mut escapes = escape.iter().flat_map(|&escape| memchr::memchr_iter(escape, &block[..len])).peekable();
        let has_escapes = escapes.peek().is_some();
        let is_mark =
            |byte: u8| Some(byte) == *quote || [delimiter.as_bytes()[0], terminator[0], b'\r'].contains(&byte);
        let has_comment = |comment: &String| {
            block.starts_with(comment.as_bytes())
                || memmem::find(&block[..len], &[terminator, comment.as_bytes()].concat()).is_some()
        };
        if escapes.any(|at| is_mark(block[at + 1]))
            || comment.as_ref().is_some_and(has_comment)
            || self.read_masks(block, len).is_none()
            || (last && self.starts()[self.count - 1] as usize != len)
        {
            self.walk(block, len, last);
        }
        self.found.escapes = has_escapes;
        *simd::array_mut(block, len) = covered;
        len
    }

    fn read_masks(&mut self, block: &[u8], len: usize) -> Option<()> {
        // A block is most likely like the last one.
        self.found = self.masks.read(block, len, &self.dialect, self.found.quotes)?;
        let count = note_starts(&self.masks.separators, self.count / (len / 64 + 1), &mut self.starts);
        self.count = self.starts[..count].partition_point(|&start| start as usize <= len);
        Some(())
    }

    /// The text from one token to the end of the record before `end`.
    pub fn span(&self, block: &[u8], first: usize, end: usize) -> Span {
        let start = self.starts[first] as usize;
        let end = (self.starts[end] as usize - self.dialect.terminator().len()).max(start);
        let has_return = self.dialect.line_separator.is_none() && end > start && block[end - 1] == b'\r';
        Span::new(start, end - start - usize::from(has_return))
    }

    pub fn doubled_quotes(&self) -> &[u8] {
        self.masks.doubled_quotes()
    }

    fn walk(&mut self, block: &[u8], len: usize, last: bool) {
        make_room(&mut self.starts, len);
        let (terminator, comment) = (self.dialect.terminator(), self.dialect.comment.as_ref().map(String::as_bytes));
        let walker = Walker { dialect: &self.dialect, block, len, file_end: self.file_end };
        let (mut at, mut count, mut ends, mut doubled) = (0, 1, Vec::new(), Vec::new());
        while at < len {
            let (start, first, doubled_before) = (at, count, doubled.len());
            let mut odd = comment.is_some_and(|comment| block[at..len].starts_with(comment)).then_some(Odd::Comment);
            while odd.is_none() {
                match walker.field(at, &mut doubled) {
                    Ok((next, ends_record)) => {
                        (self.starts[count], count, at) = (next as u32, count + 1, next);
                        if ends_record {
                            break;
                        }
                    }
                    Err(flaw) => odd = Some(flaw),
                }
            }
            if let Some(odd) = odd {
                doubled.truncate(doubled_before);
                count = first;
                if odd == Odd::UnclosedQuote && !last {
                    break;
                }
                at = memmem::find(&block[start..len], terminator).map_or(len, |end| start + end + terminator.len());
                (self.starts[count], count) = (at as u32, count + 1);
                self.odd.push((start as u32, odd));
            }
            ends.push(count as u32 - 1);
        }
        let lines = memmem::find_iter(&block[..len], terminator).count();
        let quotes = self.dialect.quote.is_some_and(|quote| memchr::memchr(quote, &block[..len]).is_some());
        self.found = Found { lines, quotes, doubled: !doubled.is_empty(), non_ascii: true, escapes: false };
        (self.count, self.record_ends) = (count, Some(ends));
        self.masks.mark_doubled(&doubled, len);
    }

    /// Whether a record's last byte tells that it has ended.
    pub fn is_masked(&self) -> bool {
        self.record_ends.is_none()
    }

    pub fn take_record_ends(&mut self, block: &[u8]) -> Vec<u32> {
        self.record_ends.take().unwrap_or_else(|| {
            let (starts, line) = (self.starts(), self.dialect.terminator()[0]);
            (1..starts.len() as u32).filter(|&at| block[starts[at as usize] as usize - 1] == line).collect()
        })
    }

    /// Makes the field before `index`, which a delimiter ends, read as if a line separator did.
    pub fn end_record_at(&mut self, index: usize) {
        self.starts[index] += self.dialect.terminator().len() as u32;
        self.starts[index] -= self.dialect.delimiter.len() as u32;
    }
}

struct Walker<'a> {
    dialect: &'a Dialect,
    block: &'a [u8],
    len: usize,
    file_end: usize,
}

impl Walker<'_> {
    /// Where the field after the one at `at` begins, and whether that is in another record.
    #[inline(always)]
    fn field(&self, mut at: usize, doubled: &mut Vec<u32>) -> Result<(usize, bool), Odd> {
        let (block, Dialect { delimiter, quote, escape, line_separator, .. }) = (self.block, self.dialect);
        let (delimiter, terminator) = (delimiter.as_bytes(), self.dialect.terminator());
        let next_of = |at: usize, marks: [u8; 2]| {
            let [a, b, c] = [marks[0], marks[1], escape.unwrap_or(marks[0])].map(u8x16::splat);
            let hits = |bytes: u8x16| bytes.simd_eq(a) | bytes.simd_eq(b) | bytes.simd_eq(c);
            let distance = simd::find(block, at, self.len.saturating_sub(at), hits);
            distance.map(|distance| at + distance).ok_or(Odd::UnclosedQuote)
        };
        // The file's last bytes and the added separator must not be read as one.
        let straddles = |at: usize, len: usize| at < self.file_end && at + len > self.file_end;
        let holds =
            |at: usize, text: &[u8]| text.iter().zip(&block[at..]).all(|(a, b)| a == b) && !straddles(at, text.len());
        let quoted = quote.filter(|&quote| block[at] == quote);
        while let Some(quote) = quoted {
            at = next_of(at + 1, [quote; 2])? + 1;
            if block[at - 1] == quote && block[at] == quote {
                doubled.push(at as u32);
            } else if block[at - 1] == quote {
                at += usize::from(line_separator.is_none() && block[at..].starts_with(b"\r\n"));
                break;
            }
        }
        loop {
            if holds(at, terminator) {
                return Ok((at + terminator.len(), true));
            } else if holds(at, delimiter) {
                return Ok((at + delimiter.len(), false));
            } else if quoted.is_some() {
                return Err(Odd::StrayQuote);
            }
            let is_escape = Some(block[at]) == *escape && at + 1 != self.file_end;
            at = next_of(at + 1 + usize::from(is_escape), [delimiter[0], terminator[0]])?;
        }
    }
}
