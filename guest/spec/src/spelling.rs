//! How a file spells a column's values, where that is not as weir writes them.

use serde::{Deserialize, Serialize};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Spelling {
    /// A count since 1970 of units of 10^-`digits` seconds.
    Epoch { digits: u8 },
    /// A `strptime` pattern.
    Pattern(String),
    /// Times as people write them, such as `31/1/27 8:00 PM`. A month's name settles the order by itself.
    Calendar { day_first: bool },
    /// Numbers that may be grouped in thousands, with this decimal mark.
    Number { mark: char },
}

impl Spelling {
    const NAMED: [(&str, Spelling); 8] = [
        ("epoch", Spelling::Epoch { digits: 0 }),
        ("epoch_ms", Spelling::Epoch { digits: 3 }),
        ("epoch_us", Spelling::Epoch { digits: 6 }),
        ("epoch_ns", Spelling::Epoch { digits: 9 }),
        ("day_first", Spelling::Calendar { day_first: true }),
        ("month_first", Spelling::Calendar { day_first: false }),
        ("1,234.5", Spelling::Number { mark: '.' }),
        ("1.234,5", Spelling::Number { mark: ',' }),
    ];

    pub fn parse(text: &str) -> Option<Spelling> {
        let name = if text == "epoch_s" { "epoch" } else { text };
        let named = Self::NAMED.into_iter().find_map(|(known, spelling)| (known == name).then_some(spelling));
        named.or_else(|| text.contains('%').then(|| Spelling::Pattern(text.into())))
    }

    pub fn is_of_numbers(&self) -> bool {
        matches!(self, Spelling::Number { .. })
    }
}

impl fmt::Display for Spelling {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Spelling::Pattern(pattern) => f.write_str(pattern),
            _ => Self::NAMED.iter().filter(|(_, known)| known == self).try_for_each(|(name, _)| f.write_str(name)),
        }
    }
}
