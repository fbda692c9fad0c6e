//! What is said of protobuf files that cannot be read.

use super::random_proto::framed;
use crate::support::{Folder, Outcome};

const PAIR: &str = "syntax = 'proto3'; message Pair { string k = 1; int64 v = 2; Pair next = 3; }";

fn pairs() -> Vec<Vec<u8>> {
    (1..=50).map(|v| vec![0x0A, 2, b'k', b'y', 0x10, v]).collect()
}

fn sum(bytes: &[u8], options: &str) -> Outcome {
    let folder = Folder::new().with("in.proto", PAIR).with("in.pb", bytes);
    folder.run(&format!(
        "Process sum(v) as v, max(k) as k, count(next.next) as n from 'in.pb' with (proto = 'in.proto'{options})"
    ))
}

#[test]
fn a_wrong_framing_names_the_one_that_fits() {
    let framings = ["le32", "be32", "varint", "single"];
    for (used, named) in framings.iter().flat_map(|used| framings.map(|named| (*used, named))) {
        let bytes = if used == "single" { pairs().remove(0) } else { framed(used, &pairs()) };
        match sum(&bytes, &format!(", framing = '{named}'")) {
            outcome if used != named => outcome.assert_ends(1, &["in.pb", &format!("framing = '{used}'")]),
            outcome => {
                assert_eq!(outcome.printed(), if used == "single" { "v,k,n\n1,ky,0\n" } else { "v,k,n\n1275,ky,0\n" })
            }
        }
    }
}

#[test]
fn a_cut_file_is_an_error_wherever_the_cut_falls_even_when_bad_rows_are_skipped() {
    let whole = framed("le32", &pairs());
    for cut in 1..10 {
        for options in ["", ", on_error = 'skip'"] {
            sum(&whole[..whole.len() - cut], options)
                .assert_ends(1, &["in.pb, record 50 at byte 490", "ends in the middle"]);
        }
    }
}

#[test]
fn an_absurd_length_is_refused() {
    let bytes = [framed("le32", &pairs()), vec![0xFF; 64]].concat();
    sum(&bytes, "").assert_ends(1, &["in.pb, record 51 at byte 500", "4294967295 bytes"]);
}

#[test]
fn a_damaged_record_is_named_or_skipped() {
    for (damaged, cause) in
        [(&[0x10, 0x80][..], "is not a `Pair`"), (&[0x12, 0], "another kind of value"), (&[0x0A, 1, 0xFF], "not UTF-8")]
    {
        let mut records = pairs();
        records[9] = damaged.into();
        sum(&framed("le32", &records), "").assert_ends(1, &["in.pb, record 10 at byte 90", cause]);
        let skipped = sum(&framed("le32", &records), ", on_error = 'skip'");
        skipped.assert_ends(0, &["skipped 1 bad row of 50"]);
        assert_eq!(skipped.stdout, "v,k,n\n1265,ky,0\n");
    }
}

#[test]
fn messages_nest_a_hundred_deep_and_no_deeper() {
    let nested = |depth| (0..depth).fold(Vec::new(), |inner, _| [vec![0x1A], framed("varint", &[inner])].concat());
    assert_eq!(sum(&framed("le32", &[nested(100)]), "").printed(), "v,k,n\n0,\"\",1\n");
    sum(&framed("le32", &[nested(101)]), "").assert_ends(1, &["in.pb", "nested more than 100 deep"]);
}

#[test]
fn a_length_that_looks_like_a_byte_order_mark_or_gzip_is_a_length() {
    for len in [0xFEFF, 0x8B1F, 0x08_8B1F] {
        let record = [vec![0x10, 7, 0x4A], framed("varint", &[vec![b'x'; len - 6]])].concat();
        assert_eq!(record.len(), len);
        assert_eq!(sum(&framed("le32", &[record]), "").printed(), "v,k,n\n7,\"\",0\n");
    }
}
