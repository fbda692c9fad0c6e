//! Keys: several values of a row as one string of bytes that compares as the values do.
//!
//! Grouping, partitioning and sorting all work on these, so none of them knows a type. A number is a marker byte and
//! then its bytes, big-endian. An integer's marker tells its sign and its length, which keeps most keys within one
//! vector; other numbers have the sign flipped. Text has 2 added to each byte (UTF-8 stops at 0xF4), and a 1 after it.
//! Descending order inverts those. NULL is one byte, the least or the greatest. No key is a prefix of another.
//! An IPv4 address, which is among the least of the 128-bit numbers, has a marker of its own and only four bytes.

mod changes;
mod nested;

pub use changes::Changes;

use crate::{
    column::{Column, RowBuilder, Span, Texts, Values, float_of_rank, float_rank},
    simd,
    values::ip,
};
use bytemuck::cast;
use std::rc::Rc;
use weir_spec::{PADDING, SortOrder, Type};
use wide::{u8x16, u32x4};

const NULL_FIRST: u8 = 0;
const NULL_LAST: u8 = 0xFF;
/// Before a number, and after text.
const MARK: u8 = 1;
/// Before an IPv4 address in ascending order, and before any other 128-bit number.
const V4_MARK: u8 = 1;
const WIDE_MARK: u8 = 2;
/// Plus the length, before an integer. Before a negative one, that is inverted.
const INTEGER_MARK: u8 = 0x80;
const TEXT_SHIFT: u8 = 2;
const SIGN: u64 = 1 << 63;

pub fn encode<'a>(columns: impl Iterator<Item = (&'a Column, SortOrder)> + Clone, rows: usize) -> Texts {
    let nested: Vec<Option<Texts>> = columns
        .clone()
        .map(|(column, _)| is_composite(&column.values).then(|| nested::encode(&column.values, rows)))
        .collect();
    let fixed = columns.clone().map(|(column, _)| fixed_len(&column.values)).sum();
    let texts = columns
        .clone()
        .filter_map(|(column, _)| if let Values::Text(texts) = &column.values { Some(texts) } else { None });
    let mut keys = RowBuilder::new(rows, fixed, texts.map(|texts| -> &Texts { texts }).chain(nested.iter().flatten()));
    columns.zip(&nested).for_each(|((column, order), nested)| push_column(&mut keys, column, nested.as_ref(), order));
    keys.finish()
}

fn is_composite(values: &Values) -> bool {
    matches!(values, Values::Bytes(_) | Values::List(_) | Values::Struct { .. })
}

/// Keys for telling rows apart, where order does not matter.
pub fn encode_ascending(columns: &[Rc<Column>], rows: usize) -> Texts {
    encode(columns.iter().map(|column| (&**column, SortOrder::default())), rows)
}

fn fixed_len(values: &Values) -> usize {
    match values {
        Values::Text(_) | Values::Bytes(_) | Values::List(_) | Values::Struct { .. } => 1,
        Values::Bool(_) => 2,
        Values::Int(_) | Values::Float(_) => 9,
        Values::Wide(_) => 17,
    }
}

fn push_column(keys: &mut RowBuilder, column: &Column, nested: Option<&Texts>, order: SortOrder) {
    let before = column.nulls.as_ref().map(|_| keys.rows.clone());
    let invert = if order.descending { u64::MAX } else { 0 };
    let shifted = |bytes| bytes + u8x16::splat(TEXT_SHIFT);
    match &column.values {
        Values::Bool(values) => keys.push_fixed(values, |value, out| *out = [MARK, u8::from(value) ^ invert as u8]),
        Values::Int(values) => keys.push_up_to(values, |value, out| write_integer(value ^ invert as i64, out)),
        Values::Float(values) => keys.push_fixed(values, |value, out: &mut [u8; 9]| {
            out[0] = MARK;
            *simd::array_mut(out, 1) = (float_rank(value) as u64 ^ SIGN ^ invert).to_be_bytes();
        }),
        Values::Wide(values) => keys.push_up_to(values, |value, out: &mut [u8; 17]| {
            if ip::is_v4(value) {
                out[0] = V4_MARK + 2 * u8::from(order.descending);
                *simd::array_mut(out, 1) = (value as u32 ^ invert as u32).to_be_bytes();
                return 5;
            }
            out[0] = WIDE_MARK;
            *simd::array_mut(out, 1) = ((value >> 64) as u64 ^ SIGN ^ invert).to_be_bytes();
            *simd::array_mut(out, 9) = (value as u64 ^ invert).to_be_bytes();
            17
        }),
        Values::Text(texts) if order.descending => keys.push_texts(texts, |bytes| !shifted(bytes), &[!MARK]),
        Values::Text(texts) => keys.push_texts(texts, shifted, &[MARK]),
        _ => nested
            .into_iter()
            .for_each(|nested| keys.push_texts(nested, |bytes| bytes ^ u8x16::splat(invert as u8), &[])),
    }
    if let (Some(nulls), Some(before)) = (&column.nulls, before) {
        keys.replace_last(&before, nulls, if order.nulls_first { NULL_FIRST } else { NULL_LAST });
    }
}

/// Gives how many of the bytes it has used. They leave out those at the top that only repeat the sign.
#[inline(always)]
fn write_integer(value: i64, out: &mut [u8; 9]) -> usize {
    let sign = value >> 63;
    let spare_bits = ((value ^ sign) | 1).leading_zeros() & !7;
    let len = 8 - spare_bits / 8;
    out[0] = (INTEGER_MARK + len as u8) ^ sign as u8;
    *simd::array_mut(out, 1) = (value << spare_bits).to_be_bytes();
    1 + len as usize
}

/// How many bytes follow an integer's marker.
#[inline(always)]
fn integer_len(mark: u8) -> usize {
    usize::from((mark ^ !(mark as i8 >> 7) as u8) & 0xF)
}

/// The columns that [`encode_ascending`] was given.
pub fn decode(bytes: &[u8], spans: &[Span], types: &[Type]) -> Vec<Rc<Column>> {
    let mut reader = Reader { bytes, places: spans.iter().map(|span| span.start()).collect(), unshifted: None };
    let word = |bytes: [u8; 8]| (u64::from_be_bytes(bytes) ^ SIGN) as i64;
    let column = |(at, ty)| {
        let nulls: Vec<bool> = reader.places.iter().map(|&at| simd::item(bytes, at) == NULL_LAST).collect();
        let values = match Values::zeros(ty, 0) {
            Values::Bool(_) => Values::Bool(reader.fixed(&nulls, |[byte]| byte != 0)),
            Values::Int(_) => Values::Int(reader.integers()),
            Values::Float(_) => Values::Float(reader.fixed(&nulls, |bytes| float_of_rank(word(bytes)))),
            Values::Wide(_) => Values::Wide(reader.wide()),
            Values::Text(_) => Values::Text(reader.texts(&nulls, spans, at + 1 == types.len())),
            _ => return Rc::new(nested::decode(bytes, &mut reader.places, &nulls, ty)),
        };
        Rc::new(Column::new(values, Some(nulls)))
    };
    types.iter().enumerate().map(column).collect()
}

struct Reader<'a> {
    bytes: &'a [u8],
    /// How far each key has been read.
    places: Vec<usize>,
    /// The keys as text, which their text columns share.
    unshifted: Option<Rc<Vec<u8>>>,
}

impl Reader<'_> {
    #[inline(never)]
    fn fixed<T: Default, const N: usize>(&mut self, nulls: &[bool], decode: impl Fn([u8; N]) -> T) -> Vec<T> {
        let read = |(at, &null): (&mut usize, &bool)| {
            let value = if null { T::default() } else { decode(*simd::array(self.bytes, *at + 1)) };
            *at += if null { 1 } else { 1 + N };
            value
        };
        self.places.iter_mut().zip(nulls).map(read).collect()
    }

    #[inline(never)]
    fn integers(&mut self) -> Vec<i64> {
        let read = |at: &mut usize| {
            let mark = simd::item(self.bytes, *at);
            let (len, sign) = (integer_len(mark), u64::from(mark < INTEGER_MARK).wrapping_neg());
            let size =
                (u64::from_be_bytes(*simd::array(self.bytes, *at + 1)) ^ sign).wrapping_shr(8 * (16 - len as u32));
            *at += if mark == NULL_LAST { 1 } else { 1 + len };
            (size ^ sign) as i64
        };
        self.places.iter_mut().map(read).collect()
    }

    #[inline(never)]
    fn wide(&mut self) -> Vec<i128> {
        let read = |at: &mut usize| {
            let (value, len) = match simd::item(self.bytes, *at) {
                V4_MARK => (ip::of_v4(u32::from_be_bytes(*simd::array(self.bytes, *at + 1))), 5),
                WIDE_MARK => (i128::from_be_bytes(*simd::array(self.bytes, *at + 1)) ^ i128::MIN, 17),
                _ => (0, 1),
            };
            *at += len;
            value
        };
        self.places.iter_mut().map(read).collect()
    }

    #[inline(never)]
    fn texts(&mut self, nulls: &[bool], keys: &[Span], is_last: bool) -> Texts {
        let (from, end) = (self.bytes, keys.iter().map(|key| key.end()).max().unwrap_or(0));
        let first = keys.iter().map(|key| key.start()).min().unwrap_or(0);
        let unshift = || Rc::new(from[first..end + PADDING].iter().map(|byte| byte.wrapping_sub(TEXT_SHIFT)).collect());
        let bytes = self.unshifted.get_or_insert_with(unshift).clone();
        if is_last {
            let span = |(&at, key): (&usize, &Span)| Span::new(at - first, key.end() - at - 1);
            return Texts { bytes, spans: self.places.iter().zip(keys).map(span).collect() };
        }
        let read = |(at, &null): (&mut usize, &bool)| {
            let is_mark = |bytes: u8x16| bytes.simd_eq(u8x16::splat(MARK));
            let len = if null { 0 } else { simd::find(from, *at, end - *at, is_mark).unwrap_or(0) };
            *at += len + 1;
            Span::new(*at - len - 1 - first, len)
        };
        Texts { bytes, spans: self.places.iter_mut().zip(nulls).map(read).collect() }
    }
}

/// A hash of each key. With one seed it is the same on every machine.
pub fn hashes(keys: &Texts, seed: u64) -> Vec<u32> {
    let (bytes, seed) = (&keys.bytes[..], cast::<_, u32x4>([seed, seed.wrapping_mul(ODD)]));
    let part = move |span: Span, step: usize| -> u32x4 {
        cast(simd::load(bytes, span.start() + step) & simd::load(simd::mask(span.len().saturating_sub(step)), 0))
    };
    // The first 16 bytes come in last and unmixed, after what the others make of the seed. A short key has none of those.
    let no_tail = mix(seed);
    match keys.longest() {
        ..=16 => hash_each(&keys.spans, move |span| no_tail ^ part(span, 0)),
        17..=32 => hash_each(&keys.spans, move |span| mix(seed ^ part(span, 16)) ^ part(span, 0)),
        _ => hash_each(&keys.spans, move |span| {
            let (mut tail, mut step) = (mix(seed ^ part(span, 16)), 32);
            while step < span.len() {
                (tail, step) = (mix(tail ^ part(span, step)), step + 16);
            }
            tail ^ part(span, 0)
        }),
    }
}

const ODD: u64 = 0x9E37_79B9_7F4A_7C15;

#[inline(always)]
fn mix(lanes: u32x4) -> u32x4 {
    let product = lanes * u32x4::splat(0x9E37_79B1);
    (product ^ (product >> 15)) * u32x4::splat(0x85EB_CA77)
}

#[inline(never)]
fn hash_each(spans: &[Span], mut lanes_of: impl FnMut(Span) -> u32x4) -> Vec<u32> {
    let hash = |&span: &Span| {
        simd::keep_scalar();
        let [low, high]: [u64; 2] = cast(lanes_of(span));
        let hash = (low.wrapping_mul(ODD).rotate_left(32) ^ high).wrapping_mul(ODD);
        ((hash ^ (hash >> 32)).wrapping_mul(ODD) >> 32) as u32
    };
    spans.iter().map(hash).collect()
}
