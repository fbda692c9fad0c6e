//! The scan of one input: the fields that it offers, and those that queries have used.

use super::{FileFilter, Schema, pruning};
use std::collections::BTreeSet;
use weir_spec::{Field, Origin, Part, Pipeline, Scan, Source, Tolerance, Type};

/// What is known of one of a query's inputs.
#[derive(Clone, Default)]
pub struct Offer {
    /// `None` if the query names no input.
    pub schema: Option<Schema>,
    /// Whether every task could hold its rows.
    pub is_small: bool,
    pub tolerance: Option<Tolerance>,
}

/// What a query needs of one of its inputs.
pub struct Needs {
    /// The columns that it reads, and those of them that it reads as their type and not as text.
    pub reads: Vec<usize>,
    pub typed: Vec<usize>,
    /// Whether it takes a JSON object with whatever keys it has.
    pub takes_all_keys: bool,
    pub file_filter: Option<FileFilter>,
}

#[derive(Default)]
pub struct ScanPlan {
    pub stage: usize,
    /// The current statement's schema, and what its expressions mean by the stage's columns.
    pub schema: Schema,
    pub offered: Vec<Field>,
    pub is_small: bool,
    tolerance: Option<Tolerance>,
    /// The fields that are decoded, and which of them the current statement uses.
    fields: Vec<Field>,
    used: BTreeSet<usize>,
}

impl ScanPlan {
    pub fn of_stage(stage: usize) -> ScanPlan {
        ScanPlan { stage, ..ScanPlan::default() }
    }

    /// Begins a statement.
    pub fn accept(&mut self, Offer { schema, is_small, tolerance }: Offer) {
        self.offered = schema.as_ref().map(Schema::fields).unwrap_or_default();
        (self.schema, self.is_small, self.tolerance) = (schema.unwrap_or_default(), is_small, tolerance);
        self.used.clear();
    }

    /// Statements that read the same part of a column as the same type share its decoding.
    pub fn field(&mut self, offered: usize, part: Part) -> (usize, Type) {
        // Delimited text keeps a struct's fields by their places, so none can be left out.
        let part = if self.schema.has_keys || !self.schema.messages.0.is_empty() { part } else { Part::Whole };
        let field = &self.offered[offered];
        let field = Field { ty: part.of_type(&field.ty), part, ..field.clone() };
        let known = self.fields.iter().position(|known| known.origin == field.origin && *known == field);
        let at = known.unwrap_or(self.fields.len());
        self.fields.extend((at == self.fields.len()).then_some(field));
        self.used.insert(at);
        (at, self.fields[at].ty.clone())
    }

    /// Where bad rows are tolerated, decodes every column that can hold a bad value, so that which rows are bad depends
    /// on no query.
    pub fn check_all_columns(&mut self) {
        for column in 0..self.schema.columns.len() {
            if self.tolerance.is_some()
                && (self.offered[column].ty != Type::String || !self.schema.messages.0.is_empty())
            {
                self.field(column, Part::Whole);
            }
        }
    }

    /// Of the current statement, whose pipelines these are.
    pub fn needs(&self, pipelines: &[Pipeline]) -> Needs {
        let used = || self.used.iter().map(|&field| &self.fields[field]);
        let column = |field: &Field| if let Origin::Column(column) = field.origin { Some(column) } else { None };
        let is_typed = |field: &&Field| {
            column(field)
                .is_some_and(|at| self.schema.columns[at].declared.ty != Type::String && field.ty != Type::String)
        };
        let has_whole_struct = |field: &Field| field.ty.is_nested() && field.part.holds_whole_struct(&field.ty);
        Needs {
            reads: used().filter_map(column).collect(),
            typed: used().filter(is_typed).filter_map(column).collect(),
            takes_all_keys: used().any(|field| has_whole_struct(field) || matches!(field.origin, Origin::KnownKeys(_))),
            file_filter: pruning::file_filter(pipelines, &self.fields, &self.schema),
        }
    }

    pub fn into_source(self, input: usize) -> Source {
        if self.offered.is_empty() {
            return Source::OneRow;
        }
        Source::Scan(Scan { input, fields: self.fields, messages: self.schema.messages, tolerance: self.tolerance })
    }
}
