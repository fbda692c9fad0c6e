//! Merges the states that combiners sent to one partition.
//!
//! Groups that are too many for one table are divided by another hash and handed back to the host, which then brings
//! each division in turn. States keep their order on the way, so sums of doubles come out as they would have.

use super::{KeyTable, MOST_GROUPS, PARTITION_SEED, accumulators, deal_by, state_bytes, take_groups, write_partitions};
use crate::{
    Result,
    column::{Buffer, Column, ColumnsBuilder, Texts},
    group::accumulators::{Accumulator, Assignment},
    key,
    task::{BATCH_ROWS, Host, MOST_ROOM, Setup},
};
use std::{mem::take, rc::Rc};
use weir_spec::{Aggregate, Type};

const DIVISIONS: usize = 32;
/// While dividing, states are gathered into lots that give each division a block worth the name.
const LOT_BYTES: usize = 1 << 20;
const LOT_BYTES_A_COLUMN: usize = 4 << 10;

pub struct Merger {
    key_types: Vec<Type>,
    accumulators: Vec<Box<dyn Accumulator>>,
    table: KeyTable,
    seed: u64,
    dividing: Option<Dividing>,
    /// Without keys there is one group even of no rows, until it has been drained.
    has_sole_group: bool,
}

struct Dividing {
    seed: u64,
    lot: ColumnsBuilder,
    block: Buffer,
}

impl Dividing {
    fn hand_back(&mut self, columns: &[Rc<Column>], host: &mut dyn Host) {
        let Some(keys) = columns.first() else { return };
        let homes = deal_by(self.seed, keys.texts(), DIVISIONS);
        write_partitions(columns, &homes, &mut self.block, |piece| host.take_back(piece));
    }

    fn hand_back_lot(&mut self, host: &mut dyn Host) {
        let columns = take(&mut self.lot).finish();
        self.hand_back(&columns, host);
    }
}

impl Merger {
    pub fn new(key_types: &[Type], aggregates: &[Aggregate], setup: &Setup) -> Result<Merger> {
        Ok(Merger {
            key_types: key_types.to_vec(),
            accumulators: accumulators(aggregates, setup)?,
            table: KeyTable::new(setup.seed),
            seed: setup.seed,
            dividing: None,
            has_sole_group: key_types.is_empty(),
        })
    }

    pub fn absorb(&mut self, columns: &[Rc<Column>], host: &mut dyn Host) -> Result<()> {
        if let Some(dividing) = &mut self.dividing {
            dividing.lot.append(columns);
            if dividing.lot.bytes() > LOT_BYTES.max(columns.len() * LOT_BYTES_A_COLUMN) {
                dividing.hand_back_lot(host);
            }
            return Ok(());
        }
        let groups = self.table.number(columns[0].texts());
        let to = Assignment { groups: &groups, count: self.table.count() };
        self.accumulators.iter_mut().zip(&columns[1..]).try_for_each(|(held, states)| held.merge(to, states))
    }

    /// One group cannot be divided, however large it is.
    pub fn is_crowded(&self) -> bool {
        let count = self.table.count();
        count > MOST_GROUPS || count > 1 && self.table.key_bytes() + state_bytes(&self.accumulators, count) > MOST_ROOM
    }

    fn take_keys(&mut self) -> Texts {
        std::mem::replace(&mut self.table, KeyTable::new(self.seed)).into_keys()
    }

    /// Hands back the groups held, and then those absorbed, by a hash that differs from round to round.
    pub fn divide(&mut self, round: u32, host: &mut dyn Host) -> Result<()> {
        let seed = PARTITION_SEED.wrapping_mul(2 * u64::from(round) + 3);
        let columns = take_groups(self.take_keys(), &mut self.accumulators)?;
        self.dividing
            .insert(Dividing { seed, lot: ColumnsBuilder::default(), block: Buffer::default() })
            .hand_back(&columns, host);
        Ok(())
    }

    /// Hands back all that is held, and ends any dividing.
    pub fn hand_back(&mut self, host: &mut dyn Host) -> Result<()> {
        if let Some(mut dividing) = self.dividing.take() {
            dividing.hand_back_lot(host);
            return Ok(());
        }
        let columns = take_groups(self.take_keys(), &mut self.accumulators)?;
        let homes = vec![0; columns[0].rows()];
        write_partitions(&columns, &homes, &mut Buffer::default(), |piece| host.take_back(piece));
        Ok(())
    }

    /// Gives `each` the keys and results, a batch at a time, and forgets them.
    pub fn drain(&mut self, mut each: impl FnMut(&[Rc<Column>], usize)) -> Result<()> {
        let keys = self.take_keys();
        let keys = if take(&mut self.has_sole_group) { Texts::repeat(b"", 1) } else { keys };
        if keys.spans.is_empty() {
            return Ok(());
        }
        let results = self.accumulators.iter_mut().map(|accumulator| accumulator.finish(keys.spans.len()));
        let results = results.collect::<Result<Vec<_>>>()?;
        for (first, spans) in (0..).step_by(BATCH_ROWS).zip(keys.spans.chunks(BATCH_ROWS)) {
            let rows: Vec<u32> = (first..first + spans.len() as u32).collect();
            let mut columns = key::decode(&keys.bytes, spans, &self.key_types);
            columns.extend(results.iter().map(|result| Rc::new(result.take(&rows))));
            each(&columns, rows.len());
        }
        Ok(())
    }
}
