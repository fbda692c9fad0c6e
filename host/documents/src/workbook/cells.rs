//! What each value becomes in a cell. One that a cell would change is written as text.

use crate::Result;
use weir_kernels::{
    column::{Column, Values},
    values::{
        decimal,
        time::{DAY, SECOND},
    },
};
use weir_spec::{Fault, Type, printable};

/// The digits of a number that a spreadsheet keeps.
const DIGITS: u8 = 15;
/// The digits after the point that a number format can show.
const MOST_PLACES: u8 = 30;
/// A date is a number of days. This is 1970-01-01.
const DAY_OF_EPOCH: i64 = 25_569;
/// 1900-03-01. Programs disagree about earlier days, since Excel takes 1900 for a leap year.
const FIRST_DAY: i64 = 61;
/// 2079-06-05. From then on, a double cannot tell one microsecond from the next.
const FIRST_COARSE_DAY: i64 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Bool,
    Double,
    Exact { scale: u8 },
    Date,
    Timestamp { has_fractions: bool },
}

pub enum Cell {
    Empty,
    Bool(bool),
    Number(f64),
    /// The value's text, as CSV has it.
    Text,
}

impl Kind {
    pub fn of(name: &str, ty: &Type) -> Result<Kind> {
        Ok(match ty {
            Type::Null | Type::Bool => Kind::Bool,
            Type::Int | Type::Long | Type::Decimal { .. } => Kind::Exact { scale: ty.scale() },
            Type::Double => Kind::Double,
            Type::Date => Kind::Date,
            Type::Timestamp => Kind::Timestamp { has_fractions: false },
            Type::String | Type::Json | Type::Binary => Kind::Text,
            _ if ty.is_nested() => Kind::Text,
            _ => {
                let message = format!("`{}` is {}, which a sheet cannot hold", printable(name), ty.a());
                return Err(Fault::new(message).hint("cast it to a string").into());
            }
        })
    }

    /// Takes note of what in these values bears on the column's format.
    pub fn notice(&mut self, column: &Column) {
        if let Kind::Timestamp { has_fractions } = self {
            let mut times = column.as_slice::<i64>().iter().enumerate();
            *has_fractions |= times.any(|(row, micros)| micros % SECOND != 0 && !column.is_null(row));
        }
    }

    pub fn number_format(self) -> String {
        match self {
            Kind::Text => "@".into(),
            // `General` would show a number of twelve digits as 1.23457E+11.
            Kind::Exact { scale: 0 } => "0".into(),
            Kind::Exact { scale: scale @ ..=MOST_PLACES } => format!("0.{}", "0".repeat(scale.into())),
            // Without this, LibreOffice can show bools as 1 and 0.
            Kind::Bool => r#""TRUE";"TRUE";"FALSE""#.into(),
            Kind::Double | Kind::Exact { .. } => "General".into(),
            Kind::Date => "yyyy-mm-dd".into(),
            Kind::Timestamp { has_fractions: false } => "yyyy-mm-dd hh:mm:ss".into(),
            Kind::Timestamp { has_fractions: true } => "yyyy-mm-dd hh:mm:ss.000".into(),
        }
    }

    pub fn cell(self, column: &Column, row: usize) -> Cell {
        let number = match (self, &column.values) {
            _ if column.is_null(row) => return Cell::Empty,
            (Kind::Bool, Values::Bool(values)) => return Cell::Bool(values[row]),
            // Excel has no NaN or infinity, and takes the tiniest doubles for zero.
            (Kind::Double, Values::Float(values)) => Some(values[row]).filter(|&x| x.is_normal() || x == 0.0),
            (Kind::Exact { scale }, Values::Int(values)) => exact(values[row].into(), scale),
            (Kind::Exact { scale }, Values::Wide(values)) => exact(values[row], scale),
            (Kind::Date, Values::Int(values)) => moment(values[row], 0),
            (Kind::Timestamp { .. }, Values::Int(values)) => {
                moment(values[row].div_euclid(DAY), values[row].rem_euclid(DAY))
            }
            _ => None,
        };
        number.map_or(Cell::Text, Cell::Number)
    }
}

/// Zeros that end a fraction do not count among the digits.
fn exact(mut digits: i128, mut scale: u8) -> Option<f64> {
    while !decimal::fits(digits, DIGITS) {
        if scale == 0 || digits % 10 != 0 {
            return None;
        }
        (digits, scale) = (digits / 10, scale - 1);
    }
    Some(decimal::to_float(digits, scale))
}

fn moment(days_since_epoch: i64, micros: i64) -> Option<f64> {
    let day = days_since_epoch + DAY_OF_EPOCH;
    let is_held = day >= FIRST_DAY && (day < FIRST_COARSE_DAY || micros % 1000 == 0);
    is_held.then(|| day as f64 + micros as f64 / DAY as f64)
}
