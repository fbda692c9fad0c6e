use super::{FOREVER, Function, Trial, after_one_batch, finish};
use rustix::process::{Pid, Signal, kill_process};
use std::{io::Read, thread, time::Duration};

const BRIEF: &str = "udf_timeout=200ms";
const TOO_LONG: &[&str] = &["ran longer than its limit of 200ms", "raise `udf_timeout`"];

#[test]
fn a_loop_is_stopped_wherever_it_is() {
    for place in ["call", "realloc", "post-return"] {
        Trial::with_code(place, FOREVER).set(BRIEF).fails(TOO_LONG);
    }
}

#[test]
fn a_loop_while_loading_makes_the_file_unfit() {
    for place in ["start", "describe"] {
        Trial::with_code(place, FOREVER).set(BRIEF).is_unfit(TOO_LONG);
    }
}

#[test]
fn endless_tail_calls_are_stopped() {
    let function = Function::new().with("items", "(func $again (return_call $again))").with("call", "(call $again)");
    Trial::of(function).set(BRIEF).fails(TOO_LONG);
}

#[test]
fn huge_fills_and_copies_are_stopped_even_without_a_loop() {
    for operation in ["memory.fill", "memory.copy"] {
        let once = format!("({operation} (i32.const 0x200000) (i32.const 1) (i32.const 250_000_000))");
        for many in [format!("(loop {once} (br 0))"), once.repeat(10_000)] {
            Trial::with_code("call", &format!("(drop (memory.grow (i32.const 4000))) {many}"))
                .set(BRIEF)
                .fails(TOO_LONG);
        }
    }
}

/// Returning passes no loop and enters no function. If it were not stopped, it would reach the trap.
#[test]
fn slow_returns_from_deep_recursion_are_stopped() {
    let unwind = format!(
        "(global $sum (mut i64) (i64.const 0))
         (func $unwind (param $depth i32)
           (if (local.get $depth) (then (call $unwind (i32.sub (local.get $depth) (i32.const 1)))))
           global.get $sum {} global.set $sum)",
        "i64.const 12345 i64.add i64.const 1000003 i64.rem_u ".repeat(5000)
    );
    let function =
        Function::new().with("items", &unwind).with("call", "(call $unwind (i32.const 400_000)) unreachable");
    Trial::of(function).set(BRIEF).set("udf_stack=32MiB").fails(TOO_LONG);
}

#[test]
fn ctrl_c_stops_a_call() {
    let mut function = Function::new();
    let code = after_one_batch(FOREVER) + &function.saying("log", "begun");
    let trial = Trial::of(function.with("call", &code)).many_batches().set("udf_timeout=1h");
    let mut child = trial.start();
    child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    // A call that never returns cannot say that it has begun. The one before it has logged, so it is about to.
    thread::sleep(Duration::from_millis(100));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    trial.ends(child, 130, &["begun", "interrupted"]);
}

/// Each batch spins for some milliseconds, so that the pause falls inside a call.
#[test]
fn time_does_not_count_while_the_process_is_paused() {
    let spin = "(global.set $left (i32.const 5_000_000))
        (loop (global.set $left (i32.sub (global.get $left) (i32.const 1))) (br_if 0 (global.get $left)))";
    let mut function = Function::new().with("items", "(global $left (mut i32) (i32.const 0))");
    let code = function.saying("log", "begun") + spin;
    let trial = Trial::of(function.with("call", &code)).many_batches().set("udf_timeout=1s");
    let mut child = trial.start();
    child.stderr.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    for (wait, signal) in [(20, Signal::STOP), (1200, Signal::CONT)] {
        thread::sleep(Duration::from_millis(wait));
        kill_process(Pid::from_child(&child), signal).unwrap();
    }
    finish(child).printed();
    assert!(trial.folder.read("out.csv").ends_with("\n200000\n"));
}

#[test]
fn the_statement_s_timeout_stops_a_call() {
    let query = "Set timeout = 300ms; Select suspect(n) from 'in.csv'";
    let trial = Trial { query, ..Trial::with_code("call", FOREVER) }.set("udf_timeout=1h");
    trial.ends(trial.start(), 1, &["timeout of 300ms"]);
}
