//! Writes a kept result with the same code that the command line's results are written with.

use super::{Kept, cannot, kept::Reader};
use crate::{Column as Heading, Format, PrintedKind};
use serde::Serialize;
use std::io::{self, Write};
use utoipa::ToSchema;
use weir_documents::{Sheet, write_workbook};
use weir_engine::{Error, RowWriter, Wrapping};
use weir_kernels::{column::read_block, values::render::render};
use weir_ql::{
    Diagnostic,
    script::{Output, Place, check_names_differ},
};
use weir_spec::{Encoding, Type};

/// A page ends with the row that takes it past this.
const PAGE_BYTES: usize = 4 << 20;

#[derive(Serialize, ToSchema)]
pub struct Page {
    columns: Vec<Heading>,
    offset: u64,
    /// The rows of the whole result.
    total: u64,
    /// Each cell is null, or spelled as in CSV.
    rows: Vec<Vec<Option<String>>>,
}

pub fn print(bytes: &[u8]) -> Result<(), Error> {
    io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()).map_err(Error::printing)
}

fn unreadable(error: io::Error) -> Error {
    cannot("read the result", &error)
}

/// The types of the values in the blocks.
fn as_kept(reader: &Reader) -> Vec<(String, Type)> {
    reader.columns.iter().map(|(name, ty)| (name.clone(), ty.with_addresses_as_text())).collect()
}

pub fn whole(kept: &Kept, format: Format) -> Result<(), Error> {
    let reader = Reader::open(kept).map_err(unreadable)?;
    match format.encoding() {
        _ if kept.printed.kind == PrintedKind::Value => print(reader.value().map_err(unreadable)?.as_bytes()),
        Some(encoding) => text(reader, encoding),
        None => workbook(reader),
    }
}

fn text(mut reader: Reader, encoding: Encoding) -> Result<(), Error> {
    let columns = as_kept(&reader);
    if encoding.is_of_records() {
        check_names_differ(&columns)?;
    }
    let mut writer = RowWriter::new(&encoding, &columns);
    let mut wrapping =
        Wrapping::of(&Output { place: Place::Printed, encoding: encoding.clone(), header: true }, &columns);
    print(&wrapping.header)?;
    while let Some(block) = reader.next().map_err(unreadable)? {
        let (values, rows) = read_block(block);
        print(wrapping.rows(writer.encode(values, rows).map_err(Diagnostic::from)?))?;
    }
    print(wrapping.footer)
}

fn workbook(mut reader: Reader) -> Result<(), Error> {
    let unwritable = |error| match error {
        weir_documents::Error::Unfit(fault) => Diagnostic::from(fault).into(),
        weir_documents::Error::Output(error) | weir_documents::Error::Scratch(error) => Error::printing(error),
    };
    let mut sheet = Sheet::new("Sheet1", &as_kept(&reader), true).map_err(unwritable)?;
    while let Some(block) = reader.next().map_err(unreadable)? {
        sheet.push(block).map_err(unwritable)?;
    }
    write_workbook(&[&sheet], &mut io::stdout()).map_err(unwritable)?;
    print(&[])
}

pub fn page(kept: &Kept, offset: u64, limit: usize) -> Result<Page, Error> {
    let (reader, printed) = (Reader::open(kept).map_err(unreadable)?, &kept.printed);
    let (columns, rows) = match printed.kind {
        PrintedKind::Rows => (printed.columns.clone(), cells(reader, offset, limit).map_err(unreadable)?),
        PrintedKind::Value => {
            let row = vec![Some(reader.value().map_err(unreadable)?.trim_end().into())];
            let heading = Heading { name: "value".into(), ty: Type::Json.to_string() };
            (vec![heading], [row].into_iter().skip(offset as usize).take(limit).collect())
        }
    };
    Ok(Page { columns, offset, total: printed.rows, rows })
}

fn cells(mut reader: Reader, offset: u64, limit: usize) -> io::Result<Vec<Vec<Option<String>>>> {
    let (columns, mut page, mut bytes) = (as_kept(&reader), Vec::new(), 0);
    let mut first = (offset - reader.skip(offset)?) as usize;
    while let Some(block) = reader.next()? {
        let (values, rows) = read_block(block);
        let texts: Vec<_> = values.iter().zip(&columns).map(|(column, (_, ty))| (render(column, ty), column)).collect();
        for row in std::mem::take(&mut first)..rows {
            if page.len() == limit || bytes > PAGE_BYTES {
                return Ok(page);
            }
            let cells = texts.iter().map(|(texts, column)| (!column.is_null(row)).then(|| texts.str(row).to_owned()));
            let cells: Vec<_> = cells.collect();
            bytes += cells.iter().map(|cell| cell.as_ref().map_or(0, String::len) + "null,".len()).sum::<usize>();
            page.push(cells);
        }
    }
    Ok(page)
}
