//! Queries to job specs.
//!
//! A query is bound against a [`Relation`]: named expressions over the rows of some stage. Filtering and computing only
//! rewrite those expressions, so they cost nothing until a sink needs them. Grouping and sorting end a pipeline and
//! begin a stage.

mod aggregate;
mod bind;
mod calls;
mod inferred;
mod query;
mod relation;
mod udf;

pub(crate) use calls::is_built_in;

pub use calls::function_names;

use crate::{
    Result,
    script::{Context, Output, Query},
};
use bind::Binder;
use relation::Relation;
use weir_spec::{Declared, Expr, Field, Job, Op, Pipeline, Sink, Source, Stage, Target, Type};

/// The columns of an input. A column's place here is what `Origin::Column` refers to.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub columns: Vec<Declared>,
    pub inferred: bool,
    /// For each inferred column, why it is text, if it is.
    pub text_causes: Vec<Option<weir_spec::TextCause>>,
}

/// What a query gives, and which of its input's columns it reads.
pub struct Planned {
    pub columns: Vec<(String, Type)>,
    pub reads: Vec<usize>,
    /// Whether its rows come while the input is still being read.
    pub streams: bool,
}

/// Builds one job from all the queries that share a scan.
pub struct Planner<'a> {
    script: &'a str,
    has_input: bool,
    stages: Vec<Stage>,
    /// The fields that the scan decodes.
    fields: Vec<Field>,
    statements: usize,
    /// What the current statement's expressions mean by the scan's columns, and which of them it has used.
    offered: Vec<Field>,
    reads: Vec<usize>,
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
            reads: Vec::new(),
            bindings: udf::Bindings::default(),
        }
    }

    pub fn add_query(&mut self, query: &Query, schema: &Schema, outputs: &[Output]) -> Result<Planned> {
        self.bindings.statement_start = self.bindings.all.get_mut().len();
        let input = self.input(schema, &query.context);
        let (result, routes) = self.query(&query.syntax, input, &query.context)?;
        let values: Vec<Expr> = result.visible().map(|(_, expr)| expr.cloned()).collect::<Result<_>>()?;
        for (index, (output, route)) in outputs.iter().zip(routes).enumerate() {
            let mut rows = result.rows();
            rows.filters.extend(route);
            self.attach(&rows, values.clone(), Sink::Write(output.encoding.clone()), Target::Output(index));
        }
        self.statements += 1;
        let columns = result.visible().zip(values).map(|((name, _), value)| (name.to_owned(), value.ty)).collect();
        Ok(Planned { columns, reads: std::mem::take(&mut self.reads), streams: result.stage == 0 })
    }

    /// Adds a census of the given columns, read as text.
    pub fn add_survey(&mut self, schema: &Schema, columns: &[usize]) {
        self.offered = relation::fields(schema);
        let values = columns.iter().map(|&column| relation::as_text(&self.offered, column)).collect();
        self.attach(&Relation::of(0), values, Sink::Survey, Target::Output(0));
        self.statements += 1;
    }

    /// The input's columns, then the computed ones.
    pub fn describe(&mut self, schema: &Schema, context: &Context) -> Result<Vec<Declared>> {
        let (input, mut columns) = (self.input(schema, context), schema.columns.clone());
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

    pub fn finish(mut self) -> Job {
        if self.has_input {
            self.stages[0].source = Source::Scan { fields: self.fields };
        }
        Job { stages: self.stages, udfs: self.bindings.all.into_inner() }
    }

    /// A computed column that does not suit this input is an error only if it is used.
    fn input(&mut self, schema: &Schema, context: &Context) -> Relation {
        self.offered = if self.has_input { relation::fields(schema) } else { Vec::new() };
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
        Binder::new(self.script, relation, &self.offered, context, &self.bindings)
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
            pipeline.expressions_mut().for_each(|expr| expr.renumber_columns(&mut |offered| self.field(offered)));
        }
        self.stages[rows.stage].pipelines.push(pipeline);
    }

    /// Statements that read a column as the same type share its decoding.
    fn field(&mut self, offered: usize) -> usize {
        let field = &self.offered[offered];
        if let weir_spec::Origin::Column(column) = field.origin
            && !self.reads.contains(&column)
        {
            self.reads.push(column);
        }
        self.fields.iter().position(|known| known.origin == field.origin && known == field).unwrap_or_else(|| {
            self.fields.push(field.clone());
            self.fields.len() - 1
        })
    }
}

/// Each part of an `and` as a filter of its own, so that the next sees fewer rows.
fn conjuncts(filters: &[Expr]) -> Vec<Expr> {
    filters
        .iter()
        .flat_map(|filter| if filter.op == Op::And { conjuncts(&filter.args) } else { vec![filter.clone()] })
        .collect()
}
