//! Finds where every field of a block begins.
//!
//! With one-byte separators, each 64 bytes become bitmasks, and the separators outside quotes are read off them. Longer
//! separators, and quotes in odd places, take a plain walk from field to field.

use super::masks::{Masks, note_starts};
use crate::simd;
use memchr::memmem;
use std::cell::OnceCell;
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
    doubled_quotes: OnceCell<Vec<u32>>,
    /// For each record, the index in `starts` of what follows it. Worked out only when asked for.
    record_ends: Option<Vec<u32>>,
    pub found: Found,
}

#[derive(Clone, Copy, Default)]
pub struct Found {
    /// Line separators, those inside quotes too.
    pub lines: usize,
    pub quotes: bool,
    pub non_ascii: bool,
    /// Reading stopped at text after a closing quote.
    pub stray_quote: bool,
}

impl Tokens {
    pub fn new(dialect: Dialect) -> Tokens {
        Tokens {
            dialect,
            starts: Vec::new(),
            count: 0,
            file_end: 0,
            masks: Masks::default(),
            doubled_quotes: OnceCell::new(),
            record_ends: None,
            found: Found::default(),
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
        block[len..len + 64].fill((b'a'..).find(is_plain).expect("only two bytes are not"));
        if self.starts.len() < len + PADDING {
            self.starts = vec![0; len + len / 8 + PADDING];
        }
        (self.record_ends, self.doubled_quotes) = (None, OnceCell::new());
        if self.read_masks(block, len).is_none() {
            self.walk(block, len);
        }
        len
    }

    fn read_masks(&mut self, block: &[u8], len: usize) -> Option<()> {
        // A block is most likely like the last one.
        self.found = self.masks.read(block, len, &self.dialect, self.found.quotes)?;
        let count = note_starts(&self.masks.separators, self.count / (len / 64 + 1), &mut self.starts);
        self.count = self.starts[..count].partition_point(|&start| start as usize <= len);
        Some(())
    }

    /// The places of the doubled quotes, in order.
    pub fn doubled_quotes(&self) -> &[u32] {
        self.doubled_quotes.get_or_init(|| self.masks.doubled_quotes())
    }

    fn walk(&mut self, block: &[u8], len: usize) {
        let Dialect { delimiter, quote, line_separator, .. } = &self.dialect;
        let (delimiter, terminator) = (delimiter.as_bytes(), self.dialect.terminator());
        let (first, line) = (u8x16::splat(delimiter[0]), u8x16::splat(terminator[0]));
        // The file's last bytes and the added separator must not be read as one.
        let straddles = |at: usize, len: usize| at < self.file_end && at + len > self.file_end;
        let holds =
            |at: usize, text: &[u8]| text.iter().zip(&block[at..]).all(|(a, b)| a == b) && !straddles(at, text.len());
        let lines = memmem::find_iter(&block[..len], terminator).count();
        let mut found = Found { lines, non_ascii: true, ..Found::default() };
        let (mut at, mut count, mut ends, mut doubled) = (0, 1, Vec::new(), Vec::new());
        'fields: while at < len {
            let quoted = quote.filter(|&quote| block[at] == quote);
            if let Some(quote) = quoted {
                found.quotes = true;
                loop {
                    let closing = simd::find(block, at + 1, len - at - 1, |bytes| bytes.simd_eq(u8x16::splat(quote)));
                    let Some(distance) = closing else { break 'fields };
                    at += distance + 2;
                    if block[at] != quote {
                        break;
                    }
                    doubled.push(at as u32);
                }
                at += usize::from(line_separator.is_none() && block[at..].starts_with(b"\r\n"));
            }
            while !holds(at, terminator) && !holds(at, delimiter) {
                found.stray_quote = quoted.is_some();
                let next = simd::find(block, at + 1, len - at - 1, |bytes| bytes.simd_eq(first) | bytes.simd_eq(line));
                let Some(distance) = next.filter(|_| !found.stray_quote) else { break 'fields };
                at += distance + 1;
            }
            if holds(at, terminator) {
                ends.push(count as u32);
                at += terminator.len();
            } else {
                at += delimiter.len();
            }
            self.starts[count] = at as u32;
            count += 1;
        }
        (self.count, self.found) = (count, found);
        (self.record_ends, self.doubled_quotes) = (Some(ends), doubled.into());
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
