//! Runs on Spark that do not finish.

use super::*;
use crate::support::numbers;
use rustix::process::{Pid, Signal, kill_process};
use std::{
    thread,
    time::{Duration, Instant},
};

const COPY: &str = "Select * from 'n.csv' tofile 'parts/'";

#[track_caller]
fn wait_until(is_done: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_done() {
        assert!(began.elapsed() < Duration::from_secs(300));
        thread::sleep(Duration::from_millis(50));
    }
}

/// A process that nobody has waited for still has its id.
fn is_running(pid: &str) -> bool {
    let state = Outcome::of(Command::new("ps").args(["-o", "stat=", "-p", pid])).stdout;
    !state.trim().is_empty() && !state.starts_with('Z')
}

#[test]
#[ignore = "needs services"]
fn ctrl_c_or_a_kill_stops_the_application() {
    let _alone = one_at_a_time();
    for signal in [Signal::INT, Signal::KILL] {
        let folder = Folder::new().with("n.csv", numbers(10));
        // The task never ends by itself.
        let meddling = Meddling::new(&format!(
            r#"{FIND_EXECUTOR} echo "$executor $$" > "$NOTES/new" && mv "$NOTES/new" "$NOTES/running"; cat > /dev/null"#
        ));
        let child = meddling.command(&folder, COPY).spawn().unwrap();
        wait_until(|| meddling.0.path().join("running").exists());
        kill_process(Pid::from_child(&child), signal).unwrap();
        let outcome = Outcome::from(child.wait_with_output().unwrap());
        if signal == Signal::INT {
            outcome.assert_ends(130, &["interrupted"]);
            assert_eq!(folder.names(), ["n.csv"]);
        }
        wait_until(|| !meddling.0.read("running").split_whitespace().any(is_running));
    }
}

#[test]
#[ignore = "needs services"]
fn a_task_that_fails_every_time_says_why() {
    let _alone = one_at_a_time();
    let folder = Folder::new().with("n.csv", numbers(10));
    let meddling = Meddling::new(&format!("rm -f '{}/n.csv'; exec \"$WEIR\" spark-task", folder.path().display()));
    meddling.run(&folder, COPY).assert_ends(1, &["error: cannot read n.csv: it was replaced, cut or deleted"]);
    assert!(folder.names().is_empty());
}

#[test]
#[ignore = "needs services"]
fn what_spark_submit_refuses_is_shown() {
    let folder = Folder::new().with("n.csv", numbers(10));
    let outcome = folder.weir(&["run", "-e", COPY, "--spark", "local[many]"]);
    outcome.assert_ends(1, &["spark-submit ended", "local[many]"]);
}
