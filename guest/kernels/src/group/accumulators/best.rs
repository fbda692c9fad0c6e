//! The least or the greatest of values that are compared as bytes.

use super::{Accumulator, Assignment};
use crate::{
    Result,
    column::{Buffer, Column, Span, Texts, TextsBuilder, any_null, gather, positions},
    key, simd,
};
use std::{cmp::Ordering, mem::take, rc::Rc};
use weir_spec::{SortOrder, Type};

/// One string for each group. Those that were replaced stay in the buffer until they are most of it.
#[derive(Default)]
struct Kept {
    buffer: Buffer,
    spans: Vec<Span>,
    live_bytes: usize,
}

impl Kept {
    #[inline(always)]
    fn compare(&self, texts: &Texts, row: usize, group: usize) -> Ordering {
        texts.spans[row].compare(&texts.bytes, self.spans[group], self.buffer.padded())
    }

    #[inline(always)]
    fn replace(&mut self, texts: &Texts, row: usize, group: usize) {
        let span = self.buffer.span_of(|out| out.push_span(&texts.bytes, texts.spans[row]));
        self.live_bytes = self.live_bytes + span.len() - std::mem::replace(&mut self.spans[group], span).len();
    }

    /// For each key, whether its group's is not plainly `better`. No key is a prefix of another.
    #[inline(never)]
    fn may_lose_to(&self, keys: &Texts, groups: &[u32], better: Ordering) -> Vec<bool> {
        let (own_bytes, bytes) = (self.buffer.padded(), &keys.bytes[..]);
        let may_lose = |(key, &group): (&Span, &u32)| {
            let own = self.spans[group as usize];
            let (a, b) = (simd::load(own_bytes, own.start()), simd::load(bytes, key.start()));
            let first_difference = (!a.simd_eq(b).to_bitmask()).trailing_zeros() as usize;
            let better_lanes = if better.is_gt() { a.max(b) } else { a.min(b) }.simd_eq(a).to_bitmask();
            (first_difference >= own.len()) | (better_lanes >> first_difference & 1 == 0)
        };
        keys.spans.iter().zip(groups).map(may_lose).collect()
    }

    fn prepare(&mut self, count: usize) {
        if self.buffer.len() > 2 * self.live_bytes + 8 * count + (64 << 10) {
            let (live_bytes, mut packed) = (self.live_bytes, TextsBuilder::default());
            packed.extend(&self.take(count));
            *self = Kept { buffer: packed.buffer, spans: packed.spans, live_bytes };
        }
        self.spans.resize(count, Span::default());
    }

    fn take(&mut self, count: usize) -> Texts {
        self.spans.resize(count, Span::default());
        let Kept { buffer, spans, .. } = take(self);
        TextsBuilder { buffer, spans }.finish()
    }

    fn bytes(&self, count: usize) -> usize {
        self.buffer.len() + count * size_of::<Span>()
    }
}

fn keys(column: &Column) -> Texts {
    key::encode([(column, SortOrder::default())].into_iter(), column.rows())
}

/// The values that some keys stand for.
fn values(keys: &Column, ty: &Type) -> Column {
    let present = positions(&(0..keys.rows()).map(|row| !keys.is_null(row)).collect::<Vec<_>>());
    let (bytes, spans) = (&keys.texts().bytes, gather(&keys.texts().spans, &present));
    Rc::unwrap_or_clone(key::decode(bytes, &spans, std::slice::from_ref(ty)).remove(0)).spread(
        &present,
        keys.rows(),
        ty,
    )
}

fn wanted(greatest: bool) -> Ordering {
    if greatest { Ordering::Greater } else { Ordering::Less }
}

/// Compares text as it is, and binary and nested values by their keys.
pub struct TextExtreme {
    ty: Type,
    wanted: Ordering,
    best: Kept,
    empty: Vec<bool>,
}

impl TextExtreme {
    pub fn new(ty: &Type, greatest: bool) -> TextExtreme {
        TextExtreme { ty: ty.clone(), wanted: wanted(greatest), best: Kept::default(), empty: Vec::new() }
    }

    #[inline(never)]
    fn add(&mut self, to: Assignment, texts: &Texts, column: &Column) {
        self.best.prepare(to.count);
        self.empty.resize(to.count, true);
        for (row, group) in to.groups.iter().map(|&group| group as usize).enumerate() {
            if !column.is_null(row)
                && (take(&mut self.empty[group]) || self.best.compare(texts, row, group) == self.wanted)
            {
                self.best.replace(texts, row, group);
            }
        }
    }
}

impl Accumulator for TextExtreme {
    fn update(&mut self, to: Assignment, values: &Column) -> Result<()> {
        let keys = (self.ty != Type::String).then(|| keys(values));
        self.add(to, keys.as_ref().unwrap_or_else(|| values.texts()), values);
        Ok(())
    }

    fn merge(&mut self, to: Assignment, states: &Column) -> Result<()> {
        self.add(to, states.texts(), states);
        Ok(())
    }

    fn take_state(&mut self, count: usize) -> Result<Column> {
        self.empty.resize(count, true);
        Ok(Column::of_texts(self.best.take(count), Some(take(&mut self.empty))))
    }

    fn finish(&mut self, count: usize) -> Result<Column> {
        let best = self.take_state(count)?;
        Ok(if self.ty == Type::String { best } else { values(&best, &self.ty) })
    }

    fn bytes(&self, count: usize) -> usize {
        self.best.bytes(count)
    }
}

/// Takes structs of a value and what it is ranked by, and keeps the keys of both. No key is empty.
pub struct BestBy {
    ty: Type,
    wanted: Ordering,
    values: Kept,
    ranks: Kept,
}

impl BestBy {
    pub fn boxed(argument: &Type, greatest: bool) -> Box<dyn Accumulator> {
        let ty = argument.children().next().expect("the planner has checked the types").clone();
        Box::new(BestBy { ty, wanted: wanted(greatest), values: Kept::default(), ranks: Kept::default() })
    }

    #[inline(never)]
    fn add(&mut self, to: Assignment, values: &Texts, ranks: &Texts, nulls: Option<&[bool]>) {
        self.values.prepare(to.count);
        self.ranks.prepare(to.count);
        for (row, group) in to.groups.iter().map(|&group| group as usize).enumerate() {
            let wins = match self.ranks.compare(ranks, row, group) {
                _ if nulls.is_some_and(|nulls| nulls[row]) => false,
                Ordering::Equal => self.values.compare(values, row, group).is_lt(),
                order => order == self.wanted || self.ranks.spans[group].is_empty(),
            };
            if wins {
                self.values.replace(values, row, group);
                self.ranks.replace(ranks, row, group);
            }
        }
    }
}

impl Accumulator for BestBy {
    fn update(&mut self, to: Assignment, pairs: &Column) -> Result<()> {
        let [value, rank] = [0, 1].map(|at| pairs.field(at));
        let (ranks, nulls) = (keys(&rank), any_null(&[value.clone(), rank.clone()]));
        // Most rows lose to what their group already has, and their values need no keys.
        self.ranks.prepare(to.count);
        let rows = positions(&self.ranks.may_lose_to(&ranks, to.groups, self.wanted));
        let (groups, ranks) = (gather(to.groups, &rows), ranks.with_spans(gather(&ranks.spans, &rows)));
        let nulls = nulls.map(|nulls| gather(&nulls, &rows));
        self.add(Assignment { groups: &groups, ..to }, &keys(&value.take(&rows)), &ranks, nulls.as_deref());
        Ok(())
    }

    fn merge(&mut self, to: Assignment, states: &Column) -> Result<()> {
        self.add(to, states.fields()[0].texts(), states.fields()[1].texts(), states.nulls.as_deref());
        Ok(())
    }

    fn take_state(&mut self, count: usize) -> Result<Column> {
        let kept = [self.values.take(count), self.ranks.take(count)];
        let nulls = kept[1].spans.iter().map(|span| span.is_empty()).collect();
        Ok(Column::of_fields(count, kept.map(|keys| Rc::new(Column::of_texts(keys, None))).into(), Some(nulls)))
    }

    fn finish(&mut self, count: usize) -> Result<Column> {
        Ok(values(&self.take_state(count)?.field(0), &self.ty))
    }

    fn bytes(&self, count: usize) -> usize {
        self.values.bytes(count) + self.ranks.bytes(count)
    }
}
