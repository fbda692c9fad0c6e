//! Binds intervals, buckets and the present time.

use super::bind::{Arg, Binder};
use crate::{
    Result, Span,
    syntax::ast::{self, Kind},
};
use weir_kernels::values::{buckets::Width, time::DAY};
use weir_spec::{Expr, Type, Value};

impl Binder<'_> {
    /// `now()` or `today()`.
    pub fn present(&self, name: &str, syntax: &[ast::Expr], span: Span) -> Result<Expr> {
        let clock = &self.context.params.clock;
        match (name, syntax) {
            ("now", []) => Ok(Expr::literal(Value::Int(clock.now), Type::Timestamp)),
            (_, []) => Ok(Expr::literal(Value::Int(clock.today()), Type::Date)),
            _ => Err(span.error(format!("`{name}` takes no arguments"))),
        }
    }

    pub fn shift(&mut self, time: &ast::Expr, interval: &ast::Expr, back: bool, span: Span) -> Result<Expr> {
        let Kind::Interval { unit, in_months } = interval.kind else { unreachable!("the caller has looked") };
        let (time, count) = (self.arg(time)?, self.arg(&interval.args[0])?);
        let is_date = self.natural(&time.expr).as_ref().unwrap_or(&time.expr).ty == Type::Date;
        let (function, unit) = match unit % DAY {
            _ if in_months => ("add months", unit),
            0 => ("add days", unit / DAY),
            _ => ("add microseconds", unit),
        };
        let unit = Arg { expr: Expr::long(if back { -unit } else { unit }), span: interval.span };
        let amount = Arg { expr: self.apply("*", vec![count, unit], interval.span)?, span: interval.span };
        if amount.expr.ty != Type::Long {
            return Err(interval
                .span
                .error("an interval must be a whole number of its unit")
                .hint("use a smaller unit"));
        }
        let shifted = self.apply(function, vec![time, amount], span)?;
        let stays_date = is_date && function != "add microseconds";
        Ok(if stays_date { Expr::call("to_date", vec![shifted], Type::Date) } else { shifted })
    }

    /// A call whose arguments are the time, then the interval as months and as microseconds.
    pub fn time_bucket(&mut self, syntax: &[ast::Expr], span: Span) -> Result<Expr> {
        let [interval @ ast::Expr { kind: Kind::Interval { .. }, .. }, time] = syntax else {
            let error = span.error("`time_bucket` takes an interval and a time");
            return Err(error.hint("write it like time_bucket(interval 5 minute, start_time)"));
        };
        let time = self.arg(time)?;
        self.bucket_of(time, interval, span)
    }

    /// The same, of a time that is bound already.
    pub fn bucket_of(&mut self, time: Arg, interval: &ast::Expr, span: Span) -> Result<Expr> {
        let wrong = || interval.span.error("a bucket's interval must be a whole number, from 1 up to a thousand years");
        let Kind::Interval { unit, in_months } = interval.kind else { return Err(wrong()) };
        let count = self.bind(&interval.args[0])?;
        let count = self.natural(&count).unwrap_or(count);
        let amount = count.as_int().filter(|_| count.ty.is_integer()).and_then(|count| count.checked_mul(unit));
        let (months, micros) =
            amount.map(|amount| if in_months { (amount, 0) } else { (0, amount) }).ok_or_else(wrong)?;
        Width::new(months, micros).ok_or_else(wrong)?;
        self.apply(
            "time_bucket",
            vec![time, Arg { expr: Expr::long(months), span }, Arg { expr: Expr::long(micros), span }],
            span,
        )
    }
}
