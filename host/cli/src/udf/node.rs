//! Has Node.js run the SDK's script that bundles a project and makes a component of it.

use super::{Language, cannot, did_not_build, failed, read, sdk, shell_word};
use std::{path::Path, process::Command};
use weir_engine::Error;
use weir_ql::Diagnostic;

const TOOLS: [&str; 2] = ["componentize-qjs", "esbuild"];
pub const MANIFEST: &str = include_str!("template/js/package.json");

/// It names the tools, since a project that `weir udf new` did not make may not list them.
fn install_command(project: &Path) -> String {
    let manifest: serde_json::Value = MANIFEST.parse().expect("the template is JSON");
    let pinned = TOOLS.map(|tool| format!("{tool}@{}", manifest["devDependencies"][tool].as_str().unwrap_or_default()));
    format!("(cd {} && npm install --save-dev --save-exact {})", shell_word(project), pinned.join(" "))
}

/// `output` is absolute.
pub fn build(project: &Path, folder: &Path, output: &Path) -> Result<Vec<u8>, Error> {
    let is_installed = |tool| folder.ancestors().any(|above| above.join("node_modules").join(tool).is_dir());
    if let Some(tool) = TOOLS.into_iter().find(|tool| !is_installed(*tool)) {
        let error = Diagnostic::new(format!("{tool} is not installed"));
        let notes = vec!["npm comes with Node.js, from https://nodejs.org".into()];
        return Err(failed(Diagnostic { notes, ..error.hint(format!("run: {}", install_command(project))) }));
    }
    let script = Path::new(sdk::folder(Language::Js)).join("build.js");
    let status = Command::new("node").arg(script).arg(output).current_dir(folder).status().map_err(|error| {
        failed(cannot("run", Path::new("node"), &error).hint("install Node.js 20 or later from https://nodejs.org"))
    })?;
    if status.success() { read(output) } else { Err(did_not_build(project)) }
}
