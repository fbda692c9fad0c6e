//! Joins columns end to end.

use super::{Column, List, Scalar, TextsBuilder, Values};
use std::rc::Rc;

#[derive(Default)]
pub struct ColumnBuilder {
    /// The values, if they are plain. Otherwise none, to show how they are stored.
    values: Option<Values>,
    texts: TextsBuilder,
    list_lens: Vec<usize>,
    children: Vec<ColumnBuilder>,
    /// Reaches only as far as the last batch that had a NULL.
    nulls: Vec<bool>,
    rows: usize,
}

impl ColumnBuilder {
    pub fn append(&mut self, column: &Column) {
        let from = &column.values;
        match self.values.get_or_insert_with(|| column.take(&[]).values) {
            Values::Bool(held) => held.extend_from_slice(Scalar::unwrap(from)),
            Values::Int(held) => held.extend_from_slice(Scalar::unwrap(from)),
            Values::Wide(held) => held.extend_from_slice(Scalar::unwrap(from)),
            Values::Float(held) => held.extend_from_slice(Scalar::unwrap(from)),
            Values::Text(_) | Values::Bytes(_) => self.texts.extend(column.texts()),
            Values::List(_) | Values::Struct { .. } => {
                let children = if let Values::List(list) = from {
                    self.list_lens.extend((0..column.rows()).map(|row| list.range(row).len()));
                    std::slice::from_ref(&list.items)
                } else {
                    column.fields()
                };
                self.children.resize_with(children.len(), ColumnBuilder::default);
                self.children.iter_mut().zip(children).for_each(|(held, child)| held.append(child));
            }
        }
        if let Some(nulls) = &column.nulls {
            self.nulls.resize(self.rows, false);
            self.nulls.extend_from_slice(nulls);
        }
        self.rows += column.rows();
    }

    /// About how much memory is held.
    pub fn bytes(&self) -> usize {
        self.rows * size_of::<u64>()
            + self.texts.buffer.len()
            + self.children.iter().map(ColumnBuilder::bytes).sum::<usize>()
    }

    pub fn finish(mut self) -> Column {
        let nulls = (!self.nulls.is_empty()).then(|| {
            self.nulls.resize(self.rows, false);
            self.nulls
        });
        let mut children: Vec<_> = self.children.into_iter().map(|child| Rc::new(child.finish())).collect();
        let values = match self.values.expect("a builder is given at least one column") {
            Values::Text(_) => Values::Text(self.texts.finish()),
            Values::Bytes(_) => Values::Bytes(self.texts.finish()),
            Values::List(_) => {
                Values::List(List { offsets: List::offsets_of(self.list_lens.into_iter()), items: children.remove(0) })
            }
            Values::Struct { .. } => Values::Struct { rows: self.rows, fields: children },
            plain => plain,
        };
        Column::new(values, nulls)
    }
}

/// The same for several columns of the same rows.
#[derive(Default)]
pub struct ColumnsBuilder(Vec<ColumnBuilder>);

impl ColumnsBuilder {
    pub fn append(&mut self, columns: &[Rc<Column>]) {
        self.0.resize_with(columns.len(), ColumnBuilder::default);
        self.0.iter_mut().zip(columns).for_each(|(held, column)| held.append(column));
    }

    pub fn rows(&self) -> usize {
        self.0.first().map_or(0, |column| column.rows)
    }

    pub fn bytes(&self) -> usize {
        self.0.iter().map(ColumnBuilder::bytes).sum()
    }

    pub fn finish(self) -> Vec<Rc<Column>> {
        self.0.into_iter().map(|column| Rc::new(column.finish())).collect()
    }
}
