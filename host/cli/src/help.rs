//! Completions and man pages, made from the definition of the commands.

use crate::{arguments::Cli, terminal::Terminal};
use clap::CommandFactory;
use clap_complete::Shell;
use std::{fs, path::Path};
use weir_engine::Error;
use weir_ql::Diagnostic;

pub fn print_completions(shell: Shell) -> Result<(), Error> {
    // The generator panics if it cannot write, as when its reader has left.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut for_people(), "weir", &mut script);
    Terminal::new(false).write(&script).map_err(Error::printing)
}

pub fn write_man_pages(folder: &Path) -> Result<(), Error> {
    fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(for_people(), folder)).map_err(|error| {
        Diagnostic::new(format!("cannot write to {}: {}", folder.display(), weir_storage::cause(&error))).into()
    })
}

/// Leaves out the commands that only weir itself runs, which completions would offer though they are hidden.
fn for_people() -> clap::Command {
    let all = Cli::command();
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    clap::Command::new("weir")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .subcommand_required(true)
        .subcommands(shown)
}
