//! Builds the kernel component. It is committed, so that building weir needs no wasm target; a stamp of all that went
//! into it lets a test tell when it is stale.

use crate::root;
use anyhow::{Context, Result, ensure};
use std::{collections::BTreeSet, env, fs, path::Path, process::Command};
use twox_hash::XxHash3_128;

const PACKAGE: &str = "weir-component";
const TARGET: &str = "wasm32-unknown-unknown";
const COMPONENT: &str = "guest/built/kernels.wasm";
const STAMP: &str = "guest/built/kernels.stamp";
const SOURCES: [&str; 4] = ["wit", "guest/spec", "guest/kernels", "guest/component"];
const FLAGS: [&str; 5] = [
    "-Ctarget-feature=+simd128",
    // Room for the deepest expression that QL allows.
    "-Clink-arg=-zstack-size=4194304",
    // Wasmtime checks for interruption at the head of every loop, and Cranelift spills the loop's vectors around that
    // check. Unrolling pays for it once in several rows.
    "-Cllvm-args=-unroll-partial-threshold=500",
    "-Cllvm-args=-unroll-runtime-multi-exit",
    "-Cllvm-args=-force-vector-interleave=4",
];

pub fn build() -> Result<()> {
    let home = env::var_os("CARGO_HOME").map(Into::into).or(env::home_dir().map(|home| home.join(".cargo")));
    let mut flags = FLAGS.map(String::from).to_vec();
    // Panic messages hold the paths of sources, and those of this machine do not belong in the component.
    flags.push(format!("--remap-path-prefix={}=weir", root().display()));
    for registry in home.and_then(|home| fs::read_dir(home.join("registry/src")).ok()).into_iter().flatten() {
        flags.push(format!("--remap-path-prefix={}=crates", registry?.path().display()));
    }
    let target_dir = root().join("target/guests");
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(root()).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    cargo.args(["build", "--locked", "--package", PACKAGE, "--profile", "guest", "--target", TARGET]);
    cargo.arg("--target-dir").arg(&target_dir).envs(env::var_os("WASM_RUSTC").map(|rustc| ("RUSTC", rustc)));
    ensure!(
        cargo.status()?.success(),
        "the kernels did not build; if the target is missing, run `rustup target add {TARGET}`, or set WASM_RUSTC to a \
         rustc that has it"
    );

    let module = fs::read(target_dir.join(TARGET).join("guest/weir_component.wasm"))?;
    let component = wit_component::ComponentEncoder::default().module(&module)?.validate(true).encode()?;
    fs::write(root().join(COMPONENT), &component)?;
    fs::write(root().join(STAMP), stamp()?)?;
    println!("{COMPONENT}: {} bytes", component.len());
    Ok(())
}

fn stamp() -> Result<String> {
    let mut hasher = XxHash3_128::new();
    let mut add = |text: &str| hasher.write(format!("{}\0", text.replace("\r\n", "\n")).as_bytes());
    let mut files = BTreeSet::new();
    SOURCES.iter().try_for_each(|folder| list_sources(&root().join(folder), &mut files))?;
    for file in files {
        add(&fs::read_to_string(file)?);
    }
    let manifest = fs::read_to_string(root().join("Cargo.toml"))?;
    add(manifest.split_once("[profile.guest]").context("no guest profile")?.1);
    FLAGS.into_iter().for_each(&mut add);
    locked_dependencies()?.iter().for_each(|package| add(package));
    Ok(format!("{:032x}\n", hasher.finish_128()))
}

fn list_sources(folder: &Path, files: &mut BTreeSet<std::path::PathBuf>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() && !path.ends_with("tests") {
            list_sources(&path, files)?;
        } else if path
            .extension()
            .is_some_and(|extension| ["rs", "toml", "wit"].iter().any(|known| extension == *known))
        {
            files.insert(path);
        }
    }
    Ok(())
}

/// The name and version of each library in the component.
fn locked_dependencies() -> Result<BTreeSet<String>> {
    let tree = Command::new(env!("CARGO"))
        .current_dir(root())
        .args(["tree", "--locked", "--package", PACKAGE, "--target", TARGET, "--edges", "normal,no-proc-macro"])
        .args(["--prefix", "none"])
        .output()?;
    ensure!(tree.status.success(), "cargo tree failed: {}", String::from_utf8_lossy(&tree.stderr));
    Ok(String::from_utf8(tree.stdout)?.lines().map(|line| line.split(' ').take(2).collect()).collect())
}

#[test]
fn the_committed_kernels_are_built_from_these_sources() {
    let committed = fs::read_to_string(root().join(STAMP)).unwrap();
    assert_eq!(committed.trim(), stamp().unwrap().trim(), "run `cargo xtask guests`");
}
