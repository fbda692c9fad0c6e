//! Binds a query's list and its clauses.

use super::{
    aggregate::{Aggregates, always, has_aggregate},
    bind::{Alias, Arg, Binder},
    nested::joined,
    window::{WindowUse, forbid_window},
};
use crate::{
    Diagnostic, Result, Span,
    syntax::ast::{self, Item, Kind, Rows, Verb},
};
use std::collections::HashSet;
use weir_spec::{Expr, SortOrder, fold_case};

/// A query's clauses, bound. The stages after the first rewrite them to be about their own columns.
#[derive(Default)]
pub struct Clauses {
    pub names: Vec<String>,
    pub columns: Vec<Arg>,
    pub filter: Option<Expr>,
    pub keys: Vec<Expr>,
    pub aggregates: Aggregates,
    pub windows: Vec<WindowUse>,
    pub having: Option<Arg>,
    pub order: Vec<(Arg, SortOrder)>,
    /// What follows `limit … by`.
    pub limit_keys: Vec<Arg>,
    /// The conditions in braces.
    pub routes: Vec<Arg>,
}

impl Clauses {
    pub fn results_mut(&mut self) -> impl Iterator<Item = &mut Arg> {
        let order = self.order.iter_mut().map(|(key, _)| key);
        self.columns.iter_mut().chain(&mut self.routes).chain(order).chain(&mut self.limit_keys).chain(&mut self.having)
    }
}

impl Binder<'_> {
    pub fn clauses(mut self, query: &ast::Query) -> Result<Clauses> {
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
        for key in query.limit_by.iter().flat_map(|(_, keys)| keys) {
            let arg = self.position_or_value(key, &clauses)?;
            self.forbid_text_key(key, &arg.expr)?;
            clauses.limit_keys.push(arg);
        }
        let mut condition = |syntax: &ast::Expr| self.condition(syntax).map(|expr| Arg { expr, span: syntax.span });
        clauses.having = query.having.as_ref().map(&mut condition).transpose()?;
        clauses.having.iter().try_for_each(|having| forbid_window(&having.expr, having.span, "`having`"))?;
        let is_grouped = !query.group_by.is_empty() || !self.aggregates.is_empty();
        self.aliases.iter_mut().for_each(|alias| alias.hides_columns = is_grouped);
        for route in &query.routes {
            if let Rows::Where(syntax) = &route.rows {
                clauses.routes.push(Arg { expr: self.condition(syntax)?, span: syntax.span });
            }
        }
        Ok(Clauses { aggregates: self.aggregates, windows: self.windows, ..clauses })
    }

    pub fn filter(&mut self, syntax: &ast::Expr) -> Result<Expr> {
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
            if let (Verb::Select { .. }, Kind::SideStar(side), None) = (verb, &item.expr.kind, &item.alias) {
                self.list_side(side, span, clauses)?;
                continue;
            }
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
        if columns.is_empty() { Err(no_columns(span)) } else { Ok(columns) }
    }

    /// A column keeps its bare name, unless one that is already in the list has that. `order by` knows it by that name.
    fn list_side(&mut self, side: &str, span: Span, clauses: &mut Clauses) -> Result<()> {
        let (relation, taken) = (self.relation, HashSet::<_>::from_iter(clauses.names.iter().map(|it| fold_case(it))));
        let columns = relation.of_side(side).ok_or_else(|| {
            span.error(format!("no side of this query is called `{side}`"))
                .hint(format!("name one: from \"file.csv\" as {side}, or join \"file.csv\" as {side}"))
                .maybe_hint(crate::did_you_mean(side, relation.side_names()))
        })?;
        let before = clauses.columns.len();
        for (name, expr) in columns {
            let name = if taken.contains(&fold_case(name)) { format!("{side}.{name}") } else { name.into() };
            self.add_column(name, true, Arg { expr: expr?, span }, clauses);
        }
        if clauses.columns.len() == before { Err(no_columns(span)) } else { Ok(()) }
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
            (None, Kind::Name(name)) => self.relation.short_name(name).into(),
            (None, _) => item.expr.span.of(self.script).lines().map(str::trim).collect::<Vec<_>>().join(" "),
        }
    }

    /// Text as a key does nothing, so a column was surely meant.
    pub fn forbid_text_key(&self, syntax: &ast::Expr, key: &Expr) -> Result<()> {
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

fn no_columns(span: Span) -> Diagnostic {
    span.error("there are no columns").hint("name an input that is not empty: Input \"file.csv\"")
}

fn is_position(syntax: &ast::Expr) -> bool {
    matches!(syntax.kind, Kind::Number(_))
}
