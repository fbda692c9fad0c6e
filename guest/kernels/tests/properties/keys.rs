//! Keys, whose length varies, against the values themselves and the standard library's table.

use proptest::prelude::*;
use std::{collections::HashMap, rc::Rc};
use weir_kernels::{
    column::{Column, TextsBuilder},
    group::KeyTable,
    key,
};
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

/// Short and long ones, which often repeat or differ only far in.
fn text() -> impl Strategy<Value = Option<String>> {
    prop::option::of("[a\0é]{0,3}|a{13,18}[ab]{0,2}|a{30,34}[ab]a{29,33}[ab]?")
}

fn texts<'a>(values: impl Iterator<Item = &'a Option<String>> + Clone) -> Rc<Column> {
    let mut texts = TextsBuilder::default();
    values.clone().for_each(|text| texts.push(text.as_deref().unwrap_or("under a NULL").as_bytes()));
    Rc::new(Column::of_texts(texts.finish(), Some(values.map(Option::is_none).collect())))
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

    #[test]
    fn keys_give_their_texts_back_in_any_order(rows in prop::collection::vec([text(), text()], 1..20)) {
        let mut keys = key::encode_ascending(&[0, 1].map(|at| texts(rows.iter().map(move |row| &row[at]))), rows.len());
        keys.spans.reverse();
        let decoded = key::decode(&keys.bytes, &keys.spans, &[Type::String, Type::String]);
        let read = |column: &Column, row| (!column.is_null(row)).then(|| column.texts().str(row).to_owned());
        prop_assert_eq!(Vec::from_iter((0..rows.len()).rev().map(|row| [0, 1].map(|at| read(&decoded[at], row)))), rows);
    }

    #[test]
    fn a_table_numbers_keys_as_they_first_come(
        batches in prop::collection::vec(prop::collection::vec((text(), 0..20i64), 1..80), 1..4),
        seed: u64,
    ) {
        let (mut table, mut known) = (KeyTable::new(seed), HashMap::new());
        for batch in &batches {
            let columns = [texts(batch.iter().map(|key| &key.0)), column(batch.iter().map(|key| Some(key.1)))];
            let found = Vec::from_iter(batch.iter().map(|key| known.get(key).copied().unwrap_or(u32::MAX)));
            prop_assert_eq!(table.find_rows(&columns), found);
            let number = |key| {
                let next = known.len() as u32;
                *known.entry(key).or_insert(next)
            };
            prop_assert_eq!(table.number_rows(&columns), Vec::from_iter(batch.iter().map(number)));
        }
    }
}
