//! Functions of numbers.

use super::{
    Call, Function, Kernel, Signature,
    arithmetic::{numbers, overflow, signed},
    by_row, doc, identity, kernel, map, takes, unary_kernel, unlisted, zip,
};
use crate::{Result, values::decimal};
use weir_spec::{Expr, MAX_PRECISION, Type, Value};

pub const FUNCTIONS: &[Function] = &[
    Function {
        doc: doc("abs", "abs(number)", "The size, without the sign.", ("abs(-2.5)", "2.5")),
        signature: |args| numbers(args).filter(|_| args.len() == 1),
        prepare: |call| signed(call, f64::abs, i64::checked_abs, i128::wrapping_abs),
    },
    Function {
        doc: doc(
            "round",
            "round(number [, places])",
            "The nearest, with halves away from zero.",
            ("round(2 / 3, 2)", "0.67"),
        ),
        signature: rounded,
        prepare: round,
    },
    Function {
        doc: doc("floor", "floor(number)", "The whole number at or below.", ("floor(-2.5)", "-3")),
        signature: |args| rounded(args).filter(|_| args.len() == 1),
        prepare: |call| whole(call, f64::floor, -1),
    },
    Function {
        doc: doc("ceil", "ceil(number)", "The whole number at or above.", ("ceil(2.1)", "3")),
        signature: |args| rounded(args).filter(|_| args.len() == 1),
        prepare: |call| whole(call, f64::ceil, 1),
    },
    Function {
        doc: doc("sqrt", "sqrt(number)", "The square root; NULL below zero.", ("sqrt(16)", "4.0")),
        signature: one_double,
        prepare: |_| partial(|x| x < 0.0, f64::sqrt),
    },
    Function {
        doc: doc("pow", "pow(number, exponent)", "The power.", ("pow(2, 10)", "1024.0")),
        signature: |args| takes(args, &[Type::Double, Type::Double], 0, Type::Double),
        prepare: |_| kernel(|args| Ok(zip(args, f64::powf))),
    },
    Function {
        doc: doc("ln", "ln(number)", "The natural logarithm; NULL unless above zero.", ("ln(1)", "0.0")),
        signature: one_double,
        prepare: |_| partial(|x| x <= 0.0, f64::ln),
    },
    Function {
        doc: doc("log10", "log10(number)", "The logarithm to base 10; NULL unless above zero.", ("log10(1000)", "3.0")),
        signature: one_double,
        prepare: |_| partial(|x| x <= 0.0, f64::log10),
    },
    // For `approx_percentile`: the nearest double that has only eight significant bits.
    unlisted("rough value", |_| {
        const DROPPED: u32 = f64::MANTISSA_DIGITS - 8;
        let rounded =
            |value: f64| f64::from_bits(value.to_bits().wrapping_add(1 << (DROPPED - 1)) >> DROPPED << DROPPED);
        unary_kernel(move |x| Ok(map(x, |value: f64| if value.abs() < 1e308 { rounded(value) } else { value })))
    }),
];

fn one_double(args: &[Expr]) -> Option<Signature> {
    takes(args, &[Type::Double], 0, Type::Double)
}

fn partial(undefined: impl Fn(f64) -> bool + 'static, f: impl Fn(f64) -> f64 + 'static) -> Result<Kernel> {
    unary_kernel(move |x| Ok(map(x, &f).or_null(map(x, &undefined).as_slice())))
}

/// A rounded decimal keeps only the places asked for, if that is a constant.
fn rounded(args: &[Expr]) -> Option<Signature> {
    let number = numbers(args.get(..1)?)?.returns;
    let places = args.get(1).map_or(Some(0), Expr::as_int);
    let returns = match (&number, places) {
        (&Type::Decimal { scale, .. }, Some(places)) => Type::wide(places.clamp(0, scale.into()) as u8),
        _ => number.clone(),
    };
    takes(args, &[number, Type::Long], 1, returns)
}

fn whole(call: &Call, float: impl Fn(f64) -> f64 + 'static, toward: i128) -> Result<Kernel> {
    let scale = call.arg_type(0).scale();
    let exact = move |value| {
        let (whole, rest) = decimal::split(value, scale);
        whole + if rest.signum() == toward { toward } else { 0 }
    };
    match call.expr.ty {
        Type::Double => kernel(move |args| Ok(map(&args[0], &float))),
        Type::Long => identity(),
        _ => kernel(move |args| Ok(map(&args[0], exact))),
    }
}

fn round(call: &Call) -> Result<Kernel> {
    let (ty, from, to) = (call.expr.ty.clone(), i64::from(call.arg_type(0).scale()), i64::from(call.expr.ty.scale()));
    if let (Type::Double, Some(&Value::Int(places))) =
        (&ty, call.constants.get(1).copied().unwrap_or(Some(&Value::Int(0))))
    {
        let places = places.clamp(-400, 400);
        return unary_kernel(move |x| Ok(map(x, |value| round_float(value, places))));
    }
    let exact = move |value: i128, places: i64| {
        let places = places.min(from);
        decimal::shift(decimal::shift(value, places - from)?, to - places)
            .filter(|&value| decimal::fits(value, MAX_PRECISION))
    };
    kernel(move |args| {
        let places = |row: usize| args.get(1).map_or(0, |places| places.as_slice::<i64>()[row].clamp(-400, 400));
        match ty {
            Type::Double => by_row(args, |row| Ok(Some(round_float(args[0].as_slice()[row], places(row))))),
            Type::Long => by_row(args, |row| {
                let value: i64 = args[0].as_slice()[row];
                let rounded = exact(value.into(), places(row)).and_then(|value| i64::try_from(value).ok());
                rounded.map(Some).ok_or_else(|| overflow(format_args!("{value}, rounded,")))
            }),
            _ => by_row(args, |row| {
                exact(args[0].as_slice()[row], places(row))
                    .map(Some)
                    .ok_or_else(|| decimal::overflow("a rounded number"))
            }),
        }
    })
}

/// Rounds the double as it prints: 1.005 is a half, although the nearest double is a little less.
#[inline(always)]
fn round_float(value: f64, places: i64) -> f64 {
    match decimal::plainly_rounded(value, places) {
        Some(digits) => digits / decimal::EXACT_POWERS[places as usize] + 0.0,
        None => round_by_digits(value, places),
    }
}

#[inline(never)]
fn round_by_digits(value: f64, places: i64) -> f64 {
    let digits = decimal::from_float(value, places);
    digits.and_then(|digits| format!("{digits}e{}", -places).parse().ok()).unwrap_or(value)
}
