//! Keys: several values of a row as one string of bytes that compares as the values do.
//!
//! Grouping, partitioning and sorting all work on these, so none of them knows a type. Each value is a marker byte,
//! which places NULL, and then: an integer big-endian with its sign flipped, or text with one added to each byte (UTF-8
//! never holds 0xFF) and a zero after it. Descending order inverts all but the marker. No key is a prefix of another.

use crate::{
    column::{Column, Span, Texts, Values, float_of_rank, float_rank},
    simd,
};
use std::rc::Rc;
use weir_spec::{PADDING, SortOrder, Type};
use wide::u8x16;

const NULL_FIRST: u8 = 0;
const PRESENT: u8 = 1;
const NULL_LAST: u8 = 2;
/// Room after each key, since text is written a whole vector at a time.
const SLACK: usize = 16;
const SIGN: u64 = 1 << 63;

pub fn encode<'a>(columns: impl Iterator<Item = (&'a Column, SortOrder)> + Clone, rows: usize) -> Texts {
    let fixed: usize = columns.clone().map(|(column, _)| fixed_len(&column.values)).sum();
    let mut lens = vec![fixed as u32; rows];
    let mut total = rows * (fixed + SLACK);
    for (column, _) in columns.clone() {
        if let Values::Text(texts) = &column.values {
            total = total.saturating_add(texts.total_len());
            lens.iter_mut().zip(&texts.spans).for_each(|(len, span)| *len += span.len() as u32);
        }
    }
    let mut bytes = vec![0; total.saturating_add(PADDING)];
    let mut next = 0;
    let starts = lens.iter().map(move |len| {
        next += len + SLACK as u32;
        next - len - SLACK as u32
    });
    let starts: Vec<u32> = starts.collect();
    let mut ends = starts.clone();
    for (column, order) in columns {
        Writer { bytes: &mut bytes, ends: &mut ends, order }.column(column);
    }
    let spans = starts.iter().zip(ends).map(|(&start, end)| Span::new(start as usize, (end - start) as usize));
    Texts { bytes: Rc::new(bytes), spans: spans.collect() }
}

/// Keys for telling rows apart, where order does not matter.
pub fn encode_ascending(columns: &[Rc<Column>], rows: usize) -> Texts {
    encode(columns.iter().map(|column| (&**column, SortOrder::default())), rows)
}

fn fixed_len(values: &Values) -> usize {
    match values {
        Values::Bool(_) | Values::Text(_) => 2,
        Values::Int(_) | Values::Float(_) => 9,
        Values::Wide(_) => 17,
    }
}

struct Writer<'a> {
    bytes: &'a mut [u8],
    /// How far each row's key has been written.
    ends: &'a mut [u32],
    order: SortOrder,
}

impl Writer<'_> {
    fn column(mut self, column: &Column) {
        let starts = column.nulls.as_ref().map(|_| self.ends.to_vec());
        let invert = if self.order.descending { u64::MAX } else { 0 };
        let word = |value: i64| (value as u64 ^ SIGN ^ invert).to_be_bytes();
        match &column.values {
            Values::Bool(values) => self.fixed(values, |value| [u8::from(value) ^ invert as u8]),
            Values::Int(values) => self.fixed(values, word),
            Values::Float(values) => self.fixed(values, |value| word(float_rank(value))),
            Values::Wide(values) => self.fixed::<_, 16>(values, |value| {
                bytemuck::cast([word((value >> 64) as i64), (value as u64 ^ invert).to_be_bytes()])
            }),
            Values::Text(texts) => self.texts(texts, invert as u8),
        }
        // A NULL is its marker alone, so take back what was written after it.
        if let (Some(nulls), Some(starts)) = (&column.nulls, starts) {
            let marker = if self.order.nulls_first { NULL_FIRST } else { NULL_LAST };
            for ((end, start), &null) in self.ends.iter_mut().zip(starts).zip(nulls) {
                self.bytes[start as usize] = if null { marker } else { PRESENT };
                *end = if null { start + 1 } else { *end };
            }
        }
    }

    #[inline(never)]
    fn fixed<T: Copy, const N: usize>(&mut self, values: &[T], encode: impl Fn(T) -> [u8; N]) {
        let bytes = &mut *self.bytes;
        for (end, &value) in self.ends.iter_mut().zip(values) {
            let out = simd::array_mut::<17, _>(bytes, *end as usize);
            out[0] = PRESENT;
            *simd::array_mut(out, 1) = encode(value);
            *end += 1 + N as u32;
        }
    }

    #[inline(never)]
    fn texts(&mut self, texts: &Texts, invert: u8) {
        let (from, bytes) = (&texts.bytes[..], &mut *self.bytes);
        let recode = |vector: u8x16| (vector + u8x16::splat(1)) ^ u8x16::splat(invert);
        for (end, span) in self.ends.iter_mut().zip(&texts.spans) {
            let at = *end as usize + 1;
            let out = simd::array_mut::<17, _>(bytes, at - 1);
            out[0] = PRESENT;
            simd::store(out, 1, recode(simd::load(from, span.start())));
            let mut step = 16;
            while step < span.len() {
                simd::store(bytes, at + step, recode(simd::load(from, span.start() + step)));
                step += 16;
            }
            bytes[at + span.len()] = invert;
            *end = (at + span.len() + 1) as u32;
        }
    }
}

/// The columns that [`encode_ascending`] was given.
pub fn decode(bytes: &[u8], spans: &[Span], types: &[Type]) -> Vec<Rc<Column>> {
    let mut reader = Reader { bytes, places: spans.iter().map(|span| span.start()).collect() };
    let word = |bytes: [u8; 8]| (u64::from_be_bytes(bytes) ^ SIGN) as i64;
    let column = |ty| {
        let nulls: Vec<bool> = reader.places.iter().map(|&at| bytes[at] != PRESENT).collect();
        let values = match Values::zeros(ty, 0) {
            Values::Bool(_) => Values::Bool(reader.fixed(&nulls, |[byte]| byte != 0)),
            Values::Int(_) => Values::Int(reader.fixed(&nulls, word)),
            Values::Float(_) => Values::Float(reader.fixed(&nulls, |bytes| float_of_rank(word(bytes)))),
            Values::Wide(_) => Values::Wide(reader.fixed(&nulls, |bytes| i128::from_be_bytes(bytes) ^ i128::MIN)),
            Values::Text(_) => Values::Text(reader.texts(&nulls, spans)),
        };
        Rc::new(Column::new(values, Some(nulls)))
    };
    types.iter().map(column).collect()
}

struct Reader<'a> {
    bytes: &'a [u8],
    /// How far each key has been read.
    places: Vec<usize>,
}

impl Reader<'_> {
    fn fixed<T: Default, const N: usize>(&mut self, nulls: &[bool], decode: impl Fn([u8; N]) -> T) -> Vec<T> {
        let read = |(at, &null): (&mut usize, &bool)| {
            let value = if null { T::default() } else { decode(*simd::array(self.bytes, *at + 1)) };
            *at += if null { 1 } else { 1 + N };
            value
        };
        self.places.iter_mut().zip(nulls).map(read).collect()
    }

    fn texts(&mut self, nulls: &[bool], keys: &[Span]) -> Texts {
        let from = self.bytes;
        let mut out = vec![0; keys.iter().map(|key| key.len()).sum::<usize>() + PADDING];
        let mut end = 0;
        let read = |(at, &null): (&mut usize, &bool)| {
            *at += 1;
            let start = end;
            let mut len = if null { 0 } else { 16 };
            while len == 16 {
                let vector = simd::load(from, *at);
                simd::store(&mut out, end, vector - u8x16::splat(1));
                len = (simd::matches(vector, 0) | 1 << 16).trailing_zeros() as usize;
                end += len;
                *at += len + usize::from(len < 16);
            }
            Span::new(start, end - start)
        };
        let spans = self.places.iter_mut().zip(nulls).map(read).collect();
        Texts { bytes: Rc::new(out), spans }
    }
}

/// A hash of each key. With one seed it is the same on every machine.
#[inline(never)]
pub fn hashes(keys: &Texts, seed: u64) -> Vec<u32> {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    let bytes = &keys.bytes[..];
    let mix = |hash: u64, at: usize, len: usize| {
        let (words, masks) = (simd::array::<32, _>(bytes, at).as_chunks::<8>().0, simd::mask(len).as_chunks::<8>().0);
        words.iter().zip(masks).fold(hash, |hash, (word, mask)| {
            let product = (hash ^ (u64::from_le_bytes(*word) & u64::from_le_bytes(*mask))).wrapping_mul(ODD);
            product ^ (product >> 32)
        })
    };
    let hash = |span: &Span| {
        let mut hash = mix(seed, span.start(), span.len());
        let mut step = 32;
        while step < span.len() {
            hash = mix(hash, span.start() + step, span.len() - step);
            step += 32;
        }
        (hash.wrapping_mul(ODD) >> 32) as u32
    };
    keys.spans.iter().map(hash).collect()
}
