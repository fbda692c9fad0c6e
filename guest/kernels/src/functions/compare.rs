//! Comparisons. Text compares by its bytes; NaN equals itself and is greater than any number.

use super::{Args, Call, Function, Kernel, Signature, alike, doc, kernel, map, takes, unary_kernel, unlisted, zip};
use crate::{
    Result,
    column::{Column, ColumnBuilder, Span, Texts, Values, any_null, float_rank},
    group::KeyTable,
    key, simd,
    values::decimal,
};
use std::{cmp::Ordering, rc::Rc};
use weir_spec::{Expr, MAX_PRECISION, Type, Value};

macro_rules! comparison {
    ($name:literal, $about:literal, $example:literal, $holds:ident) => {
        Function {
            doc: doc($name, concat!("a ", $name, " b"), $about, ($example, "true")),
            signature: comparable,
            prepare: |call| comparison(call, Ordering::$holds),
        }
    };
}

pub const FUNCTIONS: &[Function] = &[
    comparison!("=", "Equal.", "1 = 1.0", is_eq),
    comparison!("!=", "Not equal. Also written `<>`.", "'a' != 'A'", is_ne),
    comparison!("<", "Less.", "'B' < 'a'", is_lt),
    comparison!("<=", "Less or equal.", "2 <= 2", is_le),
    comparison!(">", "Greater.", "10 > 9", is_gt),
    comparison!(">=", "Greater or equal.", "true >= false", is_ge),
    Function {
        doc: doc(
            "in",
            "x [not] in (a, b, …)",
            "Whether `x` equals any of them.",
            ("443 in (22, 25, 53, 80, 443)", "true"),
        ),
        signature: comparable,
        prepare: member,
    },
    Function {
        doc: doc("is null", "x is [not] null", "Whether there is no value.", ("1 / 0 is null", "true")),
        signature: comparable,
        prepare: |_| unary_kernel(|x| Ok(Column::of(x.nulls.clone().unwrap_or_else(|| vec![false; x.rows()]), None))),
    },
    Function {
        doc: doc("not", "not a", "The opposite; NULL stays NULL.", ("not 1 > 2", "true")),
        signature: |args| takes(args, &[Type::Bool], 0, Type::Bool),
        prepare: |_| unary_kernel(|x| Ok(map(x, |value: bool| !value))),
    },
    Function {
        doc: doc("greatest", "greatest(a, b, …)", "The greatest; NULL if any is NULL.", ("greatest(3, 7, 5)", "7")),
        signature: |args| alike(args, |ty| Some(ty.clone())),
        prepare: |_| kernel(|args| Ok(extreme(args, Ordering::is_gt))),
    },
    Function {
        doc: doc("least", "least(a, b, …)", "The least; NULL if any is NULL.", ("least('b', 'a')", "a")),
        signature: |args| alike(args, |ty| Some(ty.clone())),
        prepare: |_| kernel(|args| Ok(extreme(args, Ordering::is_lt))),
    },
    // Gives a decimal the places of one that it is compared with. If it then overflows, it is beyond any such.
    unlisted("more places", |call| {
        let by = i64::from(call.expr.ty.scale() - call.arg_type(0).scale());
        let beyond = decimal::POWERS_OF_TEN[usize::from(MAX_PRECISION)];
        let widen =
            move |digits: i128| decimal::shift(digits, by).unwrap_or(beyond * digits.signum()).clamp(-beyond, beyond);
        unary_kernel(move |x| Ok(map(x, widen)))
    }),
];

fn comparable(args: &[Expr]) -> Option<Signature> {
    alike(args, |_| Some(Type::Bool))
}

fn comparison(call: &Call, holds: impl Fn(Ordering) -> bool + Copy + 'static) -> Result<Kernel> {
    let only_equality = holds(Ordering::Less) == holds(Ordering::Greater);
    match call.constants[1] {
        Some(&Value::Int(constant)) => unary_kernel(move |x| Ok(map(x, |value: i64| holds(value.cmp(&constant))))),
        Some(Value::Text(constant)) if only_equality => {
            let (constant, wanted) = (Texts::repeat(constant.as_bytes(), 1), holds(Ordering::Equal));
            unary_kernel(move |x| Ok(Column::of(equals(x.texts(), &constant, wanted), x.nulls.clone())))
        }
        _ => kernel(move |args| Ok(compare(args, holds))),
    }
}

#[inline(never)]
fn equals(texts: &Texts, constant: &Texts, wanted: bool) -> Vec<bool> {
    let (bytes, other, len) = (&texts.bytes[..], &constant.bytes[..], constant.spans[0].len());
    if len > 8 {
        let equal = |span: &Span| (span.len() == len) & simd::equal(bytes, span.start(), other, 0, span.len().min(len));
        return texts.spans.iter().map(|span| equal(span) == wanted).collect();
    }
    let word = |bytes: &[u8], at: usize| u64::from_le_bytes(*simd::array(bytes, at));
    let (other, mask) = (word(other, 0), word(simd::mask(len), 0));
    let difference = |span: &Span| ((word(bytes, span.start()) ^ other) & mask) | (span.len() ^ len) as u64;
    texts.spans.iter().map(|span| (difference(span) == 0) == wanted).collect()
}

fn compare(args: Args, holds: impl Fn(Ordering) -> bool) -> Column {
    match &args[0].values {
        Values::Bool(_) => zip(args, |a: bool, b| holds(a.cmp(&b))),
        Values::Int(_) => zip(args, |a: i64, b| holds(a.cmp(&b))),
        Values::Wide(_) => zip(args, |a: i128, b| holds(a.cmp(&b))),
        Values::Float(_) => zip(args, |a, b| holds(float_rank(a).cmp(&float_rank(b)))),
        Values::Text(left) | Values::Bytes(left) => compare_texts(left, args[1].texts(), args, holds),
        Values::List(_) | Values::Struct { .. } => {
            let [left, right] = [0, 1].map(|side| key::encode_ascending(&args[side..=side], args[0].rows()));
            compare_texts(&left, &right, args, holds)
        }
    }
}

fn compare_texts(left: &Texts, right: &Texts, args: Args, holds: impl Fn(Ordering) -> bool) -> Column {
    let pairs = left.spans.iter().zip(&right.spans);
    Column::of(pairs.map(|(a, &b)| holds(a.compare(&left.bytes, b, &right.bytes))).collect(), any_null(args))
}

fn extreme(args: Args, beats: impl Fn(Ordering) -> bool + Copy) -> Column {
    let better = |best: Rc<Column>, next: &Rc<Column>| {
        let wins = compare(&[next.clone(), best.clone()], beats);
        let (mut both, rows) = (ColumnBuilder::default(), best.rows() as u32);
        both.append(&best);
        both.append(next);
        let picks: Vec<u32> =
            (0..rows).zip(wins.as_slice::<bool>()).map(|(row, &wins)| row + rows * u32::from(wins)).collect();
        Rc::new(both.finish().take(&picks))
    };
    Column::new(Rc::unwrap_or_clone(args[1..].iter().fold(args[0].clone(), better)).values, any_null(args))
}

/// The planner makes this call only for a long list of constants; a short one is a few comparisons.
fn member(call: &Call) -> Result<Kernel> {
    let (mut table, mut has_null) = (KeyTable::new(0), false);
    for constant in &call.constants[1..] {
        let constant =
            constant.ok_or_else(|| weir_spec::Fault::new("a value in the list after `in` cannot be worked out"))?;
        has_null |= *constant == Value::Null;
        table.number(&key::encode_ascending(&[Rc::new(Column::repeat(constant, call.arg_type(0), 1))], 1));
    }
    unary_kernel(move |x| {
        let found = table.contains(&key::encode_ascending(std::slice::from_ref(x), x.rows()));
        let unknown = found.iter().enumerate().map(|(row, &found)| x.is_null(row) | (has_null & !found)).collect();
        Ok(Column::of(found, Some(unknown)))
    })
}
