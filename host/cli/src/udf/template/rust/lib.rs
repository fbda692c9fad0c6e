/// A greeting for someone.
#[weir_udf::scalar]
fn greet(name: &str) -> String {
    format!("Hello {name}")
}

#[test]
fn a_greeting_has_the_name_in_it() {
    assert_eq!(greet("Ada"), "Hello Ada");
}
