//! Parquet files, read back through the `parquet` crate's rows.

use crate::tables::{Disk, array, block, block_of, column, decimal, map, named};
use bytes::Bytes;
use parquet::{
    basic::Compression,
    file::{
        reader::{FileReader, SerializedFileReader},
        statistics::Statistics,
    },
    record::{Field, Row},
    schema::printer::print_schema,
};
use serde_json::{Value as Json, json};
use std::io::ErrorKind;
use weir_documents::{Error, Parquet, Result};
use weir_kernels::column::Column;
use weir_spec::Type;

type Reader = SerializedFileReader<Bytes>;

fn write(columns: &[(&str, Type)], blocks: Vec<Vec<u8>>, threads: usize) -> Result<Bytes> {
    let (mut file, mut out) = (Parquet::new(&named(columns), threads)?, Vec::new());
    blocks.into_iter().try_for_each(|block| file.push(block, &mut out))?;
    file.finish(&mut out)?;
    Ok(out.into())
}

fn read(columns: &[(&str, Type)], blocks: Vec<Vec<u8>>) -> Reader {
    Reader::new(write(columns, blocks, 2).unwrap()).unwrap()
}

fn spell_row(row: &Row) -> Json {
    row.get_column_iter().map(|(_, field)| spell(field)).collect()
}

fn spell(field: &Field) -> Json {
    match field {
        Field::Null => Json::Null,
        Field::Bool(value) => json!(value),
        Field::Int(value) | Field::Date(value) => json!(value),
        Field::Long(value) | Field::TimestampMicros(value) => json!(value),
        Field::Double(value) => json!(format!("{value:?}")),
        Field::Decimal(value) => {
            let sign = i128::from(value.data()[0] as i8 >> 7);
            json!(value.data().iter().fold(sign, |digits, &byte| digits << 8 | i128::from(byte)).to_string())
        }
        Field::Str(text) => json!(text),
        Field::Bytes(bytes) => json!(bytes.as_utf8().unwrap()),
        Field::Group(row) => spell_row(row),
        Field::ListInternal(list) => list.elements().iter().map(spell).collect(),
        Field::MapInternal(map) => map.entries().iter().map(|(key, value)| json!([spell(key), spell(value)])).collect(),
        other => panic!("no QL type is written as {other:?}"),
    }
}

fn first_column(file: &Reader) -> Json {
    file.get_row_iter(None).unwrap().map(|row| spell_row(&row.unwrap())[0].take()).collect()
}

fn schema(file: &Reader) -> String {
    let mut text = Vec::new();
    print_schema(&mut text, file.metadata().file_metadata().schema());
    String::from_utf8(text).unwrap()
}

#[test]
fn plain_types_keep_their_values_and_are_marked() {
    let nines = "9".repeat(38);
    for (ty, declared, values) in [
        (Type::Null, "INT32 x (UNKNOWN)", json!([null, null])),
        (Type::Bool, "BOOLEAN x;", json!([true, null, false])),
        (Type::Int, "INT32 x;", json!([i32::MIN, null, i32::MAX])),
        (Type::Long, "INT64 x;", json!([i64::MIN, null, i64::MAX])),
        (Type::Double, "DOUBLE x;", json!(["0.1", null, "-0.0", "0.0", "NaN", "-inf"])),
        (decimal(9, 2), "INT32 x (DECIMAL(9,2))", json!(["-999999999", null, "1"])),
        (decimal(18, 18), "INT64 x (DECIMAL(18,18))", json!([nines[..18], null, "-1"])),
        (decimal(38, 4), "(16) x (DECIMAL(38,4))", json!([nines, null, "-1", format!("-{nines}")])),
        (Type::String, "BYTE_ARRAY x (STRING)", json!(["", null, "naïve 日本", "a".repeat(500)])),
        (Type::Date, "INT32 x (DATE)", json!([-719_162, null, 2_932_896])),
        (Type::Timestamp, "INT64 x (TIMESTAMP(MICROS,true))", json!([-1, null, 1_798_761_600_000_001i64])),
        (Type::Binary, "BYTE_ARRAY x;", json!(["\0\u{1}", null, ""])),
        (Type::Json, "BYTE_ARRAY x (JSON)", json!(["{\"a\":[1]}", null, "null"])),
    ] {
        let file = read(&[("x", ty.clone())], vec![block(&ty, &values)]);
        assert_eq!(first_column(&file), values, "{ty}");
        assert!(schema(&file).contains(declared), "{}", schema(&file));
    }
}

#[test]
fn nested_values_keep_their_nulls_at_each_level() {
    let visit = Type::Struct(named(&[("id", Type::Long), ("tags", array(Type::String))]));
    for (ty, values) in [
        (array(Type::Int), json!([[1, null, 2], null, [], [null], [3]])),
        (array(Type::Null), json!([[], [null, null], null])),
        (array(array(Type::Long)), json!([[[1, 2], [], null, [null, 3]], null, [], [[]], [null], [[4]]])),
        (visit.clone(), json!([[1, ["a", "b"]], null, [null, null], [2, []]])),
        (array(visit.clone()), json!([[[1, ["a", null]], null, [null, []]], null, [[2, null]]])),
        (map(Type::String, visit), json!([[["a", [1, ["x", "y"]]], ["b", null]], null, [], [["", [null, null]]]])),
        (map(Type::Int, map(Type::Date, Type::Bool)), json!([[[1, [[2, true], [3, null]]], [4, []], [5, null]]])),
        (map(Type::Null, Type::Null), json!([[], null])),
    ] {
        let file = read(&[("x", ty.clone())], vec![block(&ty, &values)]);
        assert_eq!(first_column(&file), values, "{ty}");
    }
}

/// One of `variety` values for each leaf, or a NULL.
fn random(ty: &Type, variety: u64, next: &mut impl FnMut(u64) -> u64) -> Json {
    let number = next(variety) as i64 - 2;
    match ty {
        _ if next(9) == 0 => Json::Null,
        Type::Bool => json!(number % 2 == 0),
        Type::Double => json!(format!("{:?}", number as f64 / 8.0)),
        Type::Decimal { .. } => json!(number.to_string()),
        Type::String => json!("é".repeat(number.rem_euclid(6) as usize) + &number.to_string()),
        Type::Array(item) => (0..next(4)).map(|_| random(item, variety, next)).collect(),
        Type::Struct(_) => ty.children().map(|ty| random(ty, variety, next)).collect(),
        _ => json!(number),
    }
}

#[test]
fn random_columns_come_back_with_and_without_a_dictionary() {
    let mut state = 1u64;
    let mut next = |below: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) % below
    };
    let nested = array(Type::Struct(named(&[("a", array(Type::String)), ("b", Type::Bool)])));
    for ty in [Type::Bool, Type::Int, Type::Long, Type::Double, decimal(38, 2), Type::String, nested] {
        for (variety, longest_run) in [(1, 1), (3, 40), (256, 1), (257, 20), (1500, 1), (1 << 30, 1), (9, 700)] {
            let mut values = Vec::new();
            while values.len() < 7001 {
                values.extend(vec![random(&ty, variety, &mut next); 1 + next(longest_run) as usize]);
            }
            let file = read(&[("x", ty.clone())], values.chunks(997).map(|rows| block(&ty, &rows.into())).collect());
            assert!(first_column(&file) == Json::from(values), "{ty}, {variety}");
            let has_dictionary = file.metadata().row_group(0).column(0).dictionary_page_offset().is_some();
            assert_eq!(has_dictionary, ty != Type::Bool && variety < 1 << 30, "{ty}, {variety}");
        }
    }
}

#[test]
fn a_dictionary_holds_up_to_65536_values() {
    for (variety, has_dictionary) in [(65_536, true), (65_537, false)] {
        let values = json!([(0..variety * 4).map(|place| place / 4).collect::<Json>()]);
        let file = read(&[("x", array(Type::Int))], vec![block(&array(Type::Int), &values)]);
        assert!(first_column(&file) == values);
        assert_eq!(file.metadata().row_group(0).column(0).dictionary_page_offset().is_some(), has_dictionary);
    }
}

#[test]
fn bounds_are_true_or_absent() {
    let wide = |value: i128| value.to_be_bytes().to_vec();
    let double = |value: f64| value.to_le_bytes().to_vec();
    for (ty, values, bounds) in [
        (Type::Int, json!([3, null, -1]), Some((vec![255; 4], vec![3, 0, 0, 0]))),
        (Type::Bool, json!([false, null]), Some((vec![0], vec![0]))),
        (decimal(38, 0), json!([3, null, -1]), Some((wide(-1), wide(3)))),
        (Type::Double, json!([0, "-0.0", null, "inf"]), Some((double(-0.0), double(f64::INFINITY)))),
        (Type::Double, json!([1, null, "NaN"]), None),
        (Type::String, json!(["a\0", "éééé1", "a", null, "éééé2", "z"]), Some(("a".into(), "éééé2".into()))),
        (Type::String, json!(["a", null, "z".repeat(257)]), None),
        (Type::Long, json!([null]), None),
    ] {
        let file = read(&[("x", ty.clone())], vec![block(&ty, &values)]);
        let found = file.metadata().row_group(0).column(0).statistics().unwrap();
        assert_eq!(found.min_bytes_opt().map(Vec::from).zip(found.max_bytes_opt().map(Vec::from)), bounds, "{values}");
        assert_eq!(found.null_count_opt(), Some(1));
    }
}

#[test]
fn a_struct_without_fields_is_json() {
    let ty = array(Type::Struct(Vec::new()));
    let file = read(&[("x", ty.clone())], vec![block(&ty, &json!([[[], null], null]))]);
    assert_eq!(first_column(&file), json!([["{}", null], null]));
}

#[test]
fn leaves_after_a_nested_column_are_their_own() {
    let columns = [("a", map(Type::String, Type::Int)), ("b", Type::String)];
    let block = block_of(vec![column(&columns[0].1, &[json!([["k", 1]])]), column(&Type::String, &[json!("b")])]);
    let row = read(&columns, vec![block]).get_row_iter(None).unwrap().next().unwrap().unwrap();
    assert_eq!(spell_row(&row), json!([[["k", 1]], "b"]));
}

#[test]
fn no_rows_make_a_file_with_a_schema() {
    let file = read(&[("x", Type::Long)], vec![block(&Type::Long, &json!([]))]);
    assert_eq!((file.num_row_groups(), first_column(&file)), (0, json!([])));
    assert!(schema(&file).contains("INT64 x"));
}

#[test]
fn names_are_made_distinct() {
    let inner = Type::Struct(named(&[("k", Type::Int), ("k", Type::Int)]));
    let mut columns = ["a", "A", "a_2", "", "a", "count(*)"].map(|name| (name, Type::Int)).to_vec();
    columns.push(("s", inner));
    let file = read(&columns, Vec::new());
    let leaves = file.metadata().file_metadata().schema_descr().columns();
    let names: Vec<_> = leaves.iter().map(|leaf| leaf.path().string()).collect();
    assert_eq!(names, ["a", "A_3", "a_2", "column_4", "a_4", "count(*)", "s.k", "s.k_2"]);
}

fn counting(rows: i64) -> Vec<Vec<u8>> {
    let numbers: Vec<i64> = (0..rows).collect();
    numbers.chunks(4096).map(|numbers| block_of(vec![Column::of(numbers.to_vec(), None)])).collect()
}

#[test]
fn row_groups_come_in_order_with_statistics() {
    let [alone, together] = [1, 4].map(|threads| write(&[("n", Type::Long)], counting(400_000), threads).unwrap());
    assert!(alone == together);
    let file = Reader::new(together).unwrap();
    assert!(first_column(&file) == (0..400_000).collect::<Json>());
    let ranges = file.metadata().row_groups().iter().map(|group| {
        assert_eq!(group.column(0).compression(), Compression::SNAPPY);
        let Some(Statistics::Int64(range)) = group.column(0).statistics() else { panic!("no statistics") };
        (*range.min_opt().unwrap(), *range.max_opt().unwrap())
    });
    assert_eq!(ranges.collect::<Vec<_>>(), [(0, 131_071), (131_072, 262_143), (262_144, 393_215), (393_216, 399_999)]);
}

#[test]
fn long_values_end_a_row_group_early() {
    let block = block(&Type::String, &json!(["x".repeat(1 << 20)]));
    let file = read(&[("x", Type::String)], vec![block; 33]);
    assert_eq!(file.metadata().row_groups().iter().map(|group| group.num_rows()).collect::<Vec<_>>(), [32, 1]);
}

#[test]
fn what_does_not_fit_is_refused() {
    let refusal = |ty: Type, values| write(&[("x", ty.clone())], vec![block(&ty, &values)], 1).unwrap_err().to_string();
    assert_eq!(refusal(Type::Int, json!([1i64 << 31])), "a value is too large for an int");
    assert!(refusal(map(Type::Int, Type::Int), json!([[[null, 1]]])).contains("NULL key"));
    assert!(write(&[], Vec::new(), 1).unwrap_err().to_string().contains("at least one column"));
}

#[test]
fn rows_are_written_as_they_come_and_a_full_disk_is_reported() {
    let mut file = Parquet::new(&named(&[("n", Type::Long)]), 1).unwrap();
    let pushed = counting(300_000).into_iter().try_for_each(|block| file.push(block, &mut Disk(100)));
    assert!(matches!(pushed, Err(Error::Output(error)) if error.kind() == ErrorKind::StorageFull));
}
