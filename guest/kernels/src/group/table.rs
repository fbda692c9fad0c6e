//! Numbers distinct keys in the order in which they first come.

use super::dense::Dense;
use crate::{
    column::{Column, Span, Texts, TextsBuilder, gather, positions, take_rows},
    key, simd,
};
use bytemuck::cast;
use std::{hint::black_box, mem::take, rc::Rc};
use wide::u32x4;

/// Beyond this many slots the table no longer stays in cache.
const CACHED_SLOTS: usize = 1 << 15;
/// Nor do more keys than this, as they are encoded.
const CACHED_KEYS: usize = 1 << 13;

/// How many slots are looked at together. The last homes are followed by as many.
const NEAR: usize = 4;

/// An open-addressing hash table. A slot is a key's hash and its number plus one; zero is empty.
pub struct KeyTable {
    slots: Vec<u64>,
    keys: TextsBuilder,
    seed: u64,
    dense: Dense,
}

impl KeyTable {
    pub fn new(seed: u64) -> KeyTable {
        KeyTable { slots: Vec::new(), keys: TextsBuilder::default(), seed, dense: Dense::default() }
    }

    pub fn count(&self) -> usize {
        self.keys.spans.len()
    }

    pub fn key_bytes(&self) -> usize {
        self.keys.buffer.len()
    }

    pub fn into_keys(self) -> Texts {
        self.keys.finish()
    }

    /// The same as `number`, of the values that the keys are made from. There must be at least one column.
    pub fn number_rows(&mut self, columns: &[Rc<Column>]) -> Vec<u32> {
        self.by_columns(columns, KeyTable::number)
    }

    /// The same for `find`.
    pub fn find_rows(&mut self, columns: &[Rc<Column>]) -> Vec<u32> {
        self.by_columns(columns, |table, keys| table.find(keys))
    }

    fn by_columns(&mut self, columns: &[Rc<Column>], look_up: fn(&mut KeyTable, &Texts) -> Vec<u32>) -> Vec<u32> {
        let mut dense = take(&mut self.dense);
        let mut look_up = |columns: &[Rc<Column>]| look_up(self, &key::encode_ascending(columns, columns[0].rows()));
        let numbers = dense.number(columns, |columns| match columns[0].rows() {
            ..=CACHED_KEYS => look_up(columns),
            rows => {
                let all = Vec::from_iter(0..rows as u32);
                all.chunks(CACHED_KEYS / 4).map(|rows| look_up(&take_rows(columns, rows))).collect::<Vec<_>>().concat()
            }
        });
        self.dense = dense;
        numbers
    }

    /// The number of each key, adding those that are new.
    #[inline(never)]
    pub fn number(&mut self, keys: &Texts) -> Vec<u32> {
        self.make_room(keys.spans.len());
        let hashes = key::hashes(keys, self.seed);
        let mut numbers = self.first_guesses(&hashes);
        // Where most are new, checking the other guesses together costs more than it saves.
        let unguessed = numbers.iter().map(|&number| u32::from(number == u32::MAX)).sum::<u32>() as usize;
        let is_mostly_new = unguessed * 4 > numbers.len() * 3;
        let unknown =
            if is_mostly_new { (0..numbers.len() as u32).collect() } else { self.wrong_guesses(keys, &numbers) };
        if !unknown.is_empty() {
            let added = self.find_or_add(keys, &hashes, &unknown, &mut numbers);
            self.keys.extend(&keys.with_spans(added));
        }
        numbers
    }

    /// Gives the new keys, which have their slots, to be copied together.
    #[inline(never)]
    fn find_or_add(&mut self, keys: &Texts, hashes: &[u32], rows: &[u32], numbers: &mut [u32]) -> Vec<Span> {
        let (held, before, mut rest) = (&self.keys, self.keys.spans.len(), rows);
        let (mut added, mut count) = (vec![0; rows.len()], 0);
        loop {
            let new = add_while_new(&mut self.slots, hashes, rest, before + count, &mut added[count..]);
            count += new;
            let Some((&row, after)) = rest[new..].split_first() else { break };
            let (key, hash) = (keys.spans[row as usize], hashes[row as usize]);
            let is_key = |number: usize| match number.checked_sub(before) {
                Some(new) => is_same(&keys.bytes, key, &keys.bytes, keys.spans[added[new] as usize]),
                None => is_same(&keys.bytes, key, held.buffer.padded(), held.spans[number]),
            };
            match probe(&self.slots, hash, is_key) {
                Ok(number) => numbers[row as usize] = number,
                Err(slot) => {
                    (added[count], count) = (row, count + 1);
                    self.slots[slot] = u64::from(hash) << 32 | (before + count) as u64;
                }
            }
            rest = after;
        }
        added[..count].iter().zip(before as u32..).for_each(|(&row, number)| numbers[row as usize] = number);
        gather(&keys.spans, &added[..count])
    }

    /// The number of each key, or `u32::MAX` for one that is not there.
    #[inline(never)]
    fn find(&self, keys: &Texts) -> Vec<u32> {
        if self.count() == 0 {
            return vec![u32::MAX; keys.spans.len()];
        }
        let hashes = key::hashes(keys, self.seed);
        let mut numbers = self.first_guesses(&hashes);
        let unknown = self.wrong_guesses(keys, &numbers);
        for row in self.maybe_further(unknown, &hashes, &numbers).into_iter().map(|row| row as usize) {
            let (key, held) = (keys.spans[row], &self.keys);
            let is_key = |number: usize| is_same(&keys.bytes, key, held.buffer.padded(), held.spans[number]);
            numbers[row] = probe(&self.slots, hashes[row], is_key).unwrap_or(u32::MAX);
        }
        numbers
    }

    /// Leaves out the rows that have no guess and would have had room in the slots that were looked at.
    #[inline(never)]
    fn maybe_further(&self, rows: Vec<u32>, hashes: &[u32], guesses: &[u32]) -> Vec<u32> {
        let (slots, mask) = (&self.slots[..], home_mask(&self.slots));
        let is_open = |&row: &u32| {
            let home = simd::item(hashes, row as usize) as usize & mask;
            let are_full = (simd::item(slots, home) != 0) & (simd::item(slots, home + 1) != 0);
            are_full | (simd::item(guesses, row as usize) != u32::MAX)
        };
        gather(&rows, &positions(&rows.iter().map(is_open).collect::<Vec<_>>()))
    }

    pub fn contains(&self, keys: &Texts) -> Vec<bool> {
        self.find(keys).into_iter().map(|number| number != u32::MAX).collect()
    }

    /// The number in each hash's own slot or the next, or `u32::MAX`. With no branch in the loop, the processor waits
    /// for many slots at once.
    #[inline(never)]
    fn first_guesses(&self, hashes: &[u32]) -> Vec<u32> {
        let (slots, mask) = (&self.slots[..], home_mask(&self.slots));
        let guess = |&hash: &u32| {
            let number_in = |slot: u64| if (slot >> 32) as u32 == hash { slot as u32 } else { 0 };
            let home = hash as usize & mask;
            number_in(simd::item(slots, home)).max(number_in(simd::item(slots, home + 1))).wrapping_sub(1)
        };
        hashes.iter().map(guess).collect()
    }

    #[inline(never)]
    fn wrong_guesses(&self, keys: &Texts, guesses: &[u32]) -> Vec<u32> {
        let (held, held_bytes, bytes) = (&self.keys.spans[..], self.keys.buffer.padded(), &keys.bytes[..]);
        let Some(last) = held.len().checked_sub(1) else { return (0..guesses.len() as u32).collect() };
        let longest = keys.longest();
        if self.slots.len() > CACHED_SLOTS + NEAR || self.key_bytes() > CACHED_SLOTS * 8 {
            fetch(held_bytes, held, guesses, longest);
        }
        // No key is a prefix of another, so the lengths need no comparing.
        let candidate = |guess: u32| simd::item(held, last.min(guess as usize));
        let wrong = if longest > 16 {
            flag_wrong(&keys.spans, guesses, last, |key, guess| {
                let held = candidate(guess);
                simd::equal(bytes, key.start(), held_bytes, held.start(), key.len().min(held.len()))
            })
        } else {
            flag_wrong(&keys.spans, guesses, last, |key, guess| {
                let same = simd::load(bytes, key.start()).simd_eq(simd::load(held_bytes, candidate(guess).start()));
                (!same.to_bitmask()).trailing_zeros() as usize >= key.len()
            })
        };
        positions(&wrong)
    }

    /// Keeps the table at most half full. Until it is large it grows fourfold, since moving keys costs more than room.
    #[inline(never)]
    fn make_room(&mut self, more: usize) {
        let needed = (self.count() + more) * 2 + 2;
        if needed <= self.slots.len() {
            return;
        }
        let mask = needed.next_power_of_two() * if needed < 16 * CACHED_SLOTS { 2 } else { 1 } - 1;
        let mut old = std::mem::replace(&mut self.slots, vec![0; mask + NEAR]);
        let mut full = 0;
        for at in 0..old.len() {
            old[full] = old[at];
            full += usize::from(old[at] != 0);
        }
        for &slot in &old[..full] {
            let at = probe(&self.slots, (slot >> 32) as u32, |_| false).unwrap_err();
            self.slots[at] = slot;
        }
    }
}

/// The bits of a hash that give its first slot.
#[inline(always)]
fn home_mask(slots: &[u64]) -> usize {
    slots.len() - NEAR
}

/// Reads a byte in each cache line of the guessed keys, so that the processor waits for many of them at once.
#[inline(never)]
fn fetch(bytes: &[u8], keys: &[Span], guesses: &[u32], longest: usize) {
    for step in (0..longest.min(256)).step_by(64).chain((longest > 32).then_some(256)) {
        let touch = |sum: u8, &guess: &u32| {
            let key = simd::item(keys, (keys.len() - 1).min(guess as usize));
            sum ^ simd::item(bytes, key.start() + step.min(key.len()))
        };
        black_box(guesses.iter().fold(0, touch));
    }
}

/// Gives slots to the first rows, for as long as an empty one near its home shows that a row's key is new. Notes those
/// rows in `added`, and gives their count. Which of the slots it is takes no branch, which could not be predicted.
#[inline(never)]
fn add_while_new(slots: &mut [u64], hashes: &[u32], rows: &[u32], held: usize, added: &mut [u32]) -> usize {
    let mask = home_mask(slots);
    for (count, (&row, added)) in rows.iter().zip(added).enumerate() {
        let hash = simd::item(hashes, row as usize);
        let near = simd::array_mut::<NEAR, _>(slots, hash as usize & mask);
        let [first, second]: [u32x4; 2] = cast(*near);
        // A bit for each half of a slot: the low half if it is empty, and the high half if it has this hash.
        let wanted: u32x4 = cast([u64::from(hash) << 32; 2]);
        let half = (first.simd_eq(wanted).to_bitmask() | second.simd_eq(wanted).to_bitmask() << 4).trailing_zeros();
        // An even bit among the eight.
        let is_empty = half & !0b110 == 0;
        if !is_empty {
            return count;
        }
        (near[half as usize / 2 % NEAR], *added) = (u64::from(hash) << 32 | (held + count + 1) as u64, row);
    }
    rows.len()
}

/// The number of the key with this hash, or the empty slot where it belongs.
#[inline(always)]
fn probe(slots: &[u64], hash: u32, is_key: impl Fn(usize) -> bool) -> Result<u32, usize> {
    let mut at = hash as usize & home_mask(slots);
    loop {
        match simd::item(slots, at) {
            0 => return Err(at),
            slot if (slot >> 32) as u32 == hash && is_key(slot as u32 as usize - 1) => return Ok(slot as u32 - 1),
            _ => at = if at + 1 == slots.len() { 0 } else { at + 1 },
        }
    }
}

#[inline(always)]
fn is_same(bytes: &[u8], key: Span, other_bytes: &[u8], other: Span) -> bool {
    key.len() == other.len() && simd::equal(bytes, key.start(), other_bytes, other.start(), key.len())
}

#[inline(never)]
fn flag_wrong(keys: &[Span], guesses: &[u32], last: usize, matches: impl Fn(Span, u32) -> bool) -> Vec<bool> {
    keys.iter().zip(guesses).map(|(&key, &guess)| (guess as usize > last) | !matches(key, guess)).collect()
}
