//! Result rows to the bytes of an output.

mod delimited;

pub use delimited::encode_line;

use crate::{
    Result,
    column::{Buffer, Column, RowBuilder, write_block},
    group::KeyTable,
    json, key, protobuf,
    task::{Outlet, Piece, Sink},
    values::render::render,
};
use delimited::Lines;
use std::rc::Rc;
use weir_spec::{Encoding, Type, to_wire};

pub struct Writer {
    encoding: Encoding,
    types: Vec<Type>,
    lines: Lines,
    out: Buffer,
}

impl Writer {
    pub fn new(encoding: &Encoding, types: &[Type]) -> Writer {
        let (encoding, types) = (encoding.clone(), types.to_vec());
        Writer { lines: Lines::new(encoding.clone(), types.clone()), encoding, types, out: Buffer::default() }
    }

    pub fn encode(&mut self, columns: &[Rc<Column>], rows: usize) -> Result<&[u8]> {
        let (first, ty, out) = (&columns[0], &self.types[0], &mut self.out);
        out.clear();
        match &self.encoding {
            Encoding::Delimited { .. } | Encoding::Cells | Encoding::Markdown => {
                return Ok(self.lines.encode(columns, rows));
            }
            Encoding::Indented => {
                let texts = json::to_json(first, ty);
                (0..rows).for_each(|row| out.push(&[&json::indented(texts.get(row)), &b"\n"[..]].concat()));
            }
            Encoding::Json { array } => {
                let objects = json::to_json(first, ty);
                let mut lines = RowBuilder::new(rows, 2, [&objects].into_iter());
                if *array {
                    lines.push_fixed(&objects.spans, |_, out| *out = *b",\n");
                }
                lines.push_texts(&objects, |bytes| bytes, if *array { b"" } else { b"\n" });
                out.push_all(&lines.finish());
            }
            Encoding::Protobuf { messages, framing } => protobuf::encode_records(messages, *framing, first, ty, out)?,
            Encoding::Blocks => write_block(columns, &(0..rows as u32).collect::<Vec<_>>(), out),
        }
        Ok(out.filled())
    }
}

impl Sink for Writer {
    fn push(&mut self, columns: &[Rc<Column>], rows: usize, outlet: &mut Outlet) -> Result<()> {
        outlet.emit(Piece::new(self.encode(columns, rows)?, rows));
        Ok(())
    }
}

/// Writes the rows of each of a table's partitions as pieces of their own.
pub struct Inserter {
    key_types: Vec<Type>,
    writer: Writer,
}

impl Inserter {
    pub fn new(encoding: &Encoding, types: &[Type], keys: usize) -> Inserter {
        Inserter { key_types: types[..keys].into(), writer: Writer::new(encoding, &types[keys..]) }
    }
}

impl Sink for Inserter {
    fn push(&mut self, columns: &[Rc<Column>], rows: usize, outlet: &mut Outlet) -> Result<()> {
        let ((keys, values), mut table) = (columns.split_at(self.key_types.len()), KeyTable::new(0));
        let numbers = if keys.is_empty() { vec![0; rows] } else { table.number(&key::encode_ascending(keys, rows)) };
        let mut partitions = vec![Vec::new(); table.count().max(1)];
        (0..).zip(numbers).for_each(|(row, number)| partitions[number as usize].push(row));
        for members in partitions {
            let text = |(key, ty): (&Rc<Column>, &Type)| {
                (!key.is_null(members[0] as usize)).then(|| render(&key.take(&members[..1]), ty).str(0).to_owned())
            };
            let key = to_wire(&keys.iter().zip(&self.key_types).map(text).collect::<Vec<_>>());
            let own = |column: &Rc<Column>| {
                if members.len() == rows { column.clone() } else { Rc::new(column.take(&members)) }
            };
            let bytes = self.writer.encode(&values.iter().map(own).collect::<Vec<_>>(), members.len())?;
            outlet.emit(Piece { first_key: &key, ..Piece::new(bytes, members.len()) });
        }
        Ok(())
    }
}
