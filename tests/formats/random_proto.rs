//! Random schemas and records, made with `protox` and `prost-reflect`.

use super::chance::Chance;
use crate::support::Folder;
use prost::Message;
use prost_reflect::{Cardinality, DescriptorPool, DynamicMessage, FieldDescriptor, Kind, MessageDescriptor, Value};

const KEYS: [&str; 12] = [
    "string", "bool", "int32", "int64", "uint32", "uint64", "sint32", "sint64", "fixed32", "fixed64", "sfixed32",
    "sfixed64",
];
const OTHERS: [&str; 5] = ["float", "double", "bytes", "Tier", "google.protobuf.Timestamp"];
const MESSAGES: usize = 3;

/// Messages `M0` to `M2`, which may hold each other.
fn source(chance: &mut Chance) -> String {
    let is_proto3 = chance.one_in(2);
    let mut text = format!("syntax = \"proto{}\";\n", if is_proto3 { 3 } else { 2 });
    text += "import \"google/protobuf/timestamp.proto\";\nenum Tier { FREE = 0; GOLD = 5; DEBT = -3; }\n";
    for message in 0..MESSAGES {
        text += &format!("message M{message} {{\n");
        let (count, oneof) = (2 + chance.below(7), chance.below(6));
        for at in 0..count {
            let inner = format!("M{}", chance.below(MESSAGES));
            let ty = if chance.one_in(4) { &inner } else { chance.pick(&[&KEYS[..], &OTHERS].concat()) };
            let number = (count - at) + chance.pick(&[0, 0, 0, 20, 5000, 500_000_000]);
            let is_packable = !["string", "bytes", &inner, OTHERS[4]].contains(&ty);
            text += &match chance.below(8) {
                _ if at == oneof && at + 1 < count => format!("oneof choice {{ {ty} f{at} = {number};\n"),
                _ if at == oneof + 1 => format!("{ty} f{at} = {number}; }}\n"),
                0 => format!("map<{}, {ty}> f{at} = {number};\n", chance.pick(&KEYS)),
                1 | 2 if is_packable => format!("repeated {ty} f{at} = {number} [packed = {}];\n", chance.one_in(2)),
                1 | 2 => format!("repeated {ty} f{at} = {number};\n"),
                3 if !is_proto3 && KEYS[2..].contains(&ty) => {
                    format!("optional {ty} f{at} = {number} [default = 7];\n")
                }
                4 if !is_proto3 => format!("optional group G{at} = {number} {{ optional sint32 inside = 1; }}\n"),
                5.. if is_proto3 => format!("{ty} f{at} = {number};\n"),
                _ => format!("optional {ty} f{at} = {number};\n"),
            };
        }
        text += "}\n";
    }
    text
}

/// A folder that holds a schema as `in.proto`, and its message `M0`.
pub fn schema(chance: &mut Chance) -> (Folder, MessageDescriptor) {
    let folder = Folder::new().with("in.proto", source(chance));
    let pool =
        DescriptorPool::from_file_descriptor_set(protox::compile(["in.proto"], [folder.path()]).unwrap()).unwrap();
    (folder, pool.get_message_by_name("M0").unwrap())
}

pub fn record(chance: &mut Chance, descriptor: &MessageDescriptor, depth: usize) -> DynamicMessage {
    let mut record = DynamicMessage::new(descriptor.clone());
    if descriptor.name() == "Timestamp" {
        record.set_field_by_number(1, Value::I64(chance.below(60 * 86_400) as i64 - 30 * 86_400));
        record.set_field_by_number(2, Value::I32(chance.below(2) as i32 * chance.below(1_000_000) as i32 * 1000));
        return record;
    }
    for field in descriptor.fields() {
        if !chance.one_in(4) && (depth < 3 || field.kind().as_message().is_none()) {
            record.set_field(&field, value(chance, &field, depth + 1));
        }
    }
    record
}

fn value(chance: &mut Chance, field: &FieldDescriptor, depth: usize) -> Value {
    let count = chance.below(4);
    match field.kind() {
        Kind::Message(entry) if field.is_map() => {
            let (key, value) = (entry.map_entry_key_field().kind(), entry.map_entry_value_field().kind());
            let entry = |_| (one(chance, &key, depth).into_map_key().unwrap(), one(chance, &value, depth));
            Value::Map((0..count).map(entry).collect())
        }
        kind if field.cardinality() == Cardinality::Repeated => {
            Value::List((0..count).map(|_| one(chance, &kind, depth)).collect())
        }
        kind => one(chance, &kind, depth),
    }
}

fn one(chance: &mut Chance, kind: &Kind, depth: usize) -> Value {
    match kind {
        Kind::Bool => Value::Bool(chance.one_in(2)),
        Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => Value::I32(chance.bits() as i32),
        Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => Value::I64(chance.bits() as i64),
        Kind::Uint32 | Kind::Fixed32 => Value::U32(chance.bits() as u32),
        Kind::Uint64 | Kind::Fixed64 => Value::U64(chance.bits()),
        Kind::Float => Value::F32((chance.double() as f32).clamp(f32::MIN, f32::MAX) + 0.0),
        Kind::Double => Value::F64(chance.double()),
        Kind::String => Value::String(chance.text()),
        Kind::Bytes => Value::Bytes(chance.bits().to_le_bytes()[..chance.below(9)].to_vec().into()),
        Kind::Enum(_) => Value::EnumNumber(chance.pick(&[0, 5, -3, 42])),
        Kind::Message(descriptor) => Value::Message(record(chance, descriptor, depth)),
    }
}

pub fn framed(framing: &str, records: &[Vec<u8>]) -> Vec<u8> {
    let frame = |record: &Vec<u8>| {
        let mut length = Vec::new();
        match framing {
            "le32" => length.extend((record.len() as u32).to_le_bytes()),
            "be32" => length.extend((record.len() as u32).to_be_bytes()),
            _ => prost::encode_length_delimiter(record.len(), &mut length).unwrap(),
        }
        [length, record.clone()].concat()
    };
    records.iter().flat_map(frame).collect()
}

/// Some are two messages end to end, which merge.
pub fn encoded_records(chance: &mut Chance, descriptor: &MessageDescriptor, count: usize) -> Vec<Vec<u8>> {
    (0..count)
        .map(|_| (0..=chance.below(2)).flat_map(|_| record(chance, descriptor, 0).encode_to_vec()).collect())
        .collect()
}
