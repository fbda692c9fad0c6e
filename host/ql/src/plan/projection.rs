//! Narrows a scan's nested columns to the fields that a pipeline uses, so that the others are not decoded.

use std::collections::HashMap;
use weir_spec::{Expr, Op, Part, Pipeline, RowFunction, Type};

/// Whether it takes a field, an item or a map's value from its first argument.
pub fn is_access(expr: &Expr) -> bool {
    expr.is_call("field") || expr.is_call("element")
}

pub fn accessed_type(access: &Expr) -> Type {
    let (whole, name) = (&access.args[0].ty, access.args[1].as_text());
    let child =
        name.and_then(|name| whole.field_index(name)).map_or(whole.children().last(), |at| whole.children().nth(at));
    child.expect("the binder has checked the access").clone()
}

/// How much is used of the scan's columns, and of those that steps have added.
#[derive(Default)]
struct Uses {
    columns: HashMap<usize, Part>,
    generated: HashMap<usize, Part>,
}

impl Uses {
    fn add(&mut self, expr: &Expr, part: Part) {
        let part = if expr.ty.is_nested() { part } else { Part::Whole };
        let of_first = match &expr.op {
            Op::Column(at) => return self.columns.entry(*at).or_insert(Part::NONE).add(part),
            Op::Generated(at) => return self.generated.entry(*at).or_insert(Part::NONE).add(part),
            _ if expr.is_call("field") => Part::Fields(vec![(expr.args[1].as_text().unwrap_or_default().into(), part)]),
            _ if expr.is_call("element") => part,
            _ if expr.is_call("size") || expr.is_call("is null") => Part::NONE,
            _ => Part::Whole,
        };
        let mut parts = [of_first].into_iter();
        expr.args.iter().for_each(|arg| self.add(arg, parts.next().unwrap_or(Part::Whole)));
    }
}

/// Points the pipeline's columns at what `field` gives for each and the part of it that is used: a place and a type.
///
/// Each filter has parts of its own, so that it does not decode, and fail on, what only the rows that it keeps need.
pub fn project(pipeline: &mut Pipeline, field: &mut impl FnMut(usize, Part) -> (usize, Type)) {
    let mut uses = Uses::default();
    let mut narrow = |exprs: &mut [Expr], part: Part, uses: &mut Uses| {
        exprs.iter().for_each(|expr| uses.add(expr, part.clone()));
        let mut parts: Vec<_> = uses.columns.drain().collect();
        parts.sort_by_key(|(column, _)| *column);
        let fields: HashMap<_, _> = parts.into_iter().map(|(column, part)| (column, field(column, part))).collect();
        exprs.iter_mut().for_each(|expr| point_at(expr, &fields));
    };
    narrow(&mut pipeline.values, Part::Whole, &mut uses);
    pipeline.filters.chunks_mut(1).for_each(|filter| narrow(filter, Part::Whole, &mut uses));
    let mut generated: usize = pipeline.steps.iter().map(|step| step.columns().len()).sum();
    for step in pipeline.steps.iter_mut().rev() {
        // An item is the last column that `explode` gives. The steps that renumber the columns come after all those.
        let part = match step.function {
            RowFunction::Explode { .. } => uses.generated.remove(&(generated - 1)).unwrap_or(Part::NONE),
            _ => Part::Whole,
        };
        narrow(step.condition.as_mut_slice(), Part::Whole, &mut uses);
        generated -= step.columns().len();
        if !step.kind.keeps_columns() {
            uses.generated.clear();
        }
        narrow(&mut step.arguments, part, &mut uses);
        step.filters.chunks_mut(1).for_each(|filter| narrow(filter, Part::Whole, &mut uses));
    }

    let mut types = Vec::new();
    for step in &mut pipeline.steps {
        step.filters.iter_mut().chain(&mut step.arguments).for_each(|expr| retype(expr, &types));
        if !step.kind.keeps_columns() {
            types.clear();
        }
        types.extend(step.columns().into_iter().map(|(_, ty)| ty));
        step.condition.iter_mut().for_each(|expr| retype(expr, &types));
    }
    pipeline.filters.iter_mut().chain(&mut pipeline.values).for_each(|expr| retype(expr, &types));
}

fn point_at(expr: &mut Expr, fields: &HashMap<usize, (usize, Type)>) {
    if let Op::Column(column) = &mut expr.op {
        (*column, expr.ty) = fields[column].clone();
    }
    expr.args.iter_mut().for_each(|arg| point_at(arg, fields));
}

fn retype(expr: &mut Expr, generated: &[Type]) {
    expr.args.iter_mut().for_each(|arg| retype(arg, generated));
    match expr.op {
        Op::Generated(at) => expr.ty = generated[at].clone(),
        _ if is_access(expr) => expr.ty = accessed_type(expr),
        _ => {}
    }
}
