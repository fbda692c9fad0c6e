//! Values as text and back, and the arithmetic of decimals and calendars.

pub mod decimal;
mod digits;

pub mod foreign;
pub mod look;
pub mod parse;
pub mod render;
mod short;
pub(crate) mod text;
pub mod time;
