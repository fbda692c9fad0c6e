//! Bitmasks of a block's separators, 64 bytes to a word, and the places that they mark.
//!
//! Each pass is a loop of its own, small enough for all that it needs to stay in registers.

use super::tokens::Found;
use crate::simd;
use bytemuck::cast;
use weir_spec::Dialect;
use wide::{i8x16, u8x16};

type Chunk = [u8; 64];
/// A bit for each byte of a chunk, stored a vector's worth at a time.
pub type Mask = [u16; 4];

/// Marks the separators outside quotes. Gives nothing if one is longer than a byte, or a quote is out of place.
pub fn find_separators(
    chunks: &[Chunk],
    dialect: &Dialect,
    expects_quotes: bool,
    masks: &mut Vec<Mask>,
) -> Option<Found> {
    let (&[delimiter], &[line]) = (dialect.delimiter.as_bytes(), dialect.terminator()) else { return None };
    masks.resize(masks.len().max(chunks.len()), Mask::default());
    let (lines, least) =
        mark_separators(chunks, [delimiter, line, dialect.quote.unwrap_or(0)].map(u8x16::splat), masks);
    let plain = Found { records: lines, lines, non_ascii: least < 0, ..Found::default() };
    let has_quote = |&quote: &u8| {
        least <= 0 && (least == 0 || expects_quotes || memchr::memchr(quote, chunks.as_flattened()).is_some())
    };
    let Some(quote) = dialect.quote.filter(has_quote) else { return Some(plain) };

    let quotes = mark(chunks, quote);
    let mut doubts = Vec::new();
    let (hidden, found) = hide_quoted(&quotes, masks, &mut doubts)?;
    let is = |bits: u64, chunk: usize, byte: u8| bits & cast::<_, u64>(mark_chunk(&chunks[chunk], u8x16::splat(byte)));
    let text = chunks.as_flattened();
    // Only `\r\n` may follow a closing quote besides a separator.
    let ends_line = |&at: &u32| dialect.line_separator.is_none() && text[at as usize..].starts_with(b"\r\n");
    let quoted_lines: u32 = hidden.iter().map(|&(chunk, bits)| is(bits, chunk, line).count_ones()).sum();
    doubts.iter().all(ends_line).then_some(Found {
        records: lines - quoted_lines as usize,
        lines,
        non_ascii: plain.non_ascii,
        ..found
    })
}

/// Marks every delimiter and line end. Gives the number of line ends, and the least of all bytes xor the quote: zero if
/// there is a quote, and below zero if some byte is not ASCII.
#[inline(never)]
fn mark_separators(chunks: &[Chunk], [delimiter, line, quote]: [u8x16; 3], masks: &mut [Mask]) -> (usize, i8) {
    let (mut lines, mut least) = (0, i8x16::splat(1));
    // A lane counts up to 255 line ends, so it is emptied after 60 chunks.
    for (chunks, masks) in chunks.chunks(60).zip(masks.chunks_mut(60)) {
        let mut counts = u8x16::splat(0);
        for (chunk, mask) in chunks.iter().zip(masks) {
            for (part, bits) in chunk.as_chunks().0.iter().zip(mask) {
                let bytes = u8x16::from_array(*part);
                let line_ends = bytes.simd_eq(line);
                *bits = (line_ends | bytes.simd_eq(delimiter)).to_bitmask() as u16;
                counts -= line_ends;
                least = least.min(cast(bytes ^ quote));
            }
        }
        lines += counts.to_array().iter().map(|&count| usize::from(count)).sum::<usize>();
    }
    (lines, least.reduce_min())
}

#[inline(always)]
fn mark_chunk(chunk: &Chunk, byte: u8x16) -> Mask {
    [0, 16, 32, 48].map(|at| simd::load(chunk, at).simd_eq(byte).to_bitmask() as u16)
}

#[inline(never)]
fn mark(chunks: &[Chunk], byte: u8) -> Vec<Mask> {
    chunks.iter().map(|chunk| mark_chunk(chunk, u8x16::splat(byte))).collect()
}

/// Unmarks the separators inside quotes, and gives those with their chunks. `doubts` gets the places of other bytes
/// that follow a closing quote.
#[inline(never)]
fn hide_quoted(quotes: &[Mask], masks: &mut [Mask], doubts: &mut Vec<u32>) -> Option<(Vec<(usize, u64)>, Found)> {
    // Written for every chunk and kept for some, since a branch on these could not be predicted.
    let (mut hidden, mut hidden_len) = (vec![(0, 0); quotes.len()], 0);
    let (mut trailing, mut trailing_len) = (vec![(0, 0); quotes.len()], 0);
    let (mut any_quotes, mut doubled, mut misplaced) = (0, 0, 0);
    // Whether the last byte of the chunk before was inside quotes, was a separator, or was a closing quote.
    let (mut was_inside, mut was_separator, mut was_closing) = (0, 1, 0);
    for (chunk, (&quotes, mask)) in quotes.iter().zip(masks).enumerate() {
        let (quotes, separators): (u64, u64) = (cast(quotes), cast(*mask));
        // Inside is wherever an odd number of quotes have come.
        let inside = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |odd, shift| odd ^ odd << shift) ^ was_inside;
        let (opening, closing) = (quotes & inside, quotes & !inside);
        let (after_closing, after_separator) = (closing << 1 | was_closing, separators << 1 | was_separator);
        (was_inside, was_separator, was_closing) = ((inside as i64 >> 63) as u64, separators >> 63, closing >> 63);
        any_quotes |= quotes;
        doubled |= opening & after_closing;
        misplaced |= opening & !(after_separator | after_closing);
        *mask = cast(separators & !inside);
        (hidden[hidden_len], trailing[trailing_len]) =
            ((chunk, separators & inside), (chunk, after_closing & !(separators | quotes)));
        hidden_len += usize::from(separators & inside != 0);
        trailing_len += usize::from(after_closing & !(separators | quotes) != 0);
    }
    for &(chunk, mut bits) in &trailing[..trailing_len] {
        while bits != 0 {
            doubts.push(chunk as u32 * 64 + bits.trailing_zeros());
            bits &= bits - 1;
        }
    }
    hidden.truncate(hidden_len);
    (misplaced == 0)
        .then(|| (hidden, Found { quotes: any_quotes != 0, doubled_quotes: doubled != 0, ..Found::default() }))
}

/// Writes the place after each marked byte to `starts`, from its second item on, and gives how many it then holds.
pub fn note_starts(masks: &[Mask], expected_per_chunk: usize, starts: &mut [u32]) -> usize {
    match expected_per_chunk {
        0..=1 => note::<3>(masks, starts),
        2..=4 => note::<6>(masks, starts),
        5..=7 => note::<9>(masks, starts),
        8..=11 => note::<14>(masks, starts),
        _ => note::<22>(masks, starts),
    }
}

/// The first `N` of a chunk are written whether they exist or not, which spares a branch that could not be predicted.
#[inline(never)]
fn note<const N: usize>(masks: &[Mask], starts: &mut [u32]) -> usize {
    let (mut count, mut base) = (1, 1);
    for &mask in masks {
        let (mut bits, out) = (cast::<_, u64>(mask), simd::array_mut::<64, _>(starts, count));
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
