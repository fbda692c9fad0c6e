//! `weir spark-task`: one attempt at one task, in a process that a Spark executor has started.
//!
//! Standard input brings the round's orders, the task's index in the round, and its input. Standard output takes lots,
//! each after its address.

use super::{
    frames,
    messages::{Duty, End, Lot, Orders, Splits, decode},
    post::{Lots, Post},
};
use crate::{
    Control, Error, Result,
    job::{
        Workers,
        event::Event,
        launch::{Launch, Mergers},
        map::Mapper,
        memory::Memory,
        outbox::Outbox,
        scratch::{Scratch, Stored},
        shuffle::Shuffle,
    },
};
use std::{
    collections::BTreeMap,
    io::{self, BufWriter, Write},
    ops::ControlFlow,
    sync::{Arc, atomic::Ordering},
    thread,
};
use weir_sandbox::{Instance, Piece, Sandbox, THREAD_STACK, Task};
use weir_spec::{Fault, to_wire};

/// Begins the line in which a task says why it failed, which comes back to weir amid Spark's own report.
pub const COMPLAINT: &str = "weir spark-task: ";

/// All that the process does. Gives its exit status, and Spark tries again after a failure.
pub fn task_from_standard_input() -> u8 {
    let attempt = thread::Builder::new().stack_size(THREAD_STACK).spawn(attempt);
    let failure = match attempt.map(thread::JoinHandle::join) {
        Ok(Ok(Ok(()))) => return 0,
        Ok(Ok(Err(error))) => error.diagnostic.message,
        Ok(Err(_)) => "a task crashed".into(),
        Err(error) => format!("cannot start a thread: {error}"),
    };
    eprintln!("{COMPLAINT}{}", weir_spec::printable(&failure));
    1
}

fn next_frame() -> Result<Option<Vec<u8>>> {
    frames::read(&mut io::stdin().lock()).map_err(|error| Error::reading("from Spark", &error))
}

fn attempt() -> Result<()> {
    let mut orders: Orders = decode(&next_frame()?.unwrap_or_default())?;
    let index = u64::from_le_bytes(decode(&next_frame()?.unwrap_or_default())?) as usize;
    let memory = Memory::new(Some(orders.memory_limit), orders.scratch.take(), 1, 1);
    let inputs = receive(&orders.duty, &memory)?;
    // Spark closes the input when it wants this attempt no more.
    thread::spawn(|| {
        let _ = next_frame();
        weir_storage::discard_all_staged();
        std::process::exit(1)
    });

    let sandbox = Sandbox::new()?;
    let (control, out) = (Control::default(), BufWriter::new(io::stdout().lock()));
    let (udfs, sides) = (orders.udfs.take(&sandbox), orders.take_sides());
    let launch = Launch { spec: to_wire(&orders.stage), partitions: orders.reducers, udfs, sides };
    let attempt = Attempt { orders: &orders, launch, workers: Workers::new(&sandbox, &control), memory };
    if let Duty::Deal { stage, bounds } = &orders.duty {
        return attempt.deal(inputs, *stage, bounds, Lots::new(out, index));
    }
    let mut post = Post::new(&orders, index, out);
    let work = if let Duty::Reduce = orders.duty { Attempt::reduce } else { Attempt::map };
    // What is wrong with the data is for weir to judge, since this task may have begun in the wrong place.
    let fault = match work(&attempt, inputs, &mut |event| post.take(event)).and_then(|()| post.finish_files()) {
        Ok(()) => None,
        Err(error) if error.may_pass => return Err(error),
        Err(Error { diagnostic, statement, misfit, .. }) => {
            Some((Fault { hint: diagnostic.hint, misfit, ..Fault::new(diagnostic.message) }, statement))
        }
    };
    let (bytes_read, bytes_spilled) = (control.progress().0, attempt.memory.spilled.load(Ordering::Relaxed));
    post.end(End { bytes_read, bytes_spilled, fault })
}

/// The task's input. Lots are put in the order that they would have come in on one machine.
fn receive(duty: &Duty, memory: &Arc<Memory>) -> Result<Vec<Stored>> {
    let (scratch, mut inputs) = (Scratch::new(memory), Vec::new());
    while let Some(input) = next_frame()? {
        let place: (usize, u32) = if let Duty::Reduce = duty { decode(&input)? } else { (0, 0) };
        inputs.push((place, scratch.keep(input)?));
    }
    inputs.sort_by_key(|(place, _)| *place);
    Ok(inputs.into_iter().map(|(_, input)| input).collect())
}

fn pieces(events: Vec<Event>) -> impl Iterator<Item = Piece> {
    events.into_iter().filter_map(|event| if let Event::Piece(piece) = event { Some(piece) } else { None })
}

struct Attempt<'a> {
    orders: &'a Orders,
    launch: Launch,
    workers: Workers<'a>,
    memory: Arc<Memory>,
}

type Each<'a> = &'a mut dyn FnMut(Event) -> Result<()>;

impl Attempt<'_> {
    fn in_turn(&self, count: usize, work: impl Fn(usize, &Arc<Outbox>) -> Result<()> + Sync, each: Each) -> Result<()> {
        self.workers.in_order(count, (1, &self.memory), work, |_, outbox| {
            while let Some(event) = outbox.next()? {
                each(event)?;
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    fn map(&self, inputs: Vec<Stored>, each: Each) -> Result<()> {
        let mut splits: Splits = decode(&inputs[0].load()?)?;
        let (files, pipelines) = (&splits.take_files(), self.orders.stage.pipelines.len());
        let mapper =
            Mapper { launch: &self.launch, pipelines, files, workers: &self.workers, has_spare_threads: false };
        self.in_turn(1, |_, outbox| mapper.run(&splits.splits, outbox), &mut |mut event| {
            if let Event::Began { file, .. } = &mut event {
                *file += splits.first_file;
            }
            each(event)
        })
    }

    fn mergers(&self) -> Mergers<'_> {
        Mergers {
            launch: self.launch.without_sides(),
            workers: &self.workers,
            threads: 1,
            outbox: Outbox::new(&self.memory),
        }
    }

    fn reduce(&self, inputs: Vec<Stored>, each: Each) -> Result<()> {
        let mut shuffle = Shuffle::new(&self.orders.stage.source, 1, &self.memory);
        for input in inputs {
            let lot: Lot = decode(&input.load()?)?;
            pieces(lot.pieces).try_for_each(|piece| shuffle.add(Piece { partition: 0, ..piece }))?;
        }
        let reducers = shuffle.into_reducers(None, &self.mergers())?;
        self.in_turn(reducers.count(), |index, outbox| reducers.run(index, &self.launch, &self.workers, outbox), each)
    }

    fn deal(&self, inputs: Vec<Stored>, stage: usize, bounds: &[Vec<u8>], mut lots: Lots<impl Write>) -> Result<()> {
        self.workers.with_instance(|instance| {
            let task = self.launch.start(instance, &Outbox::new(&self.memory))?;
            for input in inputs {
                let Lot { place, pieces: events } = decode(&input.load()?)?;
                let mut ranges = BTreeMap::<_, Vec<_>>::new();
                for piece in pieces(events) {
                    cut(piece, bounds, instance, &task, |range, piece| {
                        ranges.entry(range).or_default().push(Event::Piece(piece))
                    })?;
                }
                ranges
                    .into_iter()
                    .try_for_each(|(range, pieces)| lots.send(stage as u32, range as u32, &Lot { place, pieces }))?;
            }
            Ok(instance.discard(task)?)
        })?;
        lots.end()
    }
}

/// Gives `each` the part of a sorted block that falls in each range.
fn cut(
    piece: Piece,
    bounds: &[Vec<u8>],
    instance: &mut Instance,
    task: &Task,
    mut each: impl FnMut(usize, Piece),
) -> Result<()> {
    let [first, last] = [&piece.first_key, &piece.last_key].map(|key| bounds.partition_point(|bound| bound <= key));
    if first == last {
        each(first, piece);
        return Ok(());
    }
    for range in first..=last {
        let low = range.checked_sub(1).map_or(&[][..], |before| &bounds[before]);
        instance.absorb(task, &piece.bytes, low, bounds.get(range).map(Vec::as_slice))?;
        instance.hand_back(task)?;
        instance.handed_back().into_iter().for_each(|part| each(range, part));
    }
    Ok(())
}
