//! What a kernel reports when it cannot go on.

use serde::{Deserialize, Serialize};

/// A cause and, where there is one, what to do about it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub message: String,
    pub hint: Option<String>,
    /// A value did not fit what was inferred of its column, so a survey of the input may mend it.
    pub misfit: bool,
    /// Whether trying the rows again would show which is at fault. After a function has crashed, it would not.
    pub repeatable: bool,
}

impl Fault {
    pub fn new(message: impl Into<String>) -> Fault {
        Fault { message: message.into(), hint: None, misfit: false, repeatable: true }
    }

    pub fn hint(self, hint: impl Into<String>) -> Fault {
        Fault { hint: Some(hint.into()), ..self }
    }
}

/// A fault that ended one pipeline of a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub fault: Fault,
    pub place: Option<RecordPlace>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RecordPlace {
    /// Lines, or protobuf records, between the start of the split and the record.
    pub line: u64,
    /// Where it begins in its file.
    pub offset: u64,
}

/// The text with its control characters spelled out, so that it cannot move a terminal's cursor.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    text.chars().for_each(|c| if c.is_control() { shown.extend(c.escape_debug()) } else { shown.push(c) });
    shown
}

/// Data as a message may show it: short, and printable.
pub fn excerpt(data: &[u8]) -> String {
    const MOST: usize = 100;
    let text = String::from_utf8_lossy(&data[..data.len().min(MOST * 4 + 1)]);
    text.char_indices().nth(MOST).map_or_else(|| printable(&text), |(end, _)| printable(&text[..end]) + "…")
}
