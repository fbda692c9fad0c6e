//! Finds the wanted fields of many messages, by a table of their tags.

use super::{
    lockstep::{self, Cursor, LOT, MOST_TAG},
    wire::{self, GROUP, accepts, wire_type},
};
use crate::{column::Span, read::Cells};
use bytemuck::{Pod, Zeroable};
use std::{hint::select_unpredictable, iter::successors};
use weir_spec::{Kind, Label, Message, MessageField};

/// Tags up to this are looked up directly.
const MOST_TABLED: u32 = 1 << 15;
const MOST_IN_LOCKSTEP: usize = 256;

/// Where a field, or a part of a message, stands in the bytes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Occurrence {
    pub row: u32,
    pub tag: u32,
    pub span: Span,
}

/// Where a field's values are noted.
#[derive(Clone, Copy)]
pub enum Slot {
    /// Only the last counts.
    Cell(usize),
    /// All count: it is repeated, a message whose parts merge, or in a `oneof`, whose members share a list.
    List(usize),
}

pub struct Wanted {
    /// Below `width` a cell, of which the first takes all that is not wanted. From there on, a list.
    by_tag: Vec<u32>,
    large_tags: Vec<(u32, u32)>,
    width: usize,
    /// The first list takes the values that are not of their field's wire type.
    lists: usize,
    slots: Vec<(u32, Slot)>,
    /// The tags of wanted fields that come once for each item.
    repeating: Vec<u32>,
}

pub struct Found {
    pub cells: Cells,
    pub lists: Vec<Vec<Occurrence>>,
    /// The rows whose bytes are not a message.
    pub damaged: Vec<u32>,
}

impl Wanted {
    pub fn new(message: &Message, is_wanted: impl Fn(&str) -> bool) -> Wanted {
        let wanted: Vec<_> = message.fields.iter().filter(|field| is_wanted(&field.name)).collect();
        let shares_oneof =
            |field: &MessageField| field.oneof.is_some() && wanted.iter().any(|w| w.oneof == field.oneof);
        let (mut width, mut lists, mut oneofs, mut slots) = (1, 1, Vec::new(), Vec::new());
        let next = |count: &mut usize| std::mem::replace(count, *count + 1);
        for field in message.fields.iter().filter(|field| is_wanted(&field.name) || shares_oneof(field)) {
            let is_one = !matches!(field.label, Label::Repeated { .. } | Label::Map);
            let is_plain = !matches!(field.kind, Kind::Message(_) | Kind::Group(_) | Kind::Timestamp(_));
            let slot = match oneofs.iter().find(|&&(oneof, _)| Some(oneof) == field.oneof) {
                Some(&(_, slot)) => slot,
                None if is_one && is_plain && field.oneof.is_none() => Slot::Cell(next(&mut width)),
                None => Slot::List(next(&mut lists)),
            };
            oneofs.extend(field.oneof.map(|oneof| (oneof, slot)));
            slots.push((field, slot));
        }
        let (mut by_tag, mut large_tags) = (vec![0; 128], Vec::new());
        for (&(field, slot), wire) in slots.iter().flat_map(|slot| (0..8).map(move |wire| (slot, wire))) {
            let (tag, place) = (
                field.number << 3 | wire,
                match slot {
                    _ if !accepts(field, wire) => width,
                    Slot::Cell(cell) => cell,
                    Slot::List(list) => width + list,
                },
            );
            if tag < MOST_TABLED {
                by_tag.resize(by_tag.len().max(tag as usize + 1), 0);
                by_tag[tag as usize] = place as u32;
            } else {
                large_tags.push((tag, place as u32));
            }
        }
        let repeating = wanted.iter().filter(|field| matches!(field.label, Label::Repeated { .. } | Label::Map));
        Wanted {
            repeating: repeating.map(|field| field.number << 3 | wire_type(&field.kind)).collect(),
            by_tag,
            large_tags,
            width,
            lists,
            slots: slots.iter().map(|(field, slot)| (field.number, *slot)).collect(),
        }
    }

    pub fn slot(&self, field: &MessageField) -> Slot {
        self.slots.iter().find(|(number, _)| *number == field.number).expect("the field is wanted").1
    }

    /// Walks the parts of `rows` messages. The parts of one row follow each other.
    pub fn find(&self, bytes: &[u8], parts: &[Occurrence], rows: usize) -> Found {
        let lists = (0..self.lists).map(|list| Vec::with_capacity(list.min(1) * parts.len())).collect();
        let mut found = Found { cells: Cells::of_rows(self.width, rows), lists, damaged: Vec::new() };
        let (tags, mut cursors, mut lens) = (self.usual_tags(bytes, parts), Vec::new(), Vec::new());
        // The parts of one row must be walked in turn, since the last value counts.
        let are_whole = parts.iter().zip(parts.iter().skip(1)).filter(|(a, b)| a.row == b.row).count() == 0;
        for lot in parts.chunks(LOT) {
            cursors.clear();
            cursors.extend(lot.iter().map(Cursor::at_start_of));
            lens.clear();
            lens.extend(found.lists.iter().map(Vec::len));
            if are_whole {
                self.walk_in_lockstep(bytes, &tags, &mut cursors, &mut found);
            }
            if !lockstep::have_all_ended(&cursors) {
                self.walk_the_rest(bytes, &cursors, &mut found);
                found.lists.iter_mut().zip(&lens).for_each(|(list, &len)| list[len..].sort_by_key(|one| one.row));
            }
        }
        found.damaged.dedup();
        found
    }

    /// The tags of the fullest among the first few parts, as far as they can be walked in lockstep.
    fn usual_tags(&self, bytes: &[u8], parts: &[Occurrence]) -> Vec<u32> {
        let tags = |part: &Occurrence| {
            let (first, end) = (part.span.start(), part.span.end());
            let fields = successors(wire::field(bytes, first, end, 0), |&(.., next)| wire::field(bytes, next, end, 0));
            // Two steps into one list would leave it out of order.
            let mut met = Vec::new();
            let is_plain = |&tag: &u32| {
                let place = self.place_of(tag);
                let is_new = place < self.width || !met.contains(&place);
                met.push(place);
                is_new && tag < MOST_TAG && tag & 7 != GROUP && !self.repeating.contains(&tag)
            };
            fields.map(|(tag, ..)| tag).take_while(is_plain).take(MOST_IN_LOCKSTEP).collect()
        };
        parts.iter().take(6).map(tags).max_by_key(Vec::len).unwrap_or_default()
    }

    fn walk_in_lockstep(&self, bytes: &[u8], tags: &[u32], cursors: &mut [Cursor], found: &mut Found) {
        for &tag in tags {
            match self.place_of(tag) {
                0 => lockstep::advance(bytes, tag, cursors, |_, _, _| {}),
                cell if cell < self.width => {
                    let mut set = found.cells.setter();
                    let note = move |row, span, is_it| set(row, select_unpredictable(is_it, cell, 0), span);
                    lockstep::advance(bytes, tag, cursors, note)
                }
                list => {
                    let (mut noted, mut count) = ([Occurrence { row: 0, tag, span: Span::default() }; LOT], 0);
                    lockstep::advance(bytes, tag, cursors, |row, span, is_it| {
                        (noted[count % LOT].row, noted[count % LOT].span) = (row, span);
                        count += usize::from(is_it);
                    });
                    found.lists[list - self.width].extend_from_slice(&noted[..count]);
                }
            }
        }
    }

    #[inline(never)]
    fn walk_the_rest(&self, bytes: &[u8], cursors: &[Cursor], found: &mut Found) {
        let Found { cells, lists, damaged } = found;
        for &Cursor { row, at, end, .. } in cursors {
            let (cells, mut at, end) = (cells.row_mut(row as usize), at as usize, end as usize);
            while at < end {
                let Some((tag, span, next)) = wire::field(bytes, at, end, 0) else {
                    damaged.push(row);
                    break;
                };
                let place = self.place_of(tag);
                match cells.get_mut(place) {
                    Some(cell) => *cell = span,
                    None => lists[place - self.width].push(Occurrence { row, tag, span }),
                }
                at = next;
            }
        }
    }

    #[inline(always)]
    fn place_of(&self, tag: u32) -> usize {
        self.by_tag.get(tag as usize).map_or_else(|| self.place_of_large(tag), |&place| place) as usize
    }

    #[inline(never)]
    fn place_of_large(&self, tag: u32) -> u32 {
        self.large_tags.iter().find(|(known, _)| *known == tag).map_or(0, |&(_, place)| place)
    }
}

/// Those in the given rows, which are numbered anew.
pub fn in_rows(all: &[Occurrence], rows: &[u32]) -> Vec<Occurrence> {
    let mut places = vec![u32::MAX; rows.last().map_or(0, |&last| last as usize + 1)];
    (0..).zip(rows).for_each(|(place, &row)| places[row as usize] = place);
    let renumber = |one: &Occurrence| Some(Occurrence { row: *places.get(one.row as usize)?, ..*one });
    all.iter().map_while(renumber).filter(|one| one.row != u32::MAX).collect()
}

/// Of the members of a `oneof`, those of this number that no other member has come after.
pub fn still_set(members: &[Occurrence], number: u32) -> Vec<Occurrence> {
    let last_run = |row: &[Occurrence]| row.len() - row.iter().rev().take_while(|one| one.tag >> 3 == number).count();
    members.chunk_by(|a, b| a.row == b.row).flat_map(|row| &row[last_run(row)..]).copied().collect()
}
