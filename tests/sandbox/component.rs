//! Makes components that misbehave, from `template.wat`.

use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};
use wit_parser::Resolve;

/// Where the template's `$signatures` and `$reply` point, and where other data begins.
const SIGNATURES: usize = 16;
const REPLY: usize = 24;
const DATA: usize = 64;

/// An address and a length.
pub type List = [u32; 2];

#[derive(Clone, Copy)]
pub enum Kind {
    Scalar,
    Aggregate,
    Table,
}

/// A component with one function, of one `long`.
pub struct Function {
    pub name: &'static str,
    pub parameter: &'static str,
    pub kind: Kind,
    pub returns: &'static str,
    module: String,
    memory: Vec<u8>,
}

pub fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

impl Function {
    pub fn new() -> Function {
        let (module, memory) = (include_str!("template.wat").into(), vec![0; DATA]);
        Function { name: "suspect", parameter: "n", kind: Kind::Scalar, returns: "long", module, memory }
    }

    pub fn of(kind: Kind, returns: &'static str) -> Function {
        Function { kind, returns, ..Function::new() }
    }

    /// Adds code at one of the template's places.
    pub fn with(mut self, place: &str, code: &str) -> Function {
        let comment = format!("(;{place};)");
        assert!(self.module.contains(&comment), "the template has no {comment}");
        self.module = self.module.replace(&comment, &format!("{code} {comment}"));
        self
    }

    pub fn store(&mut self, bytes: impl AsRef<[u8]>) -> List {
        let address = self.memory.len().next_multiple_of(8);
        self.memory.resize(address, 0);
        self.memory.extend(bytes.as_ref());
        [address as u32, bytes.as_ref().len() as u32]
    }

    /// Code that calls `log` or `abort`.
    pub fn saying(&mut self, import: &str, text: impl AsRef<[u8]>) -> String {
        let [address, length] = self.store(text);
        format!("(call ${import} (i32.const {address}) (i32.const {length}))")
    }

    fn set(&mut self, address: usize, values: &[u32]) {
        self.memory[address..][..size_of_val(values)].copy_from_slice(&words(values));
    }

    /// Fixes what `call`, `take` and `pull` give, as the canonical ABI lays it out.
    pub fn replying(mut self, reply: &[u32]) -> Function {
        self.set(REPLY, reply);
        self.with("call", "(return (global.get $reply))")
    }

    pub fn pointing_at(mut self, rows: u32, buffers: &[List], parents: &[u32], done: bool) -> Function {
        let ([table, _], [first_parent, _]) = (self.store(words(buffers.as_flattened())), self.store(words(parents)));
        self.replying(&[0, rows, table, buffers.len() as u32, first_parent, parents.len() as u32, done.into()])
    }

    pub fn yielding(mut self, rows: u32, buffers: &[&[u8]], parents: &[u32], done: bool) -> Function {
        let buffers: Vec<_> = buffers.iter().map(|buffer| self.store(buffer)).collect();
        self.pointing_at(rows, &buffers, parents, done)
    }

    pub fn giving(self, rows: u32, buffers: &[&[u8]]) -> Function {
        self.yielding(rows, buffers, &[], true)
    }

    pub fn failing(mut self, message: impl AsRef<[u8]>) -> Function {
        let [address, length] = self.store(message);
        self.replying(&[1, address, length])
    }

    pub fn core_module(mut self) -> Vec<u8> {
        let [name, parameter, long, returns] =
            [self.name, self.parameter, "long", self.returns].map(|text| self.store(text));
        let [parameters, _] = self.store(words(&[&parameter[..], &long, &[0]].concat()));
        let (about, state) = (parameter, [matches!(self.kind, Kind::Aggregate).into(), returns[0], returns[1]]);
        let signature = [&name[..], &about, &[self.kind as u32, parameters, 1], &returns, &state].concat();
        let [signature, _] = self.store(words(&signature));
        self.set(SIGNATURES, &[signature, 1]);
        let data: String = self.memory.iter().map(|byte| format!("\\{byte:02x}")).collect();
        wat::parse_str(self.with("items", &format!("(data (i32.const 0) \"{data}\")")).module).unwrap()
    }

    pub fn build(self) -> Vec<u8> {
        let (mut module, mut resolve) = (self.core_module(), Resolve::default());
        resolve.push_str("udf.wit", include_str!("../../wit/udf.wit")).unwrap();
        let package = resolve.push_str("wasi.wit", include_str!("wasi.wit")).unwrap();
        let world = resolve.select_world(&[package], Some("suspect")).unwrap();
        embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8, false).unwrap();
        ComponentEncoder::default().module(&module).unwrap().encode().unwrap()
    }
}

pub fn component(items: &str) -> Vec<u8> {
    wat::parse_str(format!("(component {items})")).unwrap()
}

/// A sound function that also instantiates a component with these items.
pub fn carrying(items: &str) -> Vec<u8> {
    const HEADER: usize = 8;
    // Sections can be appended. Component 0 is the one that `ComponentEncoder` makes for the exports.
    let sections = component(&format!("(component {items}) (instance (instantiate 1))"));
    [&Function::new().build(), &sections[HEADER..]].concat()
}

/// A sound function that also has this many instances of a module.
pub fn carrying_instances(count: usize, module: &str) -> Vec<u8> {
    carrying(&format!("(core module {module}) {}", "(core instance (instantiate 0))".repeat(count)))
}
