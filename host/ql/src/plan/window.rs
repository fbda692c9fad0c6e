//! Window functions, and `limit … by`.
//!
//! Each way of dividing and ordering the rows is a stage. An aggregate over whole partitions is instead computed as
//! groups and joined to the rows, so that no partition need fit in memory.

use super::{
    Planner,
    aggregate::{Aggregates, Use, always, has_aggregate},
    bind::{Alias, Arg, Binder},
    clauses::Clauses,
    place_in,
    relation::{Relation, RightSide},
    shipment::Shipment,
};
use crate::{
    Result, Span,
    syntax::{
        MOST_STEPS,
        ast::{self, Kind, Over},
    },
};
use weir_spec::{
    Expr, JoinKind, JoinMethod, LastRow, Op, Reach, RowFunction, SortKey, SortOrder, StepKind, Type, Window,
    WindowCall, WindowFunction,
};

pub const NAMES: [&str; 5] = ["row_number", "rank", "dense_rank", "lag", "lead"];
/// Until windows are planned, one stands in an expression as a call of this name. Its arguments are its number, the
/// partition's keys, the order's keys, and what the function takes.
const OVER: &str = "over";
/// While a window's aggregate is bound, its argument `n` is this column plus `n`, if that holds the query's aggregates.
const STAND_IN: usize = 1 << 29;

#[derive(Clone, PartialEq)]
pub struct WindowUse {
    function: Function,
    partition: usize,
    order: Vec<SortOrder>,
}

#[derive(Clone, PartialEq)]
enum Function {
    Ordered(WindowFunction),
    Whole(Use),
}

pub fn has_window(expr: &Expr) -> bool {
    expr.any(&mut |part| part.is_call(OVER))
}

pub fn forbid_window(expr: &Expr, span: Span, place: &str) -> Result<()> {
    let error = || {
        span.error(format!("a window function cannot be used in {place}"))
            .hint("compute it first, in a query in `from`")
    };
    if has_window(expr) { Err(error()) } else { Ok(()) }
}

fn replace(expr: &mut Expr, with: &impl Fn(&Expr) -> Option<Expr>) {
    match with(expr) {
        Some(other) => *expr = other,
        None => expr.args.iter_mut().for_each(|arg| replace(arg, with)),
    }
}

/// What `over (…)` says, bound.
struct Division {
    partition: Vec<Expr>,
    order: Vec<(Expr, SortOrder)>,
}

impl Division {
    fn call(&self, function: Function, inputs: Vec<Expr>, ty: Type, windows: &mut Vec<WindowUse>) -> Expr {
        let ordered = if let Function::Whole(_) = function { &[] } else { &self.order[..] };
        let (keys, order): (Vec<_>, _) = ordered.iter().cloned().unzip();
        let used = WindowUse { function, partition: self.partition.len(), order };
        let at = place_in(windows, used);
        Expr::call(OVER, [vec![Expr::long(at as i64)], self.partition.clone(), keys, inputs].concat(), ty)
    }
}

impl Binder<'_> {
    pub fn window(&mut self, over: &Over, syntax: &[ast::Expr], span: Span) -> Result<Expr> {
        let (call, keys) = (&syntax[0], self.args(&syntax[1..])?);
        keys[over.partition..].iter().try_for_each(|key| self.check_orderable(&key.expr, key.span))?;
        syntax[1..].iter().zip(&keys).try_for_each(|(syntax, key)| self.forbid_text_key(syntax, &key.expr))?;
        let mut keys = keys.into_iter().map(|key| key.expr);
        let partition = keys.by_ref().take(over.partition).collect();
        let division = Division { partition, order: keys.zip(over.order.iter().copied()).collect() };

        let Kind::Call { name, .. } = &call.kind else { unreachable!("only a call takes `over`") };
        let expr = match NAMES.contains(&&name[..]) && self.context.udfs.get(name).is_none() {
            true => self.window_function(name, call, &division)?,
            false => self.window_aggregate(name, call, over.rows, &division)?,
        };
        if expr.any(&mut |part| part.is_call(OVER) && part.args.iter().any(has_window)) {
            forbid_window(&expr, span, "another")?;
        }
        Ok(expr)
    }

    fn window_function(&mut self, name: &str, call: &ast::Expr, division: &Division) -> Result<Expr> {
        let ranking = [WindowFunction::RowNumber, WindowFunction::Rank, WindowFunction::DenseRank];
        let ranking = ranking.into_iter().find(|function| function.name() == name);
        let mut args = self.args(&call.args)?;
        match (ranking, args.len(), call.kind == Kind::call(name)) {
            (Some(function), 0, true) => {
                return Ok(division.call(Function::Ordered(function), Vec::new(), Type::Long, &mut self.windows));
            }
            (None, 1..=3, true) => {}
            (Some(_), ..) => return Err(call.span.error(format!("`{name}` takes no arguments: {name}() over (…)"))),
            (None, ..) => {
                return Err(call.span.error(format!("write it as {name}(value [, rows [, default]]) over (…)")));
            }
        }
        let rows = (args.len() > 1).then(|| args.remove(1)).map_or(Ok(1), |Arg { expr, span }| {
            let rows = self.natural(&expr).unwrap_or(expr);
            let rows = rows.as_int().filter(|count| rows.ty.is_integer() && (0..=i32::MAX.into()).contains(count));
            rows.ok_or_else(|| span.error(format!("`{name}` takes a plain number of rows here, such as 1")))
        })?;
        let (mut values, ty) = self.unify(args, call.span)?;
        let mut shifted = |value: Expr| {
            let (function, ty) = (WindowFunction::Shift(if name == "lag" { -rows } else { rows }), value.ty.clone());
            division.call(Function::Ordered(function), vec![value], ty, &mut self.windows)
        };
        let value = shifted(values.remove(0));
        let Some(default) = values.pop() else { return Ok(value) };
        Ok(Expr::new(Op::Case, vec![shifted(always()), value, default], ty))
    }

    fn window_aggregate(
        &mut self,
        name: &str,
        call: &ast::Expr,
        rows: Option<Reach>,
        division: &Division,
    ) -> Result<Expr> {
        let (mut call, mut stood_for, aliases) = (call.clone(), Vec::new(), self.aliases.len());
        for arg in call.args.iter_mut().filter(|arg| arg.kind != Kind::Star) {
            let outer = std::mem::replace(&mut self.in_aggregate, true);
            let expr = self.bind(arg)?;
            self.in_aggregate = outer;
            if has_aggregate(&expr) || has_window(&expr) {
                let (name, stand_in) =
                    (format!("\0{}", stood_for.len()), Expr::column(STAND_IN + stood_for.len(), expr.ty.clone()));
                (arg.kind, arg.args) = (Kind::Name(name.clone()), Vec::new());
                self.aliases.push(Alias { name, expr: stand_in, hides_columns: false });
                stood_for.push(expr);
            }
        }
        let of_query = std::mem::take(&mut self.aggregates);
        let bound = self.bind(&call);
        let own = std::mem::replace(&mut self.aggregates, of_query);
        self.aliases.truncate(aliases);
        let bound = bound?;
        if own.is_empty() {
            return Err(call
                .span
                .error(format!("`{name}` is not an aggregate or a window function, so it takes no `over`")));
        }

        let whole = Reach { first: None, last: LastRow::OfPartition };
        let reach =
            rows.unwrap_or(if division.order.is_empty() { whole } else { Reach { last: LastRow::OfPeers, ..whole } });
        let stand_in = |expr: &Expr| {
            if let Op::Column(at) = expr.op { stood_for.get(at.checked_sub(STAND_IN)?).cloned() } else { None }
        };
        own.replaced_in(bound, &mut |mut used, ty| {
            used.inputs_mut().for_each(|input| replace(input, &stand_in));
            let inputs = used.inputs_mut().map(|input| input.clone()).collect();
            let function = match used.as_plain() {
                _ if reach == whole => Function::Whole(used),
                Some(aggregate) => Function::Ordered(WindowFunction::Aggregate(aggregate, reach)),
                None => {
                    let error = call.span.error(format!("`{}` can only take whole partitions", self.quote(call.span)));
                    return Err(error.hint("leave `order by` and `rows` out of its `over (…)`"));
                }
            };
            Ok(division.call(function, inputs, ty, &mut self.windows))
        })
    }
}

/// A window function as it stands in an expression.
struct Call<'a> {
    used: &'a WindowUse,
    partition: &'a [Expr],
    order: &'a [Expr],
    inputs: &'a [Expr],
}

impl<'a> Call<'a> {
    fn new(expr: &'a Expr, windows: &'a [WindowUse]) -> Call<'a> {
        let used = &windows[expr.args[0].as_int().expect("it is the window's number") as usize];
        let (partition, rest) = expr.args[1..].split_at(used.partition);
        let (order, inputs) = rest.split_at(used.order.len());
        Call { used, partition, order, inputs }
    }

    /// Calls for which this is the same share a stage.
    fn division(&self) -> impl PartialEq + use<'a> {
        (self.partition, self.order, &self.used.order, matches!(self.used.function, Function::Whole(_)))
    }
}

/// Totals repeat all the joins before them, so the plan grows with the cube of their number.
fn check_room_for_totals(rows: &Relation, clauses: &mut Clauses) -> Result<()> {
    match clauses.results_mut().find(|arg| has_window(&arg.expr)) {
        Some(Arg { span, .. }) if rows.right_sides.len() >= MOST_STEPS => Err(span
            .error(format!("this comes after {MOST_STEPS} joins and windows over whole partitions, which is the most"))
            .hint("write part of it to a file first")),
        _ => Ok(()),
    }
}

impl Planner<'_> {
    /// Plans all the windows that the clauses use. Of each partition, only `limit` rows are sure to be left.
    pub(super) fn windows(
        &mut self,
        mut rows: Relation,
        clauses: &mut Clauses,
        limit: Option<u64>,
    ) -> Result<Relation> {
        let windows = std::mem::take(&mut clauses.windows);
        loop {
            let mut found: Vec<Expr> = Vec::new();
            for Arg { expr, .. } in clauses.results_mut() {
                expr.each(&mut |part| {
                    let is_alike =
                        |first| Call::new(first, &windows).division() == Call::new(part, &windows).division();
                    if part.is_call(OVER) && found.first().is_none_or(is_alike) && !found.contains(part) {
                        found.push(part.clone());
                    }
                });
            }
            let calls: Vec<_> = found.iter().map(|expr| Call::new(expr, &windows)).collect();
            let Some(first) = calls.first() else { return Ok(rows) };
            let before = if let Function::Whole(_) = first.used.function { rows.generated } else { 0 };
            let own = |expr: &Expr| {
                let at = found.iter().position(|call| call == expr)?;
                Some(Expr::new(Op::Generated(before + at), Vec::new(), expr.ty.clone()))
            };
            if let Function::Whole(_) = first.used.function {
                check_room_for_totals(&rows, clauses)?;
                self.join_totals(&mut rows, &calls, &found);
                clauses.results_mut().for_each(|Arg { expr, .. }| replace(expr, &own));
                continue;
            }
            let mut shipment = Shipment::new(first.partition.to_vec());
            let key = |(key, &order): (&Expr, &SortOrder)| SortKey { value: shipment.add(key), order };
            let mut order: Vec<_> = first.order.iter().zip(&first.used.order).map(key).collect();
            if order.is_empty() && first.partition.is_empty() {
                order.push(SortKey { value: shipment.add(&always()), order: SortOrder::default() });
            }
            let call = |(call, expr): (&Call, &Expr)| {
                let Function::Ordered(function) = call.used.function.clone() else { unreachable!("they are alike") };
                WindowCall {
                    function,
                    argument: call.inputs.first().map(|input| shipment.add(input)),
                    returns: expr.ty.clone(),
                }
            };
            let calls = calls.iter().zip(&found).map(call).collect();
            let window = Window { order: order.iter().map(|key| key.value).collect(), calls };
            clauses.results_mut().for_each(|Arg { expr, .. }| shipment.rewrite(expr, &own));
            rows = self.ship(&rows, &shipment, order, limit);
            rows.add_step(StepKind::Walk, RowFunction::Window(window), shipment.sorted_columns());
        }
    }

    fn join_totals(&mut self, rows: &mut Relation, calls: &[Call], exprs: &[Expr]) {
        let keys = if calls[0].partition.is_empty() { vec![always()] } else { calls[0].partition.to_vec() };
        let with_inputs = |call: &Call| {
            let Function::Whole(mut used) = call.used.function.clone() else { unreachable!("they are alike") };
            used.inputs_mut().zip(call.inputs).for_each(|(input, now)| *input = now.clone());
            used
        };
        let uses: Vec<_> = calls.iter().map(with_inputs).collect();
        let names: Vec<_> = uses.iter().map(|used| used.name().to_owned()).collect();
        let mut columns = (0..).zip(keys.iter().chain(exprs)).map(|(at, expr)| Expr::column(at, expr.ty.clone()));
        let side = RightSide {
            rows: self.group(rows, &keys, Aggregates::of(uses)),
            keys: columns.by_ref().take(keys.len()).collect(),
            columns: names.into_iter().zip(columns).collect(),
        };
        let method = JoinMethod::Shuffle { keys: keys.len(), nulls_match: true };
        rows.join(JoinKind::Inner, method, (keys, Vec::new()), side);
    }

    /// Keeps the rows whose number, among those of their key and in the query's order, is within the limit.
    pub(super) fn limit_by(
        &mut self,
        rows: Relation,
        clauses: &mut Clauses,
        (limit, span): (u64, Span),
    ) -> Result<Relation> {
        let division = Division {
            partition: clauses.limit_keys.drain(..).map(|key| key.expr).collect(),
            order: clauses.order.iter().map(|(key, order)| (key.expr.clone(), *order)).collect(),
        };
        let place =
            division.call(Function::Ordered(WindowFunction::RowNumber), Vec::new(), Type::Long, &mut clauses.windows);
        let expr = Expr::call("<=", vec![place, Expr::long(limit.try_into().unwrap_or(i64::MAX))], Type::Bool);
        clauses.having = Some(Arg { expr, span });
        let mut rows = self.windows(rows, clauses, Some(limit))?;
        rows.filters.extend(clauses.having.take().map(|having| having.expr));
        Ok(rows)
    }
}
