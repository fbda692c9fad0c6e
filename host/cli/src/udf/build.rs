//! `weir udf build`.

use super::{Language, cannot, cargo, failed, inspect, new::package_name, node, python, sdk};
use anstream::eprintln;
use std::{
    fs,
    path::{Path, PathBuf},
};
use weir_engine::Error;
use weir_ql::Diagnostic;

/// The file by which a project's language is known.
const MARKS: [(&str, Language); 3] =
    [("Cargo.toml", Language::Rust), ("functions.py", Language::Python), ("package.json", Language::Js)];

pub fn component(project: &Path, output: Option<&Path>) -> Result<(), Error> {
    let Some((_, language)) = MARKS.into_iter().find(|(mark, _)| project.join(mark).is_file()) else {
        let error = format!("there is no Cargo.toml in {}, nor a functions.py or package.json", project.display());
        return Err(Diagnostic::new(error).hint("start a project with: weir udf new DIR").into());
    };
    if let Some(folder) = output.filter(|output| output.is_dir()) {
        return Err(Diagnostic::new(format!("{} is a folder", folder.display())).hint("give -o a file's name").into());
    }
    // A Cargo.toml may name an SDK that is elsewhere.
    if language != Language::Rust || project.join(sdk::folder(language)).is_dir() {
        sdk::copy_into(project, language)?;
    }
    let folder = project.canonicalize().map_err(|error| cannot("use", project, &error))?;
    let (usual_name, component) = match language {
        Language::Rust => cargo::build(project, &folder)?,
        Language::Python => written_by(python::build, project, &folder)?,
        Language::Js => written_by(node::build, project, &folder)?,
    };

    // It is checked beside its place, so that a bad build never replaces a good one.
    let output = output.unwrap_or(&usual_name);
    let unwritable = |error| failed(cannot("write", output, &error));
    let staging = tempfile::tempdir_in(output.parent().unwrap_or(output)).map_err(unwritable)?;
    let name = Path::new(output.file_name().unwrap_or_default());
    fs::write(staging.path().join(name), &component).map_err(unwritable)?;
    let functions = inspect::functions(staging.path(), name)?;
    fs::rename(staging.path().join(name), output).map_err(unwritable)?;
    eprintln!("Wrote {} ({})", output.display(), bytesize::ByteSize(component.len() as u64));
    inspect::print(&functions)
}

/// Gives a tool a place to write to. Gives the usual name of its component, and the component.
fn written_by(
    build: impl Fn(&Path, &Path, &Path) -> Result<Vec<u8>, Error>,
    project: &Path,
    folder: &Path,
) -> Result<(PathBuf, Vec<u8>), Error> {
    let scratch = tempfile::tempdir().map_err(|error| failed(cannot("write", &std::env::temp_dir(), &error)))?;
    let name = PathBuf::from(package_name(folder) + ".wasm");
    let component = build(project, folder, &scratch.path().join(&name))?;
    Ok((name, component))
}
