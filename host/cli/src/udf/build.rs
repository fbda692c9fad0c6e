//! `weir udf build`.

use super::{cannot, cargo, failed, inspect, sdk};
use anstream::eprintln;
use std::{fs, path::Path};
use weir_engine::Error;
use weir_ql::{Diagnostic, script::unfit};
use wit_component::ComponentEncoder;

const INTERFACE: &[u8] = b"weir:udf/functions";

pub fn component(project: &Path, output: Option<&Path>) -> Result<(), Error> {
    if !project.join("Cargo.toml").is_file() {
        let error = Diagnostic::new(format!("there is no Cargo.toml in {}", project.display()));
        return Err(error.hint("start a project with: weir udf new DIR").into());
    }
    if let Some(folder) = output.filter(|output| output.is_dir()) {
        return Err(Diagnostic::new(format!("{} is a folder", folder.display())).hint("give -o a file's name").into());
    }
    if project.join(sdk::FOLDER).is_dir() {
        sdk::copy_into(project)?;
    }
    let module = cargo::build_module(project)?;
    let component = encode(&fs::read(&module).map_err(|error| failed(cannot("read", &module, &error)))?)
        .map_err(|cause| unfit(project, &cause))?;

    // It is checked beside its place, so that a bad build never replaces a good one.
    let output = output.unwrap_or(Path::new(module.file_name().unwrap_or_default()));
    let unwritable = |error| failed(cannot("write", output, &error));
    let staging = tempfile::tempdir_in(output.parent().unwrap_or(output)).map_err(unwritable)?;
    let name = Path::new(output.file_name().unwrap_or_default());
    fs::write(staging.path().join(name), &component).map_err(unwritable)?;
    let functions = inspect::functions(staging.path(), name)?;
    fs::rename(staging.path().join(name), output).map_err(unwritable)?;
    eprintln!("Wrote {} ({})", output.display(), bytesize::ByteSize(component.len() as u64));
    inspect::print(&functions)
}

fn encode(module: &[u8]) -> Result<Vec<u8>, String> {
    // The linker leaves the SDK out of a library that never uses it.
    if !module.windows(INTERFACE.len()).any(|bytes| bytes == INTERFACE) {
        return Err("it has no functions; give one an attribute such as #[weir_udf::scalar]".into());
    }
    let encoded = ComponentEncoder::default().validate(true).module(module).and_then(|encoder| encoder.encode());
    encoded
        .map_err(|error| format!("it cannot be a component; a library in it may need a browser or a system: {error:#}"))
}
