//! Strings as spans of a shared, padded buffer, so that a field is never copied out of the block that it came in.

use crate::simd;
use bytemuck::{Pod, Zeroable, cast};
use std::{cmp::Ordering, rc::Rc};
use weir_spec::PADDING;
use wide::{u8x16, u32x4, u64x2};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Span {
    start: u32,
    len: u32,
}

impl Span {
    #[inline(always)]
    pub fn new(start: usize, len: usize) -> Span {
        Span { start: start as u32, len: len as u32 }
    }

    #[inline(always)]
    pub fn start(self) -> usize {
        self.start as usize
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len as usize
    }

    #[inline(always)]
    pub fn end(self) -> usize {
        self.start() + self.len()
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn longer_by(self, more: usize) -> Span {
        Span::new(self.start(), self.len() + more)
    }

    #[inline(always)]
    pub fn of(self, bytes: &[u8]) -> &[u8] {
        &bytes[self.start()..self.end()]
    }

    /// Its first sixteen bytes, as a number that compares as they do.
    #[inline(always)]
    pub fn lead(self, bytes: &[u8]) -> u128 {
        u128::from_be_bytes((simd::load(bytes, self.start()) & simd::load(simd::mask(self.len()), 0)).to_array())
    }

    /// Compares this span of `bytes` with another, byte by byte.
    #[inline(always)]
    pub fn compare(self, bytes: &[u8], other: Span, other_bytes: &[u8]) -> Ordering {
        let len = self.len().min(other.len());
        match simd::shared_prefix(bytes, self.start(), other_bytes, other.start(), len) {
            shared if shared < len => bytes[self.start() + shared].cmp(&other_bytes[other.start() + shared]),
            _ => self.len.cmp(&other.len),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Texts {
    /// At least 96 bytes follow every span.
    pub bytes: Rc<Vec<u8>>,
    pub spans: Vec<Span>,
}

impl Texts {
    pub fn repeat(text: &[u8], rows: usize) -> Texts {
        Texts { bytes: Rc::new(padded(text)), spans: vec![Span::new(0, text.len()); rows] }
    }

    /// Other spans of the same buffer.
    pub fn with_spans(&self, spans: Vec<Span>) -> Texts {
        Texts { bytes: self.bytes.clone(), spans }
    }

    /// The same texts, but for the given rows, which `write` makes anew from their spans.
    pub fn rewritten(mut self, rows: &[u32], mut write: impl FnMut(u32, &[u8], Span, &mut Buffer)) -> Texts {
        if rows.is_empty() {
            return self;
        }
        let old: Vec<_> = rows.iter().map(|&row| std::mem::take(&mut self.spans[row as usize])).collect();
        let mut copy = TextsBuilder::default();
        copy.extend(&self);
        for (&row, span) in rows.iter().zip(old) {
            copy.spans[row as usize] = copy.buffer.span_of(|out| write(row, &self.bytes, span, out));
        }
        copy.finish()
    }

    /// The rows that hold a byte which `hits` marks.
    #[inline(never)]
    pub fn rows_with(&self, hits: impl Fn(u8x16) -> u8x16) -> Vec<u32> {
        let bytes = &self.bytes[..];
        let has = |span: &Span| simd::find(bytes, span.start(), span.len(), &hits).is_some();
        super::positions(&self.spans.iter().map(has).collect::<Vec<_>>())
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        self.spans[row].of(&self.bytes)
    }

    pub fn str(&self, row: usize) -> &str {
        simdutf8::basic::from_utf8(self.get(row)).expect("text is checked as it is read")
    }

    pub fn total_len(&self) -> usize {
        let (pairs, odd) = self.spans.as_chunks::<2>();
        let [a, b] = pairs.iter().fold(u64x2::splat(0), |sums, &pair| sums + (cast::<_, u64x2>(pair) >> 32)).to_array();
        let total = a + b + odd.first().map_or(0, |span| u64::from(span.len));
        usize::try_from(total).expect("a batch's text fits in memory")
    }

    pub fn longest(&self) -> usize {
        let (pairs, odd) = self.spans.as_chunks::<2>();
        let [_, a, _, b] = pairs.iter().fold(u32x4::splat(0), |most, &pair| most.max(cast(pair))).to_array();
        a.max(b).max(odd.first().map_or(0, |span| span.len)) as usize
    }
}

/// A copy of `text` that whole vectors can be loaded from.
pub fn padded(text: &[u8]) -> Vec<u8> {
    [text, &[0; PADDING]].concat()
}

/// Growing bytes that are always followed by padding.
#[derive(Debug)]
pub struct Buffer {
    bytes: Vec<u8>,
    len: usize,
}

impl Default for Buffer {
    fn default() -> Buffer {
        Buffer { bytes: vec![0; PADDING], len: 0 }
    }
}

impl Buffer {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn filled(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    /// The bytes with their padding.
    pub fn padded(&self) -> &[u8] {
        &self.bytes
    }

    #[inline(always)]
    pub fn reserve(&mut self, more: usize) {
        if self.bytes.len() - self.len - PADDING < more {
            self.grow(more);
        }
    }

    #[cold]
    fn grow(&mut self, more: usize) {
        // A step ahead, not the vector's whole capacity: untouched pages cost nothing.
        let step = more.max(self.len.min(1 << 16));
        self.bytes.resize(self.len.saturating_add(step).saturating_add(PADDING), 0);
    }

    /// Adds `len` bytes, and gives them with the padding after them to be written.
    pub fn append(&mut self, len: usize) -> &mut [u8] {
        self.reserve(len);
        self.len += len;
        &mut self.bytes[self.len - len..]
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.append(bytes.len())[..bytes.len()].copy_from_slice(bytes);
    }

    #[inline(always)]
    pub fn push_byte(&mut self, byte: u8) {
        self.append(1)[0] = byte;
    }

    pub fn into_padded(self) -> Vec<u8> {
        self.bytes
    }

    pub fn into_filled(mut self) -> Vec<u8> {
        self.bytes.truncate(self.len);
        self.bytes
    }

    /// The span of whatever `write` adds.
    #[inline(always)]
    pub fn span_of(&mut self, write: impl FnOnce(&mut Buffer)) -> Span {
        let start = self.len;
        write(self);
        Span::new(start, self.len - start)
    }

    /// Adds the texts end to end.
    pub fn push_all(&mut self, texts: &Texts) {
        simd::pack(&texts.bytes, &texts.spans, texts.longest(), self.append(texts.total_len()));
    }

    /// Adds a span of a padded buffer.
    #[inline(always)]
    pub fn push_span(&mut self, bytes: &[u8], span: Span) {
        self.reserve(span.len());
        simd::copy(bytes, span.start(), span.len(), &mut self.bytes, self.len);
        self.len += span.len();
    }
}

impl std::io::Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[derive(Debug, Default)]
pub struct TextsBuilder {
    pub buffer: Buffer,
    pub spans: Vec<Span>,
}

impl TextsBuilder {
    /// Adds a row of whatever `write` appends.
    #[inline(always)]
    pub fn push_with<T>(&mut self, write: impl FnOnce(&mut Buffer) -> T) -> T {
        let start = self.buffer.len;
        let result = write(&mut self.buffer);
        self.spans.push(Span::new(start, self.buffer.len - start));
        result
    }

    pub fn push(&mut self, text: &[u8]) {
        self.push_with(|buffer| buffer.push(text));
    }

    pub fn extend(&mut self, texts: &Texts) {
        let mut at = self.buffer.len;
        self.buffer.push_all(texts);
        self.spans.extend(texts.spans.iter().map(move |span| {
            at += span.len();
            Span::new(at - span.len(), span.len())
        }));
    }

    pub fn finish(self) -> Texts {
        Texts { bytes: Rc::new(self.buffer.bytes), spans: self.spans }
    }
}
