//! Encodes and compresses one row group, in memory.

use super::{levels::Levels, schema::Shape};
use crate::{Error, Result};
use bytes::Bytes;
use parquet::{
    column::writer::{ColumnCloseResult, ColumnWriter, get_column_writer},
    data_type::ByteArray,
    file::{
        properties::WriterPropertiesPtr,
        writer::{SerializedPageWriter, TrackedWrite},
    },
    schema::types::ColumnDescPtr,
};
use weir_kernels::{
    column::{Buffer, Column, Texts, Values, gather, read_block},
    values::render::render,
};
use weir_spec::Type;

pub struct Encoder {
    pub shapes: Vec<Shape>,
    pub leaves: Vec<ColumnDescPtr>,
    pub properties: WriterPropertiesPtr,
}

/// One leaf column of a row group.
pub struct Chunk {
    pub pages: Bytes,
    pub summary: ColumnCloseResult,
}

impl Encoder {
    pub fn encode(&self, blocks: Vec<Vec<u8>>) -> Result<Vec<Chunk>> {
        let mut sinks: Vec<_> = self.leaves.iter().map(|_| TrackedWrite::new(Vec::new())).collect();
        let open = |(leaf, sink): (&ColumnDescPtr, _)| {
            get_column_writer(leaf.clone(), self.properties.clone(), Box::new(SerializedPageWriter::new(sink)))
        };
        let mut writers: Vec<_> = self.leaves.iter().zip(&mut sinks).map(open).collect();
        for block in blocks {
            let (columns, rows) = read_block(block);
            let (top, mut writers) = (Levels::of_rows(rows), writers.iter_mut());
            for (column, shape) in columns.iter().zip(&self.shapes) {
                top.descend(column, shape, &mut |leaf, ty, levels| {
                    write_leaf(leaf, ty, levels, writers.next().expect("each leaf has a writer"))
                })?;
            }
        }
        let summaries = writers.into_iter().map(ColumnWriter::close).collect::<Result<Vec<_>, _>>()?;
        let chunk =
            |(sink, summary): (TrackedWrite<Vec<u8>>, _)| Ok(Chunk { pages: sink.into_inner()?.into(), summary });
        sinks.into_iter().zip(summaries).map(chunk).collect()
    }
}

fn write_leaf(column: &Column, ty: &Type, levels: &Levels, writer: &mut ColumnWriter) -> Result<()> {
    let rows = &levels.rows;
    let definitions = Some(&levels.definitions[..]);
    let repetitions = Some(&levels.repetitions[..]).filter(|levels| !levels.is_empty());
    macro_rules! write_values {
        ($writer:ident, $values:expr) => {
            $writer.write_batch(&$values, definitions, repetitions)?
        };
    }
    match (writer, &column.values) {
        // What has NULL's type is stored as bools, and has no values.
        (ColumnWriter::Int32ColumnWriter(writer), Values::Bool(_)) => write_values!(writer, []),
        (ColumnWriter::ByteArrayColumnWriter(writer), Values::Bool(_)) => write_values!(writer, []),
        (ColumnWriter::BoolColumnWriter(writer), Values::Bool(values)) => write_values!(writer, gather(values, rows)),
        (ColumnWriter::Int32ColumnWriter(writer), Values::Int(values)) => {
            write_values!(writer, narrowed(values, rows, ty)?)
        }
        (ColumnWriter::Int32ColumnWriter(writer), Values::Wide(values)) => {
            write_values!(writer, narrowed(values, rows, ty)?)
        }
        (ColumnWriter::Int64ColumnWriter(writer), Values::Int(values)) => write_values!(writer, gather(values, rows)),
        (ColumnWriter::Int64ColumnWriter(writer), Values::Wide(values)) => {
            write_values!(writer, narrowed(values, rows, ty)?)
        }
        (ColumnWriter::DoubleColumnWriter(writer), Values::Float(values)) => {
            write_values!(writer, gather(values, rows))
        }
        (ColumnWriter::FixedLenByteArrayColumnWriter(writer), Values::Wide(values)) => {
            let digits: Vec<_> = rows.iter().map(|&row| values[row as usize].to_be_bytes()).collect();
            write_values!(writer, pieces(digits.into_flattened(), rows.iter().map(|_| size_of::<i128>())))
        }
        (ColumnWriter::ByteArrayColumnWriter(writer), Values::Text(texts) | Values::Bytes(texts)) => {
            write_values!(writer, byte_arrays(texts, rows))
        }
        (ColumnWriter::ByteArrayColumnWriter(writer), Values::Struct { .. }) => {
            write_values!(writer, byte_arrays(&render(column, ty), rows))
        }
        _ => unreachable!("the schema follows the columns' types"),
    };
    Ok(())
}

fn narrowed<Wide: Copy, Narrow: TryFrom<Wide> + Default>(
    values: &[Wide],
    rows: &[u32],
    ty: &Type,
) -> Result<Vec<Narrow>> {
    let mut all_fit = true;
    let narrow =
        |&row: &u32| Narrow::try_from(values[row as usize]).inspect_err(|_| all_fit = false).unwrap_or_default();
    let values = rows.iter().map(narrow).collect();
    if all_fit { Ok(values) } else { Err(Error::unfit(format!("a value is too large for {}", ty.a()))) }
}

fn byte_arrays(texts: &Texts, rows: &[u32]) -> Vec<ByteArray> {
    let (texts, mut packed) = (texts.with_spans(gather(&texts.spans, rows)), Buffer::default());
    packed.push_all(&texts);
    pieces(packed.into_filled(), texts.spans.iter().map(|span| span.len()))
}

/// Values that share one allocation.
fn pieces<T: From<ByteArray>>(bytes: Vec<u8>, lens: impl Iterator<Item = usize>) -> Vec<T> {
    let mut rest = Bytes::from(bytes);
    lens.map(|len| ByteArray::from(rest.split_to(len)).into()).collect()
}
