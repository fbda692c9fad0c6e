//! One instance of a user's component, in a store of its own.

use super::{
    Limits,
    bindings::{Udf, UdfPre, exports::weir::udf::functions as wit},
    guard::{Guard, MOST_HANDLES, Stop},
};
use crate::process::thread_time;
use crate::{
    Interrupter,
    bindings::weir::kernel::host::{Batch, Reply, Request},
};
use std::time::Duration;
use wasmtime::{Store, UpdateDeadline};
use weir_spec::Buffers;

/// All of a component's signatures together.
const MOST_SIGNATURE_BYTES: usize = 1 << 20;

pub struct UdfInstance {
    store: Store<Guard>,
    exports: Udf,
    /// What the current batch of arguments has left. Rows that are pulled count toward the batch that was fed.
    time_left: Duration,
    output_left: u64,
}

impl UdfInstance {
    pub fn new(pre: &UdfPre<Guard>, limits: Limits, interrupter: &Interrupter) -> Result<UdfInstance, Stop> {
        let (mut store, interrupter) = (Store::new(pre.engine(), Guard::new(limits)), interrupter.clone());
        store.limiter(|guard| guard);
        store.set_max_component_handles(MOST_HANDLES);
        store.set_hostcall_fuel(limits.output as usize);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(move |store| match store.data().deadline {
            _ if interrupter.is_interrupted() => Err(Stop::Interrupted.into()),
            deadline if thread_time() > deadline => Err(Stop::Time.into()),
            _ => Ok(UpdateDeadline::Continue(1)),
        });
        store.data_mut().deadline = thread_time().saturating_add(limits.timeout);
        let exports = pre.instantiate(&mut store)?;
        Ok(UdfInstance { store, exports, time_left: limits.timeout, output_left: limits.output })
    }

    pub fn take_log(&mut self) -> Vec<String> {
        self.store.data_mut().take_log()
    }

    fn timed<T>(
        &mut self,
        call: impl FnOnce(&wit::Guest, &mut Store<Guard>) -> wasmtime::Result<Result<T, String>>,
    ) -> Result<T, Stop> {
        let deadline = thread_time().saturating_add(self.time_left);
        self.store.data_mut().deadline = deadline;
        let outcome = call(self.exports.weir_udf_functions(), &mut self.store)?;
        self.time_left = deadline.checked_sub(thread_time()).ok_or(Stop::Time)?;
        outcome.map_err(|message| Stop::Refused(Stop::shorten(&message)))
    }

    pub fn describe(&mut self) -> Result<Vec<wit::Signature>, Stop> {
        self.store.set_hostcall_fuel(MOST_SIGNATURE_BYTES);
        self.timed(|udf, store| udf.call_describe(store).map(Ok)).map_err(|stop| match stop {
            Stop::Output => Stop::Refused("its signatures take more than 1 MiB".into()),
            other => other,
        })
    }

    pub fn open(&mut self, function: u32, constants: &[Option<Buffers>]) -> Result<(), Stop> {
        let batch =
            |constant: &Option<Buffers>| constant.clone().map(|Buffers { rows, buffers }| wit::Batch { rows, buffers });
        self.timed(|udf, store| udf.call_open(store, function, &constants.iter().map(batch).collect::<Vec<_>>()))
    }

    pub fn serve(&mut self, request: Request) -> Result<Reply, Stop> {
        if !matches!(request, Request::Pull) {
            (self.time_left, self.output_left) = (self.store.data().limits.timeout, self.store.data().limits.output);
        }
        let batch = |Batch { rows, buffers }| wit::Batch { rows, buffers };
        let whole = |batch| wit::Rows { batch, parents: Vec::new(), done: true };
        let nothing = |()| whole(wit::Batch { rows: 0, buffers: Vec::new() });
        let wit::Rows { batch: wit::Batch { rows, buffers }, parents, done } = self.timed(|udf, store| {
            Ok(match request {
                Request::Call(arguments) => udf.call_call(store, &batch(arguments))?.map(whole),
                Request::Update((groups, count, arguments)) => {
                    udf.call_update(store, &groups, count, &batch(arguments))?.map(nothing)
                }
                Request::Merge((groups, count, states)) => {
                    udf.call_merge(store, &groups, count, &batch(states))?.map(nothing)
                }
                Request::Take((first, count, results)) => udf.call_take(store, first, count, results)?.map(whole),
                Request::Feed((arguments, key_ends)) => {
                    udf.call_feed(store, &batch(arguments), &key_ends)?.map(nothing)
                }
                Request::Pull => udf.call_pull(store)?,
            })
        })?;
        // A row takes room after this however few bytes it came in, and so does a pull that gives none.
        let size =
            buffers.iter().map(|buffer| buffer.len() + size_of_val(buffer)).sum::<usize>() + size_of_val(&parents[..]);
        let size = (size as u64).max(u64::from(rows) * 8).max(4096);
        self.output_left = self.output_left.checked_sub(size).ok_or(Stop::Output)?;
        Ok(Reply { batch: Batch { rows, buffers }, parents, done })
    }
}
