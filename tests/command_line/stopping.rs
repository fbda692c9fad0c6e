//! Ctrl-C, SIGTERM and `timeout`. Each run reads a pipe that never ends, so it cannot finish first.

use crate::support::{Folder, Outcome, WEIR, numbers};
use rustix::process::{Pid, Signal, kill_process};
use std::{
    io::Write,
    process::{Child, ChildStdin, Stdio},
    thread,
    time::Duration,
};

const COPY: &str = "Select * from '-' tofile 'out.csv'";

fn start(script: &str) -> (Folder, Child, ChildStdin) {
    let folder = Folder::new().with("out.csv", "older");
    let mut child = folder.command(WEIR, &["run", "-e", script]).stdin(Stdio::piped()).spawn().unwrap();
    let stdin = child.stdin.take().unwrap();
    (folder, child, stdin)
}

fn feed_until_closed(mut stdin: ChildStdin) {
    let rows = numbers(10_000);
    thread::spawn(move || while stdin.write_all(rows.as_bytes()).is_ok() {});
}

fn wait_until_writing(folder: &Folder, child: &mut Child) {
    while folder.names().len() == 1 {
        assert_eq!(child.try_wait().unwrap(), None, "it ended before it wrote anything");
        thread::sleep(Duration::from_millis(5));
    }
}

#[track_caller]
fn assert_stops_cleanly(folder: &Folder, child: Child, status: i32, phrase: &str) {
    Outcome::from(child.wait_with_output().unwrap()).assert_ends(status, &[phrase]);
    assert_eq!(folder.names(), ["out.csv"]);
    assert_eq!(folder.read("out.csv"), "older");
}

#[test]
fn a_signal_stops_a_busy_run() {
    for (signal, script) in
        [(Signal::INT, COPY), (Signal::TERM, COPY), (Signal::INT, "Select * from '-' tofile 'parts/'")]
    {
        let (folder, mut child, stdin) = start(script);
        feed_until_closed(stdin);
        wait_until_writing(&folder, &mut child);
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_stops_cleanly(&folder, child, 130, "interrupted");
    }
}

#[test]
fn ctrl_c_stops_a_run_that_waits_for_input() {
    let (folder, mut child, mut stdin) = start(COPY);
    stdin.write_all(numbers(50_000).as_bytes()).unwrap();
    wait_until_writing(&folder, &mut child);
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_stops_cleanly(&folder, child, 130, "interrupted");
}

#[test]
fn a_timeout_stops_a_busy_run() {
    let (folder, child, stdin) = start("Set timeout = 300ms; Count * from '-' tofile 'out.csv'");
    feed_until_closed(stdin);
    assert_stops_cleanly(&folder, child, 1, "timeout of 300ms");
}

#[test]
fn a_timeout_stops_a_run_that_waits_for_its_first_byte() {
    let (folder, child, _open_stdin) = start(&format!("Set timeout = 300ms; {COPY}"));
    assert_stops_cleanly(&folder, child, 1, "timeout of 300ms");
}
