//! Standard output and standard error: tables on a terminal, CSV in a pipe, notes and the progress bar.

mod table;

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use std::{
    fs::File,
    io::{self, IsTerminal, Write},
    os::fd::AsFd,
    sync::OnceLock,
};
use table::Cells;
use weir_engine::Console;
use weir_server::Format;
use weir_spec::{Encoding, Type};

pub struct Terminal {
    format: Format,
    is_terminal: bool,
    quiet: bool,
    result: Mutex<Current>,
    unsent: Mutex<Unsent>,
    bar: OnceLock<ProgressBar>,
}

#[derive(Default)]
struct Current {
    is_first: Option<bool>,
    /// `None` for a result that is printed as it comes.
    cells: Option<Cells>,
}

/// The start of a character whose end has not been printed yet.
#[derive(Default)]
struct Unsent(Vec<u8>);

impl Unsent {
    /// Spells out the control characters that could move a terminal's cursor or change its state.
    fn harmless(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut bytes = [&std::mem::take(&mut self.0), bytes].concat();
        if let Err(error) = str::from_utf8(&bytes)
            && error.error_len().is_none()
        {
            self.0 = bytes.split_off(error.valid_up_to());
        }
        let text = String::from_utf8_lossy(&bytes);
        let piece = |piece: &str| {
            let kept = piece.trim_end_matches(['\n', '\t']);
            weir_spec::printable(kept) + &piece[kept.len()..]
        };
        text.split_inclusive(['\n', '\t']).map(piece).collect::<String>().into()
    }
}

impl Terminal {
    pub fn new(quiet: bool) -> Terminal {
        let is_terminal = io::stdout().is_terminal();
        let format = if is_terminal { Format::Cells } else { Format::Csv };
        Terminal {
            format,
            is_terminal,
            quiet,
            result: Mutex::default(),
            unsent: Mutex::default(),
            bar: OnceLock::new(),
        }
    }

    pub fn in_format(self, format: Option<Format>) -> Terminal {
        Terminal { format: format.unwrap_or(self.format), ..self }
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// For a later run in the same process. In a pipe, an empty line still comes between two results.
    pub fn successor(&self) -> Terminal {
        let is_first = self.result.lock().is_first.filter(|_| !self.is_terminal);
        Terminal { result: Mutex::new(Current { is_first, ..Current::default() }), ..Terminal::new(self.quiet) }
    }

    /// Rust's own standard output would search every block for its last line.
    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let mut out = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        out.write_all(&if self.is_terminal {
            self.unsent.lock().harmless(bytes).into()
        } else {
            std::borrow::Cow::from(bytes)
        })
    }

    /// The bar draws itself only on a terminal.
    pub fn show_progress(&self, done: u64, total: Option<u64>, compiling: Option<String>) {
        if self.quiet {
            return;
        }
        let template = match total {
            _ if compiling.is_some() => "{spinner} compiling {msg} for its first use, {elapsed}",
            Some(total) if done < total => "{spinner} {wide_bar} {decimal_bytes} of {decimal_total_bytes}, {eta} left",
            _ => "{spinner} {decimal_bytes} read, {elapsed}",
        };
        let bar = self.bar.get_or_init(ProgressBar::no_length);
        bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
        bar.set_message(weir_spec::printable(&compiling.unwrap_or_default()));
        bar.update(|state| {
            state.set_len(total.unwrap_or(u64::MAX));
            state.set_pos(done);
        });
    }

    pub fn hide_progress(&self) {
        self.bar.get().into_iter().for_each(ProgressBar::finish_and_clear);
    }

    fn beside_bar<T>(&self, print: impl FnOnce() -> T) -> T {
        match self.bar.get() {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }
}

impl Console for Terminal {
    fn encoding(&self) -> Option<Encoding> {
        self.format.encoding().filter(|_| self.format != Format::Csv)
    }

    fn begin(&self, columns: &[(String, Type)]) -> io::Result<()> {
        let (mut result, cells) = (self.result.lock(), (!columns.is_empty()).then(|| Cells::new(columns)));
        *result = Current { is_first: Some(result.is_first.is_none()), cells };
        if result.is_first == Some(true) { Ok(()) } else { self.beside_bar(|| self.write(b"\n")) }
    }

    fn print(&self, bytes: &[u8]) -> io::Result<()> {
        let mut result = self.result.lock();
        let Some(cells) = &mut result.cells else { return self.write(bytes) };
        cells.push(bytes);
        Ok(())
    }

    fn end(&self) -> io::Result<()> {
        let result = self.result.lock();
        result.cells.as_ref().map_or(Ok(()), |cells| self.beside_bar(|| self.write(cells.table().as_bytes())))
    }

    fn log(&self, line: &str) {
        // Nobody may be reading.
        let _ = self.beside_bar(|| io::stderr().write_all((weir_spec::printable(line) + "\n").as_bytes()));
    }

    fn warn(&self, warning: &str) {
        self.log(&format!("warning: {warning}"));
    }

    fn note(&self, note: &str) {
        if !self.quiet {
            self.beside_bar(|| anstream::eprintln!("note: {}", weir_spec::printable(note)));
        }
    }
}
