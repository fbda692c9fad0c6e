//! Gives an expression its meaning: finds its names and settles its types.

use super::{aggregate::Aggregates, nested::joined, relation::Relation};
use crate::{
    Diagnostic, Result, Span,
    script::Context,
    suggest,
    syntax::{
        MAX_DEPTH,
        ast::{self, Kind},
    },
};
use std::cell::RefCell;
use weir_kernels::{
    functions::{can_cast, needs_zone},
    values::parse::{literal, literal_in},
};
use weir_spec::{Expr, Field, MAX_PRECISION, Op, Type, Value, Zone, fold_case};

/// Names and `between` copy expressions, so a short script could otherwise grow without bound.
const MOST_COPIED_NODES: usize = 1 << 20;

/// An argument, with where it was written.
#[derive(Clone)]
pub struct Arg {
    pub expr: Expr,
    pub span: Span,
}

/// Names given by `as`, which a clause looks at before the columns or after them.
pub struct Alias {
    pub name: String,
    pub expr: Expr,
    pub hides_columns: bool,
}

pub struct Binder<'a> {
    pub script: &'a str,
    pub relation: &'a Relation,
    /// The fields that the relation's columns refer to, if its stage is a scan.
    pub fields: &'a [Field],
    pub messages: &'a weir_spec::Messages,
    pub context: &'a Context,
    pub bindings: &'a super::udf::Bindings,
    pub warnings: &'a RefCell<Vec<String>>,
    pub aliases: Vec<Alias>,
    pub aggregates: Aggregates,
    pub windows: Vec<super::window::WindowUse>,
    pub in_aggregate: bool,
    copied_nodes: usize,
}

impl<'a> Binder<'a> {
    pub fn new(
        script: &'a str,
        relation: &'a Relation,
        (fields, messages): (&'a [Field], &'a weir_spec::Messages),
        context: &'a Context,
        bindings: &'a super::udf::Bindings,
        warnings: &'a RefCell<Vec<String>>,
    ) -> Binder<'a> {
        let (aliases, aggregates, windows) = Default::default();
        Binder {
            script,
            relation,
            fields,
            messages,
            context,
            bindings,
            warnings,
            aliases,
            aggregates,
            windows,
            in_aggregate: false,
            copied_nodes: 0,
        }
    }

    /// An expression in a place that sees one row at a time.
    pub fn scalar(&mut self, syntax: &ast::Expr, place: &str) -> Result<Expr> {
        let expr = self.bind(syntax)?;
        self.aggregates.forbid(&expr, syntax.span, place)?;
        Ok(expr)
    }

    pub fn condition(&mut self, syntax: &ast::Expr) -> Result<Expr> {
        let arg = self.arg(syntax)?;
        self.as_condition(arg)
    }

    pub fn as_condition(&self, Arg { expr, span }: Arg) -> Result<Expr> {
        match self.natural(&expr).unwrap_or(expr) {
            expr if expr.ty.widens_to(&Type::Bool) => Ok(convert(expr, &Type::Bool)),
            Expr { ty, .. } => {
                let text = self.quote(span);
                let hint = format!("compare it with something, or write `{text} is not null`");
                Err(span.error(format!("`{text}` is {}, not a condition", ty.a())).hint(hint))
            }
        }
    }

    pub fn arg(&mut self, syntax: &ast::Expr) -> Result<Arg> {
        Ok(Arg { expr: self.bind(syntax)?, span: syntax.span })
    }

    pub fn args(&mut self, syntax: &[ast::Expr]) -> Result<Vec<Arg>> {
        syntax.iter().map(|arg| self.arg(arg)).collect()
    }

    /// The script's own words, for a message.
    pub fn quote(&self, span: Span) -> String {
        weir_spec::excerpt(span.of(self.script).as_bytes())
    }

    pub fn bind(&mut self, syntax: &ast::Expr) -> Result<Expr> {
        self.meaning(syntax).map(|expr| self.zoned(expr))
    }

    /// Gives the script's zone to the calls that need one.
    pub fn zoned(&self, expr: Expr) -> Expr {
        in_zone(expr, self.context.zone())
    }

    /// What literal text stands for where text will not do: a number, a time, an address, or true or false.
    pub fn natural(&self, expr: &Expr) -> Option<Expr> {
        let text = expr.as_text()?.trim();
        let typed = |ty: Type| Some(Expr::literal(literal_in(text, &ty, self.context.zone())?, ty));
        let is_number = text.trim_start_matches(['-', '+', '.']).starts_with(|c: char| c.is_ascii_digit());
        let time = if text.contains(':') { Type::Timestamp } else { Type::Date };
        (number(text).filter(|_| is_number).or_else(|| typed(time)).or_else(|| typed(Type::Ip)))
            .or_else(|| typed(Type::Bool).filter(|_| text.len() > 3))
    }

    fn meaning(&mut self, syntax: &ast::Expr) -> Result<Expr> {
        let ast::Expr { kind, args, span, .. } = syntax;
        let (span, text) = (*span, |text: &str| Expr::literal(Value::Text(text.into()), Type::String));
        match kind {
            Kind::Name(name) => self.path(name, args, span),
            Kind::Field => {
                let value = self.arg(&args[0])?;
                self.fields_of(value, &args[1..])
            }
            Kind::Index => {
                let (value, key) = (self.arg(&args[0])?, self.key(&args[1])?);
                self.member(value, key, span)
            }
            Kind::Text { text: name, double_quoted: true } if self.relation.has(name) => {
                let hint =
                    format!("write `{name}` in backticks for the column, or '{name}' in single quotes for the text");
                Err(span.error(format!("\"{name}\" could mean the column or the text")).hint(hint))
            }
            Kind::Text { text: value, .. } => Ok(text(value)),
            Kind::Param(name) => Ok(text(self.context.params.get(name, span)?)),
            Kind::Number(digits) => number(digits).ok_or_else(|| span.error("this number is too large")),
            Kind::Bool(value) => Ok(Expr::literal(Value::Bool(*value), Type::Bool)),
            Kind::Null => Ok(Expr::null(Type::Null)),
            Kind::Star => {
                Err(span.error("`*` cannot be used here").hint("it suits `Select *`, `Count *` and `count(*)`"))
            }
            Kind::SideStar(side) => Err(span.error(format!("`{side}.*` can only follow `Select`, without `as`"))),
            Kind::Interval { .. } => Err(span.error("an interval can only be added to a time, or taken from one")),
            Kind::And | Kind::Or => {
                let args = args.iter().map(|arg| self.condition(arg)).collect::<Result<_>>()?;
                Ok(Expr::new(if *kind == Kind::And { Op::And } else { Op::Or }, args, Type::Bool))
            }
            Kind::Cast { to, lenient } => self.cast(&args[0], to, *lenient),
            Kind::Over(over) => self.window(over, args, span),
            Kind::Between => self.between(args, span),
            Kind::Case { has_subject } => self.case(args, *has_subject, span),
            Kind::Call { name, distinct, filtered } => self.call(name, args, *distinct, *filtered, span),
        }
    }

    /// In brackets, double quotes can only mean text.
    fn key(&mut self, syntax: &ast::Expr) -> Result<Arg> {
        let Kind::Text { text, .. } = &syntax.kind else { return self.arg(syntax) };
        Ok(Arg { expr: Expr::literal(Value::Text(text.clone()), Type::String), span: syntax.span })
    }

    /// The longest start of the name that is known, and then the fields inside that.
    fn path(&mut self, name: &str, parts: &[ast::Expr], span: Span) -> Result<Expr> {
        let is_known =
            |name: &str| self.relation.has(name) || self.aliases.iter().any(|alias| alias.name == fold_case(name));
        match (1..parts.len()).rev().find(|&count| !is_known(name) && is_known(&joined(&parts[..count]))) {
            None => self.name(name, span),
            Some(count) => {
                let span = span.to(parts[count - 1].span);
                let expr = self.name(&joined(&parts[..count]), span)?;
                self.fields_of(Arg { expr, span }, &parts[count..])
            }
        }
    }

    fn name(&mut self, name: &str, span: Span) -> Result<Expr> {
        let (folded, relation) = (fold_case(name), self.relation);
        let is_column = relation.has(name);
        let applies =
            |alias: &&Alias| alias.name == folded && (!is_column || (alias.hides_columns && !self.in_aggregate));
        if let Some(alias) = self.aliases.iter().rev().find(applies) {
            return self.copy(&alias.expr.clone(), span);
        }
        match &relation.find(name).collect::<Result<Vec<_>>>()?[..] {
            [] => Err(self.unknown_name(name, span)),
            [first, others @ ..] if others.iter().all(|other| other == first) => self.copy(first, span),
            _ => Err(span
                .error(format!("there are several columns called `{name}`"))
                .hint("tell them apart with `as`, or say whose is meant: a.name")),
        }
    }

    fn unknown_name(&self, name: &str, span: Span) -> Diagnostic {
        let error = Diagnostic { is_unknown_name: true, ..span.error(format!("there is no column `{name}`")) };
        let known =
            || self.relation.visible().map(|(name, _)| name).chain(self.aliases.iter().map(|alias| &alias.name[..]));
        let first_word = |known: &&str| known.split(|c: char| !c.is_alphanumeric() && c != '_').next().map(fold_case);
        if self.fields.is_empty() && self.relation.stage == 0 {
            error.hint("there is no input yet; name one first: Input \"file.csv\"")
        } else if let Some(longer) = known().find(|known| first_word(known) == Some(fold_case(name))) {
            error.hint(format!("did you mean `{longer}`? A name like that goes in backticks"))
        } else if known().next() == Some("c0") {
            let hint = suggest(name, "columns", known()).unwrap_or_default();
            error.hint(format!(
                "{hint}\nno header was found; if there is one, say so: with (header = true)\n\
                 for a web server's access log, write: with (format = 'combined')"
            ))
        } else {
            let list = suggest(name, "columns", known()).unwrap_or_default();
            let quotes = format!("{list}\nif it is text, put it in quotes: '{name}'");
            error.hint(quotes).maybe_hint(crate::did_you_mean(name, known()))
        }
    }

    pub fn copy(&mut self, expr: &Expr, span: Span) -> Result<Expr> {
        fn measure(expr: &Expr) -> (usize, usize) {
            expr.args.iter().map(measure).fold((1, 1), |(nodes, depth), arg| (nodes + arg.0, depth.max(arg.1 + 1)))
        }
        let (nodes, depth) = measure(expr);
        self.copied_nodes += nodes;
        if self.copied_nodes > MOST_COPIED_NODES || nodes > MOST_COPIED_NODES / 16 || depth > 2 * MAX_DEPTH {
            return Err(span
                .error("this is too large or nested too deep once its names are filled in")
                .hint("write part of it to a file first"));
        }
        Ok(expr.clone())
    }

    fn cast(&mut self, syntax: &ast::Expr, to: &Type, lenient: bool) -> Result<Expr> {
        let mut value = self.bind(syntax)?;
        if *to == Type::String {
            value = self.as_written(&value).unwrap_or(value);
        }
        if !can_cast(&value.ty, to) {
            return Err(syntax
                .span
                .error(format!("`{}` is {}, which cannot be cast to {to}", self.quote(syntax.span), value.ty.a()))
                .maybe_hint((value.ty.is_number() && to.is_time()).then(|| super::fit::NUMBER_AS_TIME.into())));
        }
        let value = if lenient { self.leniently(value, to) } else { value };
        Ok(Expr::call(if lenient { "try_cast" } else { "cast" }, vec![value], to.clone()))
    }

    /// The text of a value that may be used as text: an address, or one whose type was only inferred.
    pub fn as_written(&self, expr: &Expr) -> Option<Expr> {
        self.in_file(expr).or_else(|| (expr.ty == Type::Ip).then(|| convert(expr.clone(), &Type::String)))
    }

    /// A column, or a value inside one, whose type was inferred, as the text that the file holds.
    pub fn in_file(&self, expr: &Expr) -> Option<Expr> {
        let inferred = self.fields.first()?.inferred;
        super::schema::as_text(expr, self.fields)
            .filter(|text| inferred && text.ty == Type::String && expr.ty != Type::String)
    }
}

/// Converts to a type that the expression's own widens to.
pub fn convert(expr: Expr, to: &Type) -> Expr {
    match expr.op {
        _ if expr.ty == *to => expr,
        Op::Literal(Value::Null) => Expr::null(to.clone()),
        _ => Expr::call("cast", vec![expr], to.clone()),
    }
}

pub fn in_zone(mut expr: Expr, zone: &Zone) -> Expr {
    fn set(expr: &mut Expr, zone: &Zone) {
        if needs_zone(expr) {
            expr.zone = zone.clone();
        }
        expr.args.iter_mut().for_each(|arg| set(arg, zone));
    }
    if !zone.is_utc() {
        set(&mut expr, zone);
    }
    expr
}

/// The value with what the zone's clocks read in place of each timestamp, so that it is written as local time.
pub fn as_shown(expr: Expr, zone: &Zone) -> Expr {
    if zone.is_utc() || !expr.ty.holds(&Type::Timestamp) {
        return expr;
    }
    let ty = expr.ty.clone();
    Expr { zone: zone.clone(), ..Expr::call("clock readings", vec![expr], ty) }
}

/// Whole numbers are longs, those with a point are exact decimals, and those with an exponent are doubles.
fn number(text: &str) -> Option<Expr> {
    let places = text.split_once('.').map(|(_, places)| places.len());
    let ty = match places.map(u8::try_from) {
        _ if text.contains(['e', 'E']) => Type::Double,
        None if literal(text, &Type::Long).is_some() => Type::Long,
        None => Type::wide(0),
        Some(Ok(places @ ..=18)) if text.len() <= MAX_PRECISION.into() => Type::wide(places),
        Some(_) => Type::Double,
    };
    Some(Expr::literal(literal(text, &ty)?, ty))
}
