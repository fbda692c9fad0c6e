//! One file of an input.

use crate::{
    Found, Location,
    decode::{Reading, Stream, decoded},
    local::if_present,
    remote, space,
    space::Opening,
};
use parking_lot::Mutex;
use std::{
    io::{self, Cursor, Read, Seek, SeekFrom},
    ops::Range,
    os::unix::fs::MetadataExt,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

pub struct InputFile {
    /// What messages and `_file` call it.
    pub name: String,
    reading: Reading,
    content: Content,
}

enum Content {
    /// Only what it held when it was found is read, so a log that grows meanwhile gives one answer.
    Regular { found: Found, size: u64, plain: bool },
    /// It can be read once: what was looked at is kept, and the rest is opened when first needed.
    Pipe { path: Option<PathBuf>, head: Vec<u8>, rest: Mutex<Option<Stream>>, opened: bool },
}

impl InputFile {
    pub fn new(name: String, found: Found, reading: Reading) -> InputFile {
        let content = match found.size {
            Some(size) => Content::Regular { found, size, plain: false },
            None => Content::pipe(found.location.as_local().map(PathBuf::from)),
        };
        InputFile { name, reading, content }
    }

    /// For a file whose head has been read elsewhere.
    pub fn known_to_be(mut self, is_plain: bool) -> InputFile {
        if let Content::Regular { plain, .. } = &mut self.content {
            *plain = is_plain;
        }
        self
    }

    pub fn reading(&self) -> Reading {
        self.reading
    }

    pub fn standard_input(reading: Reading) -> InputFile {
        InputFile { name: "standard input".into(), reading, content: Content::pipe(None) }
    }

    /// The stored file, unless it is a pipe.
    pub fn found(&self) -> Option<&Found> {
        if let Content::Regular { found, .. } = &self.content { Some(found) } else { None }
    }

    /// Its size as stored, unless it is a pipe.
    pub fn size(&self) -> Option<u64> {
        if let Content::Regular { size, .. } = self.content { Some(size) } else { None }
    }

    /// Whether reading can begin anywhere. Known once the head has been read.
    pub fn is_plain(&self) -> bool {
        matches!(self.content, Content::Regular { plain: true, .. })
    }

    /// The first `len` bytes of its text, or all if there are fewer.
    pub fn head(&mut self, len: usize) -> io::Result<Vec<u8>> {
        if let Content::Pipe { path, head, rest, opened } = &mut self.content {
            if !std::mem::replace(opened, true) {
                let stream: Stream = match path {
                    Some(path) => Box::new(space().file(path, Opening::Read)?),
                    None => Box::new(space().standard_input()?),
                };
                *rest.get_mut() = Some(decoded(stream, &self.name, self.reading)?.0);
            }
            let lacking = len.saturating_sub(head.len()) as u64;
            rest.get_mut().as_mut().ok_or_else(read_twice)?.take(lacking).read_to_end(head)?;
            return Ok(head[..len.min(head.len())].to_vec());
        }
        let (stream, is_plain) = decoded(self.stored(0..len as u64, Arc::default())?, &self.name, self.reading)?;
        if let Content::Regular { plain, .. } = &mut self.content {
            *plain = is_plain;
        }
        let mut head = Vec::with_capacity(len.min(1 << 20));
        stream.take(len as u64).read_to_end(&mut head)?;
        Ok(head)
    }

    /// Its text from `offset` on. The bytes read, as stored, are added to `progress`.
    pub fn read_from(&self, offset: u64, progress: Arc<AtomicU64>) -> io::Result<Stream> {
        self.read_range(offset..offset, progress)
    }

    /// Like `read_from`, for a reader that knows about where it will stop. A remote file is fetched ahead up to there.
    pub fn read_range(&self, expected: Range<u64>, progress: Arc<AtomicU64>) -> io::Result<Stream> {
        let offset = expected.start;
        let mut stream: Stream = match &self.content {
            Content::Regular { plain: true, .. } => return self.stored(expected, progress),
            Content::Regular { .. } => decoded(self.stored(0..u64::MAX, progress)?, &self.name, self.reading)?.0,
            Content::Pipe { head, rest, .. } => {
                let from = Cursor::new(head.clone()).chain(rest.lock().take().ok_or_else(read_twice)?);
                Box::new(Counted { from, left: None, progress })
            }
        };
        io::copy(&mut stream.by_ref().take(offset), &mut io::sink())?;
        Ok(stream)
    }

    fn stored(&self, expected: Range<u64>, progress: Arc<AtomicU64>) -> io::Result<Stream> {
        let Content::Regular { found, size, .. } = &self.content else { unreachable!("a pipe is not stored") };
        let left = size.saturating_sub(expected.start);
        let from: Stream = match &found.location {
            Location::Remote(url) => Box::new(remote::Reader::new(url, *size, &found.version, expected)?),
            Location::Local(path) => {
                let mut file = if_present(space().file(path, Opening::Read))?.ok_or_else(changed)?;
                if file.metadata()?.ino().to_string() != found.version {
                    return Err(changed());
                }
                file.seek(SeekFrom::Start(expected.start))?;
                Box::new(file.take(left))
            }
        };
        Ok(Box::new(Counted { from, left: Some(left), progress }))
    }
}

impl Content {
    fn pipe(path: Option<PathBuf>) -> Content {
        Content::Pipe { path, head: Vec::new(), rest: Mutex::new(None), opened: false }
    }
}

fn read_twice() -> io::Error {
    io::Error::other("it can be read only once; save it to a file")
}

pub fn changed() -> io::Error {
    io::Error::new(io::ErrorKind::StaleNetworkFileHandle, "it was replaced, cut or deleted while it was being read")
}

pub fn is_changed(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::StaleNetworkFileHandle
}

struct Counted<R> {
    from: R,
    /// How many more bytes there must be.
    left: Option<u64>,
    progress: Arc<AtomicU64>,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let len = self.from.read(out)?;
        self.progress.fetch_add(len as u64, Ordering::Relaxed);
        match &mut self.left {
            Some(1..) if len == 0 && !out.is_empty() => return Err(changed()),
            Some(left) => *left -= len as u64,
            None => {}
        }
        Ok(len)
    }
}
