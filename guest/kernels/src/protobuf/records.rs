//! Cuts a block into records, and finds the wanted fields of each.

use super::{
    decode::Decoder,
    fields::{Found, Occurrence, Wanted},
    framing::frame,
};
use crate::{
    column::{Span, flags},
    read::{self, BadRecord, Decoded, Extent},
};
use std::rc::Rc;
use weir_spec::{Fault, Field, Framing, LONGEST_RECORD, Messages, Origin, PADDING};

pub struct Reader {
    messages: Rc<Messages>,
    framing: Framing,
    wanted: Wanted,
}

pub struct Records<'a> {
    reader: &'a Reader,
    bytes: Rc<Vec<u8>>,
    /// In place of a tag, each has where its length begins.
    records: Vec<Occurrence>,
    found: Found,
}

fn with_length(record: &Occurrence) -> Span {
    Span::new(record.tag as usize, record.span.end() - record.tag as usize)
}

impl Reader {
    pub fn new(fields: &[Field], messages: Rc<Messages>, framing: Framing) -> Reader {
        let is_wanted =
            |name: &str| fields.iter().any(|field| matches!(field.origin, Origin::Column(_)) && field.name == name);
        Reader { wanted: Wanted::new(&messages.0[0], is_wanted), messages, framing }
    }

    /// Reads the whole records that begin before `stop`. The block ends with padding; `last` says that the file does too.
    pub fn read(&self, block: Vec<u8>, stop: usize, last: bool) -> (Records<'_>, Extent) {
        let (mut records, mut extent) = self.cut(&block, stop, last);
        let mut found = self.wanted.find(&block, &records, records.len());
        if !found.damaged.is_empty() {
            let fault = Fault::new(format!("this record is not a `{}`", self.messages.0[0].name))
                .hint(format!("it is damaged, or the framing is not '{}'", self.framing));
            extent.bad.extend(
                found.damaged.iter().map(|&row| BadRecord::new(with_length(&records[row as usize]), fault.clone())),
            );
            let damaged = flags(found.damaged, records.len());
            records.retain(|record| !damaged[record.row as usize]);
            (0..).zip(&mut records).for_each(|(row, record)| record.row = row);
            found = self.wanted.find(&block, &records, records.len());
        }
        (Records { reader: self, bytes: Rc::new(block), records, found }, extent)
    }

    #[inline(never)]
    fn cut(&self, block: &[u8], stop: usize, last: bool) -> (Vec<Occurrence>, Extent) {
        let (end, mut records, mut at, mut fault) =
            (block.len() - PADDING, Vec::with_capacity(block.len() / 64), 0, None);
        if self.framing == Framing::Single && last {
            records.push(Occurrence { row: 0, tag: 0, span: Span::new(0, end) });
            at = end;
        }
        while at < stop.min(end) && self.framing != Framing::Single {
            match frame(self.framing, block, at) {
                Ok(span) if span.end() <= end => {
                    records.push(Occurrence { row: records.len() as u32, tag: at as u32, span });
                    at = span.end();
                }
                // The padding may have been read as part of the length.
                framed => {
                    let is_sure = at + if self.framing == Framing::Varint { 10 } else { 4 } <= end;
                    fault = framed.err().filter(|_| is_sure).map(|len| self.absurd(len)).or(last.then(cut_short));
                    break;
                }
            }
        }
        let bad = fault.map(|fault| BadRecord { span: Span::new(at, 0), fault, fatal: true }).into_iter().collect();
        let extent = Extent { len: at, lines: records.len(), bad, ..Extent::default() };
        (records, extent)
    }

    fn absurd(&self, len: u64) -> Fault {
        Fault::new(format!("this record claims a length of {len} bytes, but {} MiB is the most", LONGEST_RECORD >> 20))
            .hint(format!("the file is damaged, is not protobuf, or its framing is not '{}'", self.framing))
    }
}

fn cut_short() -> Fault {
    Fault::new("the file ends in the middle of this record").hint("it was cut short, or is still being written")
}

impl read::Records for Records<'_> {
    fn bytes(&self) -> &Rc<Vec<u8>> {
        &self.bytes
    }

    fn rows(&self) -> usize {
        self.records.len()
    }

    fn span(&self, row: usize) -> Span {
        with_length(&self.records[row])
    }

    fn decode(&self, field: &Field, rows: Option<&[u32]>) -> Decoded {
        let Reader { messages, wanted, .. } = self.reader;
        let own = messages.0[0].field(&field.name).expect("the columns were made from the message");
        Decoder { messages, bytes: &self.bytes, depth: 0 }.field(own, wanted.slot(own), &self.found, rows, &field.ty)
    }
}
