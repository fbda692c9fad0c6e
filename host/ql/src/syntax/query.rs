//! Queries and their clauses.

use super::{
    ast::{Expr, From, Item, Kind, LateralView, MapReduce, Query, Route, Rows, Source, Verb, Word},
    lexer::Class,
    parser::Parser,
};
use crate::{Located, Result};
use weir_spec::SortOrder;

const VERBS: [(&str, Verb); 5] = [
    ("process", Verb::Process),
    ("select", Verb::Select { distinct: false }),
    ("count", Verb::Count),
    ("countd", Verb::CountD),
    ("mapreduce", Verb::MapReduce),
];

const CLAUSES: [&str; 9] = ["from", "lateral view", "where", "group by", "having", "order by", "limit", "tofile", "{"];
/// The clauses before this keep their order, and those from the second on name outputs.
const FIRST_LOOSE: usize = 4;
const FIRST_OUTPUT: usize = 7;

fn without_clauses(verb: Located<Verb>, items: Vec<Item>) -> Query {
    let (from, lateral_views, map_reduce, filter, group_by, having, order_by, limit, routes) = Default::default();
    Query { verb, items, from, lateral_views, map_reduce, filter, group_by, having, order_by, limit, routes }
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
        let goes_on = self.sees("as") || self.peek().starts_line || CLAUSES.iter().any(|clause| self.sees(clause));
        let table = (!goes_on && self.peek().class != Class::Symbol).then(|| self.name()).transpose()?;
        Ok(LateralView { outer, call, table, names: if self.eat("as") { self.list(Self::name)? } else { Vec::new() } })
    }

    /// Takes the next clause, if there is one.
    fn clause(&mut self, query: &mut Query, seen: &mut Vec<&'static str>) -> Result<bool> {
        let Some(rank) = CLAUSES.iter().position(|clause| self.sees(clause)) else { return Ok(false) };
        let (clause, span) = (CLAUSES[rank], self.peek().span);
        if (seen.contains(&clause) && clause != "lateral view") || (rank >= FIRST_OUTPUT && !query.routes.is_empty()) {
            let hint = if rank >= FIRST_OUTPUT { "put several outputs in one pair of braces" } else { "merge the two" };
            return Err(span.error(format!("this query has a second `{clause}`")).hint(hint));
        }
        if let Some(later) =
            seen.iter().find(|other| rank < FIRST_LOOSE && CLAUSES[rank + 1..FIRST_OUTPUT].contains(other))
        {
            return Err(span.error(format!("`{clause}` must come before `{later}`")));
        }
        seen.push(clause);
        self.eat(clause);
        match clause {
            "from" => query.from = Some(self.from()?),
            "lateral view" if query.lateral_views.len() == super::MAX_DEPTH / 10 => {
                return Err(super::parser::too_deep(span));
            }
            "lateral view" => query.lateral_views.push(self.lateral_view()?),
            "group by" | "having" if query.map_reduce.is_some() => {
                return Err(span.error(format!("`MapReduce` takes no `{clause}`")).hint("use it as a query in `from`"));
            }
            "where" => query.filter = Some(self.expr()?),
            "group by" => query.group_by = self.list(Self::item)?,
            "having" => query.having = Some(self.expr()?),
            "order by" => query.order_by = self.list(Self::sort_key)?,
            "limit" => query.limit = Some(self.plain()?),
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
        let expr = if self.sees("*") { self.leaf(Kind::Star) } else { self.expr()? };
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

    fn sort_key(&mut self) -> Result<(Expr, SortOrder)> {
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
