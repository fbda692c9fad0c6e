//! `weir udf`.

mod build;
mod cargo;
mod inspect;
mod new;
mod node;
mod python;
mod python_leak;
mod sdk;
mod wasm_flags;

use crate::arguments::Source;
use clap::{Subcommand, ValueEnum};
use std::{
    io,
    path::{Path, PathBuf},
};
use weir_engine::{Error, Status};
use weir_ql::Diagnostic;

#[derive(Subcommand)]
pub enum UdfCommand {
    /// Start a project, with one function and its test
    New {
        /// A folder that is empty or does not exist yet
        dir: PathBuf,
        /// The language to write it in
        #[arg(long, default_value = "rust")]
        lang: Language,
    },
    /// Build a project into a component for LoadUdf
    Build {
        /// The project's folder
        dir: PathBuf,
        /// Where the component goes [default: NAME.wasm]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// List a component's functions
    Inspect {
        /// The component
        file: PathBuf,
    },
    /// The child process that checks and compiles a component
    #[command(hide = true)]
    Admit,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Language {
    Rust,
    Python,
    #[value(alias = "javascript")]
    Js,
}

/// Gives the exit status.
pub fn run(command: &UdfCommand) -> u8 {
    report(match command {
        UdfCommand::New { dir, lang } => new::project(dir, *lang),
        UdfCommand::Build { dir, output } => build::component(dir, output.as_deref()),
        UdfCommand::Inspect { file } => inspect::functions(Path::new(""), file).and_then(|all| inspect::print(&all)),
        UdfCommand::Admit => return weir_sandbox::udf::admit_from_standard_input(),
    })
}

fn report(result: Result<(), Error>) -> u8 {
    crate::report(result, &Source::default())
}

fn failed(diagnostic: Diagnostic) -> Error {
    Error::new(Status::Failed, diagnostic)
}

fn cannot(verb: &str, path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::new(format!("cannot {verb} {}: {}", path.display(), weir_storage::cause(error)))
}

fn read(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).map_err(|error| failed(cannot("read", path, &error)))
}

fn did_not_build(project: &Path) -> Error {
    failed(Diagnostic::new(format!("{} did not build", project.display())))
}

fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// Leaves a file that is already right alone, so that cargo does not build it again.
fn write_if_changed(path: &Path, text: &str) -> Result<(), Error> {
    if std::fs::read(path).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    let written = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, text));
    written.map_err(|error| failed(cannot("write", path, &error)))
}
