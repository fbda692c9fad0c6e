//! Finds the wanted fields of many messages, by a table of their tags.

use super::wire::{self, accepts};
use crate::{column::Span, read::Cells};
use weir_spec::{Kind, Label, Message, MessageField};

/// Tags up to this are looked up directly.
const MOST_TABLED: u32 = 1 << 15;

/// Where a field, or a part of a message, stands in the bytes.
#[derive(Clone, Copy)]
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
        Wanted {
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
    #[inline(never)]
    pub fn find(&self, bytes: &[u8], parts: &[Occurrence], rows: usize) -> Found {
        let (mut cells, mut damaged) = (Cells::of_rows(self.width, rows), Vec::new());
        let mut lists: Vec<_> = (0..self.lists).map(|list| Vec::with_capacity(list.min(1) * parts.len())).collect();
        let by_tag = &self.by_tag[..];
        for &Occurrence { row, span, .. } in parts {
            let (cells, mut at, end) = (cells.row_mut(row as usize), span.start(), span.end());
            while at < end {
                let Some((tag, span, next)) = wire::field(bytes, at, end, 0) else {
                    damaged.push(row);
                    break;
                };
                let place = by_tag.get(tag as usize).map_or_else(|| self.place_of_large(tag), |&place| place) as usize;
                match cells.get_mut(place) {
                    Some(cell) => *cell = span,
                    None => lists[place - self.width].push(Occurrence { row, tag, span }),
                }
                at = next;
            }
        }
        damaged.dedup();
        Found { cells, lists, damaged }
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
