//! Starting, bounding and timing weir's own processes.

use rustix::{
    process::{Resource, Rlimit, getrlimit, setrlimit},
    time::{ClockId, clock_gettime},
};
use std::{io, os::unix::process::CommandExt, process::Command, time::Duration};

/// With no environment. On Linux it is this very program, even if its file has been replaced since it started.
pub fn this_program() -> io::Result<Command> {
    let file = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
    let mut command = Command::new(file);
    command.arg0("weir").env_clear();
    Ok(command)
}

/// For good, and for this process's children too. A limit that is lower already stays.
pub fn lower_limit(resource: Resource, most: u64) -> io::Result<()> {
    let most = Some(getrlimit(resource).current.map_or(most, |current| current.min(most)));
    Ok(setrlimit(resource, Rlimit { current: most, maximum: most })?)
}

/// The processor time that this thread has used. It stands still while the process is paused or waits for a core.
pub fn thread_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().expect("a thread's time is not negative")
}
