//! Compares what a script reads with what it writes, before anything runs.

use crate::Result;
use std::path::{Path, PathBuf};
use weir_ql::script::{OutputFile, Step};
use weir_storage::{cause, check_replaceable, real_path, would_find};

pub struct Dependencies {
    /// For each step, the last earlier one that writes something it reads.
    pub written_by: Vec<Option<usize>>,
}

struct Written<'a> {
    step: usize,
    file: &'a OutputFile,
    real: PathBuf,
}

pub fn check(steps: &[Step], folder: &Path, text: &str) -> Result<Dependencies> {
    let (mut written, mut written_by) = (Vec::<Written>::new(), Vec::new());
    for (index, step) in steps.iter().enumerate() {
        let patterns = || step.input.iter().flat_map(|input| &input.paths);
        let reads = |output: &Written| {
            patterns().any(|pattern| would_find(folder, &pattern.value, &output.real, output.file.is_folder))
        };
        written_by.push(written.iter().rfind(|output| reads(output)).map(|output| output.step));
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
        let reads_pipe = |step: &Step| step.input.iter().flat_map(|input| &input.paths).any(|path| path.value == "-");
        if reads_pipe(step)
            && steps[..index]
                .iter()
                .any(|other| reads_pipe(other) && (other.input != step.input || other.settings != step.settings))
        {
            let error = step
                .span
                .error("standard input can be read only once, so its layout, options and settings cannot change");
            return Err(error.hint("declare them all before the first query, or save the input to a file").into());
        }

        for file in step.outputs.iter().filter_map(|output| output.file.as_ref()) {
            let (span, name) = (file.path.span, file.path.value.display());
            let output = Written { step: index, file, real: real_path(&folder.join(&file.path.value)) };
            check_replaceable(&output.real, file.is_folder)
                .map_err(|error| span.error(format!("cannot write {name}: {}", cause(&error))))?;
            if output.real.exists() && reads(&output) {
                let error = span.error(format!("{name} is an input of this statement, so it cannot be its output too"));
                return Err(error.hint("write to another name or folder").into());
            }
            let overlaps =
                |other: &&Written| other.real.starts_with(&output.real) || output.real.starts_with(&other.real);
            if let Some(other) = written.iter().find(overlaps).filter(|_| output.real != Path::new("/dev/null")) {
                let (line, other) = (other.file.path.span.line(text), other.file.path.value.display());
                return Err(span
                    .error(format!("line {line} already writes {other}"))
                    .hint("give each result a name of its own")
                    .into());
            }
            written.push(output);
        }
    }
    Ok(Dependencies { written_by })
}
