//! Keeps compiled components between runs. They are machine code, so only a folder that no one else can write will do,
//! and an entry that does not match its checksum is compiled again.

use std::{
    fs::{self, DirBuilder, File},
    hash::{Hash, Hasher},
    io::{self, BufRead, BufReader, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
    time::Duration,
};
use twox_hash::{XxHash3_128, XxHash64};
use wasmtime::{Engine, component::Component};

/// Entries older than this are dropped whenever one is added.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 3600);
const COMPILED: &str = "cwasm";
const CHECKSUM: &str = "sum";

/// The component that `key` stands for. `compile` must give what `Engine::precompile_component` gave for it. Without a
/// usable cache, that is called every time.
pub fn load<E: From<wasmtime::Error>>(
    folder: Option<&Path>,
    engine: &Engine,
    key: &str,
    compile: impl FnOnce() -> Result<Vec<u8>, E>,
) -> Result<Component, E> {
    let mut settings = XxHash64::default();
    engine.precompile_compatibility_hash().hash(&mut settings);
    let entry =
        folder.and_then(private).map(|folder| folder.join(format!("{key}-{:016x}.{COMPILED}", settings.finish())));
    if let Some(entry) = entry.as_deref().filter(|entry| is_intact(entry).unwrap_or(false)) {
        #[allow(unsafe_code)]
        // SAFETY: only this user can write to the folder, and `store` puts whole files there and never changes one.
        if let Ok(component) = unsafe { Component::deserialize_file(engine, entry) } {
            return Ok(component);
        }
    }
    let compiled = compile()?;
    // A cache that cannot be written costs only time.
    let _ = entry.map(|entry| store(&entry, &compiled));
    #[allow(unsafe_code)]
    // SAFETY: this is wasmtime's own output, from this process or from its child.
    Ok(unsafe { Component::deserialize(engine, &compiled) }?)
}

pub fn usual_folder() -> Option<PathBuf> {
    std::env::var_os("WEIR_CACHE").map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("weir")))
}

fn private(folder: &Path) -> Option<&Path> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder).ok()?;
    let metadata = fs::metadata(folder).ok()?;
    (metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0).then_some(folder)
}

/// It covers the entry's name too, so that one entry cannot stand in for another.
fn checksum(entry: &Path, mut content: impl BufRead) -> io::Result<[u8; 16]> {
    let mut hasher = XxHash3_128::new();
    hasher.write(entry.file_name().unwrap_or_default().as_encoded_bytes());
    loop {
        let bytes = content.fill_buf()?;
        let len @ 1.. = bytes.len() else { return Ok(hasher.finish_128().to_le_bytes()) };
        hasher.write(bytes);
        content.consume(len);
    }
}

fn is_intact(entry: &Path) -> io::Result<bool> {
    Ok(checksum(entry, BufReader::with_capacity(64 << 10, File::open(entry)?))?[..]
        == fs::read(entry.with_extension(CHECKSUM))?)
}

fn store(entry: &Path, compiled: &[u8]) -> io::Result<()> {
    let folder = entry.parent().unwrap_or(entry);
    for (path, bytes) in [(entry.to_owned(), compiled), (entry.with_extension(CHECKSUM), &checksum(entry, compiled)?)] {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(bytes)?;
        file.persist(path)?;
    }
    for other in fs::read_dir(folder)? {
        let path = other?.path();
        let is_old = fs::metadata(&path)?.modified()?.elapsed().is_ok_and(|age| age > KEPT_FOR);
        if is_old && path.extension().is_some_and(|extension| extension == COMPILED) {
            fs::remove_file(&path)?;
            fs::remove_file(path.with_extension(CHECKSUM))?;
        }
    }
    Ok(())
}
