//! Reads statements from a pipe or a file. They end where they would in a script, so each waits for `;` or the next.

use super::{Shell, cannot, command};
use std::io::{self, BufRead};
use weir_engine::Error;
use weir_ql::outline::{continues, is_unfinished, open_statement};

pub fn read(shell: &mut Shell) -> Result<(), Error> {
    let mut waiting: Option<String> = None;
    for line in io::stdin().lock().lines() {
        let line = line.map_err(|error| cannot("read the statements", error))?;
        let ends_here = |entry: &mut String| {
            !is_unfinished(entry) && open_statement(entry).is_none_or(|last| !continues(last, &line))
        };
        if waiting.take_if(ends_here).is_some_and(|entry| shell.enter(&entry).is_break()) {
            return Ok(());
        }
        let entry = waiting.take().map_or_else(|| line.clone(), |earlier| format!("{earlier}\n{line}"));
        if command(&entry).is_none() && (is_unfinished(&entry) || open_statement(&entry).is_some()) {
            waiting = Some(entry);
        } else if shell.enter(&entry).is_break() {
            return Ok(());
        }
    }
    let _ = shell.enter(&waiting.unwrap_or_default());
    Ok(())
}
