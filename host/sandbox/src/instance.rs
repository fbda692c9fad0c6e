//! One instance of the kernels, and the task that it is running.

use crate::{
    Error, Interrupter,
    bindings::{
        Kernel, KernelPre,
        exports::weir::kernel::kernels,
        weir::kernel::host::{self, Host},
    },
    filling::{Fill, Filling},
    udf::{JobUdfs, TaskUdfs},
};
use std::{
    hash::{BuildHasher, RandomState},
    sync::Arc,
};
use wasmtime::{ResourceLimiter, Store, Trap, component::ResourceAny};
use weir_spec::{
    Expr, Failure, Field, FileLayout, FolderValues, Format, SniffRequest, Sniffed, Tally, from_wire, to_wire,
};

pub use host::Piece;
pub use kernels::Scanned;

/// Takes what a task gives.
pub trait Results: Send + Sync {
    fn emit(&self, piece: Piece);
    fn fail(&self, pipeline: usize, failure: Failure);
    fn tally(&self, tally: Tally);
    fn log(&self, function: String, line: String);
}

#[derive(Default)]
pub(crate) struct State {
    interrupter: Interrupter,
    results: Option<Arc<dyn Results>>,
    udfs: Option<TaskUdfs>,
    handed_back: Vec<Piece>,
    memory: usize,
    out_of_memory: bool,
}

impl State {
    fn results(&self) -> wasmtime::Result<&dyn Results> {
        self.results.as_deref().ok_or_else(|| wasmtime::Error::msg("a task gave results that nobody waits for"))
    }
}

impl Host for State {
    fn udf(
        &mut self,
        binding: u32,
        instance: u32,
        request: host::Request,
    ) -> wasmtime::Result<Result<host::Reply, Vec<u8>>> {
        let udfs = self.udfs.as_mut().ok_or_else(|| wasmtime::Error::msg("a function was called outside a task"))?;
        let reply = udfs.serve(binding, instance, request);
        if let Some(results) = &self.results {
            udfs.log.drain(..).for_each(|(function, line)| results.log(function, line));
        }
        Ok(reply.map_err(|fault| to_wire(&fault)))
    }

    fn emit(&mut self, piece: Piece) -> wasmtime::Result<()> {
        self.results().map(|results| results.emit(piece))
    }

    fn take_back(&mut self, piece: Piece) -> wasmtime::Result<()> {
        self.handed_back.push(piece);
        Ok(())
    }

    fn checkpoint(&mut self) -> wasmtime::Result<()> {
        if self.interrupter.is_interrupted() { Err(Trap::Interrupt.into()) } else { Ok(()) }
    }

    fn tally(&mut self, tally: Vec<u8>) -> wasmtime::Result<()> {
        let tally = from_wire(&tally).map_err(|fault| wasmtime::Error::msg(fault.message))?;
        self.results().map(|results| results.tally(tally))
    }

    fn fail(&mut self, pipeline: u32, failure: Vec<u8>) -> wasmtime::Result<()> {
        let failure = from_wire(&failure).map_err(|fault| wasmtime::Error::msg(fault.message))?;
        self.results().map(|results| results.fail(pipeline as usize, failure))
    }
}

/// Sets no limit of its own. It notes the size, and a refusal, which otherwise shows only as a trap.
impl ResourceLimiter for State {
    fn memory_growing(&mut self, _current: usize, desired: usize, _maximum: Option<usize>) -> wasmtime::Result<bool> {
        self.memory = desired;
        Ok(true)
    }

    fn memory_grow_failed(&mut self, _error: wasmtime::Error) -> wasmtime::Result<()> {
        self.out_of_memory = true;
        Ok(())
    }

    fn table_growing(&mut self, _current: usize, _desired: usize, _maximum: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }
}

/// It runs one task after another, reusing its memory. After any error but a refusal it must be dropped.
pub struct Instance {
    store: Store<State>,
    kernel: Kernel,
}

/// A task that an instance has started.
pub struct Task(ResourceAny);

impl Instance {
    pub(crate) fn new(kernels: &KernelPre<State>, interrupter: Interrupter) -> Result<Instance, Error> {
        let mut store = Store::new(kernels.engine(), State { interrupter, ..State::default() });
        store.limiter(|state| state);
        store.set_hostcall_fuel(usize::MAX);
        let kernel = kernels.instantiate(&mut store).map_err(|error| explain(&store, error))?;
        Ok(Instance { store, kernel })
    }

    fn call<T>(
        &mut self,
        call: impl FnOnce(&kernels::Guest, &mut Store<State>) -> wasmtime::Result<T>,
    ) -> Result<T, Error> {
        let outcome =
            self.store.data_mut().checkpoint().and_then(|()| call(self.kernel.weir_kernel_kernels(), &mut self.store));
        outcome.map_err(|error| explain(&self.store, error))
    }

    /// The size of its memory, which never shrinks.
    pub fn memory(&self) -> usize {
        self.store.data().memory
    }

    /// Gives nothing if more of the file is needed.
    pub fn sniff(&mut self, request: &SniffRequest, head: &[u8], whole: bool) -> Result<Option<Sniffed>, Error> {
        let sniffed = self.call(|kernels, store| kernels.call_sniff(store, &to_wire(request), head, whole))?;
        sniffed.map_err(refusal)?.map(|sniffed| from_wire(&sniffed).map_err(Error::Refused)).transpose()
    }

    pub fn find_record(&mut self, format: &Format, bytes: &[u8], from: u32) -> Result<Option<u32>, Error> {
        self.call(|kernels, store| kernels.call_find_record(store, &to_wire(format), bytes, from))?.map_err(refusal)
    }

    /// Whether a condition over `fields` can hold in each file.
    pub fn select_files(
        &mut self,
        condition: &Expr,
        fields: &[Field],
        files: &[FolderValues],
    ) -> Result<Vec<bool>, Error> {
        self.call(|kernels, store| kernels.call_select_files(store, &to_wire(&(condition, fields, files))))?
            .map_err(refusal)
    }

    /// `stage` is an encoded `Stage`.
    pub fn start(&mut self, stage: &[u8], partitions: usize, udfs: &Arc<JobUdfs>) -> Result<Task, Error> {
        let state = self.store.data_mut();
        state.udfs = Some(TaskUdfs::new(udfs.clone(), state.interrupter.clone()));
        let seed = RandomState::new().hash_one(());
        self.call(|kernels, store| kernels.task().call_start(store, stage, partitions as u32, seed))?
            .map(Task)
            .map_err(refusal)
    }

    /// Says where the results of the calls that follow go.
    pub fn send_to(&mut self, results: Arc<dyn Results>) {
        self.store.data_mut().results = Some(results);
    }

    pub fn side(&mut self, task: &Task, from_stage: usize, block: &[u8]) -> Result<(), Error> {
        self.call(|kernels, store| kernels.task().call_side(store, task.0, from_stage as u32, block))
    }

    pub fn open(&mut self, task: &Task, layout: &FileLayout) -> Result<(), Error> {
        self.call(|kernels, store| kernels.task().call_open(store, task.0, &to_wire(layout)))?.map_err(refusal)
    }

    /// Has `fill` write the next block, in `room` bytes of the instance's memory.
    pub fn load(&mut self, task: &Task, room: usize, fill: Fill) -> Result<(), Error> {
        self.call(|kernels, store| {
            let load = kernels.task().func_load().func().typed::<_, ()>(&*store)?;
            load.call(store, (task.0, Filling { room, fill: fill.into() }))
        })
    }

    pub fn scan(&mut self, task: &Task, offset: u64, stop: u32, last: bool) -> Result<Scanned, Error> {
        self.call(|kernels, store| kernels.task().call_scan(store, task.0, offset, stop, last))
    }

    /// Says whether the task is crowded with groups.
    pub fn absorb(&mut self, task: &Task, block: &[u8], low: &[u8], high: Option<&[u8]>) -> Result<bool, Error> {
        self.call(|kernels, store| kernels.task().call_absorb(store, task.0, block, low, high))?.map_err(refusal)
    }

    pub fn divide(&mut self, task: &Task, round: u32) -> Result<(), Error> {
        self.call(|kernels, store| kernels.task().call_divide(store, task.0, round))?.map_err(refusal)
    }

    pub fn hand_back(&mut self, task: &Task) -> Result<(), Error> {
        self.call(|kernels, store| kernels.task().call_hand_back(store, task.0))?.map_err(refusal)
    }

    /// What the task has handed back since this was last asked.
    pub fn handed_back(&mut self) -> Vec<Piece> {
        std::mem::take(&mut self.store.data_mut().handed_back)
    }

    /// Says whether the task wants more.
    pub fn drain(&mut self, task: &Task) -> Result<bool, Error> {
        self.call(|kernels, store| kernels.task().call_drain(store, task.0))
    }

    pub fn finish(&mut self, task: Task) -> Result<(), Error> {
        self.call(|kernels, store| kernels.task().call_finish(store, task.0))?;
        self.discard(task)
    }

    /// Ends a task without the rest of its results.
    pub fn discard(&mut self, task: Task) -> Result<(), Error> {
        (self.store.data_mut().results, self.store.data_mut().udfs) = (None, None);
        self.call(|_, store| task.0.resource_drop(store))
    }
}

fn refusal(fault: Vec<u8>) -> Error {
    Error::Refused(from_wire(&fault).unwrap_or_else(|garbled| garbled))
}

fn explain(store: &Store<State>, error: wasmtime::Error) -> Error {
    match error.downcast_ref() {
        Some(Trap::Interrupt) => Error::Interrupted,
        _ if store.data().out_of_memory => Error::OutOfMemory,
        _ => Error::Failed(error),
    }
}
