//! Plans a query, clause by clause.

use super::{
    Planner,
    aggregate::{Aggregates, always, has_aggregate, over_groups},
    bind::{Alias, Arg, Binder},
    nested::joined,
    relation::Relation,
};
use crate::{
    Result, Span,
    script::Context,
    syntax::ast::{self, Item, Kind, Rows, Verb},
};
use std::borrow::Cow;
use weir_spec::{Expr, Op, Sink, SortKey, SortOrder, Source, Target, Type, Value, fold_case};

/// A query's clauses, bound. The stages after the first rewrite them to be about their own columns.
#[derive(Default)]
struct Clauses {
    names: Vec<String>,
    columns: Vec<Arg>,
    filter: Option<Expr>,
    keys: Vec<Expr>,
    aggregates: Aggregates,
    having: Option<Arg>,
    order: Vec<(Arg, SortOrder)>,
    /// The conditions in braces.
    routes: Vec<Arg>,
}

impl Clauses {
    fn results_mut(&mut self) -> impl Iterator<Item = &mut Arg> {
        let order = self.order.iter_mut().map(|(key, _)| key);
        self.columns.iter_mut().chain(&mut self.routes).chain(order).chain(&mut self.having)
    }
}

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
            input.alias = from.alias.as_ref().map(|alias| alias.value.clone());
        }
        query.lateral_views.iter().try_for_each(|view| self.lateral_view(&mut input, view, context))?;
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
            let fields = if input.stage == 0 { &self.offered[..] } else { &[] };
            for Arg { expr, span } in clauses.results_mut() {
                over_groups(expr, &keys, fields).map_err(|column| {
                    let field = if let Op::Column(column) = column { fields.get(column) } else { None };
                    let name = field.map_or(input.name_using(&column), |field| &field.name);
                    (span.error(format!("`{name}` has many values in a group, so it cannot be used by itself")))
                        .hint(format!("add it to `group by`, or pick one value: max({name})"))
                })?;
            }
            rows = self.group(&rows, &keys, std::mem::take(&mut clauses.aggregates));
        }
        rows.filters.extend(clauses.having.take().map(|having| having.expr));
        if query.verb.value == (Verb::Select { distinct: true }) {
            let keys: Vec<_> = clauses.columns.iter().map(|column| column.expr.clone()).collect();
            for Arg { expr, span } in clauses.results_mut() {
                over_groups(expr, &keys, &[])
                    .map_err(|_| span.error("after `Select distinct`, only the selected columns can be used"))?;
            }
            rows = self.group(&rows, &keys, Aggregates::default());
        }
        let limit = query.limit.as_ref().map(|limit| {
            let limit = context.params.plain(limit)?;
            limit
                .value
                .parse()
                .map_err(|_| limit.span.error(format!("`limit` takes a number of rows, not `{}`", limit.value)))
        });
        rows = self.order_and_limit(rows, &mut clauses, limit.transpose()?);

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
            let value = values.iter().position(|value| *value == expr).unwrap_or(values.len());
            values.extend((value == values.len()).then_some(expr));
            keys.push(SortKey { value, order });
        }
        // Ties go by input order. Groups have none, so theirs go by the other columns: no result depends on the reducers.
        if rows.unordered {
            let untied: Vec<_> = (0..columns).filter(|&value| keys.iter().all(|key| key.value != value)).collect();
            keys.extend(untied.into_iter().map(|value| SortKey { value, order: SortOrder::default() }));
        }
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

impl Binder<'_> {
    fn clauses(mut self, query: &ast::Query) -> Result<Clauses> {
        let mut clauses = Clauses::default();
        // Keys that `group by` names can be used in the list, and the list's names in the other keys.
        for Item { expr, alias } in query.group_by.iter().filter(|key| !is_position(&key.expr)) {
            if let Some((alias, Ok(expr))) = alias.as_ref().map(|alias| (alias, self.bind(expr))) {
                self.aliases.push(Alias { name: fold_case(&alias.value), expr, hides_columns: true });
            }
        }
        self.list(query, &mut clauses)?;

        self.aliases.iter_mut().for_each(|alias| alias.hides_columns = false);
        clauses.filter = query.filter.as_ref().map(|filter| self.filter(filter)).transpose()?;
        let mut unlisted = Vec::new();
        for key in &query.group_by {
            let arg = self.position_or_value(&key.expr, &clauses)?;
            self.aggregates.forbid(&arg.expr, arg.span, "`group by`")?;
            if key.alias.is_none() {
                self.forbid_text_key(&key.expr, &arg.expr)?;
            }
            clauses.keys.push(arg.expr.clone());
            let listed =
                clauses.columns.iter().chain(unlisted.iter().map(|(_, arg)| arg)).any(|column| column.expr == arg.expr);
            if !listed && !matches!(query.verb.value, Verb::Select { .. }) {
                unlisted.push((self.name_of(key), arg));
            }
        }
        let (names, columns): (Vec<_>, Vec<_>) = unlisted.into_iter().unzip();
        clauses.names.splice(0..0, names);
        clauses.columns.splice(0..0, columns);

        self.aliases.iter_mut().for_each(|alias| alias.hides_columns = true);
        for (key, order) in &query.order_by {
            let arg = self.position_or_value(key, &clauses)?;
            self.forbid_text_key(key, &arg.expr)?;
            self.check_orderable(&arg.expr, arg.span)?;
            clauses.order.push((arg, *order));
        }
        let mut condition = |syntax: &ast::Expr| self.condition(syntax).map(|expr| Arg { expr, span: syntax.span });
        clauses.having = query.having.as_ref().map(&mut condition).transpose()?;
        let is_grouped = !query.group_by.is_empty() || !self.aggregates.is_empty();
        self.aliases.iter_mut().for_each(|alias| alias.hides_columns = is_grouped);
        for route in &query.routes {
            if let Rows::Where(syntax) = &route.rows {
                clauses.routes.push(Arg { expr: self.condition(syntax)?, span: syntax.span });
            }
        }
        Ok(Clauses { aggregates: self.aggregates, ..clauses })
    }

    fn filter(&mut self, syntax: &ast::Expr) -> Result<Expr> {
        let condition = self.condition(syntax)?;
        self.aggregates.forbid(&condition, syntax.span, "`where`")?;
        Ok(condition)
    }

    /// Binds what follows the verb.
    fn list(&mut self, query: &ast::Query, clauses: &mut Clauses) -> Result<()> {
        let verb = query.verb.value;
        if verb == Verb::CountD {
            return self.count_distinct(query, clauses);
        }
        for item in &query.items {
            let (span, is_star) = (item.expr.span, item.expr.kind == Kind::Star);
            let expr = match verb {
                Verb::Select { .. } | Verb::MapReduce if is_star && item.alias.is_none() => {
                    for (name, expr) in self.all_columns(span)? {
                        clauses.names.push(name);
                        clauses.columns.push(Arg { expr, span });
                    }
                    continue;
                }
                Verb::Count => {
                    let condition = if is_star {
                        always()
                    } else {
                        self.in_aggregate(span, |binder| binder.condition(&item.expr))?
                    };
                    self.aggregates.count_if(condition)
                }
                _ => self.bind(&item.expr)?,
            };
            self.add_column(self.name_of(item), item.alias.is_some(), Arg { expr, span }, clauses);
        }
        if verb == Verb::Process && !clauses.columns.iter().any(|column| has_aggregate(&column.expr)) {
            return Err((query
                .verb
                .span
                .error("`Process` sums rows up, so it needs an aggregate such as count(*) or sum(…)"))
            .hint("to list rows, use `Select`"));
        }
        Ok(())
    }

    fn count_distinct(&mut self, query: &ast::Query, clauses: &mut Clauses) -> Result<()> {
        let (last, others) = query.items.split_last().expect("a list is never empty");
        if let Some(alias) = others.iter().find_map(|item| item.alias.as_ref()) {
            return Err((alias.span.error("`CountD` gives one count, of combinations, so only its end takes `as`"))
                .hint("for a count of each, write: Process count(distinct a) as x, count(distinct b) as y"));
        }
        let mut values = Vec::new();
        for Item { expr, .. } in &query.items {
            match expr.kind {
                Kind::Star => values.extend(self.all_columns(expr.span)?.into_iter().map(|(_, expr)| expr)),
                _ => values.push(self.in_aggregate(expr.span, |binder| binder.bind(expr))?),
            }
        }
        let count = Arg { expr: self.aggregates.count_distinct(values), span: query.verb.span };
        self.add_column(last.alias.as_ref().map_or("countd".into(), |alias| alias.value.clone()), true, count, clauses);
        Ok(())
    }

    fn all_columns(&self, span: Span) -> Result<Vec<(String, Expr)>> {
        let columns =
            self.relation.visible().map(|(name, expr)| Ok((name.into(), expr?.clone()))).collect::<Result<Vec<_>>>()?;
        if columns.is_empty() {
            return Err(span.error("there are no columns").hint("name an input that is not empty: Input \"file.csv\""));
        }
        Ok(columns)
    }

    fn add_column(&mut self, name: String, is_alias: bool, column: Arg, clauses: &mut Clauses) {
        if is_alias {
            self.aliases.push(Alias { name: fold_case(&name), expr: column.expr.clone(), hides_columns: false });
        }
        clauses.names.push(name);
        clauses.columns.push(column);
    }

    fn name_of(&self, item: &Item) -> String {
        match (&item.alias, &item.expr.kind) {
            (Some(alias), _) => alias.value.clone(),
            (None, Kind::Name(name)) if item.expr.args.len() > 1 && !self.relation.has(name) => {
                joined(&item.expr.args[item.expr.args.len() - 1..])
            }
            (None, Kind::Field) => joined(&item.expr.args[item.expr.args.len() - 1..]),
            (None, Kind::Name(name)) => {
                let unqualified = name
                    .split_once('.')
                    .filter(|(first, _)| self.relation.alias.as_deref().map(fold_case) == Some(fold_case(first)));
                unqualified.map_or(&name[..], |(_, rest)| rest).into()
            }
            (None, _) => item.expr.span.of(self.script).lines().map(str::trim).collect::<Vec<_>>().join(" "),
        }
    }

    /// Text as a key does nothing, so a column was surely meant.
    fn forbid_text_key(&self, syntax: &ast::Expr, key: &Expr) -> Result<()> {
        let (Kind::Text { .. } | Kind::Param(_), Some(text)) = (&syntax.kind, key.as_text()) else { return Ok(()) };
        let known =
            self.relation.visible().map(|(name, _)| name).chain(self.aliases.iter().map(|alias| &alias.name[..]));
        let nearest = crate::did_you_mean(text, known).map(|question| question + " ").unwrap_or_default();
        let error =
            syntax.span.error(format!("{} is text, the same in every row, and not a column", self.quote(syntax.span)));
        Err(error.hint(format!("{nearest}A column's name goes bare, or in backticks")))
    }

    fn position_or_value(&mut self, syntax: &ast::Expr, clauses: &Clauses) -> Result<Arg> {
        if !is_position(syntax) {
            return self.arg(syntax);
        }
        let position = self.bind(syntax)?.as_int().and_then(|position| usize::try_from(position).ok()?.checked_sub(1));
        let column = position.and_then(|position| clauses.columns.get(position));
        let missing =
            || syntax.span.error(format!("a number here picks a column, from 1 to {}", clauses.columns.len()));
        Ok(Arg { expr: column.ok_or_else(missing)?.expr.clone(), span: syntax.span })
    }
}

fn is_position(syntax: &ast::Expr) -> bool {
    matches!(syntax.kind, Kind::Number(_))
}
