//! Columns as one run of bytes, for the shuffle. The host stores and routes these without reading them.
//!
//! A block is its row and column counts, each column in turn, and padding. A column is a byte that says whether NULL
//! flags follow, the flags, a tag, and its values. Integers take the fewest bytes that hold all of a column's.

use super::{Buffer, Column, List, Span, Texts, Values, gather};
use crate::values::ip;
use bytemuck::{Pod, cast_slice, pod_collect_to_vec};
use std::rc::Rc;
use weir_spec::PADDING;

const BOOL: u8 = 0;
const INT: u8 = 1;
const WIDE: u8 = 2;
/// Decimals whose digits all fit 64 bits.
const WIDE_AS_INT: u8 = 3;
const FLOAT: u8 = 4;
const TEXT: u8 = 5;
const BYTES: u8 = 6;
const LIST: u8 = 7;
const STRUCT: u8 = 8;
/// Addresses that are all IPv4.
const WIDE_AS_V4: u8 = 9;

/// Replaces what `out` holds with a block of the given rows.
pub fn write_block(columns: &[Rc<Column>], rows: &[u32], out: &mut Buffer) {
    out.clear();
    out.push(cast_slice(&[rows.len() as u32, columns.len() as u32]));
    columns.iter().for_each(|column| write_column(column, rows, out));
    out.append(PADDING);
}

fn write_column(column: &Column, rows: &[u32], out: &mut Buffer) {
    out.push(&[u8::from(column.nulls.is_some())]);
    if let Some(nulls) = &column.nulls {
        out.push(cast_slice(&gather(nulls, rows)));
    }
    match &column.values {
        Values::Bool(values) => write_tagged(BOOL, cast_slice(&gather(values, rows)), out),
        Values::Float(values) => write_tagged(FLOAT, cast_slice(&gather(values, rows)), out),
        Values::Int(values) => write_ints(INT, &gather(values, rows), out),
        Values::Wide(values) => {
            let values = gather(values, rows);
            if ip::all_v4(&values) {
                write_tagged(
                    WIDE_AS_V4,
                    cast_slice(&values.iter().map(|&value| value as u32).collect::<Vec<_>>()),
                    out,
                );
            } else if values.iter().all(|&value| value as i64 as i128 == value) {
                write_ints(WIDE_AS_INT, &values.iter().map(|&value| value as i64).collect::<Vec<_>>(), out);
            } else {
                write_tagged(WIDE, cast_slice(&values), out);
            }
        }
        Values::Text(texts) => write_texts(TEXT, &texts.with_spans(gather(&texts.spans, rows)), out),
        Values::Bytes(texts) => write_texts(BYTES, &texts.with_spans(gather(&texts.spans, rows)), out),
        Values::List(list) => {
            write_ints(LIST, &rows.iter().map(|&row| list.range(row as usize).len() as i64).collect::<Vec<_>>(), out);
            write_column(&list.items, &list.items_of(rows), out);
        }
        Values::Struct { fields, .. } => {
            write_tagged(STRUCT, &(fields.len() as u32).to_ne_bytes(), out);
            fields.iter().for_each(|field| write_column(field, rows, out));
        }
    }
}

fn write_tagged(tag: u8, bytes: &[u8], out: &mut Buffer) {
    out.push(&[tag]);
    out.push(bytes);
}

fn write_ints(tag: u8, values: &[i64], out: &mut Buffer) {
    fn narrowed<T: Pod>(values: &[i64], narrow: impl Fn(i64) -> T, out: &mut Buffer) {
        let narrow: Vec<T> = values.iter().map(|&value| narrow(value)).collect();
        write_tagged(size_of::<T>() as u8, cast_slice(&narrow), out);
    }
    out.push(&[tag]);
    match values.iter().fold(0, |bits, &value| bits | value as u64) {
        0..=0xFF => narrowed(values, |value| value as u8, out),
        0x100..=0xFFFF_FFFF => narrowed(values, |value| value as u32, out),
        _ => write_tagged(8, cast_slice(values), out),
    }
}

fn write_texts(tag: u8, texts: &Texts, out: &mut Buffer) {
    write_ints(tag, &texts.spans.iter().map(|span| span.len() as i64).collect::<Vec<_>>(), out);
    out.push_all(texts);
}

/// The columns of a block, and its row count.
pub fn read_block(block: Vec<u8>) -> (Vec<Rc<Column>>, usize) {
    let block = Rc::new(block);
    let counts: Vec<u32> = pod_collect_to_vec(&block[..8]);
    let mut reader = Reader { block: &block, at: 8, rows: counts[0] as usize };
    ((0..counts[1]).map(|_| Rc::new(reader.column())).collect(), reader.rows)
}

struct Reader<'a> {
    block: &'a Rc<Vec<u8>>,
    at: usize,
    rows: usize,
}

impl<'a> Reader<'a> {
    fn byte(&mut self) -> u8 {
        self.at += 1;
        self.block[self.at - 1]
    }

    /// One value of `N` bytes for each row.
    fn values<const N: usize, T>(&mut self, read: impl FnMut([u8; N]) -> T) -> Vec<T> {
        let bytes = &self.block[self.at..][..self.rows * N];
        self.at += bytes.len();
        bytes.as_chunks().0.iter().copied().map(read).collect()
    }

    fn ints<T>(&mut self, mut convert: impl FnMut(i64) -> T) -> Vec<T> {
        match self.byte() {
            1 => self.values(|[byte]| convert(byte.into())),
            4 => self.values(|bytes| convert(u32::from_ne_bytes(bytes).into())),
            _ => self.values(|bytes| convert(i64::from_ne_bytes(bytes))),
        }
    }

    fn texts(&mut self) -> Texts {
        let mut end = self.at + 1 + self.rows * usize::from(self.block[self.at]);
        let spans = self.ints(|len| {
            end += len as usize;
            Span::new(end - len as usize, len as usize)
        });
        self.at = end;
        Texts { bytes: self.block.clone(), spans }
    }

    fn column(&mut self) -> Column {
        let nulls = (self.byte() != 0).then(|| self.values(|[flag]| flag != 0));
        let values = match self.byte() {
            BOOL => Values::Bool(self.values(|[flag]| flag != 0)),
            INT => Values::Int(self.ints(|value| value)),
            WIDE => Values::Wide(self.values(i128::from_ne_bytes)),
            WIDE_AS_INT => Values::Wide(self.ints(i128::from)),
            WIDE_AS_V4 => Values::Wide(self.values(|bytes| ip::of_v4(u32::from_ne_bytes(bytes)))),
            FLOAT => Values::Float(self.values(f64::from_ne_bytes)),
            TEXT => Values::Text(self.texts()),
            BYTES => Values::Bytes(self.texts()),
            LIST => {
                let offsets = List::offsets_of(self.ints(|len| len as usize).into_iter());
                let rows = std::mem::replace(&mut self.rows, offsets[offsets.len() - 1] as usize);
                let items = Rc::new(self.column());
                self.rows = rows;
                Values::List(List { offsets, items })
            }
            _ => {
                let count = u32::from_ne_bytes([(); 4].map(|()| self.byte()));
                Values::Struct { rows: self.rows, fields: (0..count).map(|_| Rc::new(self.column())).collect() }
            }
        };
        Column::new(values, nulls)
    }
}
