//! What one instance of a function has used, and why it was stopped.

use super::{Limits, bindings::weir::udf::host};
use bytesize::ByteSize;
use std::{fmt, time::Duration};
use wasmtime::{ResourceLimiter, Trap, WasmBacktrace};
use weir_spec::{Fault, printable};

/// Each memory reserves gigabytes of addresses, however small it is.
const MOST_MEMORIES: usize = 8;
const MOST_TABLES: usize = 100;
const MOST_INSTANCES: usize = 100;
pub const MOST_HANDLES: usize = 10_000;
/// Of a panic's or an error's text.
const LONGEST_MESSAGE: usize = 2000;

/// Wasmtime tells these apart only by their text.
const UNTYPED_LIMITS: [(&str, Stop); 5] = [
    ("fuel allocated for hostcalls", Stop::Output),
    ("memory count too high", Stop::Count("memories", MOST_MEMORIES)),
    ("table count too high", Stop::Count("tables", MOST_TABLES)),
    ("instance count too high", Stop::Count("module instances", MOST_INSTANCES)),
    ("handle limit exceeded", Stop::Count("handles", MOST_HANDLES)),
];

pub struct Guard {
    pub limits: Limits,
    /// A reading of `thread_time`. A call stays on one thread and has no way to block, so all of its time shows there.
    pub deadline: Duration,
    memory: u64,
    logged: u64,
    /// Printable lines that have not been passed on.
    log: Vec<String>,
    /// What has been printed since the last line ended.
    open_line: Vec<u8>,
    /// Stands in for random bytes, and is the same in every instance.
    pub noise: blake3::OutputReader,
}

#[derive(Clone, Debug)]
pub enum Stop {
    Interrupted,
    Time,
    Memory,
    Stack,
    Output,
    Log,
    /// More of something than the most that is allowed, which no setting raises.
    Count(&'static str, usize),
    /// The function gave an error, and can go on.
    Refused(String),
    Panicked(String),
    Crashed(String),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

impl std::error::Error for Stop {}

impl Guard {
    pub fn new(limits: Limits) -> Guard {
        let noise = blake3::Hasher::new().finalize_xof();
        Guard { limits, deadline: Duration::ZERO, memory: 0, logged: 0, log: Vec::new(), open_line: Vec::new(), noise }
    }

    /// Takes bytes for standard output or standard error, which may end anywhere in a line.
    pub fn print(&mut self, bytes: &[u8]) -> wasmtime::Result<()> {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            if self.logged + (self.open_line.len() + piece.len()) as u64 > self.limits.log {
                return Err(Stop::Log.into());
            }
            self.open_line.extend(piece);
            if self.open_line.pop_if(|byte| *byte == b'\n').is_some() {
                self.end_line()?;
            }
        }
        Ok(())
    }

    fn end_line(&mut self) -> wasmtime::Result<()> {
        let line = std::mem::take(&mut self.open_line);
        host::Host::log(self, String::from_utf8_lossy(&line).into())
    }

    pub fn take_log(&mut self) -> Vec<String> {
        if !self.open_line.is_empty() {
            // The call is over. A line that passes the limit is left out, and stops the next one that logs.
            let _ = self.end_line();
        }
        std::mem::take(&mut self.log)
    }

    /// Growth past a maximum that the component itself declares just fails, and so takes nothing.
    fn grow(&mut self, current: usize, desired: usize, maximum: Option<usize>, unit: usize) -> wasmtime::Result<bool> {
        let total = self.memory.saturating_add((desired - current).saturating_mul(unit) as u64);
        if total > self.limits.memory {
            return Err(Stop::Memory.into());
        }
        let fits = maximum.is_none_or(|maximum| desired <= maximum);
        if fits {
            self.memory = total;
        }
        Ok(fits)
    }

    fn count_log(&mut self, bytes: usize) -> Result<(), Stop> {
        self.logged += bytes as u64;
        if self.logged > self.limits.log { Err(Stop::Log) } else { Ok(()) }
    }
}

/// Wasmtime's own limiter caps each memory and table alone, and a component may have many.
impl ResourceLimiter for Guard {
    fn memory_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        self.grow(current, desired, maximum, 1)
    }

    fn table_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> wasmtime::Result<bool> {
        self.grow(current, desired, maximum, size_of::<usize>())
    }

    fn instances(&self) -> usize {
        MOST_INSTANCES
    }

    fn tables(&self) -> usize {
        MOST_TABLES
    }

    fn memories(&self) -> usize {
        MOST_MEMORIES
    }
}

impl host::Host for Guard {
    /// Counts what the host will hold: each line's own room, even if it is empty, and its text once escaped.
    fn log(&mut self, text: String) -> wasmtime::Result<()> {
        for line in text.split('\n') {
            // Before escaping too, so that no time is spent on a line that cannot fit.
            self.count_log(size_of::<String>() + line.len())?;
            let shown = printable(line);
            self.count_log(shown.len() - line.len())?;
            self.log.push(shown);
        }
        Ok(())
    }

    fn abort(&mut self, reason: String) -> wasmtime::Result<()> {
        Err(Stop::Panicked(Stop::shorten(&reason)).into())
    }
}

impl From<wasmtime::Error> for Stop {
    fn from(error: wasmtime::Error) -> Stop {
        let cause = error.root_cause().to_string();
        let limit = UNTYPED_LIMITS.into_iter().find_map(|(text, stop)| cause.contains(text).then_some(stop));
        match (error.downcast_ref::<Stop>().cloned().or(limit), error.downcast_ref()) {
            (Some(stop), _) => stop,
            (_, Some(Trap::StackOverflow)) => Stop::Stack,
            _ => {
                let frames = error.downcast_ref::<WasmBacktrace>().map_or(&[][..], WasmBacktrace::frames);
                let names = frames.iter().filter_map(|frame| frame.func_name()).take(4);
                let trace: String =
                    names.map(|name| format!("\n    in {:#}", rustc_demangle::demangle(name))).collect();
                Stop::Crashed(Stop::shorten(&(cause.replace("wasm trap: ", "") + &trace)))
            }
        }
    }
}

impl Stop {
    pub fn shorten(text: &str) -> String {
        text[..text.floor_char_boundary(LONGEST_MESSAGE)].lines().map(printable).collect::<Vec<_>>().join("\n")
    }

    pub fn explain(&self, subject: &str, limits: Limits) -> Fault {
        let exceeded = |what: &str, setting: &str, limit: String| {
            Fault::new(format!("{subject} {what} than its limit of {limit}"))
                .hint(format!("if it should, raise `{setting}`"))
        };
        let size = |bytes| ByteSize(bytes).to_string();
        let fault = match self {
            Stop::Interrupted => Fault::new(format!("{subject} was interrupted")),
            Stop::Time => exceeded("ran longer", "udf_timeout", humantime::format_duration(limits.timeout).to_string()),
            Stop::Memory => exceeded("needs more memory", "udf_memory", size(limits.memory)),
            Stop::Stack => exceeded("needs a deeper stack", "udf_stack", size(limits.stack)),
            Stop::Output => exceeded("gave more at once", "udf_output", size(limits.output)),
            Stop::Log => exceeded("logged more", "udf_log", size(limits.log)),
            Stop::Count(things, most) => Fault::new(format!("{subject} needs more {things} than its limit of {most}")),
            Stop::Refused(message) => return Fault::new(format!("{subject} failed: {message}")),
            Stop::Panicked(message) => Fault::new(format!("{subject} panicked: {message}")),
            Stop::Crashed(cause) => Fault::new(format!("{subject} crashed: {cause}")),
        };
        Fault { repeatable: false, ..fault }
    }

    pub fn explain_briefly(&self, subject: &str, limits: Limits) -> String {
        let Fault { message, hint, .. } = self.explain(subject, limits);
        hint.map_or_else(|| message.clone(), |hint| format!("{message}; {hint}"))
    }
}
