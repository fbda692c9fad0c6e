//! `fill`: the buckets in which a group had no rows.

use crate::{
    Result,
    column::{Column, ColumnsBuilder, take_rows},
    frame::{Columns, Frame},
    task::{BATCH_ROWS, Next, Setup, Sides},
    values::buckets::Buckets,
};
use std::{mem::take, ops::Range, rc::Rc};
use weir_spec::{Fault, Fill, Type};

/// Nineteen years of minutes. More than this comes of a stray time.
const MOST_BUCKETS: i64 = 10_000_000;

pub struct Filler {
    spec: Fill,
    /// `None` for dates.
    buckets: Option<Buckets>,
    sides: Sides,
    /// The times in which a bucket must begin, and those of them that the current partition has yet to reach.
    wanted: Option<Range<i64>>,
    missing: Range<i64>,

    /// The last row so far, for its partition's keys.
    latest: Vec<Rc<Column>>,
}

/// Rows to send: which of the given rows each copies, and its bucket if it is an added one.
#[derive(Default)]
struct Lot {
    rows: Vec<u32>,
    added: Vec<Option<i64>>,
}

impl Filler {
    pub fn new(spec: &Fill, types: impl Iterator<Item = Type>, setup: &Setup) -> Filler {
        Filler {
            spec: spec.clone(),
            buckets: spec.bucket.as_ref().and_then(Buckets::of_call),
            sides: setup.sides.clone(),
            wanted: None,
            missing: 0..0,

            latest: types.map(|ty| Rc::new(Column::nulls(&ty, 1))).collect(),
        }
    }

    fn after(&self, bucket: i64) -> i64 {
        self.buckets.as_ref().map_or(bucket + 1, |buckets| buckets.end(bucket).max(bucket + 1))
    }

    fn wanted(&mut self) -> Result<Range<i64>> {
        let bounds = self.sides.of(self.spec.side).pop().map(|(bounds, _)| bounds);
        if let Some(bounds) = bounds.filter(|bounds| bounds.iter().all(|bound| !bound.is_null(0))) {
            let [first, last] = [0, 1].map(|at| bounds[at].as_slice::<i64>()[0]);
            let first = self.buckets.as_ref().map_or(first, |buckets| buckets.start(first));
            if (last - first) / (self.after(first) - first) > MOST_BUCKETS {
                return Err(Fault::new(format!("`fill` would make over {MOST_BUCKETS} buckets for each group"))
                    .hint("a stray time may be far from the others; name the period: fill 0 from '2027-01-01' to '2027-02-01'"));
            }
            self.wanted = Some(first..last + i64::from(!self.spec.excludes_last));
        }
        Ok(self.wanted.clone().unwrap_or_default())
    }

    pub fn push(&mut self, columns: &[Rc<Column>], rows: usize, next: Next) -> Result<()> {
        let mut begins = columns[columns.len() - 1].is(true);
        begins[0] |= self.wanted.is_none();
        let wanted = self.wanted()?;
        let (mut all, mut lot, times) = (ColumnsBuilder::default(), Lot::default(), &columns[self.spec.partition]);
        all.append(&self.latest);
        all.append(columns);
        let all = all.finish();
        for (row, begins) in (0..).zip(begins) {
            if begins {
                self.add_missing(i64::MAX, (&all, row), &mut lot, next)?;
                self.missing = wanted.clone();
            }
            let time = (!times.is_null(row as usize)).then(|| times.as_slice::<i64>()[row as usize]);
            self.add_missing(time.unwrap_or(i64::MAX), (&all, row + 1), &mut lot, next)?;
            self.missing.start = time.map_or(i64::MAX, |time| self.after(time)).max(self.missing.start);
            lot.rows.push(row + 1);
            lot.added.push(None);
        }
        self.latest = take_rows(&all, &[rows as u32]);
        self.send(&all, lot, next)
    }

    pub fn flush(&mut self, next: Next) -> Result<()> {
        // Without keys there is one partition, even if it has no rows.
        if self.spec.partition == 0 && self.wanted.is_none() {
            self.missing = self.wanted()?;
        }
        let (latest, mut lot) = (take(&mut self.latest), Lot::default());
        self.add_missing(i64::MAX, (&latest, 0), &mut lot, next)?;
        self.send(&latest, lot, next)
    }

    fn add_missing(
        &mut self,
        before: i64,
        (columns, like): (&[Rc<Column>], u32),
        lot: &mut Lot,
        next: Next,
    ) -> Result<()> {
        while self.missing.start < self.missing.end.min(before) {
            lot.rows.push(like);
            lot.added.push(Some(self.missing.start));
            self.missing.start = self.after(self.missing.start);
            if lot.rows.len() >= BATCH_ROWS {
                self.send(columns, take(lot), next)?;
            }
        }
        Ok(())
    }

    fn send(&self, columns: &[Rc<Column>], Lot { rows, added }: Lot, next: Next) -> Result<()> {
        let (mut columns, at) = (take_rows(columns, &rows), self.spec.partition);
        let times = columns[at].as_slice::<i64>().iter().zip(&added).map(|(&time, added)| added.unwrap_or(time));
        let nulls = added.iter().enumerate().map(|(row, added)| added.is_none() && columns[at].is_null(row));
        columns[at] = Rc::new(Column::of(times.collect(), Some(nulls.collect())));
        columns.push(Rc::new(Column::of(added.iter().map(Option::is_some).collect(), None)));
        next(&Frame::after(&Columns { columns: &columns, rows: rows.len() }, columns.len() - 1)).map(drop)
    }
}
