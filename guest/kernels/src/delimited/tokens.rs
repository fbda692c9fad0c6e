//! Finds where every field of a block begins.
//!
//! With one-byte separators, each 64 bytes become bitmasks, and the separators outside quotes are read off them. Longer
//! separators, and quotes in odd places, take a plain walk from field to field.

use crate::simd;
use memchr::memmem;
use weir_spec::{Dialect, PADDING};
use wide::u8x16;

pub struct Tokens {
    pub dialect: Dialect,
    /// Zero, then the place after each separator. Only the first `count` mean anything.
    starts: Vec<u32>,
    count: usize,
    /// For each record, the index in `starts` of what follows it. Worked out only when asked for.
    record_ends: Option<Vec<u32>>,
    pub found: Found,
}

#[derive(Clone, Copy, Default)]
pub struct Found {
    /// Line separators outside quotes, and in all.
    pub records: usize,
    pub lines: usize,
    pub quotes: bool,
    pub doubled_quotes: bool,
    pub non_ascii: bool,
    /// Reading stopped at text after a closing quote.
    pub stray_quote: bool,
}

/// The bytes that shape a file, in every lane.
#[derive(Clone, Copy)]
struct Marks {
    delimiter: u8x16,
    line: u8x16,
    quote: u8x16,
}

impl Tokens {
    pub fn new(dialect: Dialect) -> Tokens {
        Tokens { dialect, starts: Vec::new(), count: 0, record_ends: None, found: Found::default() }
    }

    pub fn starts(&self) -> &[u32] {
        &self.starts[..self.count]
    }

    /// Cuts the block's padding and any unfinished last line off, or ends that line if the file ends there, and reads
    /// the rest. Gives the length read.
    pub fn read(&mut self, block: &mut [u8], last: bool) -> usize {
        let (terminator, mut len) = (self.dialect.terminator(), block.len() - PADDING);
        if !last {
            len = memmem::rfind(&block[..len], terminator).map_or(0, |at| at + terminator.len());
        } else if len > 0 && !block[..len].ends_with(terminator) {
            block[len..][..terminator.len()].copy_from_slice(terminator);
            len += terminator.len();
        }
        block[len..len + 64].fill(self.dialect.delimiter.as_bytes()[0]);
        if self.starts.len() < len + PADDING {
            self.starts = vec![0; len + len / 8 + PADDING];
        }
        self.record_ends = None;
        if self.read_masks(block, len).is_none() {
            self.walk(block, len);
        }
        len
    }

    fn read_masks(&mut self, block: &[u8], len: usize) -> Option<()> {
        let (&[delimiter], &[line]) = (self.dialect.delimiter.as_bytes(), self.dialect.terminator()) else {
            return None;
        };
        let [delimiter, line, quote] = [delimiter, line, self.dialect.quote.unwrap_or(0xFF)].map(u8x16::splat);
        let (marks, chunks) = (Marks { delimiter, line, quote }, &block.as_chunks().0[..len.div_ceil(64)]);
        // A block is most likely like the last one.
        let per_chunk = self.count / chunks.len().max(1);
        let mut out = Out { starts: &mut self.starts, count: 1 };
        let plain = match per_chunk {
            _ if self.found.quotes => None,
            0..=3 => Some(read_plain::<5>(chunks, marks, &mut out)),
            4..=7 => Some(read_plain::<9>(chunks, marks, &mut out)),
            8..=11 => Some(read_plain::<14>(chunks, marks, &mut out)),
            _ => Some(read_plain::<20>(chunks, marks, &mut out)),
        };
        self.found = match plain {
            Some(found) if !found.quotes || self.dialect.quote.is_none() => Found { quotes: false, ..found },
            _ => {
                let allows_return = self.dialect.line_separator.is_none();
                out.count = 1;
                match per_chunk {
                    0..=6 => read_quoted::<8>(chunks, marks, allows_return, &mut out)?,
                    _ => read_quoted::<14>(chunks, marks, allows_return, &mut out)?,
                }
            }
        };
        let count = out.count;
        self.count = self.starts[..count].partition_point(|&start| start as usize <= len);
        Some(())
    }

    fn walk(&mut self, block: &[u8], len: usize) {
        let Dialect { delimiter, quote, line_separator, .. } = &self.dialect;
        let (delimiter, terminator) = (delimiter.as_bytes(), self.dialect.terminator());
        let (first, line) = (u8x16::splat(delimiter[0]), u8x16::splat(terminator[0]));
        let holds = |at: usize, text: &[u8]| text.iter().zip(&block[at..]).all(|(a, b)| a == b);
        let lines = memmem::find_iter(&block[..len], terminator).count();
        let mut found = Found { lines, non_ascii: true, ..Found::default() };
        let (mut at, mut count, mut ends) = (0, 1, Vec::new());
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
                    found.doubled_quotes = true;
                }
                at += usize::from(line_separator.is_none() && holds(at, b"\r\n"));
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
        (self.count, self.found) = (count, Found { records: ends.len(), ..found });
        self.record_ends = Some(ends);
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

struct Out<'a> {
    starts: &'a mut [u32],
    count: usize,
}

/// Notes the place after each set bit. The first `N` are written whether they exist or not, which spares a branch that
/// could not be predicted.
#[inline(always)]
fn note<const N: usize>(mut bits: u64, base: u32, starts: &mut [u32], count: usize) -> usize {
    let (found, out) = (bits.count_ones() as usize, simd::array_mut::<64, _>(starts, count));
    let mut write = |start: &mut u32| {
        *start = base + bits.trailing_zeros();
        bits &= bits.wrapping_sub(1);
    };
    out[..N].iter_mut().for_each(&mut write);
    if found > N {
        out[N..found].iter_mut().for_each(write);
    }
    count + found
}

#[inline(always)]
fn bits(lanes: [u8x16; 4]) -> u64 {
    let half = |low: u8x16, high: u8x16| u64::from(low.to_bitmask() | high.to_bitmask() << 16);
    half(lanes[0], lanes[1]) | half(lanes[2], lanes[3]) << 32
}

#[inline(always)]
fn each(a: [u8x16; 4], f: impl Fn(u8x16) -> u8x16) -> [u8x16; 4] {
    [f(a[0]), f(a[1]), f(a[2]), f(a[3])]
}

#[inline(always)]
fn union(a: [u8x16; 4]) -> u8x16 {
    (a[0] | a[1]) | (a[2] | a[3])
}

#[inline(always)]
fn vectors(chunk: &[u8; 64]) -> [u8x16; 4] {
    [simd::load(chunk, 0), simd::load(chunk, 16), simd::load(chunk, 32), simd::load(chunk, 48)]
}

/// Reads as if there were no quotes, and says whether there were.
#[inline(never)]
fn read_plain<const N: usize>(chunks: &[[u8; 64]], marks: Marks, out: &mut Out) -> Found {
    let (starts, mut count) = (&mut *out.starts, out.count);
    let (mut base, mut lines) = (1, 0);
    let (mut quotes, mut all) = (u8x16::splat(0), u8x16::splat(0));
    // A lane counts up to 255 line ends, so it is emptied every 63 chunks.
    for lot in chunks.chunks(63) {
        let mut line_counts = u8x16::splat(0);
        for chunk in lot {
            let bytes = vectors(chunk);
            let [a, b, c, d] = each(bytes, |bytes| bytes.simd_eq(marks.line));
            let [e, f, g, h] = each(bytes, |bytes| bytes.simd_eq(marks.delimiter));
            line_counts -= (a + b) + (c + d);
            quotes |= union(each(bytes, |bytes| bytes.simd_eq(marks.quote)));
            all |= union(bytes);
            count = note::<N>(bits([a | e, b | f, c | g, d | h]), base, starts, count);
            base += 64;
        }
        lines += line_counts.to_array().iter().map(|&count| usize::from(count)).sum::<usize>();
    }
    out.count = count;
    Found { records: lines, lines, quotes: quotes.any(), non_ascii: all.to_bitmask() != 0, ..Found::default() }
}

/// Gives nothing if a quote neither begins nor ends a field.
#[inline(never)]
fn read_quoted<const N: usize>(chunks: &[[u8; 64]], marks: Marks, allows_return: bool, out: &mut Out) -> Option<Found> {
    let (starts, mut count) = (&mut *out.starts, out.count);
    let (mut base, mut lines, mut records) = (1, 0, 0);
    let (mut any_quotes, mut doubled, mut misplaced, mut all) = (0, 0, 0, u8x16::splat(0));
    // What the last byte of the chunk before was.
    let (mut was_inside, mut was_separator, mut was_closing, mut was_return) = (0, 1, 0, 0);
    for chunk in chunks {
        let bytes = vectors(chunk);
        let line_ends = bits(each(bytes, |bytes| bytes.simd_eq(marks.line)));
        let separators = line_ends | bits(each(bytes, |bytes| bytes.simd_eq(marks.delimiter)));
        let quotes = bits(each(bytes, |bytes| bytes.simd_eq(marks.quote)));
        all |= union(bytes);

        // Inside is wherever an odd number of quotes have come.
        let inside = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |odd, shift| odd ^ odd << shift) ^ was_inside;
        let (opening, closing) = (quotes & inside, quotes & !inside);
        let (after_closing, after_separator) = (closing << 1 | was_closing, separators << 1 | was_separator);
        misplaced |= opening & !(after_separator | after_closing);
        let trailing = after_closing & !(separators | quotes);
        if trailing | was_return != 0 {
            let returns = if allows_return { bits(each(bytes, |bytes| bytes.simd_eq(u8x16::splat(b'\r')))) } else { 0 };
            misplaced |= (trailing & !returns) | ((trailing << 1 | was_return) & !line_ends);
            was_return = trailing >> 63;
        }
        (was_inside, was_separator, was_closing) = ((inside as i64 >> 63) as u64, separators >> 63, closing >> 63);

        any_quotes |= quotes;
        doubled |= opening & after_closing;
        lines += line_ends.count_ones() as usize;
        records += (line_ends & !inside).count_ones() as usize;
        count = note::<N>(separators & !inside, base, starts, count);
        base += 64;
    }
    out.count = count;
    let (quotes, doubled_quotes, non_ascii) = (any_quotes != 0, doubled != 0, all.to_bitmask() != 0);
    (misplaced == 0).then_some(Found { records, lines, quotes, doubled_quotes, non_ascii, stray_quote: false })
}
