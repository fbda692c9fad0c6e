//! One job's rounds of tasks, and the fetching of their mail.

use super::{
    Spark,
    driver::{Command, Driver},
    messages::{Mail, decode},
};
use crate::{Control, Error, Result, job::event::Event};
use parking_lot::{MappedMutexGuard, MutexGuard};
use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    sync::atomic::Ordering,
};

/// After its first, a task's mails are about a mebibyte each.
const MAILS_AT_ONCE: u32 = 96;

pub struct Rounds<'a> {
    driver: RefCell<MappedMutexGuard<'a, Driver>>,
    control: &'a Control,
    count: Cell<usize>,
    /// How many tasks can run at once.
    pub slots: usize,
}

impl<'a> Rounds<'a> {
    /// Any earlier job's rounds are dropped.
    pub fn begin(spark: &'a Spark, control: &'a Control) -> Result<Rounds<'a>> {
        let mut slot = spark.driver.lock();
        let driver = slot.take().map_or_else(|| Driver::start(spark, control), Ok)?;
        let mut driver = MutexGuard::map(slot, |slot| slot.insert(driver));
        driver.call(&Command::Forget, &[], control)?;
        let slots = String::from_utf8_lossy(&driver.call(&Command::Slots, &[], control)?.concat()).parse();
        Ok(Rounds { driver: RefCell::new(driver), control, count: Cell::new(0), slots: slots.unwrap_or(1).max(1) })
    }

    fn call(&self, command: &Command, arguments: &[Vec<u8>]) -> Result<Vec<Vec<u8>>> {
        self.driver.borrow_mut().call(command, arguments, self.control)
    }

    /// How many rounds there have been, which is the number of the next.
    pub(super) fn count(&self) -> usize {
        self.count.get()
    }

    /// Makes a round of `count` tasks, and runs them.
    pub(super) fn run(&self, count: usize, command: &Command, arguments: &[Vec<u8>]) -> Result<Vec<Inbox<'_>>> {
        let at = self.count.replace(self.count() + 1);
        self.call(command, arguments)?;
        let mails = self.call(&Command::Fetch { at, tasks: (0..count).collect(), first: 0, end: 1 }, &[])?;
        if mails.len() != count {
            return Err(lost_mail());
        }
        let inbox = |(index, mail)| Inbox {
            fetch: Box::new(move |first| {
                self.call(&Command::Fetch { at, tasks: vec![index], first, end: first + MAILS_AT_ONCE }, &[])
            }),
            control: self.control,
            fetched: VecDeque::from([mail]),
            opened: 0,
            events: Vec::new().into_iter(),
            end: None,
        };
        Ok(mails.into_iter().enumerate().map(inbox).collect())
    }
}

fn lost_mail() -> Error {
    Error::failed("Spark did not bring all of a task's results")
}

/// One task's events.
pub struct Inbox<'a> {
    /// Gives some mails from this number on.
    fetch: Box<dyn Fn(u32) -> Result<Vec<Vec<u8>>> + 'a>,
    control: &'a Control,
    fetched: VecDeque<Vec<u8>>,
    opened: u32,
    events: std::vec::IntoIter<Event>,
    end: Option<Result<()>>,
}

impl Inbox<'_> {
    /// The next event, or nothing once the task has ended well.
    pub fn next(&mut self) -> Result<Option<Event>> {
        loop {
            if let Some(event) = self.events.next() {
                return Ok(Some(event));
            }
            if let Some(end) = self.end.take() {
                return end.map(|()| None);
            }
            if self.fetched.is_empty() {
                self.fetched = (self.fetch)(self.opened)?.into();
            }
            let Mail { events, end } = decode(&self.fetched.pop_front().ok_or_else(lost_mail)?)?;
            (self.events, self.opened) = (events.into_iter(), self.opened + 1);
            self.end = end.map(|end| {
                self.control.bytes_done.fetch_add(end.bytes_read, Ordering::Relaxed);
                self.control.stats.lock().bytes_spilled += end.bytes_spilled;
                end.fault.map_or(Ok(()), |(fault, statement)| Err(Error { statement, ..Error::in_data("", fault) }))
            });
        }
    }
}
