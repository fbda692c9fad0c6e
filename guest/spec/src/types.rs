//! QL's types and how they combine.

use crate::fold_case;
use serde::{Deserialize, Serialize};
use std::fmt;

/// The most digits that a decimal holds.
pub const MAX_PRECISION: u8 = 38;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    /// The type of `null`, and of a column in which no value has been seen. It fits wherever any type does.
    Null,
    Bool,
    Int,
    Long,
    Double,
    Decimal {
        precision: u8,
        scale: u8,
    },
    String,
    /// Days since 1970-01-01.
    Date,
    /// Microseconds since 1970-01-01 00:00:00 UTC.
    Timestamp,
    /// An IPv4 or IPv6 address, as a 128-bit number that sorts as addresses do.
    Ip,
    Binary,
    /// Any JSON value, held as compact text.
    Json,
    Array(Box<Type>),
    /// The key's type and the value's.
    Map(Box<[Type; 2]>),
    Struct(Vec<(String, Type)>),
}

impl Type {
    /// A decimal of up to 38 digits, `scale` of them after the point.
    pub const fn wide(scale: u8) -> Type {
        Type::Decimal { precision: MAX_PRECISION, scale }
    }

    /// A struct whose fields are known by their places.
    pub fn tuple(fields: impl IntoIterator<Item = Type>) -> Type {
        Type::Struct(fields.into_iter().enumerate().map(|(at, ty)| (at.to_string(), ty)).collect())
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Type::Int | Type::Long)
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Type::Int | Type::Long | Type::Double | Type::Decimal { .. })
    }

    pub fn is_time(&self) -> bool {
        matches!(self, Type::Date | Type::Timestamp)
    }

    pub fn is_nested(&self) -> bool {
        matches!(self, Type::Array(_) | Type::Map(_) | Type::Struct(_))
    }

    /// The types directly inside this one.
    pub fn children(&self) -> impl Iterator<Item = &Type> {
        let (plain, named): (&[Type], &[(String, Type)]) = match self {
            Type::Array(item) => (std::slice::from_ref(item), &[]),
            Type::Map(entry) => (&entry[..], &[]),
            Type::Struct(fields) => (&[], fields),
            _ => (&[], &[]),
        };
        plain.iter().chain(named.iter().map(|(_, ty)| ty))
    }

    /// An array's item, or a map's entry.
    pub fn item(&self) -> Type {
        match self {
            Type::Array(item) => (**item).clone(),
            _ => Type::Struct(["key", "value"].map(String::from).into_iter().zip(self.children().cloned()).collect()),
        }
    }

    /// The place of a struct's field: the one of just this name, or else the only one in another case.
    pub fn field_index(&self, name: &str) -> Option<usize> {
        let Type::Struct(fields) = self else { return None };
        let mut alike = (0..fields.len()).filter(|&at| fold_case(&fields[at].0) == fold_case(name));
        fields.iter().position(|(known, _)| known == name).or_else(|| alike.next().filter(|_| alike.next().is_none()))
    }

    /// The same arrays, maps and structs, around other plain types.
    pub fn with_leaves(&self, leaf: &impl Fn(&Type) -> Type) -> Type {
        match self {
            Type::Array(item) => Type::Array(Box::new(item.with_leaves(leaf))),
            Type::Map(entry) => Type::Map(Box::new([entry[0].clone(), entry[1].with_leaves(leaf)])),
            Type::Struct(fields) => {
                Type::Struct(fields.iter().map(|(name, ty)| (name.clone(), ty.with_leaves(leaf))).collect())
            }
            plain => leaf(plain),
        }
    }

    /// Whether this is the plain type, or has it at any depth.
    pub fn holds(&self, plain: &Type) -> bool {
        self == plain || self.children().any(|child| child.holds(plain))
    }

    /// The same with text in place of each address, a map's keys too.
    pub fn with_addresses_as_text(&self) -> Type {
        match self {
            Type::Ip => Type::String,
            Type::Array(item) => Type::Array(Box::new(item.with_addresses_as_text())),
            Type::Map(entry) => Type::Map(Box::new(entry.each_ref().map(Type::with_addresses_as_text))),
            Type::Struct(fields) => {
                Type::Struct(fields.iter().map(|(name, ty)| (name.clone(), ty.with_addresses_as_text())).collect())
            }
            plain => plain.clone(),
        }
    }

    /// Digits after the point of an exact number.
    pub fn scale(&self) -> u8 {
        if let Type::Decimal { scale, .. } = self { *scale } else { 0 }
    }

    /// The type that both convert to without a cast being written.
    pub fn common(&self, other: &Type) -> Option<Type> {
        Some(match (self, other) {
            (a, b) if a == b => a.clone(),
            (Type::Null, known) | (known, Type::Null) => known.clone(),
            (a, b) if a.is_time() && b.is_time() => Type::Timestamp,
            (Type::Array(a), Type::Array(b)) => Type::Array(Box::new(a.common(b)?)),
            (a, b) if !a.is_number() || !b.is_number() => return None,
            (Type::Double, _) | (_, Type::Double) => Type::Double,
            (a, b) if a.is_integer() && b.is_integer() => Type::Long,
            (a, b) => Type::wide(a.scale().max(b.scale())),
        })
    }

    pub fn widens_to(&self, wider: &Type) -> bool {
        self.common(wider).as_ref() == Some(wider)
    }

    /// The name with its article, for messages.
    pub fn a(&self) -> String {
        format!("{} {self}", if matches!(self, Type::Int | Type::Ip | Type::Array(_)) { "an" } else { "a" })
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Type::Null => "null",
            Type::Bool => "bool",
            Type::Int => "int",
            Type::Long => "long",
            Type::Double => "double",
            Type::Decimal { precision, scale } => return write!(f, "decimal({precision},{scale})"),
            Type::String => "string",
            Type::Date => "date",
            Type::Timestamp => "timestamp",
            Type::Ip => "ip",
            Type::Binary => "binary",
            Type::Json => "json",
            Type::Array(item) => return write!(f, "array<{item}>"),
            Type::Map(entry) => return write!(f, "map<{},{}>", entry[0], entry[1]),
            Type::Struct(fields) => {
                let is_plain = |name: &str| {
                    !name.starts_with(char::is_numeric) && name.chars().all(|c| c.is_alphanumeric() || c == '_')
                };
                let field = |(name, ty): &(String, Type)| match is_plain(name) {
                    true => format!("{name}:{ty}"),
                    false => format!("`{}`:{ty}", name.replace('`', "``")),
                };
                return write!(f, "struct<{}>", fields.iter().map(field).collect::<Vec<_>>().join(","));
            }
        })
    }
}
