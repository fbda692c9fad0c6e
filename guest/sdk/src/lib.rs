//! Write functions for weir in plain Rust.
//!
//! ```
//! /// What a subscriber owes.
//! #[weir_udf::scalar]
//! fn charge(up: i64, down: i64) -> i64 {
//!     up * 3 + down / 7
//! }
//!
//! assert_eq!(charge(1, 14), 5);
//! ```
//!
//! An attribute leaves its function as it is, so `cargo test` can call it. `weir udf build` makes the component.

#![deny(unsafe_code)]

mod column;
#[cfg(target_family = "wasm")]
mod component;
mod kinds;
mod value;

pub use serde_json::{Value as Json, json};
pub use value::{Argument, Date, Decimal, Output, Timestamp, Typed};
pub use weir_udf_macros::{Record, aggregate, mapper, reducer, scalar, table};

/// Something made once from a constant argument, such as rules from `file("rules.csv")`. Take it as
/// `#[prepared] rules: &Rules`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a `#[prepared]` argument",
    note = "implement `weir_udf::Prepare` for it"
)]
pub trait Prepare: Sized + 'static {
    fn prepare(bytes: &[u8]) -> Result<Self, String>;
}

/// Writes a line to weir's standard error. Inside a function with one of the attributes, `eprintln!` and `println!` do
/// so too; elsewhere, WebAssembly drops their text.
#[macro_export]
macro_rules! log {
    () => { $crate::__private::log("") };
    ($($format:tt)+) => { $crate::__private::log(&::std::format!($($format)+)) };
}

/// What the attributes expand to.
#[doc(hidden)]
pub mod __private {
    pub use crate::{column::*, kinds::*, value::nested};
    pub use inventory::submit;

    pub fn log(line: &str) {
        #[cfg(target_family = "wasm")]
        crate::component::host::log(line);
        #[cfg(not(target_family = "wasm"))]
        eprintln!("{line}");
    }
}
