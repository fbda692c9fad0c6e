//! Queries and their clauses.

use super::{
    MOST_STEPS,
    ast::{Expr, Fill, From, Item, Join, Kind, LateralView, MapReduce, Query, Route, Rows, Source, Verb, Word},
    lexer::Class,
    parser::Parser,
};
use crate::{Located, Result};
use weir_spec::{JoinKind, SortOrder};

const VERBS: [(&str, Verb); 5] = [
    ("process", Verb::Process),
    ("select", Verb::Select { distinct: false }),
    ("count", Verb::Count),
    ("countd", Verb::CountD),
    ("mapreduce", Verb::MapReduce),
];

const CLAUSES: [&str; 10] =
    ["from", "lateral view", "join", "where", "group by", "having", "order by", "limit", "tofile", "{"];
/// The clauses before this keep their order, and those from the second on name outputs.
const FIRST_LOOSE: usize = 5;
const FIRST_OUTPUT: usize = 8;

/// The joins that weir does not have are known so that they can be explained.
const JOINS: [(&str, Option<JoinKind>); 9] = [
    ("join", Some(JoinKind::Inner)),
    ("inner join", Some(JoinKind::Inner)),
    ("left join", Some(JoinKind::Left)),
    ("left outer join", Some(JoinKind::Left)),
    ("full join", Some(JoinKind::Full)),
    ("full outer join", Some(JoinKind::Full)),
    ("right join", None),
    ("right outer join", None),
    ("cross join", None),
];

fn without_clauses(verb: Located<Verb>, items: Vec<Item>) -> Query {
    let (from, lateral_views, map_reduce, filter, group_by, having, order_by, limit, routes) = Default::default();
    let (joins, fill, limit_by) = Default::default();
    Query {
        verb,
        items,
        from,
        lateral_views,
        joins,
        map_reduce,
        filter,
        group_by,
        fill,
        having,
        order_by,
        limit_by,
        limit,
        routes,
    }
}

impl Parser<'_> {
    pub fn sees_query(&self) -> bool {
        VERBS.iter().any(|(word, _)| self.sees(word))
    }

    pub fn query(&mut self) -> Result<Query> {
        let &(_, mut verb) = VERBS.iter().find(|(word, _)| self.sees(word)).ok_or_else(|| self.expected("a query"))?;
        let span = self.next().span;
        if let Verb::Select { distinct } = &mut verb {
            *distinct = self.eat_distinct();
        }
        let map_reduce = (verb == Verb::MapReduce).then(|| self.map_reduce()).transpose()?;
        let all = || vec![Item { expr: Expr { kind: Kind::Star, args: Vec::new(), span, depth: 1 }, alias: None }];
        let items = if map_reduce.is_some() { all() } else { self.list(Self::item)? };
        let mut query = Query { map_reduce, ..without_clauses(Located { value: verb, span }, items) };
        let mut seen = Vec::new();
        while self.clause(&mut query, &mut seen)? {}
        Ok(query)
    }

    pub fn bare_expression(&mut self) -> Result<Query> {
        let expr = self.expr()?;
        Ok(without_clauses(Located { value: Verb::Show, span: expr.span }, vec![Item { expr, alias: None }]))
    }

    fn map_reduce(&mut self) -> Result<MapReduce> {
        let mut part = |word: &str, optional: bool| match self.expect(word) {
            Ok(()) => self.expr().map(Some),
            Err(_) if optional => Ok(None),
            Err(error) => Err(error.hint("write it like: MapReduce map f(line) combine g reduce h")),
        };
        let (map, combine, reduce) = (part("map", false)?, part("combine", true)?, part("reduce", false)?);
        Ok(map.zip(reduce).map(|(map, reduce)| MapReduce { map, combine, reduce }).expect("these are not optional"))
    }

    fn lateral_view(&mut self) -> Result<LateralView> {
        let outer = !self.ahead(1).is("(") && self.eat("outer");
        let call = self.expr()?;
        let goes_on = self.sees("as") || self.peek().starts_line || self.next_clause().is_some();
        let table = (!goes_on && self.peek().class != Class::Symbol).then(|| self.name()).transpose()?;
        Ok(LateralView { outer, call, table, names: if self.eat("as") { self.list(Self::name)? } else { Vec::new() } })
    }

    /// Its place among the clauses.
    fn next_clause(&self) -> Option<usize> {
        let is_join = JOINS.iter().any(|(words, _)| self.sees(words));
        CLAUSES.iter().position(|&clause| if clause == "join" { is_join } else { self.sees(clause) })
    }

    fn join(&mut self) -> Result<Join> {
        let span = self.peek().span;
        let Some(kind) = JOINS.iter().find(|(words, _)| self.eat(words)).and_then(|(_, kind)| *kind) else {
            return Err((self.since(span).error("the joins are `join`, `left join` and `full join`"))
                .hint("for a right join, swap the sides; for every pair of rows, write: join … on true"));
        };
        let from = self.from()?;
        self.expect("on").map_err(|error| error.hint("write it like: join \"plans.csv\" as p on user = p.login"))?;
        Ok(Join { kind, span, from, on: self.expr()? })
    }

    fn fill(&mut self) -> Result<Fill> {
        let (span, value) = (self.next().span, self.expr()?);
        let mut bound = |word| self.eat(word).then(|| self.expr()).transpose();
        Ok(Fill { span, value, first: bound("from")?, last: bound("to")? })
    }

    /// A query may have one limit for each key, and one for all.
    fn limit(&mut self, query: &mut Query, span: crate::Span) -> Result<()> {
        let rows = self.plain()?;
        let had_one = match self.eat("by") {
            true => query.limit_by.replace((rows, self.list(Self::expr)?)).is_some(),
            false => query.limit.replace(rows).is_some(),
        };
        if had_one { Err(span.error("this query has a second `limit`").hint("merge the two")) } else { Ok(()) }
    }

    /// Takes the next clause, if there is one.
    fn clause(&mut self, query: &mut Query, seen: &mut Vec<&'static str>) -> Result<bool> {
        let Some(rank) = self.next_clause() else { return Ok(false) };
        let (clause, span) = (CLAUSES[rank], self.peek().span);
        if (seen.contains(&clause) && !["lateral view", "join", "limit"].contains(&clause))
            || (rank >= FIRST_OUTPUT && !query.routes.is_empty())
        {
            let hint = if rank >= FIRST_OUTPUT { "put several outputs in one pair of braces" } else { "merge the two" };
            return Err(span.error(format!("this query has a second `{clause}`")).hint(hint));
        }
        if let Some(later) =
            seen.iter().find(|other| rank < FIRST_LOOSE && CLAUSES[rank + 1..FIRST_OUTPUT].contains(other))
        {
            return Err(span.error(format!("`{clause}` must come before `{later}`")));
        }
        seen.push(clause);
        if clause != "join" {
            self.eat(clause);
        }
        match clause {
            "from" => query.from = Some(self.from()?),
            "lateral view" | "join" if query.lateral_views.len() + query.joins.len() == MOST_STEPS => {
                return Err(super::parser::too_deep(span));
            }
            "lateral view" => query.lateral_views.push(self.lateral_view()?),
            "join" => query.joins.push(self.join()?),
            "group by" | "having" if query.map_reduce.is_some() => {
                return Err(span.error(format!("`MapReduce` takes no `{clause}`")).hint("use it as a query in `from`"));
            }
            "where" => query.filter = Some(self.expr()?),
            "group by" => {
                query.group_by = self.list(Self::item)?;
                query.fill = self.sees("fill").then(|| self.fill()).transpose()?;
            }
            "having" => query.having = Some(self.expr()?),
            "order by" => query.order_by = self.list(Self::sort_key)?,
            "limit" => self.limit(query, span)?,
            "tofile" => query.routes = vec![self.route(Rows::All)?],
            _ => {
                query.routes = vec![self.branch()?];
                while self.eat(",") && !self.sees("}") {
                    query.routes.push(self.branch()?);
                }
                self.expect("}")?;
            }
        }
        Ok(true)
    }

    fn item(&mut self) -> Result<Item> {
        let expr = if self.sees("*") {
            self.leaf(Kind::Star)
        } else if self.ahead(1).is(".") && self.ahead(2).is("*") {
            let side = self.simple_name()?;
            self.expect(". *")?;
            self.node(side.span, Kind::SideStar(side.value), Vec::new())?
        } else {
            self.expr()?
        };
        Ok(Item { expr, alias: self.alias()? })
    }

    fn alias(&mut self) -> Result<Option<Word>> {
        let named = self.eat("as");
        named.then(|| if self.peek().class == Class::Text { self.path() } else { self.name() }).transpose()
    }

    fn from(&mut self) -> Result<From> {
        let source = if self.sees("(") {
            let inner = self.in_parentheses(|parser| parser.nested(Self::query))?;
            if let Some(route) = inner.routes.first() {
                return Err(route
                    .path
                    .span
                    .error("a query in `from` cannot write a file")
                    .hint("move `tofile` to the outer query"));
            }
            Source::Query(Box::new(inner))
        } else if self.peek().class == Class::Text {
            Source::Files(self.files()?)
        } else {
            Source::Table(self.table_name()?)
        };
        Ok(From { source, alias: self.alias()? })
    }

    pub fn sort_key(&mut self) -> Result<(Expr, SortOrder)> {
        let expr = self.expr()?;
        let descending = !self.eat("asc") && self.eat("desc");
        Ok((expr, SortOrder { descending, nulls_first: !self.eat("nulls last") && self.eat("nulls first") }))
    }

    fn branch(&mut self) -> Result<Route> {
        let rows = if self.eat("else") { Rows::Rest } else { Rows::Where(self.expr()?) };
        self.expect("tofile")?;
        self.route(rows)
    }

    fn route(&mut self, rows: Rows) -> Result<Route> {
        Ok(Route { rows, path: self.path()?, options: self.options()? })
    }
}
