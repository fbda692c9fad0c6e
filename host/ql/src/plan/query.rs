//! Plans a query, clause by clause.

use super::{
    Planner,
    aggregate::{Aggregates, over_groups},
    bind::Arg,
    clauses::Clauses,
    place_in,
    relation::Relation,
};
use crate::{
    Result,
    script::Context,
    syntax::ast::{self, Rows, Verb},
};
use std::borrow::Cow;
use weir_spec::{Expr, Op, Sink, SortKey, Source, Target, Type, Value};

impl Planner<'_> {
    /// The query's result, and for each of its outputs the condition that rows must meet.
    pub(super) fn query(
        &mut self,
        query: &ast::Query,
        mut input: Relation,
        context: &Context,
    ) -> Result<(Relation, Vec<Option<Expr>>)> {
        if let Some(from) = &query.from {
            if let ast::Source::Query(inner) = &from.source {
                input = self.query(inner, input, context)?.0;
            }
            from.alias.iter().for_each(|alias| input.set_alias(&alias.value));
        }
        query.lateral_views.iter().try_for_each(|view| self.lateral_view(&mut input, view, context))?;
        self.joins(&mut input, query, context)?;
        let mut query = Cow::Borrowed(query);
        if let Some(parts) = query.map_reduce.clone() {
            // Here `where` is about the input, and the other clauses about the output.
            let filter = query.to_mut().filter.take().map(|filter| self.binder(&input, context).filter(&filter));
            input.filters.extend(filter.transpose()?);
            input = self.map_reduce(input, &parts, context)?;
        }
        let query = &*query;
        let mut clauses = self.binder(&input, context).clauses(query)?;
        input.filters.extend(clauses.filter.take());

        let mut rows = input.rows();
        if !query.group_by.is_empty() || !clauses.aggregates.is_empty() {
            let keys = std::mem::take(&mut clauses.keys);
            let fields = self.scan_of(&input).map_or(&[][..], |scan| &scan.offered);
            for Arg { expr, span } in clauses.results_mut() {
                over_groups(expr, &keys, fields).map_err(|column| {
                    let field = if let Op::Column(column) = column { fields.get(column) } else { None };
                    let name = field.map_or(input.name_using(&column), |field| &field.name);
                    (span.error(format!("`{name}` has many values in a group, so it cannot be used by itself")))
                        .hint(format!("add it to `group by`, or pick one value: max({name})"))
                })?;
            }
            rows = self.group(&rows, &keys, std::mem::take(&mut clauses.aggregates));
            if let Some(fill) = &query.fill {
                rows = self.fill((rows, &keys), fill, &mut clauses, context)?;
            }
        }
        rows.filters.extend(clauses.having.take().map(|having| having.expr));
        rows = self.windows(rows, &mut clauses, None)?;
        if query.verb.value == (Verb::Select { distinct: true }) {
            let keys: Vec<_> = clauses.columns.iter().map(|column| column.expr.clone()).collect();
            for Arg { expr, span } in clauses.results_mut() {
                over_groups(expr, &keys, &[])
                    .map_err(|_| span.error("after `Select distinct`, only the selected columns can be used"))?;
            }
            rows = self.group(&rows, &keys, Aggregates::default());
        }
        let count = |limit: &ast::Plain| {
            let limit = context.params.plain(limit)?;
            limit
                .value
                .parse()
                .map_err(|_| limit.span.error(format!("`limit` takes a number of rows, not `{}`", limit.value)))
        };
        if let Some((limit, _)) = &query.limit_by {
            rows = self.limit_by(rows, &mut clauses, (count(limit)?, limit.text.span))?;
        }
        rows = self.order_and_limit(rows, &mut clauses, query.limit.as_ref().map(count).transpose()?);

        clauses.names.iter().zip(clauses.columns).for_each(|(name, column)| rows.add(name, Ok(column.expr)));
        Ok((rows, route_conditions(query, clauses.routes)))
    }

    fn order_and_limit(&mut self, rows: Relation, clauses: &mut Clauses, limit: Option<u64>) -> Relation {
        if clauses.order.is_empty() && limit.is_none() {
            return rows;
        }
        let order = std::mem::take(&mut clauses.order);
        let mut values: Vec<Expr> = Vec::new();
        for Arg { expr, .. } in clauses.results_mut() {
            values.push(std::mem::replace(expr, Expr::column(values.len(), expr.ty.clone())));
        }
        let (columns, mut keys) = (values.len(), Vec::new());
        for (Arg { expr, .. }, order) in order {
            keys.push(SortKey { value: place_in(&mut values, expr), order });
        }
        rows.break_ties(&mut keys, 0..columns);
        let (source, sink) = match limit {
            Some(limit) if keys.is_empty() => (Source::Head { limit }, Sink::Head { limit }),
            _ => (Source::Sorted { limit }, Sink::Sort { keys, columns, limit }),
        };
        let stage = self.add_stage(source);
        self.attach(&rows, values, sink, Target::Stage(stage));
        Relation::of(stage)
    }
}

fn route_conditions(query: &ast::Query, conditions: Vec<Arg>) -> Vec<Option<Expr>> {
    let conditions: Vec<Expr> = conditions.into_iter().map(|condition| condition.expr).collect();
    let never = || Expr::literal(Value::Bool(false), Type::Bool);
    let any = Expr::new(Op::Or, conditions.iter().cloned().chain([never()]).collect(), Type::Bool);
    let none = Expr::call("not", vec![Expr::new(Op::Coalesce, vec![any, never()], Type::Bool)], Type::Bool);
    let mut conditions = conditions.into_iter();
    let condition = |route: &ast::Route| match route.rows {
        Rows::All => None,
        Rows::Where(_) => conditions.next(),
        Rows::Rest => Some(none.clone()),
    };
    if query.routes.is_empty() { vec![None] } else { query.routes.iter().map(condition).collect() }
}
