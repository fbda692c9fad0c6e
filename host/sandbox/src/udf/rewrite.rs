//! Changes a component's code so that it can always be stopped in time.

use walrus::ir::{Instr, InstrSeq, InstrSeqId, Loop, VisitorMut, dfs_pre_order_mut};
use wasm_encoder::{Component, ComponentSectionId, NestedComponentSection, RawSection};
use wasmparser::{Parser, Payload};

/// Gives a valid component again, with each core module in it, at any depth, replaced.
pub fn each_module(wasm: &[u8], replace: impl Fn(&[u8]) -> Result<Vec<u8>, String>) -> Result<Vec<u8>, String> {
    let (mut component, mut enclosing, mut in_module) = (Component::new(), Vec::new(), false);
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload.map_err(|error| error.to_string())?;
        let section = payload.as_section().map(|(id, range)| (id, &wasm[range.start as usize..range.end as usize]));
        match (payload, section) {
            (payload, _) if in_module => in_module = !matches!(payload, Payload::End(_)),
            (Payload::ComponentSection { .. }, _) => enclosing.push(std::mem::take(&mut component)),
            (Payload::End(_), _) => {
                let Some(mut outer) = enclosing.pop() else { break };
                outer.section(&NestedComponentSection(&component));
                component = outer;
            }
            (Payload::ModuleSection { .. }, Some((_, module))) => {
                component.section(&RawSection { id: ComponentSectionId::CoreModule.into(), data: &replace(module)? });
                in_module = true;
            }
            (_, Some((id, data))) => _ = component.section(&RawSection { id, data }),
            (_, None) => {}
        }
    }
    Ok(component.finish())
}

/// Wasmtime looks at the clock on entering a function or a loop, but not on returning. A deep recursion that does its
/// work on the way back could thus run for minutes unseen, so an empty loop is put after each call.
pub fn check_time_after_calls(module: &mut walrus::Module) {
    for (_, function) in module.funcs.iter_local_mut() {
        let (empty, entry) = (function.builder_mut().dangling_instr_seq(None).id(), function.entry_block());
        dfs_pre_order_mut(&mut LoopAfterCalls { empty }, function, entry);
    }
}

struct LoopAfterCalls {
    empty: InstrSeqId,
}

impl VisitorMut for LoopAfterCalls {
    fn end_instr_seq_mut(&mut self, sequence: &mut InstrSeq) {
        for (instruction, place) in std::mem::take(&mut sequence.instrs) {
            let is_call = matches!(instruction, Instr::Call(_) | Instr::CallIndirect(_));
            sequence.instrs.push((instruction, place));
            sequence.instrs.extend(is_call.then(|| (Loop { seq: self.empty }.into(), place)));
        }
    }
}
