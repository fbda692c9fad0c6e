//! Bytes that wait in memory or, when there are too many, in a file that has no name and so cannot be left behind.

use crate::{Error, Result};
use bytes::Bytes;
use std::{
    fs::File,
    io::{self, Write},
    ops::Range,
    os::unix::fs::FileExt,
    sync::Arc,
};

#[derive(Clone)]
pub enum Stored {
    Memory(Bytes),
    File(Arc<File>, Range<u64>),
}

#[derive(Default)]
pub struct Scratch {
    file: Option<Arc<File>>,
    len: u64,
}

fn unusable(error: io::Error) -> Error {
    Error::writing(format_args!("a scratch file in {}", std::env::temp_dir().display()), &error)
        .hint("TMPDIR names the folder")
}

impl Scratch {
    pub fn store(&mut self, bytes: &[u8]) -> Result<Stored> {
        let file = self.file.take().map_or_else(|| tempfile::tempfile().map(Arc::new), Ok).map_err(unusable)?;
        self.file.insert(file.clone()).write_all(bytes).map_err(unusable)?;
        self.len += bytes.len() as u64;
        Ok(Stored::File(file, self.len - bytes.len() as u64..self.len))
    }
}

impl Stored {
    pub fn load(self) -> Result<Bytes> {
        match self {
            Stored::Memory(bytes) => Ok(bytes),
            Stored::File(file, place) => {
                let mut bytes = vec![0; (place.end - place.start) as usize];
                file.read_exact_at(&mut bytes, place.start).map(|()| bytes.into()).map_err(unusable)
            }
        }
    }
}
