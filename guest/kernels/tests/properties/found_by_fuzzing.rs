//! Inputs on which the targets in `fuzz/` have failed.

use weir_kernels::{
    column::{Texts, padded},
    delimited, json,
    read::{Records, parse_cells, sniff},
};
use weir_spec::{Declared, Field, Origin, ReadOptions, SniffRequest, Spelling, TextLayout, Type, Value};

fn column(layout: TextLayout, text: &str, position: usize) -> Vec<String> {
    let mut reader = delimited::Reader::new(layout).unwrap();
    let (texts, _) = reader.read(padded(text.as_bytes()), usize::MAX, true).0.cells(position, None, &Type::String);
    (0..texts.spans.len()).map(|row| texts.str(row).into()).collect()
}

#[test]
fn trimming_takes_off_only_quotes_that_are_closed() {
    let layout = TextLayout { width: 2, trims: true, ..TextLayout::default() };
    assert_eq!(column(layout, "1, \"\n2, \"abc\n3, \"abc\"\n", 1), ["\"", "\"abc", "abc"]);
}

#[test]
fn a_group_of_a_pattern_may_hold_half_of_a_doubled_quote() {
    let layout = TextLayout { width: 1, pattern: Some("(?P<part>.{4})".into()), ..TextLayout::default() };
    assert_eq!(column(layout, "\"a\"\"b\"\n", 0), ["a\""]);
}

#[test]
fn a_lone_delimiter_is_an_empty_row_in_any_block() {
    let layout = TextLayout { width: 1, ..TextLayout::default() };
    assert_eq!(column(layout.clone(), "a,\n,\n", 0), ["a"]);
    assert_eq!(column(layout, "a\n,\n", 0), ["a"]);
}

#[test]
fn a_far_index_does_not_widen_the_census() {
    let (options, text) = (ReadOptions { pad: true, ..ReadOptions::default() }, b"1,2\n3,4\n");
    let declared = vec![Declared::plain(0, "a", Type::Int), Declared::plain(2_000_000_000, "b", Type::Int)];
    let sniffed = sniff(&SniffRequest { options, declared, census: true, ..SniffRequest::default() }, text, true);
    assert!((2..=text.len() + 1).contains(&sniffed.unwrap().unwrap().census.len()));
}

/// The good records and the bad ones, where the first block or split ends at `cut`.
fn json_records(text: &str, cut: usize, is_split: bool) -> (usize, usize) {
    let (mut reader, bytes) = (json::Reader::new(&[], text.starts_with('['), &[]), text.as_bytes());
    let (first, stop) = if is_split { (bytes, cut) } else { (&bytes[..cut], usize::MAX) };
    let (records, head) = reader.read(padded(first), stop, is_split);
    let rows = records.rows();
    let (records, tail) = reader.read(padded(&bytes[head.len..]), usize::MAX, true);
    (rows + records.rows(), head.bad.len() + tail.bad.len())
}

#[test]
fn a_bad_json_record_costs_no_other_wherever_blocks_and_splits_end() {
    let indented = "[\n    {\"a\": 1},\n    {\"a\" 2},\n    {\"a\": 3}\n]\n";
    let comma_first = "[{\"a\":1}\n,{\"a\"2}\n,{\"a\":3}\n]\n";
    let sequence = "\x1E{\"a\":1}\n\x1E{\"a\"2}\n\x1E{\"a\":3}\n";
    for text in [indented, comma_first, sequence] {
        for (cut, is_split) in (1..text.len()).flat_map(|cut| [(cut, false), (cut, true)]) {
            assert_eq!(json_records(text, cut, is_split), (2, 1), "{text:?} at {cut}, {is_split}");
        }
    }
}

#[test]
fn a_json_split_is_guessed_to_begin_where_the_one_before_ends() {
    let text = b"[\n    {\"a\": 1},\n    {\"a\": 2},\n    {\"a\": 3},\n    {\"a\": 4}\n]\n";
    for cut in 1..30 {
        let end = json::Reader::new(&[], true, &[]).read(padded(text), cut, true).1.len;
        assert_eq!(json::find_record(text, cut, true), Some(end), "{cut}");
    }
}

#[test]
fn spaces_around_a_number_change_nothing() {
    let field = |ty| Field::plain("", Origin::Record, ty);
    let with_comma = Field { format: Some(Spelling::Number { mark: ',' }), ..field(Type::Double) };
    let inferred = Field { inferred: true, ..field(Type::wide(0)) };
    let float = |value: f64| Value::Float(value.to_bits());
    for (field, text, value) in
        [(&with_comma, "3,", float(3.0)), (&with_comma, ",5", float(0.5)), (&inferred, "1.", Value::Null)]
    {
        for text in [text.to_owned(), format!(" {text}")] {
            let decoded = parse_cells(Texts::repeat(text.as_bytes(), 1), None, &field.ty, field);
            assert_eq!(decoded.column.value(0).as_ref(), Some(&value), "{text:?}");
        }
    }
}
