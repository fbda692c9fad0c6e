//! Binds calls to users' functions.

use super::{
    bind::{Arg, Binder, convert},
    place_in,
};
use crate::{
    Diagnostic, Result, Span,
    script::Udf,
    suggest,
    syntax::ast::{self, Kind},
};
use std::cell::RefCell;
use weir_kernels::{
    column::Column,
    values::{
        parse::{literal, literal_in},
        render::render,
    },
};
use weir_spec::{Constant, Expr, Op, Type, UdfBinding, UdfCall, UdfKind, UdfParameter, Value, Zone};

/// A query's bindings. Calls that are alike have the same one.
#[derive(Default)]
pub struct Bindings(pub RefCell<Vec<UdfBinding>>);

impl Bindings {
    fn add(&self, binding: UdfBinding) -> usize {
        place_in(&mut self.0.borrow_mut(), binding)
    }
}

fn misplaced(name: &str, udf: &Udf, span: Span) -> Diagnostic {
    let (kind, usage) = match udf.signature.kind {
        UdfKind::Scalar => ("a scalar function", format!("Select {name}(…)")),
        UdfKind::Aggregate => ("an aggregate", format!("Process {name}(…) group by …")),
        UdfKind::Table => ("a table function", format!("Select x lateral view {name}(…) t as x")),
        UdfKind::Mapper => ("a mapper", format!("MapReduce map {name}(…) reduce …")),
        UdfKind::Reducer => ("a reducer", format!("MapReduce map … reduce {name}")),
    };
    span.error(format!("`{name}` is {kind}, so it cannot be used here")).hint(format!("use it like this: {usage}"))
}

enum Argument {
    Constant(Constant),
    Varying(Expr),
}

impl<'a> Binder<'a> {
    /// A call in an expression.
    pub fn udf(
        &mut self,
        name: &str,
        udf: &Udf,
        syntax: &[ast::Expr],
        distinct: bool,
        filtered: bool,
        span: Span,
    ) -> Result<Expr> {
        match udf.signature.kind {
            UdfKind::Scalar if !distinct && !filtered => {
                let (call, args) = self.udf_call(name, udf, Vec::new(), syntax, span)?;
                Ok(Expr::new(Op::Udf(Box::new(call)), args, udf.signature.returns.clone()))
            }
            UdfKind::Aggregate => {
                let (syntax, filter) = syntax.split_at(syntax.len() - usize::from(filtered));
                let mut bound = None;
                let packed = self.in_aggregate(span, |binder| {
                    let (call, args) = binder.udf_call(name, udf, Vec::new(), syntax, span)?;
                    let ty = Type::Struct(
                        call.parameters
                            .iter()
                            .map(|parameter| (parameter.name.clone(), parameter.ty.clone()))
                            .collect(),
                    );
                    let packed = Expr::new(Op::Pack, args, ty.clone());
                    bound = Some(call);
                    let Some(filter) = filter.first() else { return Ok(packed) };
                    Ok(Expr::new(Op::Case, vec![binder.condition(filter)?, packed, Expr::null(ty.clone())], ty))
                })?;
                Ok(self.aggregates.udf(bound.expect("the call was bound"), packed, distinct))
            }
            _ => Err(misplaced(name, udf, span)),
        }
    }

    /// `given` are first arguments that the plan supplies. Gives the arguments that are not constant.
    fn udf_call(
        &mut self,
        name: &str,
        udf: &Udf,
        given: Vec<Expr>,
        syntax: &[ast::Expr],
        span: Span,
    ) -> Result<(UdfCall, Vec<Expr>)> {
        let signature = &udf.signature;
        let usage =
            |error: Diagnostic| if error.hint.is_some() { error } else { error.hint(format!("it is {signature}")) };
        let (supplied, written) = signature.parameters.split_at(given.len());
        if written.len() != syntax.len() {
            return Err(usage(span.error(format!(
                "`{name}` takes {} argument(s), not {}",
                written.len(),
                syntax.len()
            ))));
        }
        let mut arguments = Vec::new();
        for (expr, parameter) in given.into_iter().zip(supplied) {
            let mismatch = format!(
                "`{name}` takes {} as its `{}`, but is given {}",
                parameter.ty.a(),
                parameter.name,
                expr.ty.a()
            );
            arguments
                .push(Argument::Varying(self.coerce(expr, &parameter.ty).ok_or_else(|| usage(span.error(mismatch)))?));
        }
        for (syntax, parameter) in syntax.iter().zip(written) {
            let must_be_constant = parameter.must_be_constant || signature.kind == UdfKind::Reducer;
            match self.argument(name, syntax, parameter).map_err(usage)? {
                Argument::Varying(_) if must_be_constant => {
                    let error = syntax.span.error(format!("`{name}` needs a constant as its `{}`", parameter.name));
                    return Err(error.hint("write a plain value, a parameter, or file(\"name\")"));
                }
                argument => arguments.push(argument),
            }
        }
        let (mut constants, mut parameters, mut varying) = (Vec::new(), Vec::new(), Vec::new());
        for (argument, parameter) in arguments.into_iter().zip(&signature.parameters) {
            constants.push(match argument {
                Argument::Constant(constant) => Some(constant),
                Argument::Varying(expr) => {
                    parameters.push(parameter.clone());
                    varying.push(expr);
                    None
                }
            });
        }
        let binding =
            UdfBinding { name: name.into(), component: udf.component.clone(), function: udf.function, constants };
        let (returns, state) = (signature.returns.clone(), signature.state.clone());
        Ok((UdfCall { binding: self.bindings.add(binding), name: name.into(), parameters, returns, state }, varying))
    }

    fn argument(&mut self, name: &str, syntax: &ast::Expr, parameter: &UdfParameter) -> Result<Argument> {
        let (wanted, quoted) = (&parameter.ty, self.quote(syntax.span));
        let mismatch = |given: String| {
            syntax.span.error(format!(
                "`{name}` takes {} as its `{}`, but `{quoted}` is {given}",
                wanted.a(),
                parameter.name
            ))
        };
        if syntax.kind == Kind::call("file") {
            let path = match &syntax.args[..] {
                [ast::Expr { kind: Kind::Text { text, .. }, span, .. }] => {
                    self.context.params.path(&crate::Located { value: text.clone(), span: *span })?.value
                }
                [ast::Expr { kind: Kind::Param(name), span, .. }] => self.context.params.get(name, *span)?.into(),
                _ => {
                    return Err(syntax
                        .span
                        .error("`file` takes a path in quotes")
                        .hint("write it like file(\"rules.csv\")"));
                }
            };
            let fits = matches!(wanted, Type::Binary | Type::String);
            return if fits {
                Ok(Argument::Constant(Constant::File(path, wanted.clone())))
            } else {
                Err(mismatch("a file".into()))
            };
        }
        let Arg { expr, .. } = self.arg(syntax)?;
        let given = expr.ty.a();
        match constant(&expr, wanted, self.context.zone()) {
            Some(value) => Ok(Argument::Constant(Constant::Value(value, wanted.clone()))),
            None => self.coerce(expr, wanted).map(Argument::Varying).ok_or_else(|| mismatch(given)),
        }
    }

    /// Converts where nothing is lost, or where a value that would be changed is an error.
    fn coerce(&self, expr: Expr, to: &Type) -> Option<Expr> {
        let expr = self.as_written(&expr).filter(|_| matches!(to, Type::String | Type::Binary)).unwrap_or(expr);
        let is_exact = expr.ty.is_number() && expr.ty != Type::Double;
        let fits = match to {
            _ if expr.ty.widens_to(to) => true,
            Type::Int | Type::Long | Type::Decimal { .. } => is_exact && expr.ty.scale() <= to.scale(),
            Type::Binary => expr.ty == Type::String,
            Type::Json => true,
            _ => to.is_nested() && (expr.as_text().is_some() || expr.ty.is_nested() || expr.ty == Type::Json),
        };
        fits.then(|| self.zoned(convert(expr, to)))
    }

    /// The function and arguments of a `lateral view`, or of a part of `MapReduce`.
    pub fn step(&mut self, call: &ast::Expr, kinds: &[UdfKind], given: Vec<Expr>) -> Result<(UdfCall, Vec<Expr>)> {
        let (Kind::Name(name) | Kind::Call { name, distinct: false, filtered: false }) = &call.kind else {
            return Err(call.span.error("expected a function"));
        };
        let udf = self.context.udfs.get(name).ok_or_else(|| {
            let hint = suggest(name, "functions that are loaded", self.context.udfs.names());
            call.span
                .error(format!("there is no {} function `{name}`", kinds[0]))
                .hint("load its component first: LoadUdf \"name.wasm\"")
                .maybe_hint(hint)
        })?;
        if !kinds.contains(&udf.signature.kind) {
            return Err(misplaced(name, udf, call.span));
        }
        let (udf, arguments) = self.udf_call(name, udf, given, &call.args, call.span)?;
        arguments
            .iter()
            .try_for_each(|argument| self.aggregates.forbid(argument, call.span, "a function that gives rows"))?;
        Ok((udf, arguments))
    }
}

/// A literal as the type wanted, if it is that without being changed.
fn constant(expr: &Expr, wanted: &Type, zone: &Zone) -> Option<Value> {
    match &expr.op {
        Op::Literal(value @ Value::Text(_)) if matches!(wanted, Type::String | Type::Binary) => Some(value.clone()),
        Op::Literal(Value::Text(text)) if !wanted.is_integer() || !text.contains('.') => literal_in(text, wanted, zone),
        Op::Literal(value) if expr.ty == *wanted && *value != Value::Null => Some(value.clone()),
        Op::Literal(value @ (Value::Int(_) | Value::Wide(_)))
            if *wanted == Type::Double || (wanted.is_number() && expr.ty.scale() <= wanted.scale()) =>
        {
            literal(render(&Column::repeat(value, &expr.ty, 1), &expr.ty).str(0), wanted)
        }
        _ => None,
    }
}
