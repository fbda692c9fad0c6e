//! The stand-ins for WASI.

use super::{Function, Trial};

/// Results that do not fit a number go to `$out`.
const IMPORTS: &str = r#"
    (import "wasi:cli/environment@0.2.3" "get-environment" (func $environment (param i32)))
    (import "wasi:cli/exit@0.2.3" "exit" (func $exit (param i32)))
    (import "wasi:cli/stdout@0.2.3" "get-stdout" (func $stdout (result i32)))
    (import "wasi:io/streams@0.2.3" "[method]output-stream.write" (func $write (param i32 i32 i32 i32)))
    (import "wasi:io/poll@0.2.3" "[method]pollable.block" (func $block (param i32)))
    (import "wasi:io/poll@0.2.3" "[resource-drop]pollable" (func $forget (param i32)))
    (import "wasi:clocks/monotonic-clock@0.2.3" "now" (func $now (result i64)))
    (import "wasi:clocks/monotonic-clock@0.2.3" "subscribe-duration" (func $alarm (param i64) (result i32)))
    (import "wasi:random/random@0.2.3" "get-random-bytes" (func $random-bytes (param i64 i32)))
    (import "wasi:random/random@0.2.3" "get-random-u64" (func $random (result i64)))"#;
const ITEMS: &str = "(global $out i32 (i32.const 0x1F0000)) (global $handle (mut i32) (i32.const 0))";

const SLEEP_A_DAY: &str = "(global.set $handle (call $alarm (i64.const 86_400_000_000_000)))
    (call $block (global.get $handle)) (call $forget (global.get $handle))";

fn function() -> Function {
    Function::new().with("imports", IMPORTS).with("items", ITEMS)
}

fn running(code: &str) -> Trial {
    Trial::of(function().with("call", code))
}

/// Runs the code, and then gives the number as its result.
fn giving(code: &str, number: &str) -> String {
    running(&format!("{code} (i64.store (i32.load offset=8 (local.get $buffers)) {number})")).succeeds()
}

/// Writes each piece to standard output, and then runs more code.
fn printing(pieces: &[&[u8]], then: &str) -> Trial {
    let mut function = function();
    let writes = pieces.iter().map(|piece| {
        let [address, length] = function.store(piece);
        format!("(call $write (global.get $handle) (i32.const {address}) (i32.const {length}) (global.get $out))")
    });
    let writes: String = writes.collect();
    Trial::of(function.with("call", &format!("(global.set $handle (call $stdout)) (loop {writes} {then})")))
}

#[test]
fn the_environment_is_empty() {
    assert_eq!(giving("(call $environment (global.get $out))", "(i64.load32_u offset=4 (global.get $out))"), "x\n0\n");
}

#[test]
fn a_sleep_ends_at_once_and_the_clock_stands_still() {
    assert_eq!(giving(SLEEP_A_DAY, "(call $now)"), "x\n0\n");
}

#[test]
fn endless_sleeping_is_stopped() {
    running(&format!("(loop {SLEEP_A_DAY} (br 0))")).set("udf_timeout=200ms").fails(&["raise `udf_timeout`"]);
}

#[test]
fn random_numbers_vary_within_a_run_and_repeat_between_runs() {
    let [first, again, second] = ["", "", "(drop (call $random))"].map(|before| giving(before, "(call $random)"));
    assert_eq!(first, again);
    assert_ne!(first, second);
}

#[test]
fn what_a_function_takes_from_the_host_is_limited() {
    running("(call $random-bytes (i64.const -1) (global.get $out))").fails(&["more random bytes at once than"]);
    running("(loop (drop (call $stdout)) (br 0))").fails(&["more handles than its limit"]);
}

#[test]
fn exit_ends_only_the_function() {
    running("(call $exit (i32.const 0))").fails(&["it called `exit` of wasi:cli/exit"]);
}

#[test]
fn output_is_logged_in_whole_lines() {
    let shown = printing(&[b"caf\xC3", b"\xA9\nbell\x07", b"\xFF\nunfinished"], "unreachable").fails(&[]);
    assert!(shown.starts_with("suspect: café\nsuspect: bell\\u{7}\u{FFFD}\nsuspect: unfinished\n"), "{shown}");
}

#[test]
fn endless_output_is_stopped_even_within_one_line() {
    for piece in [&b"again\n"[..], b"and on"] {
        printing(&[piece], "(br 0)").set("udf_log=64KiB").fails(&["raise `udf_log`"]);
    }
}
