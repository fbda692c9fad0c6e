//! Opens an input: lists its files, has the kernels sniff each, and matches their columns.

mod columns;
mod notes;

use crate::{Error, Result, Status, job::Workers};
use std::{collections::HashSet, io, path::Path};
use weir_ql::{plan::Schema, script::Input};
use weir_sandbox::Instance;
use weir_spec::{Census, Fault, FileLayout, ReadOptions, SniffRequest, Sniffed};
use weir_storage::{InputFile, Location, Reading};

/// A record can be this long.
pub const LONGEST_RECORD: usize = 64 << 20;
/// Types are inferred from about this many rows.
const SAMPLE_ROWS: u64 = 1000;
const SAMPLE_BYTES: usize = 256 << 10;
const HEAD_BYTES: usize = 16 << 10;

pub struct OpenInput {
    /// Those that are not empty, in the order they are read.
    pub files: Vec<OpenFile>,
    pub schema: Schema,
    /// For inferred columns, what the sample showed, unless the sample was all there is.
    pub sample: Option<Vec<Census>>,
    /// What the user should know of how it was read.
    pub notes: Vec<String>,
}

pub struct OpenFile {
    pub file: InputFile,
    pub layout: FileLayout,
    pub has_header: bool,
    pub data_offset: u64,
    pub data_line: u64,
}

/// A file or folder that an earlier statement wrote, so that nothing need be guessed about its first line.
pub struct OwnOutput {
    pub real: Location,
    pub has_header: bool,
}

/// A file, and the options that it is read with.
type Listed = (InputFile, ReadOptions);

/// A file, and what its head showed.
struct Seen {
    file: InputFile,
    sniffed: Sniffed,
    /// Whether the census covers all of it.
    whole: bool,
}

impl OpenInput {
    pub fn open(input: &Input, base: &Path, own: &[OwnOutput], workers: &Workers) -> Result<OpenInput> {
        let seen = sniff_all(list(input, base, own)?, input, workers).map_err(|error| error.at(input.paths[0].span))?;
        columns::match_up(seen, input).map_err(|error| error.at(input.paths[0].span).into())
    }

    pub fn can_be_read_again(&self) -> bool {
        self.files.iter().all(|open| open.file.size().is_some())
    }

    /// A file with rows that does not have this column.
    pub fn lacking(&self, column: usize) -> Option<&str> {
        let has_rows = |open: &OpenFile| !open.file.is_plain() || open.file.size() > Some(open.data_offset);
        self.files
            .iter()
            .find(|open| open.layout.positions[column].is_none() && has_rows(open))
            .map(|open| &open.file.name[..])
    }
}

/// The files of each path in turn. One that two paths name is read once.
fn list(input: &Input, base: &Path, own: &[OwnOutput]) -> Result<Vec<Listed>> {
    let encoding = input.encoding.as_ref().map(|label| {
        let unknown = || {
            label
                .span
                .error(format!("there is no encoding '{}'", label.value))
                .hint("try 'windows-1252', 'gbk' or 'utf-16le'")
        };
        weir_storage::text_encoding(&label.value).ok_or_else(unknown)
    });
    let (reading, mut files, mut listed) = (Reading::Text(encoding.transpose()?), Vec::new(), HashSet::new());
    for pattern in &input.paths {
        if pattern.value == "-" {
            files.extend(
                listed
                    .insert(Location::parse("-"))
                    .then(|| (InputFile::standard_input(reading), input.options.clone())),
            );
            continue;
        }
        let is_relative = Location::parse(&pattern.value).as_local().is_some_and(Path::is_relative);
        let place = || format!("paths are relative to the script's folder, {}", Location::Local(base.into()).real());
        let unfit = |message: String| {
            pattern.span.error(message).maybe_hint(nearest_file(base, &pattern.value).or(is_relative.then(place)))
        };
        let all = weir_storage::find(base, &pattern.value).map_err(|error| {
            Error::new(
                status_of(&error),
                unfit(format!("cannot read {}: {}", pattern.value, weir_storage::cause(&error))),
            )
        })?;
        if all.is_empty() {
            return Err(unfit(format!("no file matches {}", pattern.value)).into());
        }
        for found in all {
            let real = found.location.real();
            let written = own.iter().find(|output| real.starts_with(&output.real));
            if !listed.insert(real) {
                continue;
            }
            let inside = found.location.strip_prefix(&Location::Local(base.into())).filter(|_| is_relative);
            let shown = inside.map_or_else(|| found.location.to_string(), |path| path.to_string_lossy().into());
            let file = InputFile::new(shown, found, reading);
            let mut options = input.options_for(&file.name);
            options.header =
                options.header.or(written.filter(|_| options.skip.is_none()).map(|output| output.has_header));
            files.push((file, options));
        }
    }
    Ok(files)
}

/// Whose fault it is that a place which the script names cannot be looked at.
pub fn status_of(error: &io::Error) -> Status {
    if weir_storage::is_outage(error) { Status::Failed } else { Status::Wrong }
}

/// For a file that is missing, a hint that names one beside it.
pub fn nearest_file(base: &Path, name: &str) -> Option<String> {
    let location = Location::resolve(base, name);
    let path = location.as_local().filter(|path| !path.exists())?;
    let beside = std::fs::read_dir(Path::new(".").join(path.parent()?)).ok()?;
    let mut names: Vec<_> = beside.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    names.sort();
    weir_ql::did_you_mean(path.file_name()?.to_str()?, names.iter().map(String::as_str))
}

/// The first files are sniffed in turn, until there is a sample of rows. The rest need only their headers read.
fn sniff_all(files: Vec<Listed>, input: &Input, workers: &Workers) -> Result<Vec<Seen>> {
    let infers = input.declared.is_empty();
    let mut request = SniffRequest {
        options: ReadOptions::default(),
        declared: input.declared.clone(),
        earlier_header: Vec::new(),
        census: infers,
    };
    let (mut files, mut seen, mut rows) = (files.into_iter(), Vec::<Seen>::new(), 0);
    workers.with_instance(|instance| {
        while seen.is_empty() || (infers && rows < SAMPLE_ROWS) {
            let Some(file) = files.next() else { break };
            let next = sniff(instance, file, &request, seen.first())?;
            rows += next.sniffed.sampled_rows;
            seen.extend((next.sniffed.width > 0).then_some(next));
            request.earlier_header =
                seen.first().and_then(|first| Some(first.sniffed.header.as_ref()?.names.clone())).unwrap_or_default();
        }
        Ok(())
    })?;
    request.census = false;
    let rest = workers
        .map(files.collect(), |file| workers.with_instance(|instance| sniff(instance, file, &request, seen.first())))?;
    seen.extend(rest.into_iter().filter(|next| next.sniffed.width > 0));
    Ok(seen)
}

fn sniff(
    instance: &mut Instance,
    (mut file, options): Listed,
    request: &SniffRequest,
    first: Option<&Seen>,
) -> Result<Seen> {
    let request = &SniffRequest { options, ..request.clone() };
    let mut len = if request.census { SAMPLE_BYTES } else { HEAD_BYTES };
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
            Some(sniffed) => return Ok(Seen { file, sniffed, whole: whole && request.census }),
            None if len >= 4 * LONGEST_RECORD => return Err(Error::in_data(&file.name, too_long())),
            None => len *= 4,
        }
    }
}

pub fn too_long() -> Fault {
    Fault::new(format!("a record here is longer than {} MiB", LONGEST_RECORD >> 20))
        .hint("a quote may be unclosed, or lines may end in another way: with (quote = '') or (line_separator = '…')")
}
