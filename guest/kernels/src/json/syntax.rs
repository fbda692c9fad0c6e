//! Finds where JSON values end, and checks their shape on the way. What a number or an escape spells is left to
//! whoever uses it.

use crate::{column::Span, simd};
use bytemuck::cast;
use wide::{i8x16, u8x16};

pub const MAX_DEPTH: usize = 512;

/// An error is the place where the text stops being JSON. At or past its end, it was only cut short.
pub type Walked<T = usize> = Result<T, usize>;

/// Padded bytes, up to `end`.
#[derive(Clone, Copy)]
pub struct Json<'a> {
    pub bytes: &'a [u8],
    pub end: usize,
}

impl<'a> Json<'a> {
    pub fn of(bytes: &'a [u8], span: Span) -> Json<'a> {
        Json { bytes, end: span.end() }
    }

    /// The first byte from `at` on that is not white space, and its place. At the end it is zero.
    #[inline(always)]
    pub fn token(self, mut at: usize) -> (usize, u8) {
        while at < self.end {
            match simd::item(self.bytes, at) {
                b' ' | b'\n' | b'\r' | b'\t' => at += 1,
                byte => return (at, byte),
            }
        }
        (self.end, 0)
    }

    /// The value that comes next.
    #[inline(always)]
    pub fn value(self, at: usize, depth: usize) -> Walked<Span> {
        let end = match simd::item(self.bytes, at) {
            b'"' => self.string_end(at)?,
            b'-'..=b'9' | b'f'..=b't' => self.word_end(at)?,
            _ => return self.other_value(at, depth),
        };
        Ok(Span::new(at, end - at))
    }

    #[inline(never)]
    fn other_value(self, at: usize, depth: usize) -> Walked<Span> {
        let (at, first) = self.token(at);
        let end = match first {
            b'{' if depth < MAX_DEPTH => self.members(at, depth + 1, |_, _| {}),
            b'[' if depth < MAX_DEPTH => self.items(at, depth + 1, |_| {}),
            b'"' => self.string_end(at),
            // Python writes `NaN` and `Infinity`.
            b'-'..=b'9' | b'f'..=b't' | b'N' | b'I' => self.word_end(at),
            _ => Err(at),
        };
        Ok(Span::new(at, end? - at))
    }

    #[inline(always)]
    fn string_end(self, quote: usize) -> Walked {
        let mut at = quote + 1;
        while at < self.end {
            at += string_stops(self.bytes, at).trailing_zeros() as usize;
            match simd::item(self.bytes, at) {
                b'"' if at < self.end => return Ok(at + 1),
                b'\n' => return Err(at),
                b'\\' => at += 1 + usize::from(simd::item(self.bytes, at + 1) != b'\n'),
                _ => {}
            }
        }
        Err(self.end)
    }

    /// The end of a number, `true`, `false` or `null`.
    #[inline(always)]
    fn word_end(self, start: usize) -> Walked {
        let mut at = start;
        while at < self.end {
            let stops = word_stops(self.bytes, at);
            if stops != 0 {
                return Ok(self.end.min(at + stops.trailing_zeros() as usize));
            }
            at += 16;
        }
        if start < self.end { Ok(self.end) } else { Err(self.end) }
    }

    /// Passes the `{` of an object, or the `,` after a member, and then the next key and its colon. Gives the key
    /// with its quotes, or nothing at the object's end, and how far that has come.
    #[inline(always)]
    pub fn key(self, at: usize, is_first: bool) -> Walked<(Option<Span>, usize)> {
        let quote = match (self.token(at), is_first) {
            ((at, b'{'), true) | ((at, b','), false) => match self.token(at + 1) {
                (quote, b'"') => quote,
                (at, b'}') if is_first => return Ok((None, at + 1)),
                (at, _) => return Err(at),
            },
            ((at, b'}'), false) => return Ok((None, at + 1)),
            ((at, _), _) => return Err(at),
        };
        let end = self.string_end(quote)?;
        match self.token(end) {
            (colon, b':') => Ok((Some(Span::new(quote, end - quote)), self.token(colon + 1).0)),
            (at, _) => Err(at),
        }
    }

    /// Gives `each` the keys and values of the object that comes next. Gives its end.
    #[inline(always)]
    pub fn members(self, start: usize, depth: usize, mut each: impl FnMut(Span, Span)) -> Walked {
        let mut at = start;
        loop {
            let (key, next) = self.key(at, at == start)?;
            let Some(key) = key else { return Ok(next) };
            let value = self.value(next, depth)?;
            each(key, value);
            at = value.end();
        }
    }

    /// The same for an array.
    #[inline(always)]
    pub fn items(self, start: usize, depth: usize, mut each: impl FnMut(Span)) -> Walked {
        let (open, b'[') = self.token(start) else { return Err(start) };
        let mut at = match self.token(open + 1) {
            (close, b']') => return Ok(close + 1),
            (at, _) => at,
        };
        loop {
            let item = self.value(at, depth)?;
            each(item);
            at = match self.token(item.end()) {
                (comma, b',') => self.token(comma + 1).0,
                (close, b']') => return Ok(close + 1),
                (at, _) => return Err(at),
            };
        }
    }
}

/// A bit for each quote, backslash or line feed among 32 bytes.
#[inline(always)]
pub fn string_stops(bytes: &[u8], at: usize) -> u32 {
    let stops = |at: usize| {
        let bytes = simd::load(bytes, at);
        let is = |byte: u8| bytes.simd_eq(u8x16::splat(byte));
        (is(b'"') | is(b'\\') | is(b'\n')).to_bitmask()
    };
    stops(at) | stops(at + 16) << 16
}

/// A bit for each of 16 bytes that would end a number or a word.
#[inline(always)]
pub fn word_stops(bytes: &[u8], at: usize) -> u32 {
    let bytes = simd::load(bytes, at);
    let low: u8x16 = cast(i8x16::splat(b'-' as i8).simd_gt(cast::<_, i8x16>(bytes)));
    let closes = (bytes | u8x16::splat(0x20)).simd_eq(u8x16::splat(b'}'));
    ((low ^ bytes.simd_eq(u8x16::splat(b'+'))) | closes).to_bitmask()
}
