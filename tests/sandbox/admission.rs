use super::{
    Function, Trial,
    component::{carrying, carrying_instances, component},
};

#[test]
fn a_giant_function_is_refused() {
    let giant = format!("(func $giant {})", "i32.const 0 drop ".repeat(250_001));
    Trial::of_file(carrying_instances(1, &giant)).is_unfit(&["`giant` has more than 500000 instructions"]);
}

#[test]
fn too_many_modules_are_refused() {
    Trial::of_file(carrying(&"(core module)".repeat(64))).is_unfit(&["more than 64 modules"]);
}

#[test]
fn a_file_that_is_no_component_is_told_what_it_is() {
    let sound = Function::new().build();
    for (file, cause) in [
        (&sound[..sound.len() / 2], "cut short"),
        (b"", "not a WebAssembly component"),
        (b"(component)", "WebAssembly text"),
        (&Function::new().core_module(), "a core module"),
        (&vec![0; (64 << 20) + 1], "larger than 64 MiB"),
    ] {
        Trial::of_file(file).is_unfit(&[cause]);
    }
}

#[test]
fn forbidden_features_are_refused() {
    for module in [
        "(memory 1 1 shared)",
        "(memory i64 1)",
        "(memory 1) (memory 1)",
        "(type (struct))",
        "(table 1 externref)",
        "(tag)",
        "(func (param v128) (drop (i32x4.relaxed_trunc_f32x4_s (local.get 0))))",
    ] {
        Trial::of_file(carrying_instances(1, module)).is_unfit(&["a forbidden feature"]);
    }
}

#[test]
fn a_string_may_pass_between_the_components_within_one() {
    let memory = r#"(core module $m (memory (export "m") 1) (func (export "take") (param i32 i32))
            (func (export "realloc") (param i32 i32 i32 i32) (result i32) (i32.const 0)))
        (core instance $i (instantiate $m))"#;
    let items = format!(
        r#"(component $callee {memory}
             (func (export "take") (param "text" string)
               (canon lift (core func $i "take") (memory (core memory $i "m")) (realloc (core func $i "realloc")))))
           (component $caller (import "take" (func $take (param "text" string))) {memory}
             (core func $lowered (canon lower (func $take) (memory (core memory $i "m"))))
             (core module $user (import "" "take" (func (param i32 i32))))
             (core instance (instantiate $user (with "" (instance (export "take" (func $lowered)))))))
           (instance $made (instantiate $callee))
           (instance (instantiate $caller (with "take" (func $made "take"))))"#
    );
    assert_eq!(Trial::of_file(carrying(&items)).succeeds(), "x\n1\n");
}

#[test]
fn a_function_cannot_sleep_on_an_atomic() {
    let wait = "(memory 1) (func (drop (memory.atomic.wait32 (i32.const 0) (i32.const 0) (i64.const -1))))";
    Trial::of_file(carrying_instances(1, wait)).is_unfit(&["a forbidden feature", "threads"]);
}

#[test]
fn imports_that_have_no_stand_in_are_refused() {
    for name in ["wasi:http/outgoing-handler@0.2.0", "wasi:random/random@0.3.0", "wasi:filesystem/types", "env"] {
        let importer = component(&format!("(import \"{name}\" (instance (export \"get\" (func))))"));
        Trial::of_file(importer).is_unfit(&[&format!("it imports `{name}`")]);
    }
}

#[test]
fn another_interface_is_refused() {
    for (items, cause) in [
        (r#"(import "weir:udf/host@2.0.0" (instance))"#, "version 2.0.0 of the interface"),
        (r#"(instance) (export "weir:udf/functions@2.0.0" (instance 0))"#, "version 2.0.0 of the interface"),
        (r#"(instance) (export "weir:udf/functions@1.0.0" (instance 0))"#, "does not fit weir's interface"),
        ("", "does not export `weir:udf/functions@1.0.0`"),
    ] {
        Trial::of_file(component(items)).is_unfit(&[cause]);
    }
}
