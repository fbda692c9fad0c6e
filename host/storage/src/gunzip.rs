//! Reads gzip, member after member.

use crate::decode::Stream;
use flate2::bufread::GzDecoder;
use parking_lot::Mutex;
use std::io::{self, BufRead, BufReader, Read};

type Decoder = GzDecoder<BufReader<Stream>>;

/// Decoders are used again because their memory is aligned, and glibc before 2.38 seldom reuses such memory once it is
/// freed. A new one for each of many small files would keep 46 KB a file.
static IDLE: Mutex<Vec<Decoder>> = Mutex::new(Vec::new());

/// Like `MultiGzDecoder`, but takes the zeros that tapes and block copies pad a file with.
pub struct GzipReader(Option<Decoder>);

fn nothing() -> BufReader<Stream> {
    BufReader::with_capacity(0, Box::new(io::empty()))
}

impl GzipReader {
    pub fn new(from: BufReader<Stream>) -> GzipReader {
        let mut decoder = IDLE.lock().pop().unwrap_or_else(|| GzDecoder::new(nothing()));
        decoder.reset(from);
        GzipReader(Some(decoder))
    }

    fn close(&mut self) {
        if let Some(mut decoder) = self.0.take() {
            decoder.reset(nothing());
            IDLE.lock().push(decoder);
        }
    }
}

impl Read for GzipReader {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.0 {
            let len = decoder.read(out)?;
            if len > 0 || out.is_empty() {
                return Ok(len);
            }
            let rest = decoder.get_mut();
            if rest.fill_buf()?.first().is_some_and(|&byte| byte != 0) {
                let rest = decoder.reset(nothing());
                decoder.reset(rest);
            } else if rest.bytes().find(|byte| !matches!(byte, Ok(0))).transpose()?.is_some() {
                return Err(io::Error::other("more follows a run of zeros"));
            } else {
                self.close();
            }
        }
        Ok(0)
    }
}

impl Drop for GzipReader {
    fn drop(&mut self) {
        self.close();
    }
}
