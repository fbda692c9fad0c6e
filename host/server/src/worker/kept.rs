//! A result's file, from which any format can be written.
//!
//! It is `MAGIC`, the columns, and then the kernels' blocks, each of these after its length. The value of a
//! bare expression has no columns, and its text stands in place of the blocks.

use super::Kept;
use crate::{Column, Printed, PrintedKind};
use std::{
    fs::{self, File},
    io::{self, BufReader, Read, Seek, Write},
    path::{Path, PathBuf},
};
use weir_spec::Type;

/// The last byte is the version. Raise it with any change to this file's layout, or to that of blocks.
const MAGIC: &[u8; 8] = b"weirres1";

pub struct Writer {
    file: File,
    path: PathBuf,
    number: usize,
}

impl Writer {
    pub fn new(folder: &Path, number: usize, columns: &[(String, Type)]) -> io::Result<Writer> {
        fs::create_dir_all(folder)?;
        let (path, columns) = (folder.join(number.to_string()), weir_spec::to_wire(&columns));
        let mut file = File::create(&path)?;
        file.write_all(&[MAGIC, &(columns.len() as u64).to_le_bytes(), &columns[..]].concat())?;
        Ok(Writer { file, path, number })
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)
    }

    pub fn finish(self) -> io::Result<Printed> {
        self.file.sync_data()?;
        // The job's folder, and the two that name it and the folder of all results.
        self.path.ancestors().skip(1).take(3).try_for_each(|folder| File::open(folder)?.sync_all())?;
        let mut reader = Reader::of(&self.path)?;
        let (kind, rows) = match reader.columns.is_empty() {
            true => (PrintedKind::Value, 1),
            false => (PrintedKind::Rows, reader.skip(u64::MAX)?),
        };
        let columns = reader.columns.into_iter().map(|(name, ty)| Column { name, ty: ty.to_string() }).collect();
        Ok(Printed { number: self.number, kind, rows, columns })
    }
}

pub struct Reader {
    file: BufReader<File>,
    len: u64,
    pub columns: Vec<(String, Type)>,
}

impl Reader {
    pub fn open(kept: &Kept) -> io::Result<Reader> {
        Reader::of(&kept.folder.join(kept.printed.number.to_string()))
    }

    fn of(path: &Path) -> io::Result<Reader> {
        let file = File::open(path)?;
        let mut reader = Reader { len: file.metadata()?.len(), file: BufReader::new(file), columns: Vec::new() };
        if reader.bytes()? != *MAGIC {
            return Err(io::Error::other("another version of weir wrote it, so run the job again"));
        }
        let columns = reader.next()?.unwrap_or_default();
        reader.columns = weir_spec::from_wire(&columns).map_err(|fault| io::Error::other(fault.message))?;
        Ok(reader)
    }

    pub fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        if self.is_at_end()? {
            return Ok(None);
        }
        let mut block = vec![0; u64::from_le_bytes(self.bytes()?) as usize];
        self.file.read_exact(&mut block).map(|()| Some(block))
    }

    /// Passes over the blocks that hold no more than the next `rows` rows. Gives how many they hold.
    pub fn skip(&mut self, rows: u64) -> io::Result<u64> {
        let mut skipped = 0;
        while !self.is_at_end()? {
            // A block begins with its count of rows.
            let (len, count) = (i64::from_le_bytes(self.bytes()?), u64::from(u32::from_le_bytes(self.bytes()?)));
            if skipped + count > rows {
                self.file.seek_relative(-12)?;
                break;
            }
            self.file.seek_relative(len - 4)?;
            skipped += count;
        }
        Ok(skipped)
    }

    pub fn value(self) -> io::Result<String> {
        io::read_to_string(self.file)
    }

    fn is_at_end(&mut self) -> io::Result<bool> {
        Ok(self.file.stream_position()? == self.len)
    }

    fn bytes<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.file.read_exact(&mut bytes).map(|()| bytes)
    }
}
