//! Reads a stream on a thread of its own. A packed file cannot be split, but it can be unpacked while it is scanned.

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
                let mut lot = Vec::with_capacity(LOT);
                let read = stream.by_ref().take(LOT as u64).read_to_end(&mut lot);
                // What came before a failure is still wanted.
                if !lot.is_empty() && sender.send(Ok(lot)).is_err() {
                    return;
                }
                if !matches!(read, Ok(LOT)) {
                    let _ = sender.send(read.map(|_| Vec::new()));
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
