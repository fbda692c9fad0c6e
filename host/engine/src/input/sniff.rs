//! Has the kernels look at the start of each file.

use super::{OpenFile, list::Listed};
use crate::{Error, Result, Status, job::Workers};
use std::io;
use weir_ql::script::Input;
use weir_sandbox::Instance;
use weir_spec::{Fault, FileLayout, FolderValues, Format, LONGEST_RECORD, ReadOptions, SniffRequest, Sniffed};
use weir_storage::InputFile;

/// Types are inferred from about this many rows.
const SAMPLE_ROWS: u64 = 1000;
const SAMPLE_BYTES: usize = 256 << 10;
const HEAD_BYTES: usize = 16 << 10;

/// A file that is not empty, and what its head showed.
pub struct Seen {
    pub file: InputFile,
    pub format: Format,
    pub sniffed: Sniffed,
    /// Whether the census covers all of it.
    pub whole: bool,
}

impl Seen {
    /// How many columns it has.
    pub fn width(&self) -> usize {
        let fields = self.format.text().map_or(0, |text| text.width);
        self.sniffed.header.as_ref().map_or(fields, |header| header.names.len())
    }

    pub fn open(self, positions: Vec<Option<usize>>, folders: FolderValues) -> OpenFile {
        let Seen { file, mut format, sniffed: Sniffed { data_offset, data_line, .. }, .. } = self;
        if let Format::Delimited(text) = &mut format {
            text.positions = positions;
        }
        OpenFile { layout: FileLayout { name: file.name.clone(), format, folders }, file, data_offset, data_line }
    }
}

/// The first files are sniffed in turn, until there is a sample of rows. The rest need only their headers read.
pub fn sniff_all(files: Vec<Listed>, input: &Input, workers: &Workers) -> Result<Vec<Seen>> {
    let (declared, messages) = (input.declared.clone(), input.messages.clone());
    let sample_rows = if declared.is_empty() && messages.0.is_empty() { SAMPLE_ROWS } else { 0 };
    let mut request = SniffRequest { census: messages.0.is_empty(), declared, messages, ..SniffRequest::default() };
    let (mut files, mut seen, mut rows) = (files.into_iter(), Vec::<Seen>::new(), 0);
    workers.with_instance(|instance| {
        while seen.is_empty() || rows < sample_rows {
            let Some(file) = files.next() else { break };
            let Some(next) = sniff(instance, file, &request, seen.first())? else { continue };
            rows += next.sniffed.sampled_rows;
            seen.push(next);
            request.earlier_header =
                seen[0].sniffed.header.as_ref().map(|header| header.names.clone()).unwrap_or_default();
        }
        Ok(())
    })?;
    request.census = false;
    let rest = workers
        .map(files.collect(), |file| workers.with_instance(|instance| sniff(instance, file, &request, seen.first())))?;
    seen.extend(rest.into_iter().flatten());
    Ok(seen)
}

/// Gives nothing for an empty file.
pub fn sniff(
    instance: &mut Instance,
    (mut file, options): Listed,
    request: &SniffRequest,
    first: Option<&Seen>,
) -> Result<Option<Seen>> {
    let request = &SniffRequest { options, ..request.clone() };
    let is_sampled = request.census && request.declared.is_empty();
    let mut len = if is_sampled { SAMPLE_BYTES } else { HEAD_BYTES };
    loop {
        let head = file.head(len).map_err(|error| {
            let status = if error.kind() == io::ErrorKind::PermissionDenied { Status::Wrong } else { Status::Failed };
            Error { status, ..Error::reading(&file.name, &error) }
        })?;
        let whole = head.len() < len;
        let sniffed = instance.sniff(request, &head, whole).map_err(|error| match error {
            weir_sandbox::Error::Refused(fault) => Error::in_data(&file.name, fault),
            other => other.into(),
        })?;
        match sniffed {
            // Where the first file has no header, a later line that only might be one is a row too.
            Some(Sniffed { header: Some(header), .. })
                if header.guessed && first.is_some_and(|first| first.sniffed.header.is_none()) =>
            {
                let options = ReadOptions { header: Some(false), ..request.options.clone() };
                return sniff(instance, (file, options), request, None);
            }
            Some(mut sniffed) => {
                return Ok(sniffed.format.take().map(|format| Seen {
                    file,
                    format,
                    sniffed,
                    whole: whole && is_sampled,
                }));
            }
            None if len >= 4 * LONGEST_RECORD => return Err(Error::in_data(&file.name, too_long())),
            None => len *= 4,
        }
    }
}

pub fn too_long() -> Fault {
    Fault::new(format!("a record here is longer than {} MiB", LONGEST_RECORD >> 20)).hint(
        "a quote may be unclosed, or records may end in another way: see the options `quote`, `line_separator` and `framing`",
    )
}
