//! Makes blocks from values that are spelled as JSON.

use serde_json::Value as Json;
use std::{io, rc::Rc};
use weir_kernels::column::{Buffer, Column, List, TextsBuilder, Values, write_block};
use weir_spec::Type;

pub fn named(columns: &[(&str, Type)]) -> Vec<(String, Type)> {
    columns.iter().map(|(name, ty)| (name.to_string(), ty.clone())).collect()
}

pub fn array(item: Type) -> Type {
    Type::Array(Box::new(item))
}

pub fn map(key: Type, value: Type) -> Type {
    Type::Map(Box::new([key, value]))
}

pub fn decimal(precision: u8, scale: u8) -> Type {
    Type::Decimal { precision, scale }
}

/// Numbers are spelled as they are stored, in a string where JSON has no such number. A struct is an array of its
/// fields, and a map an array of pairs. Under each NULL lies a value that must not be written.
pub fn column(ty: &Type, values: &[Json]) -> Column {
    fn parsed<T: std::str::FromStr<Err: std::fmt::Debug> + Copy>(values: &[Json], junk: T) -> Vec<T> {
        let parse = |value: &Json| value.to_string().trim_matches('"').parse().unwrap();
        values.iter().map(|value| if value.is_null() { junk } else { parse(value) }).collect()
    }
    let texts = || {
        let mut texts = TextsBuilder::default();
        values.iter().for_each(|value| texts.push(value.as_str().map_or(b"\xFFjunk", str::as_bytes)));
        texts.finish()
    };
    let stored = match Values::zeros(ty, 0) {
        Values::Bool(_) => Values::Bool(parsed(values, true)),
        Values::Int(_) => Values::Int(parsed(values, i64::MAX)),
        Values::Wide(_) => Values::Wide(parsed(values, 10i128.pow(37) + 1)),
        Values::Float(_) => Values::Float(parsed(values, f64::NAN)),
        Values::Text(_) => Values::Text(texts()),
        Values::Bytes(_) => Values::Bytes(texts()),
        Values::List(_) => {
            let junk = vec![Json::Null; 2];
            let lists: Vec<_> = values.iter().map(|value| value.as_array().unwrap_or(&junk).clone()).collect();
            let offsets = List::offsets_of(lists.iter().map(Vec::len));
            Values::List(List { offsets, items: Rc::new(column(&ty.item(), &lists.concat())) })
        }
        Values::Struct { .. } => {
            let donor = values.iter().find(|value| !value.is_null()).unwrap_or(&Json::Null);
            let field = |(place, ty)| {
                let of = |value: &Json| if value.is_null() { donor } else { value }[place].clone();
                Rc::new(column(ty, &values.iter().map(of).collect::<Vec<_>>()))
            };
            Values::Struct { rows: values.len(), fields: ty.children().enumerate().map(field).collect() }
        }
    };
    Column::new(stored, Some(values.iter().map(Json::is_null).collect()))
}

pub fn block_of(columns: Vec<Column>) -> Vec<u8> {
    let (rows, mut block) = ((0..columns[0].rows() as u32).collect::<Vec<_>>(), Buffer::default());
    write_block(&columns.into_iter().map(Rc::new).collect::<Vec<_>>(), &rows, &mut block);
    block.into_filled()
}

/// A block of one column.
pub fn block(ty: &Type, values: &Json) -> Vec<u8> {
    block_of(vec![column(ty, values.as_array().unwrap())])
}

/// An output with room for so many bytes.
pub struct Disk(pub usize);

impl io::Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 = self.0.checked_sub(bytes.len()).ok_or(io::ErrorKind::StorageFull)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
