//! Binds a join: names the right side's columns, and finds in the condition what to look rows up by.
//!
//! Until a pipeline ends, a join is a step that adds columns to its left side. `placement` then settles where it runs.

use super::{
    Planner,
    aggregate::always,
    conjuncts,
    relation::{Relation, RightSide},
    shipment::stored_in,
};
use crate::{Result, script::Context, syntax::ast};
use std::rc::Rc;
use weir_spec::{Expr, Join, JoinColumn, JoinKind, JoinMethod, Lookup, Op, RowFunction, StepKind, Type};

/// A join's condition, part by part. The columns that steps have added are the right side's from `first_right` on.
struct Condition {
    parts: Vec<Expr>,
    first_right: usize,
}

/// The values sought for a left row, and those that the right rows are found by.
type Keys = (Vec<Expr>, Vec<Expr>);

impl Condition {
    fn uses_right(&self, expr: &Expr) -> bool {
        expr.any(&mut |part| matches!(part.op, Op::Generated(at) if at >= self.first_right))
    }

    fn uses_left(&self, expr: &Expr) -> bool {
        expr.any(&mut |part| {
            matches!(part.op, Op::Column(_)) || matches!(part.op, Op::Generated(at) if at < self.first_right)
        })
    }

    fn is_right(&self, expr: &Expr) -> bool {
        self.uses_right(expr) && !self.uses_left(expr)
    }

    /// The two sides of a call of one of `names`, or of one of `mirrored` that has the right side first.
    fn sides(&self, part: &Expr, names: &[&str], mirrored: &[&str]) -> Option<(Expr, Expr)> {
        let [first, second] = &part.args[..] else { return None };
        let fits = |(names, left, right): &(&[&str], &Expr, &Expr)| {
            names.iter().any(|name| part.is_call(name)) && self.is_right(right) && !self.uses_right(left)
        };
        let (_, left, right) = [(names, first, second), (mirrored, second, first)].into_iter().find(fits)?;
        Some((left.clone(), right.clone()))
    }

    fn take_network(&mut self) -> Option<Keys> {
        let found = |(at, part)| Some((at, self.sides(part, &["in_cidr"], &[])?));
        let (at, (address, network)) = self.parts.iter().enumerate().find_map(found)?;
        self.parts.remove(at);
        Some((vec![address], vec![network]))
    }

    fn take_equalities(&mut self) -> Option<Keys> {
        let (mut keys, parts) = (Keys::default(), std::mem::take(&mut self.parts));
        for part in parts {
            match self.sides(&part, &["="], &["="]).filter(|(left, _)| self.uses_left(left)) {
                Some(sides) => keys.extend([sides]),
                None => self.parts.push(part),
            }
        }
        (!keys.0.is_empty()).then_some(keys)
    }

    fn take_range(&mut self) -> Option<Keys> {
        let (above, below) = ([">=", ">"], ["<=", "<"]);
        let this = &*self;
        let bounds = |names, mirrored| this.parts.iter().filter_map(move |part| this.sides(part, names, mirrored));
        let (value, low, high) = bounds(&above, &below).find_map(|(value, low)| {
            let (_, high) = bounds(&below, &above).find(|(other, _)| *other == value)?;
            Some((value, low, high))
        })?;
        // What the lookup is sure of need not be asked again.
        let is_exact = value.ty.is_number() || value.ty.is_time() || value.ty == Type::Ip;
        let settled = [(">=", &low), ("<=", &high)]
            .map(|(name, end)| Expr::call(name, vec![value.clone(), end.clone()], Type::Bool));
        self.parts.retain(|part| !is_exact || !settled.contains(part));
        Some((vec![value], vec![low, high]))
    }

    /// The same, over the right side's own rows.
    fn on_right(&self, expr: &Expr, columns: &[Expr]) -> Expr {
        match expr.op {
            Op::Generated(at) => columns[at - self.first_right].clone(),
            _ => Expr { args: expr.args.iter().map(|arg| self.on_right(arg, columns)).collect(), ..expr.clone() },
        }
    }
}

impl Planner<'_> {
    pub(super) fn joins(&mut self, rows: &mut Relation, query: &ast::Query, context: &Context) -> Result<()> {
        let own_columns = rows.columns.len();
        for join in &query.joins {
            let (right, is_small) = self.right_side(join, query)?;
            let (first_right, alias) = (rows.generated, join.from.alias.as_ref().map(|alias| &alias.value[..]));
            if let Some(alias) = join.from.alias.as_ref().filter(|alias| rows.has_side(&alias.value)) {
                return Err(alias.span.error(format!("two sides of this query are called `{}`", alias.value)));
            }
            let left_columns = rows.columns.len();
            let columns = rows.add_side(&right, alias, own_columns)?;
            let bound = self.binder(rows, context).join_condition(&join.on)?;
            let mut condition = Condition { parts: conjuncts(&[bound]), first_right };
            check_joins(&condition, join, self.script)?;

            let (by, (sought, keys)) = if let Some(keys) = condition.take_network() {
                (Some(Lookup::Network), keys)
            } else if let Some(keys) = condition.take_equalities() {
                ((is_small && join.kind != JoinKind::Full).then_some(Lookup::Equality), keys)
            } else if let Some(keys) = condition.take_range() {
                (Some(Lookup::Range), keys)
            } else {
                (Some(Lookup::Equality), (vec![always()], vec![always()]))
            };
            if join.kind == JoinKind::Full && by.is_some() {
                let error = join.on.span.error("a `full join` needs an equality between its two sides");
                return Err(error.hint("by a range or a network, use `join` or `left join`"));
            }
            let exprs: Vec<_> = columns.iter().map(|(_, expr)| expr.clone()).collect();
            let mut side = RightSide {
                rows: right.rows(),
                keys: keys.iter().map(|key| condition.on_right(key, &exprs)).collect(),
                columns,
            };
            if join.kind != JoinKind::Full {
                let (own, others): (Vec<_>, _) =
                    condition.parts.iter().cloned().partition(|part| condition.is_right(part));
                side.rows.filters.extend(own.iter().map(|part| condition.on_right(part, &exprs)));
                side.rows.filters.extend(side.keys.iter().cloned().map(Expr::is_not_null));
                condition.parts = others;
            }
            let method = by.map_or(JoinMethod::Shuffle { keys: keys.len(), nulls_match: false }, |by| {
                JoinMethod::Lookup { side: 0, by }
            });
            let has_left = rows.join(join.kind, method, (sought, condition.parts), side).pop().expect("it is the last");
            if join.kind == JoinKind::Full {
                // Computed from NULLs, a value such as `coalesce(x, 0)` would not be NULL.
                for expr in rows.exprs_mut().take(left_columns).flatten().filter(|expr| stored_in(expr).is_none()) {
                    let ty = expr.ty.clone();
                    *expr = Expr::new(Op::Case, vec![has_left.clone(), expr.clone(), Expr::null(ty.clone())], ty);
                }
            }
        }
        Ok(())
    }

    /// Its rows, and whether they are thought to fit in memory.
    fn right_side(&mut self, join: &ast::Join, outer: &ast::Query) -> Result<(Relation, bool)> {
        let at = self.joined.iter().position(|(span, _)| *span == join.span).expect("each join has an input");
        let (context, inner) = (self.joined[at].1.clone(), join.from.source.query());
        let mut rows = self.open(at + 1, &context, inner.map_or(outer, ast::Query::innermost).has_star());
        if let Some(inner) = inner {
            rows = self.query(inner, rows, &context)?.0;
        }
        Ok((rows, self.scans[at + 1].is_small))
    }
}

/// With `on user = user` both names are the left side's, and every row would match every other.
fn check_joins(condition: &Condition, join: &ast::Join, script: &str) -> Result<()> {
    let is_vain = |part: &Expr| part.is_call("=") && part.args[0] == part.args[1] && condition.uses_left(part);
    let uses = |test: fn(&Condition, &Expr) -> bool| condition.parts.iter().any(|part| test(condition, part));
    if !condition.parts.iter().any(is_vain) && (uses(Condition::uses_right) || !uses(Condition::uses_left)) {
        return Ok(());
    }
    let text = weir_spec::excerpt(join.on.span.of(script).as_bytes());
    let alias = join.from.alias.as_ref().map_or("a", |alias| &alias.value);
    Err((join.on.span.error(format!("`{text}` compares the left side with itself")))
        .hint(format!("a name that both sides have is the left one's; write: join … as {alias} on id = {alias}.id")))
}

impl Relation {
    /// Adds the step, and gives the columns that it adds.
    pub(super) fn join(
        &mut self,
        kind: JoinKind,
        method: JoinMethod,
        (sought, condition): (Vec<Expr>, Vec<Expr>),
        side: RightSide,
    ) -> Vec<Expr> {
        let column =
            |(name, expr): &(String, Expr)| JoinColumn { name: name.clone(), ty: expr.ty.clone(), place: None };
        let join = Join { kind, method, columns: side.columns.iter().map(column).collect() };
        let kind =
            if kind == JoinKind::Full { StepKind::Walk } else { StepKind::Expand { outer: kind == JoinKind::Left } };
        self.unordered |= side.rows.unordered || matches!(method, JoinMethod::Shuffle { .. });
        self.right_sides.push(Rc::new(side));
        let columns = self.add_step(kind, RowFunction::Join(join), sought);
        let step = self.steps.last_mut().expect("it was just added");
        step.condition = (!condition.is_empty()).then(|| Expr::new(Op::And, condition, Type::Bool));
        columns.into_iter().map(|(_, expr)| expr).collect()
    }
}

impl super::bind::Binder<'_> {
    fn join_condition(&mut self, syntax: &ast::Expr) -> Result<Expr> {
        let condition = self.condition(syntax)?;
        self.aggregates.forbid(&condition, syntax.span, "a join's condition")?;
        Ok(condition)
    }
}
