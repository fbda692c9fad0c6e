//! Takes the quotes and escapes out of fields.

use crate::{
    column::{Span, Texts, positions},
    simd,
};
use bytemuck::cast;
use weir_spec::Dialect;
use wide::u8x16;

/// Drops each escape that comes before a mark. Others, as in `C:\logs`, are plain text.
pub fn unescape(texts: Texts, escape: u8, dialect: &Dialect) -> Texts {
    let quote = dialect.quote.unwrap_or(escape);
    let marks = [escape, quote, dialect.delimiter.as_bytes()[0], dialect.terminator()[0]];
    let rows = texts.rows_with(|bytes| bytes.simd_eq(u8x16::splat(escape)) | bytes.simd_eq(u8x16::splat(quote)));
    texts.rewritten(&rows, |_, bytes, span, out| {
        let (mut rest, is_quoted) = (span.of(bytes), bytes[..span.start()].ends_with(&[quote]));
        while let [first, after @ ..] = rest {
            let is_dropped =
                |next: &u8| (*first == escape && marks.contains(next)) || (is_quoted && [*first, *next] == [quote; 2]);
            let (kept, after) = after.split_first().filter(|(next, _)| is_dropped(next)).unwrap_or((first, after));
            out.push_byte(*kept);
            rest = after;
        }
    })
}

/// A whole field that begins with a quote is known to end with one. A part of a field is not.
#[inline(never)]
pub fn strip_quotes<const ARE_WHOLE: bool>(bytes: &[u8], spans: &mut [Span], quote: u8) {
    for span in spans {
        let is_closed = ARE_WHOLE || (span.len() > 1 && simd::item(bytes, span.end() - 1) == quote);
        let quoted = usize::from((simd::item(bytes, span.start()) == quote) & is_closed);
        *span = Span::new(span.start() + quoted, span.len() - 2 * quoted);
    }
}

/// Leaves out each byte of the block whose bit is set in `doubled`.
#[inline(never)]
pub fn undouble(texts: Texts, doubled: &[u8]) -> Texts {
    /// So many bits can be read in one word, from any place.
    const REACH: usize = 56;
    let bits = |at: usize, len: usize| {
        (u64::from_le_bytes(*simd::array(doubled, at / 8)) >> (at % 8)) & ((1 << len.min(REACH)) - 1)
    };
    let has_doubled = |span: &Span| {
        bits(span.start(), span.len()) != 0
            || (REACH..span.len()).step_by(REACH).any(|step| bits(span.start() + step, span.len() - step) != 0)
    };
    let rows = positions(&texts.spans.iter().map(has_doubled).collect::<Vec<_>>());
    texts.rewritten(&rows, |_, bytes, span, out| {
        let (before, room, mut len) = (out.len(), out.append(span.len()), 0);
        for at in (span.start()..span.end()).step_by(8) {
            let kept = !bits(at, 8) as usize & simd::lanes((span.end() - at).min(8)) as usize;
            let picks = cast([simd::SET_BITS[kept]; 2]);
            simd::store(room, len, simd::load(bytes, at).shuffle_zeroing(picks));
            len += kept.count_ones() as usize;
        }
        out.truncate(before + len);
    })
}
