//! Joins several values of each row into one string, a column at a time.

use super::{Span, Texts};
use crate::simd;
use std::{cell::Cell, rc::Rc};
use weir_spec::PADDING;
use wide::u8x16;

/// Room after each row, since text is written whole vectors at a time.
const SLACK: usize = 32;
/// Up to this length, every row gets as much room as the longest could need, which saves measuring each.
const EVEN_ROOM: usize = 256;

const MOST_REUSED: usize = 1 << 20;

thread_local! {
    /// The bytes of the latest rows. If nothing uses them any more, the next rows take them, and need not clear new ones.
    static LATEST: Cell<Rc<Vec<u8>>> = Cell::default();
}

fn room_for(len: usize) -> Vec<u8> {
    let len = len.saturating_add(PADDING);
    Rc::into_inner(LATEST.take()).filter(|bytes| bytes.len() >= len).unwrap_or_else(|| vec![0; len])
}

pub struct RowBuilder {
    bytes: Vec<u8>,
    /// What each row holds so far.
    pub rows: Vec<Span>,
}

impl RowBuilder {
    /// Makes room in each row for its text in each of `texts`, and `fixed` bytes more.
    pub fn new<'a>(count: usize, fixed: usize, texts: impl Iterator<Item = &'a Texts> + Clone) -> RowBuilder {
        let room = texts.clone().fold(fixed + SLACK, |room, texts| room.saturating_add(texts.longest()));
        if room <= EVEN_ROOM {
            let rows = (0..count).map(|row| Span::new(row * room, 0)).collect();
            return RowBuilder { bytes: room_for(count * room), rows };
        }
        let mut rooms = vec![fixed + SLACK; count];
        for texts in texts {
            rooms.iter_mut().zip(&texts.spans).for_each(|(room, span)| *room = room.saturating_add(span.len()));
        }
        let mut end = 0usize;
        let start = |&room: &usize| {
            let start = end;
            end = end.saturating_add(room);
            Span::new(start, 0)
        };
        let rows = rooms.iter().map(start).collect();
        RowBuilder { bytes: room_for(end), rows }
    }

    #[inline(never)]
    pub fn push_fixed<T: Copy, const N: usize>(&mut self, values: &[T], write: impl Fn(T, &mut [u8; N])) {
        let bytes = &mut self.bytes[..];
        for (row, &value) in self.rows.iter_mut().zip(values) {
            write(value, simd::array_mut(bytes, row.end()));
            *row = row.longer_by(N);
        }
    }

    /// The same, where `write` says how many of the bytes it has used.
    #[inline(never)]
    pub fn push_up_to<T: Copy, const N: usize>(&mut self, values: &[T], write: impl Fn(T, &mut [u8; N]) -> usize) {
        let bytes = &mut self.bytes[..];
        for (row, &value) in self.rows.iter_mut().zip(values) {
            *row = row.longer_by(write(value, simd::array_mut(bytes, row.end())));
        }
    }

    /// Adds each row's text, changed by `recode`, and then a suffix of at most 16 bytes.
    #[inline(never)]
    pub fn push_texts(&mut self, texts: &Texts, recode: impl Fn(u8x16) -> u8x16 + Copy, suffix: &[u8]) {
        let suffix = (simd::load(&super::padded(suffix), 0), suffix.len());
        match texts.longest() {
            ..=16 => self.push_short::<16, 32>(texts, recode, suffix),
            17..=32 => self.push_short::<32, 48>(texts, recode, suffix),
            _ => self.push_long(texts, recode, suffix),
        }
    }

    /// Texts of at most `N` bytes, and so at most `ROOM` with the suffix.
    #[inline(never)]
    fn push_short<const N: usize, const ROOM: usize>(
        &mut self,
        texts: &Texts,
        recode: impl Fn(u8x16) -> u8x16,
        suffix: (u8x16, usize),
    ) {
        let (from, bytes) = (&texts.bytes[..], &mut self.bytes[..]);
        for (row, span) in self.rows.iter_mut().zip(&texts.spans) {
            let (out, len) = (simd::array_mut::<ROOM, _>(bytes, row.end()), span.len().min(N));
            (0..N).step_by(16).for_each(|step| simd::store(out, step, recode(simd::load(from, span.start() + step))));
            simd::store(out, len, suffix.0);
            *row = row.longer_by(len + suffix.1);
        }
    }

    #[inline(never)]
    fn push_long(&mut self, texts: &Texts, recode: impl Fn(u8x16) -> u8x16, suffix: (u8x16, usize)) {
        let (from, bytes, rows) = (&texts.bytes[..], &mut self.bytes[..], &mut self.rows[..]);
        let mut copy = |row: usize, span: Span, step: usize| {
            let (out, from) = (
                simd::array_mut::<32, _>(bytes, simd::item(rows, row).end() + step),
                simd::array::<32, _>(from, span.start() + step),
            );
            simd::store(out, 0, recode(simd::load(from, 0)));
            simd::store(out, 16, recode(simd::load(from, 16)));
        };
        texts.spans.iter().enumerate().for_each(|(row, &span)| copy(row, span, 0));
        simd::for_each_tail(&texts.spans, copy);
        for (row, span) in rows.iter_mut().zip(&texts.spans) {
            simd::store(bytes, row.end() + span.len(), suffix.0);
            *row = row.longer_by(span.len() + suffix.1);
        }
    }

    /// Cuts each flagged row back to what it was `before`, and adds one byte instead.
    pub fn replace_last(&mut self, before: &[Span], flags: &[bool], byte: u8) {
        for row in super::positions(flags).into_iter().map(|row| row as usize) {
            self.bytes[before[row].end()] = byte;
            self.rows[row] = before[row].longer_by(1);
        }
    }

    pub fn finish(self) -> Texts {
        let bytes = Rc::new(self.bytes);
        if bytes.len() <= MOST_REUSED {
            LATEST.set(bytes.clone());
        }
        Texts { bytes, spans: self.rows }
    }
}
