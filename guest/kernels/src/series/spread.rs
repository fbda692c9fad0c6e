//! `spread`: a row for each bucket that a stretch of time reaches into, with its share of that stretch.

use crate::{
    Result,
    column::Column,
    frame::Frame,
    task::{BATCH_ROWS, Next, send_expanded},
    values::{
        buckets::Buckets,
        time::{self, SECOND},
    },
};
use std::{mem::take, rc::Rc};
use weir_spec::{Expr, Fault};

/// Two years of minutes.
const MOST_BUCKETS: i64 = 1 << 20;

pub struct Spread {
    buckets: Buckets,
    /// A row without a start is kept, with NULLs.
    outer: bool,
}

#[derive(Default)]
struct Shares {
    parents: Vec<u32>,
    buckets: Vec<i64>,
    shares: Vec<f64>,
}

impl Shares {
    fn add(&mut self, parent: usize, bucket: i64, share: f64) {
        self.parents.push(parent as u32);
        self.buckets.push(bucket);
        self.shares.push(share);
    }

    fn send(self, input: &Frame, starts: &Column, next: Next) -> Result<bool> {
        let nulls = starts.nulls.as_ref().map(|nulls| crate::column::gather(nulls, &self.parents));
        let columns = [Column::of(self.buckets, nulls.clone()), Column::of(self.shares, nulls)];
        send_expanded(input, &self.parents, &columns.map(Rc::new), next)
    }
}

impl Spread {
    pub fn new(bucket: &Expr, outer: bool) -> Spread {
        Spread { buckets: Buckets::of_call(bucket).expect("the planner has checked the interval"), outer }
    }

    pub fn push(&self, input: &Frame, starts: &Column, seconds: &Column, next: Next) -> Result<()> {
        // In a log, many rows in turn begin in one bucket.
        let (mut lot, mut latest) = (Shares::default(), 0..0);
        for (row, (&start, &length)) in starts.as_slice::<i64>().iter().zip(seconds.as_slice::<f64>()).enumerate() {
            if starts.is_null(row) {
                self.outer.then(|| lot.add(row, 0, 0.0));
                continue;
            }
            if !latest.contains(&start) {
                latest = self.buckets.start(start)..self.buckets.end(start);
            }
            let length = if seconds.is_null(row) { 0.0 } else { length };
            let end = time::checked(start.saturating_add((length * SECOND as f64 + 0.5) as i64));
            let Some(end) = end.filter(|_| length >= 0.0) else { return Err(bad_length(length)) };
            if end <= latest.end {
                lot.add(row, latest.start, 1.0);
                continue;
            }
            if (end - start) / (latest.end - latest.start) > MOST_BUCKETS {
                return Err(bad_length(length));
            }
            let mut bucket = latest.clone();
            while bucket.start < end {
                lot.add(
                    row,
                    bucket.start,
                    (bucket.end.min(end) - bucket.start.max(start)) as f64 / (end - start) as f64,
                );
                bucket = bucket.end..self.buckets.end(bucket.end).max(bucket.end + 1);
            }
            if lot.parents.len() >= 4 * BATCH_ROWS && !take(&mut lot).send(input, starts, next)? {
                return Ok(());
            }
        }
        lot.send(input, starts, next).map(drop)
    }
}

fn bad_length(seconds: f64) -> Fault {
    Fault::new(format!("`spread` cannot divide {seconds} seconds among buckets")).hint(format!(
        "it takes a length in seconds, from zero up to {MOST_BUCKETS} buckets; `where` can leave others out"
    ))
}
