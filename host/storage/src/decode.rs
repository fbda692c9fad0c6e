//! Undoes compression and text encodings.

use crate::{gunzip::GzipReader, input::is_changed, is_outage, space};
use encoding_rs::{Decoder, DecoderResult, UTF_8};
use std::{
    io::{self, BufRead, BufReader, Cursor, Read},
    path::Path,
};

pub type TextEncoding = &'static encoding_rs::Encoding;
pub type Stream = Box<dyn Read + Send>;

const LONGEST_TEXT: u64 = 16 << 20;
const BUFFER: usize = 64 << 10;
/// How much of a binary file is unpacked to see whether it is packed: more than a block of zstd.
const TRIAL: usize = 256 << 10;

/// The encoding with this WHATWG label.
pub fn text_encoding(label: &str) -> Option<TextEncoding> {
    encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
}

/// A small file, such as a script: UTF-8, or what its byte-order mark says.
pub fn read_text(path: &Path) -> io::Result<String> {
    let too_long = || io::Error::other(format!("it is larger than {} MiB", LONGEST_TEXT >> 20));
    match UTF_8.decode(&space().read_at_most(path, LONGEST_TEXT)?.ok_or_else(too_long)?) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(io::Error::other("it is not UTF-8 text; save it as UTF-8")),
    }
}

/// What a file's bytes are taken for, once they are unpacked.
#[derive(Clone, Copy)]
pub enum Reading {
    /// Without an encoding, it is UTF-8 or what a byte-order mark says.
    Text(Option<TextEncoding>),
    Binary,
}

#[derive(Clone, Copy, PartialEq)]
enum Packing {
    Gzip,
    Zstd,
}

impl Packing {
    fn of_magic(first: &[u8]) -> Option<Packing> {
        match first {
            [0x1F, 0x8B, ..] => Some(Packing::Gzip),
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Packing::Zstd),
            _ => None,
        }
    }

    fn of_name(name: &str) -> Option<Packing> {
        name.ends_with(".gz").then_some(Packing::Gzip).or(name.ends_with(".zst").then_some(Packing::Zstd))
    }

    fn unpack(self, stream: Stream) -> io::Result<Stream> {
        Ok(match self {
            Packing::Gzip => Box::new(Unpacked("gzip", GzipReader::new(buffered(stream)))),
            Packing::Zstd => Box::new(Unpacked("zstd", zstd::Decoder::with_buffer(buffered(stream))?)),
        })
    }

    /// Whether the start of a file unpacks as far as it goes. A record's length can look like any magic number.
    fn fits(self, start: &[u8]) -> io::Result<bool> {
        // The method, the effort and the system, as RFC 1952 numbers them.
        let is_gzip_header = start.len() < 10 || matches!(start, [_, _, 8, _, _, _, _, _, 0 | 2 | 4, 0..=19 | 255, ..]);
        let mut unpacked = self.unpack(Box::new(Cursor::new(start.to_vec())))?.take(4 * TRIAL as u64);
        let (outcome, gave_bytes) = (io::copy(&mut unpacked, &mut io::sink()), unpacked.limit() < 4 * TRIAL as u64);
        let is_sound = outcome.err().is_none_or(|error| error.kind() == io::ErrorKind::UnexpectedEof);
        // Any bytes at all may follow the magic number of a frame that zstd skips.
        Ok(is_sound && if self == Packing::Gzip { is_gzip_header } else { gave_bytes || start[0] == 0x28 })
    }
}

fn buffered(stream: Stream) -> BufReader<Stream> {
    BufReader::with_capacity(BUFFER, stream)
}

/// The first bytes of a stream, and the stream from its start.
fn peek(mut stream: Stream, len: usize) -> io::Result<(Vec<u8>, Stream)> {
    let mut first = Vec::new();
    stream.by_ref().take(len as u64).read_to_end(&mut first)?;
    Ok((first.clone(), Box::new(Cursor::new(first).chain(stream))))
}

/// The stream without its compression, and whether it had any.
fn unpacked(stream: Stream, name: &str, reading: Reading) -> io::Result<(Stream, bool)> {
    let (first, stream) = peek(stream, 6)?;
    let unsupported =
        |kind| Err(io::Error::other(format!("it is {kind}, and weir reads text that is plain, gzip or zstd")));
    match (Packing::of_magic(&first), reading, &first[..]) {
        (Some(packing), Reading::Binary, _) if Packing::of_name(name) != Some(packing) => {
            let (start, stream) = peek(stream, TRIAL)?;
            Ok(if packing.fits(&start)? { (packing.unpack(stream)?, true) } else { (stream, false) })
        }
        (Some(packing), ..) => Ok((packing.unpack(stream)?, true)),
        (_, Reading::Text(None), [b'P', b'K', 3, 4, ..]) => unsupported("a zip file or a workbook"),
        (_, Reading::Text(None), [b'B', b'Z', b'h', _, b'1', b'A']) => unsupported("bzip2"),
        (_, Reading::Text(None), [0xFD, b'7', b'z', b'X', b'Z', 0]) => unsupported("xz"),
        _ if first.len() < 4 && Packing::of_name(name).is_some() => {
            Err(io::Error::other("the compressed data is cut short"))
        }
        _ => Ok((stream, false)),
    }
}

/// The stream unpacked and, if it is text, as UTF-8; and whether that is just its own bytes.
pub fn decoded(stream: Stream, name: &str, reading: Reading) -> io::Result<(Stream, bool)> {
    let (stream, packed) = unpacked(stream, name, reading)?;
    let Reading::Text(encoding) = reading else { return Ok((stream, !packed)) };
    let (first, stream) = peek(stream, 6)?;
    match encoding_rs::Encoding::for_bom(&first).map(|(marked, _)| marked).or(encoding) {
        Some(encoding) if encoding != UTF_8 => {
            let transcoder = Transcoder {
                from: buffered(stream),
                decoder: encoding.new_decoder(),
                ready: Cursor::default(),
                ended: false,
            };
            Ok((Box::new(transcoder), false))
        }
        _ => Ok((stream, !packed)),
    }
}

/// Says what a decompressor's errors mean.
struct Unpacked<R>(&'static str, R);

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.1.read(out).map_err(|error| match error.kind() {
            _ if error.raw_os_error().is_some() || is_outage(&error) || is_changed(&error) => error,
            io::ErrorKind::PermissionDenied => error,
            io::ErrorKind::UnexpectedEof => io::Error::new(error.kind(), format!("the {} data is cut short", self.0)),
            _ => io::Error::other(format!("the {} data is damaged ({error})", self.0)),
        })
    }
}

/// Invalid bytes are an error. The ready-made readers would replace them silently.
struct Transcoder {
    from: BufReader<Stream>,
    decoder: Decoder,
    ready: Cursor<Vec<u8>>,
    ended: bool,
}

impl Read for Transcoder {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.ready.fill_buf()?.is_empty() && !self.ended {
            let (bytes, mut text) = (self.from.fill_buf()?, vec![0; BUFFER]);
            self.ended = bytes.is_empty();
            let (result, read, written) = self.decoder.decode_to_utf8_without_replacement(bytes, &mut text, self.ended);
            if let DecoderResult::Malformed(..) = result {
                return Err(io::Error::other(format!(
                    "it is not valid {}; is `encoding` right?",
                    self.decoder.encoding().name()
                )));
            }
            self.from.consume(read);
            text.truncate(written);
            self.ready = Cursor::new(text);
        }
        self.ready.read(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use flate2::{Compression, read::GzEncoder};

    fn read(bytes: &[u8], reading: Reading) -> io::Result<Vec<u8>> {
        let mut all = Vec::new();
        decoded(Box::new(Cursor::new(bytes.to_vec())), "data", reading)?.0.read_to_end(&mut all).map(|_| all)
    }

    #[test]
    fn binary_that_only_begins_like_something_else_is_left_alone() {
        let starts: [&[u8]; 6] =
            [b"\x1F\x8B\x08\0", b"\x1F\x8B\0\0", b"\x50\x2A\x4D\x18", b"PK\x03\x04", b"\xFF\xFE\0\0", b"BZh91A"];
        for (start, filler) in starts.iter().flat_map(|start| (1..=255).map(move |filler| (start, filler))) {
            let bytes = [start, &b"\x0A\x9B\x96\x22"[..], &[filler; 70_000]].concat();
            assert!(read(&bytes, Reading::Binary).unwrap() == bytes, "{start:?}, then {filler}");
        }
    }

    #[test]
    fn packed_binary_is_unpacked_and_must_be_whole() {
        let (bytes, mut gzip) = ((0..200_000u32).flat_map(u32::to_le_bytes).collect::<Vec<_>>(), Vec::new());
        GzEncoder::new(&bytes[..], Compression::fast()).read_to_end(&mut gzip).unwrap();
        for packed in [gzip, zstd::encode_all(&bytes[..], 1).unwrap()] {
            assert!(read(&packed, Reading::Binary).unwrap() == bytes);
            for len in [4, 11, 1000, packed.len() - 1] {
                assert!(read(&packed[..len], Reading::Binary).unwrap_err().to_string().contains("cut short"));
            }
        }
    }

    #[test]
    fn text_with_a_given_encoding_may_begin_like_an_archive() {
        assert!(read(b"BZh91AY,1", Reading::Text(None)).is_err());
        assert_eq!(read(b"BZh91AY,1", Reading::Text(Some(UTF_8))).unwrap(), b"BZh91AY,1");
    }
}
