//! `weir udf new`.

use super::{cannot, sdk, write_if_changed};
use anstream::eprintln;
use std::{fs, io::ErrorKind, path::Path};
use weir_engine::Error;
use weir_ql::Diagnostic;

/// A crate with one of these names would clash with one that it uses, or with a word of Rust's paths.
const TAKEN_NAMES: [&str; 8] = ["alloc", "core", "crate", "self", "std", "super", "test", "weir_udf"];

pub fn project(folder: &Path) -> Result<(), Error> {
    let shown = folder.display();
    match fs::read_dir(folder).map(|mut entries| entries.next().is_some()) {
        Ok(true) => return Err(Diagnostic::new(format!("{shown} is not empty")).hint("name a new folder").into()),
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(cannot("use", folder, &error).into()),
        _ => {}
    }
    sdk::copy_into(folder)?;
    let real = folder.canonicalize().map_err(|error| cannot("use", folder, &error))?;
    let name = package_name(&real.file_name().unwrap_or_default().to_string_lossy());
    write_if_changed(&folder.join("Cargo.toml"), &include_str!("template/Cargo.toml.in").replace("{name}", &name))?;
    write_if_changed(&folder.join("src/lib.rs"), include_str!("template/lib.rs"))?;
    write_if_changed(&folder.join(".gitignore"), "/target\n/*.wasm\n")?;

    let argument = shell_word(&shown.to_string());
    eprintln!(
        "Made {shown}. Write your functions in {}, and then:

    (cd {argument} && cargo test)
    weir udf build {argument}
    weir run -e 'LoadUdf \"{name}.wasm\"; Select greet(\"Ada\")'",
        folder.join("src/lib.rs").display()
    );
    Ok(())
}

/// It has no hyphens, so that the package, its library and the component share it.
fn package_name(folder: &str) -> String {
    let words = folder.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    match words.collect::<Vec<_>>().join("_").to_lowercase() {
        name if name.is_empty() => "udf".into(),
        name if name.starts_with(char::is_numeric) || TAKEN_NAMES.contains(&&name[..]) => format!("udf_{name}"),
        name => name,
    }
}

fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if is_plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
