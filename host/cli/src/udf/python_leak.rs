//! componentize-py copies each `list<u8>` that a function gives, and never frees the copy. A long task would thus run
//! out of memory, so the bindings are changed to free it when the call has returned.

use walrus::{
    FunctionBuilder, Module, ValType,
    ir::{Call, LoadKind, MemArg, VisitorMut, dfs_pre_order_mut},
};
use weir_sandbox::udf::each_module;

/// What the tool prints for `--version`. One without the leak would free the copy twice, so no other is changed.
pub const LEAKY_VERSION: &str = "componentize-py 0.25.1";

const BINDINGS_MARK: &[u8] = b"cabi_post_weir:udf/functions";

pub fn mend(component: &[u8]) -> Result<Vec<u8>, String> {
    each_module(component, |wasm| {
        let is_bindings = wasm.windows(BINDINGS_MARK.len()).any(|bytes| bytes == BINDINGS_MARK);
        if is_bindings { mend_bindings(wasm).ok_or("its bindings are not as expected".into()) } else { Ok(wasm.into()) }
    })
}

fn mend_bindings(wasm: &[u8]) -> Option<Vec<u8>> {
    let mut module = Module::from_buffer(wasm).ok()?;
    // `pop_list(call, type, place)` gives a length. At `place` it leaves the copy's address, or 0 if it made none.
    let pop_list = module.imports.get_func("env", "wit_dylib_pop_list").ok()?;
    // `free(call, address, size, alignment, after_return)`
    let free = module.imports.get_func("env", "wit_dylib_dealloc_bytes").ok()?;
    let memory = module.get_memory_id().ok()?;
    let [call, ty, place, length, copy] = [(); 5].map(|()| module.locals.add(ValType::I32));

    let mut wrapper = FunctionBuilder::new(&mut module.types, &[ValType::I32; 3], &[ValType::I32]);
    let mut body = wrapper.func_body();
    body.local_get(call).local_get(ty).local_get(place).call(pop_list).local_set(length);
    body.local_get(place).load(memory, LoadKind::I32 { atomic: false }, MemArg { align: 4, offset: 0 }).local_tee(copy);
    body.if_else(
        None,
        |copied| _ = copied.local_get(call).local_get(copy).local_get(length).i32_const(1).i32_const(1).call(free),
        |_| {},
    );
    body.local_get(length);
    let wrapper = wrapper.finish(vec![call, ty, place], &mut module.funcs);

    for (_, function) in module.funcs.iter_local_mut().filter(|(id, _)| *id != wrapper) {
        let entry = function.entry_block();
        dfs_pre_order_mut(&mut Redirect { from: pop_list, to: wrapper }, function, entry);
    }
    Some(module.emit_wasm())
}

struct Redirect {
    from: walrus::FunctionId,
    to: walrus::FunctionId,
}

impl VisitorMut for Redirect {
    fn visit_call_mut(&mut self, call: &mut Call) {
        if call.func == self.from {
            call.func = self.to;
        }
    }
}
