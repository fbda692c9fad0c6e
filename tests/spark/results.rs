//! Spark gives what one machine gives, whatever happens to its tasks.

use super::*;
use crate::support::{Files, numbers, repository};
use std::collections::BTreeMap;
use weir_storage::{Location, unique_name};

const ROWS: usize = 60_000;
const PROTO: &str = "message T { optional int64 n = 1; optional string k = 2; }";

/// The note of one row is long, and looks like rows, so that a split begins inside it.
fn input() -> Folder {
    let note =
        |n| if n == ROWS / 2 { format!("\"{}\"", "1,key0,x\n".repeat(100_000)) } else { format!("word{}", n % 7) };
    let rows: String = (1..=ROWS).map(|n| format!("{n},key{},{}\n", n * n % 11, note(n))).collect();
    Folder::new().with("in.csv", format!("n,k,note\n{rows}")).with("t.proto", PROTO)
}

/// Every kind of stage and of output, users' functions, and a table.
fn script() -> String {
    let udfs = repository().join("examples/udf");
    format!(
        "LoadUdf '{0}/billing.wasm'; LoadUdf '{0}/words.wasm'; Set split_size = 600KiB; Set reducers = 2
        create table t partition by (k) stored as pb
        Input 'in.csv'
        Process sum(charge(n, 7)) as fee, count(distinct n % 1000) as d group by k order by k tofile 'groups.csv'
        Select k, n order by k desc tofile 'sorted.csv'
        Select n where n % 3 = 0 tofile 'parts/'
        Select n, k where n > 100 limit 3
        MapReduce map count_words(k) reduce add_up tofile 'words/'
        Select k, n, row_number() over (partition by k order by n desc) as place order by n tofile 'window.csv'
        Select a.n, b.rows from 'in.csv' as a join (Process count(*) as rows from 'in.csv' group by k) as b on a.k = b.k tofile 'join.csv'
        Insert into t Select n, k
        Process count(*) as rows, sum(n) as total from t",
        udfs.display()
    )
}

/// The files that it wrote, with each folder's parts joined and the table's files counted.
fn results(folder: &Folder) -> Files {
    let mut results = Files::new();
    for (name, bytes) in folder.files() {
        let (top, file) = (name.split('/').next().unwrap(), name.rsplit('/').next().unwrap());
        let bytes = match top {
            "weir-warehouse" if file.ends_with(".pb") => vec![0; bytes.len()],
            "weir-warehouse" => continue,
            "parts" | "words" if file == "_SUCCESS" => continue,
            "parts" | "words" => bytes.splitn(2, |&byte| byte == b'\n').last().unwrap().into(),
            _ => bytes,
        };
        results.entry(top.into()).or_default().extend(bytes);
    }
    results
}

#[track_caller]
fn assert_as_on_one_machine(meddling: &Meddling) {
    let (here, there) = (input(), input());
    let printed = format!("n,k\n101,key4\n102,key9\n103,key5\n\nrows,total\n{ROWS},{}\n", ROWS * (ROWS + 1) / 2);
    let (alone, outcome) = (here.run(&script()), meddling.run(&there, &script()));
    assert_eq!(alone.printed().replace("\n\n", "\n"), printed.replace("\n\n", "\n"));
    assert_eq!(outcome.printed(), alone.printed());
    assert!(!outcome.stderr.contains("(0 redone)"), "{}", outcome.stderr);
    let (wanted, found) = (results(&here), results(&there));
    assert_eq!(found.keys().collect::<Vec<_>>(), wanted.keys().collect::<Vec<_>>());
    wanted.iter().for_each(|(name, bytes)| assert!(found[name] == *bytes, "{name} differs"));
}

#[test]
#[ignore = "needs services"]
fn an_executor_is_killed_in_the_middle_of_a_job() {
    let _alone = one_at_a_time();
    // By then it holds what earlier tasks sent, so those must be run again.
    let meddling = Meddling::new(&format!(
        r#"echo >> "$NOTES/begun"
        if [[ $(wc -l < "$NOTES/begun") -gt 7 ]] && mkdir "$NOTES/once"; then
            {FIND_EXECUTOR}
            kill -KILL "$executor" && echo yes > "$NOTES/killed"
        fi
        exec "$WEIR" spark-task"#
    ));
    assert_as_on_one_machine(&meddling);
    assert_eq!(meddling.0.read("killed"), "yes\n");
}

#[test]
#[ignore = "needs services"]
fn two_attempts_of_every_task_run_side_by_side() {
    let _alone = one_at_a_time();
    let meddling = Meddling::new(
        r#"mkfifo "$NOTES/$$"
        "$WEIR" spark-task < "$NOTES/$$" > /dev/null &
        twin=$!
        "$WEIR" spark-task < <(tee "$NOTES/$$") && wait "$twin" && echo >> "$NOTES/twins""#,
    );
    assert_as_on_one_machine(&meddling);
    assert!(meddling.0.read("twins").len() > 10);
}

#[test]
#[ignore = "needs services"]
fn executors_read_and_write_s3_and_hdfs() {
    let _alone = one_at_a_time();
    let [s3, hdfs] =
        ["WEIR_TEST_S3", "WEIR_TEST_HDFS"].map(|store| Location::parse(&service(store)).join(&unique_name()));
    let folder = input();
    s3.join("in.csv").replace(folder.read("in.csv").as_bytes()).unwrap();
    let script = format!(
        "Set split_size = 600KiB; Set warehouse = '{hdfs}/w'; create table t stored as pb; Input '{s3}/in.csv'
        Select n, k tofile '{s3}/parts/'; Select n, k tofile '{hdfs}/parts/'; Insert into t Select n, k"
    );
    Outcome::of(&mut on_spark(&folder, &script)).printed();

    let mut sums = BTreeMap::<_, usize>::new();
    (1..=ROWS).for_each(|n| *sums.entry(format!("key{}", n * n % 11)).or_default() += n);
    let answer = sums.iter().fold("k,n\n".to_owned(), |text, (key, sum)| text + &format!("{key},{sum}\n"));
    for input in [format!("'{s3}/parts'"), format!("'{hdfs}/parts'"), "t".into()] {
        let script = format!("Set warehouse = '{hdfs}/w'; Process sum(n) as n from {input} group by k order by k");
        assert_eq!(folder.run(&script).printed(), answer, "{input}");
    }
    for parts in [s3.join("parts"), hdfs.join("parts")] {
        let listed = String::from_utf8(parts.join("_SUCCESS").read().unwrap().unwrap()).unwrap().lines().count();
        assert_eq!(parts.list(&|_| true).unwrap().len(), listed + 1, "{parts}");
    }
}

#[test]
#[ignore = "needs services"]
fn a_type_is_widened_and_then_an_error_keeps_its_file_and_line() {
    let _alone = one_at_a_time();
    let folder = Folder::new().with("a.csv", numbers(50_000) + "0.5,odd\n").with("b.csv", numbers(50_000) + "1,2,3\n");
    let script = "Set split_size = 300KiB; Process sum(n) as n from 'a.csv'; Select * from 'b.csv' tofile 'parts/'";
    let outcome = Outcome::of(&mut on_spark(&folder, script));
    outcome.assert_ends(1, &["b.csv:50002"]);
    assert_eq!(outcome.stdout, "n\n1250025000.5\n");
    assert_eq!(folder.names(), ["a.csv", "b.csv"]);
}
