//! QL's types as Parquet's.

use crate::{Error, Result};
use parquet::{
    basic::{LogicalType, Repetition, TimeUnit, Type as Physical},
    schema::types::{Type as Node, TypePtr},
};
use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};
use weir_spec::{Fault, Type, printable};

/// How a column is taken apart into Parquet's leaf columns.
pub enum Shape {
    Leaf(Type),
    Array(Box<Shape>),
    /// The key's shape and the value's.
    Map(Box<[Shape; 2]>),
    Struct(Vec<Shape>),
}

/// The file's schema, and the shape of each column.
pub fn of(columns: &[(String, Type)]) -> Result<(TypePtr, Vec<Shape>)> {
    if columns.is_empty() {
        return Err(Error::unfit("a Parquet file needs at least one column"));
    }
    let (nodes, shapes) = fields(columns)?;
    Ok((Arc::new(Node::group_type_builder("schema").with_fields(nodes).build()?), shapes))
}

fn fields(fields: &[(String, Type)]) -> Result<(Vec<TypePtr>, Vec<Shape>)> {
    let names = distinct_names(fields);
    names.iter().zip(fields).map(|(name, (_, ty))| field(name, ty, Repetition::OPTIONAL)).collect()
}

fn field(name: &str, ty: &Type, repetition: Repetition) -> Result<(TypePtr, Shape)> {
    let (logical, children, shape) = match ty {
        Type::Array(item) => {
            let (item, shape) = field("element", item, Repetition::OPTIONAL)?;
            let items = group("list", Repetition::REPEATED, None, vec![item])?;
            (Some(LogicalType::List), vec![items], Shape::Array(Box::new(shape)))
        }
        Type::Map(entry) => {
            // A key may not be NULL, nor of NULL's type. A map that has such keys is always empty.
            let key = if entry[0] == Type::Null { &Type::String } else { &entry[0] };
            let (key, key_shape) = field("key", key, Repetition::REQUIRED)?;
            let (value, value_shape) = field("value", &entry[1], Repetition::OPTIONAL)?;
            let entries = group("key_value", Repetition::REPEATED, None, vec![key, value])?;
            (Some(LogicalType::Map), vec![entries], Shape::Map(Box::new([key_shape, value_shape])))
        }
        Type::Struct(members) if !members.is_empty() => {
            let (nodes, shapes) = fields(members)?;
            (None, nodes, Shape::Struct(shapes))
        }
        _ => return Ok((leaf(name, ty, repetition)?, Shape::Leaf(ty.clone()))),
    };
    Ok((group(name, repetition, logical, children)?, shape))
}

fn group(name: &str, repetition: Repetition, logical: Option<LogicalType>, children: Vec<TypePtr>) -> Result<TypePtr> {
    let group = Node::group_type_builder(name).with_repetition(repetition).with_logical_type(logical);
    Ok(Arc::new(group.with_fields(children).build()?))
}

fn leaf(name: &str, ty: &Type, repetition: Repetition) -> Result<TypePtr> {
    let plain = |physical| Node::primitive_type_builder(name, physical);
    let marked = |physical, logical| plain(physical).with_logical_type(Some(logical));
    let leaf = match *ty {
        Type::Null => marked(Physical::INT32, LogicalType::Unknown),
        Type::Bool => plain(Physical::BOOLEAN),
        Type::Int => plain(Physical::INT32),
        Type::Long => plain(Physical::INT64),
        Type::Double => plain(Physical::DOUBLE),
        Type::Decimal { precision, scale } => {
            let (precision, scale) = (precision.into(), scale.into());
            let digits = match precision {
                ..=9 => plain(Physical::INT32),
                10..=18 => plain(Physical::INT64),
                _ => plain(Physical::FIXED_LEN_BYTE_ARRAY).with_length(size_of::<i128>() as i32),
            };
            let logical = LogicalType::decimal(scale, precision);
            digits.with_logical_type(Some(logical)).with_precision(precision).with_scale(scale)
        }
        Type::String => marked(Physical::BYTE_ARRAY, LogicalType::String),
        Type::Date => marked(Physical::INT32, LogicalType::Date),
        Type::Timestamp => marked(Physical::INT64, LogicalType::timestamp(true, TimeUnit::MICROS)),
        Type::Binary => plain(Physical::BYTE_ARRAY),
        // Parquet has no struct without fields, so one is written as `{}`.
        Type::Json | Type::Struct(_) => marked(Physical::BYTE_ARRAY, LogicalType::Json),
        _ => {
            let message = format!("`{}` is {}, which Parquet cannot hold", printable(name), ty.a());
            return Err(Fault::new(message).hint("cast it to a string").into());
        }
    };
    Ok(Arc::new(leaf.with_repetition(repetition).build()?))
}

/// Names that differ in more than case, as most readers need. The first to bear a name keeps it.
fn distinct_names(fields: &[(String, Type)]) -> Vec<String> {
    let mut taken: HashSet<String> = fields.iter().map(|(name, _)| name.to_lowercase()).collect();
    let mut uses = HashMap::new();
    let distinct = |(place, (name, _)): (usize, &(String, Type))| {
        let count = *uses.entry(name.to_lowercase()).and_modify(|count| *count += 1).or_insert(1);
        let (stem, first) = match name.as_str() {
            "" => ("column", place + 1),
            _ if count == 1 => return name.clone(),
            _ => (name.as_str(), count),
        };
        let mut numbered = (first..).map(|number| format!("{stem}_{number}"));
        numbered.find(|name| taken.insert(name.to_lowercase())).expect("the numbers do not end")
    };
    fields.iter().enumerate().map(distinct).collect()
}
