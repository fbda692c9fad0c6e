//! JSON's escapes, both ways.

use crate::{
    column::{Buffer, Span, padded},
    simd,
};
use wide::u8x16;

const SHORT_ESCAPES: [(u8, u8); 8] =
    [(b'"', b'"'), (b'\\', b'\\'), (b'/', b'/'), (b'b', 8), (b'f', 12), (b'n', b'\n'), (b'r', b'\r'), (b't', b'\t')];

#[inline(always)]
pub fn backslashes(bytes: u8x16) -> u8x16 {
    bytes.simd_eq(u8x16::splat(b'\\'))
}

/// The bytes that a string cannot hold as they are.
#[inline(always)]
pub fn specials(bytes: u8x16) -> u8x16 {
    backslashes(bytes) | bytes.simd_eq(u8x16::splat(b'"')) | bytes.simd_lt(u8x16::splat(b' '))
}

/// Adds the text that the inside of a string stands for. Gives nothing at an escape that is no character.
pub fn unescape(bytes: &[u8], span: Span, out: &mut Buffer) -> Option<()> {
    let (mut at, end) = (span.start(), span.end());
    while let Some(distance) = simd::find(bytes, at, end - at, backslashes) {
        out.push_span(bytes, Span::new(at, distance));
        let rest = &bytes[at + distance..end];
        let unit = |at: usize| {
            let digits = rest.get(at..at + 6)?.strip_prefix(b"\\u")?;
            digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
        };
        let (meant, len) = match SHORT_ESCAPES.iter().find(|(letter, _)| Some(letter) == rest.get(1)) {
            Some(&(_, meant)) => (meant.into(), 2),
            None => {
                let meant = char::decode_utf16((0..2).map_while(|at| unit(at * 6))).next()?.ok()?;
                (meant, meant.len_utf16() * 6)
            }
        };
        meant.encode_utf8(out.append(meant.len_utf8()));
        at += distance + len;
    }
    out.push_span(bytes, Span::new(at, end - at));
    Some(())
}

/// Adds text as the inside of a string.
pub fn escape(bytes: &[u8], span: Span, out: &mut Buffer) {
    let (mut at, end) = (span.start(), span.end());
    while let Some(distance) = simd::find(bytes, at, end - at, specials) {
        out.push_span(bytes, Span::new(at, distance));
        at += distance + 1;
        match SHORT_ESCAPES.iter().find(|(_, meant)| *meant == bytes[at - 1]) {
            Some(&(letter, _)) => out.append(2)[..2].copy_from_slice(&[b'\\', letter]),
            None => out.push(format!("\\u{:04x}", bytes[at - 1]).as_bytes()),
        }
    }
    out.push_span(bytes, Span::new(at, end - at));
}

pub fn inside(string: Span) -> Span {
    Span::new(string.start() + 1, string.len() - 2)
}

/// The name that a key with its quotes stands for.
pub fn key_text(written: &[u8]) -> String {
    let mut text = Buffer::default();
    let readable = unescape(&padded(written), inside(Span::new(0, written.len())), &mut text).is_some();
    String::from_utf8_lossy(if readable { text.filled() } else { written }).into()
}
