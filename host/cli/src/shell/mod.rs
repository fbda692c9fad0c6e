//! `weir shell`. Each statement runs as a script of its own, after the declarations that are in force.
//!
//! `prompt` and `piped` read entries. `session` runs their statements, `declarations` makes the script for each, and
//! `runner` runs it where Ctrl-C can stop it.

mod completion;
mod declarations;
mod piped;
mod prompt;
mod runner;
mod session;

use crate::{arguments::Source, report};
use session::Session;
use std::{
    io::{self, IsTerminal},
    ops::ControlFlow,
};
use weir_engine::{Error, Status};
use weir_ql::{Diagnostic, script::Arguments};

/// The shell's own words, which are not QL.
const COMMANDS: [&str; 3] = ["exit", "quit", "help"];
const HELP: &str = "\
Input \"flows.csv\"      choose the data; declarations stay in force
Describe               list its columns
Select * limit 5       query it, also with Process, Count and CountD

Enter    runs a complete statement; end the line with \\ to write more
Tab      completes columns, functions, keywords, and paths in quotes
Up       recalls earlier statements, and Ctrl-R searches them
Ctrl-C   cancels the query, or what you are typing
Ctrl-D   leaves, as does `exit`";

/// Gives the exit status.
pub fn run(arguments: Arguments) -> u8 {
    let is_interactive = io::stdin().is_terminal();
    let status = Session::start(arguments, is_interactive).and_then(|session| {
        let mut shell = Shell { session, is_interactive, status: 0 };
        if is_interactive { prompt::read(&mut shell) } else { piped::read(&mut shell) }?;
        Ok(shell.status)
    });
    // A query that was cancelled while it waited on a pipe still holds its files.
    weir_storage::discard_all_staged();
    status.unwrap_or_else(|error| report(Err(error), &Source::default()))
}

struct Shell {
    session: Session,
    is_interactive: bool,
    status: u8,
}

impl Shell {
    /// Acts on what was typed or pasted before one Enter.
    fn enter(&mut self, entry: &str) -> ControlFlow<()> {
        match command(entry) {
            Some("help") => anstream::eprintln!("{HELP}"),
            Some(_) => return ControlFlow::Break(()),
            None => {
                if let Err(error) = self.session.run(entry) {
                    return self.fail(error, entry);
                }
            }
        }
        if self.session.is_told_to_end() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn fail(&mut self, error: Error, entry: &str) -> ControlFlow<()> {
        let ends = error.status == Status::ClosedPipe || self.session.is_told_to_end();
        let status = report(Err(error), &Source { name: "shell".into(), text: entry.into(), ..Source::default() });
        // Someone at the prompt has seen the error; a program has only the exit status.
        if status != 0 && (ends || !self.is_interactive) {
            self.status = status;
        }
        if ends { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

fn command(entry: &str) -> Option<&'static str> {
    COMMANDS.into_iter().find(|command| entry.trim().trim_end_matches(';').eq_ignore_ascii_case(command))
}

fn cannot(act: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(Status::Failed, Diagnostic::new(format!("cannot {act}: {cause}")))
}
