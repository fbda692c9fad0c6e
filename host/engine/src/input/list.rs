//! From an input's paths to its files, each with the options that it is read with.

use crate::{Error, Result};
use std::{collections::HashSet, io, path::Path};
use weir_ql::{counted, script::Input};
use weir_spec::{FormatName, ReadOptions};
use weir_storage::{InputFile, Location, Reading, cause, is_refusal, space};

/// A file or folder that an earlier statement wrote, so that nothing need be guessed about its lines.
pub struct OwnOutput {
    pub real: Location,
    pub has_header: bool,
}

pub type Listed = (InputFile, ReadOptions);

/// The files of each path in turn. One that two paths name is read once.
pub fn list(input: &Input, base: &Path, own: &[OwnOutput]) -> Result<Vec<Listed>> {
    let encoding = input.encoding.as_ref().map(|label| {
        let unknown = || {
            label
                .span
                .error(format!("there is no encoding '{}'", label.value))
                .hint("try 'windows-1252', 'gbk' or 'utf-16le'")
        };
        weir_storage::text_encoding(&label.value).ok_or_else(unknown)
    });
    let is_binary = matches!(input.options.format, Some(FormatName::Protobuf(_)));
    let reading = if is_binary { Reading::Binary } else { Reading::Text(encoding.transpose()?) };
    let (mut files, mut listed) = (Vec::new(), HashSet::new());
    for pattern in &input.paths {
        let unreadable = |error: &io::Error| format!("cannot read {}: {}", pattern.value, cause(error));
        if pattern.value == "-" {
            space().standard_input().map_err(|error| pattern.span.error(unreadable(&error)))?;
            files.extend(
                listed
                    .insert(Location::parse("-"))
                    .then(|| (InputFile::standard_input(reading), input.options.clone())),
            );
            continue;
        }
        let is_relative = Location::parse(&pattern.value).as_local().is_some_and(Path::is_relative);
        let place = || match space().is_confined() {
            true => "paths start from the top of your files on the server; upload it first".into(),
            false => format!("paths are relative to the script's folder, {}", Location::Local(base.into()).real()),
        };
        let unfit = |message: String| {
            pattern.span.error(message).maybe_hint(nearest_file(base, &pattern.value).or(is_relative.then(place)))
        };
        let all = weir_storage::find(base, &pattern.value).map_err(|error| match is_refusal(&error) {
            true => pattern.span.error(unreadable(&error)).into(),
            false => Error::looking(&error, unfit(unreadable(&error))),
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
            let shown = if is_relative { shown_name(&found.location, base) } else { found.location.to_string() };
            let file = InputFile::new(shown, found, reading);
            let mut options = input.options_for(&file.name).map_err(|error| error.at(pattern.span))?;
            options.keeps_empty_rows |= written.is_some();
            options.total_row = options.total_row.or(written.map(|_| weir_spec::TotalRow::Keep));
            options.header =
                options.header.or(written.filter(|_| options.skip.is_none()).map(|output| output.has_header));
            files.push((file, options));
        }
    }
    if files.len() < input.min_files {
        let error = input.span().error(format!(
            "this finds {}, but `min_files` is {}",
            counted(files.len(), "file"),
            input.min_files
        ));
        return Err(error.hint("some may not have arrived yet").into());
    }
    Ok(files)
}

/// A file's path from the script's folder, if it is in that.
pub fn shown_name(location: &Location, base: &Path) -> String {
    let inside = location.strip_prefix(&Location::Local(base.into()));
    inside.map_or_else(|| location.to_string(), |path| path.to_string_lossy().into())
}

/// For a file that is missing, a hint that names one beside it.
pub fn nearest_file(base: &Path, name: &str) -> Option<String> {
    let location = Location::resolve(base, name);
    let path = location.as_local().filter(|_| location.exists().is_ok_and(|exists| !exists))?;
    let beside = space().names(path.parent()?).ok()?;
    weir_ql::did_you_mean(path.file_name()?.to_str()?, beside.iter().filter_map(|(name, _)| name.to_str()))
}
