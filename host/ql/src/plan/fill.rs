//! Plans `fill` and `spread`, which make a series whole.

use super::{
    Planner,
    bind::{Arg, Binder, convert},
    clauses::Clauses,
    relation::Relation,
    shipment::Shipment,
};
use crate::{Result, script::Context, syntax::ast};
use weir_kernels::values::{buckets::Buckets, parse::literal};
use weir_spec::{
    ALL_ROWS, Aggregate, Expr, Fill, Op, RowFunction, Sink, SortKey, SortOrder, Source, StepKind, Target, Type,
};

impl Planner<'_> {
    /// `groups` has the keys, then the aggregates. The clauses are about those.
    pub(super) fn fill(
        &mut self,
        (groups, keys): (Relation, &[Expr]),
        fill: &ast::Fill,
        clauses: &mut Clauses,
        context: &Context,
    ) -> Result<Relation> {
        let Some(at) = keys.iter().rposition(|key| key.ty == Type::Date || Buckets::of_call(key).is_some()) else {
            let error = fill.span.error("`fill` needs a key that is a date, a `time_bucket` or a `date_trunc`");
            return Err(error.hint("write it like: group by time_bucket(interval 5 minute, start_time) as t fill 0"));
        };
        let (time, nothing) = (Expr::column(at, keys[at].ty.clone()), Relation::of(groups.stage));
        let mut binder = self.binder(&nothing, context);
        let [first, last] =
            [&fill.first, &fill.last].map(|bound| bound.as_ref().map(|bound| binder.bound(bound, &time.ty)));
        let (first, last) = (first.transpose()?, last.transpose()?);
        let value = binder.scalar(&fill.value, "`fill`")?;
        let listed: Vec<_> = clauses.columns.iter().map(|column| column.expr.clone()).collect();
        let filler = Filler {
            text: value.as_text().unwrap_or(fill.value.span.of(self.script)),
            value: &value,
            listed,
            keys: keys.len(),
        };
        for Arg { expr, span } in clauses.results_mut() {
            filler.apply(expr).map_err(|ty| {
                let error = format!("`{}` cannot fill `{}`, which is {}", filler.text, span.of(self.script), ty.a());
                fill.value.span.error(error).hint("fill with a plain value of that type, or with null")
            })?;
        }

        let others = keys.iter().enumerate().filter(|&(other, _)| other != at);
        let mut shipment = Shipment::new(others.map(|(at, key)| Expr::column(at, key.ty.clone())).collect());
        let order = vec![SortKey { value: shipment.add(&time), order: SortOrder::default() }];
        let own = |expr: &Expr| (expr.op == Op::Generated(0)).then(|| expr.clone());
        clauses.results_mut().for_each(|Arg { expr, .. }| shipment.rewrite(expr, &own));
        // No two groups tie.
        let mut rows = self.ship(&nothing, &shipment, order, None);

        let extreme = |name: &str| Aggregate { function: name.into(), argument: time.ty.clone(), udf: None };
        let aggregates = vec![extreme("min"), extreme("max")];
        let side = self.add_stage(Source::Groups { keys: Vec::new(), aggregates: aggregates.clone() });
        self.attach(&groups, vec![time.clone(); 2], Sink::Combine { keys: 0, aggregates }, Target::Stage(side));
        let spec = Fill {
            partition: keys.len() - 1,
            bucket: (time.ty != Type::Date).then(|| keys[at].clone()),
            side,
            excludes_last: last.is_some(),
        };
        let bounds = (0..).zip([first, last]).map(|(at, given)| given.unwrap_or(Expr::column(at, time.ty.clone())));
        self.attach(&Relation::of(side), bounds.collect(), Sink::Head { limit: ALL_ROWS }, Target::Side(rows.stage));
        rows.add_step(StepKind::Walk, RowFunction::Fill(spec), shipment.sorted_columns());
        Ok(rows)
    }
}

struct Filler<'a> {
    value: &'a Expr,
    text: &'a str,
    listed: Vec<Expr>,
    keys: usize,
}

impl Filler<'_> {
    /// In the added rows, a listed column is the value as a whole, and so is any other aggregate. One of another kind
    /// than the value is NULL. The error is a type that cannot hold the value.
    fn apply(&self, expr: &mut Expr) -> std::result::Result<(), Type> {
        let is_aggregate = |part: &Expr| matches!(part.op, Op::Column(at) if at >= self.keys);
        let is_listed = expr.ty != Type::Bool && self.listed.contains(expr) && !super::window::has_window(expr);
        if !(is_aggregate(expr) || (is_listed && expr.any(&mut |part| is_aggregate(part)))) {
            return expr.args.iter_mut().try_for_each(|arg| self.apply(arg));
        }
        let ty = expr.ty.clone();
        let places = self.text.split_once('.').map_or(0, |(_, places)| places.trim_end_matches('0').len());
        let is_exact = !ty.is_number() || ty == Type::Double || places <= ty.scale().into();
        let exact = || literal(self.text, &ty).filter(|_| is_exact).ok_or(ty.clone());
        let value = match &self.value.ty {
            // A parameter is text, whatever it stands for.
            Type::String if ty.is_number() && literal(self.text, &Type::Double).is_some() => Some(exact()?),
            given if (given.is_number() && ty.is_number()) || *given == ty => Some(exact()?),
            _ => None,
        };
        let value = value.map_or(Expr::null(ty.clone()), |value| Expr::literal(value, ty.clone()));
        *expr = Expr::new(Op::Case, vec![Expr::new(Op::Generated(0), Vec::new(), Type::Bool), value, expr.clone()], ty);
        Ok(())
    }
}

impl Binder<'_> {
    fn bound(&mut self, syntax: &ast::Expr, ty: &Type) -> Result<Expr> {
        let bound = self.scalar(syntax, "`fill`")?;
        match self.natural(&bound).unwrap_or(bound) {
            bound if bound.ty.is_time() => Ok(self.zoned(convert(bound, ty))),
            _ => Err((syntax.span.error(format!("`{}` is not a time", self.quote(syntax.span))))
                .hint("write one as '2027-01-31' or '2027-01-31 08:00:00'")),
        }
    }

    /// The function of `lateral view spread(…)`, and its arguments.
    pub fn spread(&mut self, call: &ast::Expr) -> Result<(RowFunction, Vec<Expr>)> {
        let usage = "write it like: lateral view spread(start_time, seconds, interval 5 minute) s as bucket, share";
        let [start, seconds, interval @ ast::Expr { kind: ast::Kind::Interval { .. }, .. }] = &call.args[..] else {
            return Err(call.span.error("`spread` takes a time, a length in seconds and an interval").hint(usage));
        };
        let start = Arg { expr: self.scalar(start, "`spread`")?, span: start.span };
        let (bucket, length) = (self.bucket_of(start, interval, call.span)?, self.scalar(seconds, "`spread`")?);
        if !length.ty.widens_to(&Type::Double) {
            let error = format!("`{}` is {}, not a number of seconds", self.quote(seconds.span), length.ty.a());
            return Err(seconds.span.error(error).hint(usage));
        }
        let arguments = vec![bucket.args[0].clone(), convert(length, &Type::Double)];
        Ok((RowFunction::Spread(bucket), arguments))
    }
}
