//! Bytes that wait in memory or, when there are too many, in a file that has no name and so cannot be left behind.

use super::memory::Memory;
use crate::{Error, Result};
use bytes::Bytes;
use parking_lot::Mutex;
use std::{
    fs::File,
    io,
    ops::Range,
    os::unix::fs::FileExt,
    sync::{Arc, atomic::Ordering},
};

/// Small things go to a file together, in lots of about this size.
pub const LOT_BYTES: usize = 1 << 20;

pub enum Stored {
    Memory(Bytes),
    File(Arc<File>, Range<u64>),
}

/// One file, made when first needed. Its space is free again once this and all that it stored are dropped.
pub struct Scratch {
    pub memory: Arc<Memory>,
    /// With its length.
    file: Mutex<Option<(Arc<File>, u64)>>,
}

impl Scratch {
    pub fn new(memory: &Arc<Memory>) -> Scratch {
        Scratch { memory: memory.clone(), file: Mutex::default() }
    }

    /// Holds the bytes in memory if there is room.
    pub fn keep(&self, bytes: Vec<u8>) -> Result<Stored> {
        if self.memory.is_full() { self.spill(&bytes) } else { Ok(Stored::Memory(self.memory.hold(bytes))) }
    }

    pub fn spill(&self, bytes: &[u8]) -> Result<Stored> {
        let write = || {
            let (file, place) = self.reserve(bytes.len() as u64)?;
            file.write_all_at(bytes, place.start)?;
            weir_storage::keep_up_with_disk(&file, place.clone()).map(|()| Stored::File(file, place))
        };
        self.memory.spilled.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        write().map_err(|error| match weir_storage::space().is_confined() {
            true => Error::writing("a scratch file", &error),
            false => Error::writing(format_args!("a scratch file in {}", self.memory.scratch.display()), &error)
                .hint("name a folder with room: Set scratch = \"/data/tmp\""),
        })
    }

    fn reserve(&self, len: u64) -> io::Result<(Arc<File>, Range<u64>)> {
        let mut slot = self.file.lock();
        let (file, end) = match &mut *slot {
            Some(made) => made,
            None => slot.insert((Arc::new(tempfile::tempfile_in(&self.memory.scratch)?), 0)),
        };
        *end += len;
        Ok((file.clone(), *end - len..*end))
    }
}

impl Stored {
    pub fn load(&self) -> Result<Bytes> {
        match self {
            Stored::Memory(bytes) => Ok(bytes.clone()),
            Stored::File(file, place) => {
                let mut bytes = vec![0; (place.end - place.start) as usize];
                file.read_exact_at(&mut bytes, place.start)
                    .map_err(|error| Error::reading("a scratch file", &error))?;
                Ok(bytes.into())
            }
        }
    }
}

/// Blocks that are read once, in the order they came. However small they are, they are spilled in large lots.
#[derive(Default)]
pub struct Pile {
    /// In a lot, each block follows its length.
    lots: Vec<Stored>,
    held: Vec<Bytes>,
    held_bytes: usize,
    pub bytes: usize,
}

impl Pile {
    pub fn push(&mut self, block: Vec<u8>, scratch: &Scratch) -> Result<()> {
        (self.bytes, self.held_bytes) = (self.bytes + block.len(), self.held_bytes + block.len());
        self.held.push(scratch.memory.hold(block));
        if !scratch.memory.is_full() || self.held_bytes < scratch.memory.least_spill {
            return Ok(());
        }
        let mut lot = Vec::with_capacity(std::mem::take(&mut self.held_bytes).min(LOT_BYTES) * 9 / 8);
        let mut blocks = std::mem::take(&mut self.held).into_iter().peekable();
        while let Some(block) = blocks.next() {
            lot.extend_from_slice(&block.len().to_ne_bytes());
            lot.extend_from_slice(&block);
            if lot.len() >= LOT_BYTES || blocks.peek().is_none() {
                self.lots.push(scratch.spill(&lot)?);
                lot.clear();
            }
        }
        Ok(())
    }

    pub fn for_each(self, mut each: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        for lot in self.lots {
            let mut rest = &lot.load()?[..];
            while let Some((len, after)) = rest.split_first_chunk() {
                let block;
                (block, rest) = after.split_at(usize::from_ne_bytes(*len));
                each(block)?;
            }
        }
        self.held.into_iter().try_for_each(|block| each(&block))
    }
}
