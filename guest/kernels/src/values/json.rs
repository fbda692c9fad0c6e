//! Values as JSON and back. This is also how nested values are written in delimited text.

use super::{
    parse::{Mode, Parser},
    render::render,
};
use crate::column::{Buffer, Column, List, Texts, TextsBuilder, Values};
use serde_json::Value;
use std::rc::Rc;
use weir_spec::Type;

fn push_quoted(text: &str, out: &mut Buffer) {
    serde_json::to_writer(out, text).expect("a buffer takes anything");
}

/// Each row as JSON. NULL is `null`, and what JSON has no word for (times, binary, NaN) is a string.
pub fn to_json(column: &Column, ty: &Type) -> Texts {
    let children = match (&column.values, ty) {
        (Values::List(list), Type::Array(_)) => std::slice::from_ref(&list.items),
        (Values::List(list), _) => list.items.fields(),
        (Values::Struct { fields, .. }, _) => fields,
        _ => &[],
    };
    let mut parts: Vec<Texts> = children.iter().zip(ty.children()).map(|(child, ty)| to_json(child, ty)).collect();
    if !ty.is_nested() {
        parts.push(render(column, ty));
    }
    let push = |part: usize, row: usize, out: &mut Buffer| out.push_span(&parts[part].bytes, parts[part].spans[row]);
    let mut texts = TextsBuilder::default();
    for row in 0..column.rows() {
        texts.push_with(|out| match (&column.values, ty) {
            _ if column.is_null(row) => out.push(b"null"),
            (Values::List(list), Type::Array(_)) => {
                enclose(b"[]", list.range(row), out, |item, out| push(0, item, out))
            }
            (Values::List(list), _) => enclose(b"{}", list.range(row), out, |entry, out| {
                if parts[0].get(entry).starts_with(b"\"") {
                    push(0, entry, out)
                } else {
                    push_quoted(parts[0].str(entry), out)
                }
                out.push_byte(b':');
                push(1, entry, out);
            }),
            (_, Type::Struct(fields)) => enclose(b"{}", 0..fields.len(), out, |field, out| {
                push_quoted(&fields[field].0, out);
                out.push_byte(b':');
                push(field, row, out);
            }),
            (Values::Float(values), _) if !values[row].is_finite() => push_quoted(parts[0].str(row), out),
            (_, Type::String | Type::Binary | Type::Date | Type::Timestamp) => push_quoted(parts[0].str(row), out),
            _ => push(0, row, out),
        });
    }
    texts.finish()
}

fn enclose(brackets: &[u8; 2], places: std::ops::Range<usize>, out: &mut Buffer, push: impl Fn(usize, &mut Buffer)) {
    out.push_byte(brackets[0]);
    for place in places.clone() {
        if place > places.start {
            out.push_byte(b',');
        }
        push(place, out);
    }
    out.push_byte(brackets[1]);
}

pub fn indented(json: &[u8]) -> Vec<u8> {
    serde_json::from_slice::<Value>(json)
        .and_then(|value| serde_json::to_vec_pretty(&value))
        .unwrap_or_else(|_| json.into())
}

/// Reads each text as JSON of type `ty`. Also says which rows are not; those are NULL.
pub fn parse(texts: &Texts, nulls: Option<&[bool]>, ty: &Type) -> (Column, Vec<bool>) {
    let mut bad = vec![false; texts.spans.len()];
    let parse_row = |(row, bad): (usize, &mut bool)| {
        let parsed = (!nulls.is_some_and(|nulls| nulls[row])).then(|| serde_json::from_slice::<Value>(texts.get(row)));
        *bad = matches!(parsed, Some(Err(_)));
        parsed?.ok()
    };
    let parsed: Vec<Option<Value>> = bad.iter_mut().enumerate().map(parse_row).collect();
    let column = build(&parsed.iter().map(Option::as_ref).zip(0..).collect::<Vec<_>>(), ty, &mut bad);
    let nulls = bad.iter().enumerate().map(|(row, &bad)| bad | column.is_null(row)).collect();
    (Column::new(column.values, Some(nulls)), bad)
}

/// A value if there is one, and the row that it is in.
type Cell<'a> = (Option<&'a Value>, usize);

fn build(cells: &[Cell], ty: &Type, bad: &mut [bool]) -> Column {
    let shaped = |&(value, row): &Cell<'_>| {
        let fits = match (value, ty) {
            (None, _) => return false,
            (_, Type::Json) => true,
            (Some(Value::Null), _) => return false,
            (Some(Value::Array(_)), ty) => matches!(ty, Type::Array(_) | Type::String),
            (Some(Value::Object(_)), ty) => matches!(ty, Type::Map(_) | Type::Struct(_) | Type::String),
            (Some(_), ty) => !ty.is_nested(),
        };
        bad[row] |= !fits;
        fits
    };
    let nulls: Vec<bool> = cells.iter().map(shaped).map(|fits| !fits).collect();
    let present = || cells.iter().zip(&nulls).map(|(&(value, row), &null)| (value.filter(|_| !null), row));
    let values = match ty {
        Type::Array(item) => {
            let arrays =
                || present().map(|(value, row)| (value.and_then(Value::as_array).map_or(&[][..], Vec::as_slice), row));
            let items: Vec<Cell> =
                arrays().flat_map(|(items, row)| items.iter().map(move |item| (Some(item), row))).collect();
            Values::List(List {
                offsets: List::offsets_of(arrays().map(|(items, _)| items.len())),
                items: Rc::new(build(&items, item, bad)),
            })
        }
        Type::Map(entry) => {
            let objects = || present().map(|(value, row)| (value.and_then(Value::as_object), row));
            let entries =
                || objects().flat_map(|(object, row)| object.into_iter().flatten().map(move |entry| (entry, row)));
            let key = |text: &String| {
                if entry[0].is_nested() { text.parse().ok() } else { None }
                    .unwrap_or_else(|| Value::String(text.clone()))
            };
            let keys: Vec<(Value, usize)> = entries().map(|((text, _), row)| (key(text), row)).collect();
            let keys = build(&keys.iter().map(|(key, row)| (Some(key), *row)).collect::<Vec<_>>(), &entry[0], bad);
            let values =
                build(&entries().map(|((_, value), row)| (Some(value), row)).collect::<Vec<_>>(), &entry[1], bad);
            let items = Rc::new(Column::new(
                Values::Struct { rows: keys.rows(), fields: vec![Rc::new(keys), Rc::new(values)] },
                None,
            ));
            Values::List(List {
                offsets: List::offsets_of(objects().map(|(object, _)| object.map_or(0, |object| object.len()))),
                items,
            })
        }
        Type::Struct(fields) => {
            let field = |(name, ty): &(String, Type)| {
                let named =
                    |value: &'_ Value| value.as_object()?.keys().find(|key| key.eq_ignore_ascii_case(name)).cloned();
                let cells: Vec<Cell> = present()
                    .map(|(value, row)| {
                        (value.and_then(|value| value.get(name).or_else(|| value.get(named(value)?))), row)
                    })
                    .collect();
                Rc::new(build(&cells, ty, bad))
            };
            Values::Struct { rows: cells.len(), fields: fields.iter().map(field).collect() }
        }
        _ => return build_plain(present(), nulls.clone(), ty, bad),
    };
    Column::new(values, Some(nulls))
}

fn build_plain<'a>(cells: impl Iterator<Item = Cell<'a>>, nulls: Vec<bool>, ty: &Type, bad: &mut [bool]) -> Column {
    let (mut texts, mut rows) = (TextsBuilder::default(), Vec::new());
    for (value, row) in cells {
        rows.push(row);
        texts.push_with(|out| match value {
            Some(Value::String(text)) if *ty != Type::Json => out.push(text.as_bytes()),
            Some(value) => serde_json::to_writer(out, value).expect("a buffer takes anything"),
            None => {}
        });
    }
    if *ty == Type::Json {
        return Column::of_texts(texts.finish(), Some(nulls));
    }
    let parsed = Parser { ty, format: None, mode: Mode::Element }.column(texts.finish(), Some(nulls.clone()));
    let column = parsed.unwrap_or_else(|_| Column::nulls(ty, rows.len()));
    rows.iter().enumerate().for_each(|(at, &row)| bad[row] |= column.is_null(at) && !nulls[at]);
    column
}
