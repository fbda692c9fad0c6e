//! Finds where the key changes in sorted rows that come a batch at a time.

use crate::{column::Column, simd};
use std::rc::Rc;

#[derive(Default)]
pub struct Changes {
    latest: Option<Vec<u8>>,
}

impl Changes {
    pub fn has_begun(&self) -> bool {
        self.latest.is_some()
    }

    /// Whether each row is the first of its key.
    #[inline(never)]
    pub fn flags(&mut self, columns: &[Rc<Column>], rows: usize) -> Vec<bool> {
        let (keys, Some(last)) = (super::encode_ascending(columns, rows), rows.checked_sub(1)) else {
            return Vec::new();
        };
        let (bytes, mut flags) = (&keys.bytes[..], vec![self.latest.as_deref() != Some(keys.get(0))]);
        // No key is a prefix of another, so the lengths need no comparing.
        let pairs = keys.spans.iter().zip(&keys.spans[1..]);
        flags.extend(pairs.map(|(a, b)| !simd::equal(bytes, a.start(), bytes, b.start(), a.len().min(b.len()))));
        self.latest = Some(keys.get(last).into());
        flags
    }
}
