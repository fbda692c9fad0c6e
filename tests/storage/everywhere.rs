//! One script gives one answer on disk, S3 and HDFS.

use super::*;
use crate::support::{numbers, repository};

#[test]
#[ignore = "needs services"]
fn folders_and_globs_find_the_same_files_in_the_same_order() {
    let names = ["a/1.csv", "a/b/2.csv", "a-b/3.csv", "a b%20#/4.csv", "c[1].csv", "流量=x%3Ay/6.csv"];
    let hidden = ["a/_x.csv", "a/.x.csv", "a/x.tmp", "_temporary/x.csv"];
    for place in Place::all() {
        let place = names.iter().zip(1..).fold(place, |place, (name, n)| place.with(name, format!("n\n{n}\n")));
        let place = hidden.iter().fold(place, |place, name| place.with(name, "n\n0\n"));
        let cases = [
            ("", "124356"),
            ("/a/", "12"),
            ("/a*", "1243"),
            ("/*/?.csv", "1436"),
            ("/**/[26].csv", "26"),
            ("/a/*/", "2"),
            ("/c[1].csv", "5"),
            ("/a/b/../1.csv", "1"),
        ];
        for (pattern, expected) in cases {
            let outcome = place.run(&format!("Select n from '@{pattern}'"));
            assert_eq!(outcome.printed().replace(['n', '\n'], ""), expected, "{}{pattern}", place.root);
        }
        place.run("Select * from '@/b*'").assert_ends(2, &["no file matches"]);
        place.run("Select * from '@/a/1'").assert_ends(2, &["o such file"]);
    }
}

#[test]
#[ignore = "needs services"]
fn large_files_are_written_and_read_back_whole() {
    let rows = wide_numbers(30_000);
    for place in Place::all().map(|place| place.with("in.csv", &rows)) {
        let script = "Output '@/out'; Input '@/in.csv'; Select * tofile 'a.csv'; Select * tofile 'a.csv.zst'
            Process count(*) as rows, sum(n) as total from '@/out/a.csv.zst' tofile '@/totals.csv'";
        place.run(script).printed();
        assert!(place.read("out/a.csv") == rows && place.read("totals.csv") == totals(30_000), "{}", place.root);
        assert_eq!(place.names(), ["in.csv", "out/a.csv", "out/a.csv.zst", "totals.csv"]);
    }
}

#[test]
#[ignore = "needs services"]
fn a_function_runs_and_its_folder_of_parts_replaces_the_last() {
    let billing = repository().join("examples/udf/billing.wasm");
    for place in Place::all().map(|place| place.with("n.csv", numbers(700))) {
        for (reducers, down) in [(60, 7), (3, 14)] {
            let script = format!(
                "LoadUdf '{}'; Set reducers = {reducers}; Set split_size = 1KiB
                Process sum(charge(n, {down})) as fee from '@/n.csv' group by n % 50 as k tofile '@/fees/'
                Process count(*) as rows, sum(fee) as fee from '@/fees'",
                billing.display()
            );
            let fee = (1..=700).map(|n| n * 3 + down / 7).sum::<i64>();
            assert_eq!(place.run(&script).printed(), format!("rows,fee\n50,{fee}\n"));
            let parts: Vec<_> = place.read("fees/_SUCCESS").lines().map(|part| format!("fees/{part}")).collect();
            assert!(
                parts.len() == reducers && place.names()[1..=reducers] == parts && place.names().len() == reducers + 2
            );
        }
    }
}

#[test]
#[ignore = "needs services"]
fn data_is_not_written_over() {
    for place in Place::all().map(|place| place.with("logs/a.csv", "n\n1\n").with("raw/part-0", "n\n1\n")) {
        place.run("Select * from '@/logs' tofile '@/logs/a.csv'").assert_ends(2, &["is an input of this statement"]);
        place.run("Select 1 tofile '@/logs/'").assert_ends(2, &["it holds a.csv"]);
        place.run("Select 1 tofile '@/raw/'").assert_ends(2, &["it has no _SUCCESS"]);
        place.run("Select 1 tofile '@/logs'").assert_ends(2, &["it is a folder"]);
        place.run("Select 1 tofile '@/logs/a.csv/'").assert_ends(2, &["it is a file"]);
    }
}

#[test]
#[ignore = "needs services"]
fn a_failed_run_leaves_the_older_output_and_nothing_else() {
    let rows = wide_numbers(20_000) + "1,2,3\n";
    for place in Place::all().map(|place| place.with("in.csv", &rows).with("a.csv", "older")) {
        let outcome = place.run("Input '@/in.csv'; Select * tofile '@/a.csv'; Select * tofile '@/parts/'");
        outcome.assert_ends(1, &["in.csv:20002"]);
        assert_eq!((place.names(), place.read("a.csv")), (vec!["a.csv".into(), "in.csv".into()], "older".into()));
    }
}
