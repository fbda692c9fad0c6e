//! Queries and their clauses.

use super::{
    ast::{Expr, From, Item, Kind, Query, Route, Rows, Source, Verb, Word},
    lexer::Class,
    parser::Parser,
};
use crate::{Located, Result};
use weir_spec::SortOrder;

const VERBS: [(&str, Verb); 4] = [
    ("process", Verb::Process),
    ("select", Verb::Select { distinct: false }),
    ("count", Verb::Count),
    ("countd", Verb::CountD),
];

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
        let mut query = Query {
            verb: Located { value: verb, span },
            items: self.list(Self::item)?,
            from: None,
            filter: None,
            group_by: Vec::new(),
            having: None,
            order_by: Vec::new(),
            limit: None,
            routes: Vec::new(),
        };
        let mut seen = Vec::new();
        while self.clause(&mut query, &mut seen)? {}
        Ok(query)
    }

    /// Takes the next clause, if there is one.
    fn clause(&mut self, query: &mut Query, seen: &mut Vec<&'static str>) -> Result<bool> {
        const CLAUSES: [&str; 8] = ["from", "where", "group by", "having", "order by", "limit", "tofile", "{"];
        let Some(rank) = CLAUSES.iter().position(|clause| self.sees(clause)) else { return Ok(false) };
        let (clause, span) = (CLAUSES[rank], self.peek().span);
        if seen.contains(&clause) || (rank >= 6 && !query.routes.is_empty()) {
            let hint = if rank >= 6 { "put several outputs in one pair of braces" } else { "merge the two" };
            return Err(span.error(format!("this query has a second `{clause}`")).hint(hint));
        }
        if let Some(later) = seen.iter().find(|other| rank < 3 && CLAUSES[rank..6].contains(other)) {
            return Err(span.error(format!("`{clause}` must come before `{later}`")));
        }
        seen.push(clause);
        self.eat(clause);
        match clause {
            "from" => query.from = Some(self.from()?),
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
            return Err(self.expected("a path in quotes, or a query in parentheses"));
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
