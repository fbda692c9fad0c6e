//! Conversions between types. The call's own type is the one wanted.

use super::{Call, Function, Kernel, by_row, doc, identity, kernel, map, text_by_row};
use crate::{
    Result,
    column::{Column, List, RowBuilder, Scalar, Span, Texts, Values, positions},
    json,
    values::{
        clock::Clock,
        decimal, ip,
        parse::{Mode, Parser},
        render::render,
        time::DAY,
    },
};
use std::rc::Rc;
use weir_spec::{Expr, Fault, Type, Value, Zone, excerpt};

pub const FUNCTIONS: &[Function] = &[
    Function {
        doc: doc(
            "cast",
            "cast(x as type)",
            "Converts; to an integer by truncating. What does not fit is an error.",
            ("cast(2.9 as int)", "2"),
        ),
        signature: |_| None,
        prepare: |call| prepare(call, true),
    },
    Function {
        doc: doc(
            "try_cast",
            "try_cast(x as type)",
            "The same, but what does not fit is NULL.",
            ("try_cast('12x' as int)", ""),
        ),
        signature: |_| None,
        prepare: |call| prepare(call, false),
    },
];

pub fn can_cast(from: &Type, to: &Type) -> bool {
    let counts = |ty: &Type| ty.is_number() || *ty == Type::Bool;
    matches!(from, Type::Null | Type::String)
        || *to == Type::String
        || *to == Type::Json
        || *from == Type::Json
        || (from.is_nested() && to.is_nested())
        || from == to
        || (counts(from) && counts(to))
        || (from.is_time() && to.is_time())
        || matches!((from, to), (Type::Binary, Type::Ip) | (Type::Ip, Type::Binary))
}

fn misfit(text: &[u8], to: &Type) -> Fault {
    Fault::new(format!("cannot cast \"{}\" to {to}", excerpt(text))).hint("take a sign or a unit away first: replace(x, '$', '');\nor, if such values may be lost, try_cast gives NULL for them")
}

/// JSON that reads as the type `to` in the clock's zone, which is how nested values are cast.
pub fn json_for(column: &Rc<Column>, from: &Type, to: &Type, clock: &Clock) -> Texts {
    let (column, from) =
        if clock.is_utc() { (column.clone(), from.clone()) } else { with_times_pinned(column, from, to) };
    json::to_json(&clock.readings(&column, &from), &from)
}

/// Local time does not tell which pass of a repeated hour is meant, so each timestamp that is to stay one is made text
/// that names UTC.
fn with_times_pinned(column: &Rc<Column>, from: &Type, to: &Type) -> (Rc<Column>, Type) {
    let (values, ty) = match (from, to) {
        _ if !from.holds(&Type::Timestamp) || !to.holds(&Type::Timestamp) => return (column.clone(), from.clone()),
        (Type::Timestamp, Type::Timestamp) => {
            let texts = render(column, from);
            let mut pinned = RowBuilder::new(column.rows(), 1, [&texts].into_iter());
            pinned.push_texts(&texts, |bytes| bytes, b"Z");
            (Values::Text(pinned.finish()), Type::String)
        }
        (Type::Map(entry), Type::Struct(wanted)) => {
            let own = Type::Struct(wanted.iter().map(|(name, _)| (name.clone(), entry[1].clone())).collect());
            let (structs, _) = json::parse(&json::to_json(column, from), column.nulls.as_deref(), &own);
            return with_times_pinned(&Rc::new(structs), &own, to);
        }
        (Type::Struct(parts), _) => {
            let part = |((name, ty), field): (&(String, Type), _)| {
                let at = if let Type::Map(_) = to { Some(1) } else { to.field_index(name) };
                let (field, ty) =
                    with_times_pinned(field, ty, at.and_then(|at| to.children().nth(at)).unwrap_or(&Type::Null));
                (field, (name.clone(), ty))
            };
            let (fields, parts) = parts.iter().zip(column.fields()).map(part).unzip();
            (Values::Struct { rows: column.rows(), fields }, Type::Struct(parts))
        }
        (Type::Array(_), Type::Array(_)) | (Type::Map(_), Type::Map(_)) => {
            let (items, item) = with_times_pinned(&column.list().items, &from.item(), &to.item());
            let ty = match (from, item) {
                (Type::Map(_), Type::Struct(entry)) => Type::Map(Box::new([0, 1].map(|at| entry[at].1.clone()))),
                (_, item) => Type::Array(Box::new(item)),
            };
            (Values::List(List { offsets: column.list().offsets.clone(), items }), ty)
        }
        _ => return (column.clone(), from.clone()),
    };
    (Rc::new(Column { values, nulls: column.nulls.clone() }), ty)
}

fn prepare(call: &Call, must_fit: bool) -> Result<Kernel> {
    let (from, to) = (call.arg_type(0).clone(), call.expr.ty.clone());
    let (scale, checked) = (from.scale(), Checked { from: from.clone(), to: to.clone(), must_fit });
    let most = if to == Type::Int { i32::MAX.into() } else { i64::MAX };
    let in_range = move |value: i128| (i128::from(-most - 1)..=most.into()).contains(&value).then_some(value as i64);
    let zone = call.expr.zone.clone();
    let clock = Clock::new(&zone);
    match (&from, &to) {
        _ if from == to => identity(),
        (Type::Int, Type::Long) => identity(),
        (Type::Decimal { precision, .. }, Type::Decimal { precision: wider, .. })
            if scale == to.scale() && precision <= wider =>
        {
            identity()
        }
        (Type::Null, _) => kernel(move |args| Ok(Column::repeat(&Value::Null, &to, args[0].rows()))),
        (Type::Binary, Type::String) => kernel(move |args| {
            let texts = args[0].texts();
            let valid = |row| match simdutf8::basic::from_utf8(texts.get(row)) {
                Err(_) if must_fit => Err(misfit(texts.get(row), &to)),
                text => Ok(text.ok().map(|_| true)),
            };
            // What is not text must not stay under a NULL either.
            let nulls = by_row(args, valid)?.nulls;
            let kept = |(row, &span): (usize, &Span)| {
                if nulls.as_ref().is_some_and(|nulls| nulls[row]) { Span::default() } else { span }
            };
            Ok(Column::of_texts(texts.with_spans(texts.spans.iter().enumerate().map(kept).collect()), nulls))
        }),
        (_, Type::Json) if from != Type::String => {
            kernel(move |args| Ok(Column::of_texts(json_for(&args[0], &from, &to, &clock), args[0].nulls.clone())))
        }
        _ if to != Type::String && (from == Type::Json || from.is_nested()) => kernel(move |args| {
            let texts = json_for(&args[0], &from, &to, &clock);
            let (column, bad) = json::parse_in(&texts, args[0].nulls.as_deref(), &to, &zone);
            bad.iter().position(|&bad| bad && must_fit).map_or(Ok(column), |row| Err(misfit(texts.get(row), &to)))
        }),
        (_, Type::String) => kernel(move |args| {
            Ok(Column::of_texts(render(&clock.readings(&args[0], &from), &from), args[0].nulls.clone()))
        }),
        (Type::String, _) => kernel(move |args| {
            let (texts, parser) = (args[0].texts(), Parser { zone: &zone, ..Parser::plain(&to, Mode::Cast) });
            let (column, misfits) = parser.column(texts, args[0].nulls.clone());
            misfits.first().filter(|_| must_fit).map_or(Ok(column), |&row| Err(misfit(texts.get(row as usize), &to)))
        }),
        (Type::Binary, _) => kernel(move |args| {
            by_row(args, |row| match ip::of_bytes(args[0].texts().get(row)) {
                None if must_fit => Err(misfit(render(&args[0].take(&[row as u32]), &from).get(0), &to)),
                address => Ok(address),
            })
        }),
        (Type::Ip, _) => kernel(|args| {
            let bytes = text_by_row(args, |row, out| {
                ip::write_bytes(args[0].as_slice()[row], out);
                Ok(())
            })?;
            Ok(Column::new(Values::Bytes(bytes.texts().clone()), bytes.nulls))
        }),
        (Type::Date, _) if clock.is_utc() => total(|days: i64| days.wrapping_mul(DAY)),
        (Type::Date, _) => total(move |days: i64| clock.instant(days.wrapping_mul(DAY))),
        (Type::Timestamp, _) if clock.is_utc() => total(|micros: i64| micros.div_euclid(DAY)),
        (Type::Timestamp, _) => total(move |micros| clock.reading(micros).div_euclid(DAY)),

        (Type::Bool, Type::Double) => total(|value: bool| f64::from(value)),
        (Type::Double, Type::Bool) => total(|value: f64| value != 0.0),
        (Type::Decimal { .. }, Type::Bool) => total(|value: i128| value != 0),
        (_, Type::Bool) => total(|value: i64| value != 0),
        (Type::Decimal { .. }, Type::Double) => total(move |value| decimal::to_float(value, scale)),
        (_, Type::Double) => total(|value: i64| value as f64),

        (Type::Int | Type::Long, Type::Decimal { precision: 19.., scale: 0 }) => total(|value: i64| i128::from(value)),
        (_, &Type::Decimal { precision, scale: places }) => {
            let fit = move |value: Option<i128>| value.filter(|&value| decimal::fits(value, precision));
            let shift = move |value: i128| fit(decimal::shift(value, i64::from(places) - i64::from(scale)));
            match from {
                Type::Double => checked.kernel(move |value| fit(decimal::from_float(value, places.into()))),
                Type::Decimal { .. } => checked.kernel(shift),
                Type::Bool => checked.kernel(move |value: bool| shift(value.into())),
                _ => checked.kernel(move |value: i64| shift(value.into())),
            }
        }
        (Type::Bool, _) => total(|value: bool| i64::from(value)),
        (Type::Double, _) => checked.kernel(move |value: f64| match value.abs() {
            ..9e18 => in_range((value as i64).into()),
            9e18.. => in_range(value as i128),
            _ => None,
        }),
        (Type::Decimal { .. }, _) => checked.kernel(move |value| in_range(decimal::split(value, scale).0)),
        _ => checked.kernel(move |value: i64| in_range(value.into())),
    }
}

fn total<A: Scalar, R: Scalar>(convert: impl Fn(A) -> R + 'static) -> Result<Kernel> {
    kernel(move |args| Ok(map(&args[0], &convert)))
}

/// A conversion that not every value survives.
struct Checked {
    from: Type,
    to: Type,
    must_fit: bool,
}

impl Checked {
    fn kernel<A: Scalar, R: Scalar>(self, convert: impl Fn(A) -> Option<R> + 'static) -> Result<Kernel> {
        kernel(move |args| {
            let mut unfit = vec![false; args[0].rows()];
            let converted = args[0].as_slice().iter().zip(&mut unfit).map(|(&value, unfit)| {
                let converted = convert(value);
                *unfit = converted.is_none();
                converted.unwrap_or_default()
            });
            let converted = Column::of(converted.collect(), args[0].nulls.clone());
            match positions(&unfit).into_iter().find(|&row| self.must_fit && !converted.is_null(row as usize)) {
                Some(row) => Err(misfit(render(&args[0].take(&[row]), &self.from).get(0), &self.to)),
                None => Ok(converted.or_null(&unfit)),
            }
        })
    }
}

/// Converts a column that is no part of an expression.
pub fn try_cast(column: &Rc<Column>, from: &Type, to: &Type, zone: &Zone) -> Result<Rc<Column>> {
    let expr = Expr { zone: zone.clone(), ..Expr::call("try_cast", vec![Expr::column(0, from.clone())], to.clone()) };
    (prepare(&Call { expr: &expr, constants: vec![None] }, false)?.run)(std::slice::from_ref(column))
}
