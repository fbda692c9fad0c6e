//! What a task tells of its work.

use super::spark::Sent;
use crate::{Result, output::Written};
use serde::{Deserialize, Serialize};
use weir_sandbox::Piece;
use weir_spec::{Failure, Tally};

#[derive(Serialize, Deserialize)]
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
    Piece(#[serde(with = "PieceFields")] Piece),
    Tally(Tally),
    Failure(usize, Failure),
    Log {
        function: String,
        line: String,
    },
    /// On Spark these two stand for pieces: those left for a later stage, and those written to an output's files.
    Sent(Sent),
    Written {
        pipeline: usize,
        rows: u64,
        files: Written,
    },
}

/// Gives a task's next event, or nothing once it has ended well.
pub type Events<'a> = &'a mut dyn FnMut() -> Result<Option<Event>>;

#[derive(Serialize, Deserialize)]
#[serde(remote = "Piece")]
struct PieceFields {
    pipeline: u32,
    partition: u32,
    rows: u32,
    #[serde(with = "serde_bytes")]
    first_key: Vec<u8>,
    #[serde(with = "serde_bytes")]
    last_key: Vec<u8>,
    memory: u32,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
}

impl Event {
    /// About how much memory it takes.
    pub fn size(&self) -> usize {
        size_of::<Event>()
            + match self {
                Event::Piece(piece) => piece.bytes.len() + piece.first_key.len() + piece.last_key.len(),
                Event::Tally(tally) => tally.rejects.len() * 256,
                Event::Log { line, .. } => line.len(),
                Event::Sent(sent) => sent.sample.iter().map(Vec::len).sum(),
                Event::Began { .. } | Event::Ended { .. } | Event::Failure(..) | Event::Written { .. } => 0,
            }
    }
}
