//! A statement that does something, with all that the declarations before it have settled.

use super::{Input, Output, OutputFile, Params, Place, Udfs};
use crate::{
    Span,
    settings::Settings,
    syntax::ast::{self, Word},
    table::TableCommand,
};
use std::sync::Arc;
use weir_spec::{Declared, Zone};

pub struct Step {
    /// The statement's first word.
    pub span: Span,
    pub action: Action,
    /// What it reads, and then what it joins to that. A query that needs no rows has none.
    pub inputs: Vec<Option<Arc<Input>>>,
    pub outputs: Vec<Output>,
    /// Where the bad rows of some of the inputs go.
    pub rejects: Vec<(usize, Output)>,
    pub settings: Settings,
}

pub enum Action {
    Query(Query),
    Describe(Context),
    SaveLayout(Vec<Declared>),
    Table(TableCommand, Context),
}

pub struct Query {
    pub(crate) syntax: Box<ast::Query>,
    pub context: Context,
    /// For each input after the first, its join and its context.
    pub(crate) joined: Vec<(Span, Context)>,
}

/// What names mean in a statement, besides its input's columns.
#[derive(Clone, Default)]
pub struct Context {
    pub(crate) computed: Vec<Arc<(Word, ast::Expr)>>,
    pub params: Params,
    pub(crate) udfs: Udfs,
}

impl Context {
    /// The functions that the script has brought in.
    pub fn udf_names(&self) -> impl Iterator<Item = &str> {
        self.udfs.names()
    }

    /// What `AddPath` has added.
    pub fn paths(&self) -> &[String] {
        self.udfs.paths()
    }

    /// That of the times in expressions and results.
    pub fn zone(&self) -> &Zone {
        &self.params.clock.zone
    }

    pub(super) fn without_columns(&self) -> Context {
        Context { computed: Vec::new(), params: self.params.clone(), udfs: self.udfs.clone() }
    }
}

impl Step {
    pub fn all_inputs(&self) -> impl Iterator<Item = &Input> {
        self.inputs.iter().flatten().map(|input| &**input)
    }

    pub fn all_outputs(&self) -> impl Iterator<Item = &Output> {
        self.outputs.iter().chain(self.rejects.iter().map(|(_, output)| output))
    }

    /// All the files that it writes.
    pub fn files(&self) -> impl Iterator<Item = &OutputFile> {
        self.all_outputs().filter_map(Output::file)
    }

    /// Whether it reads a table or changes one.
    pub fn uses_table(&self) -> bool {
        self.all_inputs().any(|input| input.table.is_some()) || self.changed_table().is_some()
    }

    /// The table that it changes.
    pub fn changed_table(&self) -> Option<&Word> {
        match (&self.action, self.outputs.first().map(|output| &output.place)) {
            (Action::Table(command, _), _) => command.table().filter(|_| !command.only_shows()),
            (_, Some(Place::Table { insert, .. })) => Some(&insert.table),
            _ => None,
        }
    }
}
