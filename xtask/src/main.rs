//! Chores of the repository, run as `cargo xtask TASK`.

mod bench;
mod commands;
mod dist;
mod guests;
mod services;
mod tidy;
#[path = "../../host/cli/src/udf/wasm_flags.rs"]
mod wasm_flags;

use std::{path::Path, process::ExitCode};

const USAGE: &str = "usage:
    cargo xtask guests [--all]         rebuild the committed components that are stale, or all
    cargo xtask services COMMAND...    run a command while MinIO, HDFS and Spark are at hand on loopback
    cargo xtask bench [SUITE|CASE...]  time weir beside its peers; --help lists the options
    cargo xtask bench load [SECONDS]   measure a server under load
    cargo xtask dist [--weir PATH]     make the archive for a release, in target/dist
    cargo xtask tidy                   check the crates' dependencies and the files' lengths";

fn main() -> anyhow::Result<ExitCode> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["guests"] => guests::build(false).map(|()| ExitCode::SUCCESS),
        ["guests", "--all"] => guests::build(true).map(|()| ExitCode::SUCCESS),
        ["services", program, ref arguments @ ..] => services::run(program, arguments),
        ["bench", "load", ref arguments @ ..] => bench::load(arguments),
        ["bench", ref arguments @ ..] => bench::run(arguments),
        ["dist"] => dist::make(None).map(|()| ExitCode::SUCCESS),
        ["dist", "--weir", weir] => dist::make(Some(weir)).map(|()| ExitCode::SUCCESS),
        ["tidy"] => tidy::check().map(|()| ExitCode::SUCCESS),
        _ => anyhow::bail!(USAGE),
    }
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}
