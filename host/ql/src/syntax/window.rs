//! `over (…)`.

use super::{
    ast::{Expr, Kind, Over},
    parser::Parser,
};
use crate::Result;
use weir_spec::{LastRow, Reach};

impl Parser<'_> {
    /// The call, with the window after it if there is one.
    pub fn over(&mut self, call: Expr) -> Result<Expr> {
        if !self.eat("over (") {
            return Ok(call);
        }
        let partition = if self.eat("partition by") { self.list(Self::expr)? } else { Vec::new() };
        let keys = if self.eat("order by") { self.list(Self::sort_key)? } else { Vec::new() };
        let (keys, order): (Vec<_>, _) = keys.into_iter().unzip();
        if self.sees("range") && !self.eat("range between unbounded preceding and current row") {
            let error = self.peek().span.error("a window is counted in rows");
            return Err(
                error.hint("write it like: rows between 6 preceding and current row; `fill` gives each bucket a row")
            );
        }
        let rows = self.eat("rows").then(|| self.reach()).transpose()?;
        self.expect(")")?;
        let (span, over) = (call.span, Over { partition: partition.len(), order, rows });
        self.node(span, Kind::Over(over), [vec![call], partition, keys].concat())
    }

    fn reach(&mut self) -> Result<Reach> {
        let (span, between) = (self.peek().span, self.eat("between"));
        let first = self.edge("unbounded preceding")?;
        let last = if between { self.expect("and").and_then(|()| self.edge("unbounded following"))? } else { Some(0) };
        if first.zip(last).is_some_and(|(first, last)| first > last) {
            return Err(self.since(span).error("these rows end before they begin"));
        }
        Ok(Reach { first, last: last.map_or(LastRow::OfPartition, LastRow::After) })
    }

    /// How many rows after the current one it is, unless it is unbounded.
    fn edge(&mut self, unbounded: &str) -> Result<Option<i64>> {
        if self.eat(unbounded) {
            return Ok(None);
        } else if self.eat("current row") {
            return Ok(Some(0));
        }
        let rows = i64::from(self.whole_number::<i32>(&format!("`{unbounded}`, `current row` or a number of rows"))?);
        if self.eat("following") { Ok(Some(rows)) } else { self.expect("preceding").map(|()| Some(-rows)) }
    }
}
