//! Chores of the repository, run as `cargo xtask TASK`.

mod guests;

use std::path::Path;

fn main() -> anyhow::Result<()> {
    match std::env::args().nth(1).as_deref() {
        Some("guests") => guests::build(std::env::args().nth(2).as_deref() == Some("--all")),
        _ => anyhow::bail!(
            "usage: cargo xtask guests [--all]    rebuild the committed components that are stale, or all"
        ),
    }
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}
