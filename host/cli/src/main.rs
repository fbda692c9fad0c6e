//! The command line.

mod allocator;
mod arguments;
mod client;
mod console;
mod explain;
mod help;
mod serve;
mod shell;
mod stats;
mod supervise;
mod tenant;
mod udf;

use anstream::eprintln;
use arguments::{Cli, Command, Source};
use clap::Parser;
use console::Terminal;
use std::{process::ExitCode, time::Instant};
use weir_engine::{Console, Control, Error, Script, Session, Spark, Status};
use weir_ql::{Diagnostic, column_file};
use weir_sandbox::Sandbox;

fn main() -> ExitCode {
    let (started, Cli { command }) = (Instant::now(), Cli::parse());
    match &command {
        Command::Udf(command) => return udf::run(command).into(),
        Command::Task => return weir_engine::task_from_standard_input().into(),
        Command::Serve(serve) => return report_to_operator(serve::run(serve)),
        Command::Tenant(command) => return report_to_operator(tenant::run(command)),
        Command::Worker => return weir_server::work_from_standard_input(),
        Command::Completions { shell } => return report(help::print_completions(*shell), &Source::default()).into(),
        Command::Man { folder } => return report(help::write_man_pages(folder), &Source::default()).into(),
        _ => {}
    }
    allocator::keep_freed_memory();
    match command.source() {
        Ok(source) if matches!(command, Command::Shell { .. }) => ExitCode::from(shell::run(source.arguments)),
        Ok(source) => ExitCode::from(report(execute(&command, &source, started), &source)),
        Err(diagnostic) => ExitCode::from(report(Err(diagnostic.into()), &Source::default())),
    }
}

fn execute(command: &Command, source: &Source, started: Instant) -> Result<(), Error> {
    let terminal = match *command {
        Command::Run { quiet, format, .. } => Terminal::new(quiet).in_format(format),
        _ => Terminal::new(false),
    };
    if let Command::Run { server: Some(server), stats, .. } = command {
        return client::run(server, source, &terminal, *stats);
    }
    let sandbox = Sandbox::new()?;
    let control = Control::default();
    let print = |text: String| terminal.write(text.as_bytes()).map_err(Error::printing);
    let work = || {
        let script = Script { text: &source.text, folder: &source.folder, arguments: &source.arguments };
        let mut session = Session::check(&script, &sandbox, &control, &terminal)?;
        match command {
            Command::Shell { .. } | Command::Udf(_) | Command::Task => unreachable!("these have no script"),
            Command::Serve(_) | Command::Tenant(_) | Command::Worker => unreachable!("these have no script"),
            Command::Completions { .. } | Command::Man { .. } => unreachable!("these have no script"),
            Command::Run { spark: Some(master), spark_conf, .. } => {
                session.on_spark(Spark::new(master, spark_conf))?.run()
            }
            Command::Run { .. } => session.run(),
            Command::Check { .. } => {
                terminal.note(&explain::readiness(&source.name, &session.unchecked_lines()));
                Ok(())
            }
            Command::Explain { json: true, .. } => print(explain::json(&session.explain()?)),
            Command::Explain { json: false, .. } => print(explain::text(&session.explain()?)),
            Command::Describe { .. } => print(column_file::write(&session.describe(0)?)),
        }
    };
    supervise::run(&control, &terminal, work, |error| report(Err(error), source))?;
    if let Command::Run { stats: true, .. } = command {
        eprintln!("{}", stats::summary(&control.stats(), started.elapsed()));
    }
    Ok(())
}

fn report_to_operator(result: anyhow::Result<()>) -> ExitCode {
    report(result.map_err(|error| Diagnostic::new(format!("{error:#}")).into()), &Source::default()).into()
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
