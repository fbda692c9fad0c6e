//! `+ - * / div %`. Integers are 64 bits and decimals 38 digits; overflow is an error, and division by zero is NULL.

use super::{Args, Call, Function, Kernel, Signature, alike, by_row, doc, kernel, map, takes, zip};
use crate::{Result, column::Column, values::decimal};
use weir_spec::{Expr, Fault, MAX_PRECISION, Type};

pub const FUNCTIONS: &[Function] = &[
    Function {
        doc: doc("+", "a + b", "The sum.", ("0.1 + 0.2", "0.3")),
        signature: numbers,
        prepare: |call| exact(call, "+", |a, b| a + b, |a, b| a.max(b) + 1, i64::wrapping_add, i128::checked_add),
    },
    Function {
        doc: doc("-", "a - b", "The difference.", ("2 - 5", "-3")),
        signature: numbers,
        prepare: |call| exact(call, "-", |a, b| a - b, |a, b| a.max(b) + 1, i64::wrapping_sub, i128::checked_sub),
    },
    Function {
        doc: doc("*", "a * b", "The product.", ("3 * 1.5", "4.5")),
        signature: product,
        prepare: |call| exact(call, "*", |a, b| a * b, |a, b| a + b, i64::wrapping_mul, decimal::multiply),
    },
    Function {
        doc: doc("/", "a / b", "The quotient, as a double.", ("7 / 2", "3.5")),
        signature: |args| takes(args, &[Type::Double, Type::Double], 0, Type::Double),
        prepare: |_| kernel(|args| Ok(null_where_divisor_is_zero(zip(args, |a: f64, b| a / b), args))),
    },
    Function {
        doc: doc("div", "a div b", "The whole part of the quotient.", ("-7 div 2", "-3")),
        signature: |args| {
            let Signature { args, returns } = numbers(args)?;
            Some(Signature { args, returns: if returns.scale() > 0 { Type::wide(0) } else { returns } })
        },
        prepare: |call| divide(call, |a, b| (a / b).trunc(), i64::checked_div, i128::wrapping_div),
    },
    Function {
        doc: doc("%", "a % b", "The remainder, with the sign of `a`.", ("-7 % 2", "-1")),
        signature: numbers,
        prepare: |call| divide(call, |a, b| a % b, |a, b| Some(a.wrapping_rem(b)), i128::wrapping_rem),
    },
    Function {
        doc: doc("negative", "-a", "The negative.", ("-(1 + 1)", "-2")),
        signature: |args| numbers(args).filter(|_| args.len() == 1),
        prepare: |call| signed(call, |a| -a, i64::checked_neg, i128::wrapping_neg),
    },
];

/// Takes numbers as their common type, and gives that type.
pub fn numbers(args: &[Expr]) -> Option<Signature> {
    let computed_as = |ty: &Type| match ty {
        Type::Null | Type::Int | Type::Long => Some(Type::Long),
        Type::Decimal { scale, .. } => Some(Type::wide(*scale)),
        Type::Double => Some(Type::Double),
        _ => None,
    };
    let returns = alike(args, computed_as)?.returns;
    Some(Signature { args: vec![returns.clone(); args.len()], returns })
}

/// A product of decimals has the places of both.
fn product(args: &[Expr]) -> Option<Signature> {
    let signature = numbers(args)?;
    if !matches!(signature.returns, Type::Decimal { .. }) {
        return Some(signature);
    }
    match args.iter().map(|arg| arg.ty.scale()).sum() {
        scale @ ..=MAX_PRECISION => Some(Signature {
            args: args.iter().map(|arg| Type::wide(arg.ty.scale())).collect(),
            returns: Type::wide(scale),
        }),
        _ => takes(args, &[Type::Double, Type::Double], 0, Type::Double),
    }
}

pub fn overflow(what: std::fmt::Arguments) -> Fault {
    Fault::new(format!("overflow: {what} does not fit a long"))
        .hint("cast a value to decimal(38,0), or to double if the result need not be exact")
}

/// A batch whose operands are too small to overflow, as `result_bits` tells from theirs, needs no checks.
fn exact(
    call: &Call,
    sign: &'static str,
    float: impl Fn(f64, f64) -> f64 + 'static,
    result_bits: fn(u32, u32) -> u32,
    int: impl Fn(i64, i64) -> i64 + 'static,
    wide: impl Fn(i128, i128) -> Option<i128> + 'static,
) -> Result<Kernel> {
    let bits = |column: &Column| {
        let values = column.as_slice::<i64>().iter();
        let all = values.clone().fold(0, |all, value| all | value);
        let magnitudes = if all >= 0 { all } else { values.fold(0, |all, value| all | (value ^ (value >> 63))) };
        i64::BITS - magnitudes.leading_zeros()
    };
    match call.expr.ty {
        Type::Double => kernel(move |args| Ok(zip(args, &float))),
        Type::Long => kernel(move |args| {
            if result_bits(bits(&args[0]), bits(&args[1])) < 63 {
                return Ok(zip(args, &int));
            }
            pairs(args, |a: i64, b| {
                let result = wide(a.into(), b.into()).and_then(|result| i64::try_from(result).ok());
                result.map(Some).ok_or_else(|| overflow(format_args!("{a} {sign} {b}")))
            })
        }),
        _ => kernel(move |args| {
            if result_bits(decimal::bits(args[0].as_slice()), decimal::bits(args[1].as_slice())) < 63 {
                return Ok(zip(args, |a: i128, b| i128::from(int(a as i64, b as i64))));
            }
            pairs(args, |a, b| {
                let result = wide(a, b).filter(|&result| decimal::fits(result, MAX_PRECISION));
                result.map(Some).ok_or_else(|| decimal::overflow(&format!("the result of `{sign}`")))
            })
        }),
    }
}

fn pairs<T: crate::column::Scalar>(args: Args, f: impl Fn(T, T) -> Result<Option<T>>) -> Result<Column> {
    let (a, b) = (args[0].as_slice(), args[1].as_slice());
    by_row(args, |row| f(a[row], b[row]))
}

fn null_where_divisor_is_zero(result: Column, args: Args) -> Column {
    let mut nulls = result.nulls.unwrap_or_else(|| vec![false; args[1].rows()]);
    nulls.iter_mut().zip(args[1].as_slice::<f64>()).for_each(|(null, &divisor)| *null |= divisor == 0.0);
    Column::new(result.values, Some(nulls))
}

fn divide(
    call: &Call,
    float: impl Fn(f64, f64) -> f64 + 'static,
    int: impl Fn(i64, i64) -> Option<i64> + 'static,
    wide: impl Fn(i128, i128) -> i128 + 'static,
) -> Result<Kernel> {
    match call.expr.ty {
        Type::Double => kernel(move |args| Ok(null_where_divisor_is_zero(zip(args, &float), args))),
        Type::Long => kernel(move |args| {
            pairs(args, |a, b| {
                (b != 0).then(|| int(a, b).ok_or_else(|| overflow(format_args!("{a} div {b}")))).transpose()
            })
        }),
        _ => kernel(move |args| pairs(args, |a, b| Ok((b != 0).then(|| wide(a, b))))),
    }
}

/// A function that may change a number's sign, which only the least long cannot take.
pub fn signed(
    call: &Call,
    float: impl Fn(f64) -> f64 + 'static,
    int: impl Fn(i64) -> Option<i64> + 'static,
    wide: impl Fn(i128) -> i128 + 'static,
) -> Result<Kernel> {
    match call.expr.ty {
        Type::Double => kernel(move |args| Ok(map(&args[0], &float))),
        Type::Long => kernel(move |args| {
            let values = args[0].as_slice::<i64>();
            if !values.iter().fold(false, |any, &value| any | (value == i64::MIN)) {
                return Ok(map(&args[0], |value| int(value).unwrap_or_default()));
            }
            by_row(args, |row| int(values[row]).map(Some).ok_or_else(|| overflow(format_args!("-({})", values[row]))))
        }),
        _ => kernel(move |args| Ok(map(&args[0], &wide))),
    }
}
