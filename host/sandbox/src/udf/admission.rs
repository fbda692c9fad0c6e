//! Checks and compiles a component. Both can take without bound, so they run in a child process that can be killed.

use super::{FEATURES, Limits, engine, rewrite, wasi};
use crate::{
    Interrupter,
    process::{lower_limit, this_program},
};
use bytesize::ByteSize;
use rustix::process::Resource;
use std::{
    io::{self, Read, Seek, Write},
    process::Stdio,
    time::Duration,
};
use wasmparser::{Parser, Payload, Validator, WasmFeatures};
use weir_spec::excerpt;

/// Raise it with any change to what is admitted or how it is rewritten, so that the cache forgets.
pub const RULES_VERSION: u32 = 1;

pub const MOST_COMPONENT_BYTES: u64 = 64 << 20;
const MOST_INSTRUCTIONS: u64 = 500_000;
const MOST_MODULES: usize = 64;
/// Of processor time, on all cores together, so that a pause or a busy machine refuses nothing.
const MOST_SECONDS: u64 = 120;
const MOST_MEMORY: u64 = 4 << 30;

const FUNCTIONS: &str = "weir:udf/functions@";
const HOST: &str = "weir:udf/host@";
/// The exit status of a child that refuses the component, and says why.
const REFUSED: u8 = 3;

/// Gives the compiled component, or why there is none.
pub fn admit(wasm: &[u8], interrupter: &Interrupter) -> Result<Vec<u8>, String> {
    let run = || {
        // Files, since they never fill up and so need no thread to serve them.
        let [mut input, mut output, mut errors] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
        input.write_all(wasm).and_then(|()| input.rewind())?;
        let streams = [input, output.try_clone()?, errors.try_clone()?].map(Stdio::from);
        let [stdin, stdout, stderr] = streams;
        let mut child = this_program()?.args(["udf", "admit"]).stdin(stdin).stdout(stdout).stderr(stderr).spawn()?;
        let status = loop {
            match child.try_wait()? {
                Some(status) => break status,
                None if interrupter.is_interrupted() => child.kill()?,
                None => std::thread::sleep(Duration::from_millis(2)),
            }
        };
        let (answer, mut bytes) = (if status.success() { &mut output } else { &mut errors }, Vec::new());
        answer.rewind().and_then(|()| answer.read_to_end(&mut bytes))?;
        io::Result::Ok(match status.code() {
            Some(0) => Ok(bytes),
            Some(code) if code == i32::from(REFUSED) => Err(String::from_utf8_lossy(&bytes).into()),
            Some(_) => Err(format!("the compiler failed on it: {}", excerpt(bytes.trim_ascii()))),
            _ => Err(format!(
                "it could not be compiled within {MOST_SECONDS} s of processor time and {}",
                ByteSize(MOST_MEMORY)
            )),
        })
    };
    run().unwrap_or_else(|error| Err(format!("cannot start the process that compiles it: {error}")))
}

/// All that the child process does. Gives its exit status.
pub fn admit_from_standard_input() -> u8 {
    let admit = || {
        for (resource, most) in [(Resource::Data, MOST_MEMORY), (Resource::Cpu, MOST_SECONDS), (Resource::Core, 0)] {
            lower_limit(resource, most).map_err(|error| error.to_string())?;
        }
        let mut wasm = Vec::new();
        io::stdin().read_to_end(&mut wasm).map_err(|error| error.to_string())?;
        check(&wasm)?;
        // Compiling validates what has been rewritten.
        let wasm = rewrite::each_module(&wasm, admit_module)?;
        let compiled = engine(Limits::default().stack).and_then(|engine| engine.precompile_component(&wasm));
        io::stdout()
            .write_all(&compiled.map_err(|error| invalid(&error.root_cause()))?)
            .and_then(|()| io::stdout().flush())
            .map_err(|error| error.to_string())
    };
    admit().map_or_else(
        |cause: String| {
            eprint!("{cause}");
            REFUSED
        },
        |()| 0,
    )
}

fn invalid(cause: &dyn ToString) -> String {
    format!("it is damaged or cut short: {}", excerpt(cause.to_string().as_bytes()))
}

fn check(wasm: &[u8]) -> Result<(), String> {
    match wasm {
        _ if Parser::is_component(wasm) => {}
        _ if Parser::is_core_wasm(wasm) => return Err("it is a core module, not a component".into()),
        [0x7F, b'E', b'L', b'F', ..] => return Err("it is machine code, not a WebAssembly component".into()),
        _ if wasm.trim_ascii_start().starts_with(b"(") => {
            return Err("it is WebAssembly text, not a binary component".into());
        }
        _ => return Err("it is not a WebAssembly component; `weir udf build` makes one from source".into()),
    }
    Validator::new_with_features(WasmFeatures::all()).validate_all(wasm).map_err(|error| invalid(&error.message()))?;
    let allowed = WasmFeatures::from_bits_truncate(FEATURES.bits());
    let forbidden = |error: wasmparser::BinaryReaderError| {
        format!("it uses a forbidden feature: {}", excerpt(error.message().as_bytes()))
    };
    Validator::new_with_features(allowed).validate_all(wasm).map_err(forbidden)?;

    let (mut depth, mut modules, mut exports_functions) = (0, 0, false);
    for payload in Parser::new(0).parse_all(wasm) {
        match payload.map_err(|error| invalid(&error))? {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::ModuleSection { .. } if modules == MOST_MODULES => {
                return Err(format!("it has more than {MOST_MODULES} modules"));
            }
            Payload::ModuleSection { .. } => modules += 1,
            Payload::ComponentImportSection(imports) if depth == 1 => {
                for name in imports.into_iter().flatten().map(|import| import.name.name) {
                    if !is_interface(name, HOST)? && wasi::interface(name).is_none() {
                        return Err(format!(
                            "it imports `{}`, and a function may use nothing but its arguments",
                            excerpt(name.as_bytes())
                        ));
                    }
                }
            }
            Payload::ComponentExportSection(exports) if depth == 1 => {
                for export in exports.into_iter().flatten() {
                    exports_functions |= is_interface(export.name.name, FUNCTIONS)?;
                }
            }
            _ => {}
        }
    }
    if exports_functions { Ok(()) } else { Err(format!("it does not export `{FUNCTIONS}1.0.0`")) }
}

fn is_interface(name: &str, interface: &str) -> Result<bool, String> {
    match name.strip_prefix(interface) {
        Some(version) if !version.starts_with("1.0.") => Err(format!(
            "it is built for version {} of the interface, and this weir has version 1.0",
            excerpt(version.as_bytes())
        )),
        version => Ok(version.is_some()),
    }
}

fn admit_module(wasm: &[u8]) -> Result<Vec<u8>, String> {
    let mut module = walrus::Module::from_buffer(wasm).map_err(|error| invalid(&error))?;
    // The time to compile a function grows faster than its size.
    if let Some((id, _)) = module.funcs.iter_local().find(|(_, function)| function.size() > MOST_INSTRUCTIONS) {
        let name = module.funcs.get(id).name.as_deref().map(|name| format!(" `{}`", excerpt(name.as_bytes())));
        return Err(format!("its function{} has more than {MOST_INSTRUCTIONS} instructions", name.unwrap_or_default()));
    }
    rewrite::check_time_after_calls(&mut module);
    Ok(module.emit_wasm())
}
