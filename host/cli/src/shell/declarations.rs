//! The declarations in force. They are kept as text and followed again for each statement, so that the files they name
//! are read afresh. Those that were replaced are dropped, so a long session costs no more than a short one.

use weir_engine::Error;
use weir_ql::{Span, outline::Subject};

#[derive(Clone)]
struct Declaration {
    subject: Subject,
    text: String,
    /// Its place in the entry, while it is the statement being run.
    typed_at: Option<Span>,
}

#[derive(Clone, Default)]
pub struct Declarations(Vec<Declaration>);

impl Declarations {
    pub fn with(&self, subject: &Subject, entry: &str, span: Span) -> Declarations {
        let replaced = self.0.iter().position(|earlier| subject.replaces(&earlier.subject));
        let mut kept = self.without(|earlier| subject.replaces(earlier));
        let place = replaced.filter(|_| subject.is_definition()).unwrap_or(kept.0.len());
        kept.0
            .insert(place, Declaration { subject: subject.clone(), text: span.of(entry).into(), typed_at: Some(span) });
        kept
    }

    pub fn without(&self, is_left_out: impl Fn(&Subject) -> bool) -> Declarations {
        Declarations(self.0.iter().filter(|declaration| !is_left_out(&declaration.subject)).cloned().collect())
    }

    pub fn remove(&mut self, index: usize) {
        self.0.remove(index);
    }

    /// Makes the new declaration an earlier one.
    pub fn settled(mut self) -> Declarations {
        self.0.iter_mut().for_each(|declaration| declaration.typed_at = None);
        self
    }

    pub fn subjects(&self) -> impl Iterator<Item = &Subject> {
        self.0.iter().map(|declaration| &declaration.subject)
    }

    pub fn has_input(&self) -> bool {
        self.subjects().any(|subject| *subject == Subject::Input)
    }

    /// A script that only declares: it does not write the column file of `CreateColumn "f"` again.
    pub fn script(&self) -> Script {
        self.script_by(|declaration| match declaration.subject {
            Subject::Layout { is_saved: true } if declaration.typed_at.is_none() => "CreateColumn",
            _ => &declaration.text,
        })
    }

    /// The script that writes the column file, if the layout has one.
    pub fn saving_script(&self) -> Option<Script> {
        let is_saved = self.subjects().any(|subject| matches!(subject, Subject::Layout { is_saved: true }));
        is_saved.then(|| self.script_by(|declaration| &declaration.text))
    }

    fn script_by(&self, text: fn(&Declaration) -> &str) -> Script {
        self.0.iter().enumerate().fold(Script::default(), |script, (index, declaration)| {
            script.and(text(declaration), declaration.typed_at.map_or(Origin::Earlier(index), Origin::Typed))
        })
    }
}

#[derive(Clone, Copy)]
pub enum Origin {
    /// This part of the entry.
    Typed(Span),
    /// The declaration with this index.
    Earlier(usize),
    /// The shell's own words.
    Shell,
}

/// Statements from several places, joined for the engine.
#[derive(Default)]
pub struct Script {
    pub text: String,
    parts: Vec<(Span, Origin)>,
}

impl Script {
    pub fn and(mut self, statement: &str, origin: Origin) -> Script {
        self.parts.push((Span { start: self.text.len(), end: self.text.len() + statement.len() }, origin));
        self.text.extend([statement, ";"]);
        self
    }

    fn part_at(&self, span: Span) -> Option<(Span, Origin)> {
        self.parts.iter().copied().rfind(|(part, _)| part.start <= span.start)
    }

    /// The earlier declaration that an error points at.
    pub fn culprit(&self, error: &Error) -> Option<usize> {
        if let (_, Origin::Earlier(index)) = self.part_at(error.diagnostic.span?)? { Some(index) } else { None }
    }

    /// Moves an error's place from this script to the entry, in which `statement` is the one being run.
    pub fn relocate(&self, mut error: Error, statement: Span) -> Error {
        let Some(span) = error.diagnostic.span else { return error };
        error.diagnostic.span = Some(match self.part_at(span) {
            Some((part, Origin::Typed(typed))) => {
                Span { start: span.start - part.start + typed.start, end: span.end - part.start + typed.start }
            }
            Some((part, Origin::Earlier(_))) => {
                error.diagnostic.notes.insert(0, format!("this comes from an earlier line: {}", part.of(&self.text)));
                statement
            }
            Some((_, Origin::Shell)) | None => statement,
        });
        error
    }
}
