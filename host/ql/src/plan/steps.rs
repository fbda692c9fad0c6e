//! Plans the functions that give rows: `lateral view` and `MapReduce`.

use super::{Planner, relation::Relation, shipment::Shipment};
use crate::{
    Result,
    script::Context,
    syntax::ast::{self, Kind},
};
use weir_spec::{Expr, Op, RowFunction, SortKey, SortOrder, Step, StepKind, UdfKind};

/// The columns of a row that a function gives, as those from `first` on that steps have added.
fn generated(step: &Step, first: usize) -> Vec<(String, Expr)> {
    (first..).zip(step.columns()).map(|(at, (name, ty))| (name, Expr::new(Op::Generated(at), Vec::new(), ty))).collect()
}

/// Moves filters ahead of the lateral views and joins whose columns they do not use, so that a function is not called for rows
/// that are ruled out. The filters keep their order, since one may shield the next.
pub fn filter_early(steps: &mut [Step], generated: usize, filters: &mut Vec<Expr>) {
    let Some((step @ Step { kind: StepKind::Expand { .. }, .. }, earlier)) = steps.split_last_mut() else {
        return;
    };
    let (first_own, before) = (generated - step.columns().len(), &mut step.filters);
    let is_free = |filter: &&Expr| !filter.any(&mut |part| matches!(part.op, Op::Generated(at) if at >= first_own));
    before.extend(filters.drain(..filters.iter().take_while(is_free).count()));
    filter_early(earlier, first_own, before);
}

impl Relation {
    /// Gives the step's columns.
    pub fn add_step(&mut self, kind: StepKind, function: RowFunction, arguments: Vec<Expr>) -> Vec<(String, Expr)> {
        let step = Step {
            kind,
            filters: super::conjuncts(&std::mem::take(&mut self.filters)),
            function,
            arguments,
            condition: None,
        };
        let first = if kind.keeps_columns() { self.generated } else { 0 };
        let columns = generated(&step, first);
        self.generated = first + columns.len();
        self.steps.push(step);
        columns
    }
}

impl Planner<'_> {
    /// Adds a step to the relation, and gives the step's columns.
    fn add_step(
        &self,
        rows: &mut Relation,
        kind: StepKind,
        call: &ast::Expr,
        given: Vec<Expr>,
        context: &Context,
    ) -> Result<Vec<(String, Expr)>> {
        let expands = matches!(kind, StepKind::Expand { .. });
        let kinds: &[_] = if expands { &[UdfKind::Table, UdfKind::Mapper] } else { &[UdfKind::Reducer] };
        let (udf, arguments) = self.binder(rows, context).step(call, kinds, given)?;
        Ok(rows.add_step(kind, RowFunction::Udf(udf), arguments))
    }

    pub(super) fn lateral_view(&self, rows: &mut Relation, view: &ast::LateralView, context: &Context) -> Result<()> {
        let kind = StepKind::Expand { outer: view.outer };
        let columns = match [false, true]
            .into_iter()
            .find(|&numbered| view.call.kind == Kind::call(if numbered { "posexplode" } else { "explode" }))
        {
            Some(numbered) => {
                let list = self
                    .binder(rows, context)
                    .exploded(&view.call, view.names.len().saturating_sub(numbered.into()))?;
                rows.add_step(kind, RowFunction::Explode { numbered }, vec![list])
            }
            None if view.call.kind == Kind::call("spread") && context.udfs.get("spread").is_none() => {
                let (function, arguments) = self.binder(rows, context).spread(&view.call)?;
                rows.add_step(kind, function, arguments)
            }
            None => self.add_step(rows, kind, &view.call, Vec::new(), context)?,
        };
        if !view.names.is_empty() && view.names.len() != columns.len() {
            let names = columns.iter().map(|(name, _)| &name[..]).collect::<Vec<_>>().join(", ");
            let error = view.names[0]
                .span
                .error(format!("this function gives {} column(s), so it needs as many names", columns.len()));
            return Err(error.hint(format!("write `as {names}`")));
        }
        for (at, (own_name, expr)) in columns.into_iter().enumerate() {
            let name = view.names.get(at).map_or(own_name, |name| name.value.clone());
            view.table.iter().for_each(|table| rows.add_hidden(&format!("{}.{name}", table.value), expr.clone()));
            rows.add(&name, Ok(expr));
        }
        Ok(())
    }

    /// Gives the reducer's rows.
    pub(super) fn map_reduce(
        &mut self,
        mut rows: Relation,
        parts: &ast::MapReduce,
        context: &Context,
    ) -> Result<Relation> {
        let pair = |columns: Vec<(String, Expr)>, part: &ast::Expr| match columns.len() {
            2 => Ok(columns.into_iter().map(|(_, expr)| expr).collect::<Vec<_>>()),
            count => Err(part.span.error(format!("this must give a key and a value, but it gives {count} column(s)"))),
        };
        let mut pairs = pair(
            self.add_step(&mut rows, StepKind::Expand { outer: false }, &parts.map, Vec::new(), context)?,
            &parts.map,
        )?;
        if let Some(combine) = &parts.combine {
            pairs = pair(self.add_step(&mut rows, StepKind::Combine, combine, pairs, context)?, combine)?;
        }
        let mut shipment = Shipment::new(pairs[..1].to_vec());
        shipment.values.push(pairs.remove(1));
        let mut reduced = self.ship(&rows, &shipment, vec![SortKey { value: 1, order: SortOrder::default() }], None);
        for (name, expr) in self.add_step(&mut reduced, StepKind::Reduce, &parts.reduce, shipment.columns(), context)? {
            reduced.add(&name, Ok(expr));
        }
        Ok(reduced)
    }
}
