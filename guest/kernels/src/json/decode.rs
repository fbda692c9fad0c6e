//! JSON values, as they stand in a file, to columns.

use super::{
    keys::Keys,
    strings::{self, backslashes, inside, specials},
    syntax::Json,
    whole_values,
};
use crate::{
    column::{Buffer, Column, List, Span, Texts, TextsBuilder, Values, flags, positions},
    read::{Cause, Decoded, Misfit, parse_cells},
    simd,
};
use std::rc::Rc;
use weir_spec::{Field, Origin, Part, Type, UTC, Zone};

/// Reads each text as JSON of type `ty`. Also says which rows are not; those are NULL.
pub fn parse(texts: &Texts, nulls: Option<&[bool]>, ty: &Type) -> (Column, Vec<bool>) {
    parse_in(texts, nulls, ty, &UTC)
}

/// The same, where times are in a zone.
pub fn parse_in(texts: &Texts, nulls: Option<&[bool]>, ty: &Type, zone: &Zone) -> (Column, Vec<bool>) {
    let (mut values, is_null) = (whole_values(texts), |row: usize| nulls.is_some_and(|nulls| nulls[row]));
    let mut bad: Vec<_> = values.spans.iter().enumerate().map(|(row, span)| span.is_empty() && !is_null(row)).collect();
    nulls.into_iter().flat_map(positions).for_each(|row| values.spans[row as usize] = Span::default());
    let field = &Field { zone: zone.clone(), ..Field::plain("", Origin::Record, Type::Json) };
    let decoder = Decoder { field, null_words: &[] };
    let decoded = decoder.documents(values, ty);
    decoded.misfits.iter().for_each(|misfit| bad[misfit.row as usize] = true);
    (decoded.column.or_null(&bad), bad)
}

pub struct Decoder<'a> {
    /// Says how the plain values are read, at any depth.
    pub field: &'a Field,
    /// Strings that mean NULL.
    pub null_words: &'a [String],
}

impl Decoder<'_> {
    /// Values that stand by themselves, where `null` is a JSON value like any other.
    pub fn documents(&self, values: Texts, ty: &Type) -> Decoded {
        if *ty == Type::Json { compact_all(values) } else { self.decode(values, ty, &Part::Whole) }
    }

    /// An empty value is an absent one.
    pub fn decode(&self, mut values: Texts, ty: &Type, part: &Part) -> Decoded {
        forget_nulls(&mut values);
        match ty {
            Type::Json => compact_all(values),
            Type::Struct(fields) => self.structs(&values, ty, fields, part),
            Type::Array(_) | Type::Map(_) => self.lists(&values, ty, part),
            _ => self.plain(values, ty),
        }
    }

    fn structs(&self, values: &Texts, ty: &Type, fields: &[(String, Type)], part: &Part) -> Decoded {
        let mut keys = Keys::new(fields.iter().map(|(name, _)| &name[..]), !self.field.inferred);
        let (cells, others) = keys.members(values);
        let mut misfits: Vec<_> = others.iter().map(|&row| Misfit::value(row, values, ty)).collect();
        if self.field.inferred && *part == Part::Whole {
            let is_known = |name: &str| keys.slot(name).is_some();
            let rows = cells.filled(keys.others(), None).into_iter();
            misfits.extend(rows.map(|row| new_key(row, &values.bytes, values.spans[row as usize], is_known)));
        }
        let mut field = |(slot, (name, ty)): (usize, &(String, Type))| {
            let decoded = self.decode(cells.column(slot, None, &values.bytes), ty, part.of_field(name).unwrap_or(part));
            misfits.extend(decoded.misfits.into_iter().map(|misfit| misfit.within(name)));
            Rc::new(decoded.column)
        };
        let fields = fields.iter().enumerate().map(&mut field).collect();
        let column = Column::of_fields(values.spans.len(), fields, Some(absent(values)));
        Decoded { column: column.or_null(&flags(others, values.spans.len())), misfits }
    }

    fn lists(&self, values: &Texts, ty: &Type, part: &Part) -> Decoded {
        let (mut keys, mut items, mut offsets) = (Vec::new(), Vec::new(), vec![0]);
        let (mut nulls, mut misfits) = (absent(values), Vec::new());
        for (row, &span) in values.spans.iter().enumerate() {
            let json = Json::of(&values.bytes, span);
            let walked = match ty {
                _ if span.is_empty() => Ok(0),
                Type::Array(_) => json.items(span.start(), 0, |item| items.push(item)),
                _ => json.members(span.start(), 0, |key, value| {
                    keys.push(key);
                    items.push(value);
                }),
            };
            // The value's shape has been checked, so it can only be of another kind, which fails before any item.
            if walked.is_err() {
                misfits.push(Misfit::value(row as u32, values, ty));
                nulls[row] = true;
            }
            offsets.push(items.len() as u32);
        }
        let mut keep = |decoded: Decoded| {
            misfits.extend(decoded.misfits.into_iter().map(|misfit| misfit.in_list(&offsets)));
            Rc::new(decoded.column)
        };
        let list = if let Type::Map(entry) = ty {
            let keys = keep(self.plain(values.with_spans(keys), &entry[0]));
            let fields = vec![keys.clone(), keep(self.decode(values.with_spans(items), &entry[1], part))];
            List { items: Rc::new(Column::of_fields(keys.rows(), fields, None)), offsets }.into_map()
        } else {
            List { items: keep(self.decode(values.with_spans(items), &ty.item(), part)), offsets }
        };
        Decoded { column: Column::new(Values::List(list), Some(nulls)), misfits }
    }

    /// A string gives its text, and anything else its JSON.
    fn plain(&self, values: Texts, ty: &Type) -> Decoded {
        let (mut nulls, mut misfits) = (absent(&values), Vec::new());
        let texts =
            if *ty != Type::String && are_bare(&values) { values } else { texts_of(&values, &mut nulls, &mut misfits) };
        for word in self.null_words {
            nulls.iter_mut().enumerate().for_each(|(row, null)| *null |= texts.get(row) == word.as_bytes());
        }
        let mut decoded = parse_cells(texts, Some(nulls), ty, self.field);
        decoded.misfits.extend(misfits);
        decoded
    }
}

/// Whether none is a string, an array or an object.
#[inline(never)]
fn are_bare(values: &Texts) -> bool {
    let bytes = &values.bytes[..];
    let is_bare = |first: u8| (first != b'"') & (first | 0x20 != b'{');
    values.spans.iter().all(|span| span.is_empty() | is_bare(simd::item(bytes, span.start())))
}

fn texts_of(values: &Texts, nulls: &mut [bool], misfits: &mut Vec<Misfit>) -> Texts {
    let (texts, bytes) = (without_quotes(values), &values.bytes[..]);
    let is_container = |span: &Span| !span.is_empty() & (simd::item(bytes, span.start()) | 0x20 == b'{');
    let mut odd: Vec<bool> = values.spans.iter().map(is_container).collect();
    texts.rows_with(backslashes).into_iter().for_each(|row| odd[row as usize] = true);
    texts.rewritten(&positions(&odd), |row, bytes, span, out| {
        let is_container = is_container(&values.spans[row as usize]);
        if if is_container { compact(bytes, span, out) } else { strings::unescape(bytes, span, out) }.is_none() {
            misfits.push(Misfit::value(row, values, &Type::Json));
            nulls[row as usize] = true;
        }
    })
}

/// The misfit of an object that has a key which is not known.
pub fn new_key(row: u32, bytes: &[u8], object: Span, is_known: impl Fn(&str) -> bool) -> Misfit {
    let mut names = Vec::new();
    let _ = Json::of(bytes, object).members(object.start(), 0, |key, _| names.push(strings::key_text(key.of(bytes))));
    Misfit::new(row, Cause::NewKey(names.into_iter().find(|name| !is_known(name)).unwrap_or_default()))
}

fn absent(values: &Texts) -> Vec<bool> {
    values.spans.iter().map(|span| span.is_empty()).collect()
}

#[inline(never)]
fn forget_nulls(values: &mut Texts) {
    let bytes = &values.bytes[..];
    for span in &mut values.spans {
        let is_null = (span.len() == 4) & (simd::array(bytes, span.start()) == b"null");
        *span = Span::new(span.start(), if is_null { 0 } else { span.len() });
    }
}

#[inline(never)]
fn without_quotes(values: &Texts) -> Texts {
    let bytes = &values.bytes[..];
    let bare = |span: &Span| {
        let quoted = usize::from((simd::item(bytes, span.start()) == b'"') & !span.is_empty());
        Span::new(span.start() + quoted, span.len() - 2 * quoted)
    };
    values.with_spans(values.spans.iter().map(bare).collect())
}

fn compact_all(values: Texts) -> Decoded {
    let (mut texts, mut nulls, mut misfits) = (TextsBuilder::default(), absent(&values), Vec::new());
    for (row, &span) in values.spans.iter().enumerate() {
        if texts.push_with(|out| compact(&values.bytes, span, out)).is_none() {
            misfits.push(Misfit::value(row as u32, &values, &Type::Json));
            nulls[row] = true;
        }
    }
    Decoded { column: Column::of_texts(texts.finish(), Some(nulls)), misfits }
}

/// Adds a value of the right shape without its white space, and with one spelling for each string. Gives nothing if a
/// word or an escape in it is not JSON.
fn compact(bytes: &[u8], value: Span, out: &mut Buffer) -> Option<()> {
    let (json, mut at) = (Json::of(bytes, value), value.start());
    loop {
        let (start, first) = json.token(at);
        if start == json.end {
            return Some(());
        } else if matches!(first, b'{' | b'}' | b'[' | b']' | b',' | b':') {
            out.push_byte(first);
            at = start + 1;
            continue;
        }
        let word = json.value(start, 0).ok()?;
        at = word.end();
        match word.of(bytes) {
            [b'"', ..] if simd::find(bytes, start + 1, word.len() - 2, specials).is_some() => {
                let mut text = Buffer::default();
                strings::unescape(bytes, inside(word), &mut text)?;
                out.push_byte(b'"');
                strings::escape(text.padded(), Span::new(0, text.len()), out);
                out.push_byte(b'"');
            }
            [b'"', ..] | b"true" | b"false" | b"null" => out.push_span(bytes, word),
            text @ (b"NaN" | b"Infinity" | b"-Infinity") => out.push(&[b"\"", text, b"\""].concat()),
            text => is_number(text).then(|| out.push_span(bytes, word))?,
        }
    }
}

fn is_number(text: &[u8]) -> bool {
    fn after_digits(text: &[u8]) -> Option<&[u8]> {
        let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(&text[count..])
    }
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    let rest = unsigned.strip_prefix(b"0").or_else(|| after_digits(unsigned));
    match rest.and_then(|rest| rest.strip_prefix(b".").map_or(Some(rest), after_digits)) {
        Some([b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..]) => after_digits(exponent),
        rest => rest,
    }
    .is_some_and(<[u8]>::is_empty)
}
