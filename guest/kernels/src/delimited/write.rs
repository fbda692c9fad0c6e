//! Rows to delimited text.

use crate::{
    Result,
    column::{Buffer, Column, Span, Texts, TextsBuilder, any, padded},
    simd,
    task::{Outlet, Piece, Sink},
    values::render::render,
};
use std::rc::Rc;
use weir_spec::{Encoding, Type};
use wide::u8x16;

pub struct Writer {
    encoding: Encoding,
    types: Vec<Type>,
    out: Buffer,
}

/// One line of text, such as the header. An empty cell is NULL.
pub fn encode_line(cells: &[String], encoding: &Encoding) -> Vec<u8> {
    let column =
        |cell: &String| Rc::new(Column::of_texts(Texts::repeat(cell.as_bytes(), 1), Some(vec![cell.is_empty()])));
    let mut writer = Writer::new(encoding.clone(), vec![Type::String; cells.len()]);
    writer.encode(&cells.iter().map(column).collect::<Vec<_>>(), 1).to_vec()
}

impl Writer {
    pub fn new(encoding: Encoding, types: Vec<Type>) -> Writer {
        Writer { encoding, types, out: Buffer::default() }
    }

    pub fn encode(&mut self, columns: &[Rc<Column>], rows: usize) -> &[u8] {
        let (delimiter, line_separator, null) = match &self.encoding {
            Encoding::Delimited { delimiter, line_separator, null } => (&delimiter[..], &line_separator[..], &null[..]),
            Encoding::Cells => ("\t", "\n", "NULL"),
        };
        let marks = [delimiter, line_separator].map(|separator| separator.as_bytes()[0]);
        let in_any_value =
            !null.is_empty() || marks.iter().any(|&mark| mark.is_ascii_alphanumeric() || b" +-.:".contains(&mark));
        let cells = |(column, ty): (&Rc<Column>, &Type)| {
            let texts = render(column, ty);
            match self.encoding {
                Encoding::Cells => rewrite(texts, column, null, &vec![true; rows], spell_out),
                _ if *ty != Type::String && !in_any_value => rewrite(texts, column, null, &[], quote),
                _ => {
                    let odd = needs_quotes(&texts, column, marks, null);
                    rewrite(texts, column, null, &odd, quote)
                }
            }
        };
        let cells: Vec<Texts> = columns.iter().zip(&self.types).map(cells).collect();
        self.out.clear();
        interleave(&cells, rows, delimiter, line_separator, &mut self.out);
        self.out.filled()
    }
}

impl Sink for Writer {
    fn push(&mut self, columns: &[Rc<Column>], rows: usize, outlet: &mut Outlet) -> Result<()> {
        outlet.emit(Piece::new(self.encode(columns, rows), rows));
        Ok(())
    }
}

#[inline(never)]
fn needs_quotes(texts: &Texts, column: &Column, marks: [u8; 2], null: &str) -> Vec<bool> {
    let [a, b, c, d, e] = [marks[0], marks[1], b'"', b'\n', b'\r'].map(u8x16::splat);
    let special = |x: u8x16| x.simd_eq(a) | x.simd_eq(b) | x.simd_eq(c) | x.simd_eq(d) | x.simd_eq(e);
    let bytes = &texts.bytes[..];
    let needs = |span: &Span| span.is_empty() | simd::find(bytes, span.start(), span.len(), special).is_some();
    let mut flags: Vec<bool> = texts.spans.iter().map(needs).collect();
    if !null.is_empty() {
        flags.iter_mut().enumerate().for_each(|(row, flag)| *flag |= texts.get(row) == null.as_bytes());
    }
    if let Some(nulls) = &column.nulls {
        flags.iter_mut().zip(nulls).for_each(|(flag, null)| *flag &= !null);
    }
    flags
}

/// Puts the word for NULL in, and passes the `odd` rows through `escape`.
fn rewrite(mut texts: Texts, column: &Column, null: &str, odd: &[bool], escape: fn(&[u8], Span, &mut Buffer)) -> Texts {
    if !any(odd) && (null.is_empty() || column.nulls.is_none()) {
        for (span, &null) in texts.spans.iter_mut().zip(column.nulls.iter().flatten()) {
            *span = Span::new(span.start(), if null { 0 } else { span.len() });
        }
        return texts;
    }
    let (mut rewritten, word) = (TextsBuilder::default(), padded(null.as_bytes()));
    for (row, &span) in texts.spans.iter().enumerate() {
        rewritten.push_with(|out| match odd.get(row) {
            _ if column.is_null(row) => out.push_span(&word, Span::new(0, null.len())),
            Some(true) => escape(&texts.bytes, span, out),
            _ => out.push_span(&texts.bytes, span),
        });
    }
    rewritten.finish()
}

fn quote(bytes: &[u8], span: Span, out: &mut Buffer) {
    out.append(1)[0] = b'"';
    let mut at = span.start();
    while let Some(distance) = simd::find(bytes, at, span.end() - at, |bytes| bytes.simd_eq(u8x16::splat(b'"'))) {
        out.push_span(bytes, Span::new(at, distance + 1));
        out.append(1)[0] = b'"';
        at += distance + 1;
    }
    out.push_span(bytes, Span::new(at, span.end() - at));
    out.append(1)[0] = b'"';
}

/// Data must not be able to move a terminal's cursor.
fn spell_out(bytes: &[u8], span: Span, out: &mut Buffer) {
    let text = String::from_utf8_lossy(span.of(bytes));
    for part in text.split_inclusive(char::is_control) {
        match part.char_indices().next_back().filter(|(_, last)| last.is_control()) {
            Some((at, control)) => out.push(format!("{}{}", &part[..at], control.escape_debug()).as_bytes()),
            None => out.push(part.as_bytes()),
        }
    }
}

#[inline(never)]
fn interleave(cells: &[Texts], rows: usize, delimiter: &str, line_separator: &str, out: &mut Buffer) {
    let separators = (cells.len() - 1) * delimiter.len() + line_separator.len();
    let out = out.append(cells.iter().fold(rows * separators, |total, texts| total.saturating_add(texts.total_len())));
    let columns = cells.iter().enumerate().map(|(at, texts)| {
        let separator = if at + 1 == cells.len() { line_separator } else { delimiter };
        (&texts.bytes[..], &texts.spans[..], simd::load(&padded(separator.as_bytes()), 0), separator.len())
    });
    let (columns, mut at) = (columns.collect::<Vec<_>>(), 0);
    for row in 0..rows {
        for &(bytes, spans, separator, separator_len) in &columns {
            let span = spans[row];
            simd::copy(bytes, span.start(), span.len(), out, at);
            simd::store(out, at + span.len(), separator);
            at += span.len() + separator_len;
        }
    }
}
