//! Why a run ended early.

use weir_ql::{Diagnostic, Span};
use weir_spec::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The data, the storage or a limit stopped the job.
    Failed,
    /// The script is wrong, or names a file that is missing or unfit.
    Wrong,
    Interrupted,
    /// Whoever read standard output has seen enough.
    ClosedPipe,
}

impl Status {
    pub const fn exit_code(self) -> u8 {
        match self {
            Status::ClosedPipe => 0,
            Status::Failed => 1,
            Status::Wrong => 2,
            Status::Interrupted => 130,
        }
    }

    /// For a run that has failed.
    pub fn of_exit_code(code: u8) -> Status {
        [Status::Wrong, Status::Interrupted].into_iter().find(|it| it.exit_code() == code).unwrap_or(Status::Failed)
    }
}

#[derive(Debug)]
pub struct Error {
    pub status: Status,
    pub diagnostic: Box<Diagnostic>,
    /// Which of a job's statements failed.
    pub(crate) statement: Option<usize>,
    /// A value did not fit what was inferred of its column, and which input it was in.
    pub(crate) misfit: bool,
    pub(crate) input: usize,
    /// The right side of a join did not fit in memory.
    pub(crate) overfull: bool,
    /// Storage failed, so another try, or another machine, may not.
    pub may_pass: bool,
}

impl Error {
    pub fn new(status: Status, diagnostic: Diagnostic) -> Error {
        Error {
            status,
            diagnostic: Box::new(diagnostic),
            statement: None,
            misfit: false,
            input: 0,
            overfull: false,
            may_pass: false,
        }
    }

    pub(crate) fn failed(message: impl Into<String>) -> Error {
        Error::new(Status::Failed, Diagnostic::new(message))
    }

    /// A fault in the data, at a place such as `flows.csv:12`.
    pub(crate) fn in_data(place: &str, fault: Fault) -> Error {
        let misfit = fault.misfit;
        let message = if place.is_empty() { fault.message } else { format!("{place}: {}", fault.message) };
        Error { misfit, ..Error::new(Status::Failed, Diagnostic::new(message).maybe_hint(fault.hint)) }
    }

    pub(crate) fn reading(name: &str, error: &std::io::Error) -> Error {
        Error { may_pass: true, ..Error::failed(format!("cannot read {name}: {}", weir_storage::cause(error))) }
    }

    pub(crate) fn writing(name: impl std::fmt::Display, error: &std::io::Error) -> Error {
        Error { may_pass: true, ..Error::failed(format!("cannot write {name}: {}", weir_storage::cause(error))) }
    }

    /// For a place that the script names, and that cannot be looked at. That is the script's fault, or else a store's.
    pub(crate) fn looking(error: &std::io::Error, diagnostic: Diagnostic) -> Error {
        let may_pass = weir_storage::is_outage(error);
        Error { may_pass, ..Error::new(if may_pass { Status::Failed } else { Status::Wrong }, diagnostic) }
    }

    pub fn printing(error: std::io::Error) -> Error {
        let status = if error.kind() == std::io::ErrorKind::BrokenPipe { Status::ClosedPipe } else { Status::Failed };
        Error { status, ..Error::writing("the result", &error) }
    }

    pub(crate) fn at(mut self, span: Span) -> Error {
        self.diagnostic.span.get_or_insert(span);
        self
    }

    pub(crate) fn hint(mut self, hint: impl Into<String>) -> Error {
        self.diagnostic.hint = Some(hint.into());
        self
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error::new(Status::Wrong, diagnostic)
    }
}

impl From<weir_catalog::Error> for Error {
    fn from(error: weir_catalog::Error) -> Error {
        let status = if error.is_scripts_fault() { Status::Wrong } else { Status::Failed };
        let may_pass = matches!(error, weir_catalog::Error::Io { .. });
        Error { may_pass, ..Error::new(status, Diagnostic::new(error.to_string())) }
    }
}

impl From<weir_sandbox::Error> for Error {
    fn from(error: weir_sandbox::Error) -> Error {
        match error {
            weir_sandbox::Error::Refused(fault) => Error::in_data("", fault),
            weir_sandbox::Error::Interrupted => Error::new(Status::Interrupted, Diagnostic::new(error.to_string())),
            weir_sandbox::Error::OutOfMemory => {
                Error::failed(error.to_string()).hint("one group, or one row, is too large")
            }
            weir_sandbox::Error::Failed(_) => Error::failed(error.to_string()),
        }
    }
}
