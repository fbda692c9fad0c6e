//! Gets weir and its peers ready, and runs `benches/peers/run.py`; or runs `benches/load.rs`.

use crate::{
    commands::{self, output_of, status_of},
    root,
};
use anyhow::{Result, ensure};
use std::{
    path::PathBuf,
    process::{Command, ExitCode},
};

pub fn run(arguments: &[&str]) -> Result<ExitCode> {
    let mut arguments = arguments.to_vec();
    let (python, weir) = (take(&mut arguments, "--python")?, take(&mut arguments, "--weir")?);
    let python = python.map_or_else(install_peers, |path| Ok(path.into()))?;
    let mut command = Command::new(&python);
    command.arg("-B").arg(root().join("benches/peers/run.py")).args(&arguments);
    if !arguments.iter().any(|argument| ["-h", "--help"].contains(argument)) {
        command.arg("--weir").arg(commands::weir(weir)?);
    }
    status_of(&mut command)
}

pub fn load(arguments: &[&str]) -> Result<ExitCode> {
    let bench = ["bench", "--locked", "--package", "weir", "--bench", "load", "--"];
    status_of(Command::new(env!("CARGO")).current_dir(root()).args(bench).args(arguments))
}

/// Removes `NAME VALUE` or `NAME=VALUE`, and gives the value.
fn take<'a>(arguments: &mut Vec<&'a str>, name: &str) -> Result<Option<&'a str>> {
    let Some(at) = arguments.iter().position(|argument| argument.split('=').next() == Some(name)) else {
        return Ok(None);
    };
    if let Some((_, value)) = arguments.remove(at).split_once('=') {
        return Ok(Some(value));
    }
    ensure!(at < arguments.len(), "{name} takes a path");
    Ok(Some(arguments.remove(at)))
}

fn install_peers() -> Result<PathBuf> {
    let home = root().join("target/bench/python");
    let python = home.join("bin/python");
    eprintln!("installing the peers in {}", home.display());
    output_of(Command::new("python3").args(["-m", "venv"]).arg(&home))?;
    let requirements = root().join("benches/peers/requirements.txt");
    output_of(Command::new(&python).args(["-m", "pip", "install", "--quiet", "--requirement"]).arg(requirements))?;
    Ok(python)
}
