//! `weir udf new`.

use super::{Language, cannot, node, python, sdk, shell_word, write_if_changed};
use anstream::eprintln;
use std::{fs, io::ErrorKind, path::Path};
use weir_engine::Error;
use weir_ql::Diagnostic;

/// A crate with one of these names would clash with one that it uses, or with a word of Rust's paths.
const TAKEN_NAMES: [&str; 8] = ["alloc", "core", "crate", "self", "std", "super", "test", "weir_udf"];

/// Each file's path and text. The functions are in the first.
fn template(language: Language) -> &'static [(&'static str, &'static str)] {
    match language {
        Language::Rust => &[
            ("src/lib.rs", include_str!("template/rust/lib.rs")),
            ("Cargo.toml", include_str!("template/rust/Cargo.toml.in")),
            (".gitignore", "/target\n/*.wasm\n"),
        ],
        Language::Python => &[
            ("functions.py", include_str!("template/python/functions.py")),
            ("test_functions.py", include_str!("template/python/test_functions.py")),
            ("requirements.txt", python::REQUIREMENTS),
            (".gitignore", "/.venv\n__pycache__/\n/*.wasm\n"),
        ],
        Language::Js => &[
            ("functions.js", include_str!("template/js/functions.js")),
            ("functions.test.js", include_str!("template/js/functions.test.js")),
            ("package.json", node::MANIFEST),
            (".gitignore", "/node_modules\n/*.wasm\n"),
        ],
    }
}

pub fn project(folder: &Path, language: Language) -> Result<(), Error> {
    let shown = folder.display();
    match fs::read_dir(folder).map(|mut entries| entries.next().is_some()) {
        Ok(true) => return Err(Diagnostic::new(format!("{shown} is not empty")).hint("name a new folder").into()),
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(cannot("use", folder, &error).into()),
        _ => {}
    }
    sdk::copy_into(folder, language)?;
    let name = package_name(&folder.canonicalize().map_err(|error| cannot("use", folder, &error))?);
    for &(path, text) in template(language) {
        let text = if path == "Cargo.toml" { &text.replace("{name}", &name) } else { text };
        write_if_changed(&folder.join(path), text)?;
    }

    let argument = shell_word(folder);
    let first_steps = match language {
        Language::Rust => format!("(cd {argument} && cargo test)"),
        Language::Python => {
            format!("{}\n    (cd {argument} && .venv/bin/python -m unittest)", python::install_command(folder))
        }
        Language::Js => format!("(cd {argument} && npm install && npm test)"),
    };
    eprintln!(
        "Made {shown}. Write your functions in {}, and then:

    {first_steps}
    weir udf build {argument}
    weir run -e 'LoadUdf \"{name}.wasm\"; Select greet(\"Ada\")'",
        folder.join(template(language)[0].0).display()
    );
    Ok(())
}

/// It has no hyphens, so that the package, its library and the component share it.
pub fn package_name(folder: &Path) -> String {
    let folder = folder.file_name().unwrap_or_default().to_string_lossy();
    let words = folder.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    match words.collect::<Vec<_>>().join("_").to_lowercase() {
        name if name.is_empty() => "udf".into(),
        name if name.starts_with(char::is_numeric) || TAKEN_NAMES.contains(&&name[..]) => format!("udf_{name}"),
        name => name,
    }
}
