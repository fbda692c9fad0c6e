//! Columns to and from the buffers that `udf.wit` describes. Those that come back are not to be trusted.

use crate::{
    column::{Buffer, Column, List, Span, Texts, Values},
    json,
    values::{decimal, ip, time},
};
use bytemuck::{Pod, cast_slice};
use std::rc::Rc;
use weir_spec::{Buffers, PADDING, Type};

/// The most rows, or items, in one column of a result.
const MOST_ROWS: usize = 1 << 24;

pub fn to_buffers<'a>(columns: impl Iterator<Item = (&'a Column, &'a Type)>, rows: usize) -> Buffers {
    let mut buffers = Vec::new();
    columns.for_each(|(column, ty)| write(column, ty, &mut buffers));
    Buffers { rows: rows as u32, buffers }
}

fn bitmap(flags: &[bool], invert: u8) -> Vec<u8> {
    flags.chunks(8).map(|flags| flags.iter().rfold(0, |bits, &flag| bits << 1 | u8::from(flag)) ^ invert).collect()
}

fn bytes<T: Pod>(values: &[T]) -> Vec<u8> {
    cast_slice(values).to_vec()
}

fn write(column: &Column, ty: &Type, out: &mut Vec<Vec<u8>>) {
    out.push(column.nulls.as_ref().map_or_else(Vec::new, |nulls| bitmap(nulls, 0xFF)));
    match &column.values {
        Values::Bool(values) => out.push(bitmap(values, 0)),
        Values::Int(values) if matches!(ty, Type::Int | Type::Date) => {
            out.push(bytes(&values.iter().map(|&value| value as i32).collect::<Vec<_>>()));
        }
        Values::Int(values) => out.push(bytes(values)),
        Values::Wide(values) if *ty == Type::Ip => {
            out.push(values.iter().flat_map(|&address| ip::to_v6(address).to_be_bytes()).collect());
        }
        Values::Wide(values) => out.push(bytes(values)),
        Values::Float(values) => out.push(bytes(values)),
        Values::Text(texts) | Values::Bytes(texts) => {
            let mut data = Buffer::default();
            data.push_all(texts);
            out.extend([bytes(&List::offsets_of(texts.spans.iter().map(|span| span.len()))), data.into_filled()]);
        }
        Values::List(list) => {
            out.push(bytes(&list.offsets));
            let is_map = matches!(ty, Type::Map(_));
            let children = if is_map { list.items.fields() } else { std::slice::from_ref(&list.items) };
            children.iter().zip(ty.children()).for_each(|(child, ty)| write(child, ty, out));
        }
        Values::Struct { fields, .. } => fields.iter().zip(ty.children()).for_each(|(field, ty)| write(field, ty, out)),
    }
}

type Checked<T> = Result<T, &'static str>;

pub fn from_buffers(batch: Buffers, ty: &Type) -> Checked<Column> {
    let mut reader = Reader(batch.buffers.into_iter());
    let column = reader.column(ty, batch.rows as usize)?;
    if reader.0.len() == 0 { Ok(column) } else { Err("too many buffers") }
}

struct Reader(std::vec::IntoIter<Vec<u8>>);

fn flags(bitmap: &[u8], rows: usize, invert: u8) -> Checked<Vec<bool>> {
    let flag = |row: usize| (bitmap[row / 8] ^ invert) >> (row % 8) & 1 == 1;
    if bitmap.len() == rows.div_ceil(8) {
        Ok((0..rows).map(flag).collect())
    } else {
        Err("a bitmap of the wrong length")
    }
}

impl Reader {
    fn next(&mut self) -> Checked<Vec<u8>> {
        self.0.next().ok_or("too few buffers")
    }

    fn fixed<const N: usize, T>(&mut self, rows: usize, read: impl Fn([u8; N]) -> T) -> Checked<Vec<T>> {
        let buffer = self.next()?;
        if buffer.len() == rows * N {
            Ok(buffer.as_chunks().0.iter().map(|&bytes| read(bytes)).collect())
        } else {
            Err("a buffer of the wrong length")
        }
    }

    fn offsets(&mut self, rows: usize) -> Checked<Vec<u32>> {
        let offsets = self.fixed(rows + 1, u32::from_le_bytes)?;
        let ascend = offsets.iter().zip(&offsets[1..]).fold(true, |ascend, (a, b)| ascend & (a <= b));
        if offsets[0] == 0 && ascend { Ok(offsets) } else { Err("offsets that do not ascend from 0") }
    }

    fn texts(&mut self, rows: usize, is_utf8: bool) -> Checked<Texts> {
        let (offsets, mut bytes) = (self.offsets(rows)?, self.next()?);
        if offsets[rows] as usize != bytes.len() {
            return Err("offsets that do not end where the bytes do");
        }
        let splits_no_character = |text: &str| offsets.iter().all(|&offset| text.is_char_boundary(offset as usize));
        if is_utf8 && !bytes.is_ascii() && !simdutf8::basic::from_utf8(&bytes).is_ok_and(splits_no_character) {
            return Err("text that is not UTF-8");
        }
        bytes.reserve_exact(PADDING);
        bytes.extend([0; PADDING]);
        let spans =
            offsets.iter().zip(&offsets[1..]).map(|(&start, &end)| Span::new(start as usize, (end - start) as usize));
        Ok(Texts { bytes: Rc::new(bytes), spans: spans.collect() })
    }

    fn children(&mut self, ty: &Type, rows: usize) -> Checked<Vec<Rc<Column>>> {
        ty.children().map(|child| self.column(child, rows).map(Rc::new)).collect()
    }

    fn column(&mut self, ty: &Type, rows: usize) -> Checked<Column> {
        if rows > MOST_ROWS {
            return Err("more than 16 million rows or items at once");
        }
        let validity = self.next()?;
        let nulls = (!validity.is_empty()).then(|| flags(&validity, rows, 0xFF)).transpose()?;
        let values = match ty {
            Type::Null | Type::Bool => Values::Bool(flags(&self.next()?, rows, 0)?),
            Type::Int | Type::Date => Values::Int(self.fixed(rows, |bytes| i32::from_le_bytes(bytes).into())?),
            Type::Long | Type::Timestamp => Values::Int(self.fixed(rows, i64::from_le_bytes)?),
            Type::Double => Values::Float(self.fixed(rows, f64::from_le_bytes)?),
            Type::Decimal { .. } => Values::Wide(self.fixed(rows, i128::from_le_bytes)?),
            Type::Ip => Values::Wide(self.fixed(rows, |bytes| ip::of_v6(u128::from_be_bytes(bytes)))?),
            Type::String => Values::Text(self.texts(rows, true)?),
            Type::Binary => Values::Bytes(self.texts(rows, false)?),
            Type::Json => {
                let (column, bad) = json::parse(&self.texts(rows, true)?, nulls.as_deref(), ty);
                return if bad.contains(&true) { Err("text that is not JSON") } else { Ok(column) };
            }
            Type::Array(_) | Type::Map(_) => {
                let offsets = self.offsets(rows)?;
                let (rows, mut fields) = (offsets[rows] as usize, self.children(ty, offsets[rows] as usize)?);
                let items = match ty {
                    Type::Map(_) if fields[0].nulls.is_some() => return Err("a NULL key in a map"),
                    Type::Map(_) => Rc::new(Column::new(Values::Struct { rows, fields }, None)),
                    _ => fields.remove(0),
                };
                Values::List(List { offsets, items })
            }
            Type::Struct(_) => Values::Struct { rows, fields: self.children(ty, rows)? },
        };
        let column = Column::new(values, nulls);
        let all = |fits: &dyn Fn(usize) -> bool| (0..rows).all(|row| column.is_null(row) || fits(row));
        let is_time =
            |unit: i64| all(&|row| column.as_slice::<i64>()[row].checked_mul(unit).and_then(time::checked).is_some());
        match *ty {
            Type::Date if !is_time(time::DAY) => Err("a date outside the years 1 to 9999"),
            Type::Timestamp if !is_time(1) => Err("a time outside the years 1 to 9999"),
            Type::Decimal { precision, .. } if !all(&|row| decimal::fits(column.as_slice()[row], precision)) => {
                Err("a decimal with more digits than its type has")
            }
            _ => Ok(column),
        }
    }
}
