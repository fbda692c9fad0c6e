//! Has the user's cargo compile a project to WebAssembly.

use super::{
    cannot, did_not_build, failed, read,
    wasm_flags::{TARGET, flags},
};
use serde_json::{Value, json};
use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};
use weir_engine::Error;
use weir_ql::{Diagnostic, script::unfit};
use wit_component::ComponentEncoder;

const STACK_BYTES: u32 = 8 << 20;
const INTERFACE: &[u8] = b"weir:udf/functions";

/// The usual name of the component, and the component.
pub fn build(project: &Path, folder: &Path) -> Result<(PathBuf, Vec<u8>), Error> {
    let module = build_module(project, folder)?;
    let component = encode(&read(&module)?).map_err(|cause| unfit(project, &cause))?;
    Ok((module.file_name().unwrap_or_default().into(), component))
}

fn encode(module: &[u8]) -> Result<Vec<u8>, String> {
    // The linker leaves the SDK out of a library that never uses it.
    if !module.windows(INTERFACE.len()).any(|bytes| bytes == INTERFACE) {
        return Err("it has no functions; give one an attribute such as #[weir_udf::scalar]".into());
    }
    let encoded = ComponentEncoder::default().validate(true).module(module).and_then(|encoder| encoder.encode());
    encoded
        .map_err(|error| format!("it cannot be a component; a library in it may need a browser or a system: {error:#}"))
}

/// Gives the path of the core module.
fn build_module(project: &Path, folder: &Path) -> Result<PathBuf, Error> {
    require_target(folder)?;
    let mut cargo = Command::new(program("CARGO", "cargo"));
    cargo.args(["build", "--lib", "--release", "--target", TARGET, "--message-format=json-render-diagnostics"]);
    cargo.envs(env::var_os("RUSTC").map(|_| ("RUSTC", program("RUSTC", "rustc"))));
    add_flags(&mut cargo, folder);
    let Output { status, stdout, .. } = run_in(folder, &mut cargo)?;
    if !status.success() {
        return Err(did_not_build(project));
    }
    module_among(&String::from_utf8_lossy(&stdout), &folder.join("Cargo.toml")).ok_or_else(|| {
        let error = Diagnostic::new(format!("{} builds no WebAssembly module", project.display()));
        error.hint("in its Cargo.toml, put crate-type = [\"cdylib\"] under [lib]").into()
    })
}

/// A relative path is made absolute, because the program runs in the project's folder.
fn program(variable: &str, usual: &str) -> PathBuf {
    let program = PathBuf::from(env::var_os(variable).unwrap_or(usual.into()));
    if program.components().count() > 1 { std::path::absolute(&program).unwrap_or(program) } else { program }
}

/// The folder decides which toolchain and which of cargo's settings apply.
fn run_in(folder: &Path, command: &mut Command) -> Result<Output, Error> {
    command.current_dir(folder).stderr(Stdio::inherit()).output().map_err(|error| {
        let hint = format!("install Rust from https://rustup.rs, and then run: rustup target add {TARGET}");
        failed(cannot("run", Path::new(command.get_program()), &error).hint(hint))
    })
}

fn require_target(folder: &Path) -> Result<(), Error> {
    let mut rustc = Command::new(program("RUSTC", "rustc"));
    let answer = run_in(folder, rustc.args(["--print", "target-libdir", "--target", TARGET]))?;
    if Path::new(String::from_utf8_lossy(&answer.stdout).trim_end()).is_dir() {
        return Ok(());
    }
    let notes = vec![
        format!("without rustup, install `rust` and `rust-std-{TARGET}` from conda-forge"),
        "to use another compiler, set RUSTC to its path".into(),
    ];
    let error = Diagnostic::new(format!("{} lacks the target {TARGET}", rustc.get_program().display()));
    Err(failed(Diagnostic { notes, ..error.hint(format!("run: rustup target add {TARGET}")) }))
}

/// Cargo takes flags from one source only, so ours join those that the user has.
fn add_flags(cargo: &mut Command, project: &Path) {
    // Panic messages hold the paths of sources, and a component is made to be passed on.
    let local =
        [(env::home_dir(), "~"), (env::var_os("CARGO_HOME").map(Into::into), "cargo"), (Some(project.into()), ".")];
    let remaps =
        local.into_iter().filter_map(|(path, name)| Some(format!("--remap-path-prefix={}={name}", path?.display())));
    let mut flags: Vec<_> = flags(STACK_BYTES).into_iter().chain(remaps).collect();
    let spaced = || env::var("RUSTFLAGS").map(|flags| flags.split_whitespace().collect::<Vec<_>>().join("\x1f"));
    match env::var("CARGO_ENCODED_RUSTFLAGS").or_else(|_| spaced()).ok() {
        Some(own) => {
            flags.extend(Some(own).filter(|own| !own.is_empty()));
            cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        }
        None => cargo.arg("--config").arg(format!("target.{TARGET}.rustflags={}", json!(flags))),
    };
}

fn module_among(messages: &str, manifest: &Path) -> Option<PathBuf> {
    let messages = messages.lines().filter_map(|line| line.parse::<Value>().ok());
    let mut own = messages.filter(|message| message["manifest_path"].as_str().map(Path::new) == Some(manifest));
    own.find_map(|artifact| {
        artifact["filenames"]
            .as_array()?
            .iter()
            .filter_map(Value::as_str)
            .find(|name| name.ends_with(".wasm"))
            .map(Into::into)
    })
}
