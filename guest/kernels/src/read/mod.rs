//! What the readers of all formats share. Each cuts a block into records, and decodes a field of some of them on demand.

mod cells;
mod folders;
mod misfit;
mod reader;
mod scanner;
mod utf8;

pub use cells::{Cells, parse_cells};
pub use folders::select_files;
pub use misfit::{Cause, Decoded, Misfit};
pub use reader::Reader;
pub use scanner::Scanner;
pub use utf8::{BYTE_ORDER_MARK, is_utf8, line_starts, not_utf8};

use crate::{Result, column::Span, delimited, json, protobuf};
use std::rc::Rc;
use weir_spec::{Fault, Field, Format, FormatName, SniffRequest, Sniffed};

/// The good records of one block.
pub trait Records {
    fn bytes(&self) -> &Rc<Vec<u8>>;

    fn rows(&self) -> usize;

    /// A row's record, as it stands.
    fn span(&self, row: usize) -> Span;

    /// One of the input's own columns, in the given rows or in all.
    fn decode(&self, field: &Field, rows: Option<&[u32]>) -> Decoded;
}

/// How far a block was read, and what in that was not a row.
#[derive(Default)]
pub struct Extent {
    pub len: usize,
    /// For protobuf, records.
    pub lines: usize,
    pub bad: Vec<BadRecord>,
    pub comments: usize,
    pub empty_rows: usize,
}

pub struct BadRecord {
    pub span: Span,
    pub fault: Fault,
    /// Nobody can tell what is lost with it, so it cannot be skipped.
    pub fatal: bool,
}

impl BadRecord {
    pub fn new(span: Span, fault: Fault) -> BadRecord {
        BadRecord { span, fault, fatal: false }
    }
}

/// Finds what the options leave open from a file's first bytes. Gives nothing if more of the file is needed.
pub fn sniff(request: &SniffRequest, head: &[u8], whole: bool) -> Result<Option<Sniffed>> {
    match request.options.format {
        Some(FormatName::Protobuf(framing)) => protobuf::sniff(framing, &request.messages.0[0], head, whole).map(Some),
        Some(FormatName::Json) => json::sniff(request, head, whole),
        None | Some(FormatName::Zeek) if request.options.delimiter.is_none() && json::is_json(head) => {
            json::sniff(request, head, whole)
        }
        _ => delimited::sniff(request, head, whole),
    }
}

/// Guesses where the first record from `from` on begins, in bytes from the middle of a file. The host checks the guess
/// against where the split before ended.
pub fn find_record(format: &Format, bytes: &[u8], from: usize) -> Option<usize> {
    match format {
        Format::Delimited(layout) => delimited::find_record(layout, bytes, from),
        Format::Json { array, .. } => json::find_record(bytes, from, *array),
        Format::Protobuf(framing) => protobuf::find_record(*framing, bytes, from),
    }
}
