//! The aggregates. `avg` is planned as a sum and a count.

use super::{Doc, doc};
use crate::group::accumulators::{Accumulator, Count, ExactSum, FloatSum, extreme};
use weir_spec::Type;

pub struct AggregateFunction {
    pub doc: Doc,
    /// The type that it takes this argument as, and the type of its result.
    pub signature: fn(&Type) -> Option<(Type, Type)>,
    pub start: fn(&Type) -> Box<dyn Accumulator>,
}

pub const AGGREGATES: &[AggregateFunction] = &[
    AggregateFunction {
        doc: doc(
            "count",
            "count(x), count(*)",
            "How many values are not NULL, or how many rows.",
            ("count(null)", "0"),
        ),
        signature: |ty| Some((ty.clone(), Type::Long)),
        start: |_| Count::boxed(false),
    },
    AggregateFunction {
        doc: doc("count_if", "count_if(condition)", "How many rows satisfy the condition.", ("count_if(2 > 1)", "1")),
        signature: |ty| ty.widens_to(&Type::Bool).then_some((Type::Bool, Type::Long)),
        start: |_| Count::boxed(true),
    },
    AggregateFunction {
        doc: doc("sum", "sum(number)", "The total: exact, to 38 digits, for all but doubles.", ("sum(2.50)", "2.50")),
        signature: |ty| match ty {
            Type::Null => Some((Type::Long, Type::wide(0))),
            Type::Double => Some((Type::Double, Type::Double)),
            ty => ty.is_number().then(|| (ty.clone(), Type::wide(ty.scale()))),
        },
        start: |ty| if *ty == Type::Double { Box::new(FloatSum::default()) } else { Box::new(ExactSum::default()) },
    },
    AggregateFunction {
        doc: doc("min", "min(x)", "The least value.", ("min('a')", "a")),
        signature: |ty| Some((ty.clone(), ty.clone())),
        start: extreme::<false>,
    },
    AggregateFunction {
        doc: doc("max", "max(x)", "The greatest value.", ("max(7)", "7")),
        signature: |ty| Some((ty.clone(), ty.clone())),
        start: extreme::<true>,
    },
];
