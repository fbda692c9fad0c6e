//! The command line.

mod allocator;
mod arguments;
mod client;
mod explain;
mod help;
mod serve;
mod shell;
mod size;
mod stats;
mod supervise;
mod tenant;
mod terminal;
mod udf;

use anstream::eprintln;
use arguments::{Cli, Command, ScriptCommand, Source};
use clap::Parser;
use std::{process::ExitCode, time::Instant};
use terminal::Terminal;
use weir_engine::{Console, Control, Error, Script, Session, Spark, Status};
use weir_ql::{Diagnostic, column_file};
use weir_sandbox::Sandbox;

fn main() -> ExitCode {
    let (started, Cli { command }) = (Instant::now(), Cli::parse());
    if matches!(command, Command::Script(_) | Command::Shell { .. }) {
        allocator::keep_freed_memory();
    }
    ExitCode::from(match &command {
        Command::Script(command) => match command.source() {
            Ok(source) => report(execute(command, &source, started), &source),
            Err(diagnostic) => report(Err(diagnostic.into()), &Source::default()),
        },
        Command::Udf(command) => udf::run(command),
        Command::Shell { values } => shell::run(values.arguments()),
        Command::Serve(serve) => report_to_operator(serve::run(serve)),
        Command::Tenant(command) => report_to_operator(tenant::run(command)),
        Command::Completions { shell } => report(help::print_completions(*shell), &Source::default()),
        Command::Man { folder } => report(help::write_man_pages(folder), &Source::default()),
        Command::TenantWorker => return weir_server::work_from_standard_input(),
        Command::SparkTask => weir_engine::task_from_standard_input(),
    })
}

fn execute(command: &ScriptCommand, source: &Source, started: Instant) -> Result<(), Error> {
    let terminal = match *command {
        ScriptCommand::Run { quiet, format, .. } => Terminal::new(quiet).in_format(format),
        _ => Terminal::new(false),
    };
    match command {
        ScriptCommand::Run { server: Some(server), stats, .. } => client::run(server, source, &terminal, *stats),
        _ => execute_here(command, source, &terminal, started),
    }
}

fn execute_here(command: &ScriptCommand, source: &Source, terminal: &Terminal, started: Instant) -> Result<(), Error> {
    let sandbox = Sandbox::new()?;
    let control = Control::default();
    let print = |text: String| terminal.write(text.as_bytes()).map_err(Error::printing);
    let work = || {
        let script = Script { text: &source.text, folder: &source.folder, arguments: &source.arguments };
        let mut session = Session::check(&script, &sandbox, &control, terminal)?;
        match command {
            ScriptCommand::Run { spark: Some(master), spark_conf, .. } => {
                session.on_spark(Spark::new(master, spark_conf))?.run()
            }
            ScriptCommand::Run { .. } => session.run(),
            ScriptCommand::Check { .. } => {
                terminal.note(&explain::readiness(&source.name, &session.unchecked_lines()));
                Ok(())
            }
            ScriptCommand::Explain { json: true, .. } => print(explain::json(&session.explain()?)),
            ScriptCommand::Explain { json: false, .. } => print(explain::text(&session.explain()?)),
            ScriptCommand::Describe { .. } => print(column_file::write(&session.describe(0)?)),
        }
    };
    supervise::run(&control, terminal, work, |error| report(Err(error), source))?;
    if let ScriptCommand::Run { stats: true, .. } = command {
        eprintln!("{}", stats::summary(&control.stats(), started.elapsed()));
    }
    Ok(())
}

fn report_to_operator(result: anyhow::Result<()>) -> u8 {
    report(result.map_err(|error| Diagnostic::new(format!("{error:#}")).into()), &Source::default())
}

/// Prints the error, if there is one, and gives the exit status.
fn report(result: Result<(), Error>, source: &Source) -> u8 {
    let Err(Error { status, diagnostic, .. }) = result else { return 0 };
    if status == Status::ClosedPipe {
        return status.exit_code();
    }
    let span = diagnostic.span.filter(|_| !source.name.is_empty());
    eprintln!("{}", Diagnostic { span, ..*diagnostic }.render(&source.name, &source.text));
    status.exit_code()
}
