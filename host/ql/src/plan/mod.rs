//! Queries to job specs.
//!
//! A query is bound against a [`Relation`]: named expressions over the rows of some stage. Filtering and computing only
//! rewrite those expressions, so they cost nothing until a sink needs them. Grouping and sorting end a pipeline and
//! begin a stage.

mod aggregate;
mod aggregate_calls;
mod bind;
mod calls;
mod clauses;
mod fill;
mod fit;
mod inferred;
mod join;
mod nested;
mod output;
mod placement;
mod projection;
mod pruning;
mod query;
mod relation;
mod scan;
mod schema;
mod sharing;
mod shipment;
mod steps;
mod times;
mod udf;
mod window;

pub(crate) use calls::is_built_in;

pub use calls::function_names;
pub use pruning::FileFilter;
pub use scan::{Needs, Offer};
pub use schema::{Schema, SchemaColumn};
pub use sharing::share_scan;

use crate::{
    Result, Span,
    script::{Context, Output, Query},
};
use bind::Binder;
use relation::Relation;
use scan::ScanPlan;
use std::cell::RefCell;
use weir_spec::{Declared, Expr, Job, Messages, Op, Pipeline, Sink, Source, Spelling, Stage, Target, Type};

/// What a query gives, and what it needs.
pub struct Planned {
    pub columns: Vec<(String, Type)>,
    /// For each input.
    pub needs: Vec<Needs>,
    /// Whether its rows come while the first input is still being read.
    pub streams: bool,
    /// What is allowed, but was surely not meant.
    pub warnings: Vec<String>,
}

/// Builds the job of one query, or of one survey.
pub struct Planner<'a> {
    script: &'a str,
    stages: Vec<Stage>,
    /// By input.
    scans: Vec<ScanPlan>,
    /// For each input after the first, where it is joined and what names mean in it.
    joined: Vec<(Span, Context)>,
    bindings: udf::Bindings,
    warnings: RefCell<Vec<String>>,
}

impl<'a> Planner<'a> {
    pub fn new(script: &'a str) -> Planner<'a> {
        let (stages, scans, joined, bindings, warnings) = Default::default();
        Planner { script, stages, scans, joined, bindings, warnings }
    }

    pub fn add_query(&mut self, query: &Query, inputs: Vec<Offer>, outputs: &[Output]) -> Result<Planned> {
        self.joined.clone_from(&query.joined);
        self.accept(inputs);
        let input = self.open(0, &query.context, query.syntax.innermost().has_star());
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
        let pipelines = |scan: &ScanPlan| &self.stages[scan.stage].pipelines;
        let planned = Planned {
            columns: columns.into_iter().map(|(name, value)| (name, value.ty)).collect(),
            needs: self.scans.iter().map(|scan| scan.needs(pipelines(scan))).collect(),
            streams: pipelines(&self.scans[0]).iter().any(|pipeline| matches!(pipeline.target, Target::Output(_))),
            warnings: self.warnings.take(),
        };
        self.scans.iter_mut().for_each(ScanPlan::check_all_columns);
        Ok(planned)
    }

    /// Adds a census of the given columns, read as text; or, of JSON, of the whole records.
    pub fn add_survey(&mut self, input: Offer, columns: &[usize], date_format: Option<Spelling>) {
        self.accept(vec![input]);
        let ScanPlan { schema, offered, .. } = &self.scans[0];
        let text = |&column: &usize| schema::as_text(&Expr::column(column, Type::String), offered);
        let values = if schema.has_keys { vec![schema.record()] } else { columns.iter().filter_map(text).collect() };
        self.attach(&Relation::of(0), values, Sink::Survey { date_format }, Target::Output(0));
    }

    /// The input's columns, then the computed ones.
    pub fn describe(&mut self, schema: &Schema, context: &Context) -> Result<Vec<Declared>> {
        self.accept(vec![Offer { schema: Some(schema.clone()), ..Offer::default() }]);
        let (input, mut columns) = (
            self.open(0, context, false),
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

    pub fn finish(mut self) -> Job {
        for (input, scan) in self.scans.into_iter().enumerate() {
            let stage = scan.stage;
            self.stages[stage].source = scan.into_source(input);
        }
        Job { stages: placement::in_running_order(self.stages), udfs: self.bindings.0.into_inner() }
    }

    fn accept(&mut self, inputs: Vec<Offer>) {
        for input in inputs {
            let stage = self.add_stage(Source::OneRow);
            self.scans.push(ScanPlan::new(stage, input));
        }
    }

    /// An input's rows. A computed column that does not suit them is an error only if it is used.
    fn open(&self, input: usize, context: &Context, takes_all_columns: bool) -> Relation {
        let ScanPlan { stage, schema, offered, .. } = &self.scans[input];
        let mut relation = Relation::of_scan(*stage, offered, schema.columns.len());
        for (name, expr) in context.computed.iter().map(|computed| &**computed) {
            let bound = match relation.has(&name.value) {
                true => Err(name.span.error(format!("the input already has a column `{}`", name.value))),
                false => self.binder(&relation, context).scalar(expr, "`AddColumn`"),
            };
            relation.add(&name.value, bound);
        }
        relation
            .filters
            .extend((schema.has_keys && schema.is_sample && takes_all_columns).then(|| schema.has_known_keys()));
        relation
    }

    fn scan_of(&self, relation: &Relation) -> Option<&ScanPlan> {
        self.scans.iter().find(|scan| scan.stage == relation.stage)
    }

    fn binder<'b>(&'b self, relation: &'b Relation, context: &'b Context) -> Binder<'b> {
        static NO_MESSAGES: Messages = Messages(Vec::new());
        let scan =
            self.scan_of(relation).map_or((&[][..], &NO_MESSAGES), |scan| (&scan.offered, &scan.schema.messages));
        Binder::new(self.script, relation, scan, context, &self.bindings, &self.warnings)
    }

    fn add_stage(&mut self, source: Source) -> usize {
        self.stages.push(Stage { source, pipelines: Vec::new() });
        self.stages.len() - 1
    }

    /// Ends a pipeline over the relation's rows.
    fn attach(&mut self, rows: &Relation, values: Vec<Expr>, sink: Sink, target: Target) {
        let (mut steps, mut filters) = (rows.steps.clone(), conjuncts(&rows.filters));
        steps::filter_early(&mut steps, rows.generated, &mut filters);
        let pipeline = Pipeline { statement: 0, steps, filters, values, sink, target };
        self.place(rows.stage, pipeline, &rows.right_sides);
    }
}

/// Each part of an `and` as a filter of its own, so that the next sees fewer rows.
fn conjuncts(filters: &[Expr]) -> Vec<Expr> {
    filters
        .iter()
        .flat_map(|filter| if filter.op == Op::And { conjuncts(&filter.args) } else { vec![filter.clone()] })
        .collect()
}

/// The item's place in the list, which it joins unless it is there.
fn place_in<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
