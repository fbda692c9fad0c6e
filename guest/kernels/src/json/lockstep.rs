//! Walks many objects at once, one key at a time.
//!
//! Within one object each step must wait for the last to tell where it begins. The same step in many objects need not,
//! and is the same few instructions for each. An object that does not have the expected key next simply stays put.

use super::{
    keys::Sequel,
    syntax::{Json, string_stops, word_stops},
};
use crate::{column::Span, simd};

/// Few enough that their bytes stay in the nearest cache.
pub const LOT: usize = 64;

/// Moves each place past the sequel and its value where those come next, and notes the value in that object's row.
pub fn advance(json: Json, sequel: &Sequel, places: &mut [u32], cells: &mut [Span]) {
    let (width, len, mut others) = (cells.len() / places.len(), sequel.len as usize, [0; LOT]);
    let (cells, is_string) = (&mut cells[sequel.slot as usize..], json.bytes[places[0] as usize + len] == b'"');
    let past = match (is_string, len > 16) {
        (true, true) => past_short_values::<true, true>,
        (true, false) => past_short_values::<true, false>,
        (false, true) => past_short_values::<false, true>,
        (false, false) => past_short_values::<false, false>,
    };
    let count = past(json, sequel, places, (cells, width), &mut others);
    for row in others[..count].iter().map(|&row| usize::from(row)) {
        // What is wrong with a value is for the plain walk to say, which goes on from the place that stays.
        if let Ok(value) = json.value(json.end.min(places[row] as usize + len), 0) {
            (cells[row * width], places[row]) = (value, value.end() as u32);
        }
    }
}

/// Lists in `others` the rows whose value is long, has an escape or is of another kind, and gives their number.
#[inline(never)]
fn past_short_values<const STRINGS: bool, const LONG_LEAD: bool>(
    Json { bytes, end: limit }: Json,
    &Sequel { lead, lanes, len, .. }: &Sequel,
    places: &mut [u32],
    (cells, width): (&mut [Span], usize),
    others: &mut [u8; LOT],
) -> usize {
    let (leads, mut count) = ([0, 16].map(|at| simd::load(&lead, at)), 0);
    for (row, place) in places.iter_mut().enumerate() {
        let (at, start) = (*place as usize, (*place + len) as usize);
        let same = |half: usize| simd::load(bytes, at + half * 16).simd_eq(leads[half]).to_bitmask();
        if !(same(0) | if LONG_LEAD { same(1) << 16 } else { 0 }) & lanes != 0 {
            continue;
        }
        let first = simd::item(bytes, start);
        let (end, is_short) = if STRINGS {
            let close = start + 1 + string_stops(bytes, start + 1).trailing_zeros() as usize;
            (close + 1, first == b'"' && simd::item(bytes, close) == b'"')
        } else {
            let stops = word_stops(bytes, start);
            (start + stops.trailing_zeros() as usize, stops != 0 && matches!(first, b'-'..=b'9' | b'f'..=b't'))
        };
        if is_short && end <= limit {
            (cells[row * width], *place) = (Span::new(start, end - start), end as u32);
        } else {
            others[count % LOT] = row as u8;
            count += 1;
        }
    }
    count
}
