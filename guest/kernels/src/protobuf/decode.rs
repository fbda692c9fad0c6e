//! The fields that a walk has found, to columns.

use super::{
    MAX_DEPTH,
    fields::{Found, Occurrence, Slot, Wanted, in_rows, still_set},
    numbers,
    wire::{DELIMITED, GROUP, wire_type},
};
use crate::{
    column::{Column, ColumnBuilder, List, Span, Texts, Values, any, flags},
    json,
    read::{Cause, Decoded, Misfit},
    values::time,
};
use std::{borrow::Cow, rc::Rc};
use weir_spec::{Kind, Label, MessageField, Messages, Type, Value};

#[derive(Clone, Copy)]
pub struct Decoder<'a> {
    pub messages: &'a Messages,
    pub bytes: &'a Rc<Vec<u8>>,
    pub depth: usize,
}

pub fn damage(row: u32, what: impl Into<String>) -> Misfit {
    Misfit::new(row, Cause::Damage(what.into()))
}

impl Decoder<'_> {
    /// A field of the given rows, or of all. `ty` may leave out fields of its structs.
    pub fn field(self, field: &MessageField, slot: Slot, found: &Found, rows: Option<&[u32]>, ty: &Type) -> Decoded {
        let count = rows.map_or(found.cells.rows(), <[u32]>::len);
        let list =
            |list: usize| rows.map_or(Cow::from(&found.lists[list]), |rows| in_rows(&found.lists[list], rows).into());
        let mut decoded = match (slot, field.label) {
            (Slot::Cell(cell), _) => self.one(field, found.cells.column(cell, rows, self.bytes), ty),
            (Slot::List(at), Label::Repeated { .. } | Label::Map) => self.repeated(field, &list(at), count, ty),
            (Slot::List(at), _) if field.oneof.is_some() => {
                self.merged(field, &still_set(&list(at), field.number), count, ty)
            }
            (Slot::List(at), _) => self.merged(field, &list(at), count, ty),
        };
        let foreign: Vec<_> = list(0).iter().filter(|one| one.tag >> 3 == field.number).map(|one| one.row).collect();
        if !foreign.is_empty() {
            let what = format!("holds another kind of value than the schema gives field {}", field.number);
            decoded.misfits.extend(foreign.iter().map(|&row| damage(row, &what)));
            decoded.column = decoded.column.or_null(&flags(foreign, count));
        }
        decoded
    }

    /// A number or a string. No payload begins at zero, so that marks an absent one.
    fn one(self, field: &MessageField, payloads: Texts, ty: &Type) -> Decoded {
        if field.label == Label::Implicit {
            return plain(&field.kind, payloads);
        }
        let absent: Vec<_> = payloads.spans.iter().map(|span| span.start() == 0).collect();
        let Decoded { column, misfits } = plain(&field.kind, payloads);
        if field.default == Value::Null || !any(&absent) {
            return Decoded { column: column.or_null(&absent), misfits };
        }
        let (mut with_default, last) = (ColumnBuilder::default(), absent.len() as u32);
        with_default.append(&column);
        with_default.append(&Column::repeat(&field.default, ty, 1));
        let picks: Vec<_> = (0..).zip(absent).map(|(row, absent)| if absent { last } else { row }).collect();
        Decoded { column: with_default.finish().take(&picks), misfits }
    }

    /// A field that has one value in a row, of which the last counts or, for a message, all merge.
    fn merged(self, field: &MessageField, parts: &[Occurrence], rows: usize, ty: &Type) -> Decoded {
        if !matches!(field.kind, Kind::Message(_) | Kind::Group(_) | Kind::Timestamp(_)) {
            let mut spans = vec![Span::default(); rows];
            parts.iter().for_each(|part| spans[part.row as usize] = part.span);
            return self.one(field, Texts { bytes: self.bytes.clone(), spans }, ty);
        }
        let Decoded { column, misfits } = self.messages(&field.kind, parts, rows, ty);
        let mut absent = vec![field.label != Label::Implicit; rows];
        parts.iter().for_each(|part| absent[part.row as usize] = false);
        Decoded { column: column.or_null(&absent), misfits }
    }

    fn repeated(self, field: &MessageField, runs: &[Occurrence], rows: usize, ty: &Type) -> Decoded {
        let mut misfits = Vec::new();
        let (items, counts) = match &field.kind {
            Kind::String | Kind::Bytes => {
                let spans = runs.iter().map(|run| run.span).collect();
                (plain(&field.kind, Texts { bytes: self.bytes.clone(), spans }), None)
            }
            kind if matches!(wire_type(kind), DELIMITED | GROUP) => {
                let parts: Vec<_> = (0..).zip(runs).map(|(row, &run)| Occurrence { row, ..run }).collect();
                (self.messages(kind, &parts, parts.len(), &ty.item()), None)
            }
            kind => {
                let (payloads, counts, damaged) = numbers::unpack(kind, self.bytes, runs);
                misfits.extend(damaged.iter().map(|&run| damage(runs[run as usize].row, "holds a damaged number")));
                (plain(kind, payloads), Some(counts))
            }
        };
        let offsets = offsets(runs, &counts.unwrap_or_else(|| (1..=runs.len() as u32).collect()), rows);
        let nulls = (!misfits.is_empty()).then(|| flags(misfits.iter().map(|misfit| misfit.row), rows));
        misfits.extend(items.misfits.into_iter().map(|misfit| misfit.in_list(&offsets)));
        let mut list = List { offsets, items: Rc::new(items.column) };
        if field.label == Label::Map {
            list = list.into_map();
        }
        Decoded { column: Column::new(Values::List(list), nulls), misfits }
    }

    /// Messages, as a struct, `json` or a timestamp. A row without parts is an empty message.
    fn messages(self, kind: &Kind, parts: &[Occurrence], rows: usize, ty: &Type) -> Decoded {
        let (&Kind::Message(message) | &Kind::Group(message) | &Kind::Timestamp(message)) = kind else {
            unreachable!("the caller has looked")
        };
        match ty {
            _ if self.depth >= MAX_DEPTH => Decoded {
                column: Column::nulls(ty, rows),
                misfits: parts.iter().map(|part| Misfit::new(part.row, Cause::Depth(MAX_DEPTH))).collect(),
            },
            Type::Struct(fields) => self.structs(message, parts, rows, fields),
            Type::Timestamp => timestamps(self.messages(kind, parts, rows, &self.messages.shallow_type(message))),
            _ => self.json(kind, message, parts, rows),
        }
    }

    /// Only the rows that have parts are decoded, which is what ends the recursion.
    fn json(self, kind: &Kind, message: usize, parts: &[Occurrence], rows: usize) -> Decoded {
        if parts.is_empty() {
            return Decoded {
                column: Column::repeat(&Value::Text("{}".into()), &Type::Json, rows),
                misfits: Vec::new(),
            };
        }
        let (mut present, ty) =
            (parts.iter().map(|part| part.row).collect::<Vec<_>>(), self.messages.shallow_type(message));
        present.dedup();
        let Decoded { column, mut misfits } = self.messages(kind, &in_rows(parts, &present), present.len(), &ty);
        misfits.iter_mut().for_each(|misfit| misfit.row = present[misfit.row as usize]);
        let texts = Column::of_texts(json::to_json(&column, &ty), column.nulls);
        Decoded { column: texts.spread(&present, rows, &Type::Json), misfits }
    }

    fn structs(self, message: usize, parts: &[Occurrence], rows: usize, fields: &[(String, Type)]) -> Decoded {
        let message = &self.messages.0[message];
        let wanted = Wanted::new(message, |name| fields.iter().any(|(known, _)| known == name));
        let found = wanted.find(self.bytes, parts, rows);
        let mut misfits: Vec<_> =
            found.damaged.iter().map(|&row| damage(row, format!("is not a `{}`", message.name))).collect();
        let mut column = |(name, ty): &(String, Type)| {
            let field = message.field(name).expect("the type was made from the message");
            let decoded = Decoder { depth: self.depth + 1, ..self }.field(field, wanted.slot(field), &found, None, ty);
            misfits.extend(decoded.misfits.into_iter().map(|misfit| misfit.within(name)));
            Rc::new(decoded.column)
        };
        let columns = fields.iter().map(&mut column).collect();
        let nulls = (!found.damaged.is_empty()).then(|| flags(found.damaged, rows));
        Decoded { column: Column::of_fields(rows, columns, nulls), misfits }
    }
}

/// Where each row's items end, given how many have come by the end of each run.
#[inline(never)]
fn offsets(runs: &[Occurrence], counts: &[u32], rows: usize) -> Vec<u32> {
    let mut offsets = vec![0; rows + 1];
    runs.iter().zip(counts).for_each(|(run, &count)| offsets[run.row as usize + 1] = count);
    offsets.iter_mut().fold(0, |before, end| {
        *end = before.max(*end);
        *end
    });
    offsets
}

fn plain(kind: &Kind, mut payloads: Texts) -> Decoded {
    let mut misfits = Vec::new();
    let values = match kind {
        Kind::Bytes => Values::Bytes(payloads),
        Kind::String => {
            for row in payloads.rows_with(|bytes| bytes) {
                if simdutf8::basic::from_utf8(payloads.get(row as usize)).is_err() {
                    misfits.push(damage(row, "is not UTF-8; if it is not text, make it `bytes` in the schema"));
                    payloads.spans[row as usize] = Span::default();
                }
            }
            Values::Text(payloads)
        }
        _ => numbers::decode(kind, &payloads),
    };
    Decoded::blanking(Column::new(values, None), misfits)
}

/// From structs of seconds and nanoseconds.
fn timestamps(Decoded { column, mut misfits }: Decoded) -> Decoded {
    let [seconds, nanos] = [0, 1].map(|at| column.fields()[at].as_slice::<i64>());
    let micros = |(row, (&seconds, &nanos)): (u32, (&i64, &i64))| {
        let whole = seconds.checked_mul(time::SECOND).filter(|_| (0..1_000_000_000).contains(&nanos));
        whole.and_then(|whole| time::checked(whole.checked_add(nanos / 1000)?)).unwrap_or_else(|| {
            misfits.push(damage(row, format!("is not a time in the years 1 to 9999: {seconds} s and {nanos} ns")));
            0
        })
    };
    let micros = (0..).zip(seconds.iter().zip(nanos)).map(micros).collect();
    Decoded::blanking(Column::of(micros, None), misfits)
}
