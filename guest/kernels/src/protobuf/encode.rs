//! Columns to messages. A struct's fields are matched by name, and a value that its field would change is an error.

use super::{
    MAX_DEPTH,
    convert::{convert, lists, objects, unfit},
    numbers,
    wire::{self, DELIMITED, FIXED_32, GROUP, GROUP_END, VARINT, push_varint, put_varint, wire_type},
};
use crate::{
    Result,
    column::{Buffer, Column, List, RowBuilder, Span, Texts, TextsBuilder},
    functions::json_for,
    simd,
    values::{clock::Clock, render::render, time::SECOND},
};
use std::rc::Rc;
use weir_spec::{Fault, Framing, Kind, LONGEST_RECORD, Label, MessageField, Messages, Type, UTC, Zone, excerpt};

/// Why values of this type cannot be written as the message, if the type alone tells.
pub fn check_fit(messages: &Messages, ty: &Type) -> Result<()> {
    Encoder { messages, zone: &UTC, depth: 0 }.structs(0, &Column::nulls(ty, 0), ty).map(drop)
}

/// Each struct as a message.
pub fn encode_messages(messages: &Messages, records: &Column, ty: &Type, zone: &Zone) -> Result<Texts> {
    let bodies = Encoder { messages, zone, depth: 0 }.structs(0, records, ty)?;
    if bodies.longest() >= LONGEST_RECORD - 16 {
        return Err(Fault::new(format!(
            "a record is longer than {} MiB, so it could not be read",
            LONGEST_RECORD >> 20
        )));
    }
    Ok(bodies)
}

/// Adds each message as a record.
pub fn push_records(bodies: &Texts, framing: Framing, out: &mut Buffer) {
    for &body in &bodies.spans {
        match framing {
            Framing::Le32 => *simd::array_mut(out.append(4), 0) = (body.len() as u32).to_le_bytes(),
            Framing::Be32 => *simd::array_mut(out.append(4), 0) = (body.len() as u32).to_be_bytes(),
            Framing::Varint => push_varint(body.len() as u64, out),
            Framing::Single => {}
        }
        out.push_span(&bodies.bytes, body);
    }
}

#[derive(Clone, Copy)]
struct Encoder<'a> {
    messages: &'a Messages,
    zone: &'a Zone,
    depth: usize,
}

impl Encoder<'_> {
    /// The body of each row's message; nothing for a NULL.
    fn structs(self, message: usize, column: &Column, ty: &Type) -> Result<Texts> {
        let (message, rows) = (&self.messages.0[message], column.rows());
        let Type::Struct(given) = ty else { unreachable!("the caller has looked") };
        let mut matched = Vec::new();
        for (at, (name, ty)) in given.iter().enumerate() {
            let names = || message.fields.iter().map(|field| &field.name[..]).collect::<Vec<_>>().join(", ");
            let unknown = || Fault::new(format!("`{}` has no field `{name}`", message.name));
            let field = message.field(name).ok_or_else(|| unknown().hint(format!("its fields are: {}", names())))?;
            matched.push((field, column.field(at), ty));
        }
        matched.sort_by_key(|(field, ..)| field.number);
        if let Some(pair) = matched.windows(2).find(|pair| pair[0].0.number == pair[1].0.number) {
            return Err(Fault::new(format!("the field `{}` is given twice", pair[0].0.name)));
        }
        let is_set = |field: &MessageField, row| {
            matched.iter().any(|(own, values, _)| own.number == field.number && !values.is_null(row))
        };
        for field in message.fields.iter().filter(|field| field.label == Label::Required) {
            if (0..rows).any(|row| !column.is_null(row) && !is_set(field, row)) {
                return Err(Fault::new(format!("the field `{}` is required, but has no value", field.name)));
            }
        }
        for (at, (field, values, _)) in matched.iter().enumerate().filter(|(_, (field, ..))| field.oneof.is_some()) {
            for (other, others, _) in matched[..at].iter().filter(|(other, ..)| other.oneof == field.oneof) {
                if (0..rows).any(|row| !values.is_null(row) && !others.is_null(row)) {
                    return Err(Fault::new(format!(
                        "`{}` and `{}` are a `oneof`, but both have a value",
                        other.name, field.name
                    )));
                }
            }
        }
        let fields =
            matched.iter().map(|(field, values, ty)| self.field(field, values, ty)).collect::<Result<Vec<_>>>()?;
        let mut bodies = RowBuilder::new(rows, 0, fields.iter());
        fields.iter().for_each(|field| bodies.push_texts(field, |bytes| bytes, b""));
        Ok(bodies.finish())
    }

    /// Each row's bytes for the field, tags and all.
    fn field(self, field: &MessageField, column: &Rc<Column>, ty: &Type) -> Result<Texts> {
        let (Label::Repeated { .. } | Label::Map) = field.label else { return self.values(field, column, ty, true) };
        let is_map = field.label == Label::Map;
        let item = match ty {
            Type::Null => return Ok(Texts::repeat(b"", column.rows())),
            Type::Array(_) if !is_map => ty.item(),
            Type::Map(_) if is_map => ty.item(),
            // Objects of JSON files are inferred as structs.
            Type::Json | Type::Struct(_) if is_map || *ty == Type::Json => {
                let (lists, ty) = lists(field, self.as_json(field, column, ty))?;
                return self.field(field, &Rc::new(lists), &ty);
            }
            _ => return Err(unfit(field, ty.a()).hint(format!("it is {}", if is_map { "a map" } else { "repeated" }))),
        };
        let kept: Vec<_> = (0..column.rows() as u32).filter(|&row| !column.is_null(row as usize)).collect();
        let list = column.list().take(&kept);
        if list.items.nulls.is_some() {
            return Err(unfit(field, "a NULL among its items"));
        }
        let packed = field.label == Label::Repeated { packed: true };
        let items = self.values(field, &list.items, &item, !packed)?;
        Ok(runs(field, &list, &items, packed, &kept, column.rows()))
    }

    fn as_json(self, field: &MessageField, column: &Rc<Column>, ty: &Type) -> Texts {
        // Only times depend on the type that is wanted, which is slow to work out.
        let has_local_times = ty.holds(&Type::Timestamp) && !self.zone.is_utc();
        let wanted = if has_local_times { self.messages.map_type(field) } else { Type::Json };
        json_for(column, ty, &wanted, &Clock::new(self.zone))
    }

    /// One value a row; nothing for a NULL, or for a zero that is implied.
    fn values(self, field: &MessageField, column: &Rc<Column>, ty: &Type, tagged: bool) -> Result<Texts> {
        let wire = wire_type(&field.kind);
        let tag = tagged.then_some(field.number << 3 | wire);
        let is_implied = field.label == Label::Implicit
            && field.kind.message().is_none()
            && !matches!(field.kind, Kind::Timestamp(_));
        let omitted = |column: &Column, zeros: Vec<bool>| match &column.nulls {
            Some(nulls) => zeros.iter().zip(nulls).map(|(zero, null)| zero | null).collect(),
            None => zeros,
        };
        if matches!(wire, DELIMITED | GROUP) {
            let (bodies, nulls) = self.bodies(field, column, ty)?;
            let omitted = omitted(&nulls, bodies.spans.iter().map(|body| is_implied & body.is_empty()).collect());
            return Ok(wire::fields(tag, (&bodies.spans, &omitted), bodies.total_len(), |body, out, at| {
                let at = if wire == DELIMITED { put_varint(body.len() as u64, out, at) } else { at };
                simd::copy(&bodies.bytes, body.start(), body.len(), out, at);
                let end = at + body.len();
                if wire == GROUP { put_varint((field.number << 3 | GROUP_END).into(), out, end) } else { end }
            }));
        }
        let column = convert(field, column, ty, self.zone)?;
        let raw = numbers::to_wire(&field.kind, &column)
            .map_err(|row| unfit(field, excerpt(render(&column.take(&[row as u32]), &field.kind.ty()).get(0))))?;
        let omitted = omitted(&column, raw.iter().map(|&raw| is_implied & (raw == 0)).collect());
        if wire == VARINT {
            return Ok(wire::fields(tag, (&raw, &omitted), 0, put_varint));
        }
        Ok(wire::fields(tag, (&raw, &omitted), 0, |raw, out, at| {
            *simd::array_mut(out, at) = raw.to_le_bytes();
            at + if wire == FIXED_32 { 4 } else { 8 }
        }))
    }

    /// The payloads of a field that is not a number, and a column that is NULL where there is none.
    fn bodies(self, field: &MessageField, column: &Rc<Column>, ty: &Type) -> Result<(Texts, Rc<Column>)> {
        let inner = Encoder { depth: self.depth + 1, ..self };
        match (&field.kind, ty) {
            (_, Type::Null) => Ok((Texts::repeat(b"", column.rows()), Rc::new(Column::nulls(ty, column.rows())))),
            (Kind::String | Kind::Bytes, _) => {
                convert(field, column, ty, self.zone).map(|texts| (texts.texts().clone(), texts))
            }
            (&Kind::Timestamp(message), _) => {
                let times = convert(field, column, ty, self.zone)?;
                let part = |part: fn(i64) -> i64| {
                    Rc::new(Column::of(times.as_slice().iter().map(|&t| part(t)).collect(), None))
                };
                let parts =
                    vec![part(|micros| micros.div_euclid(SECOND)), part(|micros| micros.rem_euclid(SECOND) * 1000)];
                let parts = Column::of_fields(times.rows(), parts, None);
                Ok((inner.structs(message, &parts, &self.messages.shallow_type(message))?, times))
            }
            _ if self.depth >= MAX_DEPTH => {
                Err(unfit(field, format_args!("a value nested more than {MAX_DEPTH} deep")))
            }
            (&Kind::Message(message) | &Kind::Group(message), Type::Struct(_)) => {
                Ok((inner.structs(message, column, ty)?, column.clone()))
            }
            (_, Type::Json) => {
                let (structs, ty) = objects(field, column)?;
                self.bodies(field, &Rc::new(structs), &ty)
            }
            _ => {
                Err(unfit(field, ty.a()).hint("it is a message, which takes a struct: named_struct('name', value, …)"))
            }
        }
    }
}

/// Each row's items end to end.
fn runs(field: &MessageField, list: &List, items: &Texts, packed: bool, rows: &[u32], count: usize) -> Texts {
    let (mut texts, mut spans) = (TextsBuilder::default(), vec![Span::default(); count]);
    for (at, &row) in rows.iter().enumerate() {
        // The items were written in a row, with nothing between them.
        let [first, last] = [items.spans.get(list.range(at).start), items.spans[list.range(at)].last()];
        let Some((first, last)) = first.zip(last) else { continue };
        spans[row as usize] = texts.buffer.span_of(|out| {
            if packed {
                push_varint(u64::from(field.number << 3 | DELIMITED), out);
                push_varint((last.end() - first.start()) as u64, out);
            }
            out.push_span(&items.bytes, Span::new(first.start(), last.end() - first.start()));
        });
    }
    Texts { spans, ..texts.finish() }
}
