//! Counts of what a column's values look like, and the type that follows from them.

use crate::Type;
use serde::{Deserialize, Serialize};

/// What a field's text looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    Empty,
    /// `NA`, `-`, `""` and their kin: NULL among numbers and times, text among text.
    Marker,
    Bool,
    Integer,
    /// An integer that a double would round.
    LongInteger,
    /// An integer beyond 64 bits.
    HugeInteger,
    Fraction,
    Date,
    Timestamp,
    /// Digits that a number would not give back: `007`, `+8613…`.
    Code,
    Word,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Census([u64; Look::Word as usize + 1]);

impl Census {
    pub fn count(&mut self, look: Look) {
        self.0[look as usize] += 1;
    }

    pub fn merge(&mut self, other: &Census) {
        self.0.iter_mut().zip(other.0).for_each(|(mine, theirs)| *mine += theirs);
    }

    pub fn of(&self, looks: &[Look]) -> u64 {
        looks.iter().map(|&look| self.0[look as usize]).sum()
    }

    /// The narrowest type that misreads nothing. Strays, under 1% of the values, are bad values and do not make it text.
    pub fn best_type(&self) -> Type {
        use Look::*;
        let values = self.0.iter().sum::<u64>() - self.of(&[Empty, Marker]);
        let dominates = |looks: &[Look]| (values - self.of(looks)) * 100 < values;
        let has = |look| self.of(&[look]) > 0;
        if values == 0 {
            if has(Marker) { Type::String } else { Type::Null }
        } else if has(Code) {
            Type::String
        } else if dominates(&[Integer, LongInteger, HugeInteger, Fraction]) {
            match (has(Fraction), has(HugeInteger)) {
                (true, huge) if huge || has(LongInteger) => Type::String,
                (true, _) => Type::Double,
                (false, true) => Type::wide(0),
                (false, false) => Type::Long,
            }
        } else if dominates(&[Date, Timestamp]) {
            if has(Timestamp) { Type::Timestamp } else { Type::Date }
        } else if dominates(&[Bool]) {
            Type::Bool
        } else {
            Type::String
        }
    }

    /// Whether no value has been seen that could tell the type.
    pub fn is_blank(&self) -> bool {
        self.0.iter().sum::<u64>() == self.of(&[Look::Empty, Look::Marker])
    }
}
