//! Binds paths into nested values, `explode`, and `enum_name`.

use super::{
    bind::{Arg, Binder, convert},
    projection::is_access,
};
use crate::{
    Diagnostic, Result, Span, suggest,
    syntax::ast::{self, Kind},
};
use weir_spec::{Expr, Kind as FieldKind, Op, Origin, RowFunction, Type, Value};

fn text(text: &str) -> Expr {
    Expr::literal(Value::Text(text.into()), Type::String)
}

/// Names as dots join them.
pub fn joined(names: &[ast::Expr]) -> String {
    let name = |name: &'_ ast::Expr| if let Kind::Name(name) = &name.kind { name.clone() } else { String::new() };
    names.iter().map(name).collect::<Vec<_>>().join(".")
}

/// JSON, as the plain type that a function wants. A string loses its quotes.
pub fn unwrap_json(json: Expr, to: &Type) -> Expr {
    if *to == Type::String {
        Expr::call("get_json_object", vec![json, text("$")], Type::String)
    } else {
        convert(json, to)
    }
}

impl Binder<'_> {
    /// Follows names into a value. A field's name may itself hold dots.
    pub fn fields_of(&self, Arg { mut expr, mut span }: Arg, mut names: &[ast::Expr]) -> Result<Expr> {
        while let [first, ..] = names {
            let field = |count: usize| Some((count, expr.ty.field_index(&joined(&names[..count]))?));
            let (taken, name) = match ((1..=names.len()).rev().find_map(field), &expr.ty) {
                (Some((count, at)), Type::Struct(fields)) => (count, fields[at].0.clone()),
                _ => (1, joined(&names[..1])),
            };
            let whole = span.to(names[taken - 1].span);
            expr = self.member(Arg { expr, span }, Arg { expr: text(&name), span: first.span }, whole)?;
            (span, names) = (whole, &names[taken..]);
        }
        Ok(expr)
    }

    /// `value[key]`, or `value.key`.
    pub fn member(&self, value: Arg, key: Arg, span: Span) -> Result<Expr> {
        let (ty, shown) = (value.expr.ty.clone(), self.quote(value.span));
        let wrong = |hint: &str| {
            key.span.error(format!("`{shown}` is {}, which has no `{}`", ty.a(), self.quote(key.span))).hint(hint)
        };
        match (&ty, key.expr.as_text()) {
            // The column stays in use, so that a value further on shows its type.
            (Type::Null, _) => Ok(value.expr),
            (Type::Struct(fields), Some(name)) => {
                let Some(at) = ty.field_index(name) else {
                    let hint = suggest(name, "fields", fields.iter().map(|(name, _)| &name[..]));
                    let error = key.span.error(format!("`{shown}` has no field `{name}`")).maybe_hint(hint);
                    return Err(Diagnostic { is_unknown_name: true, ..error });
                };
                Ok(Expr::call("field", vec![value.expr, text(&fields[at].0)], fields[at].1.clone()))
            }
            (Type::Struct(_), None) => Err(wrong(&format!(
                "name the field: {shown}.name; or make it a map: cast({shown} as map<string,json>)"
            ))),
            (Type::Json, _) => self.apply("json member", vec![value, key], span),
            (Type::Array(_), Some(name)) if name.parse::<i64>().is_err() => Err(wrong(&format!(
                "take one item, as in {shown}[0].{name}, or all: lateral view explode({shown}) t as item"
            ))),
            (Type::Array(_) | Type::Map(_), _) => self.apply("element", vec![value, key], span),
            (Type::String, _) => Err(wrong(&format!("if it holds JSON, convert it: cast({shown} as json)"))),
            _ => Err(wrong("only structs, arrays, maps and JSON have parts")),
        }
    }

    /// The argument of `explode` or `posexplode`, which is to give so many columns besides the place.
    pub fn exploded(&mut self, call: &ast::Expr, columns: usize) -> Result<Expr> {
        let [syntax] = &call.args[..] else { return Err(call.span.error("`explode` takes one array or map")) };
        let value = self.scalar(syntax, "`explode`")?;
        let list_of = |item: Type| {
            if columns == 2 { Type::Map(Box::new([Type::String, item])) } else { Type::Array(Box::new(item)) }
        };
        match &value.ty {
            Type::Array(_) | Type::Map(_) => Ok(value),
            Type::Null | Type::Json => Ok(convert(value.clone(), &list_of(value.ty))),
            // The objects of a JSON file are inferred as structs.
            Type::Struct(_) if columns == 2 => {
                let common = value.ty.children().try_fold(Type::Null, |common, ty| common.common(ty));
                Ok(self.zoned(Expr::call("struct entries", vec![value], list_of(common.unwrap_or(Type::Json)))))
            }
            ty => {
                let shown = self.quote(syntax.span);
                let error = syntax.span.error(format!("`{shown}` is {}, not an array or a map", ty.a()));
                Err(error.maybe_hint(
                    (*ty == Type::String).then(|| format!("divide it first: explode(split({shown}, ','))")),
                ))
            }
        }
    }

    pub fn enum_name(&mut self, syntax: &[ast::Expr], span: Span) -> Result<Expr> {
        let args = self.args(syntax)?;
        let labels = match &args[..] {
            [arg] if arg.expr.ty != Type::Null => match self.protobuf_kind(&arg.expr) {
                Some(FieldKind::Enum(labels)) => labels.clone(),
                _ => {
                    let error =
                        arg.span.error(format!("`{}` is not an enum field of a protobuf input", self.quote(arg.span)));
                    return Err(error.hint("use `enum_name` on the field itself, in the query that reads it"));
                }
            },
            _ => Vec::new(),
        };
        let mut call = self.apply("enum_name", args, span)?;
        let pair =
            |(number, label): &(i32, String)| [Expr::literal(Value::Int((*number).into()), Type::Int), text(label)];
        call.args.extend(labels.iter().flat_map(pair));
        Ok(call)
    }

    /// The kind of the field that a value, or its items, come from.
    fn protobuf_kind(&self, expr: &Expr) -> Option<&FieldKind> {
        let messages = self.messages;
        let field_of = |message: usize, name: &str| Some(messages.item_kind(messages.0.get(message)?.field(name)?));
        match expr.op {
            Op::Column(column) if !self.fields.is_empty() => {
                field_of(0, &self.fields.get(column).filter(|field| matches!(field.origin, Origin::Column(_)))?.name)
            }
            Op::Generated(column) => {
                let mut end = 0;
                let is_its = |step: &&weir_spec::Step| {
                    end += step.columns().len();
                    end == column + 1 && matches!(step.function, RowFunction::Explode { .. })
                };
                self.protobuf_kind(&self.relation.steps.iter().find(is_its)?.arguments[0])
            }
            _ if expr.is_call("field") => {
                field_of(self.protobuf_kind(&expr.args[0])?.message()?, expr.args[1].as_text()?)
            }
            _ if is_access(expr) => self.protobuf_kind(&expr.args[0]),
            _ => None,
        }
    }
}
