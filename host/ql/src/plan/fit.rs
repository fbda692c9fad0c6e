//! Finds a way for a function to take its arguments, or says why there is none.

use super::{
    bind::{Binder, convert},
    calls::{is_comparison, is_named},
    nested::unwrap_json,
};
use crate::{Diagnostic, Span};
use weir_kernels::functions::{Function, Signature};
use weir_spec::{Expr, Op, Type};

pub(super) const NUMBER_AS_TIME: &str = "a number is not a time: from_unixtime(x) reads seconds since 1970, \
                                         and from_unixtime((x - 25569) * 86400) a spreadsheet's days";

impl Binder<'_> {
    /// Finds a signature for the arguments with text in place of their addresses.
    pub(super) fn fit_addresses_as_text(
        &self,
        args: &mut Vec<Expr>,
        signature: impl Fn(&[Expr]) -> Option<Signature>,
    ) -> Option<Signature> {
        let as_text = |arg: &Expr| match self.in_file(arg).filter(|_| arg.ty == Type::Ip) {
            Some(text) => text,
            None => convert(arg.clone(), &arg.ty.with_addresses_as_text()),
        };
        let mut texts = args.iter().map(as_text).collect();
        let found = self.fit(&mut texts, signature, false)?;
        *args = texts;
        Some(found)
    }

    /// Finds a signature for the arguments: as they are; else with JSON as a plain value; else with literal text as what it stands for; else, if
    /// allowed, with a first argument whose type was only inferred as the text it was.
    pub(super) fn fit(
        &self,
        args: &mut Vec<Expr>,
        signature: impl Fn(&[Expr]) -> Option<Signature>,
        may_be_text: bool,
    ) -> Option<Signature> {
        if let Some(found) = signature(args) {
            return Some(found);
        }
        let retyped = |first: Option<Expr>, from: usize| {
            let retype = |(at, arg): (usize, &Expr)| match &first {
                Some(first) if at == 0 => first.clone(),
                _ => self.natural(arg).filter(|_| at >= from).unwrap_or_else(|| arg.clone()),
            };
            let args: Vec<_> = args.iter().enumerate().map(retype).collect();
            signature(&args).map(|found| (args, found))
        };
        let unwrapped = |ty: Type| {
            let unwrap = |arg: &Expr| if arg.ty == Type::Json { unwrap_json(arg.clone(), &ty) } else { arg.clone() };
            let args: Vec<_> = args.iter().map(unwrap).collect();
            signature(&args).map(|found| (args, found))
        };
        let as_text = self.as_written(args.first()?).filter(|_| may_be_text);
        let (fitting, found) =
            ([Type::String, Type::Double, Type::Bool, Type::Timestamp, Type::Ip].into_iter().find_map(unwrapped))
                .or_else(|| retyped(None, 0).or_else(|| retyped(None, 1)))
                .or_else(|| retyped(Some(as_text.clone()?), usize::MAX))
                .or_else(|| retyped(Some(as_text?), 1))?;
        *args = fitting;
        Some(found)
    }

    pub(super) fn describe(&self, exprs: &[Expr], spans: &[Span]) -> Vec<String> {
        let describe = |(expr, &span): (&Expr, &Span)| match (self.quote(span), expr.as_text()) {
            (param, Some(value)) if param.starts_with('$') => {
                format!("`{param}` ('{}')", weir_spec::excerpt(value.as_bytes()))
            }
            (text, _) => format!("`{text}` ({})", expr.ty),
        };
        exprs.iter().zip(spans).map(describe).collect()
    }

    pub(super) fn misuse(&self, function: &Function, exprs: &[Expr], spans: &[Span], span: Span) -> Diagnostic {
        let (name, usage, given) = (function.doc.name, function.doc.usage, self.describe(exprs, spans));
        let is_text_column = |expr: &Expr| expr.ty == Type::String && expr.as_text().is_none();
        let cast_hint = exprs.iter().position(is_text_column).map(|at| {
            let to = match exprs.iter().map(|expr| &expr.ty).find(|ty| ty.is_time() || **ty == Type::Ip) {
                Some(Type::Ip) => "ip",
                Some(_) => "timestamp",
                None => "double",
            };
            format!("convert the text: cast({} as {to})", self.quote(spans[at]))
        });
        if is_comparison(name) {
            let stands_out =
                |expr: &Expr| self.natural(expr).as_ref().unwrap_or(expr).ty.common(&exprs[0].ty).is_none();
            let odd = (1..exprs.len()).find(|&at| stands_out(&exprs[at])).unwrap_or(1);
            let hint = match cast_hint {
                Some(cast) => Some(format!("to compare as text put the value in quotes; otherwise {cast}")),
                None => exprs[0].ty.is_time().then(|| "write a time as '2027-01-31' or '2027-01-31 08:00:00'".into()),
            };
            return span.error(format!("cannot compare {} with {}", given[0], given[odd])).maybe_hint(hint);
        }
        let given = if given.is_empty() { "nothing".into() } else { given.join(" and ") };
        let error = span.error(format!("`{name}` cannot take {given}"));
        match cast_hint {
            Some(cast) if !is_named(function) && !name.ends_with("like") => {
                error.hint(format!("`||` joins text; to calculate, {cast}"))
            }
            _ if usage.contains("time")
                && exprs.iter().any(|expr| matches!(expr.op, Op::Column(_)) && expr.ty.is_number()) =>
            {
                error.hint(NUMBER_AS_TIME)
            }
            _ => error
                .hint(format!("write it as {usage}, for example {}; cast(x as type) converts", function.doc.example.0)),
        }
    }
}
