//! Workbooks (`.xlsx`). Each sheet keeps its rows in a scratch file until the workbook is written.

mod cells;
mod sheet;

pub use sheet::Sheet;

use crate::{Error, Result};
use rust_xlsxwriter::{Workbook, XlsxError};
use std::{collections::HashSet, io, io::Write};
use weir_spec::{Fault, excerpt};

/// Writes the sheets, in this order, as one workbook. They can be written again afterwards.
pub fn write_workbook(sheets: &[&Sheet], out: &mut (dyn Write + Send)) -> Result<()> {
    let mut names = HashSet::new();
    if let Some(again) = sheets.iter().find(|sheet| !names.insert(sheet.name().to_lowercase())) {
        let fault = Fault::new(format!("two sheets are named \"{}\"", again.name()));
        return Err(fault.hint("the names of sheets must differ in more than case").into());
    }
    let mut workbook = Workbook::new();
    // Some programs cannot open a ZIP64 archive, so it is kept for a sheet that may need it.
    workbook.use_zip_large_file(sheets.iter().any(|sheet| sheet.most_xml_bytes() > u32::MAX.into()));
    for sheet in sheets {
        sheet.fill(workbook.add_worksheet_with_constant_memory()?)?;
    }
    let mut output = Output { out, outcome: Ok(()) };
    workbook.save_to_writer(&mut output)?;
    output.outcome.map_err(Error::Output)
}

/// Keeps the output's first error from the ZIP library, which would print it.
struct Output<'a> {
    out: &'a mut (dyn Write + Send),
    outcome: io::Result<()>,
}

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.outcome.is_ok() {
            self.outcome = self.out.write_all(bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Refuses a name that a sheet cannot have.
pub fn check_sheet_name(name: &str) -> Result<()> {
    let rule = match rust_xlsxwriter::utility::check_sheet_name(name) {
        _ if name.contains(|c: char| c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}')) => {
            "the name cannot hold a control character"
        }
        _ if name.eq_ignore_ascii_case("history") => "Excel keeps that name for itself",
        Ok(()) => return Ok(()),
        Err(XlsxError::SheetnameCannotBeBlank(_)) => "the name cannot be empty",
        Err(XlsxError::SheetnameLengthExceeded(_)) => "the name can have at most 31 characters",
        Err(XlsxError::SheetnameStartsOrEndsWithApostrophe(_)) => "the name cannot begin or end with '",
        Err(_) => r"the name cannot hold any of : \ / ? * [ ]",
    };
    Err(Error::unfit(format!("a sheet cannot be named \"{}\": {rule}", excerpt(name.as_bytes()))))
}

impl From<XlsxError> for Error {
    fn from(error: XlsxError) -> Error {
        match error {
            XlsxError::TempFileError(_, error) | XlsxError::IoError(error) => Error::Scratch(error),
            other => Error::unfit(other.to_string()),
        }
    }
}
