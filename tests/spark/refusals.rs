//! What is refused before Spark starts.

use crate::support::{Folder, Outcome, WEIR, numbers};

/// There is no spark-submit to find, so nothing can reach the master.
fn without_spark(script: &str, master: &str) -> Outcome {
    let folder = Folder::new().with("n.csv", numbers(3)).with("t.proto", "message T { optional int64 n = 1; }");
    let mut command = folder.command(WEIR, &["run", "-e", script, "--spark", master]);
    let outcome = Outcome::of(command.env_remove("SPARK_HOME").env("PATH", folder.path()));
    assert_eq!(folder.names(), ["n.csv", "t.proto"]);
    outcome
}

#[test]
fn a_missing_spark_submit_is_explained() {
    let outcome = without_spark("Select * from 'n.csv' tofile 'out/'", "local[2]");
    outcome.assert_ends(2, &["cannot run spark-submit: No such file", "SPARK_HOME"]);
}

#[test]
fn a_cluster_is_given_no_local_path() {
    let cases = [
        ("Count * from 'n.csv'", "n.csv"),
        ("Select 1 tofile 'out.csv'", "out.csv"),
        ("create table t stored as pb; Insert into t Select 1 as n", "weir-warehouse/t"),
    ];
    for (script, place) in cases {
        let refusal = format!("{place} is on this machine, so Spark's executors cannot share it");
        without_spark(script, "spark://127.0.0.1:1").assert_ends(2, &[&refusal]);
    }
}

#[test]
fn a_pipe_is_refused() {
    let outcome = Folder::new().weir_fed(&["run", "-e", "Count * from '-'", "--spark", "local"], numbers(3));
    outcome.assert_ends(2, &["cannot share standard input, which is a pipe"]);
}
