//! Has componentize-py make a component of a project and the interpreter.

use super::{Language, cannot, did_not_build, failed, python_leak, read, sdk, shell_word};
use anstream::eprint;
use std::{io::ErrorKind, path::Path, process::Command};
use weir_engine::Error;
use weir_ql::{Diagnostic, script::unfit};

const TOOL: &str = "componentize-py";
pub const REQUIREMENTS: &str = include_str!("template/python/requirements.txt");

pub fn install_command(project: &Path) -> String {
    let [environment, pip] = [".venv", ".venv/bin/pip"].map(|name| shell_word(&project.join(name)));
    let tool = REQUIREMENTS.lines().last().unwrap_or(TOOL);
    let requirements = project.join("requirements.txt");
    let packages = if requirements.is_file() { format!("-r {}", shell_word(&requirements)) } else { tool.into() };
    format!("python3 -m venv {environment} && {pip} install {packages}")
}

/// `output` is absolute.
pub fn build(project: &Path, folder: &Path, output: &Path) -> Result<Vec<u8>, Error> {
    let (environment, sdk) = (folder.join(".venv"), sdk::folder(Language::Python));
    let own_tool = Some(environment.join("bin").join(TOOL)).filter(|tool| tool.exists());
    let tool = own_tool.unwrap_or(TOOL.into());
    let run = |command: &mut Command| {
        command.current_dir(folder).env("RUST_BACKTRACE", "0").output().map_err(|error| {
            failed(match error.kind() {
                ErrorKind::NotFound => Diagnostic::new(format!("{TOOL} is not installed"))
                    .hint(format!("run: {}", install_command(project))),
                _ => cannot("run", &tool, &error),
            })
        })
    };
    let leaks = run(Command::new(&tool).arg("--version"))?.stdout.trim_ascii() == python_leak::LEAKY_VERSION.as_bytes();

    let mut command = Command::new(&tool);
    // The tool looks there for packages.
    command.envs(environment.is_dir().then_some(("VIRTUAL_ENV", &environment)));
    command.args(["--quiet", "--wit-path", &format!("{sdk}/wit"), "--world", "udf"]);
    let ended = run(command.args(["componentize", &format!("{sdk}._component"), "--output"]).arg(output))?;
    // What comes before this is the tool's own traceback.
    let said = String::from_utf8_lossy(&ended.stderr);
    eprint!("{}", said.split_once("AssertionError: ").map_or(&said[..], |(_, cause)| cause));
    if !ended.status.success() {
        return Err(did_not_build(project));
    }
    let component = read(output)?;
    if leaks { Ok(python_leak::mend(&component).map_err(|cause| unfit(project, &cause))?) } else { Ok(component) }
}
