//! Finds the ranges that hold a value, however they overlap.

use crate::column::{Column, Values, float_rank, gather};

/// In the order of their low ends.
pub struct Ranges {
    lows: Vec<i128>,
    highs: Vec<i128>,
    rows: Vec<u32>,
    /// How many ranges there are up to the nearest earlier one that ends later. Those in between end no later than this.
    outer: Vec<u32>,
}

impl Ranges {
    pub fn new(lows: &[i128], highs: &[i128]) -> Ranges {
        let mut rows: Vec<u32> = (0..lows.len() as u32).collect();
        rows.sort_by_key(|&row| lows[row as usize]);
        let (lows, highs, mut outer) = (gather(lows, &rows), gather(highs, &rows), Vec::with_capacity(rows.len()));
        for (mut count, &high) in highs.iter().enumerate() {
            while count > 0 && highs[count - 1] <= high {
                count = outer[count - 1] as usize;
            }
            outer.push(count as u32);
        }
        Ranges { lows, highs, rows, outer }
    }

    /// Gives what adds the ranges that hold one of these values, in the order of their rows.
    pub fn holding<'a>(&'a self, values: &'a Column) -> impl Fn(usize, &mut Vec<u32>) + 'a {
        let sought = ordinals(values);
        let begun = self.begun_by(&sought);
        move |row, found| {
            let (mut count, first) = (if values.is_null(row) { 0 } else { begun[row] as usize }, found.len());
            while count > 0 {
                if self.highs[count - 1] >= sought[row] {
                    count -= 1;
                    found.push(self.rows[count]);
                } else {
                    count = self.outer[count - 1] as usize;
                }
            }
            if found.len() > first + 1 {
                found[first..].sort_unstable();
            }
        }
    }

    /// How many ranges begin no later than each value. All the searches take each step together, so none waits for memory.
    #[inline(never)]
    fn begun_by(&self, sought: &[i128]) -> Vec<u32> {
        let (mut counts, mut left) = (vec![0u32; sought.len()], self.lows.len() as u32);
        while left > 0 {
            let half = left.div_ceil(2);
            for (count, &value) in counts.iter_mut().zip(sought) {
                *count += half * u32::from(self.lows[(*count + half - 1) as usize] <= value);
            }
            left -= half;
        }
        counts
    }
}

/// Numbers in the order of the values. Unequal text and nested values may get the same.
pub fn ordinals(column: &Column) -> Vec<i128> {
    match &column.values {
        Values::Bool(values) => values.iter().map(|&value| value.into()).collect(),
        Values::Int(values) => values.iter().map(|&value| value.into()).collect(),
        Values::Wide(values) => values.clone(),
        Values::Float(values) => values.iter().map(|&value| float_rank(value).into()).collect(),
        Values::Text(texts) | Values::Bytes(texts) => {
            texts.spans.iter().map(|span| span.lead(&texts.bytes) as i128 ^ i128::MIN).collect()
        }
        Values::List(_) | Values::Struct { .. } => vec![0; column.rows()],
    }
}
