//! The scan of one input: the fields that it offers, and those that the query uses.

use super::{FileFilter, Schema, place_in, pruning};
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

pub struct ScanPlan {
    pub stage: usize,
    pub schema: Schema,
    /// What expressions mean by the stage's columns.
    pub offered: Vec<Field>,
    pub is_small: bool,
    tolerance: Option<Tolerance>,
    /// The fields that are decoded.
    fields: Vec<Field>,
}

impl ScanPlan {
    pub fn new(stage: usize, Offer { schema, is_small, tolerance }: Offer) -> ScanPlan {
        let offered = schema.as_ref().map(Schema::fields).unwrap_or_default();
        ScanPlan { stage, schema: schema.unwrap_or_default(), offered, is_small, tolerance, fields: Vec::new() }
    }

    /// Uses of the same part of a column as the same type share its decoding.
    pub fn field(&mut self, offered: usize, part: Part) -> (usize, Type) {
        // Delimited text keeps a struct's fields by their places, so none can be left out.
        let part = if self.schema.has_keys || !self.schema.messages.0.is_empty() { part } else { Part::Whole };
        let field = &self.offered[offered];
        let field = Field { ty: part.of_type(&field.ty), part, ..field.clone() };
        let at = place_in(&mut self.fields, field);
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

    /// `pipelines` are those of the scan's stage.
    pub fn needs(&self, pipelines: &[Pipeline]) -> Needs {
        let column = |field: &Field| if let Origin::Column(column) = field.origin { Some(column) } else { None };
        let is_typed = |field: &&Field| {
            column(field)
                .is_some_and(|at| self.schema.columns[at].declared.ty != Type::String && field.ty != Type::String)
        };
        let has_whole_struct = |field: &Field| field.ty.is_nested() && field.part.holds_whole_struct(&field.ty);
        Needs {
            reads: self.fields.iter().filter_map(column).collect(),
            typed: self.fields.iter().filter(is_typed).filter_map(column).collect(),
            takes_all_keys: self
                .fields
                .iter()
                .any(|field| has_whole_struct(field) || matches!(field.origin, Origin::KnownKeys(_))),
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
