//! The `strftime` patterns in which every part has a fixed place, which is most of them. Times are read and written
//! by those places. Any other pattern, and any text that does not match, is left to the general parser and printer.

use super::{
    digits::UNSURE,
    time::{self, DAY, SECOND},
};
use crate::{
    column::{Span, padded},
    simd,
};
use wide::u8x16;

/// The most bytes that such a time has.
pub const WIDTH: usize = 32;
const MONTHS: &[u8; 36] = b"JanFebMarAprMayJunJulAugSepOctNovDec";

/// The lanes of a vector of digits: `YYYYmmddHHMMSS`.
const PARTS: [(u8, usize, usize); 6] =
    [(b'Y', 0, 4), (b'm', 4, 2), (b'd', 6, 2), (b'H', 8, 2), (b'M', 10, 2), (b'S', 12, 2)];
const NO_LANE: u8 = 0xFF;

pub struct TimeLayout {
    pub len: usize,
    /// The text with `0` for each digit. Each byte may be this much greater.
    least: [u8; WIDTH],
    range: [u8; WIDTH],
    /// For each byte, the lane of the digit that it shows; and for each lane, its byte.
    lanes: [u8; WIDTH],
    places: [u8; 16],
    month_name: Option<usize>,
    offset: Option<usize>,
}

impl TimeLayout {
    pub fn new(pattern: &str) -> Option<TimeLayout> {
        let (mut least, mut range, mut lanes) = (Vec::new(), Vec::new(), Vec::new());
        let (mut places, mut month_name, mut offset) = ([NO_LANE; 16], None, None);
        let pattern = (!pattern.contains("%%")).then(|| pattern.replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S"))?;
        let mut bytes = pattern.bytes();
        while let Some(byte) = bytes.next() {
            let (at, letter) = (least.len(), if byte == b'%' { bytes.next()? } else { 0 });
            let (own_least, own_range): (&[u8], &[u8]) = match letter {
                0 => (&[byte], &[0]),
                b'b' if month_name.replace(at).is_none() => (b"Aaa", &[25; 3]),
                b'z' if offset.replace(at).is_none() => (b"+0000", &[2, 2, 9, 5, 9]),
                _ => {
                    let &(_, first, digits) =
                        PARTS.iter().find(|part| part.0 == letter && places[part.1] == NO_LANE)?;
                    (0..digits).for_each(|digit| places[first + digit] = (at + digit) as u8);
                    lanes.extend((first..first + digits).map(|lane| lane as u8));
                    (&b"0000"[..digits], &[9; 4][..digits])
                }
            };
            least.extend(own_least);
            range.extend(own_range);
            lanes.resize(least.len(), NO_LANE);
        }
        let len = Some(least.len()).filter(|&len| len <= WIDTH)?;
        // Whatever follows the text fits.
        range.resize(WIDTH, 0xFF);
        let [least, range, lanes] = [least, range, lanes].map(|bytes| *simd::array(&padded(&bytes), 0));
        Some(TimeLayout { len, least, range, lanes, places, month_name, offset })
    }

    /// Whether it has just one of each part of a date, and no smaller unit of the day without the larger.
    pub fn can_read(&self) -> bool {
        let [year, month, day, hour, minute, second] = PARTS.map(|(_, first, _)| self.places[first] != NO_LANE);
        year && day && month != self.month_name.is_some() && hour >= minute && minute >= second
    }

    /// A clock's reading; or, if the layout has an offset, an instant.
    #[inline(always)]
    pub fn read(&self, bytes: &[u8], span: Span) -> i64 {
        let half = |at: usize| simd::load(bytes, span.start() + at) - simd::load(&self.least, at);
        let (low, high, places) = (half(0), half(16), u8x16::from_array(self.places));
        let beyond = low.saturating_sub(simd::load(&self.range, 0)) | high.saturating_sub(simd::load(&self.range, 16));
        if span.len() != self.len || beyond != u8x16::splat(0) {
            return UNSURE;
        }
        let digits = low.shuffle_zeroing(places) | high.shuffle_zeroing(places - u8x16::splat(16));
        let [century, year, mut month, day, hour, minute, second, _] =
            super::digits::pairs(digits).to_array().map(u32::from);
        if let Some(at) = self.month_name {
            let name = simd::array::<3, _>(bytes, span.start() + at);
            month = MONTHS.as_chunks().0.iter().position(|known| known == name).map_or(0, |at| at as u32 + 1);
        }
        let offset = self.offset.map_or(Some(0), |at| {
            let [sign, digits @ ..] = *simd::array::<5, _>(bytes, span.start() + at);
            let [a, b, c, d] = digits.map(|digit| u32::from(digit - b'0'));
            // A comma lies between `+` and `-`.
            Some(time::clock(a * 10 + b, c * 10 + d, 0).filter(|_| sign != b',')? * (i64::from(b',') - i64::from(sign)))
        });
        let time = || {
            time::checked(
                time::days(century * 100 + year, month, day)? * DAY + time::clock(hour, minute, second)? - offset?,
            )
        };
        time().unwrap_or(UNSURE)
    }

    pub fn can_write(&self) -> bool {
        self.offset.is_none()
    }

    #[inline(always)]
    pub fn write(&self, reading: i64, slot: &mut [u8; WIDTH]) {
        let ((year, month, day), seconds) =
            (time::civil(reading.div_euclid(DAY)), (reading.rem_euclid(DAY) / SECOND) as u32);
        let clock = seconds / 3600 * 1_000_000 + seconds / 60 % 60 * 10_000 + seconds % 60 * 100;
        let digits: u8x16 = bytemuck::cast(
            [year * 10_000 + month * 100 + day, clock].map(|part| super::render::eight_digits(part.into())),
        );
        for at in [0, 16] {
            simd::store(slot, at, digits.shuffle_zeroing(simd::load(&self.lanes, at)) + simd::load(&self.least, at));
        }
        if let Some(at) = self.month_name {
            *simd::array_mut(slot, at) = *simd::array::<3, _>(MONTHS, 3 * (month as usize - 1));
        }
    }
}
