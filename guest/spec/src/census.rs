//! Counts of what a column's values look like, and the type that follows from them.

use crate::{Type, excerpt};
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
    /// A fraction that a double would round.
    LongFraction,
    Date,
    Timestamp,
    /// Digits that a number would not give back: `007`, `+8613…`.
    Code,
    /// A number in a spelling that is not read: `1,200`, `2,5`, `$3`.
    ForeignNumber,
    /// A time that needs a format: `31/01/2027`.
    ForeignTime,
    Word,
}

const LOOKS: usize = Look::Word as usize + 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Census {
    counts: [u64; LOOKS],
    /// The first value of each look.
    examples: [String; LOOKS],
}

/// Why an inferred column is text.
#[derive(Clone, Debug, PartialEq)]
pub struct TextCause {
    pub example: String,
    /// Most values look like numbers or times, so their order as text would mislead.
    pub misleads: bool,
}

impl Census {
    pub fn count(&mut self, look: Look, text: &[u8]) {
        if self.counts[look as usize] == 0 {
            self.examples[look as usize] = excerpt(text);
        }
        self.counts[look as usize] += 1;
    }

    pub fn merge(&mut self, other: &Census) {
        for look in 0..LOOKS {
            if self.counts[look] == 0 {
                self.examples[look].clone_from(&other.examples[look]);
            }
            self.counts[look] += other.counts[look];
        }
    }

    pub fn of(&self, looks: &[Look]) -> u64 {
        looks.iter().map(|&look| self.counts[look as usize]).sum()
    }

    fn values(&self) -> u64 {
        self.counts.iter().sum::<u64>() - self.of(&[Look::Empty, Look::Marker])
    }

    /// The narrowest type that misreads nothing. Strays, under 1% of the values, are bad values and do not make it text.
    pub fn best_type(&self) -> Type {
        use Look::*;
        let values = self.values();
        let dominates = |looks: &[Look]| (values - self.of(looks)) * 100 < values;
        let has = |look| self.of(&[look]) > 0;
        if values == 0 {
            if has(Marker) { Type::String } else { Type::Null }
        } else if has(Code) || has(LongFraction) {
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
        self.values() == 0
    }

    pub fn text_cause(&self) -> Option<TextCause> {
        use Look::*;
        let culprits =
            [Code, ForeignNumber, ForeignTime, LongFraction, Word, Bool, HugeInteger, LongInteger, Date, Timestamp];
        let culprit = culprits.into_iter().find(|&look| self.of(&[look]) > 0)?;
        let misleads = culprit != Code && self.of(&[Word, Bool]) * 2 < self.values();
        (self.best_type() == Type::String)
            .then(|| TextCause { example: self.examples[culprit as usize].clone(), misleads })
    }
}
