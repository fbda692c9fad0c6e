//! A table's definition in the engine's terms: its columns, its encoding, and its partitions' values.

use crate::{Error, Result};
use weir_catalog::{Definition, Partitioning};
use weir_kernels::{
    column::Texts,
    values::{
        parse::{Mode, Parser},
        render::render,
    },
};
use weir_ql::{
    Span,
    plan::{Schema, SchemaColumn},
    script::Params,
    table::{PartitionName, PartitionValue},
};
use weir_spec::{Declared, Framing, Messages, Type, fold_case};

pub struct Layout {
    pub messages: Messages,
    pub framing: Framing,
    /// The columns that tell a row's partition.
    pub keys: Vec<(String, Type)>,
}

pub fn message_columns(messages: &Messages) -> Vec<Declared> {
    let ty = messages.record_type();
    let column = |(index, (field, ty)): (usize, (&weir_spec::MessageField, &Type))| Declared {
        description: field.comment.clone(),
        ..Declared::plain(index, &field.name, ty.clone())
    };
    messages.0[0].fields.iter().zip(ty.children()).enumerate().map(column).collect()
}

impl Layout {
    pub fn of(definition: &Definition) -> Result<Layout> {
        let damaged = || Error::failed(format!("the definition of the table `{}` is damaged", definition.name));
        let messages =
            weir_proto::Schema::stored(&definition.schema, &definition.message).map_err(|_| damaged())?.messages();
        let own = |name: &str| messages.0[0].field(name).map(|field| (field.name.clone(), field.kind.ty()));
        let keys = match &definition.partitioning {
            Partitioning::None => Some(Vec::new()),
            Partitioning::List { column, .. } => own(column).map(|key| vec![key]),
            Partitioning::ByValue { columns } => columns
                .iter()
                .map(|(name, ty)| own(name).or_else(|| Some((name.clone(), weir_ql::parse_type(ty).ok()?.0))))
                .collect(),
        };
        let (keys, framing) = keys.zip(Framing::parse(&definition.framing)).ok_or_else(damaged)?;
        Ok(Layout { messages, framing, keys })
    }

    /// The message's fields, and then the partition columns that it lacks.
    pub fn schema(&self) -> Schema {
        let mut columns = message_columns(&self.messages);
        for (name, ty) in self.keys.iter().filter(|(name, _)| self.messages.0[0].field(name).is_none()) {
            columns.push(Declared::plain(columns.len(), name, ty.clone()));
        }
        let column = |declared: Declared| SchemaColumn {
            prunes: self.keys.iter().any(|(key, _)| *key == declared.name),
            ..SchemaColumn::new(declared)
        };
        Schema {
            columns: columns.into_iter().map(column).collect(),
            messages: self.messages.clone(),
            ..Schema::default()
        }
    }

    /// The folder of the partition that a statement names, and its values if those are what name it.
    pub fn partition(
        &self,
        definition: &Definition,
        name: &PartitionName,
        params: &Params,
        span: Span,
    ) -> Result<(String, Vec<Option<String>>)> {
        let names = self.keys.iter().map(|(name, _)| format!("{name} = …")).collect::<Vec<_>>().join(", ");
        let given = match (name, &definition.partitioning) {
            (_, Partitioning::None) => {
                return Err(span.error(format!("the table `{}` has no partitions", definition.name)).into());
            }
            (PartitionName::Named(name), Partitioning::List { .. }) => return Ok((name.value.clone(), Vec::new())),
            (PartitionName::ByValue(given), Partitioning::ByValue { .. }) => &given[..],
            (_, Partitioning::List { .. }) => {
                return Err(span.error("this table's partitions have names").hint("name one: partition (p1)").into());
            }
            _ => &[],
        };
        let value = |(key, ty): &(String, Type)| {
            let (_, value) = given
                .iter()
                .find(|(name, _)| fold_case(&name.value) == fold_case(key) && given.len() == self.keys.len())?;
            Some(canonical(value, ty, params))
        };
        let wrong = || {
            span.error("this does not name one of the table's partitions").hint(format!("write: partition ({names})"))
        };
        let values = self.keys.iter().map(value).collect::<Option<Result<Vec<_>>>>().ok_or_else(wrong)??;
        Ok((definition.folder_for(&values).ok_or_else(wrong)?, values))
    }
}

/// A partition's value as the kernels write it, so that it can be compared as text.
pub fn canonical(value: &PartitionValue, ty: &Type, params: &Params) -> Result<Option<String>> {
    let Some(word) = value.as_ref().map(|value| params.plain(value)).transpose()? else { return Ok(None) };
    match Parser::plain(ty, Mode::Declared).column(&Texts::repeat(word.value.as_bytes(), 1), None) {
        (column, _) if !column.is_null(0) => Ok(Some(render(&column, ty).str(0).into())),
        _ => Err(word.span.error(format!("the partition column is {}, which `{}` is not", ty.a(), word.value)).into()),
    }
}
