//! Completions and man pages, made from the definition of the commands.

use crate::{arguments::Cli, terminal::Terminal};
use clap::CommandFactory;
use clap_complete::Shell;
use std::{fs, io, path::Path};
use weir_engine::Error;
use weir_ql::Diagnostic;

pub fn print_completions(shell: Shell) -> Result<(), Error> {
    // The generator panics if it cannot write, as when its reader has left.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut for_people(), "weir", &mut script);
    Terminal::new(false).write(&script).map_err(Error::printing)
}

pub fn write_man_pages(folder: &Path) -> Result<(), Error> {
    let mut weir = for_people().disable_help_subcommand(true);
    weir.build();
    fs::create_dir_all(folder).and_then(|()| write_pages(weir, folder)).map_err(|error| {
        Diagnostic::new(format!("cannot write to {}: {}", folder.display(), weir_storage::cause(&error))).into()
    })
}

/// The generator's own synopsis leaves out the options' values, so each page has that of `--help`.
fn write_pages(mut command: clap::Command, folder: &Path) -> io::Result<()> {
    shown_commands(&command).try_for_each(|inner| write_pages(inner, folder))?;
    let usage = command.render_usage().to_string().replacen("Usage: ", "", 1);
    let page = clap_mangen::Man::new(command.override_usage(usage));
    page.source(concat!("weir ", env!("CARGO_PKG_VERSION"))).generate_to(folder).map(drop)
}

/// Leaves out the commands that only weir itself runs, which completions would offer though they are hidden.
fn for_people() -> clap::Command {
    let all = Cli::command();
    clap::Command::new("weir")
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .subcommand_required(true)
        .subcommands(shown_commands(&all))
}

fn shown_commands(command: &clap::Command) -> impl Iterator<Item = clap::Command> {
    command.get_subcommands().filter(|inner| !inner.is_hide_set()).cloned()
}
