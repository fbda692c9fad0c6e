//! Files that are not plain UTF-8: gzip, zstd and other encodings.

use crate::support::{Folder, numbers};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use std::io::{self, Write};

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn zstd(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 1).unwrap()
}

type Pack = fn(&str) -> Vec<u8>;
const PACKINGS: [(&str, Pack); 2] = [("n.csv.gz", gzip), ("n.csv.zst", zstd)];

#[test]
fn every_member_is_read_even_if_one_ends_inside_a_row() {
    let text = numbers(1000);
    for (name, pack) in PACKINGS {
        let folder = Folder::new().with(name, [&text[..100], "", &text[100..5003], &text[5003..]].map(pack).concat());
        assert_eq!(folder.run(&format!("Select * from '{name}'")).printed(), text);
    }
}

#[test]
fn compression_is_known_by_content_in_folders_and_pipes() {
    let text = numbers(10);
    let folder = Folder::new().with("logs/a", gzip(&text)).with("logs/b", zstd(&text)).with("logs/c.gz", &text);
    assert_eq!(folder.run("Process sum(n) as total from 'logs'").printed(), "total\n165\n");
    for (_, pack) in PACKINGS {
        assert_eq!(folder.weir_fed(&["run", "-e", "Select * from '-'"], pack(&text)).printed(), text);
    }
}

#[test]
fn many_small_gzip_files_take_no_more_memory_than_plain_ones() {
    let mebibytes = |content: Vec<u8>| {
        let folder = (0..4000).fold(Folder::new(), |folder, at| folder.with(&format!("logs/{at}"), &content));
        let outcome = folder.weir(&["run", "--stats", "--set", "threads=2", "-e", "Count * as n from 'logs'"]);
        assert_eq!(outcome.printed(), "n\n40000\n");
        let peak = outcome.stderr.lines().find_map(|line| line.strip_prefix("memory")?.strip_suffix("MiB at most"));
        peak.unwrap().trim().parse::<f64>().unwrap()
    };
    let (packed, plain) = (mebibytes(gzip(&numbers(10))), mebibytes(numbers(10).into()));
    assert!(packed < plain + 16.0, "{packed} MiB against {plain}");
}

#[test]
fn the_extension_compresses_an_output() {
    let text = numbers(1000);
    let folder = Folder::new().with("n.csv", &text);
    folder.run("Input 'n.csv'; Select * tofile 'out.csv.gz'; Select * tofile 'out.tsv.zst'").printed();
    let files = folder.files();
    assert_eq!(io::read_to_string(GzDecoder::new(&files["out.csv.gz"][..])).unwrap(), text);
    assert_eq!(zstd::decode_all(&files["out.tsv.zst"][..]).unwrap(), text.replace(',', "\t").as_bytes());
}

#[test]
fn a_cut_file_is_an_error_and_the_older_output_stays() {
    // Longer than what is read to infer types, so that the later cuts are met during the scan.
    let text = numbers(60_000);
    for (name, pack) in PACKINGS {
        let packed = pack(&text);
        for len in [0, 2, 20, packed.len() * 3 / 4, packed.len() - 1] {
            let folder = Folder::new().with(name, &packed[..len]).with("out.csv", "older");
            folder.run(&format!("Select * from '{name}' tofile 'out.csv'")).assert_ends(1, &[name, "cut short"]);
            assert_eq!(folder.read("out.csv"), "older");
            assert_eq!(folder.names(), [name, "out.csv"]);
        }
    }
}

#[test]
fn a_wrong_gzip_checksum_is_an_error() {
    let mut packed = gzip(&numbers(100));
    let checksum = packed.len() - 8;
    packed[checksum] ^= 1;
    Folder::new().with("n.gz", packed).run("Count * from 'n.gz'").assert_ends(1, &["n.gz", "damaged"]);
}

#[test]
fn zeros_may_pad_a_gzip_file_but_not_interrupt_it() {
    let text = numbers(10);
    let padded = [gzip(&text), vec![0; 512]].concat();
    assert_eq!(Folder::new().with("n.gz", &padded).run("Select * from 'n.gz'").printed(), text);
    let holed = [padded, gzip(&text)].concat();
    Folder::new().with("n.gz", holed).run("Count * from 'n.gz'").assert_ends(1, &["damaged"]);
}

#[test]
fn other_archives_are_named_and_refused() {
    let folder = Folder::new().with("book.csv", b"PK\x03\x04 and so on");
    folder.run("Count * from 'book.csv'").assert_ends(1, &["book.csv", "zip file"]);
}

#[test]
fn utf16_is_known_by_its_byte_order_mark() {
    let text = "city,n\nZürich,1\n北京,2\n";
    let encoded: Vec<_> = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(Folder::new().with("wide.csv", encoded).run("Select * from 'wide.csv'").printed(), text);
}

#[test]
fn other_encodings_must_be_named() {
    let folder = Folder::new().with("old.csv", b"city,n\nBern,1\nZ\xFCrich,2\n");
    folder.run("Select * from 'old.csv'").assert_ends(1, &["old.csv:3", "not valid UTF-8", "encoding ="]);
    assert_eq!(folder.run("Select city from 'old.csv' with (encoding = 'latin1')").printed(), "city\nBern\nZürich\n");
    folder.run("Select * from 'old.csv' with (encoding = 'klingon')").assert_ends(2, &["no encoding 'klingon'"]);
}
