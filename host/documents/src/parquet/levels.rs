//! Takes nested columns apart into leaves, with the definition and repetition levels that put them together again.

use super::schema::Shape;
use crate::{Error, Result};
use weir_kernels::column::{Column, List, Values};
use weir_spec::Type;

/// The entries of a leaf column, as far as they are known on the way down to it.
#[derive(Clone)]
pub struct Levels {
    /// For each entry, how many of the steps so far found something: a value that is not NULL, or a list's item.
    pub definitions: Vec<u16>,
    /// For each entry, which of the enclosing lists it continues. Empty outside lists.
    pub repetitions: Vec<u16>,
    /// The row of the column at hand, for each entry that passed every step.
    pub rows: Vec<u32>,
    steps: u16,
    lists: u16,
}

type Visit<'a> = dyn FnMut(&Column, &Type, &Levels) -> Result<()> + 'a;

impl Levels {
    pub fn of_rows(rows: usize) -> Levels {
        Levels {
            definitions: vec![0; rows],
            repetitions: Vec::new(),
            rows: (0..rows as u32).collect(),
            steps: 0,
            lists: 0,
        }
    }

    /// Visits the leaves of a column that may hold NULLs, in the schema's order.
    pub fn descend(&self, column: &Column, shape: &Shape, visit: &mut Visit) -> Result<()> {
        self.past_nulls(column).enter(column, shape, visit)
    }

    fn enter(&self, column: &Column, shape: &Shape, visit: &mut Visit) -> Result<()> {
        match (shape, &column.values) {
            (Shape::Leaf(ty), _) => visit(column, ty, self),
            (Shape::Struct(shapes), _) => {
                column.fields().iter().zip(shapes).try_for_each(|(field, shape)| self.descend(field, shape, visit))
            }
            (Shape::Array(item), Values::List(list)) => self.of_items(list).descend(&list.items, item, visit),
            (Shape::Map(entry), Values::List(list)) => {
                let (entries, keys, values) = (self.of_items(list), &list.items.fields()[0], &list.items.fields()[1]);
                if entries.rows.iter().any(|&row| keys.is_null(row as usize)) {
                    return Err(Error::unfit("a map has a NULL key, which Parquet cannot hold"));
                }
                entries.enter(keys, &entry[0], visit)?;
                entries.descend(values, &entry[1], visit)
            }
            _ => unreachable!("the planner has checked the types"),
        }
    }

    fn past_nulls(&self, column: &Column) -> Levels {
        let mut next = Levels { steps: self.steps + 1, ..self.clone() };
        let Some(nulls) = &column.nulls else {
            next.definitions.iter_mut().for_each(|level| *level += u16::from(*level == self.steps));
            return next;
        };
        let passed = next.definitions.iter_mut().filter(|level| **level == self.steps);
        passed.zip(&self.rows).for_each(|(level, &row)| *level += u16::from(!nulls[row as usize]));
        next.rows.retain(|&row| !nulls[row as usize]);
        next
    }

    fn of_items(&self, list: &List) -> Levels {
        let (steps, lists) = (self.steps + 1, self.lists + 1);
        let (mut definitions, mut repetitions) = (Vec::new(), Vec::new());
        let mut lens = self.rows.iter().map(|&row| list.range(row as usize).len());
        for (entry, &level) in self.definitions.iter().enumerate() {
            let items = if level == self.steps { lens.next().expect("each such entry has a row") } else { 0 };
            definitions.push(if items == 0 { level } else { steps });
            repetitions.push(if self.lists == 0 { 0 } else { self.repetitions[entry] });
            for _ in 1..items {
                definitions.push(steps);
                repetitions.push(lists);
            }
        }
        Levels { definitions, repetitions, rows: list.items_of(&self.rows), steps, lists }
    }
}
