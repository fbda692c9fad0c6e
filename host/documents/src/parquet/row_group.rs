//! Encodes and compresses one row group, in memory.

use super::{chunk::Chunk, levels::Levels, plain::Double, schema::Shape};
use crate::{Error, Result};
use parquet::{basic::Type as Physical, schema::types::ColumnDescPtr};
use weir_kernels::{
    column::{Column, ColumnBuilder, Texts, Values, read_block},
    values::render::render,
};
use weir_spec::Type;

pub struct Encoder {
    pub shapes: Vec<Shape>,
    pub leaves: Vec<ColumnDescPtr>,
}

impl Encoder {
    /// There is at least one block.
    pub fn encode(&self, blocks: Vec<Vec<u8>>) -> Result<Vec<Chunk>> {
        let mut joined: Vec<_> = self.shapes.iter().map(|_| ColumnBuilder::default()).collect();
        for block in blocks {
            joined.iter_mut().zip(read_block(block).0).for_each(|(joined, column)| joined.append(&column));
        }
        let mut chunks = Vec::new();
        for (column, shape) in joined.into_iter().map(ColumnBuilder::finish).zip(&self.shapes) {
            Levels::of_rows(column.rows()).descend(&column, shape, &mut |column, ty, levels| {
                chunks.push(encode_leaf(&self.leaves[chunks.len()], column, ty, levels)?);
                Ok(())
            })?;
        }
        Ok(chunks)
    }
}

fn encode_leaf(leaf: &ColumnDescPtr, column: &Column, ty: &Type, levels: &Levels) -> Result<Chunk> {
    let rows = &levels.rows;
    match (leaf.physical_type(), &column.values) {
        (Physical::BOOLEAN, Values::Bool(values)) => Chunk::new(leaf, levels, &picked(values, rows, |value| value)),
        (Physical::INT32, Values::Int(values)) => Chunk::new::<i32>(leaf, levels, &narrowed(values, rows, ty)?),
        (Physical::INT32, Values::Wide(values)) => Chunk::new::<i32>(leaf, levels, &narrowed(values, rows, ty)?),
        (Physical::INT64, Values::Wide(values)) => Chunk::new::<i64>(leaf, levels, &narrowed(values, rows, ty)?),
        // What has NULL's type is stored as bools, and has no values.
        (Physical::INT32, Values::Bool(_)) => Chunk::new::<i32>(leaf, levels, &[]),
        (_, Values::Bool(_)) => Chunk::new::<&[u8]>(leaf, levels, &[]),
        (_, Values::Int(values)) => Chunk::new(leaf, levels, &picked(values, rows, |value| value)),
        (_, Values::Wide(values)) => Chunk::new(leaf, levels, &picked(values, rows, |value| value)),
        (_, Values::Float(values)) => Chunk::new(leaf, levels, &picked(values, rows, Double::from)),
        (_, Values::Text(texts) | Values::Bytes(texts)) => Chunk::new(leaf, levels, &slices(texts, rows)),
        (_, Values::Struct { .. } | Values::List(_)) => Chunk::new(leaf, levels, &slices(&render(column, ty), rows)),
    }
}

fn picked<From: Copy, To>(values: &[From], rows: &[u32], mut convert: impl FnMut(From) -> To) -> Vec<To> {
    rows.iter().map(|&row| convert(values[row as usize])).collect()
}

fn narrowed<From: Copy, To: TryFrom<From> + Default>(values: &[From], rows: &[u32], ty: &Type) -> Result<Vec<To>> {
    let mut all_fit = true;
    let values = picked(values, rows, |value| To::try_from(value).inspect_err(|_| all_fit = false).unwrap_or_default());
    if all_fit { Ok(values) } else { Err(Error::unfit(format!("a value is too large for {}", ty.a()))) }
}

fn slices<'a>(texts: &'a Texts, rows: &[u32]) -> Vec<&'a [u8]> {
    picked(&texts.spans, rows, |span| span.of(&texts.bytes))
}
