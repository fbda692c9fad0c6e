//! Runs users' functions, which are not trusted. `docs/security.md` says what must hold.

mod admission;
mod guard;
mod instance;
mod library;
mod rewrite;
mod task;
mod wasi;

pub use admission::{MOST_COMPONENT_BYTES, admit_from_standard_input};
pub use library::Library;
pub use rewrite::each_module;
pub use task::{BoundUdf, JobUdfs};

pub(crate) use task::TaskUdfs;

use std::time::Duration;
use wasmtime::{Config, Engine, WasmFeatures};

mod bindings {
    wasmtime::component::bindgen!({ path: "../../wit/udf.wit", imports: { default: trappable } });
}

/// Each is a setting, named `udf_` and then as here.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// All the memories and tables of an instance together.
    pub memory: u64,
    /// For one batch of arguments.
    pub timeout: Duration,
    pub stack: u64,
    /// What is given for one batch of arguments.
    pub output: u64,
    /// What is logged in one job.
    pub log: u64,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { memory: 256 << 20, timeout: Duration::from_secs(10), stack: 1 << 20, output: 256 << 20, log: 16 << 20 }
    }
}

/// What compilers emit by default, and SIMD. Threads could block, and relaxed SIMD differs between machines.
const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .difference(WasmFeatures::GC_TYPES)
    .union(WasmFeatures::COMPONENT_MODEL)
    .union(WasmFeatures::EXTENDED_CONST)
    .union(WasmFeatures::TAIL_CALL);

fn engine(stack: u64) -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    config.wasm_features(WasmFeatures::all(), false).wasm_features(FEATURES, true).cranelift_nan_canonicalization(true);
    // Not for users' modules, but for those that wasmtime makes to carry values between the components within one.
    config.wasm_multi_memory(true);
    config.epoch_interruption(true).max_wasm_stack(stack as usize).async_stack_size(crate::THREAD_STACK);
    config.native_unwind_info(false).generate_address_map(false);
    Engine::new(&config)
}
