//! Queries to job specs.
//!
//! A query is bound against a [`Relation`]: named expressions over the rows of some stage. Filtering and computing only
//! rewrite those expressions, so they cost nothing until a sink needs them. Grouping and sorting end a pipeline and
//! begin a stage.

mod aggregate;
mod bind;
mod calls;
mod inferred;
mod nested;
mod output;
mod projection;
mod pruning;
mod query;
mod relation;
mod schema;
mod times;
mod udf;

pub(crate) use calls::is_built_in;

pub use calls::function_names;
pub use pruning::FileFilter;
pub use schema::{Schema, SchemaColumn};

use crate::{
    Result,
    script::{Context, Output, Query},
    syntax::ast,
};
use bind::Binder;
use relation::Relation;
use std::collections::BTreeSet;
use weir_spec::{
    Declared, Expr, Field, Job, Op, Origin, Part, Pipeline, Scan, Sink, Source, Spelling, Stage, Target, Tolerance,
    Type,
};

/// What a query gives, and what it needs of its input.
pub struct Planned {
    pub columns: Vec<(String, Type)>,
    /// The columns that it reads, and those of them that it reads as their type and not as text.
    pub reads: Vec<usize>,
    pub typed: Vec<usize>,
    /// Whether it takes a JSON object with whatever keys it has.
    pub takes_all_keys: bool,
    /// Whether its rows come while the input is still being read.
    pub streams: bool,
    pub file_filter: Option<FileFilter>,
}

/// Builds one job from all the queries that share a scan.
pub struct Planner<'a> {
    script: &'a str,
    has_input: bool,
    stages: Vec<Stage>,
    /// The fields that the scan decodes.
    fields: Vec<Field>,
    statements: usize,
    /// The current statement's input, what its expressions mean by the scan's columns, and the fields that it has used.
    schema: Schema,
    offered: Vec<Field>,
    used: BTreeSet<usize>,
    bindings: udf::Bindings,
}

impl<'a> Planner<'a> {
    pub fn new(script: &'a str, has_input: bool) -> Planner<'a> {
        let scan = Stage { source: Source::OneRow, pipelines: Vec::new() };
        Planner {
            script,
            has_input,
            stages: vec![scan],
            fields: Vec::new(),
            statements: 0,
            offered: Vec::new(),
            schema: Schema::default(),
            used: BTreeSet::new(),
            bindings: udf::Bindings::default(),
        }
    }

    pub fn add_query(&mut self, query: &Query, schema: &Schema, outputs: &[Output]) -> Result<Planned> {
        self.bindings.statement_start = self.bindings.all.get_mut().len();
        let (mut input, first_pipeline) = (self.input(schema, &query.context), self.stages[0].pipelines.len());
        if schema.has_keys && schema.is_sample && has_star(&query.syntax) {
            input.filters.push(schema.has_known_keys());
        }
        let (result, routes) = self.query(&query.syntax, input, &query.context)?;
        let columns =
            result.visible().map(|(name, expr)| Ok((name.to_owned(), expr?.clone()))).collect::<Result<Vec<_>>>()?;
        for (index, (output, route)) in outputs.iter().zip(routes).enumerate() {
            let mut rows = result.rows();
            rows.filters.extend(route);
            let (values, sink) = self
                .sink(output, &rows, columns.clone(), query.context.zone())
                .map_err(|error| error.at(query.syntax.verb.span))?;
            self.attach(&rows, values, sink, Target::Output(index));
        }
        self.statements += 1;
        let used = std::mem::take(&mut self.used);
        let used = || used.iter().map(|&field| &self.fields[field]);
        let column = |field: &Field| if let Origin::Column(column) = field.origin { Some(column) } else { None };
        let is_typed = |field: &&Field| {
            column(field).is_some_and(|at| schema.columns[at].declared.ty != Type::String && field.ty != Type::String)
        };
        let has_whole_struct = |field: &Field| field.ty.is_nested() && field.part.holds_whole_struct(&field.ty);
        Ok(Planned {
            columns: columns.into_iter().map(|(name, value)| (name, value.ty)).collect(),
            reads: used().filter_map(column).collect(),
            typed: used().filter(is_typed).filter_map(column).collect(),
            takes_all_keys: used().any(|field| has_whole_struct(field) || matches!(field.origin, Origin::KnownKeys(_))),
            streams: result.stage == 0,
            file_filter: pruning::file_filter(&self.stages[0].pipelines[first_pipeline..], &self.fields, schema),
        })
    }

    /// Adds a census of the given columns, read as text; or, of JSON, of the whole records.
    pub fn add_survey(&mut self, schema: &Schema, columns: &[usize], date_format: Option<Spelling>) {
        (self.offered, self.schema) = (schema.fields(), schema.clone());
        let text = |&column: &usize| schema::as_text(&Expr::column(column, Type::String), &self.offered);
        let values = if schema.has_keys { vec![schema.record()] } else { columns.iter().filter_map(text).collect() };
        self.attach(&Relation::of(0), values, Sink::Survey { date_format }, Target::Output(0));
        self.statements += 1;
    }

    /// Has the scan decode every column that can hold a bad value, so that which rows are bad depends on no query.
    pub fn check_all_columns(&mut self) {
        let is_checked = |field: &Field| field.ty != Type::String || !self.schema.messages.0.is_empty();
        let checked: Vec<_> =
            (0..self.schema.columns.len()).filter(|&column| is_checked(&self.offered[column])).collect();
        checked.into_iter().for_each(|column| drop(self.field(column, Part::Whole)));
    }

    /// The input's columns, then the computed ones.
    pub fn describe(&mut self, schema: &Schema, context: &Context) -> Result<Vec<Declared>> {
        let (input, mut columns) = (
            self.input(schema, context),
            schema.columns.iter().map(|column| column.declared.clone()).collect::<Vec<_>>(),
        );
        for ((name, expr), computed) in input.visible().skip(columns.len()).zip(&context.computed) {
            let description = computed.1.span.of(self.script).into();
            columns.push(Declared {
                index: columns.len(),
                name: name.into(),
                description,
                ty: expr?.ty.clone(),
                format: None,
            });
        }
        Ok(columns)
    }

    pub fn finish(mut self, tolerance: Option<Tolerance>) -> Job {
        if self.has_input {
            self.stages[0].source =
                Source::Scan(Scan { fields: self.fields, messages: self.schema.messages, tolerance });
        }
        Job { stages: self.stages, udfs: self.bindings.all.into_inner() }
    }

    /// A computed column that does not suit this input is an error only if it is used.
    fn input(&mut self, schema: &Schema, context: &Context) -> Relation {
        (self.offered, self.schema) = (if self.has_input { schema.fields() } else { Vec::new() }, schema.clone());
        let mut relation = Relation::of_scan(&self.offered, schema.columns.len());
        for (name, expr) in context.computed.iter().map(|computed| &**computed) {
            let bound = match relation.has(&name.value) {
                true => Err(name.span.error(format!("the input already has a column `{}`", name.value))),
                false => self.binder(&relation, context).scalar(expr, "`AddColumn`"),
            };
            relation.add(&name.value, bound);
        }
        relation
    }

    fn binder<'b>(&'b self, relation: &'b Relation, context: &'b Context) -> Binder<'b> {
        Binder::new(self.script, relation, (&self.offered, &self.schema.messages), context, &self.bindings)
    }

    fn add_stage(&mut self, source: Source) -> usize {
        self.stages.push(Stage { source, pipelines: Vec::new() });
        self.stages.len() - 1
    }

    /// Ends a pipeline over the relation's rows.
    fn attach(&mut self, rows: &Relation, values: Vec<Expr>, sink: Sink, target: Target) {
        let (mut steps, mut filters) = (rows.steps.clone(), conjuncts(&rows.filters));
        udf::filter_early(&mut steps, rows.generated, &mut filters);
        let mut pipeline = Pipeline { statement: self.statements, steps, filters, values, sink, target };
        if rows.stage == 0 {
            projection::project(&mut pipeline, &mut |offered, part| self.field(offered, part));
        }
        self.stages[rows.stage].pipelines.push(pipeline);
    }

    /// Statements that read the same part of a column as the same type share its decoding.
    fn field(&mut self, offered: usize, part: Part) -> (usize, Type) {
        // Delimited text keeps a struct's fields by their places, so none can be left out.
        let part = if self.schema.has_keys || !self.schema.messages.0.is_empty() { part } else { Part::Whole };
        let field = &self.offered[offered];
        let field = Field { ty: part.of_type(&field.ty), part, ..field.clone() };
        let at = self
            .fields
            .iter()
            .position(|known| known.origin == field.origin && *known == field)
            .unwrap_or(self.fields.len());
        self.fields.extend((at == self.fields.len()).then_some(field));
        self.used.insert(at);
        (at, self.fields[at].ty.clone())
    }
}

/// Whether the query that reads the input takes all its columns.
fn has_star(query: &ast::Query) -> bool {
    match query.from.as_ref().map(|from| &from.source) {
        Some(ast::Source::Query(inner)) => has_star(inner),
        _ => {
            matches!(query.verb.value, ast::Verb::Select { .. } | ast::Verb::CountD)
                && query.items.iter().any(|item| item.expr.kind == ast::Kind::Star)
        }
    }
}

/// Each part of an `and` as a filter of its own, so that the next sees fewer rows.
fn conjuncts(filters: &[Expr]) -> Vec<Expr> {
    filters
        .iter()
        .flat_map(|filter| if filter.op == Op::And { conjuncts(&filter.args) } else { vec![filter.clone()] })
        .collect()
}
