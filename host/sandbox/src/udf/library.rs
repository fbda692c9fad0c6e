//! A component that has been admitted.

use super::{
    Limits,
    admission::{RULES_VERSION, admit},
    bindings::{Udf, UdfPre, exports::weir::udf::functions as wit},
    engine,
    guard::Guard,
    instance::UdfInstance,
    wasi,
};
use crate::{Interrupter, cache};
use parking_lot::Mutex;
use std::{collections::HashMap, path::PathBuf, time::Duration};
use wasmtime::{
    Engine,
    component::{HasSelf, Linker},
};
use weir_spec::{UdfKind, UdfParameter, UdfSignature};

/// How often running functions look at the clock.
const TICK: Duration = Duration::from_millis(20);

pub struct Library {
    /// A hash of the component that no other can be made to have.
    pub id: String,
    wasm: Vec<u8>,
    cache: Option<PathBuf>,
    /// By the size of the stack, which belongs to the engine.
    linked: Mutex<HashMap<u64, UdfPre<Guard>>>,
}

/// Why a component cannot be used.
pub struct Unfit(pub String);

impl From<wasmtime::Error> for Unfit {
    fn from(error: wasmtime::Error) -> Unfit {
        Unfit(format!("it does not fit weir's interface: {}", weir_spec::excerpt(format!("{error:#}").as_bytes())))
    }
}

impl Library {
    pub(crate) fn new(wasm: Vec<u8>, cache: Option<PathBuf>) -> Library {
        Library { id: blake3::hash(&wasm).to_hex().to_string(), wasm, cache, linked: Mutex::default() }
    }

    pub fn wasm(&self) -> &[u8] {
        &self.wasm
    }

    pub(super) fn linked(&self, stack: u64, interrupter: &Interrupter) -> Result<UdfPre<Guard>, Unfit> {
        let mut linked = self.linked.lock();
        if let Some(known) = linked.get(&stack) {
            return Ok(known.clone());
        }
        let engine = engine(stack)?;
        // The versions are in the key, so that what one weir admitted is not taken as admitted by the next.
        let key = format!("{}-{}-{RULES_VERSION}", self.id, env!("CARGO_PKG_VERSION"));
        let component =
            cache::load(self.cache.as_deref(), &engine, &key, || admit(&self.wasm, interrupter).map_err(Unfit))?;
        let mut linker = Linker::new(&engine);
        Udf::add_to_linker::<_, HasSelf<_>>(&mut linker, |guard| guard)?;
        wasi::add_to_linker(&mut linker, &component)?;
        let pre = UdfPre::new(linker.instantiate_pre(&component)?)?;
        keep_ticking(&engine).map_err(|error| Unfit(format!("cannot start a thread: {error}")))?;
        Ok(linked.entry(stack).or_insert(pre).clone())
    }

    /// Its functions, with their types as text, or why it cannot be used.
    pub fn describe(&self, limits: Limits, interrupter: &Interrupter) -> Result<Vec<UdfSignature<String>>, String> {
        let pre = self.linked(limits.stack, interrupter).map_err(|Unfit(cause)| cause)?;
        let described = UdfInstance::new(&pre, limits, interrupter).and_then(|mut instance| instance.describe());
        Ok(described.map_err(|stop| stop.explain_briefly("it", limits))?.into_iter().map(signature).collect())
    }
}

fn keep_ticking(engine: &Engine) -> std::io::Result<()> {
    let engine = engine.weak();
    let tick = move || {
        while engine.upgrade().inspect(Engine::increment_epoch).is_some() {
            std::thread::sleep(TICK);
        }
    };
    std::thread::Builder::new().spawn(tick).map(drop)
}

fn signature(wit::Signature { name, about, kind, parameters, returns, state }: wit::Signature) -> UdfSignature<String> {
    let kind = match kind {
        wit::Kind::Scalar => UdfKind::Scalar,
        wit::Kind::Aggregate => UdfKind::Aggregate,
        wit::Kind::Table => UdfKind::Table,
        wit::Kind::Mapper => UdfKind::Mapper,
        wit::Kind::Reducer => UdfKind::Reducer,
    };
    let parameter = |p: wit::Parameter| UdfParameter {
        name: p.name,
        ty: p.type_,
        sees_null: p.sees_null,
        must_be_constant: p.constant,
    };
    UdfSignature { name, about, kind, parameters: parameters.into_iter().map(parameter).collect(), returns, state }
}
