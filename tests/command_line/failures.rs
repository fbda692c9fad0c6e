//! Whatever goes wrong, the error is clear and older outputs stay as they were.

use crate::support::{Folder, Outcome, WEIR, numbers};

fn with_older_output(data: &str) -> Folder {
    Folder::new().with("n.csv", data).with("out.csv", "older")
}

#[track_caller]
fn assert_untouched(folder: &Folder) {
    assert_eq!(folder.read("out.csv"), "older");
    assert!(folder.names().iter().all(|name| !name.starts_with('.')), "{:?}", folder.names());
}

#[test]
fn the_first_bad_row_is_named_by_its_line_whichever_task_meets_one_first() {
    let data = numbers(50_000).replace("\n40000,even\n", "\n40000\n").replace("\n49999,odd\n", "\n1,2,3\n");
    let folder = with_older_output(&data);
    for settings in [vec![], vec!["split_size=10KiB".into(), "threads=4".into()]] {
        let outcome = folder.run_with("Select * from 'n.csv' tofile 'out.csv'", &settings);
        outcome.assert_ends(1, &["n.csv:40001", "1 field where", "no file was written or changed"]);
        assert_untouched(&folder);
    }
}

/// Queries nested `depth` deep in each way there is. With an even depth, each gives 1.
fn nested_queries(depth: usize) -> [String; 6] {
    let nest = |open: &str, core: &str, close: &str| open.repeat(depth) + core + &close.repeat(depth);
    [
        format!("Select {} as x from 'n.csv'", nest("(", "n", ")")),
        format!("Select n as x from 'n.csv' where {}", nest("not ", "n = 1", "")),
        format!("Select {} as x from 'n.csv'", nest("- ", "n", "")),
        format!("Select {} as x from 'n.csv'", nest("", "n", " + 0")),
        format!("Select {} as x from 'n.csv'", nest("abs(", "n", ")")),
        nest("Select x from (", "Select n as x from 'n.csv'", ")"),
    ]
}

#[test]
fn nesting_100_000_deep_is_refused_briefly() {
    for query in nested_queries(100_000) {
        let folder = with_older_output(&numbers(1)).with("deep.ql", query + " tofile 'out.csv'");
        let outcome = folder.weir(&["run", "deep.ql"]);
        outcome.assert_ends(2, &["deep.ql:1", "nested more than 1000 deep"]);
        assert!(outcome.stderr.len() < 2000, "the error is {} bytes long", outcome.stderr.len());
        assert_untouched(&folder);
    }
}

#[test]
fn nesting_900_deep_works() {
    let folder = Folder::new().with("n.csv", numbers(1));
    for query in nested_queries(900) {
        assert_eq!(folder.run(&query).printed(), "x\n1\n");
    }
}

#[test]
fn a_long_chain_of_or_is_not_nesting() {
    let terms: Vec<_> = (1..=3000).map(|n| format!("n = {}", 2 * n)).collect();
    let outcome =
        Folder::new().with("n.csv", numbers(10)).run(&format!("Count {} as even from 'n.csv'", terms.join(" or ")));
    assert_eq!(outcome.printed(), "even\n5\n");
}

#[test]
fn names_that_double_an_expression_again_and_again_are_refused() {
    let doublings: String = (1..60).map(|at| format!("AddColumn x{at} = x{0} + x{0}\n", at - 1)).collect();
    let script = format!("Input 'n.csv'; AddColumn x0 = n\n{doublings}Select x59");
    Folder::new().with("n.csv", numbers(1)).run(&script).assert_ends(2, &["too large"]);
}

#[test]
fn an_output_that_outgrows_the_disk_leaves_the_older_ones() {
    for name in ["big.csv", "big.csv.gz", "big.csv.zst", "big/"] {
        let folder = with_older_output(&numbers(50_000));
        folder.run(&format!("Select 'older' as x tofile '{name}'")).printed();
        let (before, script) =
            (folder.files(), format!("Input 'n.csv'; Count * tofile 'out.csv'; Select * tofile '{name}'"));
        let limited = ["-c", "ulimit -f 8; exec \"$0\" \"$@\"", WEIR, "run", "-e", &script];
        Outcome::of(&mut folder.command("sh", &limited))
            .assert_ends(1, &[&format!("cannot write {name}"), "too large"]);
        assert_untouched(&folder);
        assert!(folder.files() == before, "{name}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_device_is_an_error_as_a_file_and_as_standard_output() {
    let folder = with_older_output(&numbers(10));
    let to_file = folder.run("Input 'n.csv'; Count * tofile 'out.csv'; Select * tofile '/dev/full'");
    to_file.assert_ends(1, &["cannot write /dev/full", "No space left"]);
    let mut printing = folder.command(WEIR, &["run", "-e", "Input 'n.csv'; Select *; Count * tofile 'out.csv'"]);
    printing.stdout(std::fs::File::options().write(true).open("/dev/full").unwrap());
    Outcome::of(&mut printing).assert_ends(1, &["cannot write the result", "No space left"]);
    assert_untouched(&folder);
}

#[test]
fn a_failure_names_the_tables_that_were_changed_before_it() {
    let folder = Folder::new().with("n.csv", numbers(1)).with("t.proto", "message T { optional int64 n = 1; }");
    for (changes, note) in [
        ("create table t stored as pb; Insert into t Select 1 as n", "written before this: the table `t`;"),
        ("create table if not exists t stored as pb", "no file was written or changed"),
        ("drop table t purge", "written before this: the table `t`;"),
    ] {
        folder.run(&format!("{changes}; Select cast('x' || n as int) from 'n.csv'")).assert_ends(1, &[note]);
    }
}
