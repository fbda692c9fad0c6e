//! Result rows to the bytes of an output.

mod delimited;
mod insert;

pub use delimited::encode_line;
pub use insert::Inserter;

use crate::{
    Result,
    column::{Buffer, Column, RowBuilder, write_block},
    json, protobuf,
    task::{Outlet, Piece, Sink},
};
use delimited::Lines;
use std::rc::Rc;
use weir_spec::{Encoding, Type};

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
            Encoding::Protobuf { messages, framing, zone } => {
                protobuf::push_records(&protobuf::encode_messages(messages, first, ty, zone)?, *framing, out)
            }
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
