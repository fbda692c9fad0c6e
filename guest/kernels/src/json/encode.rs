//! Columns to JSON.

use super::strings::{escape, specials};
use crate::{
    column::{Buffer, Column, List, RowBuilder, Texts, TextsBuilder, Values, positions},
    values::render::render,
};
use weir_spec::Type;

/// Each row as JSON. NULL is `null`, and what JSON has no word for (times, binary, NaN) is a string.
pub fn to_json(column: &Column, ty: &Type) -> Texts {
    let texts = match (&column.values, ty) {
        (Values::List(list), Type::Array(item)) => joined(list, &to_json(&list.items, item), *b"[]"),
        (Values::List(list), Type::Map(entry)) => {
            let (keys, values) = (&list.items.fields()[0], &list.items.fields()[1]);
            let parts = [quoted(render(keys, &entry[0])), to_json(values, &entry[1])];
            let mut entries = RowBuilder::new(keys.rows(), 1, parts.iter());
            parts.iter().zip([&b":"[..], b""]).for_each(|(part, after)| entries.push_texts(part, |bytes| bytes, after));
            joined(list, &entries.finish(), *b"{}")
        }
        (_, Type::Struct(fields)) => objects(column, fields),
        (Values::Float(values), _) => {
            let odd = positions(&values.iter().map(|value| !value.is_finite()).collect::<Vec<_>>());
            render(column, ty).rewritten(&odd, |_, bytes, span, out| out.push(&[b"\"", span.of(bytes), b"\""].concat()))
        }
        _ if ty.is_number() || matches!(ty, Type::Null | Type::Bool | Type::Json) => render(column, ty),
        _ => quoted(render(column, ty)),
    };
    let nulls = column.nulls.as_deref().map(positions).unwrap_or_default();
    texts.rewritten(&nulls, |_, _, _, out| out.append(4)[..4].copy_from_slice(b"null"))
}

fn quoted(texts: Texts) -> Texts {
    let odd = texts.rows_with(specials);
    let texts = texts.rewritten(&odd, |_, bytes, span, out| escape(bytes, span, out));
    let mut strings = RowBuilder::new(texts.spans.len(), 2, [&texts].into_iter());
    strings.push_fixed(&texts.spans, |_, out| *out = [b'"']);
    strings.push_texts(&texts, |bytes| bytes, b"\"");
    strings.finish()
}

fn objects(column: &Column, fields: &[(String, Type)]) -> Texts {
    let mut parts = Vec::new();
    for (at, ((name, ty), field)) in fields.iter().zip(column.fields()).enumerate() {
        let (before, name) = (if at == 0 { b"{" } else { b"," }, quoted(Texts::repeat(name.as_bytes(), 1)));
        parts.extend([Texts::repeat(&[before, name.get(0), b":"].concat(), column.rows()), to_json(field, ty)]);
    }
    let Some((last, others)) = parts.split_last() else { return Texts::repeat(b"{}", column.rows()) };
    let mut objects = RowBuilder::new(column.rows(), 1, parts.iter());
    others.iter().for_each(|part| objects.push_texts(part, |bytes| bytes, b""));
    objects.push_texts(last, |bytes| bytes, b"}");
    objects.finish()
}

fn joined(list: &List, items: &Texts, [open, close]: [u8; 2]) -> Texts {
    let mut texts = TextsBuilder::default();
    for row in 0..list.offsets.len() - 1 {
        texts.push_with(|out: &mut Buffer| {
            out.push_byte(open);
            for (at, &item) in items.spans[list.range(row)].iter().enumerate() {
                out.append(usize::from(at > 0))[0] = b',';
                out.push_span(&items.bytes, item);
            }
            out.push_byte(close);
        });
    }
    texts.finish()
}

pub fn indented(json: &[u8]) -> Vec<u8> {
    serde_json::from_slice::<serde_json::Value>(json)
        .and_then(|value| serde_json::to_vec_pretty(&value))
        .unwrap_or_else(|_| json.into())
}
