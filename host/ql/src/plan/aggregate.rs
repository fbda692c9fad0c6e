//! Aggregates: gathering those that a query uses, and planning the stages that compute them.

use super::{
    Planner,
    bind::{convert, in_zone},
    place_in,
    relation::Relation,
};
use crate::{Result, Span};
use weir_kernels::{
    functions::{AggregateFunction, Feed},
    group::accumulators::FRACTION,
};
use weir_spec::{Aggregate, Expr, Field, Op, Sink, Source, Target, Type, UdfCall, Value};

/// Until the groups are planned, aggregate `n` stands in an expression as the column `PLACEHOLDER + n`.
const PLACEHOLDER: usize = 1 << 30;

#[derive(Default)]
pub struct Aggregates(Vec<Use>);

#[derive(Clone, PartialEq)]
pub struct Use {
    function: String,
    udf: Option<UdfCall>,
    /// The values that must be made distinct first, if any. `argument` is then about them, and not the input.
    distinct: Vec<Expr>,
    argument: Expr,
}

impl Use {
    pub fn name(&self) -> &str {
        &self.function
    }

    /// Its expressions over the input.
    pub fn inputs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let argument = self.distinct.is_empty().then_some(&mut self.argument);
        self.distinct.iter_mut().chain(argument)
    }

    fn aggregate(&self) -> Aggregate {
        Aggregate { function: self.function.clone(), udf: self.udf.clone(), argument: self.argument.ty.clone() }
    }

    /// Unless it needs a stage of its own.
    pub fn as_plain(&self) -> Option<Aggregate> {
        self.distinct.is_empty().then(|| self.aggregate())
    }
}

pub fn has_aggregate(expr: &Expr) -> bool {
    expr.any(&mut |part| matches!(part.op, Op::Column(PLACEHOLDER..)))
}

impl Aggregates {
    pub fn of(uses: Vec<Use>) -> Aggregates {
        Aggregates(uses)
    }

    /// Puts in place of each of these what `with` makes of it and its type.
    pub fn replaced_in(&self, mut expr: Expr, with: &mut impl FnMut(Use, Type) -> Result<Expr>) -> Result<Expr> {
        if let Op::Column(at @ PLACEHOLDER..) = expr.op {
            return with(self.0[at - PLACEHOLDER].clone(), expr.ty);
        }
        expr.args = expr.args.into_iter().map(|arg| self.replaced_in(arg, with)).collect::<Result<_>>()?;
        Ok(expr)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn forbid(&self, expr: &Expr, span: Span, place: &str) -> Result<()> {
        super::window::forbid_window(expr, span, place)?;
        if self.is_empty() || !has_aggregate(expr) {
            return Ok(());
        }
        let hint = if place == "`where`" {
            "to keep only some groups, use `having`"
        } else {
            "compute it first, in a query in `from`"
        };
        Err(span.error(format!("an aggregate cannot be used in {place}")).hint(hint))
    }

    fn add(&mut self, used: Use, ty: Type) -> Expr {
        Expr::column(PLACEHOLDER + place_in(&mut self.0, used), ty)
    }

    pub fn count_if(&mut self, argument: Expr) -> Expr {
        self.add(Use { function: "count_if".into(), udf: None, distinct: Vec::new(), argument }, Type::Long)
    }

    /// Counts the distinct combinations that hold no NULL.
    pub fn count_distinct(&mut self, distinct: Vec<Expr>) -> Expr {
        let present = |(at, value): (usize, &Expr)| Expr::is_not_null(Expr::column(at, value.ty.clone()));
        let argument = Expr::new(Op::And, distinct.iter().enumerate().map(present).collect(), Type::Bool);
        self.add(Use { function: "count_if".into(), udf: None, distinct, argument }, Type::Long)
    }

    /// `packed` is a struct of the arguments.
    pub fn udf(&mut self, call: UdfCall, packed: Expr, distinct: bool) -> Expr {
        let (distinct, argument) =
            if distinct { (vec![packed.clone()], Expr::column(0, packed.ty)) } else { (Vec::new(), packed) };
        let (function, returns) = (call.name.clone(), call.returns.clone());
        self.add(Use { function, udf: Some(call), distinct, argument }, returns)
    }

    pub fn plain(&mut self, function: &AggregateFunction, mut args: Vec<Expr>, distinct: bool) -> Option<Expr> {
        let value = match function.feed {
            Feed::Fractions { rough } => return self.percentile(function, args, rough, distinct),
            Feed::Pairs => Expr::tuple(args),
            _ => args.pop()?,
        };
        let (takes, returns) = (function.signature)(&value.ty)?;
        let (distinct, value) =
            made_distinct(value, function.feed == Feed::Distinct || (distinct && function.feed == Feed::Rows));
        Some(self.add(
            Use { function: function.doc.name.into(), udf: None, distinct, argument: convert(value, &takes) },
            returns,
        ))
    }

    /// The percentiles of one value share an aggregate, which gives them as an array.
    fn percentile(
        &mut self,
        function: &AggregateFunction,
        args: Vec<Expr>,
        rough: bool,
        distinct: bool,
    ) -> Option<Expr> {
        let [value, fraction] = args.try_into().ok()?;
        let (takes, returns) = (function.signature)(&Type::tuple([value.ty.clone(), FRACTION]))?;
        let (distinct, value) = made_distinct(value, distinct);
        let value = convert(value, takes.children().next()?);
        let value = if rough { Expr::call("rough value", vec![value], Type::Double) } else { value };
        let argument = Expr::tuple(vec![value]);
        let bare = Use { function: function.doc.name.into(), udf: None, distinct, argument };
        let is_alike = |used: &Use| {
            (&used.function, &used.distinct, used.argument.args.first())
                == (&bare.function, &bare.distinct, bare.argument.args.first())
        };
        let at = self.0.iter().position(is_alike).unwrap_or(self.0.len());
        self.0.extend((at == self.0.len()).then_some(bare));
        let mut fields = std::mem::take(&mut self.0[at].argument.args);
        let item = fields[1..].iter().position(|known| *known == fraction).unwrap_or(fields.len() - 1);
        fields.extend((item == fields.len() - 1).then_some(fraction));
        self.0[at].argument = Expr::tuple(fields);
        let (ty, item) = (returns.item(), Expr::long(item as i64));
        Some(Expr::call("element", vec![Expr::column(PLACEHOLDER + at, returns), item], ty))
    }
}

/// What must be made distinct first, and the value as the aggregate then finds it.
fn made_distinct(value: Expr, distinct: bool) -> (Vec<Expr>, Expr) {
    if distinct { (vec![value.clone()], Expr::column(0, value.ty)) } else { (Vec::new(), value) }
}

pub fn always() -> Expr {
    Expr::literal(Value::Bool(true), Type::Bool)
}

/// Rewrites an expression over the input as one over the groups, or gives a column that the groups do not have.
pub fn over_groups(expr: &mut Expr, keys: &[Expr], fields: &[Field]) -> std::result::Result<(), Op> {
    // An inferred column that is a key may be wanted as its text.
    let is_twin = |key: &Expr| expr.ty == Type::String && super::schema::as_text(key, fields).as_ref() == Some(expr);
    match (keys.iter().position(|key| key == expr).or_else(|| keys.iter().position(is_twin)), &mut expr.op) {
        (Some(key), _) => {
            let mut zones = fields.iter().map(|field| &field.zone);
            let zone = zones.find(|zone| !zone.is_utc()).unwrap_or(&weir_spec::UTC);
            *expr = in_zone(convert(Expr::column(key, keys[key].ty.clone()), &expr.ty), zone);
        }
        (None, Op::Column(index @ PLACEHOLDER..)) => *index = *index - PLACEHOLDER + keys.len(),
        (None, &mut Op::Column(index)) => return Err(Op::Column(index)),
        (None, op @ Op::Generated(_)) => return Err(op.clone()),
        (None, _) => expr.args.iter_mut().try_for_each(|arg| over_groups(arg, keys, fields))?,
    }
    Ok(())
}

impl Planner<'_> {
    /// Plans the groups: a stage whose columns are the keys, then the aggregates.
    ///
    /// Each set of distinct values is first grouped with the keys in a stage of its own. Every branch then feeds the
    /// same final stage, giving NULL to the aggregates that are not its own.
    pub(super) fn group(&mut self, input: &Relation, keys: &[Expr], Aggregates(uses): Aggregates) -> Relation {
        let types = |exprs: &[Expr]| exprs.iter().map(|expr| expr.ty.clone()).collect::<Vec<_>>();
        let mut branches: Vec<&[Expr]> = if uses.is_empty() { vec![&[]] } else { Vec::new() };
        for used in &uses {
            if !branches.contains(&&used.distinct[..]) {
                branches.push(&used.distinct);
            }
        }
        let mut first_step = |distinct: &[Expr]| {
            let values = [keys, distinct].concat();
            let stage = self.add_stage(Source::Groups { keys: types(&values), aggregates: Vec::new() });
            let sink = Sink::Combine { keys: values.len(), aggregates: Vec::new() };
            self.attach(input, values, sink, Target::Stage(stage));
            Relation::of(stage)
        };
        let sources: Vec<_> =
            branches.iter().map(|distinct| (!distinct.is_empty()).then(|| first_step(distinct))).collect();

        let aggregates: Vec<_> = uses.iter().map(Use::aggregate).collect();
        let stage = self.add_stage(Source::Groups { keys: types(keys), aggregates: aggregates.clone() });
        for (distinct, source) in branches.iter().zip(&sources) {
            let key = |(at, key): (usize, &Expr)| {
                if source.is_some() { Expr::column(at, key.ty.clone()) } else { key.clone() }
            };
            let argument = |used: &Use| {
                let mut argument = if used.distinct == *distinct {
                    used.argument.clone()
                } else {
                    Expr::null(used.argument.ty.clone())
                };
                argument.renumber_columns(&mut |index| index + if source.is_some() { keys.len() } else { 0 });
                argument
            };
            let values = keys.iter().enumerate().map(key).chain(uses.iter().map(argument)).collect();
            let sink = Sink::Combine { keys: keys.len(), aggregates: aggregates.clone() };
            self.attach(source.as_ref().unwrap_or(input), values, sink, Target::Stage(stage));
        }
        Relation { unordered: !keys.is_empty(), ..Relation::of(stage) }
    }
}
