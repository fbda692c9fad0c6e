//! Joins columns end to end.

use super::{Column, Scalar, TextsBuilder, Values, each_storage};

#[derive(Default)]
pub struct ColumnBuilder {
    plain: Option<Values>,
    texts: TextsBuilder,
    /// Reaches only as far as the last batch that had a NULL.
    nulls: Vec<bool>,
    rows: usize,
}

impl ColumnBuilder {
    pub fn append(&mut self, column: &Column) {
        match (&mut self.plain, &column.values) {
            (_, Values::Text(texts)) => self.texts.extend(texts),
            (None, values) => self.plain = Some(values.clone()),
            (Some(plain), values) => {
                each_storage!(plain, held => held.extend_from_slice(Scalar::unwrap(values)), _ => unreachable!())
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
        self.rows * size_of::<u64>() + self.texts.buffer.len()
    }

    pub fn finish(mut self) -> Column {
        let nulls = (!self.nulls.is_empty()).then(|| {
            self.nulls.resize(self.rows, false);
            self.nulls
        });
        Column::new(self.plain.unwrap_or_else(|| Values::Text(self.texts.finish())), nulls)
    }
}
