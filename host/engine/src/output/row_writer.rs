//! Encodes columns that the host itself holds, as the kernels would.

use super::Columns;
use std::rc::Rc;
use weir_kernels::{column::Column, write::Writer};
use weir_spec::{Encoding, Fault, Type};

pub struct RowWriter {
    writer: Writer,
    /// The encoding takes one column, of structs.
    is_of_records: bool,
}

impl RowWriter {
    pub fn new(encoding: &Encoding, columns: &Columns) -> RowWriter {
        let is_of_records = encoding.is_of_records();
        let types = match is_of_records {
            true => vec![Type::Struct(columns.clone())],
            false => columns.iter().map(|(_, ty)| ty.clone()).collect(),
        };
        RowWriter { writer: Writer::new(encoding, &types), is_of_records }
    }

    pub fn encode(&mut self, values: Vec<Rc<Column>>, rows: usize) -> Result<&[u8], Fault> {
        let values = if self.is_of_records { vec![Rc::new(Column::of_fields(rows, values, None))] } else { values };
        self.writer.encode(&values, rows)
    }
}
