//! Writes gzip on several threads. It is one member, since some readers stop silently after the first.

use flate2::{Compression, Crc, write::DeflateEncoder};
use std::{
    io::{self, Write},
    panic::resume_unwind,
    thread,
};

/// Each is packed alone. The file is the same however many threads there are.
const LOT: usize = 1 << 20;
/// No name or time, from an unknown system (RFC 1952).
const HEADER: [u8; 10] = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0xFF];
/// The last block, which is empty (RFC 1951).
const LAST_BLOCK: [u8; 2] = [3, 0];

pub struct GzipWriter<W> {
    to: W,
    threads: usize,
    waiting: Vec<u8>,
    checksum: Crc,
}

impl<W: Write> GzipWriter<W> {
    pub fn new(mut to: W, threads: usize) -> io::Result<GzipWriter<W>> {
        to.write_all(&HEADER)?;
        Ok(GzipWriter { to, threads, waiting: Vec::new(), checksum: Crc::new() })
    }

    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.waiting.extend_from_slice(bytes);
        while self.waiting.len() >= self.threads * LOT {
            self.pack(self.threads * LOT)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<W> {
        self.pack(self.waiting.len())?;
        let [sum, len] = [self.checksum.sum(), self.checksum.amount()].map(u32::to_le_bytes);
        self.to.write_all(&[&LAST_BLOCK[..], &sum, &len].concat())?;
        Ok(self.to)
    }

    fn pack(&mut self, len: usize) -> io::Result<()> {
        thread::scope(|scope| {
            let start = |lot| thread::Builder::new().spawn_scoped(scope, move || deflate(lot));
            let packers = self.waiting[..len].chunks(LOT).map(start).collect::<io::Result<Vec<_>>>()?;
            self.checksum.update(&self.waiting[..len]);
            let mut packed =
                packers.into_iter().map(|packer| packer.join().unwrap_or_else(|panic| resume_unwind(panic)));
            packed.try_for_each(|blocks| self.to.write_all(&blocks?))
        })?;
        self.waiting.drain(..len);
        Ok(())
    }
}

/// Blocks that end on a byte, and of which none is marked as the last, so that others can follow.
fn deflate(lot: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(3));
    encoder.write_all(lot)?;
    encoder.flush_finish()
}

#[test]
fn any_number_of_threads_gives_one_member_that_reads_back() {
    use std::io::Read;
    let text: String = (0..400_000).map(|number| format!("{number},\n")).collect();
    for len in [0, 1, LOT, 2 * LOT, text.len()] {
        let [alone, together] = [1, 2].map(|threads| {
            let mut writer = GzipWriter::new(Vec::new(), threads).unwrap();
            text.as_bytes()[..len].chunks(70_001).for_each(|bytes| writer.write(bytes).unwrap());
            writer.finish().unwrap()
        });
        let mut read = String::new();
        flate2::read::GzDecoder::new(&together[..]).read_to_string(&mut read).unwrap();
        assert!(read == text[..len] && alone == together, "{len} bytes");
    }
}
