//! Holds the tree to its shape: which crate may use which, no dependency without a use, and short files.

use crate::{commands::cargo, root};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

const MAX_LINES: usize = 330;
const SOURCE_EXTENSIONS: [&str; 2] = ["rs", "py"];
const FOLDERS_OF_OTHERS: [&str; 2] = ["target", "node_modules"];

/// The host crates that each may use, as `docs/architecture.md` says. Any other crate may use none.
const DIRECTIONS: [(&str, &[&str]); 5] = [
    ("host/cli", &["server", "engine", "ql", "sandbox", "storage"]),
    ("host/server", &["documents", "engine", "ql", "sandbox", "storage"]),
    ("host/engine", &["catalog", "documents", "proto", "ql", "sandbox", "storage"]),
    ("host/catalog", &["storage"]),
    ("host/proto", &["storage"]),
];

struct Crate {
    /// From the root, such as `host/ql`.
    folder: PathBuf,
    dependencies: Vec<Dependency>,
    /// All its code, with that of its tests.
    code: String,
}

struct Dependency {
    name: String,
    /// Of a crate in this workspace.
    folder: Option<PathBuf>,
    is_for_tests: bool,
}

pub fn check() -> Result<()> {
    let crates = crates()?;
    let manifest = fs::read_to_string(root().join("Cargo.toml"))?;
    let faults = [wrong_directions(&crates), unused(&crates), unshared(&manifest, &crates), long_files()?].concat();
    ensure!(faults.is_empty(), "the tree is not tidy:\n{}", faults.join("\n"));
    Ok(())
}

/// A host crate's tests may use any crate, to make their data or to check an answer.
fn wrong_directions(crates: &[Crate]) -> Vec<String> {
    let mut faults = Vec::new();
    for Crate { folder: user, dependencies, .. } in crates {
        let allowed =
            DIRECTIONS.iter().find(|(folder, _)| user == Path::new(folder)).map_or(&[][..], |(_, allowed)| allowed);
        let bound = dependencies.iter().filter(|dependency| !(dependency.is_for_tests && user.starts_with("host")));
        for used in bound.filter_map(|dependency| dependency.folder.as_ref()) {
            if used.strip_prefix("host").is_ok_and(|name| !allowed.iter().any(|allowed| name == *allowed)) {
                faults.push(format!("{} may not use {}; see docs/architecture.md", user.display(), used.display()));
            }
        }
    }
    faults
}

fn unused(crates: &[Crate]) -> Vec<String> {
    let mut faults = Vec::new();
    for Crate { folder, dependencies, code } in crates {
        let words: BTreeSet<_> = code.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        for Dependency { name, .. } in dependencies {
            // A library's name in code is its package's, with underscores, or for `md-5` without.
            if !["_", ""].iter().any(|joint| words.contains(&*name.replace('-', joint))) {
                faults.push(format!("{} depends on {name}, but never names it", folder.display()));
            }
        }
    }
    faults
}

/// Those of `[workspace.dependencies]` that no crate takes.
fn unshared(manifest: &str, crates: &[Crate]) -> Vec<String> {
    let section = manifest.lines().skip_while(|line| *line != "[workspace.dependencies]").skip(1);
    let entries = section.take_while(|line| !line.starts_with('[')).filter(|line| !line.starts_with(['#', ' ']));
    entries
        .filter_map(|line| Some(line.split_once(" = ")?.0))
        .filter(|name| !crates.iter().flat_map(|user| &user.dependencies).any(|dependency| dependency.name == *name))
        .map(|name| format!("Cargo.toml lists {name}, but no crate depends on it"))
        .collect()
}

fn long_files() -> Result<Vec<String>> {
    let mut faults = Vec::new();
    for file in sources(root())? {
        let lines = fs::read_to_string(&file)?.lines().count();
        if lines > MAX_LINES {
            faults.push(format!("{} has {lines} lines, over {MAX_LINES}", file.strip_prefix(root())?.display()));
        }
    }
    Ok(faults)
}

fn crates() -> Result<Vec<Crate>> {
    let metadata: Value = cargo(&["metadata", "--no-deps", "--format-version=1"])?.parse()?;
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let parent = |file: &Value| Some(Path::new(file.as_str()?).parent()?.to_owned());
    let from_root = |folder: &Path| folder.strip_prefix(root()).ok().map(PathBuf::from);
    let mut crates = Vec::new();
    for package in items(&metadata["packages"]) {
        let mut code = String::new();
        for folder in items(&package["targets"]).iter().filter_map(|target| parent(&target["src_path"])) {
            for file in sources(&folder)? {
                code += &fs::read_to_string(file)?;
            }
        }
        let dependencies = items(&package["dependencies"]).into_iter().map(|dependency| Dependency {
            name: dependency["name"].as_str().unwrap_or_default().into(),
            folder: dependency["path"].as_str().and_then(|path| from_root(Path::new(path))),
            is_for_tests: dependency["kind"] == "dev",
        });
        let folder = parent(&package["manifest_path"]).and_then(|folder| from_root(&folder));
        crates.push(Crate {
            folder: folder.context("a crate is outside")?,
            dependencies: dependencies.collect(),
            code,
        });
    }
    Ok(crates)
}

fn sources(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if path.is_dir() && !name.starts_with('.') && !FOLDERS_OF_OTHERS.contains(&&*name) {
            files.extend(sources(&path)?);
        } else if path.extension().is_some_and(|extension| SOURCE_EXTENSIONS.iter().any(|known| extension == *known)) {
            files.push(path);
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn using(user: &str, used: &str, code: &str) -> [Crate; 1] {
        let name = format!("weir-{}", used.rsplit('/').next().unwrap());
        let dependencies = vec![Dependency { name, folder: Some(used.into()), is_for_tests: false }];
        [Crate { folder: user.into(), dependencies, code: code.into() }]
    }

    #[test]
    fn the_tree_is_tidy() {
        check().unwrap();
    }

    #[test]
    fn a_crate_may_use_only_those_below_it() {
        let is_allowed = |user, used| wrong_directions(&using(user, used, "")).is_empty();
        assert!(is_allowed("host/server", "host/engine") && is_allowed("host/ql", "guest/spec"));
        assert!(!is_allowed("host/engine", "host/server"));
        assert!(!is_allowed("host/ql", "host/storage"));
        assert!(!is_allowed("guest/kernels", "host/ql"));
    }

    #[test]
    fn a_dependency_without_a_use_is_found() {
        assert!(unused(&using("host/cli", "host/ql", "use weir_ql::Diagnostic;")).is_empty());
        let crates = using("host/cli", "host/ql", "use weir_qlx;");
        assert_eq!(unused(&crates), ["host/cli depends on weir-ql, but never names it"]);
        let manifest = "[workspace.dependencies]\nweir-ql = {}\n\nhex = \"1\"\n[profile.dev]\ndebug = 1";
        assert_eq!(unshared(manifest, &crates), ["Cargo.toml lists hex, but no crate depends on it"]);
    }
}
