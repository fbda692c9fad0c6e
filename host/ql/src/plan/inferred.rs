//! Guards against a column's inferred type being other than the user thinks.

use super::bind::{Arg, Binder};
use crate::{Diagnostic, Result, Span};
use weir_spec::{Expr, Op, TextCause, Type};

/// The functions whose result depends on the order of their arguments' values.
const ORDERING: [&str; 10] = ["<", "<=", ">", ">=", "greatest", "least", "min", "max", "min_by", "max_by"];

impl Binder<'_> {
    fn text_cause(&self, expr: &Expr) -> Option<(&str, &TextCause)> {
        let Op::Column(column) = expr.op else { return None };
        let field = self.fields.get(column)?;
        Some((&field.name, field.text_cause.as_ref()?))
    }

    /// Says which value made an inferred column text.
    pub fn why_text(&self, expr: &Expr) -> Option<String> {
        let (name, cause) = self.text_cause(expr)?;
        Some(format!("`{name}` was read as text, because it holds values such as {}", cause.example))
    }

    /// Numbers or times that were read as text would be put in the wrong order.
    pub fn check_orderable(&self, expr: &Expr, span: Span) -> Result<()> {
        let misleading = self.text_cause(expr).filter(|(_, cause)| cause.misleads);
        let Some(((name, _), why)) = misleading.zip(self.why_text(expr)) else { return Ok(()) };
        Err(span.error(format!("{why}, so it would not be ordered as numbers or times are")).hint(format!(
            "declare its type in a column file, a time with its format: date('%d/%m/%Y');\n\
             or, if that value means that there is none, say so: with (null = '…');\n\
             or take a sign or a unit away: cast(replace({name}, '$', '') as double);\n\
             or, to order it as text, write cast({name} as string)"
        )))
    }

    pub fn check_argument(&self, function: &str, expr: &Expr, span: Span) -> Result<()> {
        if ORDERING.contains(&function) { self.check_orderable(expr, span) } else { Ok(()) }
    }

    /// One host's name among a column's addresses makes it text, whose ranges are not those of addresses.
    pub fn check_address_order(&self, function: &str, args: &[Arg]) -> Result<()> {
        let is_address = |arg: &Arg| self.natural(&arg.expr).is_some_and(|value| value.ty == Type::Ip);
        let text = args.iter().find_map(|arg| Some((arg, self.why_text(&arg.expr)?)));
        match text.filter(|_| ORDERING.contains(&function) && args.iter().any(is_address)) {
            None => Ok(()),
            Some((Arg { span, .. }, why)) => {
                Err(span.error(format!("{why}, so it would not be ordered as addresses are")).hint(format!(
                    "write try_cast({0} as ip); or, to order it as text, cast({0} as string)",
                    self.quote(*span)
                )))
            }
        }
    }

    /// Adds to an error about the types of some arguments how those types were inferred.
    pub fn explain_types(&self, mut error: Diagnostic, exprs: &[Expr], spans: &[Span]) -> Diagnostic {
        let meets_text = exprs.iter().any(|expr| expr.ty == Type::String);
        for (expr, &span) in exprs.iter().zip(spans) {
            error.notes.extend(self.why_text(expr));
            if meets_text && self.in_file(expr).is_some() {
                let name = self.quote(span);
                let way = format!(
                    "the type of `{name}` was inferred from the first rows; cast({name} as string) reads it as text"
                );
                match error.hint {
                    None => error.hint = Some(way),
                    Some(_) => error.notes.push(way),
                }
            }
        }
        error
    }

    /// What `try_cast` converts: an inferred column's text, so that a value which does not fit its type is NULL too.
    pub fn leniently(&self, value: Expr, to: &Type) -> Expr {
        let Some(text) = self.in_file(&value) else { return value };
        // Text such as `1e3`, `5` or `true` reaches these types only by way of its own.
        let goes_by_own_type = match (&value.ty, to) {
            (Type::Null, _) => false,
            (Type::Bool, _) | (_, Type::Bool) | (Type::Ip, Type::Binary) => true,
            (from, to) => *from == Type::Double && to.is_integer(),
        };
        if goes_by_own_type { Expr::call("try_cast", vec![text], value.ty) } else { text }
    }
}
