//! The types and spellings that an input's first rows show, or a survey of all of them.

use crate::{Error, Result};
use weir_ql::plan::{Schema, SchemaColumn};
use weir_spec::{Census, Contents, Conventions, Declared, Look, ReadOptions, Type};

#[derive(Clone, Default)]
pub struct Sample {
    /// One for each of the first columns: those that the files themselves hold, unless a format gives their types.
    pub census: Vec<Census>,
    pub options: ReadOptions,
    pub delimiter: String,
}

impl Sample {
    /// Gives these columns the types, or for declared ones the spellings, that the census shows.
    pub fn apply(&self, schema: &mut Schema, columns: impl IntoIterator<Item = usize>) {
        let conventions = Conventions::new(&self.options, &self.delimiter, &self.census);
        for at in columns {
            let (census, column) = (&self.census[at], &mut schema.columns[at]);
            if schema.inferred {
                column.adopt(census.infer(&conventions));
            } else {
                column.adopt(census.spelling_of(&column.declared.ty, &conventions));
            }
        }
    }

    /// Those of the columns that a survey could change.
    pub fn unsettled(
        &self,
        schema: &Schema,
        declared: &[Declared],
        columns: impl Iterator<Item = usize>,
    ) -> Vec<usize> {
        let is_unsettled = |&column: &usize| match (&schema.columns[column].declared.ty, declared.get(column)) {
            (ty, Some(declared)) => declared.format.is_none() && (ty.is_number() || ty.is_time()),
            (ty, None) => *ty != Type::String,
        };
        columns.filter(|&column| column < self.census.len()).filter(is_unsettled).collect()
    }

    /// Whether a column has shown no value yet and, if so, whether it has shown words that may or may not be NULL.
    pub fn is_blank(&self, column: usize) -> Option<bool> {
        self.census.get(column).filter(|census| census.is_blank()).map(|census| census.of(&[Look::Marker]) > 0)
    }

    /// The schema, once these columns have been counted in full.
    pub fn widened(&self, schema: &Schema, columns: &[usize], found: Vec<Census>) -> Schema {
        let (mut schema, mut full) = (Schema { is_sample: false, ..schema.clone() }, self.clone());
        columns.iter().zip(found).for_each(|(&column, census)| full.census[column] = census);
        full.apply(&mut schema, columns.iter().copied());
        schema
    }

    /// The same for JSON, whose whole records have been counted.
    pub fn with_all_keys(&self, schema: &Schema, records: Census) -> Result<Schema> {
        let (mut schema, mut full) = (Schema { is_sample: false, ..schema.clone() }, self.clone());
        let Contents { members, other_members: None, .. } = *records.contents.unwrap_or_default() else {
            return Err(Error::in_data("", Contents::too_many_keys()));
        };
        let places: std::collections::HashMap<_, _> =
            schema.columns.iter().map(|column| column.declared.name.clone()).zip(0..).collect();
        for (name, census) in members {
            match places.get(&name) {
                // Merged, since the survey may have left out files of the sample.
                Some(&at) if at < self.census.len() => full.census[at].merge(&census),
                None if schema.inferred => {
                    let at = full.census.len();
                    schema.columns.insert(at, SchemaColumn::new(Declared::plain(at, &name, Type::Null)));
                    full.census.push(census);
                }
                _ => {}
            }
        }
        let open: Vec<_> = (0..full.census.len())
            .filter(|&at| schema.inferred || schema.columns[at].declared.format.is_none())
            .collect();
        full.apply(&mut schema, open);
        Ok(schema)
    }
}
