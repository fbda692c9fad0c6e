//! Rows that a `lateral view` or a join makes of one, each beside the row that it came from.

use super::BATCH_ROWS;
use crate::{
    Result,
    column::{Column, List, Values, gather, take_rows},
    frame::{Batch, Columns, Frame},
};
use std::{ops::Range, rc::Rc};
use weir_spec::Type;

/// The rest of the pipeline. It says whether it wants more rows.
pub type Next<'a> = &'a mut dyn FnMut(&Frame) -> Result<bool>;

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
        let (mut distinct, mut count, mut last) = (vec![0; parents.len() + 1], 0, u32::MAX);
        let mut place = |&parent: &u32| {
            count += u32::from(std::mem::replace(&mut last, parent) != parent);
            distinct[count as usize - 1] = parent;
            count - 1
        };
        let places: Vec<u32> = parents.iter().map(&mut place).collect();
        distinct.truncate(count as usize);
        let values = self.input.select(&distinct).column(column)?;
        Ok(if distinct.len() == places.len() { values } else { Rc::new(values.take(&places)) })
    }
}

/// Sends on the generated columns, each row with that of `input` which its parent names.
pub fn send_expanded(input: &Frame, parents: &[u32], columns: &[Rc<Column>], next: Next) -> Result<bool> {
    let generated = Columns { columns, rows: parents.len() };
    next(&Frame::after(&Expanded { input, parents, generated }, input.source_width()))
}

/// Adds a NULL row for each parent in `rows` that has none.
pub fn with_childless(generated: Column, parents: &[u32], rows: Range<u32>, ty: &Type) -> (Column, Vec<u32>) {
    let (mut all, mut places, mut unsent) = (Vec::new(), Vec::new(), rows.start);
    for &parent in parents {
        all.extend(unsent..parent);
        places.push(all.len() as u32);
        all.push(parent);
        unsent = parent + 1;
    }
    all.extend(unsent..rows.end);
    (generated.spread(&places, all.len(), ty), all)
}

/// `explode` and `posexplode`.
pub struct Explode {
    pub numbered: bool,
    /// A row without items is kept, with NULLs.
    pub outer: bool,
    /// A struct of the columns that it gives.
    pub ty: Type,
}

impl Explode {
    pub fn push(&self, input: &Frame, lists: &Column, next: Next) -> Result<()> {
        const MOST_ROWS: usize = 8 * BATCH_ROWS;
        let present = lists
            .nulls
            .as_ref()
            .map(|nulls| crate::column::positions(&nulls.iter().map(|null| !null).collect::<Vec<_>>()));
        let taken = present.as_ref().map(|rows| lists.list().take(rows));
        let list: &List = taken.as_ref().unwrap_or(lists.list());
        let mut parents = list.parents();
        let place = |(item, &parent): (i64, &u32)| item - i64::from(list.offsets[parent as usize]);
        let mut columns =
            Vec::from_iter(self.numbered.then(|| Rc::new(Column::of((0..).zip(&parents).map(place).collect(), None))));
        match &list.items.values {
            Values::Struct { fields, .. } if self.ty.children().count() == columns.len() + 2 => {
                columns.extend_from_slice(fields)
            }
            _ => columns.push(list.items.clone()),
        }
        parents = present.iter().fold(parents, |parents, present| gather(present, &parents));
        if self.outer {
            let (rows, all) = with_childless(
                Column::of_fields(parents.len(), columns, None),
                &parents,
                0..input.rows() as u32,
                &self.ty,
            );
            (columns, parents) = (rows.fields().to_vec(), all);
        }
        if parents.len() <= MOST_ROWS {
            return send_expanded(input, &parents, &columns, next).map(drop);
        }
        for (first, parents) in (0..).step_by(MOST_ROWS).zip(parents.chunks(MOST_ROWS)) {
            let rows: Vec<u32> = (first..first + parents.len() as u32).collect();
            let columns = take_rows(&columns, &rows);
            if !send_expanded(input, parents, &columns, next)? {
                break;
            }
        }
        Ok(())
    }
}
