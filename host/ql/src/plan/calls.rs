//! Binds functions and operators through the function table, and spells out the forms that are shorthand for others.

use super::{
    bind::{Arg, Binder, as_shown, convert},
    nested::unwrap_json,
};
use crate::{
    Diagnostic, Result, Span, did_you_mean,
    syntax::ast::{self, Kind},
};
use weir_kernels::{
    functions::{self, AGGREGATES, Function, Signature},
    values::decimal,
};
use weir_spec::{Expr, MAX_PRECISION, Op, Type, Value};

/// Up to this many, the values after `in` are compared one by one.
const SHORT_LIST: usize = 4;
const SHORTHANDS: [&str; 6] = ["if", "coalesce", "nullif", "avg", "now", "today"];

pub(super) fn is_named(function: &Function) -> bool {
    function.doc.usage.strip_prefix(function.doc.name).is_some_and(|rest| rest.starts_with('('))
}

pub fn is_built_in(name: &str) -> bool {
    functions::scalar(name).is_some_and(|function| is_named(function) || name.ends_with("like"))
        || functions::aggregate(name).is_some()
        || SHORTHANDS.contains(&name)
        || ["file", "ilike", "explode", "posexplode"].contains(&name)
}

/// The built-in functions and aggregates, without the operators.
pub fn function_names<'a>() -> impl Iterator<Item = &'a str> {
    let named = functions::scalars().filter(|function| is_named(function)).map(|function| function.doc.name);
    named.chain(AGGREGATES.iter().map(|aggregate| aggregate.doc.name)).chain(SHORTHANDS).chain(super::window::NAMES)
}

pub(super) fn is_comparison(name: &str) -> bool {
    matches!(name, "=" | "!=" | "<" | "<=" | ">" | ">=" | "in")
}

/// Whether an exact number could have too many digits once it has the places of another.
fn may_overflow(number: &Expr, to: &Type) -> bool {
    let Some(room) =
        to.scale().checked_sub(number.ty.scale()).filter(|&more| more > 0).map(|more| MAX_PRECISION - more)
    else {
        return false;
    };
    match (&number.op, &number.ty) {
        (&Op::Literal(Value::Wide(digits)), _) => !decimal::fits(digits, room),
        (_, &Type::Decimal { precision, .. }) => precision > room,
        (_, ty) => ty.is_integer() && room < 19,
    }
}

impl Binder<'_> {
    pub fn call(
        &mut self,
        name: &str,
        syntax: &[ast::Expr],
        distinct: bool,
        filtered: bool,
        span: Span,
    ) -> Result<Expr> {
        if let Some(udf) = self.context.udfs.get(name) {
            return self.udf(name, udf, syntax, distinct, filtered, span);
        }
        if super::window::NAMES.contains(&name) {
            let hint = format!("say of which rows: {} over (partition by … order by …)", self.quote(span));
            return Err(span.error(format!("`{name}` is a window function")).hint(hint));
        }
        if name == "file" {
            return Err(span.error("`file` can only be an argument of a function from `LoadUdf`"));
        }
        if name == "avg" || functions::aggregate(name).is_some() {
            return self.aggregate(name, syntax, distinct, filtered, span);
        }
        if distinct || filtered {
            return Err(span.error(format!("`{name}` is not an aggregate, so it takes no `distinct` or `filter`")));
        }
        self.warn_of_null(name, syntax, span);
        let is_interval = |arg: &ast::Expr| matches!(arg.kind, Kind::Interval { .. });
        match (name, syntax) {
            ("+" | "-", [time, interval]) if is_interval(interval) => self.shift(time, interval, name == "-", span),
            ("+", [interval, time]) if is_interval(interval) => self.shift(time, interval, false, span),
            ("if", [_, _, _]) => self.case(syntax, false, span),
            ("coalesce", [_, ..]) => {
                let args = self.args(syntax)?;
                let (args, ty) = self.unify(args, span)?;
                Ok(Expr::new(Op::Coalesce, args, ty))
            }
            ("nullif", [value, other]) => {
                let (value, other) = (self.arg(value)?, self.arg(other)?);
                let (kept, ty) = (self.copy(&value.expr, span)?, value.expr.ty.clone());
                Ok(Expr::new(
                    Op::Case,
                    vec![self.apply("=", vec![value, other], span)?, Expr::null(ty.clone()), kept],
                    ty,
                ))
            }
            ("if" | "coalesce" | "nullif", _) => Err(span
                .error(format!("`{name}` cannot take {} arguments", syntax.len()))
                .hint("write if(condition, then, otherwise), coalesce(a, b, …) or nullif(a, b)")),
            ("ilike", _) => {
                let args = self.args(syntax)?;
                let like = self.apply("like", args, span)?;
                let lower = |text| Expr::call("lower", vec![text], Type::String);
                Ok(Expr { args: like.args.into_iter().map(lower).collect(), ..like })
            }
            ("now" | "today", _) => self.present(name, syntax, span),
            ("time_bucket", _) => self.time_bucket(syntax, span),
            ("in", _) => self.among(syntax, span),
            ("enum_name", _) => self.enum_name(syntax, span),
            ("array", []) => Ok(Expr::call(
                "cast",
                vec![Expr::literal(Value::Text("[]".into()), Type::String)],
                Type::Array(Box::new(Type::Null)),
            )),
            ("explode" | "posexplode" | "spread", _) => Err(span
                .error(format!("`{name}` gives rows, so it cannot be used here"))
                .hint(format!("write: Select item lateral view {} t as item", self.quote(span)))),
            _ => {
                let args = self.args(syntax)?;
                self.apply(name, args, span)
            }
        }
    }

    /// It is not refused, since it has its meaning in SQL.
    fn warn_of_null(&self, operator: &str, syntax: &[ast::Expr], span: Span) {
        let ("=" | "!=", [left, right]) = (operator, syntax) else { return };
        let value = match (&left.kind, &right.kind) {
            (Kind::Null, Kind::Null) => return,
            (_, Kind::Null) => left,
            (Kind::Null, _) => right,
            _ => return,
        };
        let (written, value) = (self.quote(span), self.quote(value.span));
        let test = if operator == "=" { "is null" } else { "is not null" };
        let warning =
            format!("`{written}` is never true, since a comparison with NULL is NULL; write `{value} {test}`");
        self.warnings.borrow_mut().push(warning);
    }

    /// Calls an entry of the function table.
    pub fn apply(&self, name: &str, args: Vec<Arg>, span: Span) -> Result<Expr> {
        let function = functions::scalar(name).ok_or_else(|| {
            let known = || function_names().chain(self.context.udfs.names());
            let longer = || known().find(|known| known.strip_prefix("to_") == Some(name));
            span.error(format!("there is no function `{name}`"))
                .hint("docs/functions.md lists them all; one of your own needs: LoadUdf \"file.wasm\"")
                .maybe_hint(longer().map(|to| format!("did you mean `{to}`?")).or_else(|| did_you_mean(name, known())))
        })?;
        args.iter().try_for_each(|arg| self.check_argument(name, &arg.expr, arg.span))?;
        self.check_address_order(name, &args)?;
        let (spans, mut exprs): (Vec<_>, Vec<_>) = args.into_iter().map(|arg| (arg.span, arg.expr)).unzip();
        // What is spelled in its own way may be sought as it is spelled.
        let is_spelled = |expr: &Expr| matches!(expr.op, Op::Column(at) if self.fields.get(at).is_some_and(|field| field.format.is_some()));
        let is_equality = matches!(name, "=" | "!=" | "in");
        let may_be_text = !is_comparison(name) || (is_equality && exprs.first().is_some_and(is_spelled));
        let signature = self.fit(&mut exprs, function.signature, may_be_text).or_else(|| {
            // As text, addresses would be in another order.
            let keeps_meaning = is_equality || !(is_comparison(name) || matches!(name, "greatest" | "least"));
            keeps_meaning.then(|| self.fit_addresses_as_text(&mut exprs, function.signature))?
        });
        let Signature { args: types, returns } =
            signature.ok_or_else(|| self.explain_types(self.misuse(function, &exprs, &spans, span), &exprs, &spans))?;
        let argument =
            |(expr, ty): (Expr, &Type)| match self.as_written(&expr).filter(|_| *ty == Type::String).unwrap_or(expr) {
                json if json.ty == Type::Json => unwrap_json(json, ty),
                // A log may have a host's name where it mostly has addresses.
                text if text.ty == Type::String && *ty == Type::Ip && text.as_text().is_none() => {
                    Expr::call("try_cast", vec![text], Type::Ip)
                }
                exact if is_comparison(name) && name != "in" && may_overflow(&exact, ty) => {
                    let own = Type::wide(exact.ty.scale());
                    Expr::call("more places", vec![convert(exact, &own)], ty.clone())
                }
                expr if name == "to_json" => as_shown(expr, self.context.zone()),
                expr => convert(expr, ty),
            };
        let call = self.zoned(Expr::call(name, exprs.into_iter().zip(&types).map(argument).collect(), returns));
        functions::check(function, &call).map_err(|fault| Diagnostic::from(fault).at(span))?;
        Ok(call)
    }

    /// Converts the possible results of a choice to their common type.
    pub fn unify(&self, args: Vec<Arg>, span: Span) -> Result<(Vec<Expr>, Type)> {
        let (spans, mut exprs): (Vec<_>, Vec<_>) = args.into_iter().map(|arg| (arg.span, arg.expr)).unzip();
        let signature = functions::scalar("greatest").expect("it is in the table").signature;
        let found =
            self.fit(&mut exprs, signature, false).or_else(|| self.fit_addresses_as_text(&mut exprs, signature));
        let Some(Signature { returns, .. }) = found else {
            let given = self.describe(&exprs, &spans).join(", ");
            return Err(span
                .error(format!("these are not of one type: {given}"))
                .hint("convert some: cast(x as string)"));
        };
        Ok((exprs.into_iter().map(|expr| convert(expr, &returns)).collect(), returns))
    }

    pub fn case(&mut self, syntax: &[ast::Expr], has_subject: bool, span: Span) -> Result<Expr> {
        let subject = has_subject.then(|| self.arg(&syntax[0])).transpose()?;
        let (branches, otherwise) = syntax[usize::from(has_subject)..].as_chunks::<2>();
        let (mut conditions, mut results) = (Vec::new(), Vec::new());
        for [condition, result] in branches {
            conditions.push(match &subject {
                Some(subject) => self.compare("=", subject, condition, condition.span)?,
                None => self.condition(condition)?,
            });
            results.push(self.arg(result)?);
        }
        results.push(self.arg(&otherwise[0])?);
        let (mut results, ty) = self.unify(results, span)?;
        let last = results.pop();
        let args = conditions.into_iter().zip(results).flat_map(<[Expr; 2]>::from).chain(last);
        Ok(Expr::new(Op::Case, args.collect(), ty))
    }

    fn compare(&mut self, operator: &str, left: &Arg, right: &ast::Expr, span: Span) -> Result<Expr> {
        let args = vec![Arg { expr: self.copy(&left.expr, span)?, span: left.span }, self.arg(right)?];
        self.apply(operator, args, span)
    }

    pub fn between(&mut self, syntax: &[ast::Expr], span: Span) -> Result<Expr> {
        let value = self.arg(&syntax[0])?;
        let bounds = vec![self.compare(">=", &value, &syntax[1], span)?, self.compare("<=", &value, &syntax[2], span)?];
        Ok(Expr::new(Op::And, bounds, Type::Bool))
    }

    fn among(&mut self, syntax: &[ast::Expr], span: Span) -> Result<Expr> {
        let is_literal =
            |item: &ast::Expr| matches!(item.kind, Kind::Text { .. } | Kind::Number(_) | Kind::Param(_) | Kind::Null);
        let [value, items @ ..] = syntax else { return Err(span.error("write it as: x in (a, b, …)")) };
        let value = self.arg(value)?;
        if items.len() > SHORT_LIST && items.iter().all(is_literal) {
            let args = [vec![value.clone()], self.args(items)?].concat();
            // With the places of a fraction in the list, a wide decimal could overflow.
            let is_wide = matches!(value.expr.ty, Type::Decimal { precision: 20.., .. });
            if !is_wide || args.iter().all(|arg| arg.expr.ty.scale() <= value.expr.ty.scale()) {
                return self.apply("in", args, span);
            }
        }
        let equals = items.iter().map(|item| self.compare("=", &value, item, span));
        Ok(Expr::new(Op::Or, equals.collect::<Result<_>>()?, Type::Bool))
    }
}
