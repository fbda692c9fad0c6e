//! Finds the values of some keys in many objects.
//!
//! A log's objects are much alike. So for each key this remembers the bytes that came between its value and the next,
//! such as `,"port":`, and where they come again one comparison stands for all the parsing and the looking up.

use super::{
    lockstep, strings,
    syntax::{Json, Walked},
};
use crate::{
    column::{Span, Texts},
    read::Cells,
    simd,
};
use std::collections::HashMap;
use weir_spec::fold_case;

/// Where the keys are data, remembering them all would only fill the memory.
const MOST_REMEMBERED: usize = 1 << 14;
/// Keys that repeat would lead round in a circle.
const MOST_IN_LOCKSTEP: usize = 256;
const START: u32 = 0;
/// Stands for every key that is not remembered.
const OTHER: u32 = 1;
const END: u32 = u32::MAX - 1;
const UNKNOWN: u32 = u32::MAX;

/// What came after a key last time.
#[derive(Clone, Copy)]
pub struct Sequel {
    pub lead: [u8; 32],
    /// A bit for each byte of `lead` that counts.
    pub lanes: u32,
    pub len: u32,
    key: u32,
    pub slot: u32,
}

const NO_SEQUEL: Sequel = Sequel { lead: [0; 32], lanes: 0, len: 0, key: UNKNOWN, slot: 0 };

pub struct Keys {
    names: Vec<String>,
    any_case: bool,
    /// The number and the slot of each key, as it is written.
    known: HashMap<Vec<u8>, (u32, u32)>,
    sequels: Vec<Sequel>,
}

impl Keys {
    /// With `any_case`, a key in another case stands in where the very name is absent.
    pub fn new<'a>(names: impl IntoIterator<Item = &'a str>, any_case: bool) -> Keys {
        let names = names.into_iter().map(String::from).collect();
        Keys { names, any_case, known: HashMap::new(), sequels: vec![NO_SEQUEL; 2] }
    }

    pub fn slot(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name)
    }

    /// The slot that takes the values of all other keys.
    pub fn others(&self) -> usize {
        self.names.len()
    }

    pub fn cells(&self) -> Cells {
        Cells::new(if self.any_case { 2 * self.names.len() + 1 } else { self.names.len() + 1 })
    }

    /// Fills rows of cells from many objects, as far as those are like the last one. Gives how far that is in each.
    pub fn begin(&self, json: Json, starts: &[u32], rows: &mut [Span]) -> Vec<u32> {
        let (mut places, mut sequel) = (starts.to_vec(), &self.sequels[START as usize]);
        for _ in 0..MOST_IN_LOCKSTEP {
            let Some(next) = self.sequels.get(sequel.key as usize) else { break };
            lockstep::advance(json, sequel, &mut places, rows);
            sequel = next;
        }
        places
    }

    /// Fills a row of cells from the object at `start`, from `at` on, and gives its end.
    #[inline(always)]
    pub fn fill(&mut self, json: Json, start: usize, mut at: usize, row: &mut [Span]) -> Walked {
        let mut key = if at == start { START } else { OTHER };
        loop {
            let sequel = &self.sequels[key as usize];
            let slot;
            if simd::differences(json.bytes, at, &sequel.lead, 0) & sequel.lanes == 0 && sequel.key != UNKNOWN {
                (at, key, slot) = (at + sequel.len as usize, sequel.key, sequel.slot);
            } else {
                (at, key, slot) = self.learn(json, at, key)?;
            }
            if at > json.end {
                return Err(json.end);
            } else if key == END {
                return Ok(at);
            }
            let value = json.value(at, 0)?;
            (row[slot as usize], at) = (value, value.end());
        }
    }

    #[inline(never)]
    fn learn(&mut self, json: Json, at: usize, previous: u32) -> Walked<(usize, u32, u32)> {
        let (written, next) = json.key(at, previous == START)?;
        let (key, slot) = written.map_or((END, 0), |written| self.look_up(written.of(json.bytes)));
        if let len @ ..=32 = next - at {
            let (lead, lanes) = (*simd::array(json.bytes, at), u32::MAX >> (32 - len));
            self.sequels[previous as usize] = Sequel { lead, lanes, len: len as u32, key, slot };
        }
        Ok((next, key, slot))
    }

    fn look_up(&mut self, written: &[u8]) -> (u32, u32) {
        if let Some(&known) = self.known.get(written) {
            return known;
        }
        let name = strings::key_text(written);
        let alike = || self.names.iter().position(|known| self.any_case && fold_case(known) == fold_case(&name));
        let slot = self.slot(&name).or_else(|| Some(self.others() + 1 + alike()?)).unwrap_or(self.others()) as u32;
        if self.sequels.len() == MOST_REMEMBERED {
            return (OTHER, slot);
        }
        self.sequels.push(NO_SEQUEL);
        *self.known.entry(written.into()).or_insert((self.sequels.len() as u32 - 1, slot))
    }

    /// Lets keys in another case stand in.
    pub fn settle(&self, cells: &mut Cells) {
        let others = self.others();
        if self.sequels.len() == MOST_REMEMBERED || self.known.values().any(|&(_, slot)| slot as usize > others) {
            for (exact, alike) in cells.rows_mut().map(|row| row.split_at_mut(others + 1)) {
                exact
                    .iter_mut()
                    .zip(alike)
                    .filter(|(exact, _)| exact.is_empty())
                    .for_each(|(exact, alike)| *exact = *alike);
            }
        }
    }

    /// The cells of each value, and the rows that are neither empty nor objects.
    #[inline(never)]
    pub fn members(&mut self, objects: &Texts) -> (Cells, Vec<u32>) {
        let (mut cells, mut others) = (self.cells(), Vec::new());
        for (at, &span) in (0..).zip(&objects.spans) {
            let row = cells.add_row();
            if !span.is_empty() && self.fill(Json::of(&objects.bytes, span), span.start(), span.start(), row).is_err() {
                row.fill(Span::default());
                others.push(at);
            }
        }
        self.settle(&mut cells);
        (cells, others)
    }
}
