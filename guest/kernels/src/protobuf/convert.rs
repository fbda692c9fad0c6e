//! Makes values the type of the field that they are written to, where that changes none of them.

use crate::{
    Result,
    column::{Column, Texts, Values, positions},
    functions, json,
    values::{
        parse::{Mode, Parser},
        render::render,
    },
};
use std::rc::Rc;
use weir_spec::{Fault, Kind, Label, MessageField, Type, Zone, excerpt};

pub fn unfit(field: &MessageField, what: impl std::fmt::Display) -> Fault {
    Fault::new(format!("the field `{}` cannot hold {what}", field.name))
}

/// To the type of a number, a string or a time.
pub fn convert(field: &MessageField, column: &Rc<Column>, from: &Type, zone: &Zone) -> Result<Rc<Column>> {
    let to = field.kind.ty();
    let is_safe = match (from, &to) {
        (Type::Json, Type::Binary) => return Ok(Rc::new(from_json(field, column, &to)?)),
        (Type::Json, _) => {
            return convert(field, &Rc::new(from_json(field, column, &Type::String)?), &Type::String, zone);
        }
        (_, Type::String) => *from != Type::Binary,
        (Type::Null | Type::String, _) | (Type::Ip, Type::Binary) => true,
        _ => from.widens_to(&to) || (from.is_number() && to.is_number()),
    };
    if !is_safe {
        return Err(unfit(field, from.a()).hint(format!("it is {}; convert the value first", to.a())));
    }
    let (converted, mut changed) = if *from == Type::String && !matches!(to, Type::String | Type::Binary) {
        let mut texts = column.texts().clone();
        if let Kind::Enum(labels) = &field.kind {
            let number =
                |text: &[u8]| labels.iter().find(|(_, label)| label.as_bytes() == text).map(|(number, _)| number);
            let named = positions(&(0..column.rows()).map(|row| number(texts.get(row)).is_some()).collect::<Vec<_>>());
            texts = texts.rewritten(&named, |_, bytes, span, out| {
                number(span.of(bytes)).into_iter().for_each(|number| out.push(number.to_string().as_bytes()))
            });
        }
        let (parsed, misfits) =
            Parser { zone, ..Parser::plain(&to, Mode::Declared) }.column(&texts, column.nulls.clone());
        (Rc::new(parsed), misfits)
    } else {
        (functions::try_cast(column, from, &to, zone)?, Vec::new())
    };
    if from.is_number() && *from != to && to.is_number() && to != Type::Double {
        // A cast to an integer would drop a fraction.
        let back = functions::try_cast(&converted, &to, from, zone)?;
        let differs = |row: usize| match (&column.values, back.is_null(row)) {
            _ if column.is_null(row) => false,
            (Values::Float(values), false) => values[row] != back.as_slice::<f64>()[row],
            (Values::Wide(values), false) => values[row] != back.as_slice::<i128>()[row],
            (_, is_lost) => is_lost,
        };
        changed.extend((0..column.rows()).find(|&row| differs(row)).map(|row| row as u32));
    }
    match changed.first() {
        Some(&row) => Err(unfit(field, format_args!("\"{}\"", excerpt(render(&column.take(&[row]), from).get(0))))
            .hint(format!("it is {}", to.a()))),
        None => Ok(converted),
    }
}

fn from_json(field: &MessageField, column: &Column, ty: &Type) -> Result<Column> {
    let (parsed, bad) = json::parse(column.texts(), column.nulls.as_deref(), ty);
    positions(&bad).first().map_or(Ok(parsed), |&row| Err(unfit(field, excerpt(column.texts().get(row as usize)))))
}

/// JSON as an array or a map of JSON values.
pub fn lists(field: &MessageField, texts: Texts) -> Result<(Column, Type)> {
    let is_map = field.label == Label::Map;
    let ty = if is_map { Type::Map(Box::new([Type::String, Type::Json])) } else { Type::Array(Box::new(Type::Json)) };
    let mut lists = from_json(field, &Column::of_texts(texts, None), &ty)?;
    if is_map {
        // A struct has every key in every row.
        let values = &lists.list().items.fields()[1];
        let present: Vec<_> = (0..values.rows() as u32).filter(|&item| !values.is_null(item as usize)).collect();
        lists.values = Values::List(lists.list().keep_items(&present));
    }
    Ok((lists, ty))
}

/// JSON objects as structs of all the keys that they have. With no object at all it is NULL, which ends a recursion.
pub fn objects(field: &MessageField, column: &Column) -> Result<(Column, Type)> {
    let maps = from_json(field, column, &Type::Map(Box::new([Type::String, Type::Json])))?;
    let keys = &maps.list().items.fields()[0];
    let names: std::collections::BTreeSet<_> = (0..keys.rows()).map(|item| keys.texts().str(item)).collect();
    let ty = match (0..maps.rows()).all(|row| maps.is_null(row)) {
        true => Type::Null,
        false => Type::Struct(names.into_iter().map(|name| (name.into(), Type::Json)).collect()),
    };
    Ok((from_json(field, column, &ty)?, ty))
}
