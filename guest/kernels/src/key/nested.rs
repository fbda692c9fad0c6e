//! The keys of binary and nested values. Each begins with the mark that numbers have.
//!
//! Binary has 0xFF after each zero byte, and two zeros at its end. A struct is its fields. A list has `MORE` before each
//! item, and the mark after the last.

use super::{MARK, NULL_LAST, V4_MARK, encode_ascending};
use crate::column::{Column, List, Span, Texts, TextsBuilder, Values};
use std::rc::Rc;
use weir_spec::Type;

const MORE: u8 = 2;

pub fn encode(values: &Values, rows: usize) -> Texts {
    let parts = match values {
        Values::List(list) => encode_ascending(std::slice::from_ref(&list.items), list.items.rows()),
        Values::Struct { fields, .. } => encode_ascending(fields, rows),
        Values::Bytes(texts) => texts.clone(),
        _ => unreachable!("other values are their own keys"),
    };
    let mut keys = TextsBuilder::default();
    for row in 0..rows {
        keys.push_with(|out| {
            out.push_byte(MARK);
            match values {
                Values::List(list) => {
                    for &item in &parts.spans[list.range(row)] {
                        out.push_byte(MORE);
                        out.push_span(&parts.bytes, item);
                    }
                    out.push_byte(MARK);
                }
                Values::Bytes(_) => {
                    for piece in parts.get(row).split_inclusive(|&byte| byte == 0) {
                        out.push(piece);
                        out.push(if piece.ends_with(&[0]) { &[0xFF] } else { &[] });
                    }
                    out.push(&[0, 0]);
                }
                _ => out.push_span(&parts.bytes, parts.spans[row]),
            }
        });
    }
    keys.finish()
}

/// Where the value that begins at `at` ends.
fn end_of(bytes: &[u8], at: usize, ty: &Type) -> usize {
    let find = |end: &[u8]| memchr::memmem::find(&bytes[at..], end).map_or(at, |distance| at + distance + end.len());
    match ty {
        _ if bytes[at] == NULL_LAST => at + 1,
        Type::String | Type::Json => find(&[MARK]),
        Type::Ip if bytes[at] == V4_MARK => at + 5,
        Type::Int | Type::Long | Type::Date | Type::Timestamp => at + 1 + super::integer_len(bytes[at]),
        Type::Binary => find(&[0, 0]),
        Type::Struct(_) => ty.children().fold(at + 1, |at, field| end_of(bytes, at, field)),
        Type::Array(_) | Type::Map(_) => items(bytes, at, &ty.item()).last().map_or(at + 1, Span::end) + 1,
        _ => at + super::fixed_len(&Values::zeros(ty, 0)),
    }
}

fn items<'a>(bytes: &'a [u8], list: usize, item: &'a Type) -> impl Iterator<Item = Span> + 'a {
    let item_at = move |at: usize| (bytes[at] == MORE).then(|| Span::new(at + 1, end_of(bytes, at + 1, item) - at - 1));
    std::iter::successors(item_at(list + 1), move |before| item_at(before.end()))
}

/// Decodes the value at each place, and moves the place past it.
pub fn decode(bytes: &[u8], places: &mut [usize], nulls: &[bool], ty: &Type) -> Column {
    let (mut present, mut spans) = (Vec::new(), Vec::new());
    for (row, at) in places.iter_mut().enumerate() {
        let start = std::mem::replace(at, end_of(bytes, *at, ty));
        if !nulls[row] {
            present.push(row as u32);
            spans.push(Span::new(start + 1, *at - start - 1));
        }
    }
    let values = match ty {
        Type::Binary => {
            let mut texts = TextsBuilder::default();
            for span in spans {
                let pieces = span.of(bytes)[..span.len() - 2].split_inclusive(|&byte| byte == 0).enumerate();
                texts.push_with(|out| pieces.for_each(|(at, piece)| out.push(&piece[usize::from(at > 0)..])));
            }
            Values::Bytes(texts.finish())
        }
        Type::Struct(_) => Values::Struct {
            rows: spans.len(),
            fields: super::decode(bytes, &spans, &ty.children().cloned().collect::<Vec<_>>()),
        },
        _ => {
            let (item, mut all) = (ty.item(), Vec::new());
            let offsets = List::offsets_of(
                spans.iter().map(|span| items(bytes, span.start() - 1, &item).map(|span| all.push(span)).count()),
            );
            let items: Rc<Column> = super::decode(bytes, &all, &[item]).remove(0);
            Values::List(List { offsets, items })
        }
    };
    Column::new(values, None).spread(&present, places.len(), ty)
}
