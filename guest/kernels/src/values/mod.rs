//! Values as text and back, and the arithmetic of decimals and calendars.

pub mod buckets;
pub mod clock;
mod colons;
pub mod decimal;
mod digits;
pub(crate) mod dotted;
mod doubles;
pub mod foreign;
pub mod ip;
pub mod look;
pub mod parse;
pub mod render;
mod short;
pub mod text;
pub mod time;
pub(crate) mod time_layout;
