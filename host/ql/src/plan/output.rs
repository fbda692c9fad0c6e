//! Shapes a result's columns for the format that it is written in.

use super::{
    Planner,
    bind::{as_shown, convert, in_zone},
    relation::Relation,
    schema::as_text,
};
use crate::{
    Diagnostic, Result,
    script::{Output, PartitionKey, Place, check_names_differ},
};
use weir_spec::{Encoding, Expr, Kind, Messages, Op, Sink, Type, Value, Zone, fold_case};

type Columns = Vec<(String, Expr)>;

impl Planner<'_> {
    /// What a pipeline over these rows hands to its sink, and that sink.
    pub(super) fn sink(
        &self,
        output: &Output,
        rows: &Relation,
        mut columns: Columns,
        zone: &Zone,
    ) -> Result<(Vec<Expr>, Sink)> {
        let Encoding::Protobuf { messages, framing, .. } = &output.encoding else {
            let encoding = output.encoding.clone();
            let is_parquet = output.file().is_some_and(|file| file.extension == "parquet");
            for (_, value) in &mut columns {
                *value = if is_parquet { value.clone() } else { as_shown(value.clone(), zone) };
                if encoding == Encoding::Blocks {
                    *value = convert(value.clone(), &value.ty.with_addresses_as_text());
                }
            }
            let values = if encoding.is_of_records() {
                vec![record(columns)?]
            } else {
                columns.into_iter().map(|(_, value)| value).collect()
            };
            return Ok((values, Sink::Write(encoding)));
        };
        let keys = if let Place::Table { keys, .. } = &output.place { &keys[..] } else { &[] };
        name_by_position(&mut columns, messages, keys)?;
        let offered = self.scan_of(rows).filter(|scan| scan.schema.inferred).map_or(&[][..], |scan| &scan.offered);
        for (name, value) in &mut columns {
            if messages.0[0].field(name).is_some_and(|field| matches!(field.kind, Kind::String | Kind::Bytes)) {
                *value = as_text(value, offered).unwrap_or(value.clone());
            }
        }
        let mut values =
            keys.iter().map(|key| key_value(key, &mut columns, messages, zone)).collect::<Result<Vec<_>>>()?;
        let record = record(columns)?;
        weir_kernels::protobuf::check_fit(messages, &record.ty)?;
        values.push(record);
        let encoding = Encoding::Protobuf { messages: messages.clone(), framing: *framing, zone: zone.clone() };
        Ok((
            values,
            if let Place::Table { .. } = output.place {
                Sink::Insert { keys: keys.len(), encoding }
            } else {
                Sink::Write(encoding)
            },
        ))
    }
}

fn record(columns: Columns) -> Result<Expr> {
    check_names_differ(&columns)?;
    let ty = Type::Struct(columns.iter().map(|(name, value)| (name.clone(), value.ty.clone())).collect());
    Ok(Expr::new(Op::Pack, columns.into_iter().map(|(_, value)| value).collect(), ty))
}

/// Where no column has the name of a field, they are the fields in order.
fn name_by_position(columns: &mut Columns, messages: &Messages, keys: &[PartitionKey]) -> Result<()> {
    let message = &messages.0[0];
    let others = keys.iter().map(|key| &key.name).filter(|name| message.field(name).is_none());
    let mut names: Vec<_> = message.fields.iter().map(|field| &field.name).chain(others).collect();
    let is_field = |name: &str| names.iter().any(|known| fold_case(known) == fold_case(name));
    let all = names.iter().map(|name| &name[..]).collect::<Vec<_>>().join(", ");
    match (columns.iter().find(|(name, _)| is_field(name)), columns.iter().find(|(name, _)| !is_field(name))) {
        (_, None) => return Ok(()),
        (Some((known, _)), Some((other, _))) => {
            let error = Diagnostic::new(format!("`{known}` is a field of `{}`, but `{other}` is not", message.name));
            return Err(error.hint(format!("name each column with `as`; the fields are: {all}")));
        }
        (None, _) => {}
    }
    if names.len() != columns.len() {
        names.retain(|name| !keys.iter().any(|key| key.fixed.is_some() && key.name == **name));
    }
    if names.len() != columns.len() {
        let error = format!(
            "no column has the name of a field, and there are {} of them for {} fields",
            columns.len(),
            names.len()
        );
        return Err(Diagnostic::new(error).hint(format!("name each column with `as`; the fields are: {all}")));
    }
    columns.iter_mut().zip(names).for_each(|((name, _), field)| name.clone_from(field));
    Ok(())
}

/// The value of a partition's column, which stays among the columns only if the message has it.
fn key_value(key: &PartitionKey, columns: &mut Columns, messages: &Messages, zone: &Zone) -> Result<Expr> {
    let at = match (columns.iter().position(|(name, _)| fold_case(name) == fold_case(&key.name)), &key.fixed) {
        (Some(at), _) => at,
        (None, Some(fixed)) => {
            let text = Expr::literal(fixed.clone().map_or(Value::Null, Value::Text), Type::String);
            columns.push((key.name.clone(), convert(text, &key.ty)));
            columns.len() - 1
        }
        (None, None) => {
            return Err(Diagnostic::new(format!(
                "the table is partitioned by `{}`, which the query does not give",
                key.name
            )));
        }
    };
    let value = if messages.0[0].field(&key.name).is_some() { columns[at].1.clone() } else { columns.remove(at).1 };
    if !weir_kernels::functions::can_cast(&value.ty, &key.ty) {
        return Err(Diagnostic::new(format!("`{}` must be {}, but it is {}", key.name, key.ty.a(), value.ty.a())));
    }
    Ok(if value.ty == key.ty { value } else { in_zone(convert(value, &key.ty), zone) })
}
