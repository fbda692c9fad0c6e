//! Decodes fields of a block's records into columns.

use super::records::Records;
use crate::{
    Result,
    column::{Column, Span, Texts, TextsBuilder, gather, padded},
    frame::Batch,
    simd,
    values::parse::{Misfit, Mode, Parser},
};
use std::rc::Rc;
use weir_spec::{Fault, Field, Look, Origin, Type, Value, excerpt};
use wide::u8x16;

impl Records<'_> {
    /// The field at `position` of the given rows, or of all, as it stands in the file.
    #[inline(never)]
    fn raw(&self, position: usize, rows: Option<&[u32]>) -> Vec<Span> {
        let (starts, dialect) =
            (&self.tokens.starts()[position.min(self.tokens.starts().len())..], &self.layout.dialect);
        let is_last = position + 1 == self.layout.width;
        let gap = if is_last { dialect.terminator().len() } else { dialect.delimiter.len() };
        let mut spans = match rows {
            None => between(starts, &self.firsts, gap),
            Some(rows) => between(starts, &gather(&self.firsts, rows), gap),
        };
        if is_last && dialect.line_separator.is_none() {
            let bytes = &self.bytes[..];
            for span in &mut spans {
                let has_return = simd::item(bytes, span.start() + span.len().saturating_sub(1)) == b'\r';
                *span = Span::new(span.start(), span.len() - usize::from(has_return));
            }
        }
        spans
    }

    /// The rows whose field is one of the dialect's words for NULL, or is empty if `empty_too`.
    fn nulls(&self, spans: &[Span], empty_too: bool) -> Option<Vec<bool>> {
        let mut nulls = empty_too.then(|| spans.iter().map(|span| span.is_empty()).collect::<Vec<_>>());
        for word in &self.layout.dialect.nulls {
            let (len, word) = (word.len(), padded(word.as_bytes()));
            for (null, span) in nulls.get_or_insert_with(|| vec![false; spans.len()]).iter_mut().zip(spans) {
                *null |= span.len() == len && simd::equal(&self.bytes, span.start(), &word, 0, len);
            }
        }
        nulls
    }

    /// Without the quotes around them. Only text can hold a quote, so only for that are doubled ones made single.
    fn unquoted(&self, mut spans: Vec<Span>, is_text: bool) -> Texts {
        let quote = self.layout.dialect.quote.filter(|_| self.tokens.found.quotes);
        quote.into_iter().for_each(|quote| strip_quotes(&self.bytes, &mut spans, quote));
        let texts = Texts { bytes: self.bytes.clone(), spans };
        match quote.filter(|_| is_text) {
            Some(quote) => undouble(texts, self.tokens.doubled_quotes(), quote),
            None => texts,
        }
    }

    /// A field of every row, as text.
    pub fn text_column(&self, position: usize) -> Column {
        let spans = self.raw(position, None);
        let nulls = self.nulls(&spans, true);
        Column::of_texts(self.unquoted(spans, true), nulls)
    }
}

/// From each of the given starts to `gap` before the next.
#[inline(never)]
fn between(starts: &[u32], indexes: &[u32], gap: usize) -> Vec<Span> {
    let span = |&index: &u32| {
        let both: u64 = bytemuck::cast(*simd::array::<2, _>(starts, index as usize));
        bytemuck::cast(both - ((both + gap as u64) << 32))
    };
    indexes.iter().map(span).collect()
}

#[inline(never)]
fn strip_quotes(bytes: &[u8], spans: &mut [Span], quote: u8) {
    for span in spans {
        let quoted = usize::from(simd::item(bytes, span.start()) == quote);
        *span = Span::new(span.start() + quoted, span.len() - 2 * quoted);
    }
}

/// Makes single the quotes that are doubled at the given places. The spans must ascend.
#[inline(never)]
fn undouble(texts: Texts, mut places: &[u32], quote: u8) -> Texts {
    let (mut affected, mut row) = (Vec::new(), 0);
    while let [place, ..] = *places {
        row += gallop(&texts.spans[row..], |span| span.end() <= place as usize);
        let Some(span) = texts.spans.get(row) else { break };
        affected.extend((span.start() < place as usize).then_some(row));
        let passed = if span.start() < place as usize { span.end() } else { span.start() + 1 };
        places = &places[gallop(places, |&place| (place as usize) < passed)..];
    }
    if affected.is_empty() {
        return texts;
    }
    let (bytes, mut single) = (&texts.bytes[..], TextsBuilder::default());
    single.extend(&texts);
    for row in affected {
        let (mut at, end) = (texts.spans[row].start(), texts.spans[row].end());
        single.spans[row] = single.buffer.span_of(|out| {
            while let Some(distance) = simd::find(bytes, at, end - at, |bytes| bytes.simd_eq(u8x16::splat(quote))) {
                out.push_span(bytes, Span::new(at, distance + 1));
                at += distance + 2;
            }
            out.push_span(bytes, Span::new(at, end - at));
        });
    }
    single.finish()
}

/// `partition_point`, for a point that is probably near the start.
fn gallop<T>(items: &[T], is_before: impl Fn(&T) -> bool) -> usize {
    let mut reach = 4;
    while items.get(reach).is_some_and(&is_before) {
        reach *= 8;
    }
    items[..reach.min(items.len())].partition_point(is_before)
}

/// A block's records as the columns that a scan asks for.
pub struct ScanBatch<'a> {
    pub records: &'a Records<'a>,
    pub fields: &'a [Field],
    /// Where the block begins in its file.
    pub offset: u64,
}

impl Batch for ScanBatch<'_> {
    fn rows(&self) -> usize {
        self.records.rows()
    }

    fn width(&self) -> usize {
        self.fields.len()
    }

    fn decode(&self, column: usize, rows: Option<&[u32]>) -> Result<Rc<Column>> {
        let (records, field) = (self.records, &self.fields[column]);
        let count = rows.map_or(records.rows(), <[u32]>::len);
        let column = match field.origin {
            Origin::File => Column::repeat(&Value::Text(records.layout.name.clone()), &Type::String, count),
            Origin::Offset => {
                let offset =
                    |at: usize| self.offset as i64 + records.start(rows.map_or(at, |rows| rows[at] as usize)) as i64;
                Column::of((0..count).map(offset).collect(), None)
            }
            Origin::Column(column) => match records.layout.positions[column] {
                None => Column::repeat(&Value::Null, &field.ty, count),
                Some(position) => {
                    let spans = records.raw(position, rows);
                    let nulls = records.nulls(&spans, matches!(field.ty, Type::String | Type::Binary | Type::Null));
                    let mode = if field.inferred { Mode::Inferred } else { Mode::Declared };
                    let parser = Parser { ty: &field.ty, format: field.format.as_ref(), mode };
                    parser
                        .column(records.unquoted(spans, !field.ty.is_number() && !field.ty.is_time()), nulls)
                        .map_err(|Misfit(row)| {
                            let texts = records.unquoted(records.raw(position, rows), true);
                            Fault { misfit: field.inferred.then_some(column), ..misfit(field, texts.get(row)) }
                        })?
                }
            },
        };
        Ok(Rc::new(column))
    }
}

fn misfit(field: &Field, text: &[u8]) -> Fault {
    let Field { name, ty, .. } = field;
    let fault = Fault::new(match (ty, &field.format) {
        (Type::Null, _) => format!("column `{name}` seemed empty, but holds \"{}\"", excerpt(text)),
        (_, None) => format!("column `{name}` holds \"{}\", which is not {}", excerpt(text), ty.a()),
        (_, Some(format)) => {
            format!("column `{name}` holds \"{}\", which is not a {ty} like '{format}'", excerpt(text))
        }
    });
    let fitting = match crate::values::look::look(text) {
        Look::Integer | Look::LongInteger if *ty == Type::Int => "long",
        Look::HugeInteger => "decimal(38,0)",
        Look::Fraction if ty.is_integer() => "double",
        Look::LongFraction if ty.is_number() => "a decimal with enough digits, or as double to round it",
        Look::Timestamp if *ty == Type::Date => "timestamp",
        Look::ForeignNumber if ty.is_number() => {
            return fault.hint(format!(
                "thousands separators, decimal commas and signs such as $ are not read; declare `{name}` as string and \
                 convert it, for example: cast(replace({name}, ',', '') as double)"
            ));
        }
        look if ty.is_time() && (!field.inferred || look == Look::ForeignTime) => {
            let examples = match ty {
                Type::Date => "date('%d/%m/%Y') or date('%Y%m%d')",
                _ => "timestamp('%d/%m/%Y %H:%M') or timestamp('epoch')",
            };
            return fault.hint(format!("give the type the file's format, such as {examples}"));
        }
        _ => {
            return fault.hint(format!(
                "mend the value; or, if it means that there is none, read it as NULL: with (null = '{}'); or declare \
                 `{name}` as string",
                excerpt(text)
            ));
        }
    };
    fault.hint(format!("declare `{name}` as {fitting}"))
}
