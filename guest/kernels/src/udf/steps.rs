//! The steps of a pipeline in which a function gives rows: table functions and mappers, combiners and reducers.

use super::{Admitted, Request, Udf};
use crate::{
    Result,
    column::{Column, Values, any_null, gather},
    frame::{Batch, Columns, Frame},
    key,
    sort::{KEY_AND_VALUE, Sorter},
};
use std::rc::Rc;
use weir_spec::Type;

/// The rest of the pipeline. It says whether it wants more rows.
pub type Next<'a> = &'a mut dyn FnMut(&Frame) -> Result<bool>;

impl Udf {
    /// Gives `each` the rows that the function makes of these arguments, with their parents, until it says to stop.
    fn rows(
        &self,
        arguments: &Admitted,
        key_ends: Vec<u32>,
        mut each: impl FnMut(Column, Vec<u32>) -> Result<bool>,
    ) -> Result<bool> {
        self.request(Request::Feed { arguments: self.arguments(arguments), key_ends })?;
        loop {
            let reply = self.request(Request::Pull)?;
            let wants_more = each(self.result(reply.batch, &self.call.returns, None)?, reply.parents)?;
            if reply.done || !wants_more {
                return Ok(wants_more);
            }
        }
    }
}

/// A struct's fields are a row's columns.
fn columns_of(rows: Column) -> Vec<Rc<Column>> {
    let rows = Rc::new(rows);
    let Values::Struct { fields, .. } = &rows.values else { return vec![rows] };
    let with_nulls = |field: &Rc<Column>| match rows.nulls {
        None => field.clone(),
        Some(_) => Rc::new(Column::new(field.values.clone(), any_null(&[field.clone(), rows.clone()]))),
    };
    fields.iter().map(with_nulls).collect()
}

/// Each row that a function gave, beside the row that it came from.
struct Expanded<'a> {
    input: &'a Frame<'a>,
    parents: &'a [u32],
    generated: Columns<'a>,
}

impl Batch for Expanded<'_> {
    fn rows(&self) -> usize {
        self.parents.len()
    }

    fn width(&self) -> usize {
        self.input.width() + self.generated.width()
    }

    fn decode(&self, column: usize, rows: Option<&[u32]>) -> Result<Rc<Column>> {
        if let Some(generated) = column.checked_sub(self.input.width()) {
            return self.generated.decode(generated, rows);
        }
        // Only the rows that are parents are decoded, each once, so a bad value in another is not used.
        let parents = rows.map_or_else(|| self.parents.to_vec(), |rows| gather(self.parents, rows));
        let mut distinct = Vec::new();
        let mut place = |&parent: &u32| {
            distinct.extend((distinct.last() != Some(&parent)).then_some(parent));
            distinct.len() as u32 - 1
        };
        let places: Vec<u32> = parents.iter().map(&mut place).collect();
        Ok(Rc::new(self.input.select(&distinct).column(column)?.take(&places)))
    }
}

pub struct Expand {
    pub udf: Udf,
    /// A row that the function gives nothing for is kept, with NULLs.
    pub outer: bool,
}

impl Expand {
    pub fn push(&self, input: &Frame, arguments: &[Rc<Column>], next: Next) -> Result<()> {
        let (admitted, ty) = (self.udf.admit(arguments, input.rows(), None), &self.udf.call.returns);
        let mut send = |rows: Column, parents: &[u32]| {
            let generated = Columns { columns: &columns_of(rows), rows: parents.len() };
            next(&Frame::after(&Expanded { input, parents, generated }, input.source_width()))
        };
        // The last parent that the function named, and the first row that has not been sent on.
        let (mut latest, mut unsent) = (0, 0);
        let mut each = |rows: Column, parents: Vec<u32>| {
            let in_order = [latest].iter().chain(&parents).is_sorted()
                && parents.last().is_none_or(|&last| (last as usize) < admitted.count);
            if parents.len() != rows.rows() || !in_order {
                return Err(self
                    .udf
                    .malformed("parents that are not one for each row, ascending, among the arguments"));
            }
            latest = parents.last().copied().unwrap_or(latest);
            let parents = admitted.rows.as_ref().map_or(parents.clone(), |rows| gather(rows, &parents));
            if !self.outer {
                return send(rows, &parents);
            }
            let (rows, parents) = with_childless(rows, &parents, &mut unsent, ty);
            send(rows, &parents)
        };
        let wants_more = admitted.count == 0 || self.udf.rows(&admitted, Vec::new(), &mut each)?;
        if self.outer && wants_more {
            let childless: Vec<u32> = (unsent..input.rows() as u32).collect();
            send(Column::nulls(ty, childless.len()), &childless)?;
        }
        Ok(())
    }
}

/// Adds a NULL row for each parent from `unsent` on that was passed over.
fn with_childless(rows: Column, parents: &[u32], unsent: &mut u32, ty: &Type) -> (Column, Vec<u32>) {
    let (mut all, mut places) = (Vec::new(), Vec::new());
    for &parent in parents {
        all.extend(*unsent..parent);
        places.push(all.len() as u32);
        all.push(parent);
        *unsent = parent + 1;
    }
    (rows.spread(&places, all.len(), ty), all)
}

/// Streams sorted keys and values through a reducer. As a combiner it first sorts them itself, a lot at a time.
pub struct Reduce {
    udf: Udf,
    lot: Option<Sorter>,
    /// The key that the reducer is in the middle of.
    current: Option<Vec<u8>>,
}

impl Reduce {
    pub fn new(udf: Udf, combines: bool) -> Reduce {
        Reduce { udf, lot: combines.then(|| Sorter::new(None)), current: None }
    }

    pub fn push(&mut self, pairs: &[Rc<Column>], rows: usize, next: Next) -> Result<()> {
        let Some(lot) = &mut self.lot else { return self.feed(pairs, rows, next) };
        lot.push(&KEY_AND_VALUE, pairs, pairs.len(), rows);
        if lot.is_full() { self.flush(next) } else { Ok(()) }
    }

    fn feed(&mut self, pairs: &[Rc<Column>], rows: usize, next: Next) -> Result<()> {
        let admitted = self.udf.admit(pairs, rows, None);
        let Some(last) = admitted.count.checked_sub(1) else { return Ok(()) };
        let keys = key::encode_ascending(&admitted.columns[..1], admitted.count);
        let begins_key = |&row: &usize| match row.checked_sub(1) {
            Some(before) => keys.spans[row].compare(&keys.bytes, keys.spans[before], &keys.bytes).is_ne(),
            None => self.current.as_ref().is_some_and(|current| current != keys.get(0)),
        };
        let key_ends = (0..=last).filter(begins_key).map(|row| row as u32).collect();
        self.current = Some(keys.get(last).to_vec());
        self.pull(&admitted, key_ends, next)
    }

    fn pull(&self, pairs: &Admitted, key_ends: Vec<u32>, next: Next) -> Result<()> {
        let each = |rows: Column, _| next(&Frame::after(&Columns { rows: rows.rows(), columns: &columns_of(rows) }, 0));
        self.udf.rows(pairs, key_ends, each).map(drop)
    }

    pub fn flush(&mut self, next: Next) -> Result<()> {
        if let Some(mut lot) = self.lot.take() {
            let fed = lot.drain().try_for_each(|(pairs, rows)| self.feed(&pairs, rows, next));
            self.lot = Some(lot);
            fed?;
        }
        if self.current.take().is_none() {
            return Ok(());
        }
        let columns =
            self.udf.call.parameters.iter().map(|parameter| Rc::new(Column::nulls(&parameter.ty, 0))).collect();
        self.pull(&Admitted { columns, count: 0, rows: None }, vec![0], next)
    }
}
