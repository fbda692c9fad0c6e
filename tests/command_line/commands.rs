//! `run`, `check`, `explain` and `describe`, and their options.

use crate::support::{Folder, Outcome, WEIR, numbers};
use serde_json::{Value, json};

const TWO_QUERIES: &str =
    "Input 'n.csv'\nCount * as rows tofile 'rows.csv'\nProcess sum(n) where n > 2 group by parity\n";

fn ten_numbers() -> Folder {
    Folder::new().with("n.csv", numbers(10))
}

#[test]
fn paths_are_relative_to_the_script_and_not_to_the_caller() {
    let folder = ten_numbers()
        .with("job/n.csv", numbers(3))
        .with("job/count.ql", "Count * as rows from 'n.csv' tofile 'out.csv'");
    folder.weir(&["run", "job/count.ql"]).printed();
    assert_eq!(folder.read("job/out.csv"), "rows\n3\n");
}

#[test]
fn a_wrong_call_exits_with_2() {
    let calls: [(&[&str], &str); 8] = [
        (&[], "Usage"),
        (&["run"], "required"),
        (&["run", "absent.ql"], "cannot read absent.ql"),
        (&["run", "Select 1"], "put -e before it"),
        (&["run", "-e", "Select 1", "--param", "day"], "NAME=VALUE"),
        (&["run", "-e", "Select 1", "--set", "thread=2"], "did you mean `threads`?"),
        (&["run", "data.csv"], "weir describe data.csv"),
        (&["describe", "absent.csv"], "cannot read absent.csv"),
    ];
    for (args, phrase) in calls {
        Folder::new().weir(args).assert_ends(2, &[phrase]);
    }
}

#[test]
fn check_runs_nothing() {
    let folder = ten_numbers();
    let outcome = folder.weir(&["check", "-e", TWO_QUERIES]);
    outcome.assert_ends(0, &["ready to run"]);
    assert_eq!((outcome.printed(), folder.names()), ("", vec!["n.csv".into()]));
}

#[test]
fn check_says_which_lines_it_could_not_check() {
    let script = format!("{TWO_QUERIES}Select nothing from 'rows.csv'");
    ten_numbers().weir(&["check", "-e", &script]).assert_ends(0, &["could not check line 4"]);
}

#[test]
fn a_failed_output_leaves_no_new_folder() {
    let folder = ten_numbers();
    folder.run("Select cast(parity as int) from 'n.csv' tofile 'made/deep/x.csv'").assert_ends(1, &["cannot cast"]);
    assert!(!folder.path().join("made").exists());
}

#[test]
fn the_hint_of_a_comma_comes_only_after_a_list_item() {
    for script in ["Select 1 limit 1 offset 1", "Select 1 union Select 2", "Select 10GB"] {
        let outcome = Folder::new().run(script);
        outcome.assert_ends(2, &["expected the end"]);
        assert!(!outcome.stderr.contains("comma"), "{}", outcome.stderr);
    }
}

#[test]
fn explain_shows_else_plainly() {
    let script = "Select n from 'n.csv' { n > 2 tofile 'a.csv', else tofile 'b.csv' }";
    let outcome = ten_numbers().weir(&["explain", "-e", script]);
    assert!(outcome.printed().contains("not((n > 2) is true)"), "{}", outcome.stdout);
}

#[test]
fn check_finds_a_column_that_the_input_lacks() {
    let folder = ten_numbers().with("typo.ql", "Input 'n.csv'\nSelect partiy");
    folder.weir(&["check", "typo.ql"]).assert_ends(2, &["typo.ql:2:8", "^^^^^^", "did you mean `parity`?"]);
}

#[test]
fn explain_shows_the_stages_and_runs_nothing() {
    let folder = ten_numbers();
    let outcome = folder.weir(&["explain", "-e", TWO_QUERIES, "--set", "reducers=5"]);
    for phrase in ["job 1, for line 2, 3", "stage 0: map", "(n > 2)", "sum(n)", "by hash of parity", "5 reducers"] {
        assert!(outcome.printed().contains(phrase), "no {phrase:?} in:\n{}", outcome.stdout);
    }
    assert_eq!(folder.names(), ["n.csv"]);
}

#[test]
fn explain_gives_job_specs_as_json_and_the_command_line_wins_over_set() {
    let script = format!("Set reducers = 2; Set threads = 3; {TWO_QUERIES}Select * from 'rows.csv'");
    let outcome = ten_numbers().weir(&["explain", "--json", "-e", &script, "--set", "reducers=5"]);
    let [scan, later]: [Value; 2] = serde_json::from_str(outcome.printed()).unwrap();
    assert_eq!([&scan["lines"], &scan["outputs"]], [&json!([2, 3]), &json!([["rows.csv"], [null]])]);
    assert_eq!([&scan["reducers"], &scan["threads"]], [5, 3]);
    assert_eq!(serde_json::from_value::<weir_spec::Job>(scan["job"].clone()).unwrap().stages.len(), 3);
    assert_eq!(later["job"], Value::Null);
}

#[test]
fn describe_prints_a_column_file_that_loads() {
    let data = "id,\"price, net\",day,at,ok,zip,none\n1,2.5,2026-03-02,2026-03-02 08:00:00,true,01234,\n";
    let folder = Folder::new().with("data.csv", data);
    let described = folder.weir(&["describe", "data.csv"]);
    let types: Vec<_> = described.printed().lines().skip(1).filter_map(|line| line.rsplit(", ").next()).collect();
    assert_eq!(types, ["long", "double", "date", "timestamp", "bool", "string", "string"]);
    let folder = folder.with("data.cols", described.printed());
    assert_eq!(folder.run("ResetColumn 'data.cols'; Input 'data.csv'; Select *").printed(), data);
}

#[test]
fn stats_show_one_scan_for_all_the_statements_over_an_input() {
    let folder = ten_numbers().with("other.csv", numbers(5));
    let stats = |script: &str| folder.weir(&["run", "--stats", "-e", script]);
    stats(TWO_QUERIES).assert_ends(0, &["10 lines, 1 file, 1 scan\n", "written   3 rows"]);
    stats(&format!("{TWO_QUERIES}Count * from 'other.csv'\nCountD n")).assert_ends(0, &["15 lines", " 2 scans"]);
}

#[test]
fn quiet_silences_notes_but_not_errors() {
    let folder = Folder::new().with("titled.csv", "Daily report\nid,n\n1,2\n3,4\n");
    folder.run("Count * from 'titled.csv'").assert_ends(0, &["passed over 1 line"]);
    assert_eq!(folder.weir(&["run", "--quiet", "-e", "Count * from 'titled.csv'"]).stderr, "");
    folder.weir(&["run", "--quiet", "-e", "Select x from 'titled.csv'"]).assert_ends(2, &["no column `x`"]);
}

#[test]
fn the_time_zone_and_locale_of_the_machine_change_nothing() {
    let script = "Select timestamp '2026-07-01 12:00:00+02:00' as at, 1.5 as n";
    let folder = Folder::new();
    let mut command = folder.command(WEIR, &["run", "-e", script]);
    let outcome = Outcome::of(command.env("TZ", "Asia/Tokyo").env("LC_ALL", "de_DE.UTF-8"));
    assert_eq!(outcome.printed(), "at,n\n2026-07-01 10:00:00,1.5\n");
}

#[test]
fn completions_and_man_pages_cover_the_commands_that_people_run() {
    let folder = Folder::new();
    for shell in ["bash", "zsh", "fish"] {
        let script = folder.weir(&["completions", shell]);
        assert!(["explain", "spark-conf", "unmount"].iter().all(|word| script.printed().contains(word)), "{shell}");
        assert!(!script.stdout.contains("tenant-worker"), "{shell}");
    }
    folder.weir(&["man", "pages"]).printed();
    assert!(folder.read("pages/weir.1").contains("explain") && folder.read("pages/weir-run.1").contains("Spark"));
    assert!(folder.read("pages/weir-tenant-add.1").contains(r"weir tenant add\fR [OPTIONS] \-\-data <DIR> <NAME>"));
    assert!(folder.files().keys().all(|name| !name.contains("worker") && !name.contains("admit")));
    folder.weir(&["man", "pages/weir.1"]).assert_ends(2, &["cannot write to pages/weir.1"]);
}
