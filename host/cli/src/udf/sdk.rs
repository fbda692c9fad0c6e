//! The SDKs are on no registry, so each project gets a copy of its own from this program.

use super::{Language, write_if_changed};
use std::path::Path;
use weir_engine::Error;

macro_rules! embed {
    ($folder:literal: $($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../../../", $folder, $path)))),*]
    };
}

type Files = &'static [(&'static str, &'static str)];

/// They keep their places in the repository, because they name each other by relative paths.
const RUST: Files = embed!["":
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
];

const PYTHON: Files = embed!["guest/sdk-python/weir_udf/":
    "__init__.py",
    "_columns.py",
    "_component.py",
    "_functions.py",
    "_instance.py",
    "_types.py",
    "py.typed",
];

const JS: Files = embed!["guest/sdk-js/":
    "build.js",
    "columns.js",
    "component.js",
    "functions.js",
    "globals.js",
    "index.js",
    "instance.js",
    "ip.js",
    "package.json",
    "runtime.d.ts",
    "trace.js",
    "types.js",
    "utf8.js",
];

const INTERFACE: Files = embed!["": "wit/udf.wit"];

/// Where the copy is in a project. Python's lies where `import` finds it.
pub fn folder(language: Language) -> &'static str {
    match language {
        Language::Rust | Language::Js => "weir-sdk",
        Language::Python => "weir_udf",
    }
}

pub fn copy_into(project: &Path, language: Language) -> Result<(), Error> {
    let own = match language {
        Language::Rust => RUST,
        Language::Python => PYTHON,
        Language::Js => JS,
    };
    let copy = project.join(folder(language));
    own.iter().chain(INTERFACE).try_for_each(|(path, text)| write_if_changed(&copy.join(path), text))
}
