//! What one task has given, waiting for its turn to be delivered.

use super::{
    event::Event,
    memory::Memory,
    scratch::{LOT_BYTES, Scratch, Stored},
};
use crate::{Error, Result};
use parking_lot::{Condvar, Mutex};
use std::{collections::VecDeque, sync::Arc, time::Duration};
use weir_sandbox::{Piece, Results};
use weir_spec::{Failure, Tally, from_wire, to_wire};

/// Waking the reader for less would cost more than it saves. It also looks by itself now and then.
const WORTH_WAKING: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_millis(50);

pub struct Outbox {
    state: Mutex<State>,
    changed: Condvar,
    /// Past this, a task waits if it is being delivered, and otherwise keeps its events in a scratch file.
    most_held: usize,
    scratch: Scratch,
}

#[derive(Default)]
struct State {
    /// The events, in order: those of the lot that is being read, the other lots, and those still in memory.
    loaded: VecDeque<Event>,
    lots: VecDeque<Stored>,
    events: VecDeque<Event>,
    held: usize,
    being_read: bool,
    abandoned: bool,
    /// How the task ended.
    end: Option<Result<()>>,
}

impl State {
    fn pop(&mut self) -> Option<Event> {
        self.events.pop_front().inspect(|event| self.held -= event.size())
    }
}

impl Outbox {
    pub fn new(memory: &Arc<Memory>) -> Arc<Outbox> {
        let (state, changed) = Default::default();
        Arc::new(Outbox { state, changed, most_held: memory.outbox, scratch: Scratch::new(memory) })
    }

    /// Runs the task, and notes its end even if it panics, so that the reader never waits in vain.
    pub fn fill(&self, task: impl FnOnce() -> Result<()>) {
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(task));
        self.state.lock().end.get_or_insert(result.unwrap_or_else(|_| Err(Error::failed("a task crashed"))));
        self.changed.notify_all();
    }

    /// Whether nothing more is wanted from the task.
    pub fn is_abandoned(&self) -> bool {
        self.state.lock().abandoned
    }

    pub fn abandon(&self) {
        *self.state.lock() = State { abandoned: true, ..State::default() };
        self.changed.notify_all();
    }

    pub fn push(&self, event: Event) {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.being_read && state.held > self.most_held);
        if state.abandoned {
            return;
        }
        state.held += event.size();
        state.events.push_back(event);
        if state.being_read && state.held >= WORTH_WAKING.min(self.most_held) {
            self.changed.notify_all();
        } else if !state.being_read && state.held > self.most_held {
            let left = state.held.saturating_sub(LOT_BYTES);
            let lot: Vec<_> = std::iter::from_fn(|| if state.held > left { state.pop() } else { None }).collect();
            match self.scratch.spill(&to_wire(&lot)) {
                Ok(lot) => state.lots.push_back(lot),
                Err(error) => *state = State { abandoned: true, end: Some(Err(error)), ..State::default() },
            }
        }
    }

    /// The next event, or nothing once the task has ended well.
    pub fn next(&self) -> Result<Option<Event>> {
        let mut state = self.state.lock();
        state.being_read = true;
        loop {
            if state.loaded.is_empty()
                && let Some(lot) = state.lots.pop_front()
            {
                state.loaded = from_wire(&lot.load()?).map_err(|fault| Error::in_data("a scratch file", fault))?;
            }
            if let Some(event) = state.loaded.pop_front().or_else(|| state.pop()) {
                if state.held <= self.most_held / 2 {
                    self.changed.notify_all();
                }
                return Ok(Some(event));
            }
            if let Some(end) = state.end.take() {
                return end.map(|()| None);
            }
            self.changed.wait_for(&mut state, PATIENCE);
        }
    }
}

impl Results for Outbox {
    fn log(&self, function: String, line: String) {
        self.push(Event::Log { function, line });
    }

    fn tally(&self, tally: Tally) {
        self.push(Event::Tally(tally));
    }

    fn emit(&self, piece: Piece) {
        self.push(Event::Piece(piece));
    }

    fn fail(&self, pipeline: usize, failure: Failure) {
        self.push(Event::Failure(pipeline, failure));
    }
}
