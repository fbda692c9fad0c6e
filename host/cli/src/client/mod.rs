//! `weir run --server`: runs a script on a server, and shows it as if it ran here.

mod api;
mod sent;

pub use api::server_url;

use crate::{
    arguments::Source,
    report, stats,
    supervise::{LONG_JOB, cannot_start},
    terminal::Terminal,
};
use api::Api;
use reqwest::Url;
use sent::Sent;
use std::time::{Duration, Instant};
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::watch,
};
use weir_engine::{Console, Error, Status};
use weir_ql::{Diagnostic, parse_type};
use weir_server::{Column, Format, Job, LogKind, Printed, PrintedKind, Progress, Request};
use weir_spec::Type;

const POLL: Duration = Duration::from_millis(250);
/// How long Ctrl-C waits for the server, unless it is pressed again.
const GRACE: Duration = Duration::from_secs(10);

struct Client<'a> {
    api: Api,
    terminal: &'a Terminal,
    is_stopped: watch::Receiver<bool>,
}

pub fn run(server: &Url, source: &Source, terminal: &Terminal, shows_stats: bool) -> Result<(), Error> {
    let (started, name) = (Instant::now(), weir_storage::unique_name());
    // Signals are heard on another thread, since this one may be waiting for the reader of its output.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
    runtime.map_err(cannot_start)?.block_on(async {
        let (api, sent) = (Api::new(server)?, Sent::find(source, &name)?);
        let client = Client { api, terminal, is_stopped: listen_for_signals().map_err(cannot_start)? };
        let request = Request {
            script: source.text.clone(),
            params: source.arguments.params.values().clone(),
            settings: source
                .arguments
                .settings
                .iter()
                .map(|(name, value)| (name.to_lowercase(), value.clone()))
                .collect(),
            sent: sent.as_ref().map(|sent| sent.folder.clone()),
        };
        let job = match client.submit(&request, sent.as_ref(), &name).await {
            // If it is lost sight of, it still needs what was sent.
            Ok(job) => Ok(client.follow(&job.id).await?),
            Err(error) => Err(error),
        };
        if let Some(sent) = sent {
            // Only the job's outcome matters now.
            let _ = client.api.delete_folder(&sent.folder).await;
        }
        let job = job?;
        client.conclude(&job).await?;
        if shows_stats {
            anstream::eprintln!("{}", stats::of_job(&job, started.elapsed()));
        }
        Ok(())
    })
}

fn interrupted(note: Option<&str>) -> Error {
    let notes = note.into_iter().map(String::from).collect();
    Error::new(Status::Interrupted, Diagnostic { notes, ..Diagnostic::new("interrupted") })
}

fn listen_for_signals() -> std::io::Result<watch::Receiver<bool>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let (stop, is_stopped) = watch::channel(false);
    tokio::spawn(async move {
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
        stop.send_replace(true);
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {}, () = tokio::time::sleep(GRACE) => {} }
        let error = interrupted(Some("the job may still be running on the server"));
        std::process::exit(report(Err(error), &Source::default()).into());
    });
    Ok(is_stopped)
}

impl Client<'_> {
    /// Gives nothing once there has been a signal.
    async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut is_stopped = self.is_stopped.clone();
        tokio::select! {
            biased;
            _ = is_stopped.wait_for(|&is_stopped| is_stopped) => None,
            done = work => Some(done),
        }
    }

    async fn submit(&self, request: &Request, sent: Option<&Sent>, key: &str) -> Result<Job, Error> {
        if let Some(sent) = sent {
            self.unless_stopped(sent.upload(&self.api)).await.ok_or_else(|| interrupted(None))??;
        }
        // This is not cut short, since only its answer says which job to cancel.
        self.api.submit(request, key).await
    }

    /// Shows the job's progress and log until it has ended.
    async fn follow(&self, id: &str) -> Result<Job, Error> {
        let mut lines_shown = 0;
        let job = match self.unless_stopped(self.watch(id, &mut lines_shown)).await {
            Some(job) => job,
            None => match self.api.cancel(id).await {
                Ok(()) => self.watch(id, &mut lines_shown).await,
                Err(error) => Err(error),
            },
        };
        self.terminal.hide_progress();
        job.map_err(|mut error| {
            error.diagnostic.notes.push(format!("the job {id} may still be running on the server"));
            error
        })
    }

    async fn watch(&self, id: &str, lines_shown: &mut usize) -> Result<Job, Error> {
        let started = Instant::now();
        loop {
            let job = self.api.job(id, POLL).await?;
            for line in job.output.log.iter().skip(*lines_shown) {
                match line.kind {
                    LogKind::Note => self.terminal.note(&line.text),
                    LogKind::Warning => self.terminal.warn(&line.text),
                    LogKind::Udf => self.terminal.log(&line.text),
                }
                *lines_shown += 1;
            }
            if job.state.has_ended() {
                return Ok(job);
            }
            if started.elapsed() > LONG_JOB {
                let Progress { done, total, compiling } = job.summary.progress.unwrap_or_default();
                self.terminal.show_progress(done, total, compiling);
            }
        }
    }

    /// Prints the results of a job that has ended, and gives its error.
    async fn conclude(&self, job: &Job) -> Result<(), Error> {
        let print_all = async {
            for result in &job.output.results {
                self.print(&job.id, result).await?;
            }
            Ok::<_, Error>(())
        };
        let printed = self.unless_stopped(print_all).await;
        let Some(problem) = job.summary.error.clone() else {
            return printed.unwrap_or_else(|| Err(interrupted(Some("the job had already succeeded"))));
        };
        Err(Error::new(job.summary.exit_status.map_or(Status::Failed, Status::of_exit_code), problem.into()))
    }

    async fn print(&self, id: &str, result: &Printed) -> Result<(), Error> {
        let format = self.terminal.format();
        let has_types = format == Format::Cells && result.kind == PrintedKind::Rows;
        // Types only align the columns.
        let typed = |column: &Column| (column.name.clone(), parse_type(&column.ty).map_or(Type::String, |(ty, _)| ty));
        self.terminal
            .begin(&result.columns.iter().map(typed).filter(|_| has_types).collect::<Vec<_>>())
            .map_err(Error::printing)?;
        self.api
            .result((id, result.number), format, |bytes| self.terminal.print(bytes).map_err(Error::printing))
            .await?;
        self.terminal.end().map_err(Error::printing)
    }
}
