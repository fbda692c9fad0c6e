//! Short strings, sixteen bytes at a time.
//!
//! These load whole vectors, past the end of the string, so its buffer must be padded. They stand in for `memcpy` and
//! `memcmp`, which are slow calls in WebAssembly.

use crate::column::{Span, positions};
use bytemuck::Pod;
use wide::u8x16;

#[inline(always)]
pub fn array<const N: usize, T: Pod>(items: &[T], at: usize) -> &[T; N] {
    #[cfg(not(target_family = "wasm"))]
    assert!(items.len() >= N && at <= items.len() - N, "buffers are padded");
    #[allow(unsafe_code)]
    // SAFETY: callers read within padded buffers, which the native tests check. Inside the sandbox the check would be a
    // quarter of a short loop, and a stray read could reach only the task's own memory.
    unsafe {
        &*items.as_ptr().add(at).cast()
    }
}

#[inline(always)]
pub fn item<T: Pod>(items: &[T], at: usize) -> T {
    array::<1, T>(items, at)[0]
}

#[inline(always)]
pub fn array_mut<const N: usize, T>(items: &mut [T], at: usize) -> &mut [T; N] {
    // One comparison, where slicing takes two.
    assert!(items.len() >= N && at <= items.len() - N, "buffers are padded");
    items[at..].first_chunk_mut().expect("checked above")
}

#[inline(always)]
pub fn load(bytes: &[u8], at: usize) -> u8x16 {
    u8x16::from_array(*array(bytes, at))
}

#[inline(always)]
pub fn store(bytes: &mut [u8], at: usize, vector: u8x16) {
    *array_mut(bytes, at) = vector.to_array();
}

/// Has a loop's running totals worked out here. Cranelift would leave that to the end of the unrolled loop, and keep all
/// that goes into them on the stack.
#[inline(always)]
pub fn settle<T>(totals: T) {
    std::hint::black_box(totals);
}

/// Keeps LLVM from vectorising a loop that looks things up by the row, which it would do a lane at a time.
#[inline(always)]
pub fn keep_scalar() {
    std::hint::black_box(());
}

/// `min(len, 32)` bytes of ones, then zeros.
#[inline(always)]
pub fn mask(len: usize) -> &'static [u8; 32] {
    static ONES_THEN_ZEROS: [u8; 64] = {
        let mut bytes = [0; 64];
        let mut at = 0;
        while at < 32 {
            bytes[at] = 0xFF;
            at += 1;
        }
        bytes
    };
    array(&ONES_THEN_ZEROS, 32 - len.min(32))
}

/// A bit for each of the first `len` lanes.
#[inline(always)]
pub fn lanes(len: usize) -> u32 {
    (1 << len.min(16)) - 1
}

/// A bit for each lane that holds `byte`.
#[inline(always)]
pub fn matches(vector: u8x16, byte: u8) -> u32 {
    vector.simd_eq(u8x16::splat(byte)).to_bitmask()
}

#[inline(always)]
pub fn copy(from: &[u8], start: usize, len: usize, to: &mut [u8], at: usize) {
    if len <= 32 {
        let (from, to) = (array::<32, _>(from, start), array_mut::<32, _>(to, at));
        store(to, 0, load(from, 0));
        store(to, 16, load(from, 16));
    } else {
        copy_long(from, start, len, to, at);
    }
}

/// Calls `visit` with each row and each multiple of 32 bytes, from 32, that its span reaches beyond. Taking all rows one
/// step at a time leaves no branch on their lengths.
#[inline(always)]
pub fn for_each_tail(spans: &[Span], mut visit: impl FnMut(usize, Span, usize)) {
    let (mut rows, mut step) = (positions(&spans.iter().map(|span| span.len() > 32).collect::<Vec<_>>()), 32);
    while !rows.is_empty() {
        let (cells, mut kept) = (std::cell::Cell::from_mut(&mut rows[..]).as_slice_of_cells(), 0);
        for row in cells.iter().map(std::cell::Cell::get) {
            let span = item(spans, row as usize);
            visit(row as usize, span, step);
            cells[kept].set(row);
            kept += usize::from(span.len() > step + 32);
        }
        rows.truncate(kept);
        step += 32;
    }
}

/// Copies the spans end to end. `to` must have room for them, and padding.
#[inline(never)]
pub fn pack(from: &[u8], spans: &[Span], longest: usize, to: &mut [u8]) {
    fn whole_vectors<const N: usize>(from: &[u8], spans: &[Span], to: &mut [u8]) {
        spans.iter().fold(0, |at, span| {
            let (from, to) = (array::<N, _>(from, span.start()), array_mut::<N, _>(to, at));
            (0..N).step_by(16).for_each(|step| store(to, step, load(from, step)));
            at + span.len()
        });
    }
    match longest {
        ..=16 => whole_vectors::<16>(from, spans, to),
        17..=32 => whole_vectors::<32>(from, spans, to),
        33..=64 => whole_vectors::<64>(from, spans, to),
        65..=96 => whole_vectors::<96>(from, spans, to),
        _ => {
            spans.iter().fold(0, |at, span| {
                copy_long(from, span.start(), span.len(), to, at);
                at + span.len()
            });
        }
    }
}

#[inline]
fn copy_long(from: &[u8], start: usize, len: usize, to: &mut [u8], at: usize) {
    if len > 256 {
        return to[at..at + len].copy_from_slice(&from[start..start + len]);
    }
    let mut step = 0;
    while step < len {
        let (from, to) = (array::<32, _>(from, start + step), array_mut::<32, _>(to, at + step));
        store(to, 0, load(from, 0));
        store(to, 16, load(from, 16));
        step += 32;
    }
}

/// A bit for each of 32 places at which the two differ.
#[inline(always)]
pub fn differences(a: &[u8], a_start: usize, b: &[u8], b_start: usize) -> u32 {
    let (a, b) = (array::<32, _>(a, a_start), array::<32, _>(b, b_start));
    !(load(a, 0).simd_eq(load(b, 0)).to_bitmask() | load(a, 16).simd_eq(load(b, 16)).to_bitmask() << 16)
}

/// How many bytes the two begin with alike, if fewer than `len`; otherwise `len` or more.
#[inline(always)]
pub fn shared_prefix(a: &[u8], a_start: usize, b: &[u8], b_start: usize, len: usize) -> usize {
    let shared = differences(a, a_start, b, b_start).trailing_zeros() as usize;
    if len > 32 && shared == 32 { shared_prefix_long(a, a_start, b, b_start, len) } else { shared }
}

fn shared_prefix_long(a: &[u8], a_start: usize, b: &[u8], b_start: usize, len: usize) -> usize {
    let mut step = 32;
    loop {
        let shared = differences(a, a_start + step, b, b_start + step).trailing_zeros() as usize;
        if shared < 32 || step + 32 >= len {
            return step + shared;
        }
        step += 32;
    }
}

#[inline(always)]
pub fn equal(a: &[u8], a_start: usize, b: &[u8], b_start: usize, len: usize) -> bool {
    shared_prefix(a, a_start, b, b_start, len) >= len
}

/// The first of `len` places that `hits` marks, as a distance from `start`.
#[inline(always)]
pub fn find(bytes: &[u8], start: usize, len: usize, hits: impl Fn(u8x16) -> u8x16) -> Option<usize> {
    let mut step = 0;
    loop {
        let window = array::<32, _>(bytes, start + step);
        let bits = hits(load(window, 0)).to_bitmask() | hits(load(window, 16)).to_bitmask() << 16;
        if len - step <= 32 || bits != 0 {
            let at = step + bits.trailing_zeros() as usize;
            return (at < len).then_some(at);
        }
        step += 32;
    }
}

/// The places of the bits that are set in each byte.
pub static SET_BITS: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut at = 0usize;
    while at < 256 * 8 {
        let (byte, bit) = (at / 8, at % 8);
        table[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u8;
        at += 1;
    }
    table
};

/// The places of the bits that are set, where most words have none.
pub fn set_bits(words: &[u64]) -> Vec<u32> {
    let mut places = Vec::new();
    for word in positions(&words.iter().map(|&bits| bits != 0).collect::<Vec<_>>()) {
        let mut bits = words[word as usize];
        while bits != 0 {
            places.push(word * 64 + bits.trailing_zeros());
            bits &= bits - 1;
        }
    }
    places
}
