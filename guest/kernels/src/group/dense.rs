//! A short cut past the hash table for a key that is one integer of a narrow range, such as a port or a cell's id.

use crate::{
    column::{Column, Values, gather, positions},
    simd,
};
use std::rc::Rc;

const UNKNOWN: u32 = u32::MAX;
/// The range is chosen from the first rows, and may be this much wider than their count.
const MOST_SPARSE: usize = 64;
const WIDEST: usize = 1 << 19;

/// Remembers each value's number.
#[derive(Default)]
pub struct Dense {
    least: i64,
    /// `None` until the first rows come. The last place is for all values outside the range, and stays unknown.
    numbers: Option<Vec<u32>>,
}

impl Dense {
    /// The number of each row's key. `look_up` gives those that are not remembered.
    pub fn number(&mut self, keys: &[Rc<Column>], look_up: impl FnOnce(&[Rc<Column>]) -> Vec<u32>) -> Vec<u32> {
        let ([key], Some(Values::Int(values))) = (keys, keys.first().map(|key| &key.values)) else {
            return look_up(keys);
        };
        if self.numbers.is_none() && !values.is_empty() {
            self.choose_range(key);
        }
        let Some(known) = self.numbers.as_mut().filter(|known| known.len() > 1) else { return look_up(keys) };
        let mut numbers = recall(known, self.least, values);
        key.nulls.iter().flat_map(|nulls| positions(nulls)).for_each(|row| numbers[row as usize] = UNKNOWN);
        if numbers.iter().fold(0, |most, &number| number.max(most)) != UNKNOWN {
            return numbers;
        }
        let (rows, outside) =
            (positions(&numbers.iter().map(|&number| number == UNKNOWN).collect::<Vec<_>>()), known.len() - 1);
        for ((&row, value), number) in rows.iter().zip(gather(values, &rows)).zip(look_up(&[Rc::new(key.take(&rows))]))
        {
            numbers[row as usize] = number;
            known[if key.is_null(row as usize) { outside } else { place(value, self.least, outside) }] = number;
        }
        known[outside] = UNKNOWN;
        numbers
    }

    fn choose_range(&mut self, key: &Column) {
        let values =
            || key.as_slice::<i64>().iter().enumerate().filter(|(row, _)| !key.is_null(*row)).map(|(_, &value)| value);
        let (least, greatest) = (values().min().unwrap_or(0), values().max().unwrap_or(0));
        let (width, most) = (greatest.abs_diff(least), WIDEST.min(key.rows() * MOST_SPARSE));
        // Later rows will reach a little further.
        let places = if width < most as u64 { width as usize * 2 + 64 } else { 0 };
        self.least = least.wrapping_sub(places as i64 / 4);
        self.numbers = Some(vec![UNKNOWN; places + 1]);
    }
}

#[inline(always)]
fn place(value: i64, least: i64, outside: usize) -> usize {
    (value.wrapping_sub(least) as u64).min(outside as u64) as usize
}

#[inline(never)]
fn recall(known: &[u32], least: i64, values: &[i64]) -> Vec<u32> {
    values.iter().map(|&value| simd::item(known, place(value, least, known.len() - 1))).collect()
}
