//! Scripts, schemas and data that would take all the stack, memory or time there is. Each ends in an error that says why,
//! or in the right answer, and the tenant's next job runs.

use super::isolation::{ROW_PROTO, Site};
use flate2::{Compression, write::GzEncoder};
use std::io::Write;

fn site() -> Site {
    Site::new(&["--memory", "512MiB", "--timeout", "2min"])
}

#[track_caller]
fn assert_survives(site: &Site, script: &str, phrase: &str) {
    site.assert_refuses(script, phrase);
    assert_eq!(site.acme.run("Count * as n from 'n.csv'"), "n\n5\n");
}

/// Members can follow one another, so this need not pack them all.
fn gzip_repeating(piece: &[u8], times: usize) -> Vec<u8> {
    let mut member = GzEncoder::new(Vec::new(), Compression::fast());
    member.write_all(piece).unwrap();
    member.finish().unwrap().repeat(times)
}

#[test]
fn deep_nesting_is_refused() {
    let site = site();
    let nested =
        |open: &str, inner: &str, close: &str| format!("{}{inner}{}", open.repeat(20_000), close.repeat(20_000));
    for script in [
        format!("Select {}", nested("(", "1", ")")),
        format!("Select {}", nested("not ", "true", "")),
        format!("Select {}", nested("1 + ", "1", "")),
        nested("Select * from (", "Select 1 as n", ")"),
        format!("Select cast(null as {})", nested("array<", "int", ">")),
    ] {
        assert_survives(&site, &script, "nest");
    }
    assert_survives(&site, &format!("Select 1 tofile '{}x.csv'", "a/".repeat(2000)), "folders nest at most 64 deep");
    site.acme.put("deep.jsonl", format!("{{\"a\": {}}}\n", nested("[", "1", "]")));
    assert_survives(&site, "Select * from 'deep.jsonl'", "nest");
}

#[test]
fn a_deeply_nested_schema_is_refused() {
    let site = site();
    let start = "syntax = 'proto3'; import 'google/protobuf/descriptor.proto'; message M { M m = 1; int32 n = 2; } \
        extend google.protobuf.FileOptions { M m = 5000; }";
    let many = |piece: &str| piece.repeat(200_000);
    for deep in [
        many("message N {") + &many("}"),
        format!("option (m) = {{ {}{} }};", many("m<"), many(">")),
        format!("option (m){}.n = 1;", many(".m")),
    ] {
        site.acme.put("deep.proto", format!("{start} {deep}"));
        assert_survives(&site, "create table m stored as pb with (proto = 'deep.proto')", "nested more than");
    }
}

#[test]
fn a_huge_script_is_refused() {
    let site = site();
    site.acme.try_submit(&"Select 1;\n".repeat(110_000)).assert_is(413, &[]);
    // Each line doubles what the last name stands for.
    let doubling: String = (1..60).map(|n| format!("AddColumn x{n} = x{0} + x{0}\n", n - 1)).collect();
    assert_survives(&site, &format!("Input 'n.csv'\nAddColumn x0 = n\n{doubling}Select x59"), "too large");
    site.acme.put("huge.cols", vec![b'#'; 17 << 20]);
    assert_survives(&site, "ResetColumn 'huge.cols'", "larger than 16 MiB");
}

#[test]
fn a_regex_cannot_blow_up() {
    let site = site();
    site.acme.put("text.csv", format!("text\n{}!\n", "a".repeat(100_000)));
    assert_eq!(site.acme.run("Count * as n from 'text.csv' where text rlike '^(a+)+$'"), "n\n0\n");
    assert_survives(&site, "Count * from 'text.csv' where text rlike '((a{1000}){1000}){1000}'", "size limit");
}

#[test]
fn one_endless_record_is_refused() {
    let site = site();
    let endless = gzip_repeating(&vec![b'a'; 1 << 20], 2000);
    for (name, start) in [("line.csv.gz", "a,b\n1,"), ("quoted.csv.gz", "a,b\n1,\""), ("text.jsonl.gz", "{\"a\": \"")] {
        site.acme.put(name, [gzip_repeating(start.as_bytes(), 1), endless.clone()].concat());
        let refusal = site.acme.refusal(&format!("Count * from '{name}'"));
        // Finding that a record is too long takes several times its length.
        assert!(refusal.contains("longer than 64 MiB") || refusal.contains("needs more memory"), "{refusal}");
    }
}

#[test]
fn a_compression_bomb_runs_into_a_quota() {
    let site = Site::new(&["--memory", "512MiB", "--disk", "32MiB"]);
    // A hundred gigabytes of rows.
    let rows = zstd::encode_all("1234567,abcdefg\n".repeat(1 << 20).as_bytes(), 1).unwrap();
    site.acme.put("bomb.csv.zst", rows.repeat(6000));
    assert_survives(&site, "Set timeout = 1s; Count * from 'bomb.csv.zst'", "timeout");
    for script in ["Select * from 'bomb.csv.zst'", "Select * from 'bomb.csv.zst' tofile 'out.csv'"] {
        assert_survives(&site, script, "disk");
    }
    assert_eq!(site.acme.get("/v1/files/out.csv").status, 404);
}

#[test]
fn an_import_cannot_leave_its_roots() {
    let site = site();
    std::os::unix::fs::symlink("../private", site.host.path().join("drop/out")).unwrap();
    let create = "create table top stored as pb with (proto = 'schemas/top.proto')";
    let import = |name: &str| {
        let text = format!("syntax = 'proto3'; import \"{name}\"; message Top {{ Row row = 1; }}");
        site.acme.put("schemas/top.proto", text);
    };
    for name in ["../row.proto", "/row.proto", "drop/../../private/x.proto", "drop/out/x.proto"] {
        import(name);
        assert_survives(&site, create, "import");
    }
    site.acme.put("schemas/inner/row.proto", ROW_PROTO);
    import("inner/row.proto");
    assert!(site.acme.run(&format!("{create}; Describe top")).contains("struct<n"));
}
