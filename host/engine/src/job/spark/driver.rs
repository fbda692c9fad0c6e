//! Starts `driver.py` through `spark-submit`, and gives it commands.

#![expect(clippy::disallowed_methods, reason = "its files are its own, and a tenant has no Spark")]

use super::{Spark, executor::COMPLAINT, frames};
use crate::{Control, Error, Result, Status};
use rustix::process::{Pid, Signal, kill_process};
use serde::Serialize;
use std::{
    env,
    fs::{self, File, Permissions},
    io::{self, BufWriter, ErrorKind, Read},
    net::Shutdown,
    os::unix::{
        fs::{FileExt, PermissionsExt},
        net::{UnixListener, UnixStream},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::{self, Child, Stdio},
    time::Duration,
};

const PROGRAM: &str = include_str!("driver.py");
/// How often a wait for Spark looks whether the run has been stopped.
const PATIENCE: Duration = Duration::from_millis(50);
const LINES_SHOWN: usize = 12;

/// Each is a method of the driver, which takes any frames that follow as further arguments. Rounds are numbered in the
/// order that they are made.
#[derive(Serialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum Command {
    /// Gives how many tasks can run at once.
    Slots,
    /// Makes a round of tasks from the orders and each task's input.
    Map,
    /// Makes a round from the orders, whose input is what these tasks of these rounds sent to the stage. If there are
    /// second orders, tasks with those deal the input out first.
    Reduce { stage: usize, senders: Vec<(usize, Vec<usize>)>, tasks: usize },
    /// Gives the mail numbered `first..end` of these tasks of a round.
    Fetch { at: usize, tasks: Vec<usize>, first: u32, end: u32 },
    /// Drops all the rounds.
    Forget,
}

/// The application ends when this is dropped, or when this process dies.
pub struct Driver {
    // Before `submitted`, so that it is closed first.
    socket: Socket,
    submitted: Submitted,
}

struct Socket(UnixStream);

struct Submitted {
    process: Child,
    log: File,
    /// Whether it may be too busy to notice that the socket is closed.
    is_busy: bool,
}

fn spark_submit() -> PathBuf {
    env::var_os("SPARK_HOME").map_or("spark-submit".into(), |home| Path::new(&home).join("bin/spark-submit"))
}

fn cannot_start(error: io::Error) -> Error {
    Error::failed(format!("cannot start Spark: {}", weir_storage::cause(&error)))
}

impl Driver {
    pub fn start(spark: &Spark, control: &Control) -> Result<Driver> {
        // Whoever can connect is given the data, so the folder is private.
        let mut folder = tempfile::Builder::new();
        let folder =
            folder.prefix("weir-").permissions(Permissions::from_mode(0o700)).tempdir().map_err(cannot_start)?;
        let (program, address) = (folder.path().join("driver.py"), folder.path().join("socket"));
        let prepare = || {
            fs::write(&program, PROGRAM)?;
            let (listener, log) = (UnixListener::bind(&address)?, tempfile::tempfile()?);
            listener.set_nonblocking(true)?;
            let mut command = process::Command::new(spark_submit());
            command.args(["--master", &spark.master, "--deploy-mode", "client", "--name", "weir"]);
            command.args(spark.conf.iter().flat_map(|(name, value)| ["--conf".into(), format!("{name}={value}")]));
            command.args([&program, &address, &env::current_exe()?]);
            // In a group of its own it does not get the terminal's Ctrl-C, and so is stopped once and in order.
            command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?).process_group(0);
            Ok((listener, log, command))
        };
        let (listener, log, mut command) = prepare().map_err(cannot_start)?;
        let process = command.spawn().map_err(|error| {
            let message = format!("cannot run {}: {}", spark_submit().display(), weir_storage::cause(&error));
            let hint = "install Spark, and set SPARK_HOME or put spark-submit on the PATH";
            Error { status: Status::Wrong, ..Error::failed(message).hint(hint) }
        })?;
        let mut submitted = Submitted { process, log, is_busy: true };
        let socket = loop {
            match listener.accept() {
                Err(error) if error.kind() == ErrorKind::WouldBlock => std::thread::sleep(PATIENCE),
                accepted => break accepted.map_err(cannot_start)?.0,
            }
            control.check()?;
            if submitted.process.try_wait().map_err(cannot_start)?.is_some() {
                return Err(submitted.ended());
            }
        };
        socket.set_nonblocking(false).and_then(|()| socket.set_read_timeout(Some(PATIENCE))).map_err(cannot_start)?;
        Ok(Driver { socket: Socket(socket), submitted })
    }

    pub fn call(&mut self, command: &Command, arguments: &[Vec<u8>], control: &Control) -> Result<Vec<Vec<u8>>> {
        self.submitted.is_busy = true;
        let exchange = || {
            let mut out = BufWriter::new(&self.socket.0);
            frames::write(&mut out, &serde_json::to_vec(command)?)?;
            arguments.iter().try_for_each(|frame| frames::write(&mut out, frame))?;
            frames::end(&mut out)?;
            let mut reply = Patient(&self.socket.0, control);
            std::iter::from_fn(|| frames::read(&mut reply).transpose()).collect::<io::Result<Vec<_>>>()
        };
        let Ok(mut reply) = exchange() else {
            control.check()?;
            return Err(self.submitted.ended());
        };
        self.submitted.is_busy = false;
        match &reply[..] {
            [status, ..] if status == b"done" => Ok(reply.split_off(1)),
            _ => Err(failure(&String::from_utf8_lossy(&reply.pop().unwrap_or_default()))),
        }
    }
}

/// What a task said as it failed for the last time, or else what Spark says, less its stack traces.
fn failure(report: &str) -> Error {
    match report.lines().find_map(|line| line.strip_prefix(COMPLAINT)) {
        Some(complaint) => Error::failed(complaint),
        None => {
            let mut error = Error::failed("Spark gave up the job");
            error.diagnostic.notes.push(without_traces(report).take(LINES_SHOWN).collect::<Vec<_>>().join("\n"));
            error
        }
    }
}

fn without_traces(text: &str) -> impl DoubleEndedIterator<Item = String> {
    let is_telling = |line: &&str| !line.is_empty() && !line.starts_with(['\t', ' ']) && !line.contains(" INFO ");
    text.lines().filter(is_telling).map(weir_spec::printable)
}

impl Submitted {
    /// Why the application is gone, as far as the end of its log tells.
    fn ended(&mut self) -> Error {
        let _ = self.process.wait();
        let len = self.log.metadata().map_or(0, |metadata| metadata.len());
        let mut end = vec![0; len.min(64 << 10) as usize];
        let start = len - end.len() as u64;
        let _ = self.log.read_exact_at(&mut end, start);
        let mut lines: Vec<_> = without_traces(&String::from_utf8_lossy(&end)).rev().take(LINES_SHOWN).collect();
        lines.reverse();
        let mut error = Error::failed("spark-submit ended before the job did");
        error.diagnostic.notes.push(lines.join("\n"));
        error
    }
}

impl Drop for Submitted {
    fn drop(&mut self) {
        if self.is_busy && matches!(self.process.try_wait(), Ok(None)) {
            let _ = kill_process(Pid::from_child(&self.process), Signal::TERM);
        }
        let _ = self.process.wait();
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}

/// Reads until the run is stopped.
struct Patient<'a>(&'a UnixStream, &'a Control);

impl Read for Patient<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(out) {
                Err(error) if error.kind() == ErrorKind::WouldBlock && self.1.check().is_ok() => {}
                outcome => return outcome,
            }
        }
    }
}
