//! Bitmasks of a block's separators, 64 bytes to a word, and the places that they mark.
//!
//! Each pass is a loop of its own, small enough for all that it needs to stay in registers.

use super::tokens::Found;
use crate::simd;
use bytemuck::{cast, cast_slice, cast_slice_mut};
use weir_spec::{Dialect, PADDING};
use wide::{i8x16, u8x16};

type Chunk = [u8; 64];

/// A bit for each byte of a block.
#[derive(Default)]
pub struct Masks {
    /// Those outside quotes.
    pub separators: Vec<u64>,
    /// At first every quote, and in the end the second of each doubled one.
    quotes: Vec<u64>,
    inside: Vec<u64>,
}

impl Masks {
    /// Marks the first `len` bytes. Gives nothing if a separator is longer than a byte, or a quote is out of place.
    pub fn read(&mut self, block: &[u8], len: usize, dialect: &Dialect, expects_quotes: bool) -> Option<Found> {
        let (&[delimiter], &[line]) = (dialect.delimiter.as_bytes(), dialect.terminator()) else { return None };
        let chunks = &block.as_chunks().0[..len.div_ceil(64)];
        let marks = [delimiter, line, dialect.quote.unwrap_or(0)].map(u8x16::splat);
        self.separators.resize(chunks.len(), 0);
        self.quotes.resize(chunks.len(), 0);
        if !expects_quotes {
            let (lines, least) = self.mark::<false>(chunks, marks);
            let has_quote = |quote| least == 0 || (least < 0 && memchr::memchr(quote, &block[..len]).is_some());
            if !dialect.quote.is_some_and(has_quote) {
                return Some(Found { lines, non_ascii: least < 0, ..Found::default() });
            }
        }
        let (lines, least) = self.mark::<true>(chunks, marks);
        let quotes = self.find_inside();
        let trailing = self.check_quotes()?;
        // Besides a separator, only `\r\n` may follow a closing quote.
        if trailing && (dialect.line_separator.is_some() || !self.trailing_bytes_end_lines(block)) {
            return None;
        }
        self.quotes.extend([0; 2]);
        let doubled = self.quotes.iter().fold(0, |any, doubled| any | doubled) != 0;
        Some(Found { lines, quotes, doubled, non_ascii: least < 0, escapes: false })
    }

    /// Marks every delimiter and line end, and perhaps every quote. Gives the number of line ends, and the least of all
    /// bytes xor the quote: zero if there is a quote, and below zero if some byte is not ASCII.
    #[inline(never)]
    fn mark<const QUOTES: bool>(&mut self, chunks: &[Chunk], [delimiter, line, quote]: [u8x16; 3]) -> (usize, i8) {
        let (mut lines, mut least) = (0, i8x16::splat(1));
        // Stored a vector's worth at a time, which spares putting the words together.
        let [separators, quotes] =
            [&mut self.separators, &mut self.quotes].map(|masks| cast_slice_mut::<u64, [u16; 4]>(masks));
        // A lane counts up to 255 line ends, so it is emptied after 60 chunks.
        for ((chunks, separators), quotes) in
            chunks.chunks(60).zip(separators.chunks_mut(60)).zip(quotes.chunks_mut(60))
        {
            let mut counts = u8x16::splat(0);
            for ((chunk, separators), quotes) in chunks.iter().zip(separators).zip(quotes) {
                for part in 0..4 {
                    let bytes = simd::load(chunk, part * 16);
                    let line_ends = bytes.simd_eq(line);
                    separators[part] = (line_ends | bytes.simd_eq(delimiter)).to_bitmask() as u16;
                    counts -= line_ends;
                    least = least.min(cast(if QUOTES { bytes } else { bytes ^ quote }));
                    if QUOTES {
                        quotes[part] = bytes.simd_eq(quote).to_bitmask() as u16;
                    }
                }
                simd::settle((counts, least));
            }
            lines += counts.to_array().iter().map(|&count| usize::from(count)).sum::<usize>();
        }
        (lines, least.reduce_min())
    }

    /// Inside is wherever an odd number of quotes have come. Says whether there is any quote.
    #[inline(never)]
    fn find_inside(&mut self) -> bool {
        self.inside.clear();
        self.inside.extend(
            self.quotes.iter().map(|&quotes| [1, 2, 4, 8, 16, 32].iter().fold(quotes, |odd, by| odd ^ odd << by)),
        );
        let mut was_inside = 0;
        for inside in &mut self.inside {
            *inside ^= was_inside;
            was_inside = (*inside as i64 >> 63) as u64;
        }
        self.quotes.iter().fold(0, |any, quotes| any | quotes) != 0
    }

    /// Unmarks the separators inside quotes. Gives nothing if a quote opens in the middle of a field. Leaves in `inside`
    /// the other bytes that follow a closing quote, and says whether there are any.
    #[inline(never)]
    fn check_quotes(&mut self) -> Option<bool> {
        let len = self.quotes.len();
        let (separators, quotes, inside) =
            (&mut self.separators[..len], &mut self.quotes[..len], &mut self.inside[..len]);
        // For each chunk, whether the byte before it is a separator (bit 0) or a closing quote (bit 1).
        let mut before = vec![1; len + 1];
        for (at, before) in before[1..].iter_mut().enumerate() {
            *before = separators[at] >> 63 | (quotes[at] & !inside[at]) >> 63 << 1;
        }
        let (mut misplaced, mut trailing) = (0, 0);
        for (at, before) in before[..len].iter().enumerate() {
            let (opening, closing) = (quotes[at] & inside[at], quotes[at] & !inside[at]);
            let (after_separator, after_closing) = (separators[at] << 1 | (before & 1), closing << 1 | before >> 1);
            let others = after_closing & !(separators[at] | quotes[at]);
            misplaced |= opening & !(after_separator | after_closing);
            trailing |= others;
            (separators[at], quotes[at], inside[at]) = (separators[at] & !inside[at], opening & after_closing, others);
        }
        (misplaced == 0).then_some(trailing != 0)
    }

    #[inline(never)]
    fn trailing_bytes_end_lines(&self, block: &[u8]) -> bool {
        simd::set_bits(&self.inside).iter().all(|&at| simd::array(block, at as usize) == b"\r\n")
    }

    /// Puts these in place of the doubled quotes that were marked.
    pub fn mark_doubled(&mut self, places: &[u32], len: usize) {
        self.quotes = vec![0; len / 64 + 2];
        places.iter().for_each(|&place| self.quotes[place as usize / 64] |= 1 << (place % 64));
    }

    /// After a block with quotes, a bit for the second of each doubled one, and padding.
    pub fn doubled_quotes(&self) -> &[u8] {
        cast_slice(&self.quotes)
    }
}

/// Writes the place after each marked byte to `starts`, from its second item on, and gives how many it then holds.
pub fn note_starts(masks: &[u64], expected_per_chunk: usize, starts: &mut Vec<u32>) -> usize {
    /// Room is made for so many chunks at a time. Room for a whole block's bytes would mostly be cleared for nothing.
    const LOT: usize = 128;
    let note = match expected_per_chunk {
        0..=1 => note::<3>,
        2..=4 => note::<6>,
        5..=7 => note::<9>,
        8..=11 => note::<14>,
        _ => note::<22>,
    };
    make_room(starts, 1);
    masks.chunks(LOT).zip((1..).step_by(LOT * 64)).fold(1, |count, (masks, base)| {
        make_room(starts, count + LOT * 64);
        note(masks, base, starts, count)
    })
}

pub fn make_room(starts: &mut Vec<u32>, count: usize) {
    starts.resize(starts.len().max(count + PADDING), 0);
}

/// The first `N` of a chunk are written whether they exist or not, which spares a branch that could not be predicted.
#[inline(never)]
fn note<const N: usize>(masks: &[u64], mut base: u32, starts: &mut [u32], mut count: usize) -> usize {
    for &mask in masks {
        let (mut bits, out) = (mask, simd::array_mut::<64, _>(starts, count));
        count += bits.count_ones() as usize;
        for start in &mut out[..N] {
            *start = base + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        let mut at = N;
        while bits != 0 {
            out[at % 64] = base + bits.trailing_zeros();
            (bits, at) = (bits & (bits - 1), at + 1);
        }
        base += 64;
    }
    count
}
