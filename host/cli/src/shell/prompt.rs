//! Reads entries from a terminal, and keeps their history.

use super::{Shell, cannot, completion::Completions};
use anstream::eprintln;
use rustyline::{
    Behavior, Completer, CompletionType, Config, Editor, Helper, Highlighter, Hinter,
    error::ReadlineError,
    history::FileHistory,
    validate::{ValidationContext, ValidationResult, Validator},
};
use std::{
    fs::DirBuilder,
    io::{self, IsTerminal},
    os::unix::fs::DirBuilderExt,
    path::PathBuf,
};
use weir_engine::Error;
use weir_ql::outline;

const HISTORY_ENTRIES: usize = 1000;

#[derive(Completer, Helper, Highlighter, Hinter)]
struct Assistant(#[rustyline(Completer)] Completions);

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let is_unfinished = outline::is_unfinished(context.input());
        Ok(if is_unfinished { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

pub fn read(shell: &mut Shell) -> Result<(), Error> {
    converse(shell).map_err(|error| cannot("use the terminal", error))
}

fn converse(shell: &mut Shell) -> rustyline::Result<()> {
    // The prompt stays out of a file that the results go to.
    let behavior = if io::stdout().is_terminal() { Behavior::Stdio } else { Behavior::PreferTerm };
    let config = Config::builder().behavior(behavior).completion_type(CompletionType::List);
    let mut editor = Editor::<Assistant, FileHistory>::with_config(config.max_history_size(HISTORY_ENTRIES)?.build())?;
    eprintln!("weir {}. Type `help` for help, and `exit` to leave.", env!("CARGO_PKG_VERSION"));
    let mut history = history_file().map_err(|error| without_history(error.into())).ok();
    history.take_if(|file| file.exists() && editor.load_history(file).map_err(without_history).is_err());
    loop {
        editor.set_helper(Some(Assistant(Completions::new(shell.session.clone()))));
        let entry = match editor.readline("weir> ") {
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => return Ok(()),
            Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                eprintln!("note: the line was dropped, because it is not UTF-8");
                continue;
            }
            entry => entry?,
        };
        // Saved before it runs, so that it outlives a shell that is killed.
        if editor.add_history_entry(entry.trim_end())? {
            history.take_if(|file| editor.append_history(file).map_err(without_history).is_err());
        }
        if shell.enter(&entry).is_break() {
            return Ok(());
        }
    }
}

/// rustyline makes the file itself private.
fn history_file() -> io::Result<PathBuf> {
    let state = dirs::state_dir().or_else(dirs::data_local_dir);
    let folder = state.ok_or_else(|| io::Error::other("there is no home folder"))?.join("weir");
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    Ok(folder.join("history"))
}

fn without_history(cause: ReadlineError) {
    eprintln!("note: the history will not be saved: {cause}");
}
