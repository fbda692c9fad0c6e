//! IPv4 addresses to and from text, without a branch.

use super::ip;
use crate::{column::Span, simd};
use bytemuck::cast;
use wide::{i16x8, i32x4, u8x16, u16x8};

/// What `read` gives for anything else. It is an address too, which the general parser then reads.
pub const UNSURE: i128 = ip::FIRST;

/// One of the 81 ways in which four numbers can have one to three digits.
#[derive(Clone, Copy)]
#[repr(C, align(32))]
struct Shape {
    /// Puts each number's digits at the end of its own four lanes.
    picks: [u8; 16],
    /// What each number is less than if it begins with a zero.
    least: [i32; 4],
}

/// A bit for each dot and one for the end tell the shapes apart, and this gives each its own place.
#[inline(always)]
const fn place_of(marks: u32) -> usize {
    (marks.wrapping_mul(0xE07B_DB9F) >> 24) as usize
}

static SHAPES: ([Shape; 256], [u32; 256]) = {
    let (mut shapes, mut all_marks, mut shape) = ([Shape { picks: [0x80; 16], least: [0; 4] }; 256], [0; 256], 0);
    while shape < 81 {
        let (mut found, mut marks, mut at, mut number) = (Shape { picks: [0x80; 16], least: [0; 4] }, 0, 0, 0);
        while number < 4 {
            let mut digits = shape / 3usize.pow(number as u32) % 3 + 1;
            found.least[number] = [0, 0, 10, 100][digits];
            while digits > 0 {
                found.picks[4 * number + 4 - digits] = at;
                (at, digits) = (at + 1, digits - 1);
            }
            (marks, at, number) = (marks | 1 << at, at + 1, number + 1);
        }
        assert!(all_marks[place_of(marks)] == 0);
        (shapes[place_of(marks)], all_marks[place_of(marks)], shape) = (found, marks, shape + 1);
    }
    (shapes, all_marks)
};

#[inline(always)]
pub fn read(bytes: &[u8], span: Span) -> i128 {
    let (text, end) = (simd::load(bytes, span.start()), 1 << span.len().min(16));
    let marks = simd::matches(text, b'.') & (end - 1) | end;
    let shape = &SHAPES.0[place_of(marks)];
    let digits = (text - u8x16::splat(b'0')).shuffle_zeroing(u8x16::from_array(shape.picks));
    let pairs: i16x8 = cast((cast::<_, u16x8>(digits) * u16x8::splat(10 << 8 | 1)) >> 8);
    let numbers = pairs.dot(i16x8::from_array([100, 1, 100, 1, 100, 1, 100, 1]));
    // A number that is too small or too large leaves a bit beyond its lowest byte.
    let beyond = (numbers | (numbers - i32x4::from_array(shape.least))) & i32x4::splat(!0xFF);
    let wrong = digits.saturating_sub(u8x16::splat(9)) | cast::<_, u8x16>(beyond);
    let packed = cast::<_, u8x16>(numbers).shuffle_zeroing(cast([u32::from_le_bytes([12, 8, 4, 0]); 4]));
    let is_sure = (wrong == u8x16::splat(0)) & (SHAPES.1[place_of(marks)] == marks);
    ip::of_v4(cast::<_, [u32; 4]>(packed)[0] & u32::from(is_sure).wrapping_neg())
}

/// Each number's digits and a dot, and how many bytes those are.
static NUMBERS: [([u8; 4], u32); 256] = {
    let (mut table, mut number) = ([([0; 4], 0); 256], 0);
    while number < 256 {
        let [a, b, c] = [b'0' + (number / 100) as u8, b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8];
        table[number] = match number {
            ..10 => ([c, b'.', 0, 0], 2),
            10..100 => ([b, c, b'.', 0], 3),
            _ => ([a, b, c, b'.'], 4),
        };
        number += 1;
    }
    table
};

/// Gives the length.
#[inline(always)]
pub fn write<const N: usize>(bits: u32, slot: &mut [u8; N]) -> usize {
    let put = |at: usize, number: u8| {
        let (text, len) = NUMBERS[usize::from(number)];
        *simd::array_mut(slot, at % 16) = text;
        at + len as usize
    };
    bits.to_be_bytes().into_iter().fold(0, put) - 1
}
