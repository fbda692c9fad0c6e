//! The programs that several chores run.

use crate::root;
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::{
    path::PathBuf,
    process::{Command, ExitCode, Stdio},
};

/// What the command prints, if it succeeds. Its errors go to the terminal.
pub fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{program} failed");
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs the command on this terminal, and gives its status.
pub fn status_of(command: &mut Command) -> Result<ExitCode> {
    let status = command.status().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    Ok(status.code().map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8)))
}

pub fn cargo(arguments: &[&str]) -> Result<String> {
    output_of(Command::new(env!("CARGO")).current_dir(root()).args(arguments))
}

/// The binary that was given, or else a fresh release build.
pub fn weir(given: Option<&str>) -> Result<PathBuf> {
    if let Some(path) = given {
        return std::fs::canonicalize(path).with_context(|| format!("cannot find {path}"));
    }
    let messages =
        cargo(&["build", "--release", "--locked", "--package", "weir", "--message-format=json-render-diagnostics"])?;
    let mut messages = messages.lines().filter_map(|line| line.parse::<Value>().ok());
    messages.find_map(|message| message["executable"].as_str().map(PathBuf::from)).context("cargo built no program")
}
