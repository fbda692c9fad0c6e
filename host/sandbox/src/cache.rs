//! Keeps compiled components between runs. They are machine code, so only a folder that no one else can write will do.

use std::{
    fs::{self, DirBuilder},
    hash::{Hash, Hasher},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
    time::Duration,
};
use twox_hash::{XxHash3_128, XxHash64};
use wasmtime::{Engine, Result, component::Component};

/// Entries older than this are dropped whenever one is added.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);

/// Without a usable cache it compiles every time.
pub fn compile(engine: &Engine, wasm: &[u8]) -> Result<Component> {
    let Some(folder) = private_folder() else { return Component::new(engine, wasm) };
    let mut settings = XxHash64::default();
    engine.precompile_compatibility_hash().hash(&mut settings);
    let entry = folder.join(format!("{:032x}-{:016x}.cwasm", XxHash3_128::oneshot(wasm), settings.finish()));
    #[allow(unsafe_code)]
    // SAFETY: only this user can write to the folder, and `store` puts whole files there and never changes one.
    let cached = unsafe { Component::deserialize_file(engine, &entry) };
    cached.or_else(|_| {
        let component = Component::new(engine, wasm)?;
        // A cache that cannot be written costs only time.
        let _ = store(&folder, &entry, &component.serialize()?);
        Ok(component)
    })
}

fn private_folder() -> Option<PathBuf> {
    let folder = std::env::var_os("WEIR_CACHE").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("weir")))?;
    DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
    let metadata = fs::metadata(&folder).ok()?;
    (metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0).then_some(folder)
}

fn store(folder: &Path, entry: &Path, compiled: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(compiled)?;
    file.as_file().sync_all()?;
    file.persist(entry)?;
    for other in fs::read_dir(folder)? {
        let path = other?.path();
        let is_old = fs::metadata(&path)?.modified()?.elapsed().is_ok_and(|age| age > KEPT_FOR);
        if is_old && path.extension() == entry.extension() {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
