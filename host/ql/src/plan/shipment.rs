//! The columns that one stage sends to the next, so that expressions can be evaluated there instead.

use super::{Planner, place_in, projection::is_access, relation::Relation};
use weir_spec::{ALL_ROWS, Expr, Op, Sink, SortKey, SortOrder, Source, Target, Type, Value};

/// The first values tell the partition.
pub struct Shipment {
    pub values: Vec<Expr>,
    partition: usize,
}

/// The column that this is, or is a field or an item of.
pub fn stored_in(expr: &Expr) -> Option<&Expr> {
    match expr.op {
        Op::Column(_) | Op::Generated(_) => Some(expr),
        _ if is_access(expr) && matches!(expr.args[1].op, Op::Literal(_)) => stored_in(&expr.args[0]),
        _ => None,
    }
}

impl Shipment {
    pub fn new(partition: Vec<Expr>) -> Shipment {
        Shipment { partition: partition.len(), values: partition }
    }

    /// Gives the value's place.
    pub fn add(&mut self, value: &Expr) -> usize {
        place_in(&mut self.values, value.clone())
    }

    /// Makes an expression about the next stage. `own` rewrites the parts that will only be known there.
    ///
    /// Only columns are sent, and nothing is computed from them beforehand, so a condition still shields what it did.
    pub fn rewrite(&mut self, expr: &mut Expr, own: &impl Fn(&Expr) -> Option<Expr>) {
        match own(expr) {
            Some(rewritten) => *expr = rewritten,
            None if stored_in(expr).is_some_and(|column| own(column).is_none()) => {
                *expr = Expr::column(self.add(expr), expr.ty.clone());
            }
            None => expr.args.iter_mut().for_each(|arg| self.rewrite(arg, own)),
        }
    }

    /// The next stage's columns.
    pub fn columns(&self) -> Vec<Expr> {
        self.values.iter().enumerate().map(|(at, value)| Expr::column(at, value.ty.clone())).collect()
    }

    /// The same once it is sorted, and then whether a row begins a new partition.
    pub fn sorted_columns(&self) -> Vec<Expr> {
        let never = Expr::literal(Value::Bool(false), Type::Bool);
        let begins = if self.partition == 0 { never } else { Expr::column(self.values.len(), Type::Bool) };
        self.columns().into_iter().chain([begins]).collect()
    }

    /// What takes the shipment to a stage, each partition sorted by `order`. Of each, only `limit` rows are sure to come.
    pub fn sink(&self, order: Vec<SortKey>, limit: Option<u64>) -> (Sink, Source) {
        let ascending = |value| SortKey { value, order: SortOrder::default() };
        let (keys, columns) = ((0..self.partition).map(ascending).chain(order).collect(), self.values.len());
        match self.partition {
            0 => (Sink::Sort { keys, columns, limit }, Source::Sorted { limit: Some(ALL_ROWS) }),
            by => (
                Sink::Partition { by, keys: Vec::clone(&keys), limit },
                Source::Partitions { by, keys, columns, for_join: false },
            ),
        }
    }
}

impl Planner<'_> {
    /// Gives the rows as they come in the stage that takes the shipment.
    pub(super) fn ship(
        &mut self,
        rows: &Relation,
        shipment: &Shipment,
        mut order: Vec<SortKey>,
        limit: Option<u64>,
    ) -> Relation {
        rows.break_ties(&mut order, shipment.partition..shipment.values.len());
        let (sink, source) = shipment.sink(order, limit);
        let stage = self.add_stage(source);
        self.attach(rows, shipment.values.clone(), sink, Target::Stage(stage));
        Relation { unordered: true, ..Relation::of(stage) }
    }
}
