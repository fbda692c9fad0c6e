use super::{
    Function, Trial,
    component::{carrying, carrying_instances},
};

const SMALL: &str = "udf_memory=8MiB";
const TOO_MUCH: &[&str] = &["needs more memory than its limit of 8.0 MiB", "raise `udf_memory`"];

#[test]
fn growth_is_stopped() {
    Trial::with_code("call", "(loop (drop (memory.grow (i32.const 1))) (br 0))").set(SMALL).fails(TOO_MUCH);
    let table = Function::new().with("items", "(table $table 1 funcref)");
    let grow = "(loop (drop (table.grow $table (ref.null func) (i32.const 10000))) (br 0))";
    Trial::of(table.with("call", grow)).set(SMALL).fails(TOO_MUCH);
}

#[test]
fn growth_that_fails_takes_nothing() {
    let function =
        Function::new().with("maximum", "32").with("call", &"(drop (memory.grow (i32.const 16)))".repeat(20));
    assert_eq!(Trial::of(function).set(SMALL).succeeds(), "x\n1\n");
}

#[test]
fn memories_count_together() {
    let with_4_mib = |count| Trial::of_file(carrying_instances(count, "(memory 64)")).set(SMALL);
    assert_eq!(with_4_mib(1).succeeds(), "x\n1\n");
    with_4_mib(2).is_unfit(TOO_MUCH);
}

#[test]
fn a_huge_initial_memory_or_table_is_refused() {
    for module in ["(memory 65536)", "(table 10000000 funcref)"] {
        Trial::of_file(carrying_instances(1, module)).set(SMALL).is_unfit(TOO_MUCH);
    }
}

#[test]
fn small_things_are_limited_in_number() {
    for (count, module, limit) in [
        (8, "(memory 0)", "more memories than its limit of 8"),
        (2, &"(table 0 funcref)".repeat(51), "more tables than its limit of 100"),
        (101, "", "more module instances than its limit of 100"),
    ] {
        Trial::of_file(carrying_instances(count, module)).is_unfit(&[limit]);
    }
}

#[test]
fn leaked_handles_are_limited() {
    let leak = r#"
        (type $thing (resource (rep i32)))
        (core func $new (canon resource.new $thing))
        (core module $leak
          (import "" "new" (func $new (param i32) (result i32)))
          (func $start (loop (drop (call $new (i32.const 0))) (br 0)))
          (start $start))
        (core instance (instantiate $leak (with "" (instance (export "new" (func $new))))))"#;
    Trial::of_file(carrying(leak)).is_unfit(&["more handles than its limit of 10000"]);
}

#[test]
fn deep_recursion_is_stopped_with_any_stack() {
    let recursing =
        |place| Function::new().with("items", "(func $deeper (call $deeper))").with(place, "(call $deeper)");
    for (setting, size) in [("udf_stack=64KiB", "64.0 KiB"), ("udf_stack=32MiB", "32.0 MiB")] {
        let phrases = ["needs a deeper stack", size, "raise `udf_stack`"];
        Trial::of(recursing("call")).set(setting).fails(&phrases);
        Trial::of(recursing("start")).set(setting).is_unfit(&phrases);
    }
}
