//! Two scalar functions.

/// What a flow costs: uploads are dear and downloads cheap.
#[weir_udf::scalar]
fn charge(up: i64, down: i64) -> i64 {
    up * 3 + down / 7
}

/// A host's name after its first dot, or all of it.
#[weir_udf::scalar]
fn site(host: &str) -> &str {
    host.bytes().position(|byte| byte == b'.').map_or(host, |dot| &host[dot + 1..])
}

#[test]
fn a_charge_drops_part_of_a_unit() {
    assert_eq!(charge(1, 15), 5);
}

#[test]
fn a_name_without_a_dot_is_its_own_site() {
    assert_eq!([site("www.a.example"), site("localhost")], ["a.example", "localhost"]);
}
