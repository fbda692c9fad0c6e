//! Reads a stream on a thread of its own. A packed file cannot be split, but it can be unpacked while it is scanned.

use super::map::fill;
use std::{
    io::{self, Cursor, Read},
    sync::mpsc::{self, Receiver},
    thread,
};

const LOT: usize = 256 << 10;
const LOTS_AHEAD: usize = 4;

pub struct ReadAhead {
    /// An empty lot is the end.
    lots: Receiver<io::Result<Vec<u8>>>,
    current: Option<Cursor<Vec<u8>>>,
}

impl ReadAhead {
    /// The thread ends when this is dropped.
    pub fn new(mut stream: impl Read + Send + 'static) -> io::Result<ReadAhead> {
        let (sender, lots) = mpsc::sync_channel(LOTS_AHEAD);
        thread::Builder::new().spawn(move || {
            loop {
                let (mut lot, mut len) = (vec![0; LOT], 0);
                let read = fill(&mut stream, &mut lot, &mut len);
                lot.truncate(len);
                // What came before a failure is still wanted.
                if len > 0 && sender.send(Ok(lot)).is_err() {
                    return;
                }
                if read.is_err() || len < LOT {
                    let _ = sender.send(read.map(|()| Vec::new()));
                    return;
                }
            }
        })?;
        Ok(ReadAhead { lots, current: Some(Cursor::default()) })
    }
}

impl Read for ReadAhead {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.current.as_ref().is_some_and(|lot| lot.position() == lot.get_ref().len() as u64) {
            let lot = self.lots.recv().map_err(|_| io::Error::other("unpacking it failed"))??;
            self.current = (!lot.is_empty()).then(|| Cursor::new(lot));
        }
        self.current.as_mut().map_or(Ok(0), |lot| lot.read(out))
    }
}

#[test]
fn all_that_came_before_a_failure_is_given_first() {
    struct Failing;
    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::InvalidData.into())
        }
    }
    for len in [0, 1, LOT, 2 * LOT + 1] {
        let bytes: Vec<_> = (0..len).map(|at| (at % 251) as u8).collect();
        let (mut whole, mut before_failure) = (Vec::new(), Vec::new());
        ReadAhead::new(Cursor::new(bytes.clone())).unwrap().read_to_end(&mut whole).unwrap();
        let failing = Cursor::new(bytes.clone()).chain(Failing);
        let error = ReadAhead::new(failing).unwrap().read_to_end(&mut before_failure).unwrap_err();
        assert!(whole == bytes && before_failure == bytes && error.kind() == io::ErrorKind::InvalidData);
    }
}
