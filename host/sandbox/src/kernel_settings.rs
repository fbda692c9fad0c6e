//! What the kernels are compiled from, and how. The build script and the running program must agree on it.

use wasmtime::Config;

pub const KERNELS: &[u8] = include_bytes!("../../../guest/built/kernels.wasm");

pub fn config() -> Config {
    let mut config = Config::new();
    config.wasm_relaxed_simd(false).wasm_memory64(false).native_unwind_info(false).generate_address_map(false);
    config
}
