//! The child process that does one task for one tenant. It sees only that tenant's space.

mod export;
mod kept;
mod messages;
mod reporter;
mod scripts;

pub use export::Page;
pub use messages::{Kept, Order, Report, Task};
pub use scripts::{Columns, Tables};

use crate::{Problem, job::FAILED, usage::Sample};
use rustix::process::{Resource, Signal, getpid, kill_process_group};
use scripts::Scripts;
use std::{
    io,
    process::ExitCode,
    sync::{
        Arc, LazyLock, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};
use weir_engine::{Control, Error, Status};
use weir_ql::Diagnostic;
use weir_sandbox::{THREAD_STACK, process::lower_limit};

/// Set once the engine has started.
static CONTROL: OnceLock<Control> = OnceLock::new();
/// Set when one file alone is as large as the disk quota. The write then fails, and the run cleans up as usual.
static WROTE_TOO_MUCH: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// All that a worker's process does.
pub fn work_from_standard_input() -> ExitCode {
    let Ok(order) = take_order() else { return ExitCode::FAILURE };
    let work = move || end(&order, work(&order));
    // The thread ends the process, unless it panics.
    let _ = thread::Builder::new().stack_size(THREAD_STACK).spawn(work).map(thread::JoinHandle::join);
    ExitCode::FAILURE
}

fn take_order() -> io::Result<Order> {
    // If the server dies while it has this process paused, that must wake to see the end of its input.
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(Signal::CONT))?;
    // The server comes first when the machine runs out of memory.
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    let order = serde_json::from_str(&io::stdin().lines().next().unwrap_or(Ok(String::new()))?)?;
    signal_hook::flag::register(Signal::XFSZ.as_raw(), WROTE_TOO_MUCH.clone())?;
    thread::Builder::new().spawn(stop_when_told).map(|_| order)
}

/// The input ends only when the server dies.
fn stop_when_told() {
    let mut lines = io::stdin().lines();
    if let (Some(_), Some(control)) = (lines.next(), CONTROL.get()) {
        control.interrupt();
        lines.next();
    }
    weir_storage::discard_all_staged();
    let _ = kill_process_group(getpid(), Signal::KILL);
}

fn work(order: &Order) -> Result<(), Error> {
    match &order.task {
        Task::Run(request, results) => Scripts::start(order)?.run(request, results),
        Task::Check(request) => Scripts::start(order)?.check(request),
        Task::Screen(request) => Scripts::start(order)?.screen(request),
        Task::Describe(request) => answer(&Scripts::start(order)?.describe(request)?),
        Task::ListTables => answer(&Scripts::start(order)?.tables()?),
        Task::Export(kept, format) => limit(order).and_then(|()| export::whole(kept, *format)),
        Task::Page { of, offset, limit: rows } => {
            limit(order).and_then(|()| answer(&export::page(of, *offset, *rows)?))
        }
    }
}

fn answer(value: &impl serde::Serialize) -> Result<(), Error> {
    export::print(&serde_json::to_vec(value).expect("an answer is plain data"))
}

/// The server holds a worker to its quotas more closely. These bounds hold even while it is not looking.
fn limit(order: &Order) -> Result<(), Error> {
    // The system counts a thread's whole stack, and memory that was asked for but never touched.
    let data = 2 * order.most_memory + (2 * order.quotas.threads as u64 + 8) * THREAD_STACK as u64;
    // The bound on a file's size would hold in a mount too, where the quota does not.
    let writes_elsewhere = order.mounts.iter().any(|mount| mount.is_folder() && !mount.read_only);
    let file = (!writes_elsewhere).then_some((Resource::Fsize, order.quotas.disk));
    for (resource, most) in [(Resource::Data, data), (Resource::Core, 0)].into_iter().chain(file) {
        lower_limit(resource, most).map_err(|error| cannot("start", &error))?;
    }
    Ok(())
}

fn cannot(what: &str, error: &io::Error) -> Error {
    Error::new(Status::Failed, Diagnostic::new(format!("cannot {what}: {}", weir_storage::cause(error))))
}

fn end(order: &Order, result: Result<(), Error>) -> ! {
    let exit_status = match result.as_ref().map_err(|error| error.status) {
        Ok(()) => 0,
        // Its reader has not had the whole answer.
        Err(Status::ClosedPipe) => FAILED,
        Err(status) => status.exit_code(),
    };
    let script = match &order.task {
        Task::Run(request, _) | Task::Check(request) | Task::Screen(request) => &request.script[..],
        _ => "",
    };
    let may_pass = result.as_ref().is_err_and(|error| error.may_pass);
    let error = result.err().map(|error| match Problem::of(*error.diagnostic, script) {
        Problem { notes, span, .. } if WROTE_TOO_MUCH.load(Ordering::SeqCst) => {
            Problem { notes, span, ..Problem::disk_full(order.quotas.disk) }
        }
        problem => problem,
    });
    Report::Ended { exit_status, error, may_pass, used: Sample::of_this_process() }.send();
    std::process::exit(0)
}
