//! Compares what a script reads with what it writes, before anything runs.

use crate::{Error, Result, input::OwnOutput};
use std::path::Path;
use weir_ql::{
    column_file,
    script::{Action, Output, OutputFile, Step},
};
use weir_spec::Encoding;
use weir_storage::{Location, cause, check_replaceable, read_text, space, would_find};

pub struct Dependencies {
    /// For each step, the last earlier one that writes something it reads.
    pub written_by: Vec<Option<usize>>,
    /// Whether some of that is files, and not a table, whose columns are known beforehand.
    pub waits: Vec<bool>,
}

struct Written<'a> {
    step: usize,
    file: &'a OutputFile,
    real: Location,
}

/// The delimited text that the given steps write.
pub fn own_outputs(steps: &[Step], folder: &Path) -> Vec<OwnOutput> {
    let outputs = steps.iter().flat_map(|step| step.all_outputs());
    let is_delimited = |output: &&Output| matches!(output.encoding, Encoding::Delimited { .. });
    let files = outputs.filter(is_delimited).filter_map(|output| Some((&output.file()?.path.value, output.header)));
    files.map(|(path, has_header)| OwnOutput { real: Location::resolve(folder, path).real(), has_header }).collect()
}

/// `column_files` are the real locations of those that the script loads.
pub fn check(steps: &[Step], column_files: &[Location], folder: &Path, text: &str) -> Result<Dependencies> {
    let (mut written, mut written_by, mut waits) = (Vec::<Written>::new(), Vec::new(), Vec::new());
    for (index, step) in steps.iter().enumerate() {
        let patterns = || step.all_inputs().flat_map(|input| &input.paths);
        let reads = |output: &Written| {
            patterns().any(|pattern| would_find(folder, &pattern.value, &output.real, output.file.is_folder))
        };
        // Any protobuf file may be one in a table's folder.
        let changes = |other: &Step| {
            let mut tables = step.all_inputs().filter_map(|input| input.table.as_ref());
            tables.any(|table| other.changed_table() == Some(table) || other.files().any(|file| file.extension == "pb"))
        };
        let writer = written.iter().rfind(|output| reads(output)).map(|output| output.step);
        waits.push(writer.is_some());
        written_by.push(writer.max(steps[..index].iter().rposition(changes)));
        for pattern in patterns() {
            let moved = |output: &&Written| {
                output.file.path.value != output.file.written_as && output.file.written_as == Path::new(&pattern.value)
            };
            if let Some(Written { file, .. }) = written.iter().find(moved) {
                let path = file.path.value.display();
                let message =
                    format!("`Output` put this script's {} at {path}, so this would read another file", pattern.value);
                return Err(pattern.span.error(message).hint(format!("to read that result, write \"{path}\"")).into());
            }
        }
        let pipes =
            |step: &Step| step.all_inputs().flat_map(|input| &input.paths).filter(|path| path.value == "-").count();
        let piped: Vec<_> = steps[..=index].iter().filter(|step| pipes(step) > 0).collect();
        if piped.iter().any(|step| step.inputs.len() > 1) && piped.iter().copied().map(pipes).sum::<usize>() > 1 {
            let error =
                step.span.error("standard input can be read only once, and a query with a join needs it to itself");
            return Err(error.hint("save the input to a file").into());
        }
        if pipes(step) > 0 && piped.iter().any(|other| other.inputs != step.inputs || other.settings != step.settings) {
            let error = step
                .span
                .error("standard input can be read only once, so its layout, options and settings cannot change");
            return Err(error.hint("declare them all before the first query, or save the input to a file").into());
        }

        for file in step.files() {
            let (span, name) = (file.path.span, file.path.value.display());
            let output = Written { step: index, file, real: Location::resolve(folder, &file.path.value).real() };
            let saves_layout = matches!(step.action, Action::SaveLayout(_));
            if saves_layout && output.real.as_local().is_none() {
                return Err(span.error(format!("cannot write {name}: {}", why_not_remote(&file.path.value))).into());
            }
            let unwritable =
                |error| Error::looking(&error, span.error(format!("cannot write {name}: {}", cause(&error))));
            check_replaceable(&output.real, file.is_folder).map_err(unwritable)?;
            if reads(&output) && output.real.exists().map_err(unwritable)? {
                let error = span.error(format!("{name} is an input of this statement, so it cannot be its output too"));
                return Err(error.hint("write to another name or folder").into());
            }
            if saves_layout && output.real.as_local().is_some_and(is_other_than_layout) {
                let error = span.error(format!("{name} is not a column file, and `CreateColumn` would write over it"));
                return Err(error
                    .hint("give the layout a name of its own, such as \"flows.cols\"; `Input` names the data")
                    .into());
            }
            if !saves_layout && column_files.contains(&output.real) {
                let error =
                    span.error(format!("{name} is a column file of this script, so it cannot be an output too"));
                return Err(error.hint("write to another name or folder").into());
            }
            let sheet = |file: &OutputFile| file.sheet.as_ref().map(|sheet| weir_spec::fold_case(&sheet.value));
            if let Some(sheet) = &file.sheet {
                weir_documents::check_sheet_name(&sheet.value).map_err(|error| sheet.span.error(error.to_string()))?;
            }
            let overlaps = |other: &&Written| match sheet(file).zip(sheet(other.file)) {
                Some((own, others)) if other.real == output.real => own == others,
                _ => other.real.starts_with(&output.real) || output.real.starts_with(&other.real),
            };
            if let Some(other) = written.iter().find(overlaps).filter(|_| output.real != Location::parse("/dev/null")) {
                let (line, other) = (other.file.path.span.line(text), other.file.path.value.display());
                return Err(span
                    .error(format!("line {line} already writes {other}"))
                    .hint(if file.extension == "xlsx" {
                        "give each result a sheet of its own: with (sheet = '…')"
                    } else {
                        "give each result a name of its own"
                    })
                    .into());
            }
            written.push(output);
        }
    }
    Ok(Dependencies { written_by, waits })
}

/// For a column file that a script puts in a store.
pub fn why_not_remote(path: &Path) -> String {
    space().look(path).err().map_or("a column file must be on this machine".into(), |refusal| cause(&refusal))
}

fn is_other_than_layout(path: &Path) -> bool {
    space().is_file(path) && !read_text(path).is_ok_and(|text| column_file::is_one(&text))
}
