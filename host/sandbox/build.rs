//! Compiles the kernels to machine code, which would otherwise take seconds of a machine's first run.

#[path = "src/kernel_settings.rs"]
mod kernel_settings;

use std::{
    env, fs,
    hash::{DefaultHasher, Hasher},
    path::Path,
};

fn main() -> wasmtime::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let mut hasher = DefaultHasher::new();
    hasher.write(kernel_settings::KERNELS);
    println!("cargo::rustc-env=KERNELS_HASH={:016x}", hasher.finish());
    let target = env::var("TARGET")?;
    // This copy of Cranelift knows only the processor that it runs on. Given nothing, the program compiles for itself.
    let compiled = if target.starts_with(env::consts::ARCH) { compile(&target)? } else { Vec::new() };
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("kernels.cwasm"), compiled)?)
}

/// Not for this very processor, since the program may be copied to another.
fn compile(target: &str) -> wasmtime::Result<Vec<u8>> {
    let mut config = kernel_settings::config();
    config.target(target)?;
    if cfg!(target_arch = "x86_64") {
        #[allow(unsafe_code)]
        // SAFETY: wasmtime refuses to load the code on a processor that lacks these instructions.
        unsafe {
            config.cranelift_flag_enable("x86-64-v3")
        };
    }
    wasmtime::Engine::new(&config)?.precompile_component(kernel_settings::KERNELS)
}
