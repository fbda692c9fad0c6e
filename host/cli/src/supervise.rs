//! Watches a run from the main thread: draws its progress, and stops it on Ctrl-C.

use crate::terminal::Terminal;
use std::{
    thread,
    time::{Duration, Instant},
};
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::oneshot,
};
use weir_engine::{Control, Error, Status};
use weir_ql::Diagnostic;

pub const TICK: Duration = Duration::from_millis(100);
/// A job that ends sooner shows no bar.
pub const LONG_JOB: Duration = Duration::from_millis(500);
/// How long a stopped run may take to clean up after itself.
pub const GRACE: Duration = Duration::from_millis(500);

pub fn cannot_start(error: std::io::Error) -> Error {
    Error::new(Status::Failed, Diagnostic::new(format!("cannot start: {error}")))
}

/// A run that waits on a pipe cannot notice that it was stopped. Then its files are removed from here, `report` gives the
/// exit status, and the process ends.
pub fn run(
    control: &Control,
    terminal: &Terminal,
    work: impl FnOnce() -> Result<(), Error> + Send,
    report: impl FnOnce(Error) -> u8,
) -> Result<(), Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(cannot_start)?;
    let _entered = runtime.enter();
    let listen = |kind| signal(kind).map_err(cannot_start);
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    // While this is caught, a write past `ulimit -f` fails instead of ending the process.
    let _file_too_large = listen(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?;

    thread::scope(|scope| {
        let (finished, mut outcome) = oneshot::channel();
        let worker = thread::Builder::new().stack_size(weir_sandbox::THREAD_STACK);
        worker.spawn_scoped(scope, || finished.send(work()).is_ok()).map_err(cannot_start)?;
        let (started, mut stopped) = (Instant::now(), None);
        let result = runtime.block_on(async {
            loop {
                tokio::select! {
                    result = &mut outcome => return result.unwrap_or_else(|_| Err(Error::new(Status::Failed, Diagnostic::new("the run crashed")))),
                    _ = interrupt.recv() => control.interrupt(),
                    _ = terminate.recv() => control.interrupt(),
                    () = tokio::time::sleep(TICK) => {}
                }
                match control.check() {
                    Err(error) if stopped.get_or_insert_with(Instant::now).elapsed() > GRACE => {
                        weir_storage::discard_all_staged();
                        terminal.hide_progress();
                        std::process::exit(report(error).into());
                    }
                    Ok(()) if started.elapsed() > LONG_JOB => {
                        let (done, total) = control.progress();
                        terminal.show_progress(done, total, control.loading());
                    }
                    _ => {}
                }
            }
        });
        terminal.hide_progress();
        result
    })
}
