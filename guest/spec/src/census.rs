//! Counts of what a column's values look like.

use crate::{Fault, Type, excerpt};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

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
    /// `1.234` and `1,234`, whose meaning depends on the decimal mark.
    PointOrThousands,
    CommaOrThousands,
    /// `2,5` or `1.234,5`.
    DecimalComma,
    /// `1,234.5`.
    GroupedFraction,
    GroupedByCommas,
    GroupedByPoints,
    /// `1 234`, which says nothing of the decimal mark.
    Grouped,
    /// A number with a sign such as `$` or `%`, which is not read.
    Quantity,
    /// `31/01/2027`, `1/31/27 8:00` and `03/04/2027`.
    DayFirst,
    MonthFirst,
    EitherFirst,
    /// `5 Jan 2027`, or another date that reads only one way.
    NamedMonth,
    /// A time in the format that the user has named.
    Patterned,
    /// An IP address, written just as weir would write it.
    Address,
    Word,
}

impl Look {
    /// Whether it is a number or a time that can be read, but not plainly.
    pub fn needs_spelling(self) -> bool {
        (Look::CommaOrThousands as u8..=Look::Patterned as u8).contains(&(self as u8)) && self != Look::Quantity
    }
}

const LOOKS: usize = Look::Word as usize + 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Census {
    counts: [u64; LOOKS],
    /// The first value of each look.
    examples: [String; LOOKS],
    /// Some time that needs a spelling has a time of day.
    pub(crate) has_clock: bool,
    /// In JSON, how many values were numbers, `true` or `false`, and how many were strings.
    pub bare: u64,
    pub quoted: u64,
    /// What the objects and the arrays among the values held.
    pub contents: Option<Box<Contents>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Contents {
    pub objects: u64,
    /// By key, in the order they first came.
    pub members: Vec<(String, Census)>,
    /// The values of the keys that came after `MOST_KEYS` others.
    pub other_members: Option<Census>,
    pub items: Option<Census>,
}

impl Contents {
    pub const MOST_KEYS: usize = 10_000;
    /// Objects with more keys than this among them have data for keys, and are maps.
    const MOST_FIELDS: usize = 1000;

    pub fn too_many_keys() -> Fault {
        Fault::new(format!("the records have more than {} different keys", Self::MOST_KEYS))
            .hint("declare the columns that are wanted")
    }

    fn merge(&mut self, other: &Contents) {
        self.objects += other.objects;
        let places: HashMap<_, usize> = self.members.iter().map(|(key, _)| key.clone()).zip(0..).collect();
        for (key, census) in &other.members {
            match places.get(key) {
                Some(&at) => self.members[at].1.merge(census),
                None if self.members.len() < Self::MOST_KEYS => self.members.push((key.clone(), census.clone())),
                None => self.other_members.get_or_insert_default().merge(census),
            }
        }
        for (own, other) in [(&mut self.other_members, &other.other_members), (&mut self.items, &other.items)] {
            other.iter().for_each(|other| own.get_or_insert_default().merge(other));
        }
    }

    pub(crate) fn best_type(&self) -> Type {
        match (&self.items, self.members.len()) {
            (Some(items), _) if self.objects == 0 => Type::Array(Box::new(items.best_type())),
            (Some(_), _) | (None, 0) => Type::Json,
            (None, ..=Self::MOST_FIELDS) => {
                Type::Struct(self.members.iter().map(|(key, census)| (key.clone(), census.best_type())).collect())
            }
            (None, _) => {
                let mut values = self.other_members.clone().unwrap_or_default();
                self.members.iter().for_each(|(_, census)| values.merge(census));
                Type::Map(Box::new([Type::String, values.best_type()]))
            }
        }
    }
}

impl Census {
    pub fn count(&mut self, look: Look, text: &[u8]) {
        if self.counts[look as usize] == 0 && look != Look::Empty {
            self.examples[look as usize] = excerpt(text);
        }
        self.counts[look as usize] += 1;
        self.has_clock |= look.needs_spelling() && text.contains(&b':');
    }

    pub fn merge(&mut self, other: &Census) {
        for look in 0..LOOKS {
            if self.counts[look] == 0 {
                self.examples[look].clone_from(&other.examples[look]);
            }
            self.counts[look] += other.counts[look];
        }
        self.has_clock |= other.has_clock;
        (self.bare, self.quoted) = (self.bare + other.bare, self.quoted + other.quoted);
        other.contents.iter().for_each(|other| self.contents.get_or_insert_default().merge(other));
    }

    pub fn of(&self, looks: &[Look]) -> u64 {
        looks.iter().map(|&look| self.counts[look as usize]).sum()
    }

    pub fn example(&self, look: Look) -> &str {
        &self.examples[look as usize]
    }

    pub(crate) fn values(&self) -> u64 {
        self.counts.iter().sum::<u64>() - self.of(&[Look::Empty, Look::Marker])
    }

    /// Whether no value has been seen that could tell the type.
    pub fn is_blank(&self) -> bool {
        self.values() + self.quoted == 0 && self.contents.is_none()
    }
}
