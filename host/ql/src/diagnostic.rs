//! Errors that point at a place in the script.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use weir_spec::{Fault, fold_case};

/// Byte offsets in the script.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    pub fn of(self, text: &str) -> &str {
        &text[self.start..self.end]
    }

    pub fn line(self, text: &str) -> usize {
        text[..self.start].matches('\n').count() + 1
    }

    pub fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(message).at(self)
    }
}

#[derive(Clone, Debug)]
pub struct Located<T> {
    pub value: T,
    pub span: Span,
}

/// The same words mean the same, wherever they stand.
impl<T: PartialEq> PartialEq for Located<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub message: String,
    pub span: Option<Span>,
    pub hint: Option<String>,
    pub notes: Vec<String>,
    /// It is about a column or a field that is not known, which the rest of the input may yet have.
    pub is_unknown_name: bool,
}

impl Diagnostic {
    pub fn new(message: impl Into<String>) -> Diagnostic {
        Diagnostic { message: message.into(), span: None, hint: None, notes: Vec::new(), is_unknown_name: false }
    }

    /// Gives it a place, unless it has one.
    pub fn at(self, span: Span) -> Diagnostic {
        Diagnostic { span: self.span.or(Some(span)), ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Diagnostic {
        Diagnostic { hint: Some(hint.into()), ..self }
    }

    pub fn maybe_hint(self, hint: Option<String>) -> Diagnostic {
        Diagnostic { hint: hint.or(self.hint), ..self }
    }

    /// With ANSI colours, for a stream that strips them where they do not belong.
    pub fn render(&self, script_name: &str, script: &str) -> String {
        // Names from the data, and of files, are quoted in all of these.
        let shown = |text: &String| text.split('\n').map(weir_spec::printable).collect::<Vec<_>>().join("\n");
        let mut group = Group::with_title(Level::ERROR.primary_title(shown(&self.message)));
        if let Some(span) = self.span.filter(|span| script.get(span.start..span.end).is_some() && !script.is_empty()) {
            let annotation = AnnotationKind::Primary.span(span.start..span.end);
            group = group.element(Snippet::source(script).path(script_name).annotation(annotation));
        }
        group = group.elements(self.hint.iter().map(|hint| Level::HELP.with_name("hint").message(shown(hint))));
        group = group.elements(self.notes.iter().map(|note| Level::NOTE.message(shown(note))));
        Renderer::styled().render(&[group])
    }
}

impl From<Fault> for Diagnostic {
    fn from(fault: Fault) -> Diagnostic {
        Diagnostic::new(fault.message).maybe_hint(fault.hint)
    }
}

/// The known name that `wrong` is a slip of the finger from.
fn nearest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong: String = fold_case(wrong).chars().take(100).collect();
    let most_slips = match wrong.chars().count() {
        ..2 => 0,
        2..6 => 1,
        _ => 2,
    };
    let slips = known.into_iter().map(|name| (strsim::damerau_levenshtein(&wrong, &fold_case(name)), name));
    slips.filter(|&(slips, _)| slips <= most_slips).min_by_key(|&(slips, _)| slips).map(|(_, name)| name)
}

pub fn did_you_mean<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(wrong, known).map(|name| format!("did you mean `{name}`?"))
}

/// A hint that names the nearest of the `known` names or, if none is near, the first few.
pub fn suggest<'a>(wrong: &str, kind: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    const LISTED: usize = 20;
    let known: Vec<_> = known.into_iter().collect();
    let more = if known.len() > LISTED { ", …" } else { "" };
    let list = || format!("the {kind} are: {}{more}", known[..known.len().min(LISTED)].join(", "));
    did_you_mean(wrong, known.iter().copied()).or_else(|| (!known.is_empty()).then(list))
}

/// `1 file`, `2 files`.
pub fn counted(count: impl std::fmt::Display, noun: &str) -> String {
    format!("{count} {noun}{}", if count.to_string() == "1" { "" } else { "s" })
}
