//! Steps over rows in time or in order: windows, `fill` and `spread`.

mod fill;
mod moving;
mod spread;
mod window;

pub use fill::Filler;
pub use spread::Spread;
pub use window::Windows;
