//! Decodes fields of a block's records into columns.

use super::{
    items::Items,
    quotes::{strip_quotes, undouble, unescape},
    records::Records,
};
use crate::{
    column::{Column, Span, Texts, gather, padded},
    json,
    read::{self, Decoded, Misfit, parse_cells},
    simd,
    values::{look::is_marker, text::Text},
};
use std::rc::Rc;
use weir_spec::{Cut, Field, Origin, Type};
use wide::u8x16;

impl read::Records for Records<'_> {
    fn bytes(&self) -> &Rc<Vec<u8>> {
        &self.bytes
    }

    fn rows(&self) -> usize {
        self.rows.firsts.len()
    }

    fn span(&self, row: usize) -> Span {
        let fields = self.rows.widths.as_ref().map_or(self.layout.width, |widths| widths[row] as usize);
        self.tokens.span(&self.bytes, self.rows.firsts[row] as usize, self.rows.firsts[row] as usize + fields)
    }

    fn decode(&self, field: &Field, rows: Option<&[u32]>) -> Decoded {
        let Origin::Column(column) = field.origin else { unreachable!("only JSON has keys") };
        let Some(position) = self.layout.positions.get(column).copied().flatten() else {
            let column = Column::nulls(&field.ty, rows.map_or(self.rows.firsts.len(), <[u32]>::len));
            return Decoded { column, misfits: Vec::new() };
        };
        let (texts, nulls) = self.cells(position, rows, &field.ty);
        match &self.layout.quirks.item_separators[..] {
            _ if !field.ty.is_nested() && field.ty != Type::Json => parse_cells(texts, nulls, &field.ty, field),
            [_, ..] if field.ty.is_nested() => Items { layout: self.layout, field }.decode(texts, nulls, &field.ty, 0),
            _ => json_cells(texts, nulls, field),
        }
    }
}

/// Nested values stand in a field as JSON.
fn json_cells(mut texts: Texts, nulls: Option<Vec<bool>>, field: &Field) -> Decoded {
    for (row, span) in texts.spans.iter_mut().enumerate() {
        let text = span.of(&texts.bytes).trim_ascii();
        if nulls.as_ref().is_some_and(|nulls| nulls[row]) || text.is_empty() || is_marker(text) {
            *span = Span::default();
        }
    }
    let values = json::whole_values(&texts);
    let broken = (0..texts.spans.len()).filter(|&row| values.spans[row].is_empty() && !texts.spans[row].is_empty());
    let broken: Vec<_> = broken.map(|row| Misfit::value(row as u32, &texts, &field.ty)).collect();
    let mut decoded = json::Decoder { field, null_words: &[] }.documents(values, &field.ty);
    decoded.misfits.extend(broken);
    decoded
}

impl Records<'_> {
    /// The text at a position of the given rows, or of all, and which are NULL whatever their type makes of it.
    pub fn cells(&self, position: usize, rows: Option<&[u32]>, ty: &Type) -> (Texts, Option<Vec<bool>>) {
        let (quirks, is_text) = (&self.layout.quirks, !ty.is_number() && !ty.is_time());
        let (position, cut) = quirks.cuts.get(position).copied().unwrap_or((position, Cut::Whole));
        let mut spans =
            self.groups.as_ref().map_or_else(|| self.raw(position, rows), |groups| groups.spans(position, rows));
        if cut == Cut::Bracketed {
            let join = |(span, next): (&mut Span, Span)| {
                *span = Span::new(span.start() + 1, (next.end() - span.start()).saturating_sub(2))
            };
            spans.iter_mut().zip(self.raw(position + 1, rows)).for_each(join);
        }
        if self.layout.trims {
            spans.iter_mut().for_each(|span| *span = Text { bytes: &self.bytes, span: *span }.trimmed().span);
        }
        let empty_is_null =
            matches!(ty, Type::String | Type::Binary | Type::Null) && quirks.empty.as_deref() != Some("");
        let mut nulls = empty_is_null.then(|| spans.iter().map(|span| span.is_empty()).collect::<Vec<_>>());
        if let Some(widths) = &self.rows.widths {
            let widths = rows.map_or_else(|| widths.clone(), |rows| gather(widths, rows));
            let nulls = nulls.get_or_insert_with(|| vec![false; spans.len()]);
            nulls.iter_mut().zip(widths).for_each(|(null, width)| *null |= position >= width as usize);
        }
        let mut texts = Texts { bytes: self.bytes.clone(), spans };
        if !quirks.quoted_nulls {
            self.flag_null_words(&texts, &mut nulls);
        }
        texts = self.unquoted(texts, is_text, !self.layout.trims && self.groups.is_none() && cut != Cut::Bracketed);
        if quirks.quoted_nulls {
            self.flag_null_words(&texts, &mut nulls);
        }
        if let Some(empty) = quirks.empty.as_ref().filter(|empty| is_text && !empty.is_empty()) {
            let is_empty = are(&texts, empty);
            texts
                .spans
                .iter_mut()
                .zip(is_empty)
                .filter(|(_, is_empty)| *is_empty)
                .for_each(|(span, _)| *span = Span::default());
        }
        if !matches!(cut, Cut::Whole | Cut::Bracketed) {
            texts.spans = Text::all(&texts).map(|text| part_of_request(text, cut).span).collect();
            nulls.iter_mut().flatten().zip(&texts.spans).for_each(|(null, span)| *null |= span.is_empty());
        }
        (texts, nulls)
    }

    /// The field at `position` of the given rows, or of all, as it stands in the file.
    #[inline(never)]
    fn raw(&self, position: usize, rows: Option<&[u32]>) -> Vec<Span> {
        if let Some(widths) = &self.rows.widths {
            let count = rows.map_or(widths.len(), <[u32]>::len);
            let rows = (0..count).map(|at| rows.map_or(at, |rows| rows[at] as usize));
            return rows
                .map(|row| self.raw_of_short(self.rows.firsts[row] as usize, widths[row] as usize, position))
                .collect();
        }
        let (starts, dialect) =
            (&self.tokens.starts()[position.min(self.tokens.starts().len())..], &self.layout.dialect);
        let is_last = position + 1 == self.layout.width;
        let gap = if is_last { dialect.terminator().len() } else { dialect.delimiter.len() };
        let mut spans = match rows {
            None => between(starts, &self.rows.firsts, gap),
            Some(rows) => between(starts, &gather(&self.rows.firsts, rows), gap),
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

    /// The same in a row of only `width` fields. One that it lacks is empty, at its end.
    fn raw_of_short(&self, first: usize, width: usize, position: usize) -> Span {
        let (last, starts) =
            (self.tokens.span(&self.bytes, first + width - 1, first + width), &self.tokens.starts()[first..]);
        match width.checked_sub(position + 1) {
            None => Span::new(last.end(), 0),
            Some(0) => last,
            Some(_) => between(starts, &[position as u32], self.layout.dialect.delimiter.len())[0],
        }
    }

    fn flag_null_words(&self, texts: &Texts, nulls: &mut Option<Vec<bool>>) {
        for word in &self.layout.dialect.nulls {
            let nulls = nulls.get_or_insert_with(|| vec![false; texts.spans.len()]);
            nulls.iter_mut().zip(are(texts, word)).for_each(|(null, is_word)| *null |= is_word);
        }
    }

    /// Without the quotes around them. Only text can hold a quote, so only for that are doubled ones made single.
    fn unquoted(&self, mut texts: Texts, is_text: bool, are_whole: bool) -> Texts {
        let dialect = &self.layout.dialect;
        let quote = dialect.quote.filter(|_| self.tokens.found.quotes);
        let strip = if are_whole { strip_quotes::<true> } else { strip_quotes::<false> };
        quote.into_iter().for_each(|quote| strip(&self.bytes, &mut texts.spans, quote));
        if let Some(escape) = dialect.escape.filter(|_| is_text && self.tokens.found.escapes) {
            return unescape(texts, escape, dialect);
        }
        if is_text && self.tokens.found.doubled { undouble(texts, self.tokens.doubled_quotes()) } else { texts }
    }
}

/// Which texts are this word.
#[inline(never)]
pub fn are(texts: &Texts, word: &str) -> Vec<bool> {
    let (len, word) = (word.len(), padded(word.as_bytes()));
    texts.spans.iter().map(|span| span.len() == len && simd::equal(&texts.bytes, span.start(), &word, 0, len)).collect()
}

/// A request of one word is all path, and one of two has no protocol.
#[inline(always)]
fn part_of_request(request: Text, cut: Cut) -> Text {
    let method =
        simd::find(request.bytes, request.span.start(), request.len(), |bytes| bytes.simd_eq(u8x16::splat(b' ')));
    let rest = request.after(method.map_or(0, |len| len + 1));
    // `HTTP/1.1` is eight bytes, and `HTTP/2` six.
    let protocol = [9, 7]
        .into_iter()
        .filter_map(|len| rest.len().checked_sub(len))
        .find(|&at| rest.as_bytes()[at..].starts_with(b" HTTP/"));
    match cut {
        Cut::FirstWord => request.first(method.unwrap_or(0)),
        Cut::LastWord => rest.after(protocol.map_or(rest.len(), |at| at + 1)),
        _ => rest.first(protocol.unwrap_or(rest.len())),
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
