//! Makes a step of a query: finds its inputs, and says where its results go.

use super::{Action, Context, Input, Output, OutputOptions, Place, Query, State, Step};
use crate::{
    Located, Result, Span,
    syntax::ast::{self, Word},
    table::Insert,
};
use weir_spec::Encoding;

impl State<'_> {
    pub(super) fn query(&mut self, syntax: Box<ast::Query>, insert: Option<Insert>) -> Result<()> {
        let (span, (input, context)) = (syntax.verb.span, self.input_of(&syntax)?);
        let (mut inputs, mut joined) = (vec![input], Vec::new());
        for ast::Join { span, from, .. } in syntax.all_joins() {
            let (input, context) =
                from.source.query().map_or_else(|| self.source(Some(&from.source)), |inner| self.input_of(inner))?;
            inputs.push(input);
            joined.push((*span, context));
        }
        let outputs = match (insert, &syntax.routes[..]) {
            (Some(_), [route, ..]) => {
                return Err(route.path.span.error("an insert writes to its table, so it takes no `tofile`"));
            }
            (Some(insert), []) => {
                vec![Output {
                    place: Place::Table { insert, keys: Vec::new() },
                    encoding: Encoding::Blocks,
                    header: false,
                }]
            }
            (None, []) => vec![self.default_output(span)?],
            (None, routes) => {
                routes.iter().map(|route| self.output(&route.path, &route.options)).collect::<Result<_>>()?
            }
        };
        self.push(span, Action::Query(Query { syntax, context, joined }), inputs, outputs);
        self.keep_rejects()
    }

    fn input_of(&self, query: &ast::Query) -> Result<(Option<Input>, Context)> {
        let reader = query.innermost();
        let (input, context) = self.source(reader.from.as_ref().map(|from| &from.source))?;
        // Only `Select` means something without rows to read, and a function that gives rows needs none to begin with.
        let has_rows = input.is_some() || reader.map_reduce.is_some() || !reader.lateral_views.is_empty();
        if has_rows || matches!(reader.verb.value, ast::Verb::Select { .. }) {
            return Ok((input, context));
        }
        Err(reader.verb.span.error("there is no input yet").hint("name one first: Input \"file.csv\""))
    }

    /// The first query over an input keeps its bad rows.
    fn keep_rejects(&mut self) -> Result<()> {
        let (last, folder) = (self.steps.len() - 1, self.folder.clone().unwrap_or_default().0);
        for (at, input) in self.steps[last].inputs.clone().iter().enumerate() {
            let is_kept = self.steps.iter().any(|step| step.rejects.iter().any(|(at, _)| step.inputs[*at] == *input));
            if let Some(path) = input.as_ref().filter(|_| !is_kept).and_then(|input| input.on_error.rejects.as_ref()) {
                let output = OutputOptions::default().file(path, &folder, |proto| self.schema(proto))?;
                self.steps[last].rejects.push((at, output));
            }
        }
        Ok(())
    }

    fn output(&self, path: &Word, options: &[ast::Setting]) -> Result<Output> {
        let ((folder, defaults), params) = (self.folder.clone().unwrap_or_default(), &self.context.params);
        defaults.and(options, params)?.file(&params.path(path)?, &folder, |proto| self.schema(proto))
    }

    pub(super) fn default_output(&self, span: Span) -> Result<Output> {
        let is_numbered = |step: &&Step| {
            let is_result = step.changed_table().is_none() && !matches!(step.action, Action::SaveLayout(_));
            is_result && step.outputs[0].encoding != Encoding::Indented
        };
        let number = self.arguments.earlier_queries + self.steps.iter().filter(is_numbered).count() + 1;
        let extension = self.folder.as_ref().map_or("csv", |(_, options)| options.extension());
        let output = self.output(&Located { value: format!("result-{number}.{extension}"), span }, &[])?;
        Ok(if self.folder.is_some() { output } else { Output { place: Place::Printed, ..output } })
    }
}
