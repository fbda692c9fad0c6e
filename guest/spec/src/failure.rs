//! What a kernel reports when it cannot go on.

use serde::{Deserialize, Serialize};

/// A cause and, where there is one, what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub message: String,
    pub hint: Option<String>,
    /// The input's column whose inferred type a value did not fit.
    pub misfit: Option<usize>,
    /// Whether trying the rows again would show which is at fault. After a function has crashed, it would not.
    pub repeatable: bool,
}

impl Fault {
    pub fn new(message: impl Into<String>) -> Fault {
        Fault { message: message.into(), hint: None, misfit: None, repeatable: true }
    }

    pub fn hint(self, hint: impl Into<String>) -> Fault {
        Fault { hint: Some(hint.into()), ..self }
    }
}

/// A fault that ended one pipeline of a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub fault: Fault,
    /// Lines between the start of the split and the record at fault.
    pub line: Option<u64>,
}

/// Data as a message may show it: short, and with no control characters.
pub fn excerpt(data: &[u8]) -> String {
    const MOST: usize = 100;
    let text = String::from_utf8_lossy(&data[..data.len().min(MOST * 4 + 1)]);
    let mut shown = String::new();
    for (count, c) in text.chars().enumerate() {
        match c {
            _ if count == MOST => return shown + "…",
            c if c.is_control() => shown.extend(c.escape_debug()),
            c => shown.push(c),
        }
    }
    shown
}
