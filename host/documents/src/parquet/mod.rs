//! Parquet files. Blocks gather into row groups, each is encoded on a thread of its own, and they are written in order.

mod bits;
mod chunk;
mod levels;
mod plain;
mod row_group;
mod schema;

use crate::{Error, Result};
use chunk::Chunk;
use parquet::{errors::ParquetError, file::writer::SerializedFileWriter};
use row_group::Encoder;
use std::{collections::VecDeque, io::Write, mem, panic, sync::Arc, thread, thread::JoinHandle};
use weir_spec::Type;

/// A row group ends with the block that takes it to either of these.
const GROUP_ROWS: usize = 128 << 10;
const GROUP_BYTES: usize = 32 << 20;
/// Each thread holds a row group, so this bounds memory.
const MOST_THREADS: usize = 16;

pub struct Parquet {
    /// Writes to a buffer, which is emptied into the caller's output.
    file: SerializedFileWriter<Vec<u8>>,
    encoder: Arc<Encoder>,
    threads: usize,
    encoding: VecDeque<JoinHandle<Result<Vec<Chunk>>>>,
    gathered: Gathered,
}

#[derive(Default)]
struct Gathered {
    blocks: Vec<Vec<u8>>,
    rows: usize,
    bytes: usize,
}

impl Parquet {
    /// Up to `threads` row groups are encoded at once. The file's bytes do not depend on how many.
    pub fn new(columns: &[(String, Type)], threads: usize) -> Result<Parquet> {
        let (schema, shapes) = schema::of(columns)?;
        let file = SerializedFileWriter::new(Vec::new(), schema, Arc::default())?;
        let leaves = file.schema_descr().columns().to_vec();
        Ok(Parquet {
            encoder: Arc::new(Encoder { shapes, leaves }),
            file,
            threads: threads.clamp(1, MOST_THREADS),
            encoding: VecDeque::new(),
            gathered: Gathered::default(),
        })
    }

    /// Adds rows, and writes any row groups that are ready. It waits while every thread is busy.
    pub fn push(&mut self, block: Vec<u8>, out: &mut dyn Write) -> Result<()> {
        let rows = u32::from_ne_bytes(*block.first_chunk().expect("a block begins with its row count")) as usize;
        if rows > 0 {
            self.gathered.rows += rows;
            // A block's small integers take eight bytes each once they are read.
            self.gathered.bytes += block.len().max(rows * self.encoder.leaves.len() * size_of::<i64>());
            self.gathered.blocks.push(block);
        }
        if self.gathered.rows >= GROUP_ROWS || self.gathered.bytes >= GROUP_BYTES {
            self.write_groups(self.threads - 1, out)?;
            let (encoder, blocks) = (self.encoder.clone(), mem::take(&mut self.gathered).blocks);
            self.encoding.push_back(thread::spawn(move || encoder.encode(blocks)));
        }
        Ok(())
    }

    /// Writes the remaining rows and the footer.
    pub fn finish(mut self, out: &mut dyn Write) -> Result<()> {
        let blocks = mem::take(&mut self.gathered).blocks;
        let last = (!blocks.is_empty()).then(|| self.encoder.encode(blocks));
        self.write_groups(0, out)?;
        if let Some(chunks) = last {
            self.write_group(chunks?, out)?;
        }
        out.write_all(&self.file.into_inner()?).map_err(Error::Output)
    }

    /// Writes the oldest row groups: those that are ready, and as many more as leave at most `keep`.
    fn write_groups(&mut self, keep: usize, out: &mut dyn Write) -> Result<()> {
        loop {
            let must_wait = self.encoding.len() > keep;
            let Some(oldest) = self.encoding.pop_front_if(|oldest| must_wait || oldest.is_finished()) else {
                return Ok(());
            };
            self.write_group(oldest.join().unwrap_or_else(|cause| panic::resume_unwind(cause))?, out)?;
        }
    }

    fn write_group(&mut self, chunks: Vec<Chunk>, out: &mut dyn Write) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for chunk in chunks {
            group.append_column(&chunk.pages, chunk.summary)?;
        }
        group.close()?;
        let written = self.file.inner_mut();
        out.write_all(written).map_err(Error::Output)?;
        written.clear();
        Ok(())
    }
}

/// The library writes only to memory, so none of its errors is the output's.
impl From<ParquetError> for Error {
    fn from(error: ParquetError) -> Error {
        Error::unfit(error.to_string())
    }
}
