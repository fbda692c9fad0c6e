//! One sheet: its limits, checked as rows arrive, and its look.

use super::{
    cells::{Cell, Kind},
    check_sheet_name,
};
use crate::{Error, Result};
use rust_xlsxwriter::{Format, Worksheet, XlsxError};
use std::{fs::File, os::unix::fs::FileExt};
use weir_kernels::{
    column::{Column, read_block},
    values::render::render,
};
use weir_spec::{Fault, Type, excerpt};

const MOST_ROWS: usize = 1 << 20;
const MOST_COLUMNS: usize = 1 << 14;
/// In UTF-16 code units.
const MOST_TEXT: usize = 32_767;
/// In characters. Any number or date is narrower, so none shows as `###`.
const WIDEST: usize = 60;
const NARROWEST: usize = 8;
const ANOTHER_FORMAT: &str = "a .csv or .parquet file has no such limit";

pub struct Sheet {
    name: String,
    header: bool,
    fields: Vec<Field>,
    /// The blocks, end to end.
    scratch: File,
    block_ends: Vec<u64>,
    /// The header is one of them.
    rows: usize,
}

/// A column, and what has been seen of its values.
struct Field {
    name: String,
    ty: Type,
    kind: Kind,
    /// The most characters in a value, up to `WIDEST`.
    widest: usize,
    text_bytes: u64,
}

impl Sheet {
    pub fn new(name: &str, columns: &[(String, Type)], header: bool) -> Result<Sheet> {
        check_sheet_name(name)?;
        if columns.len() > MOST_COLUMNS {
            let message = format!("the result has {} columns, and a sheet holds 16,384", columns.len());
            return Err(Fault::new(message).hint(ANOTHER_FORMAT).into());
        }
        if header && let Some(place) = columns.iter().position(|(name, _)| is_too_long(name)) {
            return Err(too_long(&format!("the name of column {}", place + 1)));
        }
        let field = |(name, ty): &(String, Type)| {
            Ok(Field { name: name.clone(), ty: ty.clone(), kind: Kind::of(name, ty)?, widest: 0, text_bytes: 0 })
        };
        Ok(Sheet {
            name: name.into(),
            header,
            fields: columns.iter().map(field).collect::<Result<_>>()?,
            scratch: tempfile::tempfile().map_err(Error::Scratch)?,
            block_ends: Vec::new(),
            rows: header.into(),
        })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Adds rows, and fails at once if the sheet cannot hold them.
    pub fn push(&mut self, block: Vec<u8>) -> Result<()> {
        let start = self.block_ends.last().copied().unwrap_or(0);
        let end = start + block.len() as u64;
        self.scratch.write_all_at(&block, start).map_err(Error::Scratch)?;
        let (columns, rows) = read_block(block);
        if self.rows + rows > MOST_ROWS {
            let most = if self.header { "1,048,575 and a header" } else { "1,048,576" };
            let fault = Fault::new(format!("the result has more rows than a sheet holds, which is {most}"));
            return Err(fault.hint(format!("add a `limit`; {ANOTHER_FORMAT}")).into());
        }
        for (field, column) in self.fields.iter_mut().zip(&columns) {
            field.measure(column, self.rows - usize::from(self.header))?;
        }
        self.rows += rows;
        self.block_ends.push(end);
        Ok(())
    }

    /// At most how long the sheet's XML is.
    pub(super) fn most_xml_bytes(&self) -> u64 {
        const AROUND_A_CELL: u64 = 80;
        const AN_ESCAPE: u64 = "_x0000_".len() as u64;
        let text: u64 = self.fields.iter().map(|field| field.text_bytes + field.name.len() as u64).sum();
        self.rows as u64 * (self.fields.len() as u64 + 1) * AROUND_A_CELL + text * AN_ESCAPE
    }

    pub(super) fn fill(&self, worksheet: &mut Worksheet) -> Result<()> {
        // With this format, text stays text even when someone edits its cell.
        let text = Format::new().set_num_format("@");
        let heading = text.clone().set_bold();
        worksheet.set_name(&self.name)?;
        for (place, field) in (0..).zip(&self.fields) {
            worksheet.set_column_width(place, field.width(self.header))?;
            worksheet.set_column_format(place, &Format::new().set_num_format(field.kind.number_format()))?;
            if self.header {
                write_text(worksheet, 0, place, &field.name, Some(&heading))?;
            }
        }
        let (mut start, mut first_row) = (0, u32::from(self.header));
        worksheet.set_freeze_panes(first_row, 0)?;
        for &end in &self.block_ends {
            let mut block = vec![0; (end - start) as usize];
            self.scratch.read_exact_at(&mut block, start).map_err(Error::Scratch)?;
            first_row += self.write_rows(block, first_row, &text, worksheet)?;
            start = end;
        }
        Ok(())
    }

    /// Gives the number of rows. A cell that is written without a format takes its column's.
    fn write_rows(&self, block: Vec<u8>, first: u32, text: &Format, sheet: &mut Worksheet) -> Result<u32> {
        let (columns, rows) = read_block(block);
        let texts: Vec<_> = columns.iter().zip(&self.fields).map(|(column, field)| render(column, &field.ty)).collect();
        for (at, row) in (first..).zip(0..rows) {
            for (place, ((field, column), texts)) in (0..).zip(self.fields.iter().zip(&columns).zip(&texts)) {
                match field.kind.cell(column, row) {
                    Cell::Empty => continue,
                    Cell::Bool(value) => sheet.write_boolean(at, place, value),
                    Cell::Number(value) => sheet.write_number(at, place, value),
                    Cell::Text => {
                        write_text(sheet, at, place, texts.str(row), (field.kind != Kind::Text).then_some(text))
                    }
                }?;
            }
        }
        Ok(rows as u32)
    }
}

fn write_text<'a>(
    sheet: &'a mut Worksheet,
    row: u32,
    place: u16,
    text: &str,
    format: Option<&Format>,
) -> Result<&'a mut Worksheet, XlsxError> {
    // The library spells a control character as `_x0001_`, whose first `_` would make an escape of a `_x0041` before it.
    // Escapes do not reach across runs of text, so such text is cut into runs.
    let is_escaped = |c: char| c < ' ' || matches!(c, '\u{FFFE}' | '\u{FFFF}');
    if text.contains("_x") && text.contains(is_escaped) {
        let plain = Format::new();
        let runs: Vec<_> = text.split_inclusive('x').map(|run| (&plain, run)).collect();
        return sheet.write_rich_string_with_format(row, place, &runs, format.unwrap_or(&plain));
    }
    match format {
        Some(format) => sheet.write_string_with_format(row, place, text, format),
        None => sheet.write_string(row, place, text),
    }
}

impl Field {
    fn measure(&mut self, column: &Column, rows_before: usize) -> Result<()> {
        let texts = render(column, &self.ty);
        for row in (0..column.rows()).filter(|&row| !column.is_null(row)) {
            let bytes = texts.spans[row].len();
            if bytes > MOST_TEXT && is_too_long(texts.str(row)) {
                return Err(too_long(&format!("`{}` in row {}", excerpt(self.name.as_bytes()), rows_before + row + 1)));
            }
            if bytes > self.widest && self.widest < WIDEST {
                self.widest = self.widest.max(width_of(texts.str(row)));
            }
            self.text_bytes += if self.kind == Kind::Text { bytes as u64 } else { 0 };
        }
        self.kind.notice(column);
        Ok(())
    }

    fn width(&self, header: bool) -> f64 {
        // A tenth more, since letters can be wider than the digits that widths are counted in.
        let characters = self.widest.max(if header { width_of(&self.name) } else { 0 });
        (characters as f64 * 1.1 + 2.0).clamp(NARROWEST as f64, WIDEST as f64)
    }
}

/// Chinese, Japanese and Korean characters are as wide as two digits.
fn width_of(text: &str) -> usize {
    text.chars().take(WIDEST).map(|c| if c < '\u{2E80}' { 1 } else { 2 }).sum::<usize>().min(WIDEST)
}

fn is_too_long(text: &str) -> bool {
    text.encode_utf16().nth(MOST_TEXT).is_some()
}

fn too_long(what: &str) -> Error {
    Fault::new(format!("{what} is longer than the 32,767 characters that a cell holds")).hint(ANOTHER_FORMAT).into()
}
