//! Searching and cutting short UTF-8 text.

use crate::{
    column::{Buffer, Span, Texts, positions},
    simd,
};
use bytemuck::cast;
use wide::{i8x16, u8x16};

/// One row's text, in its padded buffer.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub bytes: &'a [u8],
    pub span: Span,
}

impl<'a> Text<'a> {
    #[inline(always)]
    pub fn at(texts: &'a Texts, row: usize) -> Text<'a> {
        Text { bytes: &texts.bytes, span: texts.spans[row] }
    }

    pub fn all(texts: &'a Texts) -> impl Iterator<Item = Text<'a>> {
        let bytes = &texts.bytes[..];
        texts.spans.iter().map(move |&span| Text { bytes, span })
    }

    pub fn len(self) -> usize {
        self.span.len()
    }

    pub fn is_empty(self) -> bool {
        self.span.is_empty()
    }

    pub fn as_bytes(self) -> &'a [u8] {
        self.span.of(self.bytes)
    }

    pub fn first(self, len: usize) -> Text<'a> {
        Text { span: Span::new(self.span.start(), len), ..self }
    }

    pub fn after(self, len: usize) -> Text<'a> {
        Text { span: Span::new(self.span.start() + len, self.len() - len), ..self }
    }

    #[inline(always)]
    pub fn push_to(self, out: &mut Buffer) {
        out.push_span(self.bytes, self.span);
    }

    #[inline(always)]
    pub fn is_ascii(self) -> bool {
        simd::find(self.bytes, self.span.start(), self.len(), |bytes| bytes).is_none()
    }

    #[inline(always)]
    pub fn chars(self) -> usize {
        if self.is_ascii() {
            return self.len();
        }
        let starts_in = |step: usize| {
            let bytes: i8x16 = cast(simd::load(self.bytes, self.span.start() + step));
            (bytes.simd_gt(i8x16::splat(-0x41)).to_bitmask() & simd::lanes(self.len() - step)).count_ones() as usize
        };
        (0..self.len()).step_by(16).map(starts_in).sum()
    }

    /// The bytes that the first `chars` characters take.
    #[inline(always)]
    pub fn offset_of(self, chars: usize) -> usize {
        if self.is_ascii() {
            return chars.min(self.len());
        }
        let mut starts = self.as_bytes().iter().enumerate().filter(|(_, byte)| **byte as i8 > -0x41);
        starts.nth(chars).map_or(self.len(), |(at, _)| at)
    }

    #[inline(always)]
    pub fn substr(self, from: i64, count: i64) -> Text<'a> {
        if from > 0 && self.is_ascii() {
            let rest = self.after((from - 1).min(self.len() as i64) as usize);
            return rest.first(count.clamp(0, rest.len() as i64) as usize);
        }
        self.any_substr(from, count)
    }

    fn any_substr(self, from: i64, count: i64) -> Text<'a> {
        let skipped = if from >= 0 { (from - 1).max(0) } else { self.chars() as i64 + from };
        let as_len = |chars: i64| chars.clamp(0, self.len() as i64) as usize;
        let rest = self.after(if skipped < 0 { self.len() } else { self.offset_of(as_len(skipped)) });
        rest.first(rest.offset_of(as_len(count)))
    }

    pub fn trimmed(self) -> Text<'a> {
        let rest = self.after(self.as_bytes().iter().take_while(|&&byte| byte == b' ').count());
        rest.first(rest.len() - rest.as_bytes().iter().rev().take_while(|&&byte| byte == b' ').count())
    }

    #[inline(always)]
    pub fn starts_with(self, part: Text) -> bool {
        let len = part.len().min(self.len());
        (len == part.len()) & simd::equal(self.bytes, self.span.start(), part.bytes, part.span.start(), len)
    }

    #[inline(always)]
    pub fn ends_with(self, part: Text) -> bool {
        self.after(self.len().saturating_sub(part.len())).starts_with(part)
    }

    /// Looks for the part's first and last bytes together, 32 places at a time.
    #[inline(always)]
    pub fn find(self, part: Text) -> Option<usize> {
        let Some(last) = part.len().checked_sub(1) else { return Some(0) };
        let places = self.len().saturating_sub(last);
        if places > 256 {
            return memchr::memmem::find(self.as_bytes(), part.as_bytes());
        }
        let (head, tail) = (part.bytes[part.span.start()], part.bytes[part.span.start() + last]);
        let mut step = 0;
        while step < places {
            let at = self.span.start() + step;
            let both = |at: usize| {
                let is = |at: usize, byte: u8| simd::load(self.bytes, at).simd_eq(u8x16::splat(byte));
                (is(at, head) & is(at + last, tail)).to_bitmask()
            };
            let mut candidates = (both(at) | both(at + 16) << 16) & u32::MAX >> (32 - (places - step).min(32));
            while candidates != 0 {
                let lane = candidates.trailing_zeros() as usize;
                if last < 2 || simd::equal(self.bytes, at + lane, part.bytes, part.span.start(), part.len()) {
                    return Some(step + lane);
                }
                candidates &= candidates - 1;
            }
            step += 32;
        }
        None
    }

    /// Which texts hold `part`. Most are settled without a branch, by the first place that has its first and last bytes.
    #[inline(never)]
    pub fn each_contains(texts: &Texts, part: Text) -> Vec<bool> {
        let (bytes, len) = (&texts.bytes[..], part.len());
        if !(1..=16).contains(&len) || texts.longest() >= 32 + len {
            return Text::all(texts).map(|text| text.find(part).is_some()).collect();
        }
        let (wanted, lanes) = (simd::load(part.bytes, part.span.start()), simd::lanes(len));
        let [head, tail] = [0, len - 1].map(|at| u8x16::splat(part.as_bytes()[at]));
        let both =
            |at| (simd::load(bytes, at).simd_eq(head) & simd::load(bytes, at + len - 1).simd_eq(tail)).to_bitmask();
        let (mut found, mut are_open) = (vec![false; texts.spans.len()], vec![false; texts.spans.len()]);
        for ((span, found), is_open) in texts.spans.iter().zip(&mut found).zip(&mut are_open) {
            let places = (((1u64 << span.len()) - 1) >> (len - 1)) as u32;
            let candidates = (both(span.start()) | both(span.start() + 16) << 16) & places;
            let first = simd::load(bytes, span.start() + candidates.trailing_zeros() as usize);
            *found = (candidates != 0) & (first.simd_eq(wanted).to_bitmask() & lanes == lanes);
            *is_open = !*found & (candidates & candidates.wrapping_sub(1) != 0);
        }
        for row in positions(&are_open).into_iter().map(|row| row as usize) {
            found[row] = Text::at(texts, row).find(part).is_some();
        }
        found
    }

    /// An empty separator leaves the text whole.
    pub fn split(self, separator: Text) -> impl Iterator<Item = Text<'a>> {
        let mut rest = Some(self);
        std::iter::from_fn(move || {
            let text = rest?;
            let found = text.find(separator).filter(|_| !separator.is_empty());
            rest = found.map(|at| text.after(at + separator.len()));
            Some(found.map_or(text, |at| text.first(at)))
        })
    }

    #[inline(always)]
    pub fn split_part(self, separator: Text, n: i64) -> Text<'a> {
        let (mut rest, mut skip) = (self, if n >= 0 { n - 1 } else { self.split(separator).count() as i64 + n });
        loop {
            match rest.find(separator).filter(|_| !separator.is_empty()) {
                found if skip == 0 => return rest.first(found.unwrap_or(rest.len())),
                Some(at) if skip > 0 => (rest, skip) = (rest.after(at + separator.len()), skip - 1),
                _ => return self.first(0),
            }
        }
    }
}
