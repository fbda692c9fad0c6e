//! Keys of integers, whose length varies, against the order of the numbers themselves.

use proptest::prelude::*;
use std::rc::Rc;
use weir_kernels::{column::Column, key};
use weir_spec::{SortOrder, Type};

/// Of every length, and often at the edge of one.
fn integer() -> impl Strategy<Value = Option<i64>> {
    let any_length = (any::<i64>(), 0..64u32).prop_map(|(value, shift)| value >> shift);
    let edge = (0..64u32, -1..=1i64, any::<bool>())
        .prop_map(|(bit, step, negated)| (1i64 << bit).wrapping_add(step).wrapping_mul(if negated { -1 } else { 1 }));
    prop::option::of(prop_oneof![any_length, edge])
}

fn column(values: impl Iterator<Item = Option<i64>>) -> Rc<Column> {
    let (values, nulls) = values.map(|value| (value.unwrap_or(0), value.is_none())).unzip();
    Rc::new(Column::of(values, Some(nulls)))
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn keys_compare_as_their_integers_do(a in integer(), b in integer(), descending: bool, nulls_first: bool) {
        let pair = column([a, b].into_iter());
        let keys = key::encode([(&*pair, SortOrder { descending, nulls_first })].into_iter(), 2);
        let rank = |value: Option<i64>| (value.is_none() != nulls_first, value.map(|v| if descending { !v } else { v }));
        prop_assert_eq!(keys.get(0).cmp(keys.get(1)), rank(a).cmp(&rank(b)));
    }

    #[test]
    fn keys_give_their_integers_back(rows in prop::collection::vec([integer(), integer()], 1..20)) {
        let columns = [0, 1].map(|at| column(rows.iter().map(|row| row[at])));
        let keys = key::encode_ascending(&columns, rows.len());
        let decoded = key::decode(&keys.bytes, &keys.spans, &[Type::Long, Type::Long]);
        let read = |column: &Column, row| (!column.is_null(row)).then(|| column.as_slice::<i64>()[row]);
        prop_assert_eq!(Vec::from_iter((0..rows.len()).map(|row| [0, 1].map(|at| read(&decoded[at], row)))), rows);
    }
}
