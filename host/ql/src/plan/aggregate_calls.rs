//! Binds a call of a built-in aggregate.

use super::{
    aggregate::always,
    bind::{Arg, Binder, convert},
};
use crate::{
    Result, Span,
    syntax::ast::{self, Kind},
};
use weir_kernels::{
    functions::{self, Feed},
    group::accumulators::FRACTION,
    values::parse::literal,
};
use weir_spec::{Expr, Op, Type, Value};

impl Binder<'_> {
    /// Binds what an aggregate is computed from.
    pub fn in_aggregate(&mut self, span: Span, bind: impl FnOnce(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let outer = std::mem::replace(&mut self.in_aggregate, true);
        let expr = bind(self).map(|expr| self.zoned(expr))?;
        self.in_aggregate = outer;
        self.aggregates.forbid(&expr, span, "another aggregate")?;
        Ok(expr)
    }

    pub fn aggregate(
        &mut self,
        name: &str,
        syntax: &[ast::Expr],
        distinct: bool,
        filtered: bool,
        span: Span,
    ) -> Result<Expr> {
        let (syntax, filter) = syntax.split_at(syntax.len() - usize::from(filtered));
        let filter = filter
            .first()
            .map(|filter| self.in_aggregate(filter.span, |binder| binder.condition(filter)))
            .transpose()?;
        let entry = |name| functions::aggregate(name).expect("the caller has looked");
        let function = entry(if name == "avg" { "sum" } else { name });
        let (mut values, mut why_text) = (Vec::new(), None);
        for (at, arg) in syntax.iter().enumerate() {
            let counts_rows = arg.kind == Kind::Star && name == "count" && !distinct;
            let value = if counts_rows { always() } else { self.in_aggregate(arg.span, |binder| binder.bind(arg))? };
            if at == 1 && matches!(function.feed, Feed::Fractions { .. }) {
                values.push(self.fraction(Arg { expr: value, span: arg.span })?);
                continue;
            }
            // What `min_by` gives is not what it orders by.
            if at > 0 || function.feed != Feed::Pairs {
                self.check_argument(name, &value, arg.span)?;
            }
            why_text = why_text.or(self.why_text(&value));
            values.push(match (&filter, value.ty.clone()) {
                (Some(filter), ty) => {
                    Expr::new(Op::Case, vec![self.copy(filter, span)?, value, Expr::null(ty.clone())], ty)
                }
                (None, _) => value,
            });
        }
        if name == "count" && distinct && !values.is_empty() {
            return Ok(self.aggregates.count_distinct(values));
        }
        let usage = function.doc.usage.split_inclusive(')').next().unwrap_or_default();
        match (usage.contains(','), values.len()) {
            (false, 1) | (true, 2) => {}
            (true, _) => {
                return Err(span.error(format!("`{name}` takes two arguments")).hint(format!("write it as {usage}")));
            }
            (false, _) => {
                return Err(span
                    .error(format!("`{name}` takes one argument"))
                    .maybe_hint((name == "count").then(|| "count(*) counts rows".into())));
            }
        }
        let (ty, text) = (values[0].ty.clone(), self.quote(syntax[0].span));
        let result = if name == "avg" {
            let parts = [function, entry("count")]
                .map(|part| Some(convert(self.aggregates.plain(part, values.clone(), distinct)?, &Type::Double)));
            parts.into_iter().collect::<Option<_>>().map(|parts| Expr::call("/", parts, Type::Double))
        } else if name == "median" {
            values.push(Expr::literal(literal("0.5", &FRACTION).expect("it is a number"), FRACTION));
            self.aggregates.plain(entry("percentile"), values, distinct)
        } else {
            self.aggregates.plain(function, values, distinct)
        };
        result.ok_or_else(|| {
            let hint = match ty {
                Type::String | Type::Json => Some(format!("if it holds numbers, convert it: cast({text} as double)")),
                Type::Bool => Some(format!("count_if({text}) counts the rows in which it holds")),
                _ if matches!(function.feed, Feed::Fractions { .. }) => {
                    Some("percentiles are of numbers; percentile_disc also takes times and addresses".into())
                }
                _ => None,
            };
            let mut error = span.error(format!("`{name}` cannot take `{text}`, which is {}", ty.a())).maybe_hint(hint);
            error.notes.extend(why_text);
            error
        })
    }

    /// A percentile's second argument.
    fn fraction(&self, Arg { expr, span }: Arg) -> Result<Expr> {
        let text = expr.as_text().unwrap_or(span.of(self.script));
        let within = |digits: i128| (0..=10i128.pow(FRACTION.scale().into())).contains(&digits);
        match literal(text, &FRACTION) {
            Some(Value::Wide(digits)) if within(digits) => Ok(Expr::literal(Value::Wide(digits), FRACTION)),
            _ => Err(span
                .error(format!("a percentile's fraction must be a number from 0 to 1, not `{}`", self.quote(span)))
                .hint("the 95th percentile is 0.95")),
        }
    }
}
