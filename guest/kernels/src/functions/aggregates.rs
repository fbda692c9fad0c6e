//! The aggregates. `avg` is planned as a sum and a count.

use super::{Doc, doc};
use crate::group::accumulators::{
    Accumulator, BestBy, Count, DistinctSketch, ExactSum, FRACTION, FloatSum, Variance, collect, extreme, percentiles,
};
use weir_spec::Type;

pub struct AggregateFunction {
    pub doc: Doc,
    pub feed: Feed,
    /// The type that it takes this argument as, and the type of its result. Several arguments are one struct.
    pub signature: fn(&Type) -> Option<(Type, Type)>,
    pub start: fn(&Type) -> Box<dyn Accumulator>,
}

/// What an aggregate is given of a group's rows.
#[derive(Clone, Copy, PartialEq)]
pub enum Feed {
    Rows,
    /// The same, where repeats change nothing, so that `distinct` needs no work.
    AnyRepeats,
    /// Two arguments, as a struct.
    Pairs,
    /// Each value once.
    Distinct,
    /// A struct of a value and every fraction that the query asks of it. The result is an array, with an item for each.
    /// `rough` values are rounded first, so that they are few.
    Fractions {
        rough: bool,
    },
}

pub const AGGREGATES: &[AggregateFunction] = &[
    AggregateFunction {
        doc: doc(
            "count",
            "count(x), count(*)",
            "How many values are not NULL, or how many rows.",
            ("count(null)", "0"),
        ),
        feed: Feed::Rows,
        signature: |ty| Some((ty.clone(), Type::Long)),
        start: |_| Count::boxed(false),
    },
    AggregateFunction {
        doc: doc("count_if", "count_if(condition)", "How many rows satisfy the condition.", ("count_if(2 > 1)", "1")),
        feed: Feed::Rows,
        signature: |ty| ty.widens_to(&Type::Bool).then_some((Type::Bool, Type::Long)),
        start: |_| Count::boxed(true),
    },
    AggregateFunction {
        doc: doc("sum", "sum(number)", "The total: exact, to 38 digits, for all but doubles.", ("sum(2.50)", "2.50")),
        feed: Feed::Rows,
        signature: |ty| match ty {
            Type::Null => Some((Type::Long, Type::wide(0))),
            Type::Double => Some((Type::Double, Type::Double)),
            ty => ty.is_number().then(|| (ty.clone(), Type::wide(ty.scale()))),
        },
        start: |ty| if *ty == Type::Double { Box::new(FloatSum::default()) } else { Box::new(ExactSum::default()) },
    },
    AggregateFunction {
        doc: doc("min", "min(x)", "The least value.", ("min('a')", "a")),
        feed: Feed::AnyRepeats,
        signature: |ty| Some((ty.clone(), ty.clone())),
        start: extreme::<false>,
    },
    AggregateFunction {
        doc: doc("max", "max(x)", "The greatest value.", ("max(7)", "7")),
        feed: Feed::AnyRepeats,
        signature: |ty| Some((ty.clone(), ty.clone())),
        start: extreme::<true>,
    },
    AggregateFunction {
        doc: doc(
            "min_by",
            "min_by(x, rank)",
            "The `x` of the row with the least `rank`, and of several such the least. Rows with either NULL are passed over.",
            ("min_by('a', 7)", "a"),
        ),
        feed: Feed::Pairs,
        signature: value_and_rank,
        start: |ty| BestBy::boxed(ty, false),
    },
    AggregateFunction {
        doc: doc("max_by", "max_by(x, rank)", "The same with the greatest `rank`.", ("max_by('a', 7)", "a")),
        feed: Feed::Pairs,
        signature: value_and_rank,
        start: |ty| BestBy::boxed(ty, true),
    },
    AggregateFunction {
        doc: doc(
            "variance",
            "variance(number)",
            "A sample's variance; NULL of fewer than two values.",
            ("variance(3)", ""),
        ),
        feed: Feed::Rows,
        signature: double,
        start: |_| Variance::boxed(false),
    },
    AggregateFunction {
        doc: doc("stddev", "stddev(number)", "The square root of that.", ("stddev(3)", "")),
        feed: Feed::Rows,
        signature: double,
        start: |_| Variance::boxed(true),
    },
    AggregateFunction {
        doc: doc("median", "median(number)", "The middle value, or the mean of the two.", ("median(3)", "3.0")),
        feed: Feed::Fractions { rough: false },
        signature: |ty| with_fractions(ty, double),
        start: |ty| percentiles(ty, true),
    },
    AggregateFunction {
        doc: doc(
            "percentile",
            "percentile(number, fraction)",
            "The value that far from the least to the greatest, interpolated between its neighbours.",
            ("percentile(3, 0.95)", "3.0"),
        ),
        feed: Feed::Fractions { rough: false },
        signature: |ty| with_fractions(ty, double),
        start: |ty| percentiles(ty, true),
    },
    AggregateFunction {
        doc: doc(
            "percentile_disc",
            "percentile_disc(x, fraction)",
            "The least number, time or address that at least that fraction of them are no greater than.",
            ("percentile_disc(3, 0.95)", "3"),
        ),
        feed: Feed::Fractions { rough: false },
        signature: |ty| with_fractions(ty, ranked),
        start: |ty| percentiles(ty, false),
    },
    AggregateFunction {
        doc: doc(
            "approx_percentile",
            "approx_percentile(number, fraction)",
            "The same to within 0.4% of its size, in little memory however many values there are.",
            ("approx_percentile(1001, 0.95)", "1000.0"),
        ),
        feed: Feed::Fractions { rough: true },
        signature: |ty| with_fractions(ty, double),
        start: |ty| percentiles(ty, false),
    },
    AggregateFunction {
        doc: doc(
            "approx_count_distinct",
            "approx_count_distinct(x)",
            "About how many distinct values, with a standard error of 1.6%, in at most 6 KiB a group.",
            ("approx_count_distinct('a')", "1"),
        ),
        feed: Feed::AnyRepeats,
        signature: |ty| Some((ty.clone(), Type::Long)),
        start: |_| Box::new(DistinctSketch::default()),
    },
    AggregateFunction {
        doc: doc("collect_list", "collect_list(x)", "The values, as a sorted array.", ("collect_list(7)", "[7]")),
        feed: Feed::Rows,
        signature: array,
        start: |ty| collect(ty, false),
    },
    AggregateFunction {
        doc: doc("collect_set", "collect_set(x)", "The same without repeats.", ("collect_set(null)", "[]")),
        feed: Feed::Distinct,
        signature: array,
        start: |ty| collect(ty, true),
    },
];

type Signature = Option<(Type, Type)>;

fn double(ty: &Type) -> Signature {
    ty.widens_to(&Type::Double).then_some((Type::Double, Type::Double))
}

fn array(ty: &Type) -> Signature {
    Some((ty.clone(), Type::Array(Box::new(ty.clone()))))
}

fn value_and_rank(ty: &Type) -> Signature {
    let [value, _] = ty.children().collect::<Vec<_>>()[..] else { return None };
    Some((ty.clone(), value.clone()))
}

fn ranked(ty: &Type) -> Signature {
    let ty = if *ty == Type::Null { Type::Long } else { ty.clone() };
    (ty.is_number() || ty.is_time() || ty == Type::Ip).then(|| (ty.clone(), ty))
}

fn with_fractions(ty: &Type, of_value: fn(&Type) -> Signature) -> Signature {
    let (value, item) = of_value(ty.children().next()?)?;
    Some((Type::tuple([value, FRACTION]), Type::Array(Box::new(item))))
}
