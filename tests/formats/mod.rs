//! Protobuf and JSON against independent implementations, and against damage.

mod chance;
mod damage;
mod json;
mod protobuf;
mod protobuf_errors;
mod random_proto;

use crate::support::Folder;
use serde_json::Value;

/// Settings under which every split begins in the middle of some record.
fn tiny_splits() -> [String; 1] {
    ["split_size=300".into()]
}

fn lines_of(folder: &Folder, name: &str) -> Vec<Value> {
    folder.read(name).lines().map(|line| canonical(serde_json::from_str(line).unwrap())).collect()
}

/// With one spelling for each fraction.
fn canonical(value: Value) -> Value {
    match value {
        Value::Number(number) if number.is_f64() => number.as_f64().into(),
        Value::Array(items) => items.into_iter().map(canonical).collect(),
        Value::Object(members) => members.into_iter().map(|(key, value)| (key, canonical(value))).collect(),
        plain => plain,
    }
}
