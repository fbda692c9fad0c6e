//! An error, as clients are told of it.

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use weir_ql::{Diagnostic, Span};

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    pub message: String,
    pub hint: Option<String>,
    pub notes: Vec<String>,
    pub span: Option<Place>,
}

/// A part of the script.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct Place {
    /// In bytes of UTF-8, from 0.
    pub start: usize,
    /// The first byte after it.
    pub end: usize,
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
}

impl Problem {
    pub(crate) fn new(message: impl Into<String>) -> Problem {
        Problem { message: message.into(), ..Problem::default() }
    }

    pub(crate) fn hint(self, hint: &str) -> Problem {
        Problem { hint: Some(hint.into()), ..self }
    }

    pub(crate) fn disk_full(quota: u64) -> Problem {
        Problem::new(format!("this needs more disk than the tenant's quota of {}", ByteSize(quota)))
            .hint("delete files, tables or jobs that are no longer needed")
    }

    pub(crate) fn of(Diagnostic { message, hint, notes, span, .. }: Diagnostic, script: &str) -> Problem {
        let place = |span: Span| {
            script.get(span.start..span.end)?;
            let column = script[..span.start].chars().rev().take_while(|&c| c != '\n').count() + 1;
            Some(Place { start: span.start, end: span.end, line: span.line(script), column })
        };
        Problem { message, hint, notes, span: span.and_then(place) }
    }
}

impl From<Problem> for Diagnostic {
    fn from(Problem { message, hint, notes, span }: Problem) -> Diagnostic {
        let span = span.map(|Place { start, end, .. }| Span { start, end });
        Diagnostic { span, hint, notes, ..Diagnostic::new(message) }
    }
}
