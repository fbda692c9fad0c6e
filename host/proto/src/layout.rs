//! Descriptors to the plain layouts that a job carries.

use prost_reflect::{self as reflect, Cardinality, FieldDescriptor, MessageDescriptor};
use std::collections::HashMap;
use weir_spec::{Coding, Kind, Label, Message, MessageField, Messages, Value};

/// The message, and all that it can hold.
pub fn messages(root: &MessageDescriptor) -> Messages {
    let (mut known, mut messages) = (vec![root.clone()], Vec::new());
    let mut places = HashMap::from([(root.full_name().to_owned(), 0)]);
    while let Some(next) = known.get(messages.len()).cloned() {
        let mut place = |message: MessageDescriptor| {
            *places.entry(message.full_name().into()).or_insert_with(|| {
                known.push(message);
                known.len() - 1
            })
        };
        let mut declared: Vec<_> = next.fields().collect();
        declared.sort_by_key(|field| field.path().to_vec());
        let mut fields: Vec<_> = declared.iter().map(|descriptor| field(descriptor, &mut place)).collect();
        if messages.is_empty() {
            fields.iter_mut().zip(&declared).for_each(|(field, descriptor)| field.comment = comment(descriptor));
        }
        messages.push(Message { name: next.full_name().into(), fields });
    }
    Messages(messages)
}

fn field(field: &FieldDescriptor, place: &mut impl FnMut(MessageDescriptor) -> usize) -> MessageField {
    let (kind, oneof) = (kind(field, place), field.containing_oneof().filter(|oneof| !oneof.is_synthetic()));
    let is_entry = field.parent_message().is_map_entry();
    let label = match field.cardinality() {
        _ if field.is_map() => Label::Map,
        Cardinality::Repeated => Label::Repeated { packed: field.is_packed() },
        Cardinality::Required => Label::Required,
        _ if field.supports_presence() && !is_entry => Label::Optional,
        _ => Label::Implicit,
    };
    let has_default = field.field_descriptor_proto().default_value.is_some() && oneof.is_none();
    MessageField {
        name: field.name().into(),
        number: field.number(),
        default: if has_default { value(field.default_value()) } else { Value::Null },
        oneof: oneof.and_then(|_| field.field_descriptor_proto().oneof_index).map(|index| index as u32),
        comment: String::new(),
        kind,
        label,
    }
}

fn kind(field: &FieldDescriptor, place: &mut impl FnMut(MessageDescriptor) -> usize) -> Kind {
    let integer = |bits, signed, coding| Kind::Integer { bits, signed, coding };
    match field.kind() {
        reflect::Kind::Bool => Kind::Bool,
        reflect::Kind::Int32 => integer(32, true, Coding::Varint),
        reflect::Kind::Int64 => integer(64, true, Coding::Varint),
        reflect::Kind::Uint32 => integer(32, false, Coding::Varint),
        reflect::Kind::Uint64 => integer(64, false, Coding::Varint),
        reflect::Kind::Sint32 => integer(32, true, Coding::Zigzag),
        reflect::Kind::Sint64 => integer(64, true, Coding::Zigzag),
        reflect::Kind::Sfixed32 => integer(32, true, Coding::Fixed),
        reflect::Kind::Sfixed64 => integer(64, true, Coding::Fixed),
        reflect::Kind::Fixed32 => integer(32, false, Coding::Fixed),
        reflect::Kind::Fixed64 => integer(64, false, Coding::Fixed),
        reflect::Kind::Float => Kind::Float,
        reflect::Kind::Double => Kind::Double,
        reflect::Kind::String => Kind::String,
        reflect::Kind::Bytes => Kind::Bytes,
        reflect::Kind::Enum(values) => {
            Kind::Enum(values.values().map(|value| (value.number(), value.name().into())).collect())
        }
        reflect::Kind::Message(message) if field.is_group() => Kind::Group(place(message)),
        reflect::Kind::Message(message) if is_timestamp(&message) => Kind::Timestamp(place(message)),
        reflect::Kind::Message(message) => Kind::Message(place(message)),
    }
}

/// A file of the user's may give that name to anything.
fn is_timestamp(message: &MessageDescriptor) -> bool {
    let fields = message.fields().map(|field| {
        (field.kind(), field.supports_presence() || field.is_list(), field.path()[field.path().len() - 1])
    });
    message.full_name() == "google.protobuf.Timestamp"
        && fields.eq([(reflect::Kind::Int64, false, 0), (reflect::Kind::Int32, false, 1)])
}

fn value(value: reflect::Value) -> Value {
    match value {
        reflect::Value::Bool(value) => Value::Bool(value),
        reflect::Value::I32(value) | reflect::Value::EnumNumber(value) => Value::Int(value.into()),
        reflect::Value::U32(value) => Value::Int(value.into()),
        reflect::Value::I64(value) => Value::Int(value),
        reflect::Value::U64(value) => Value::Wide(value.into()),
        reflect::Value::F32(value) => Value::Float(value.to_string().parse().unwrap_or(f64::from(value)).to_bits()),
        reflect::Value::F64(value) => Value::Float(value.to_bits()),
        reflect::Value::String(value) => Value::Text(value),
        reflect::Value::Bytes(value) => Value::Bytes(value.into()),
        _ => Value::Null,
    }
}

/// The comments above and after a field, on one line.
fn comment(field: &FieldDescriptor) -> String {
    let file = field.parent_file();
    let mut places = file.file_descriptor_proto().source_code_info.iter().flat_map(|info| &info.location);
    let place = places.find(|place| place.path == field.path());
    let comments = place.into_iter().flat_map(|place| [place.leading_comments(), place.trailing_comments()]);
    comments.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}
