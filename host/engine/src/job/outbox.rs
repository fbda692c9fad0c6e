//! What one task has given, waiting for its turn to be delivered.

use super::scratch::{Scratch, Stored};
use crate::{Error, Result};
use parking_lot::{Condvar, Mutex};
use std::{collections::VecDeque, time::Duration};
use weir_sandbox::{Piece, Results};
use weir_spec::{Failure, Tally};

/// Past this, a task waits if it is being delivered, and otherwise keeps its bytes in a scratch file.
const MOST_HELD: usize = 16 << 20;
/// Waking the reader for less would cost more than it saves. It also looks by itself now and then.
const WORTH_WAKING: usize = 1 << 20;
const PATIENCE: Duration = Duration::from_millis(50);

pub enum Event {
    /// A split begins, at this offset if a record was found in it.
    Began {
        file: usize,
        offset: Option<u64>,
    },
    Ended {
        offset: u64,
        lines: u64,
    },
    Piece(Piece),
    Tally(Tally),
    Failure(usize, Failure),
    Log {
        function: String,
        line: String,
    },
}

#[derive(Default)]
pub struct Outbox {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// With the place of a piece's bytes, if they are in the scratch file.
    events: VecDeque<(Event, Option<Stored>)>,
    held: usize,
    scratch: Scratch,
    being_read: bool,
    abandoned: bool,
    /// How the task ended.
    end: Option<Result<()>>,
}

impl Outbox {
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

    pub fn push(&self, mut event: Event) {
        let mut state = self.state.lock();
        self.changed.wait_while(&mut state, |state| state.being_read && state.held > MOST_HELD);
        if state.abandoned {
            return;
        }
        let mut place = None;
        match &mut event {
            Event::Piece(piece) if state.held > MOST_HELD => {
                match state.scratch.store(&std::mem::take(&mut piece.bytes)) {
                    Ok(stored) => place = Some(stored),
                    Err(error) => {
                        return *state = State { abandoned: true, end: Some(Err(error)), ..State::default() };
                    }
                }
            }
            Event::Piece(piece) => state.held += piece.bytes.len(),
            _ => {}
        }
        state.events.push_back((event, place));
        if state.being_read && state.held >= WORTH_WAKING {
            self.changed.notify_all();
        }
    }

    /// The next event, or nothing once the task has ended well.
    pub fn next(&self) -> Result<Option<Event>> {
        let mut state = self.state.lock();
        state.being_read = true;
        loop {
            if let Some((mut event, place)) = state.events.pop_front() {
                match (&mut event, place) {
                    (Event::Piece(piece), Some(place)) => piece.bytes = place.load()?.into(),
                    (Event::Piece(piece), None) => state.held -= piece.bytes.len(),
                    _ => {}
                }
                if state.held <= MOST_HELD / 2 {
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
