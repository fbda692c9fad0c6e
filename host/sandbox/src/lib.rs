//! Runs the kernel component under wasmtime. The kernels can reach nothing but the calls in `wit/kernel.wit`;
//! users' functions, in `udf`, run in engines and stores of their own.

mod cache;
mod filling;
mod instance;
mod kernel_settings;
pub mod process;
pub mod udf;

pub use instance::{Instance, Piece, Results, Scanned, Task};

use kernel_settings::KERNELS;
use parking_lot::Mutex;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};
use udf::Library;
use wasmtime::{
    Engine,
    component::{Component, HasSelf, Linker},
};
use weir_spec::Fault;

mod bindings {
    wasmtime::component::bindgen!({ path: "../../wit/kernel.wit", imports: { default: trappable } });
}

const PRECOMPILED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/kernels.cwasm"));

const WASM_STACK: usize = 8 << 20;
/// The stack that a thread needs in order to call the kernels and a user's function from them, or to walk the deepest expression.
pub const THREAD_STACK: usize = 8 * WASM_STACK;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The kernels refused, and said why.
    #[error("{}", .0.message)]
    Refused(Fault),
    #[error("interrupted")]
    Interrupted,
    #[error("a task needs more memory than it can have (4 GiB at most)")]
    OutOfMemory,
    #[error("the sandbox failed: {0:#}")]
    Failed(wasmtime::Error),
}

/// The compiled kernels, from which instances are made.
pub struct Sandbox {
    kernels: bindings::KernelPre<instance::State>,
    libraries: Mutex<HashMap<String, Arc<Library>>>,
    library_cache: Option<PathBuf>,
}

impl Sandbox {
    /// With this user's cache.
    pub fn new() -> Result<Sandbox, Error> {
        let cache = cache::usual_folder();
        Sandbox::with_caches(cache.as_deref(), cache.as_deref())
    }

    /// Takes the folders that keep the machine code of the kernels, and that of users' components.
    pub fn with_caches(kernel_cache: Option<&Path>, library_cache: Option<&Path>) -> Result<Sandbox, Error> {
        let link = || {
            let engine = engine()?;
            let mut linker = Linker::new(&engine);
            bindings::Kernel::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
            // From the cache the code is mapped, not copied, so processes share it.
            let component = cache::load(kernel_cache, &engine, env!("KERNELS_HASH"), || match precompiled(&engine) {
                Ok(component) => component.serialize(),
                Err(_) => engine.precompile_component(KERNELS),
            })?;
            bindings::KernelPre::new(linker.instantiate_pre(&component)?)
        };
        Ok(Sandbox {
            kernels: link().map_err(Error::Failed)?,
            libraries: Mutex::default(),
            library_cache: library_cache.map(Into::into),
        })
    }

    /// Takes a user's component. It is admitted when it is first used.
    pub fn add_library(&self, wasm: Vec<u8>) -> Arc<Library> {
        let library = Library::new(wasm, self.library_cache.clone());
        self.libraries.lock().entry(library.id.clone()).or_insert_with(|| Arc::new(library)).clone()
    }

    pub fn library(&self, id: &str) -> Option<Arc<Library>> {
        self.libraries.lock().get(id).cloned()
    }

    pub fn instance(&self, interrupter: &Interrupter) -> Result<Instance, Error> {
        Instance::new(&self.kernels, interrupter.clone())
    }
}

fn engine() -> wasmtime::Result<Engine> {
    let mut config = kernel_settings::config();
    config.max_wasm_stack(WASM_STACK).async_stack_size(THREAD_STACK);
    if std::env::var_os("WEIR_PERF_MAP").is_some() {
        config.profiler(wasmtime::ProfilingStrategy::PerfMap);
    }
    Engine::new(&config)
}

/// The kernels as they were compiled along with weir, unless this processor is too old for them.
fn precompiled(engine: &Engine) -> wasmtime::Result<Component> {
    #[allow(unsafe_code)]
    // SAFETY: this is wasmtime's own output, from the build script.
    unsafe {
        Component::deserialize(engine, PRECOMPILED)
    }
}

/// A switch that stops the instances made with it.
#[derive(Clone, Default)]
pub struct Interrupter(Arc<AtomicBool>);

impl Interrupter {
    /// Running kernels stop at their next batch.
    pub fn interrupt(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub fn is_interrupted(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }
}

#[test]
fn a_first_run_need_not_compile_the_kernels() {
    #[cfg(target_arch = "x86_64")]
    if !is_x86_feature_detected!("avx2") {
        return;
    }
    precompiled(&engine().unwrap()).unwrap();
}
