//! Random records of random schemas, read and written beside `prost-reflect`.

use super::{
    canonical,
    chance::Chance,
    lines_of,
    random_proto::{encoded_records, framed, schema},
    tiny_splits,
};
use prost_reflect::{DynamicMessage, MapKey, MessageDescriptor, ReflectMessage, Value};
use serde_json::{Value as Json, json};

/// A record as the manual says that it reads.
fn expected(record: &DynamicMessage) -> Json {
    let descriptor = record.descriptor();
    if descriptor.name() == "Timestamp" {
        let (seconds, nanos) = (
            record.get_field_by_number(1).unwrap().as_i64().unwrap(),
            record.get_field_by_number(2).unwrap().as_i32().unwrap(),
        );
        let (day, time) = (seconds.div_euclid(86_400), seconds.rem_euclid(86_400));
        let date = if day < 0 { format!("1969-12-{:02}", 32 + day) } else { format!("1970-01-{:02}", 1 + day) };
        let fraction = if nanos == 0 { String::new() } else { format!(".{:06}", nanos / 1000) };
        return json!(format!("{date} {:02}:{:02}:{:02}{fraction}", time / 3600, time / 60 % 60, time % 60));
    }
    let member = |field: prost_reflect::FieldDescriptor| {
        let is_null = field.supports_presence()
            && !record.has_field(&field)
            && field.field_descriptor_proto().default_value.is_none();
        (field.name().to_owned(), if is_null { Json::Null } else { plain(&record.get_field(&field)) })
    };
    descriptor.fields().map(member).collect()
}

fn plain(value: &Value) -> Json {
    match value {
        Value::Bool(value) => json!(value),
        Value::I32(value) | Value::EnumNumber(value) => json!(value),
        Value::I64(value) => json!(value),
        Value::U32(value) => json!(value),
        Value::U64(value) => json!(value),
        Value::F32(value) => json!(value.to_string().parse::<f64>().unwrap()),
        Value::F64(value) => json!(value),
        Value::String(text) => json!(text),
        Value::Bytes(bytes) => json!(bytes.iter().map(|byte| format!("{byte:02X}")).collect::<String>()),
        Value::Message(record) => expected(record),
        Value::List(items) => items.iter().map(plain).collect(),
        Value::Map(entries) => {
            let key = |key: &MapKey| key.as_str().map_or_else(|| plain(&key.clone().into()).to_string(), String::from);
            entries.iter().map(|(name, value)| (key(name), plain(value))).collect()
        }
    }
}

fn decoded(descriptor: &MessageDescriptor, bytes: &[u8]) -> Json {
    canonical(expected(&DynamicMessage::decode(descriptor.clone(), bytes).unwrap()))
}

#[test]
fn random_records_are_read_and_written_as_prost_reflect_does() {
    for seed in 0..40 {
        let chance = &mut Chance(seed);
        let ((folder, descriptor), framing) = (schema(chance), chance.pick(&["le32", "be32", "varint"]));
        let records = encoded_records(chance, &descriptor, 25);
        let folder = folder.with("in.pb", framed(framing, &records));
        let script = format!(
            "Input \"in.pb\" with (proto = 'in.proto', message = 'M0', framing = '{framing}')
             Select * tofile 'all.jsonl'
             Select * where _offset % 3 = 0 tofile 'some.jsonl'
             Select _offset % 3 = 0 as kept tofile 'kept.jsonl'
             Select * tofile 'out.pb' with (proto = 'in.proto', message = 'M0', framing = 'varint')"
        );
        let context = format!("seed {seed}:\n{}", folder.read("in.proto"));
        let outcome = folder.run_with(&script, &tiny_splits());
        assert_eq!(outcome.status, Some(0), "{context}{}", outcome.stderr);

        let wanted: Vec<_> = records.iter().map(|bytes| decoded(&descriptor, bytes)).collect();
        assert_eq!(lines_of(&folder, "all.jsonl").len(), wanted.len(), "{context}");
        lines_of(&folder, "all.jsonl")
            .iter()
            .zip(&wanted)
            .for_each(|(got, wanted)| assert_eq!(got, wanted, "{context}"));
        let kept = wanted.iter().zip(lines_of(&folder, "kept.jsonl")).filter(|(_, row)| row["kept"] == true);
        assert!(lines_of(&folder, "some.jsonl").iter().eq(kept.map(|(row, _)| row)), "{context}");

        let mut written = &folder.files()["out.pb"][..];
        for wanted in &wanted {
            let len = prost::decode_length_delimiter(&mut written).unwrap();
            assert_eq!(&decoded(&descriptor, written.split_off(..len).unwrap()), wanted, "{context}");
        }
        assert!(written.is_empty(), "{context}");
    }
}
