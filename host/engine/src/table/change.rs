//! What `create`, `alter` and `drop` do to a table.

use super::{Layout, Tables, layout::canonical};
use crate::Result;
use weir_catalog::{DEFAULT_PARTITION, Definition, ListPartition, Partitioning, Table};
use weir_proto::Schema;
use weir_ql::{
    Diagnostic, Located, counted,
    script::{Context, Params, ProtoOptions},
    settings::Settings,
    suggest,
    table::{self as syntax, Create, TableCommand},
};
use weir_spec::{Framing, Label, Messages, Type};
use weir_storage::Location;

pub enum Change {
    Nothing,
    Create(Definition),
    Alter(Table, Definition),
    AddPartition(Table, String),
    DropPartition { table: Table, folder: String, purge: bool, if_present: bool, after: Definition },
    Drop { table: Table, purge: bool },
}

impl Tables<'_> {
    pub fn change(&self, command: &TableCommand, context: &Context, settings: &Settings) -> Result<Change> {
        let Some(name) = command.table() else { return Ok(Change::Nothing) };
        let (exists, params) = (self.find(&name.value, settings)?.is_some(), &context.params);
        let table = match command {
            TableCommand::Create(create) if exists && create.if_absent => return Ok(Change::Nothing),
            TableCommand::Create(_) if exists => {
                let error = name.span.error(format!("there is already a table `{}`", name.value));
                return Err(error.hint("to keep it, write `create table if not exists`").into());
            }
            TableCommand::Create(create) => return self.definition(create, context).map(Change::Create),
            TableCommand::Drop { if_present: true, .. } if !exists => return Ok(Change::Nothing),
            _ => self.get(name, settings)?,
        };
        let (mut definition, layout) = (table.definition().clone(), Layout::of(table.definition())?);
        Ok(match command {
            &TableCommand::Drop { purge, .. } => Change::Drop { table, purge },
            TableCommand::SetProto { file, options, .. } => {
                let given = ProtoOptions { file: Some(params.path(file)?), ..ProtoOptions::of(options, params)? };
                let same_name = definition.message.rsplit('.').next().unwrap_or_default().to_owned();
                let schema = self.schema(&given, &same_name, context)?;
                weir_proto::check_reads_alike(&layout.messages, &schema.messages())
                    .map_err(|fault| Diagnostic::from(fault).at(file.span))?;
                let moves = |(key, _): &&(String, Type)| {
                    [&layout.messages, &schema.messages()]
                        .map(|all| all.0[0].field(key).map(|field| field.number))
                        .windows(2)
                        .any(|pair| pair[0] != pair[1])
                };
                if let Some((key, _)) = layout.keys.iter().find(moves) {
                    return Err(file
                        .span
                        .error(format!("the table is partitioned by `{key}`, so that field cannot come or go"))
                        .into());
                }
                (definition.schema, definition.message) = (schema.descriptors(), schema.name().into());
                definition.framing = given.framing.map_or(definition.framing, |framing| framing.to_string());
                Change::Alter(table, definition)
            }
            TableCommand::AddPartition { partition, if_absent, .. } => {
                if *if_absent && definition.partition_at(&partition.name.value).is_some() {
                    return Ok(Change::Nothing);
                }
                add_partition(&mut definition, partition, &layout, params)?;
                Change::Alter(table, definition)
            }
            TableCommand::RestorePartition { partition, .. } => {
                Change::AddPartition(table, layout.partition(&definition, partition, params, name.span)?.0)
            }
            &TableCommand::DropPartition { ref partition, if_present, purge, .. } => {
                let (folder, _) = layout.partition(&definition, partition, params, name.span)?;
                if definition.partition_at(&folder).is_none() && !if_present && !purge {
                    return Err(name
                        .span
                        .error(format!("the table `{}` has no partition `{folder}`", name.value))
                        .into());
                }
                if let Partitioning::List { partitions, has_default, .. } = &mut definition.partitioning {
                    partitions.retain(|partition| partition.name != folder);
                    *has_default &= folder != DEFAULT_PARTITION;
                }
                Change::DropPartition { table, folder, purge, if_present, after: definition }
            }
            TableCommand::Create(_) | TableCommand::ShowTables | TableCommand::ShowPartitions(_) => Change::Nothing,
        })
    }

    /// Without a name of its own, the message is the one called `usual`, or else a file's only one.
    fn schema(&self, given: &ProtoOptions, usual: &str, context: &Context) -> Result<Schema> {
        let (loader, paths, name) = (self.loader, context.paths(), given.message.as_ref().map(|name| &name.value[..]));
        let found = match &given.file {
            None => loader.message_named(name.unwrap_or(usual), paths),
            Some(file) => loader
                .message_in(&file.value, name.or(Some(usual)), paths)
                .or_else(|_| loader.message_in(&file.value, name, paths)),
        };
        found.map_err(|fault| given.file.iter().fold(Diagnostic::from(fault), |error, file| error.at(file.span)).into())
    }

    fn definition(&self, create: &Create, context: &Context) -> Result<Definition> {
        let (params, name) = (&context.params, &create.table);
        let given = ProtoOptions::of(&create.options, params)?;
        let schema = self.schema(&given, &name.value, context).map_err(|error| error.at(name.span))?;
        let location = create.location.as_ref().map(|path| params.path(path)).transpose()?;
        let messages = schema.messages();
        let mut definition = Definition {
            name: name.value.clone(),
            location: location.map(|path| Location::resolve(self.loader.folder, &path.value).to_string()),
            message: schema.name().into(),
            schema: schema.descriptors(),
            framing: given.framing.unwrap_or(Framing::Le32).to_string(),
            partitioning: Partitioning::None,
        };
        match &create.partitioning {
            None => {}
            Some(syntax::Partitioning::ByValue(columns)) => {
                let column = |(name, ty): &(_, Option<Type>)| {
                    key(name, ty.as_ref(), &messages).map(|(name, ty)| (name, ty.to_string()))
                };
                definition.partitioning =
                    Partitioning::ByValue { columns: columns.iter().map(column).collect::<Result<_>>()? };
            }
            Some(syntax::Partitioning::List(column, partitions)) => {
                let (column, _) = key(column, None, &messages)?;
                definition.partitioning = Partitioning::List { column, partitions: Vec::new(), has_default: false };
                let layout = Layout::of(&definition)?;
                partitions
                    .iter()
                    .try_for_each(|partition| add_partition(&mut definition, partition, &layout, params))?;
            }
        }
        Ok(definition)
    }
}

/// A partition column: a field of the message, or else one of the given type.
fn key(name: &Located<String>, ty: Option<&Type>, messages: &Messages) -> Result<(String, Type)> {
    let message = &messages.0[0];
    let (key, own) = match (message.field(&name.value), ty) {
        (Some(field), _) if matches!(field.label, Label::Repeated { .. } | Label::Map) => {
            (field.name.clone(), Type::Json)
        }
        (Some(field), _) => (field.name.clone(), field.kind.ty()),
        (None, Some(ty)) => (name.value.clone(), ty.clone()),
        (None, None) => {
            let fields =
                suggest(&name.value, "fields", message.fields.iter().map(|field| &field.name[..])).unwrap_or_default();
            let error = name.span.error(format!("`{}` has no field `{}`", message.name, name.value));
            return Err(error
                .hint(format!(
                    "{fields}\nin `partition by (…)`, a column of the folders alone takes a type: {} date",
                    name.value
                ))
                .into());
        }
    };
    match ty {
        _ if own.is_nested() || matches!(own, Type::Json | Type::Binary | Type::Double) => Err(name
            .span
            .error(format!("`{key}` cannot be a partition column"))
            .hint("use text, a whole number, a bool or a time")
            .into()),
        Some(ty) if *ty != own => {
            Err(name.span.error(format!("the field `{key}` is {}, not {}", own.a(), ty.a())).into())
        }
        _ => Ok((key, own)),
    }
}

fn add_partition(
    definition: &mut Definition,
    added: &syntax::ListPartition,
    layout: &Layout,
    params: &Params,
) -> Result<()> {
    let Partitioning::List { partitions, has_default, .. } = &mut definition.partitioning else {
        return Err(added.name.span.error(format!("the table `{}` has no list of partitions", definition.name)).into());
    };
    let values =
        added.values.iter().map(|value| canonical(value, &layout.keys[0].1, params)).collect::<Result<Vec<_>>>()?;
    if !values.is_empty() {
        partitions.push(ListPartition { name: added.name.value.clone(), values });
    } else if std::mem::replace(has_default, true) {
        return Err(added.name.span.error("there is already a default partition").into());
    }
    Ok(())
}

impl Change {
    /// Gives what the user should know of it.
    pub fn make(self, tables: &Tables, settings: &Settings, if_absent: bool) -> Result<Option<String>> {
        let stay = |files: usize, place: Location| {
            (files > 0)
                .then(|| format!("left {} in {place}; `purge` would delete the data too", counted(files, "file")))
        };
        match self {
            Change::Nothing => {}
            Change::Create(definition) => match tables.catalog(settings).create(definition) {
                // Another run may have been quicker.
                Err(weir_catalog::Error::Exists(_)) if if_absent => {}
                created => drop(created?),
            },
            Change::Alter(mut table, definition) => table.alter(definition)?,
            Change::AddPartition(table, folder) => table.add_partition(&folder)?,
            Change::DropPartition { mut table, folder, purge, if_present, .. } => {
                match table.drop_partition(&folder, purge) {
                    Err(weir_catalog::Error::Wrong(_)) if if_present => {}
                    dropped => dropped?,
                }
            }
            Change::Drop { table, purge } => {
                // A table that has lost a file can still be dropped.
                let note =
                    table.files().ok().filter(|_| !purge).and_then(|files| stay(files.len(), table.location().clone()));
                table.drop(purge)?;
                return Ok(note);
            }
        }
        Ok(None)
    }
}
