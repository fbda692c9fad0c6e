//! Standard input and standard output.

use crate::support::{Folder, Outcome, WEIR, numbers};
use std::io::{BufRead, BufReader};

#[test]
fn several_statements_share_one_reading_of_standard_input() {
    let script = "Input '-'; Count * as rows; Process sum(n) as total group by parity order by parity";
    let outcome = Folder::new().weir_fed(&["run", "-e", script], numbers(100_000));
    assert_eq!(outcome.printed(), "rows\n100000\n\nparity,total\neven,2500050000\nodd,2500000000\n");
}

#[test]
fn standard_input_can_be_described_and_can_be_empty() {
    let described = Folder::new().weir_fed(&["describe", "-"], numbers(3));
    assert!(described.printed().ends_with("0, n, , long\n1, parity, , string\n"), "{}", described.stdout);
    assert_eq!(Folder::new().run("Count * as rows from '-'").printed(), "rows\n0\n");
}

#[test]
fn standard_input_cannot_be_read_in_two_ways() {
    let script = "Count * from '-'; Count * from '-' with (header = false)";
    Folder::new().weir_fed(&["run", "-e", script], numbers(3)).assert_ends(2, &["only once"]);
}

#[test]
fn a_type_cannot_widen_in_a_pipe_so_the_error_says_what_to_declare() {
    let outcome = Folder::new().weir_fed(&["run", "-e", "Process sum(n) from '-'"], numbers(50_000) + "0.5,odd\n");
    outcome.assert_ends(1, &["standard input:50002", "declare `n` as double", "a pipe cannot be read again"]);
}

#[test]
fn a_type_cannot_widen_once_rows_are_printed() {
    let outcome = Folder::new().with("n.csv", numbers(400_000) + "0.5,odd\n").run("Select * from 'n.csv'");
    outcome.assert_ends(1, &["n.csv:400002", "declare `n` as double", "already printed"]);
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = Folder::new().with("n.csv", numbers(300_000));
    let mut child = folder.command(WEIR, &["run", "-e", "Select * from 'n.csv'"]).spawn().unwrap();
    let first_line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let outcome = Outcome::from(child.wait_with_output().unwrap());
    assert_eq!((&first_line[..], outcome.status, &outcome.stderr[..]), ("n,parity", Some(0), ""));
}
