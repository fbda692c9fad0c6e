//! A join whose right side every task holds.

use super::{
    NO_ROW, Pairing, Pairs, having_any,
    keys::KeyIndex,
    ranges::{Ranges, SEVERAL, ordinals},
};
use crate::{
    Result,
    column::{Column, ColumnsBuilder, positions},
    frame::Frame,
    task::{Next, Setup, Sides},
    values::ip::Network,
};
use std::rc::Rc;
use weir_spec::{Expr, Join, Lookup};

pub struct LookupJoin {
    pairing: Pairing,
    by: Lookup,
    side: usize,
    sides: Sides,
    seed: u64,
    /// Made when the first row comes, since the side table is whole by then.
    table: Option<(Vec<Rc<Column>>, Index)>,
}

enum Index {
    Empty,
    Keys(KeyIndex),
    /// With each row's prefix length, if they are networks.
    Ranges(Ranges, Option<Vec<u32>>),
}

impl LookupJoin {
    pub fn new(
        join: &Join,
        (side, by): (usize, Lookup),
        condition: Option<&Expr>,
        setup: &Setup,
    ) -> Result<LookupJoin> {
        let pairing = Pairing::new(join, condition, setup)?;
        Ok(LookupJoin { pairing, by, side, sides: setup.sides.clone(), seed: setup.seed, table: None })
    }

    fn index(&self, keys: usize) -> Result<(Vec<Rc<Column>>, Index)> {
        let mut table = ColumnsBuilder::default();
        self.sides.take(self.side).into_iter().for_each(|(columns, _)| table.append(&columns));
        let (rows, columns) = (table.rows(), table.finish());
        let index = match self.by {
            _ if rows == 0 => Index::Empty,
            Lookup::Equality => Index::Keys(KeyIndex::new(&columns[..keys], self.seed)),
            Lookup::Range => Index::Ranges(Ranges::new(&ordinals(&columns[0]), &ordinals(&columns[1]), false), None),
            Lookup::Network => {
                let networks = (0..rows).map(|row| Network::read(columns[0].texts().get(row)));
                let networks = networks.collect::<Result<Vec<_>>>()?;
                let (firsts, lasts): (Vec<_>, Vec<_>) = networks.iter().map(|net| (net.first, net.last)).unzip();
                // Without a condition, the narrowest network is known beforehand.
                let ranges = Ranges::new(&firsts, &lasts, self.pairing.condition.is_none());
                Index::Ranges(ranges, Some(networks.iter().map(|net| net.prefix).collect()))
            }
        };
        Ok((columns, index))
    }

    pub fn push(&mut self, left: &Frame, sought: &[Rc<Column>], next: Next) -> Result<()> {
        let table = match self.table.take() {
            Some(table) => table,
            // The side table has been taken, so there is no second try.
            None => self.index(sought.len()).map_err(|fault| weir_spec::Fault { repeatable: false, ..fault })?,
        };
        let (right, index) = self.table.insert(table);
        let (sides, pairing) = ((left, &right[..]), &self.pairing);
        match index {
            Index::Empty => pairing.join_single(sides, &vec![NO_ROW; left.rows()], next),
            Index::Keys(keys) => keys.join(pairing, sides, sought, next),
            Index::Ranges(ranges, prefixes) => {
                let values = ordinals(&sought[0]);
                let mut found = ranges.find(&values);
                sought[0].nulls.iter().flat_map(|nulls| positions(nulls)).for_each(|row| found[row as usize] = NO_ROW);
                if !found.contains(&SEVERAL) {
                    return pairing.join_single(sides, &found, next);
                }
                let candidates = |row: usize, all: &mut Vec<u32>| match found[row] {
                    SEVERAL => ranges.add_all(values[row], all),
                    only => all.push(only),
                };
                pairing.join(
                    sides,
                    &having_any(&found),
                    candidates,
                    |pairs| prefixes.iter().for_each(|prefixes| keep_longest(pairs, prefixes)),
                    next,
                )
            }
        }
    }
}

fn keep_longest(pairs: &mut Pairs, prefixes: &[u32]) {
    let mut is_longest = Vec::with_capacity(pairs.left.len());
    for same_row in pairs.left.chunk_by(|a, b| a == b) {
        let lengths = pairs.right[is_longest.len()..][..same_row.len()].iter().map(|&row| prefixes[row as usize]);
        let longest = lengths.clone().max();
        is_longest.extend(lengths.map(|length| Some(length) == longest));
    }
    pairs.keep(&positions(&is_longest));
}
