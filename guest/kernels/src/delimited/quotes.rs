//! Takes the quotes and escapes out of fields.

use crate::{
    column::{Span, Texts},
    simd,
};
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

/// Makes single the quotes that are doubled at the given places. The spans must ascend.
#[inline(never)]
pub fn undouble(texts: Texts, mut places: &[u32], quote: u8) -> Texts {
    let (mut affected, mut row) = (Vec::new(), 0);
    while let [place, ..] = *places {
        row += gallop(&texts.spans[row..], |span| span.end() <= place as usize);
        let Some(span) = texts.spans.get(row) else { break };
        affected.extend((span.start() < place as usize).then_some(row as u32));
        let passed = if span.start() < place as usize { span.end() } else { span.start() + 1 };
        places = &places[gallop(places, |&place| (place as usize) < passed)..];
    }
    texts.rewritten(&affected, |_, bytes, span, out| {
        let (mut at, end) = (span.start(), span.end());
        while let Some(distance) = simd::find(bytes, at, end - at, |bytes| bytes.simd_eq(u8x16::splat(quote))) {
            out.push_span(bytes, Span::new(at, distance + 1));
            at = end.min(at + distance + 2);
        }
        out.push_span(bytes, Span::new(at, end - at));
    })
}

/// `partition_point`, for a point that is probably near the start.
fn gallop<T>(items: &[T], is_before: impl Fn(&T) -> bool) -> usize {
    let mut reach = 4;
    while items.get(reach).is_some_and(&is_before) {
        reach *= 8;
    }
    items[..reach.min(items.len())].partition_point(is_before)
}
