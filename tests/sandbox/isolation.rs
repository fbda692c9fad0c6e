use super::{FOREVER, Function, LOAD, Trial};

#[test]
fn no_state_is_left_for_another_statement() {
    let give_calls = "(i64.store (i32.load offset=8 (local.get $buffers)) (i64.extend_i32_u (global.get $calls)))";
    let Trial { folder, query, .. } = Trial::with_code("call", give_calls);
    let script = format!("{LOAD}; {query} tofile 'a.csv'; {query} tofile 'b.csv'; Select 1; {query} tofile 'c.csv'");
    folder.run_with(&script, &["threads=1".into()]).printed();
    assert_eq!(["a.csv", "b.csv", "c.csv"].map(|name| folder.read(name)), ["x\n1\n"; 3]);
}

#[test]
fn the_shell_answers_after_a_function_is_stopped() {
    let recursing = Function::new().with("items", "(func $deeper (call $deeper))").with("call", "(call $deeper)");
    for (function, setting) in [(Function::new().with("call", FOREVER), "udf_timeout"), (recursing, "udf_stack")] {
        let Trial { folder, query, .. } = Trial::of(function);
        let input = format!("{LOAD};\nSet udf_timeout = 200ms;\n{query} tofile 'out.csv';\nSelect 6 * 7 as answer;\n");
        let outcome = folder.weir_fed(&["shell"], input);
        assert!(outcome.stderr.contains(&format!("raise `{setting}`")), "{}", outcome.stderr);
        assert!(outcome.stdout.contains("42"), "{}", outcome.stdout);
        assert_eq!(folder.read("out.csv"), "older");
    }
}
