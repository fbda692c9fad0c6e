//! Random JSON of random types, read and written beside `serde_json`.

use super::{canonical, chance::Chance, lines_of, tiny_splits};
use crate::support::Folder;
use serde_json::{Map, Value, json};
use weir_spec::Type;

pub fn random_type(chance: &mut Chance, depth: usize) -> Type {
    match chance.below(if depth < 3 { 9 } else { 5 }) {
        5 | 6 => Type::Array(Box::new(random_type(chance, depth + 1))),
        7 => Type::Map(Box::new([Type::String, random_type(chance, depth + 1)])),
        8 => random_struct(chance, depth + 1),
        plain => [Type::Bool, Type::Long, Type::Double, Type::String, Type::Json][plain].clone(),
    }
}

pub fn random_struct(chance: &mut Chance, depth: usize) -> Type {
    let names = ["id", "a key that is longer than thirty-two bytes", "流量", "x.y", "q\"", "n"];
    Type::Struct(
        names[..=chance.below(names.len())].iter().map(|name| (name.to_string(), random_type(chance, depth))).collect(),
    )
}

/// Keys may be absent, and come in any order.
pub fn random_value(chance: &mut Chance, ty: &Type) -> Value {
    let count = chance.below(4);
    let inner = |chance: &mut Chance, ty| if chance.one_in(6) { Value::Null } else { random_value(chance, ty) };
    match ty {
        Type::Bool => json!(chance.one_in(2)),
        Type::Long => json!(chance.bits() as i64),
        Type::Double => json!(chance.double()),
        Type::Json => {
            let ty = random_type(chance, 2);
            random_value(chance, &ty)
        }
        Type::Array(item) => (0..count).map(|_| inner(chance, item)).collect(),
        Type::Map(entry) => (0..count).map(|_| (chance.text(), inner(chance, &entry[1]))).collect(),
        Type::Struct(fields) => {
            let mut members: Vec<_> = fields.iter().map(|(name, ty)| (name.clone(), inner(chance, ty))).collect();
            members.rotate_left(usize::from(chance.one_in(4)));
            members.into_iter().filter(|(_, value)| !value.is_null() || chance.one_in(2)).collect()
        }
        _ => json!(chance.text()),
    }
}

/// A struct's absent keys are NULL.
fn filled(value: &Value, ty: &Type) -> Value {
    match (value, ty) {
        (Value::Array(items), Type::Array(item)) => items.iter().map(|value| filled(value, item)).collect(),
        (Value::Object(members), Type::Map(entry)) => {
            members.iter().map(|(key, value)| (key.clone(), filled(value, &entry[1]))).collect()
        }
        (Value::Object(_), Type::Struct(fields)) => {
            fields.iter().map(|(name, ty)| (name.clone(), filled(&value[name], ty))).collect()
        }
        _ => canonical(value.clone()),
    }
}

fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        Value::Object(members) => {
            let present = members.iter().filter(|(_, value)| !value.is_null());
            Value::Object(present.map(|(key, value)| (key.clone(), without_nulls(value))).collect::<Map<_, _>>())
        }
        plain => canonical(plain.clone()),
    }
}

/// As lines, as indented objects, or as one array; perhaps with every character that is not ASCII escaped.
pub fn written(chance: &mut Chance, records: &[Value]) -> String {
    let text: String = match chance.below(5) {
        0 => format!("{}", json!(records)),
        1 => format!("{:#}\n", json!(records)),
        2 => records.iter().map(|record| format!("{record:#}\n")).collect(),
        3 => records.iter().map(|record| format!("{record}\r\n\r\n")).collect(),
        _ => records.iter().map(|record| format!("{record}\n")).collect(),
    };
    let escaped = |unit: u16| if unit < 128 { char::from(unit as u8).to_string() } else { format!("\\u{unit:04x}") };
    if chance.one_in(3) { text.encode_utf16().map(escaped).collect() } else { text }
}

#[test]
fn random_records_are_read_and_written_as_serde_json_does() {
    for seed in 0..40 {
        let chance = &mut Chance(seed);
        let ty = random_struct(chance, 0);
        let Type::Struct(fields) = &ty else { unreachable!() };
        let records: Vec<_> = (0..25).map(|_| random_value(chance, &ty)).collect();
        let declare = |(at, (name, ty)): (usize, &(String, Type))| format!("AddColumn {at}, `{name}`, '', {ty}\n");
        let layout: String = fields.iter().enumerate().map(declare).collect();
        let folder = Folder::new().with("in.json", written(chance, &records));
        let script = format!("{layout}Input 'in.json'\nSelect * tofile 'out.jsonl'\nSelect * tofile 'out.json'");
        let outcome = folder.run_with(&script, &tiny_splits());
        assert_eq!(outcome.status, Some(0), "seed {seed}: {}", outcome.stderr);

        let wanted: Vec<_> = records.iter().map(|record| filled(record, &ty)).collect();
        assert_eq!(lines_of(&folder, "out.jsonl"), wanted, "seed {seed}");
        assert_eq!(canonical(serde_json::from_str(&folder.read("out.json")).unwrap()), json!(wanted), "seed {seed}");
    }
}

#[test]
fn inferred_types_lose_nothing() {
    for seed in 0..40 {
        let chance = &mut Chance(seed);
        // A `json` column would mix numbers and strings, which read as text.
        let ty =
            random_struct(chance, 0).with_leaves(&|leaf| if *leaf == Type::Json { Type::Long } else { leaf.clone() });
        let records: Vec<_> = (0..25).map(|_| random_value(chance, &ty)).collect();
        let folder = Folder::new().with("in.json", written(chance, &records));
        let outcome = folder.run_with("Select * from 'in.json' tofile 'out.jsonl'", &tiny_splits());
        assert_eq!(outcome.status, Some(0), "seed {seed}: {}", outcome.stderr);
        let got: Vec<_> = lines_of(&folder, "out.jsonl").iter().map(without_nulls).collect();
        assert_eq!(got, records.iter().map(without_nulls).collect::<Vec<_>>(), "seed {seed}");
    }
}
