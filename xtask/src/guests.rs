//! Builds the components: the kernels, and the examples' and the tests' functions. They are committed, so that building and testing weir
//! needs no wasm target; a stamp of all that went into each lets a test tell when it is stale.

use crate::{
    commands::output_of,
    root,
    wasm_flags::{TARGET, flags},
};
use anyhow::{Context, Result, ensure};
use std::{
    collections::BTreeSet,
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};
use twox_hash::XxHash3_128;

/// Room for the deepest expression that QL allows.
const STACK_BYTES: u32 = 4 << 20;
/// LLVM adds a constant to an address in an instruction of its own, in case the sum wraps round. These have Binaryen make
/// it the access's offset, which is right because the first bytes of memory are the far end of the stack.
const FOLD_OFFSETS: &[&str] = &["--debuginfo", "--low-memory-unused", "--optimize-added-constants-propagate"];

struct Guest {
    package: String,
    /// Where the component goes. Its stamp is in `guest/built`.
    path: PathBuf,
    sources: Vec<PathBuf>,
    /// What `wasm-opt` is to do. Users' functions are built without it.
    passes: &'static [&'static str],
}

fn guests() -> Result<Vec<Guest>> {
    let paths = |names: &[&str]| names.iter().map(|name| root().join(name)).collect::<Vec<_>>();
    let sources = paths(&["wit/kernel.wit", "guest/spec", "guest/kernels", "guest/component"]);
    let mut guests = vec![Guest {
        package: "weir-component".into(),
        path: root().join("guest/built/kernels.wasm"),
        sources,
        passes: FOLD_OFFSETS,
    }];
    for entry in fs::read_dir(root().join("examples/udf"))?.chain(fs::read_dir(root().join("tests/udf"))?) {
        let folder = entry?.path();
        if let Some(name) = folder.file_name().filter(|_| folder.join("Cargo.toml").exists()) {
            let sources = [paths(&["wit/udf.wit", "guest/sdk", "guest/sdk-macros"]), vec![folder.clone()]].concat();
            guests.push(Guest {
                package: name.to_string_lossy().into(),
                path: folder.with_extension("wasm"),
                sources,
                passes: &[],
            });
        }
    }
    Ok(guests)
}

/// Builds those that are stale, or all.
pub fn build(all: bool) -> Result<()> {
    for guest in guests()? {
        let stamp = guest.stamp()?;
        if all || !guest.is_built_from(&stamp) {
            guest.build()?;
            fs::write(guest.stamp_path(), stamp)?;
        }
    }
    Ok(())
}

impl Guest {
    fn build(&self) -> Result<()> {
        let home = env::var_os("CARGO_HOME").map(Into::into).or(env::home_dir().map(|home| home.join(".cargo")));
        let mut flags = flags(STACK_BYTES);
        // Panic messages hold the paths of sources, and those of this machine do not belong in the component.
        flags.push(format!("--remap-path-prefix={}=weir", root().display()));
        for registry in home.and_then(|home| fs::read_dir(home.join("registry/src")).ok()).into_iter().flatten() {
            flags.push(format!("--remap-path-prefix={}=crates", registry?.path().display()));
        }
        let target_dir = root().join("target/guests");
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.current_dir(root()).env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        cargo.args(["build", "--locked", "--package", &self.package, "--profile", "guest", "--target", TARGET]);
        cargo.arg("--target-dir").arg(&target_dir).envs(env::var_os("WASM_RUSTC").map(|rustc| ("RUSTC", rustc)));
        ensure!(
            cargo.status()?.success(),
            "{} did not build; if the target is missing, run `rustup target add {TARGET}`, or set WASM_RUSTC to a rustc \
             that has it",
            self.package
        );

        let mut module = target_dir.join(TARGET).join(format!("guest/{}.wasm", self.package.replace('-', "_")));
        if !self.passes.is_empty() {
            let tuned = module.with_extension("tuned.wasm");
            output_of(Command::new("wasm-opt").args(self.passes).arg(&module).arg("--output").arg(&tuned))
                .context("the kernels need Binaryen's `wasm-opt` on the PATH")?;
            module = tuned;
        }
        let module = fs::read(module)?;
        let component = wit_component::ComponentEncoder::default().module(&module)?.validate(true).encode()?;
        fs::write(&self.path, &component)?;
        println!("{}: {} bytes", self.path.strip_prefix(root())?.display(), component.len());
        Ok(())
    }

    fn stamp_path(&self) -> PathBuf {
        root().join("guest/built").join(self.path.with_extension("stamp").file_name().unwrap_or_default())
    }

    fn is_built_from(&self, stamp: &str) -> bool {
        self.path.exists() && fs::read_to_string(self.stamp_path()).is_ok_and(|built| built.trim() == stamp.trim())
    }

    fn stamp(&self) -> Result<String> {
        let mut hasher = XxHash3_128::new();
        let mut add = |text: &str| hasher.write(format!("{}\0", text.replace("\r\n", "\n")).as_bytes());
        let mut files = BTreeSet::new();
        self.sources.iter().try_for_each(|path| list_sources(path, &mut files))?;
        for file in files {
            add(&fs::read_to_string(file)?);
        }
        let manifest = fs::read_to_string(root().join("Cargo.toml"))?;
        add(manifest.split_once("[profile.guest]").context("no guest profile")?.1);
        flags(STACK_BYTES).iter().for_each(|flag| add(flag));
        self.passes.iter().for_each(|pass| add(pass));
        self.locked_dependencies()?.iter().for_each(|package| add(package));
        Ok(format!("{:032x}\n", hasher.finish_128()))
    }

    /// The name and version of each library in the component.
    fn locked_dependencies(&self) -> Result<BTreeSet<String>> {
        let tree = Command::new(env!("CARGO"))
            .current_dir(root())
            .args(["tree", "--locked", "--package", &self.package, "--target", TARGET])
            .args(["--edges", "normal,no-proc-macro", "--prefix", "none"])
            .output()?;
        ensure!(tree.status.success(), "cargo tree failed: {}", String::from_utf8_lossy(&tree.stderr));
        Ok(String::from_utf8(tree.stdout)?.lines().map(|line| line.split(' ').take(2).collect()).collect())
    }
}

fn list_sources(path: &Path, files: &mut BTreeSet<PathBuf>) -> Result<()> {
    if path.is_dir() && !path.ends_with("tests") && !path.ends_with("target") {
        fs::read_dir(path)?.try_for_each(|entry| list_sources(&entry?.path(), files))?;
    } else if path.extension().is_some_and(|extension| ["rs", "toml", "wit"].iter().any(|known| extension == *known)) {
        files.insert(path.into());
    }
    Ok(())
}

#[test]
fn the_committed_components_are_built_from_these_sources() {
    for guest in guests().unwrap() {
        assert!(guest.is_built_from(&guest.stamp().unwrap()), "{} is stale: run `cargo xtask guests`", guest.package);
    }
}
