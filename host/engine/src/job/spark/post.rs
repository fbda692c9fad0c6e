//! Sends on what a task on Spark gives: blocks to later stages, rows to the files that it writes, and the rest to weir.
//!
//! The same events always make the same lots, so one attempt at a task can stand in for another at any point.

use super::{
    frames,
    messages::{Duty, End, Lot, Mail, Orders, Sent},
};
use crate::{
    Error, Result,
    job::{event::Event, scratch::LOT_BYTES},
    output::{Share, ShareWriter},
};
use std::{
    collections::{BTreeMap, btree_map::Entry},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    io::{self, Write},
    mem::take,
};
use weir_sandbox::Piece;
use weir_spec::{Sink, Target, to_wire};

/// The stage of the lots that are for weir itself.
const MAIL: u32 = u32::MAX;
/// weir fetches the first mail of thousands of tasks at once.
const FIRST_MAIL_BYTES: usize = 32 << 10;
const MOST_UNSENT: usize = 16 << 20;
const SAMPLE_KEYS: usize = 64;
const SAMPLE_KEY_BYTES: usize = 128;

#[derive(Default)]
struct Unsent {
    events: Vec<Event>,
    bytes: usize,
}

impl Unsent {
    fn push(&mut self, event: Event) {
        self.bytes += event.size();
        self.events.push(event);
    }
}

/// Gathers pieces into lots, by stage and partition.
pub struct Lots<W> {
    out: W,
    task: usize,
    count: u32,
    unsent: BTreeMap<(u32, u32), Unsent>,
    unsent_bytes: usize,
}

fn cut_off(error: io::Error) -> Error {
    Error::writing("to Spark", &error)
}

impl<W: Write> Lots<W> {
    pub fn new(out: W, task: usize) -> Lots<W> {
        Lots { out, task, count: 0, unsent: BTreeMap::new(), unsent_bytes: 0 }
    }

    /// The address is a stage, a partition and a number.
    fn write(&mut self, address: [u32; 3], lot: &[u8]) -> Result<()> {
        frames::write(&mut self.out, address.map(u32::to_le_bytes).as_flattened()).map_err(cut_off)?;
        frames::write(&mut self.out, lot).map_err(cut_off)
    }

    pub fn send(&mut self, stage: u32, partition: u32, lot: &Lot) -> Result<()> {
        self.write([stage, partition, 0], &to_wire(lot))
    }

    fn push(&mut self, stage: usize, piece: Piece) -> Result<()> {
        let (address, event) = ((stage as u32, piece.partition), Event::Piece(piece));
        self.unsent_bytes += event.size();
        let unsent = self.unsent.entry(address).or_default();
        unsent.push(event);
        match unsent.bytes {
            _ if self.unsent_bytes > MOST_UNSENT => self.flush(),
            LOT_BYTES.. => self.send_unsent(address),
            _ => Ok(()),
        }
    }

    fn send_unsent(&mut self, address: (u32, u32)) -> Result<()> {
        let Unsent { events, bytes } = self.unsent.remove(&address).unwrap_or_default();
        (self.unsent_bytes, self.count) = (self.unsent_bytes - bytes, self.count + 1);
        self.send(address.0, address.1, &Lot { place: (self.task, self.count), pieces: events })
    }

    fn flush(&mut self) -> Result<()> {
        while let Some(&address) = self.unsent.keys().next() {
            self.send_unsent(address)?;
        }
        Ok(())
    }

    pub fn end(mut self) -> Result<()> {
        self.flush()?;
        frames::end(&mut self.out).map_err(cut_off)
    }
}

/// The keys with the least hashes of their places, which is a fair sample that every attempt repeats.
type Sample = BTreeMap<u64, Vec<u8>>;

pub struct Post<'a, W> {
    orders: &'a Orders,
    index: usize,
    lots: Lots<W>,
    /// By stage, what weir has not been told of.
    sent: BTreeMap<usize, (Sent, Sample)>,
    /// By pipeline, with their rows.
    writers: BTreeMap<usize, (ShareWriter, u64)>,
    mail: Unsent,
    mails: u32,
}

impl<'a, W: Write> Post<'a, W> {
    pub fn new(orders: &'a Orders, index: usize, out: W) -> Post<'a, W> {
        let (lots, (sent, writers, mail)) = (Lots::new(out, orders.first_task + index), Default::default());
        Post { orders, index, lots, sent, writers, mail, mails: 0 }
    }

    pub fn take(&mut self, event: Event) -> Result<()> {
        let Event::Piece(piece) = event else {
            // A failure is forgiven if a `limit` has all its rows by then.
            if let Event::Failure(..) = event {
                self.report_sent()?;
            }
            return self.mail(event);
        };
        let number = piece.pipeline as usize;
        let pipeline = &self.orders.stage.pipelines[number];
        match (pipeline.target, &self.orders.shares[number]) {
            (Target::Stage(stage), _) => {
                let (sent, sample) = self.sent.entry(stage).or_default();
                (sent.rows, sent.bytes) = (sent.rows + u64::from(piece.rows), sent.bytes + piece.bytes.len() as u64);
                if let Sink::Sort { limit: None, .. } = pipeline.sink {
                    let chance = BuildHasherDefault::<DefaultHasher>::new().hash_one((self.lots.task, sent.rows));
                    sample.insert(chance, piece.first_key[..piece.first_key.len().min(SAMPLE_KEY_BYTES)].into());
                    if sample.len() > SAMPLE_KEYS {
                        sample.pop_last();
                    }
                }
                self.lots.push(stage, piece)
            }
            (_, Some(share)) => {
                self.write(share, piece).map_err(|error| Error { statement: Some(pipeline.statement), ..error })
            }
            (_, None) => self.mail(Event::Piece(piece)),
        }
    }

    fn write(&mut self, share: &Share, piece: Piece) -> Result<()> {
        let again = matches!(self.orders.duty, Duty::Map { again: true });
        let (writer, rows) = match self.writers.entry(piece.pipeline as usize) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert((share.writer(self.lots.task, again)?, 0)),
        };
        *rows += u64::from(piece.rows);
        writer.write(&piece.first_key, piece.bytes, piece.rows)
    }

    fn report_sent(&mut self) -> Result<()> {
        for (stage, (sent, sample)) in take(&mut self.sent) {
            let (round, index, sample) = (self.orders.round, self.index, sample.into_values().collect());
            self.mail(Event::Sent(Sent { round, index, stage, sample, ..sent }))?;
        }
        Ok(())
    }

    fn mail(&mut self, event: Event) -> Result<()> {
        if self.mail.bytes + event.size() > if self.mails == 0 { FIRST_MAIL_BYTES } else { LOT_BYTES } {
            self.send_mail(None)?;
        }
        self.mail.push(event);
        Ok(())
    }

    fn send_mail(&mut self, end: Option<End>) -> Result<()> {
        let mail = Mail { events: take(&mut self.mail).events, end };
        self.mails += 1;
        self.lots.write([MAIL, 0, self.mails - 1], &to_wire(&mail))
    }

    /// Finishes the files that the task has written. Their names are all in its last mail, since attempts may differ in them.
    pub fn finish_files(&mut self) -> Result<()> {
        self.report_sent()?;
        for (pipeline, (writer, rows)) in take(&mut self.writers) {
            let statement = Some(self.orders.stage.pipelines[pipeline].statement);
            let files = writer.finish().map_err(|error| Error { statement, ..error })?;
            self.mail.push(Event::Written { pipeline, rows, files });
        }
        Ok(())
    }

    pub fn end(mut self, end: End) -> Result<()> {
        self.report_sent()?;
        self.send_mail(Some(end))?;
        self.lots.end()
    }
}
