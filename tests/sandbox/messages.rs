//! The text that a function can put on standard error: logs, errors and signatures.

use super::{Function, Trial, component::Kind};

const TOO_MUCH: &[&str] = &["logged more than its limit of 64.0 KiB", "raise `udf_log`"];
const CONTROLS: &str = "a\x1b[2J\r\x07\u{9b}z";
const ESCAPED: &str = r"a\u{1b}[2J\r\u{7}\u{9b}z";

/// A function that calls `import` with the text, and then runs more code.
fn saying(import: &str, text: &str, then: &str) -> Trial {
    let mut function = Function::new();
    let say = function.saying(import, text);
    Trial::of(function.with("call", &format!("(loop {say} {then})")))
}

#[test]
fn endless_logs_are_stopped() {
    for line in ["again", ""] {
        saying("log", line, "(br 0)").set("udf_log=64KiB").fails(TOO_MUCH);
    }
}

#[test]
fn a_log_counts_as_the_lines_that_it_becomes() {
    for text in ["\n", "\x1b"] {
        let shown = saying("log", &text.repeat(60_000), "").set("udf_log=64KiB").fails(TOO_MUCH);
        assert!(shown.len() < 64 << 10, "{} bytes", shown.len());
    }
}

#[test]
fn a_long_error_is_cut_short() {
    let long = "é".repeat(100_000);
    for trial in [Trial::of(Function::new().failing(&long)), saying("abort", &long, "")] {
        assert!(trial.fails(&["éé"]).len() < 3000);
    }
}

#[test]
fn control_characters_in_logs_and_errors_are_escaped() {
    saying("log", CONTROLS, "unreachable").fails(&[ESCAPED]);
    saying("abort", CONTROLS, "").fails(&["panicked", ESCAPED]);
    Trial::of(Function::new().failing(CONTROLS)).fails(&["failed", ESCAPED]);
    let named = Function::new().with("items", &format!("(func $trap (@name \"{ESCAPED}\") unreachable)"));
    Trial::of(named.with("call", "(call $trap)")).fails(&["crashed", ESCAPED]);
}

#[test]
fn control_characters_in_signatures_are_escaped() {
    Trial::of(Function::of(Kind::Scalar, CONTROLS)).is_unfit(&["a type that QL does not", ESCAPED]);

    let mut function = Function::new();
    function.name = CONTROLS;
    Trial::of(function).is_unfit(&["a name that QL cannot spell", ESCAPED]);

    let mut function = Function::new();
    function.parameter = CONTROLS;
    let trial = Trial { query: "Select suspect(n, n) from 'in.csv'", ..Trial::of(function) };
    trial.ends(trial.start(), 2, &["takes 1 argument", ESCAPED]);
}
