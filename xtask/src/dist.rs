//! Makes the archive for a release: the program, its completions and man pages, the manual and the examples.

use crate::{
    commands::{self, output_of},
    root,
};
use anyhow::{Context, Result};
use std::{
    env::consts::{ARCH, OS},
    fs,
    path::{Path, PathBuf},
    process::Command,
};

/// As git names files. The examples' manifests work only inside the repository.
const SHIPPED: [&str; 6] = ["README.md", "CHANGELOG.md", "LICENSE", "docs", "examples", ":!*/Cargo.toml"];

/// Where each shell looks, under a prefix such as `/usr/local`.
const COMPLETIONS: [(&str, &str); 3] = [
    ("bash", "share/bash-completion/completions/weir"),
    ("zsh", "share/zsh/site-functions/_weir"),
    ("fish", "share/fish/vendor_completions.d/weir.fish"),
];

pub fn make(weir: Option<&str>) -> Result<()> {
    let weir = commands::weir(weir)?;
    let version = output_of(Command::new(&weir).arg("--version"))?;
    let name = format!("{}-{ARCH}-{OS}", version.trim().replace(' ', "-"));
    let archive = with_folder(root().join(format!("target/dist/{name}.tar.gz")))?;
    let staging = tempfile::tempdir()?;
    fill(&staging.path().join(&name), &weir)?;
    // Unpacked by root, the files must not go to whoever has the builder's id.
    let mut tar = Command::new("tar");
    tar.args(["--owner=0", "--group=0", "-czf"]).arg(&archive).arg("-C").arg(staging.path()).arg(&name);
    output_of(&mut tar)?;
    println!("{}", archive.display());
    Ok(())
}

fn fill(top: &Path, weir: &Path) -> Result<()> {
    fs::copy(weir, with_folder(top.join("bin/weir"))?)?;
    for (shell, path) in COMPLETIONS {
        fs::write(with_folder(top.join(path))?, output_of(Command::new(weir).args(["completions", shell]))?)?;
    }
    output_of(Command::new(weir).arg("man").arg(top.join("share/man/man1")))?;
    let files = output_of(Command::new("git").current_dir(root()).args(["ls-files", "-z", "--"]).args(SHIPPED))?;
    for file in files.split_terminator('\0') {
        fs::copy(root().join(file), with_folder(top.join(file))?).with_context(|| format!("cannot copy {file}"))?;
    }
    Ok(())
}

/// Makes the file's folder.
fn with_folder(file: PathBuf) -> Result<PathBuf> {
    file.parent().map(fs::create_dir_all).transpose()?;
    Ok(file)
}
