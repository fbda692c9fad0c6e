//! The threads that run tasks, and the kernel instances that they reuse.

use super::{
    Spark,
    memory::{Memory, TASK_BYTES},
    outbox::Outbox,
};
use crate::{Control, Error, Result};
use parking_lot::Mutex;
use std::{
    ops::ControlFlow,
    sync::{Arc, mpsc},
    thread::{self, Scope},
};
use weir_sandbox::{Instance, Sandbox, THREAD_STACK};

pub struct Workers<'a> {
    sandbox: &'a Sandbox,
    pub control: &'a Control,
    pub threads: usize,
    /// Where jobs run, if not here.
    pub spark: Option<Spark>,
    idle: Mutex<Vec<Instance>>,
}

impl<'a> Workers<'a> {
    pub fn new(sandbox: &'a Sandbox, control: &'a Control) -> Workers<'a> {
        Workers { sandbox, control, threads: 1, spark: None, idle: Mutex::default() }
    }

    pub fn set_threads(&mut self, threads: Option<usize>) {
        self.threads = threads.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
    }

    /// Lends an instance whose memory is already warm. One that `work` fails with is not used again, nor one that
    /// has grown large, since it would never shrink.
    pub fn with_instance<T>(&self, work: impl FnOnce(&mut Instance) -> Result<T>) -> Result<T> {
        let idle = self.idle.lock().pop();
        let mut instance = idle.map_or_else(|| self.sandbox.instance(&self.control.interrupter), Ok)?;
        let result = work(&mut instance)?;
        if instance.memory() <= TASK_BYTES {
            self.idle.lock().push(instance);
        }
        Ok(result)
    }

    /// Runs `count` tasks, and gives `take` the outbox of each in turn while it may still be filling. Only a few tasks
    /// run ahead of `take`.
    pub fn in_order(
        &self,
        count: usize,
        (threads, memory): (usize, &Arc<Memory>),
        work: impl Fn(usize, &Arc<Outbox>) -> Result<()> + Sync,
        mut take: impl FnMut(usize, &Outbox) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let (sender, started) = mpsc::sync_channel(2 * threads);
        let (next, live) = (Mutex::new((0..count, sender)), Mutex::new(Vec::new()));
        let claim = || {
            let (mut next, outbox) = (next.lock(), Outbox::new(memory));
            let index = next.0.next()?;
            live.lock().push(Arc::downgrade(&outbox));
            next.1.send(outbox.clone()).ok().map(|()| (index, outbox))
        };
        let worker = || {
            while let Some((index, outbox)) = claim() {
                outbox.fill(|| work(index, &outbox));
            }
        };
        thread::scope(|scope| {
            let mut take_all = |started: mpsc::Receiver<Arc<Outbox>>| {
                (0..threads.min(count)).try_for_each(|_| spawn(scope, worker).map(drop))?;
                for (index, outbox) in (0..count).zip(started) {
                    if take(index, &outbox)?.is_break() {
                        break;
                    }
                    live.lock().retain(|outbox| outbox.strong_count() > 0);
                }
                Ok(())
            };
            let result = take_all(started);
            live.lock().iter().filter_map(std::sync::Weak::upgrade).for_each(|outbox| outbox.abandon());
            result
        })
    }

    /// Applies `work` to each item on all the threads, and keeps the order.
    pub fn map<T: Send, R: Send>(&self, items: Vec<T>, work: impl Fn(T) -> Result<R> + Sync) -> Result<Vec<R>> {
        self.map_on(self.threads, items, work)
    }

    pub fn map_on<T: Send, R: Send>(
        &self,
        threads: usize,
        items: Vec<T>,
        work: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let (threads, next, done) =
            (threads.min(items.len()), Mutex::new(items.into_iter().enumerate()), Mutex::new(Vec::new()));
        let claim = || next.lock().next();
        let worker = || {
            while let Some((index, item)) = claim() {
                let result = work(item);
                if result.is_err() {
                    next.lock().by_ref().for_each(drop);
                }
                done.lock().push((index, result));
            }
        };
        thread::scope(|scope| {
            let spawned = (1..threads).try_for_each(|_| spawn(scope, worker).map(drop));
            worker();
            spawned
        })?;
        let mut done = done.into_inner();
        done.sort_by_key(|(index, _)| *index);
        done.into_iter().map(|(_, result)| result).collect()
    }
}

fn spawn<'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() + Send + 'scope,
) -> Result<thread::ScopedJoinHandle<'scope, ()>> {
    let thread = thread::Builder::new().stack_size(THREAD_STACK).spawn_scoped(scope, work);
    thread.map_err(|error| Error::failed(format!("cannot start a thread: {error}")).hint("lower `threads`"))
}
