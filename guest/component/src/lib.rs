//! The kernels as the component that `wit/kernel.wit` describes. `cargo xtask guests` builds it.

// Only WebAssembly can link the imports.
#![cfg(target_family = "wasm")]

#[allow(unsafe_code, unused_qualifications, clippy::all, clippy::undocumented_unsafe_blocks)]
mod bindings {
    wit_bindgen::generate!({ path: "../../wit/kernel.wit", ownership: Borrowing { duplicate_if_necessary: false } });
    use super::Kernels;
    export!(Kernels);
}

use bindings::{exports::weir::kernel::kernels as exported, weir::kernel::host as imported};
use std::cell::{Cell, RefCell};
use weir_kernels::{
    read,
    task::{Host, Piece, Setup, Task},
    udf::{Reply, Request, Udfs},
};
use weir_spec::{Buffers, Failure, Fault, Tally, from_wire, to_wire};

struct Imports;

fn lowered(pipeline: usize, Piece { bytes, rows, partition, first_key, last_key, memory }: Piece) -> imported::Piece {
    let [pipeline, partition, rows, memory] = [pipeline, partition, rows, memory].map(|number| number as u32);
    imported::Piece { pipeline, partition, rows, first_key, last_key, memory, bytes }
}

impl Host for Imports {
    fn emit(&mut self, pipeline: usize, piece: Piece) {
        imported::emit(lowered(pipeline, piece));
    }

    fn take_back(&mut self, piece: Piece) {
        imported::take_back(lowered(0, piece));
    }

    fn fail(&mut self, pipeline: usize, failure: Failure) {
        imported::fail(pipeline as u32, &to_wire(&failure));
    }

    fn checkpoint(&mut self) {
        imported::checkpoint();
    }

    fn tally(&mut self, tally: &Tally) {
        imported::tally(&to_wire(tally));
    }
}

fn call_udf(binding: usize, instance: u32, request: Request) -> Result<Reply, Fault> {
    let batch = |Buffers { rows, buffers }| imported::Batch { rows, buffers };
    let call = |request: imported::Request| imported::udf(binding as u32, instance, request);
    let reply = match request {
        Request::Call(arguments) => call(imported::Request::Call(&batch(arguments))),
        Request::Update { groups, count, arguments } => {
            call(imported::Request::Update((&groups, count, &batch(arguments))))
        }
        Request::Merge { groups, count, states } => call(imported::Request::Merge((&groups, count, &batch(states)))),
        Request::Take { first, count, results } => call(imported::Request::Take((first, count, results))),
        Request::Feed { arguments, key_ends } => call(imported::Request::Feed((&batch(arguments), &key_ends))),
        Request::Pull => call(imported::Request::Pull),
    };
    let imported::Reply { batch: imported::Batch { rows, buffers }, parents, done } =
        reply.map_err(|fault| from_wire(&fault).unwrap_or_else(|garbled| garbled))?;
    Ok(Reply { batch: Buffers { rows, buffers }, parents, done })
}

fn encoding_faults<T>(run: impl FnOnce() -> Result<T, Fault>) -> Result<T, Vec<u8>> {
    run().map_err(|fault| to_wire(&fault))
}

struct Kernels;

impl exported::Guest for Kernels {
    type Task = RunningTask;

    fn sniff(request: Vec<u8>, head: Vec<u8>, whole: bool) -> Result<Option<Vec<u8>>, Vec<u8>> {
        encoding_faults(|| Ok(read::sniff(&from_wire(&request)?, &head, whole)?.as_ref().map(to_wire)))
    }

    fn find_record(format: Vec<u8>, bytes: Vec<u8>, from: u32) -> Result<Option<u32>, Vec<u8>> {
        encoding_faults(|| Ok(read::find_record(&from_wire(&format)?, &bytes, from as usize).map(|start| start as u32)))
    }

    fn select_files(request: Vec<u8>) -> Result<Vec<bool>, Vec<u8>> {
        encoding_faults(|| {
            let (condition, fields, files): (_, Vec<_>, Vec<_>) = from_wire(&request)?;
            read::select_files(&condition, &fields, &files)
        })
    }
}

struct RunningTask {
    /// Empty once finished.
    task: RefCell<Option<Task>>,
    loaded: Cell<Vec<u8>>,
}

impl RunningTask {
    fn with<T>(&self, run: impl FnOnce(&mut Task) -> T) -> T {
        run(self.task.borrow_mut().as_mut().expect("the host does not call a finished task"))
    }
}

impl exported::GuestTask for RunningTask {
    fn start(stage: Vec<u8>, partitions: u32, seed: u64) -> Result<exported::Task, Vec<u8>> {
        let task = encoding_faults(|| {
            let stage = from_wire(&stage)?;
            Task::start(&stage, &Setup::new(&stage, partitions as usize, seed, Udfs::new(call_udf)))
        })?;
        Ok(exported::Task::new(RunningTask { task: RefCell::new(Some(task)), loaded: Cell::default() }))
    }

    fn side(&self, from_stage: u32, block: Vec<u8>) {
        self.with(|task| task.side(from_stage as usize, block));
    }

    fn open(&self, layout: Vec<u8>) -> Result<(), Vec<u8>> {
        encoding_faults(|| from_wire(&layout).and_then(|layout| self.with(|task| task.open(layout))))
    }

    fn load(&self, block: Vec<u8>) {
        self.loaded.set(block);
    }

    fn scan(&self, offset: u64, stop: u32, last: bool) -> exported::Scanned {
        let scanned = self.with(|task| task.scan(self.loaded.take(), offset, stop as usize, last, &mut Imports));
        exported::Scanned { bytes: scanned.bytes as u32, lines: scanned.lines, wants_more: scanned.wants_more }
    }

    fn absorb(&self, block: Vec<u8>, low: Vec<u8>, high: Option<Vec<u8>>) -> Result<bool, Vec<u8>> {
        encoding_faults(|| self.with(|task| task.absorb(block, &low, high.as_deref(), &mut Imports)))?;
        Ok(self.with(|task| task.is_crowded()))
    }

    fn divide(&self, round: u32) -> Result<(), Vec<u8>> {
        encoding_faults(|| self.with(|task| task.divide(round, &mut Imports)))
    }

    fn hand_back(&self) -> Result<(), Vec<u8>> {
        encoding_faults(|| self.with(|task| task.hand_back(&mut Imports)))
    }

    fn drain(&self) -> bool {
        self.with(|task| task.drain(&mut Imports))
    }

    fn finish(&self) {
        self.task.take().into_iter().for_each(|task| task.finish(&mut Imports));
    }
}
