//! Undoes compression and text encodings.

use encoding_rs::{Decoder, DecoderResult, UTF_8};
use flate2::bufread::GzDecoder;
use std::{
    fs,
    io::{self, BufRead, BufReader, Cursor, Read},
    path::Path,
};

pub type TextEncoding = &'static encoding_rs::Encoding;
pub type Stream = Box<dyn Read + Send>;

const BUFFER: usize = 64 << 10;

/// The encoding with this WHATWG label.
pub fn text_encoding(label: &str) -> Option<TextEncoding> {
    encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
}

/// A small file, such as a script: UTF-8, or what its byte-order mark says.
pub fn read_text(path: &Path) -> io::Result<String> {
    match UTF_8.decode(&fs::read(path)?) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(io::Error::other("it is not UTF-8 text; save it as UTF-8")),
    }
}

/// The first few bytes of a stream, and the stream from its start.
fn peek(mut stream: Stream) -> io::Result<(Vec<u8>, Stream)> {
    let mut first = Vec::new();
    stream.by_ref().take(6).read_to_end(&mut first)?;
    Ok((first.clone(), Box::new(Cursor::new(first).chain(stream))))
}

/// The stream as UTF-8, and whether that is just its own bytes.
pub fn decoded(stream: Stream, name: &str, encoding: Option<TextEncoding>) -> io::Result<(Stream, bool)> {
    let (first, stream) = peek(stream)?;
    let buffered = |stream| BufReader::with_capacity(BUFFER, stream);
    let unsupported =
        |kind| Err(io::Error::other(format!("it is {kind}, and weir reads text that is plain, gzip or zstd")));
    let (stream, packed): (Stream, bool) = match first[..] {
        [0x1F, 0x8B, ..] => (Box::new(Unpacked("gzip", GzipMembers(Some(GzDecoder::new(buffered(stream)))))), true),
        [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => {
            (Box::new(Unpacked("zstd", zstd::Decoder::with_buffer(buffered(stream))?)), true)
        }
        [b'P', b'K', 3, 4, ..] => return unsupported("a zip file or a workbook"),
        [b'B', b'Z', b'h', _, b'1', b'A'] => return unsupported("bzip2"),
        [0xFD, b'7', b'z', b'X', b'Z', 0] => return unsupported("xz"),
        [] | [_] | [_, _] | [_, _, _] if name.ends_with(".gz") || name.ends_with(".zst") => {
            return Err(io::Error::other("the compressed data is cut short"));
        }
        _ => (stream, false),
    };
    let (first, stream) = peek(stream)?;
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

/// Like `MultiGzDecoder`, but takes the zeros that tapes and block copies pad a file with.
struct GzipMembers(Option<GzDecoder<BufReader<Stream>>>);

impl Read for GzipMembers {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let len = member.read(out)?;
            if len > 0 || out.is_empty() {
                return Ok(len);
            }
            let mut rest = self.0.take().expect("it was just read").into_inner();
            if rest.fill_buf()?.first().is_some_and(|&byte| byte != 0) {
                self.0 = Some(GzDecoder::new(rest));
            } else if rest.bytes().find(|byte| !matches!(byte, Ok(0))).transpose()?.is_some() {
                return Err(io::Error::other("more follows a run of zeros"));
            }
        }
        Ok(0)
    }
}

/// Says what a decompressor's errors mean.
struct Unpacked<R>(&'static str, R);

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.1.read(out).map_err(|error| match error.kind() {
            _ if error.raw_os_error().is_some() => error,
            io::ErrorKind::UnexpectedEof => io::Error::other(format!("the {} data is cut short", self.0)),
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
