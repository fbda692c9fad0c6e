//! Where a worker's results and notes go.

use super::{Report, kept};
use crate::{LogKind, LogLine};
use std::{
    cell::{Cell, RefCell},
    io,
    path::Path,
};
use weir_engine::Console;
use weir_spec::{Encoding, Type};

const MOST_RESULTS: usize = 1000;
/// Of each kind of line, so that chatter hides no warning of skipped rows.
const MOST_LOG_BYTES: usize = 128 << 10;

/// Keeps results in a folder, and tells the server of them and of the log.
pub struct Reporter<'a> {
    folder: &'a Path,
    results: Cell<usize>,
    current: RefCell<Option<kept::Writer>>,
    logged: [Cell<usize>; 3],
}

impl Reporter<'_> {
    pub fn new(folder: &Path) -> Reporter<'_> {
        Reporter { folder, results: Cell::new(0), current: RefCell::default(), logged: Default::default() }
    }

    fn report(&self, kind: LogKind, text: &str) {
        let logged = &self.logged[kind as usize];
        let before = logged.replace(logged.get() + text.len() + size_of::<LogLine>());
        if logged.get() <= MOST_LOG_BYTES {
            Report::Log(LogLine { kind, text: text.into() }).send();
        } else if before <= MOST_LOG_BYTES {
            Report::Log(LogLine { kind, text: "(later lines are left out)".into() }).send();
        }
    }
}

impl Console for Reporter<'_> {
    fn encoding(&self) -> Option<Encoding> {
        Some(Encoding::Blocks)
    }

    fn begin(&self, columns: &[(String, Type)]) -> io::Result<()> {
        if self.results.replace(self.results.get() + 1) == MOST_RESULTS {
            return Err(io::Error::other(format!("a job can print at most {MOST_RESULTS} results")));
        }
        self.current.replace(Some(kept::Writer::new(self.folder, self.results.get(), columns)?));
        Ok(())
    }

    fn print(&self, bytes: &[u8]) -> io::Result<()> {
        self.current.borrow_mut().as_mut().expect("a result has begun").write(bytes)
    }

    fn end(&self) -> io::Result<()> {
        self.current.take().expect("a result has begun").finish().map(|printed| Report::Printed(printed).send())
    }

    fn note(&self, note: &str) {
        self.report(LogKind::Note, note);
    }

    fn warn(&self, warning: &str) {
        self.report(LogKind::Warning, warning);
    }

    fn log(&self, line: &str) {
        self.report(LogKind::Udf, line);
    }
}

/// Holds a short result, as a JSON array.
#[derive(Default)]
pub struct Collector(pub RefCell<Vec<u8>>);

impl Console for Collector {
    fn encoding(&self) -> Option<Encoding> {
        Some(Encoding::Json { array: true })
    }

    fn begin(&self, _: &[(String, Type)]) -> io::Result<()> {
        Ok(())
    }

    fn print(&self, bytes: &[u8]) -> io::Result<()> {
        self.0.borrow_mut().extend_from_slice(bytes);
        Ok(())
    }

    fn end(&self) -> io::Result<()> {
        Ok(())
    }

    fn note(&self, _: &str) {}

    fn warn(&self, _: &str) {}

    fn log(&self, _: &str) {}
}
