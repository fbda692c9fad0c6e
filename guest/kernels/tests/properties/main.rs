//! Seeded property tests of the kernels, run natively against independent references.

mod addresses;
mod found_by_fuzzing;
mod keys;
mod pattern;
mod reader;
mod search;
mod values;

use proptest::test_runner::{Config, RngSeed};

/// Every run tries the same cases, so a failure needs no file to be repeated.
fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
