//! The reader of a file's format.

use super::{Extent, Records};
use crate::{Result, delimited, json, protobuf};
use std::rc::Rc;
use weir_spec::{Field, Format, Messages};

pub enum Reader {
    Delimited(Box<delimited::Reader>),
    Json(json::Reader),
    Protobuf(protobuf::Reader),
}

impl Reader {
    pub fn new(format: &Format, fields: &[Field], messages: &Rc<Messages>) -> Result<Reader> {
        Ok(match format {
            Format::Delimited(text) => Reader::Delimited(Box::new(delimited::Reader::new((**text).clone())?)),
            Format::Json { array, nulls } => Reader::Json(json::Reader::new(fields, *array, nulls)),
            &Format::Protobuf(framing) => Reader::Protobuf(protobuf::Reader::new(fields, messages.clone(), framing)),
        })
    }

    /// Lends `take` the whole records that begin before `stop`. The block ends with padding; `last` says that the file
    /// does too.
    pub fn read<T>(
        &mut self,
        block: Vec<u8>,
        stop: usize,
        last: bool,
        take: impl FnOnce(&dyn Records, Extent) -> T,
    ) -> T {
        match self {
            Reader::Delimited(reader) => {
                let (records, extent) = reader.read(block, stop, last);
                take(&records, extent)
            }
            Reader::Json(reader) => {
                let (records, extent) = reader.read(block, stop, last);
                take(&records, extent)
            }
            Reader::Protobuf(reader) => {
                let (records, extent) = reader.read(block, stop, last);
                take(&records, extent)
            }
        }
    }
}
