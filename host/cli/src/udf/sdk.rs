//! The SDK is on no registry, so each project gets a copy from this program.

use std::path::Path;
use weir_engine::Error;

pub const FOLDER: &str = "weir-sdk";

macro_rules! embed {
    ($($path:literal),* $(,)?) => { &[$(($path, include_str!(concat!("../../../../", $path)))),*] };
}

/// They keep their places in the repository, because they name each other by relative paths.
const FILES: &[(&str, &str)] = embed![
    "guest/sdk/Cargo.toml",
    "guest/sdk/src/column.rs",
    "guest/sdk/src/component.rs",
    "guest/sdk/src/kinds.rs",
    "guest/sdk/src/lib.rs",
    "guest/sdk/src/value.rs",
    "guest/sdk-macros/Cargo.toml",
    "guest/sdk-macros/src/call.rs",
    "guest/sdk-macros/src/kinds.rs",
    "guest/sdk-macros/src/lib.rs",
    "guest/sdk-macros/src/record.rs",
    "wit/udf.wit",
];

pub fn copy_into(project: &Path) -> Result<(), Error> {
    FILES.iter().try_for_each(|(path, text)| super::write_if_changed(&project.join(FOLDER).join(path), text))
}
