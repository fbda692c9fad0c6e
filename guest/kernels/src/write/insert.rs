//! Writes the rows of each of a table's partitions as pieces of their own.

use crate::{
    Result,
    column::{Buffer, Column, gather, take_rows},
    group::KeyTable,
    key, protobuf,
    sort::order,
    task::{Outlet, Piece, Sink},
    values::render::render,
};
use std::rc::Rc;
use weir_spec::{Encoding, Framing, Messages, Type, Zone, to_wire};

/// Takes the partition's keys, and then a struct.
pub struct Inserter {
    key_types: Vec<Type>,
    record_type: Type,
    messages: Messages,
    framing: Framing,
    zone: Zone,
    out: Buffer,
}

impl Inserter {
    pub fn new(encoding: &Encoding, types: &[Type], keys: usize) -> Inserter {
        let Encoding::Protobuf { messages, framing, zone } = encoding.clone() else {
            unreachable!("tables are protobuf")
        };
        let (key_types, record_type) = (types[..keys].into(), types[keys].clone());
        Inserter { key_types, record_type, messages, framing, zone, out: Buffer::default() }
    }
}

impl Sink for Inserter {
    fn push(&mut self, columns: &[Rc<Column>], rows: usize, outlet: &mut Outlet) -> Result<()> {
        let (keys, mut table) = (&columns[..self.key_types.len()], KeyTable::new(0));
        // A partition may have only a few of a batch's rows, so all are encoded together.
        let bodies = protobuf::encode_messages(&self.messages, &columns[keys.len()], &self.record_type, &self.zone)?;
        let numbers = if keys.is_empty() { vec![0; rows] } else { table.number(&key::encode_ascending(keys, rows)) };
        let (members, starts) = order::by_slot(&numbers, table.count().max(1));
        let keys = take_rows(keys, &gather(&members, &starts[..starts.len() - 1]));
        let texts: Vec<_> = keys.iter().zip(&self.key_types).map(|(key, ty)| render(key, ty)).collect();
        for (partition, &[start, end]) in starts.array_windows().enumerate() {
            let key =
                keys.iter().zip(&texts).map(|(key, texts)| (!key.is_null(partition)).then(|| texts.str(partition)));
            let spans = gather(&bodies.spans, &members[start as usize..end as usize]);
            self.out.clear();
            protobuf::push_records(&bodies.with_spans(spans), self.framing, &mut self.out);
            let piece = Piece::new(self.out.filled(), (end - start) as usize);
            outlet.emit(Piece { first_key: &to_wire(&key.collect::<Vec<_>>()), ..piece });
        }
        Ok(())
    }
}
