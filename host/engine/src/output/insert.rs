//! A result in a table.

use super::Share;
use crate::{Error, Result, input::OpenInput, table::Layout};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use weir_catalog::{Definition, Insert, Mode, Partitioning, Table};
use weir_ql::script::{self, Params, PartitionKey, Place};
use weir_spec::{Encoding, Framing, excerpt, from_wire};

pub struct TableOutput {
    pub(super) insert: Insert,
    folders: Folders,
}

/// Tells which of a table's folders rows go to.
#[derive(Clone, Serialize, Deserialize)]
pub struct Folders {
    definition: Definition,
    keys: Vec<String>,
    /// The partition that the statement names, which every row must belong to.
    only: Option<String>,
    /// The folder for each key that has come.
    known: HashMap<Vec<u8>, String>,
}

impl TableOutput {
    /// Tells an insert's output how the table is encoded and divided. Gives the partition that it names.
    pub fn prepare(output: &mut script::Output, definition: &Definition, params: &Params) -> Result<Option<String>> {
        let (Place::Table { insert, keys }, layout) = (&mut output.place, Layout::of(definition)?) else {
            unreachable!("the caller has looked")
        };
        let refuse = |message: String, hint: &str| Err(insert.table.span.error(message).hint(hint).into());
        let named = insert
            .partition
            .as_ref()
            .map(|name| layout.partition(definition, name, params, insert.table.span))
            .transpose()?;
        match &named {
            _ if layout.framing == Framing::Single => {
                return refuse(
                    "each file of this table is one record, so it takes no inserts".into(),
                    "copy files into its folder",
                );
            }
            None if insert.overwrites && definition.partitioning != Partitioning::None => {
                return refuse(
                    format!("this would replace every partition of `{}`", definition.name),
                    "name the one to replace: partition (…)",
                );
            }
            Some((folder, _)) if definition.partition_at(folder).is_none() => {
                return refuse(
                    format!("the table `{}` has no partition `{folder}`", definition.name),
                    "`show partitions` lists them",
                );
            }
            _ => {}
        }
        let (folder, values) = named.unzip();
        let key = |(at, (name, ty)): (usize, _)| PartitionKey {
            name,
            ty,
            fixed: values.as_ref().and_then(|values| values.get(at).cloned()),
        };
        *keys = layout.keys.into_iter().enumerate().map(key).collect();
        output.encoding =
            Encoding::Protobuf { messages: layout.messages, framing: layout.framing, zone: Default::default() };
        Ok(folder)
    }

    pub fn begin(
        output: &script::Output,
        table: &Table,
        only: Option<String>,
        inputs: &[Option<std::sync::Arc<OpenInput>>],
    ) -> Result<TableOutput> {
        let Place::Table { insert: statement, keys } = &output.place else { unreachable!("the caller has looked") };
        let mode = if statement.overwrites {
            only.clone().map_or(Mode::Overwrite, Mode::OverwritePartition)
        } else {
            Mode::Append
        };
        let mut insert = table.insert(mode)?;
        if let Some(files) =
            inputs.iter().flatten().find_map(|input| input.snapshot_of(table).transpose()).transpose()?
        {
            insert.has_read(files);
        }
        let (definition, keys) = (table.definition().clone(), keys.iter().map(|key| key.name.clone()).collect());
        Ok(TableOutput { insert, folders: Folders { definition, keys, only, known: HashMap::new() } })
    }

    pub(super) fn write(&mut self, key: &[u8], records: &[u8]) -> Result<()> {
        Ok(self.insert.write(self.folders.of(key)?, records)?)
    }

    pub(super) fn share(&mut self) -> Share {
        Share::Table(self.insert.share(), Box::new(self.folders.clone()))
    }

    pub(super) fn seal(&mut self) -> Result<()> {
        Ok(self.insert.seal()?)
    }

    pub(super) fn commit(self) -> Result<String> {
        self.insert.commit()?;
        Ok(format!("the table `{}`", self.folders.definition.name))
    }
}

impl Folders {
    pub(super) fn of(&mut self, key: &[u8]) -> Result<&str> {
        if !self.known.contains_key(key) {
            let folder = self.folder_for(&from_wire::<Vec<_>>(key).map_err(|fault| Error::in_data("", fault))?)?;
            self.known.insert(key.into(), folder);
        }
        Ok(&self.known[key])
    }

    fn folder_for(&self, values: &[Option<String>]) -> Result<String> {
        let pair = |(key, value): (&String, &Option<String>)| {
            format!("{key} = {}", excerpt(value.as_deref().unwrap_or("NULL").as_bytes()))
        };
        let row = || self.keys.iter().zip(values).map(pair).collect::<Vec<_>>().join(" and ");
        match (self.definition.folder_for(values), &self.only) {
            (folder, Some(only)) if folder.as_ref() != Some(only) => {
                Err(Error::failed(format!("a row with {} does not belong in the partition `{only}`", row()))
                    .hint("leave such rows out with `where`"))
            }
            (Some(folder), _) => Ok(folder),
            (None, _) => {
                Err(Error::failed(format!("a row with {} fits no partition of `{}`", row(), self.definition.name))
                    .hint(format!(
                        "add one for it, or for all such rows: alter table {} add partition default",
                        self.definition.name
                    )))
            }
        }
    }
}
