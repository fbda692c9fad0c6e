//! Reads a file whole and in small blocks, which must come to the same.

use crate::{
    columns::{checked, shown},
    file::File,
};
use std::rc::Rc;
use weir_kernels::read::{Decoded, Reader, Records};
use weir_spec::{Field, PADDING};

#[derive(Debug, Default, PartialEq)]
pub struct Reading {
    pub rows: Vec<Row>,
    /// Where each bad record begins.
    pub bad: Vec<usize>,
    lines: usize,
}

#[derive(Debug, PartialEq)]
pub struct Row {
    pub record: String,
    /// As JSON, or `None` where the value does not fit its column.
    pub values: Vec<Option<String>>,
}

impl File<'_> {
    pub fn read(&self) -> Reading {
        let whole = self.read_in_blocks(self.body.len() + 1, usize::MAX);
        let size = 1 + self.body.iter().map(|&byte| usize::from(byte)).sum::<usize>() % 150;
        assert_eq!(self.read_in_blocks(size, usize::MAX), whole, "blocks differ");
        assert_eq!(self.read_in_blocks(2 * size, size), whole, "splits differ");
        whole
    }

    /// For a file of under a hundred values a column: the census saw them all, and among so few none is a stray.
    pub fn check_inference(&self, reading: &Reading) {
        for row in reading.rows.iter().filter(|_| !self.names_spellings) {
            for (field, value) in self.fields.iter().zip(&row.values).filter(|(field, _)| field.inferred) {
                assert!(value.is_some(), "{field:?} was inferred from {:?}", row.record);
            }
        }
    }

    /// As in the engine, what a block leaves unread begins the next, and its padding is not zeros.
    fn read_in_blocks(&self, size: usize, stop: usize) -> Reading {
        let mut reader = Reader::new(&self.format, &self.fields, &Rc::new(self.messages.clone())).unwrap();
        let (mut reading, mut offset, mut len) = (Reading::default(), 0, size);
        while offset < self.body.len() {
            let rest = &self.body[offset..];
            let last = len > rest.len();
            let block = rest.iter().cycle().take(len.min(rest.len()) + PADDING).copied().collect();
            let extent = reader.read(block, stop, last, |records, extent| {
                reading.rows.extend(rows(records, &self.fields));
                reading.bad.extend(extent.bad.iter().map(|bad| offset + bad.span.start()));
                reading.lines += extent.lines;
                extent
            });
            if extent.bad.iter().any(|bad| bad.fatal) {
                break;
            }
            assert!(!last || extent.len >= stop.min(rest.len()), "bytes were left unread without a fault");
            (offset, len) = (offset + extent.len, if extent.len == 0 { 2 * len } else { size });
        }
        reading.bad.sort_unstable();
        reading
    }
}

fn rows(records: &dyn Records, fields: &[Field]) -> Vec<Row> {
    let row =
        |row| Row { record: String::from_utf8_lossy(records.span(row).of(records.bytes())).into(), values: Vec::new() };
    let mut rows: Vec<_> = (0..records.rows()).map(row).collect();
    // A frame without rows decodes nothing.
    for field in fields.iter().filter(|_| records.rows() > 0) {
        rows.iter_mut().zip(values(records, field)).for_each(|(row, value)| row.values.push(value));
    }
    rows
}

fn values(records: &dyn Records, field: &Field) -> Vec<Option<String>> {
    let Decoded { column, misfits } = records.decode(field, None);
    let values = checked(column, &field.ty);
    assert_eq!(values.len(), records.rows());
    let filtered: Vec<_> = (1..records.rows() as u32).step_by(2).collect();
    if !filtered.is_empty() {
        let some = shown(&records.decode(field, Some(&filtered)).column, &field.ty);
        assert!(some.iter().eq(values.iter().skip(1).step_by(2)), "a filter changes values: {some:?} of {values:?}");
    }
    let mut values: Vec<_> = values.into_iter().map(Some).collect();
    misfits.iter().for_each(|misfit| values[misfit.row as usize] = None);
    assert!(misfits.first().is_none_or(|misfit| !misfit.fault(field).message.is_empty()));
    values
}
