//! Window functions over sorted rows. A row is held only for as long as the result of some row still needs it.

use super::moving::Moving;
use crate::{
    Result,
    column::{Column, ColumnsBuilder, take_rows},
    frame::{Columns, Frame},
    key::Changes,
    task::{BATCH_ROWS, MOST_HELD, Next, Setup, send_expanded},
};
use std::{mem::take, ops::Range, rc::Rc};
use weir_spec::{Fault, LastRow, Reach, Window, WindowFunction};

pub struct Windows {
    spec: Window,
    /// For each call that is an aggregate.
    aggregates: Vec<Option<Moving>>,
    changes: Changes,
    held: ColumnsBuilder,
    begins_partition: Vec<bool>,
    begins_peers: Vec<bool>,
    /// How many of the held rows have been sent on, and how many must be held before more are.
    sent: usize,
    due: usize,
    /// The number, the rank and the dense rank of the last row that was sent.
    ranks: [i64; 3],
}

/// For each held row, the held rows of its partition and the end of its peers.
struct Bounds {
    partitions: Vec<Range<u32>>,
    peer_ends: Vec<u32>,
}

fn reach(function: &WindowFunction) -> Reach {
    match *function {
        WindowFunction::Shift(rows) => Reach { first: Some(rows), last: LastRow::After(rows) },
        WindowFunction::Aggregate(_, reach) => reach,
        _ => Reach { first: Some(0), last: LastRow::After(0) },
    }
}

impl Windows {
    pub fn new(spec: &Window, setup: &Setup) -> Result<Windows> {
        let moving = |call: &weir_spec::WindowCall| match &call.function {
            WindowFunction::Aggregate(aggregate, _) => Moving::new(aggregate, setup).map(Some),
            _ => Ok(None),
        };
        let aggregates = spec.calls.iter().map(moving).collect::<Result<_>>()?;
        let (changes, held, begins_partition, begins_peers, sent, due, ranks) = Default::default();
        Ok(Windows { spec: spec.clone(), aggregates, changes, held, begins_partition, begins_peers, sent, due, ranks })
    }

    pub fn push(&mut self, columns: &[Rc<Column>], rows: usize, next: Next) -> Result<()> {
        let partitions = columns[columns.len() - 1].is(true);
        let order: Vec<_> = self.spec.order.iter().map(|&at| columns[at].clone()).collect();
        let has_peers = |call: &weir_spec::WindowCall| {
            matches!(call.function, WindowFunction::Rank | WindowFunction::DenseRank)
                || reach(&call.function).last == LastRow::OfPeers
        };
        let peers =
            if self.spec.calls.iter().any(has_peers) { self.changes.flags(&order, rows) } else { vec![true; rows] };
        self.begins_peers.extend(peers.iter().zip(&partitions).map(|(a, b)| a | b));
        self.begins_partition.extend(partitions);
        self.held.append(columns);
        if self.held.bytes() > MOST_HELD {
            return Err(Fault::new(format!("this window must hold over {} MiB of rows at once", MOST_HELD >> 20))
                .hint("divide the rows with `partition by`, or name the rows that it takes: rows between 9 preceding and current row"));
        }
        if self.held.rows() < self.due { Ok(()) } else { self.send(false, next) }
    }

    pub fn flush(&mut self, next: Next) -> Result<()> {
        if self.held.rows() == self.sent { Ok(()) } else { self.send(true, next) }
    }

    fn send(&mut self, is_last: bool, next: Next) -> Result<()> {
        let (count, columns) = (self.held.rows(), take(&mut self.held).finish());
        let bounds = Bounds::new(&self.begins_partition, &self.begins_peers);
        let rows = self.sent..if is_last { count } else { self.ready(&bounds) };
        let ranks = self.rank(rows.clone());
        let start = bounds.partitions[rows.end.min(count - 1)].start as usize;
        let dropped = start..rows.end.saturating_sub(self.rows_back()).max(start);
        // The rows before this are of a partition whose first rows are no longer held.
        let resumed = if self.begins_partition[0] { 0 } else { bounds.partitions[0].end as usize };

        let mut results = Vec::new();
        for (call, aggregate) in self.spec.calls.iter().zip(&mut self.aggregates) {
            let (argument, reach) = (call.argument.map(|at| &*columns[at]), reach(&call.function));
            let rank = |which: usize| Column::of(ranks.iter().map(|ranks| ranks[which]).collect(), None);
            results.push(Rc::new(match (&call.function, argument, aggregate) {
                (_, Some(values), Some(aggregate)) => {
                    let resumed = if reach.first.is_none() { resumed } else { 0 };
                    let reaches = bounds.reaches(rows.clone(), reach);
                    let results = aggregate.over(values, reaches, resumed.min(rows.end).saturating_sub(rows.start))?;
                    if reach.first.is_none() {
                        aggregate.remember(values, dropped.clone(), start < resumed)?;
                    }
                    results
                }
                (_, Some(values), None) => {
                    let reaches = bounds.reaches(rows.clone(), reach);
                    let picks: Vec<_> = reaches.iter().map(|reach| reach.start.min(count as u32 - 1)).collect();
                    values.take(&picks).or_null(&reaches.iter().map(Range::is_empty).collect::<Vec<_>>())
                }
                (WindowFunction::Rank, ..) => rank(1),
                (WindowFunction::DenseRank, ..) => rank(2),
                _ => rank(0),
            }));
        }
        let (all, places) = (Columns { columns: &columns, rows: count }, Vec::from_iter(0..rows.len() as u32));
        for places in places.chunks(2 * BATCH_ROWS) {
            let parents: Vec<_> = places.iter().map(|place| place + rows.start as u32).collect();
            let results = if places.len() == rows.len() { results.clone() } else { take_rows(&results, places) };
            send_expanded(&Frame::new(&all), &parents, &results, next)?;
        }

        self.held.append(&take_rows(&columns, &Vec::from_iter(dropped.end as u32..count as u32)));
        self.begins_partition.drain(..dropped.end);
        self.begins_peers.drain(..dropped.end);
        // Rows that stay are gone through again, which costs little if as many new ones come first.
        (self.sent, self.due) = (rows.end - dropped.end, 2 * self.held.rows());
        Ok(())
    }

    /// How many held rows have all the later rows that they need.
    fn ready(&self, bounds: &Bounds) -> usize {
        let count = bounds.partitions.len();
        let ready = |call: &weir_spec::WindowCall| match reach(&call.function).last {
            LastRow::After(rows) => count.saturating_sub(rows.max(0) as usize),
            LastRow::OfPeers => self.begins_peers.iter().rposition(|&begins| begins).unwrap_or(0),
            LastRow::OfPartition => 0,
        };
        let ready = self.spec.calls.iter().map(ready).min().unwrap_or(count);
        ready.max(bounds.partitions[count - 1].start as usize).max(self.sent)
    }

    fn rows_back(&self) -> usize {
        let earliest = |Reach { first, last }| {
            if let LastRow::After(last) = last { first.unwrap_or(last).min(last) } else { first.unwrap_or(0) }
        };
        self.spec.calls.iter().map(|call| earliest(reach(&call.function))).fold(0, i64::min).unsigned_abs() as usize
    }

    #[inline(never)]
    fn rank(&mut self, rows: Range<usize>) -> Vec<[i64; 3]> {
        let flags = self.begins_partition[rows.clone()].iter().zip(&self.begins_peers[rows]);
        let next = |(&begins_partition, &begins_peers): (&bool, &bool)| {
            let [number, rank, dense] = self.ranks.map(|count| if begins_partition { 0 } else { count });
            self.ranks = [number + 1, if begins_peers { number + 1 } else { rank }, dense + i64::from(begins_peers)];
            self.ranks
        };
        flags.map(next).collect()
    }
}

impl Bounds {
    #[inline(never)]
    fn new(begins_partition: &[bool], begins_peers: &[bool]) -> Bounds {
        let count = begins_partition.len();
        let (mut partitions, mut peer_ends) = (vec![0..0; count], vec![0; count]);
        let (mut start, mut end, mut peer_end) = (0, count as u32, count as u32);
        for (row, back) in (0..count).zip((0..count).rev()) {
            start = if begins_partition[row] { row as u32 } else { start };
            (partitions[row].start, partitions[back].end, peer_ends[back]) = (start, end, peer_end);
            end = if begins_partition[back] { back as u32 } else { end };
            peer_end = if begins_peers[back] { back as u32 } else { peer_end };
        }
        Bounds { partitions, peer_ends }
    }

    /// The held rows that each of these rows takes.
    #[inline(never)]
    fn reaches(&self, rows: Range<usize>, Reach { first, last }: Reach) -> Vec<Range<u32>> {
        let reach = |row: usize| {
            let Range { start, end } = self.partitions[row];
            let within = |rows_later: i64| (row as i64 + rows_later).max(start.into()).min(end.into()) as u32;
            first.map_or(start, within)..match last {
                LastRow::After(rows) => within(rows + 1),
                LastRow::OfPeers => self.peer_ends[row],
                LastRow::OfPartition => end,
            }
        };
        rows.map(reach).collect()
    }
}
