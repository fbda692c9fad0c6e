use super::{
    Function, Trial, after_one_batch,
    component::{Kind, words},
};

const SMALL: &str = "udf_output=1MiB";
const TOO_MUCH: &[&str] = &["gave more at once than its limit of 1.0 MiB", "raise `udf_output`"];
const NO_NULLS: &[u8] = &[];

#[track_caller]
fn assert_malformed(returns: &'static str, buffers: &[&[u8]], cause: &str) {
    Trial::of(Function::of(Kind::Scalar, returns).giving(1, buffers)).fails(&["gave a malformed result", cause]);
}

#[test]
fn lists_out_of_bounds_are_refused() {
    const OUTSIDE: u32 = 0xFFFF_FFF0;
    for function in [
        Function::new().pointing_at(1, &[[0, 0], [OUTSIDE, 64]], &[], true),
        Function::new().replying(&[0, 1, OUTSIDE, 2]),
        Function::new().replying(&[1, OUTSIDE, 64]),
        Function::new().with("call", "(return (i32.const -16))"),
        Function::new().with("realloc", "(return (i32.const -16))"),
    ] {
        Trial::of(function).fails(&["crashed", "memory"]);
    }
}

#[test]
fn text_must_be_utf8() {
    assert_malformed("string", &[NO_NULLS, &words(&[0, 1]), b"\xFF"], "not UTF-8");
    let split_character = [NO_NULLS, &words(&[0, 2]), NO_NULLS, &words(&[0, 1, 2]), "é".as_bytes()];
    assert_malformed("array<string>", &split_character, "not UTF-8");
    Trial::of(Function::new().failing(b"\xFF")).fails(&["crashed", "utf-8"]);
}

#[test]
fn offsets_must_span_their_data() {
    assert_malformed("string", &[NO_NULLS, &words(&[1, 2]), b"ab"], "do not ascend from 0");
    assert_malformed("string", &[NO_NULLS, &words(&[0, 3]), b"ab"], "do not end where the bytes do");
    let backward = [NO_NULLS, &words(&[0, 2]), NO_NULLS, &words(&[0, 9, 2]), b"ab"];
    assert_malformed("array<string>", &backward, "do not ascend from 0");
    assert_malformed("array<long>", &[NO_NULLS, &words(&[0, 2]), NO_NULLS, &[0; 8]], "wrong length");
    assert_malformed("array<long>", &[NO_NULLS, &words(&[0, u32::MAX]), NO_NULLS, &[]], "more than 16 million");
}

#[test]
fn buffers_must_fit_the_type() {
    assert_malformed("long", &[NO_NULLS], "too few buffers");
    assert_malformed("long", &[NO_NULLS, &[0; 8], &[]], "too many buffers");
    assert_malformed("long", &[NO_NULLS, &[0; 7]], "a buffer of the wrong length");
    assert_malformed("long", &[&[1, 1], &[0; 8]], "a bitmap of the wrong length");
}

#[test]
fn values_must_fit_the_type() {
    assert_malformed("json", &[NO_NULLS, &words(&[0, 2]), b"{]"], "not JSON");
    assert_malformed("date", &[NO_NULLS, &i32::MAX.to_le_bytes()], "a date outside");
    assert_malformed("timestamp", &[NO_NULLS, &i64::MIN.to_le_bytes()], "a time outside");
    for digits in [1000, i128::MIN] {
        assert_malformed("decimal(3,1)", &[NO_NULLS, &digits.to_le_bytes()], "more digits than its type has");
    }
    assert_malformed("map<long,long>", &[NO_NULLS, &words(&[0, 1]), &[0], &[0; 8], NO_NULLS, &[0; 8]], "a NULL key");
}

#[test]
fn there_must_be_a_value_for_each_row_or_group() {
    for kind in [Kind::Scalar, Kind::Aggregate] {
        Trial::of(Function::of(kind, "long").giving(0, &[NO_NULLS, &[]])).fails(&["0 rows for 1"]);
        Trial::of(Function::of(kind, "long").giving(2, &[NO_NULLS, &[0; 16]])).fails(&["2 rows for 1"]);
    }
}

#[test]
fn parents_must_be_among_the_arguments_in_order() {
    let with_parents = |parents| {
        Trial::of(Function::of(Kind::Table, "long").yielding(2, &[NO_NULLS, &[0; 16]], parents, true)).rows(2)
    };
    assert_eq!(with_parents(&[0, 1]).succeeds(), "x\n0\n0\n");
    for parents in [&[0][..], &[0, 0, 0], &[1, 0], &[0, 2]] {
        with_parents(parents).fails(&["gave a malformed result: parents"]);
    }
}

#[test]
fn each_alias_of_one_big_string_counts() {
    let aliases = vec![[0, 512 << 10]; 50_000];
    Trial::of(Function::new().pointing_at(1, &aliases, &[], true)).set(SMALL).fails(TOO_MUCH);
}

#[test]
fn endless_rows_and_endless_empty_pulls_are_stopped() {
    for rows in [1000, 0] {
        let function = Function::of(Kind::Table, "long");
        let endless = function.yielding(rows as u32, &[NO_NULLS, &vec![0; rows * 8]], &vec![0; rows], false);
        Trial::of(endless).set(SMALL).fails(TOO_MUCH);
    }
}

#[test]
fn a_trap_after_some_rows_leaves_no_output() {
    Trial::with_code("call", &after_one_batch("unreachable")).many_batches().fails(&["crashed", "unreachable"]);
}
