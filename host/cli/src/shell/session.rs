//! Runs the statements of an entry in turn, and keeps what they declare.

use super::{
    declarations::{Declarations, Origin, Script},
    runner::Runner,
};
use crate::terminal::Terminal;
use std::{rc::Rc, sync::Arc, time::Instant};
use weir_engine::{Error, Status};
use weir_ql::{
    Span, cursor,
    outline::{self, Role, Subject},
    script::Arguments,
};

#[derive(Clone)]
pub struct Session {
    runner: Rc<Runner>,
    arguments: Arguments,
    declarations: Declarations,
    /// That of the last query.
    terminal: Arc<Terminal>,
}

impl Session {
    pub fn start(arguments: Arguments, is_interactive: bool) -> Result<Session, Error> {
        let session = Session {
            runner: Rc::new(Runner::new(is_interactive)?),
            arguments: Arguments { in_shell: true, ..arguments },
            declarations: Declarations::default(),
            terminal: Arc::new(Terminal::new(false)),
        };
        // A wrong `--set` would fail every statement.
        session.quietly(&Script::default(), |_| Ok(()))?;
        Ok(session)
    }

    pub fn is_told_to_end(&self) -> bool {
        self.runner.is_told_to_end()
    }

    /// Stops at the first statement that fails. The error's place is in the entry.
    pub fn run(&mut self, entry: &str) -> Result<(), Error> {
        self.runner.forget_ctrl_c();
        let statements = outline::statements(entry).map_err(|error| {
            let hint = "the line before was complete, so it ran; to write more of a query, end its line with \\";
            let came_late = self.arguments.earlier_queries > 0 && outline::starts_with_clause(entry);
            error.maybe_hint(came_late.then(|| hint.into()))
        })?;
        let entry = &outline::without_backslashes(entry);
        for (index, statement) in statements.iter().enumerate() {
            match &statement.value {
                Role::Query | Role::Change => {
                    self.query(entry, statement.span)?;
                    self.arguments.earlier_queries += usize::from(statement.value == Role::Query);
                }
                Role::Declaration(subject) => {
                    let mut next =
                        statements[index..].iter().take_while(|later| matches!(later.value, Role::Declaration(_)));
                    let input_follows = next.any(|later| later.value == Role::Declaration(Subject::Input));
                    self.declare(subject, entry, statement.span, input_follows)?;
                }
            }
        }
        Ok(())
    }

    fn query(&mut self, entry: &str, span: Span) -> Result<(), Error> {
        let (started, script) = (Instant::now(), self.declarations.script().and(span.of(entry), Origin::Typed(span)));
        self.terminal = Arc::new(self.terminal.successor());
        let outcome = self.runner.run(&script.text, &self.arguments, &self.terminal, |checked| checked.run());
        outcome.map_err(|error| script.relocate(error, span))?;

        anstream::eprintln!("Time: {:.3} s", started.elapsed().as_secs_f64());
        Ok(())
    }

    /// A script's mistakes in `Input` and `AddColumn` show only when a query uses them. Here they show at once.
    fn declare(&mut self, subject: &Subject, entry: &str, span: Span, input_follows: bool) -> Result<(), Error> {
        let proposed = self.declarations.with(subject, entry, span);
        match subject {
            // The layout in force may be the last input's, and about to be replaced.
            Subject::Input => {
                self.check(proposed.without(Subject::is_of_columns), "Count *", span).or_else(|error| {
                    let layout_may_help = error.status != Status::Interrupted && self.has_layout();
                    if layout_may_help { self.check(proposed.clone(), "Count *", span) } else { Err(error) }
                })?;
            }
            Subject::Computed(name) if !input_follows => {
                self.check(proposed.clone(), &format!("Select {}", cursor::in_backticks(name)), span)?;
            }
            _ => self.check(proposed.clone(), "", span)?,
        }
        if let (Subject::Layout { .. } | Subject::Field, Some(script)) = (subject, proposed.saving_script()) {
            self.quietly(&script, |checked| checked.run()).map_err(|error| script.relocate(error, span))?;
        }
        self.declarations = proposed.settled();
        Ok(())
    }

    fn has_layout(&self) -> bool {
        self.declarations.subjects().any(Subject::is_of_columns)
    }

    /// Checks the new declaration, and a query that uses it if there is an input. Earlier ones that have stopped working
    /// are passed over, or two of them could each keep the other from being replaced.
    fn check(&self, mut declarations: Declarations, query: &str, span: Span) -> Result<(), Error> {
        // The query is never run, so it must not be refused for where its result would go.
        if !query.is_empty() {
            declarations = declarations.without(|subject| *subject == Subject::Output);
        }
        loop {
            let script = declarations.script().and(if declarations.has_input() { query } else { "" }, Origin::Shell);
            let Err(error) = self.quietly(&script, |_| Ok(())) else { return Ok(()) };
            match script.culprit(&error).filter(|_| error.status != Status::Interrupted) {
                Some(index) => declarations.remove(index),
                None => return Err(script.relocate(error, span)),
            }
        }
    }

    /// The names of the current input's columns, if it can be read soon enough for Tab, and of the computed ones.
    pub fn columns(&self) -> Vec<String> {
        self.runner.forget_ctrl_c();
        // `Describe` fails on a computed column that does not suit the input.
        let stored = self.declarations.without(|subject| matches!(subject, Subject::Computed(_) | Subject::Output));
        let script = stored.script().and("Set timeout = 2s; Describe", Origin::Shell);
        let stored = self.quietly(&script, |mut checked| checked.describe(0)).unwrap_or_default();
        let computed = self.declarations.subjects().filter_map(|subject| match subject {
            Subject::Computed(name) => Some(name.clone()),
            _ => None,
        });
        stored.into_iter().map(|column| column.name).chain(computed).collect()
    }

    pub fn udf_names(&self) -> Vec<String> {
        let script = self.declarations.script().and("1", Origin::Typed(Span::default()));
        self.quietly(&script, |checked| Ok(checked.udf_names())).unwrap_or_default()
    }

    fn quietly<T: Send + 'static>(
        &self,
        script: &Script,
        work: fn(weir_engine::Session) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.runner.run(&script.text, &self.arguments, &Arc::new(Terminal::new(true)), work)
    }
}
