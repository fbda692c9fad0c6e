//! Parquet's "RLE" encoding of small numbers: runs of one value, mixed with values packed in groups of eight.

/// A shorter run is not worth ending a packed stretch for.
const SHORTEST_RUN: usize = 16;
/// With no more than this, a packed stretch has a header of one byte.
const MOST_GROUPS: usize = 63;

/// The bits that numbers up to `highest` take.
pub fn width(highest: usize) -> usize {
    highest.max(1).ilog2() as usize + 1
}

pub fn write_runs(mut values: &[u16], width: usize, out: &mut Vec<u8>) {
    let begins_run = |values: &[u16]| values.first_chunk().is_some_and(|first| *first == [first[0]; SHORTEST_RUN]);
    while let Some(&first) = values.first() {
        let len;
        if begins_run(values) {
            len = values.iter().position(|&value| value != first).unwrap_or(values.len());
            write_varint(len << 1, out);
            out.extend(&first.to_le_bytes()[..width.div_ceil(8)]);
        } else {
            let most = values.len().div_ceil(8).min(MOST_GROUPS);
            let groups = (1..most).find(|group| begins_run(&values[group * 8..])).unwrap_or(most);
            len = values.len().min(groups * 8);
            write_varint(groups << 1 | 1, out);
            write_packed(&values[..len], width, out);
        }
        values = &values[len..];
    }
}

/// The first value takes the lowest bits. Zeros fill the last group of eight.
pub fn write_packed<T: Copy + Into<u128>>(values: &[T], width: usize, out: &mut Vec<u8>) {
    for group in values.chunks(8) {
        let bits = group.iter().rev().fold(0u128, |bits, &value| bits << (width % 32) | value.into());
        // Adding all sixteen bytes is faster than a copy of varying length.
        out.extend_from_slice(&bits.to_le_bytes());
        out.truncate(out.len() - size_of::<u128>() + width);
    }
}

fn write_varint(mut value: usize, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}
