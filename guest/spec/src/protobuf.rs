//! Protobuf schemas, as far as reading and writing need them, and the QL types that they map to.

use crate::{Type, Value};
use serde::{Deserialize, Serialize};
use std::fmt;

/// What tells one record from the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Framing {
    #[default]
    Le32,
    Be32,
    Varint,
    /// The file is one record.
    Single,
}

impl Framing {
    pub const ALL: [Framing; 4] = [Framing::Le32, Framing::Be32, Framing::Varint, Framing::Single];

    pub fn parse(name: &str) -> Option<Framing> {
        Framing::ALL.into_iter().find(|framing| framing.to_string().eq_ignore_ascii_case(name))
    }
}

impl fmt::Display for Framing {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// The record's message, then all that it can hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Messages(pub Vec<Message>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub name: String,
    /// As they are declared.
    pub fields: Vec<MessageField>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MessageField {
    pub name: String,
    pub number: u32,
    pub kind: Kind,
    pub label: Label,
    /// What it reads as when absent.
    pub default: Value,
    /// Fields that share this exclude each other.
    pub oneof: Option<u32>,
    #[serde(skip)]
    pub comment: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    Optional,
    Required,
    /// Zero is not written, and cannot be told from absence.
    Implicit,
    Repeated {
        packed: bool,
    },
    /// Repeated messages of a key and a value.
    Map,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Bool,
    Integer {
        bits: u8,
        signed: bool,
        coding: Coding,
    },
    Enum(Vec<(i32, String)>),
    Float,
    Double,
    String,
    Bytes,
    /// These give a place among the messages.
    Timestamp(usize),
    Message(usize),
    Group(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Coding {
    Varint,
    Zigzag,
    Fixed,
}

impl Kind {
    /// The message that its values are structs of.
    pub fn message(&self) -> Option<usize> {
        if let Kind::Message(message) | Kind::Group(message) = *self { Some(message) } else { None }
    }

    /// The type of one value. That of a message is `json` until it is spelled out.
    pub fn ty(&self) -> Type {
        match *self {
            Kind::Bool => Type::Bool,
            Kind::Integer { bits: 32, signed: true, .. } | Kind::Enum(_) => Type::Int,
            Kind::Integer { bits: 64, signed: false, .. } => Type::Decimal { precision: 20, scale: 0 },
            Kind::Integer { .. } => Type::Long,
            Kind::Float | Kind::Double => Type::Double,
            Kind::String => Type::String,
            Kind::Bytes => Type::Binary,
            Kind::Timestamp(_) => Type::Timestamp,
            Kind::Message(_) | Kind::Group(_) => Type::Json,
        }
    }
}

impl Message {
    /// The field of just this name, or else one in another case.
    pub fn field(&self, name: &str) -> Option<&MessageField> {
        let alike = || self.fields.iter().find(|field| field.name.eq_ignore_ascii_case(name));
        self.fields.iter().find(|field| field.name == name).or_else(alike)
    }
}

impl Messages {
    /// The record's type. A message is `json` where it recurs, and below the depth that keeps the type a workable size.
    pub fn record_type(&self) -> Type {
        self.deep_type(0)
    }

    /// The same for a field that is a map.
    pub fn map_type(&self, map: &MessageField) -> Type {
        let part = |field: &MessageField| field.kind.message().map_or(field.kind.ty(), |inner| self.deep_type(inner));
        Type::Map(Box::new([0, 1].map(|at| part(&self.entry(map)[at]))))
    }

    fn deep_type(&self, message: usize) -> Type {
        const MOST_FIELDS: usize = 20_000;
        let within = |depth| self.struct_type(message, depth, &mut Vec::new(), &mut { MOST_FIELDS });
        (1..=24).rev().find_map(within).unwrap_or_else(|| self.shallow_type(message))
    }

    /// A message as a struct, in which other messages are `json`.
    pub fn shallow_type(&self, message: usize) -> Type {
        self.struct_type(message, 0, &mut Vec::new(), &mut { usize::MAX }).expect("there is room for any number")
    }

    fn struct_type(&self, message: usize, depth: usize, around: &mut Vec<usize>, room: &mut usize) -> Option<Type> {
        *room = room.checked_sub(self.0[message].fields.len())?;
        around.push(message);
        let mut one = |kind: &Kind| match kind.message() {
            Some(inner) if depth > 0 && !around.contains(&inner) => self.struct_type(inner, depth - 1, around, room),
            _ => Some(kind.ty()),
        };
        let field = |field: &MessageField| {
            let ty = match field.label {
                Label::Repeated { .. } => Type::Array(Box::new(one(&field.kind)?)),
                Label::Map => Type::Map(Box::new([one(&self.entry(field)[0].kind)?, one(&self.entry(field)[1].kind)?])),
                _ => one(&field.kind)?,
            };
            Some((field.name.clone(), ty))
        };
        let fields = self.0[message].fields.iter().map(field).collect::<Option<_>>()?;
        around.pop();
        Some(Type::Struct(fields))
    }

    /// The key and the value of a map.
    pub fn entry(&self, map: &MessageField) -> &[MessageField] {
        &self.0[map.kind.message().expect("a map's entries are messages")].fields
    }

    /// The kind of a field's items, or of a map's values.
    pub fn item_kind<'a>(&'a self, field: &'a MessageField) -> &'a Kind {
        if field.label == Label::Map { &self.entry(field)[1].kind } else { &field.kind }
    }
}
