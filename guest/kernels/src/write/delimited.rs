//! Rows to delimited text.

use crate::{
    column::{Buffer, Column, RowBuilder, Span, Texts, TextsBuilder, padded, positions},
    simd,
    values::render::render,
};
use std::rc::Rc;
use weir_spec::{Encoding, Type};
use wide::u8x16;

pub struct Lines {
    encoding: Encoding,
    types: Vec<Type>,
    /// The columns in which a special byte has been met.
    quoted: Vec<bool>,
    /// Whether to quote text that holds another common delimiter, which a reader could take for the file's own.
    wary: bool,
    out: Buffer,
}

/// One line of text, such as the header. An empty cell is NULL.
pub fn encode_line(cells: &[String], encoding: &Encoding) -> Vec<u8> {
    let column =
        |cell: &String| Rc::new(Column::of_texts(Texts::repeat(cell.as_bytes(), 1), Some(vec![cell.is_empty()])));
    let mut writer = Lines::new(encoding.clone(), vec![Type::String; cells.len()]);
    writer.wary = true;
    writer.encode(&cells.iter().map(column).collect::<Vec<_>>(), 1).to_vec()
}

impl Lines {
    pub fn new(encoding: Encoding, types: Vec<Type>) -> Lines {
        Lines {
            encoding,
            quoted: vec![false; types.len()],
            wary: types == [Type::String],
            types,
            out: Buffer::default(),
        }
    }

    pub fn encode(&mut self, columns: &[Rc<Column>], rows: usize) -> &[u8] {
        let (delimiter, line_separator, null) = match &self.encoding {
            Encoding::Delimited { delimiter, line_separator, null } => (&delimiter[..], &line_separator[..], &null[..]),
            Encoding::Cells => ("\t", "\n", "NULL"),
            Encoding::Markdown => (" | ", " |\n", ""),
            _ => unreachable!("the caller has looked"),
        };
        let special = Special::new([delimiter, line_separator].map(|separator| separator.as_bytes()[0]));
        let separators = (delimiter.repeat(columns.len() - 1) + line_separator).into_bytes();
        let rendered = || columns.iter().zip(&self.types).map(|(column, ty)| (render(column, ty), &**column));
        // Few values need quotes. Writing them all bare and then counting the special bytes is quicker than looking at
        // each, until a count comes out wrong.
        loop {
            let may_need_escapes = |at: usize| vec![!self.types[at].is_number() && !self.types[at].is_time(); rows];
            let cells = |(at, (texts, column)): (usize, (Texts, &Column))| match self.encoding {
                Encoding::Cells => rewrite(texts, column, null, &may_need_escapes(at), spell_out),
                Encoding::Markdown => rewrite(texts, column, null, &may_need_escapes(at), escape_markdown),
                _ => {
                    let mut odd = needs_quotes(&texts, column, self.quoted[at].then_some(special), null);
                    if self.wary && delimiter == "," {
                        let others = Special(b"\t;|\x01\x01".map(u8x16::splat));
                        let misleading = needs_quotes(&texts, column, Some(others), "");
                        odd.iter_mut().zip(misleading).for_each(|(odd, misleading)| *odd |= misleading);
                    }
                    rewrite(texts, column, null, &odd, quote)
                }
            };
            let cells: Vec<Texts> = rendered().enumerate().map(cells).collect();
            let mut lines = RowBuilder::new(rows, separators.len() + 2, cells.iter());
            if self.encoding == Encoding::Markdown {
                lines.push_fixed(&cells[0].spans, |_, out| *out = *b"| ");
            }
            for (at, texts) in cells.iter().enumerate() {
                lines.push_texts(
                    texts,
                    |bytes| bytes,
                    if at + 1 == cells.len() { line_separator } else { delimiter }.as_bytes(),
                );
            }
            self.out.clear();
            self.out.push_all(&lines.finish());

            let count_in = |texts: &Texts| {
                let mut packed = Buffer::default();
                packed.push_all(texts);
                special.count(packed.padded(), packed.len())
            };
            let known: usize =
                cells.iter().zip(&self.quoted).filter(|(_, quoted)| **quoted).map(|(texts, _)| count_in(texts)).sum();
            if !matches!(self.encoding, Encoding::Delimited { .. })
                || special.count(self.out.padded(), self.out.len())
                    == known + rows * special.count(&padded(&separators), separators.len())
            {
                return self.out.filled();
            }
            self.quoted.iter_mut().zip(&cells).for_each(|(quoted, texts)| *quoted |= count_in(texts) > 0);
        }
    }
}

/// The bytes that a value can hold only inside quotes.
#[derive(Clone, Copy)]
struct Special([u8x16; 5]);

impl Special {
    fn new([delimiter, line]: [u8; 2]) -> Special {
        Special([delimiter, line, b'"', b'\n', b'\r'].map(u8x16::splat))
    }

    #[inline(always)]
    fn hits(self, bytes: u8x16) -> u8x16 {
        let [a, b, c, d, e] = self.0;
        bytes.simd_eq(a) | bytes.simd_eq(b) | bytes.simd_eq(c) | bytes.simd_eq(d) | bytes.simd_eq(e)
    }

    /// How many there are in the first `len` of some padded bytes.
    #[inline(never)]
    fn count(self, bytes: &[u8], len: usize) -> usize {
        let (vectors, rest) = bytes[..len].as_chunks::<16>();
        let in_lot = |lot: &[[u8; 16]]| {
            let counts =
                lot.iter().fold(u8x16::splat(0), |counts, &bytes| counts - self.hits(u8x16::from_array(bytes)));
            counts.to_array().iter().map(|&count| usize::from(count)).sum::<usize>()
        };
        let in_rest = self.hits(simd::load(bytes, len - rest.len())).to_bitmask() & simd::lanes(rest.len());
        vectors.chunks(248).map(in_lot).sum::<usize>() + in_rest.count_ones() as usize
    }
}

/// Empty text, the word for NULL, and, if they are given, text with special bytes.
#[inline(never)]
fn needs_quotes(texts: &Texts, column: &Column, special: Option<Special>, null: &str) -> Vec<bool> {
    let (bytes, spans) = (&texts.bytes[..], texts.spans.iter());
    let has = |special: Special, span: &Span| {
        simd::find(bytes, span.start(), span.len(), |bytes| special.hits(bytes)).is_some()
    };
    let mut flags: Vec<bool> = match special {
        Some(special) => spans.map(|span| span.is_empty() | has(special, span)).collect(),
        None => spans.map(|span| span.is_empty()).collect(),
    };
    if !null.is_empty() {
        flags.iter_mut().enumerate().for_each(|(row, flag)| *flag |= texts.get(row) == null.as_bytes());
    }
    if let Some(nulls) = &column.nulls {
        flags.iter_mut().zip(nulls).for_each(|(flag, null)| *flag &= !null);
    }
    flags
}

/// Puts the word for NULL in, and passes the `odd` rows through `escape`.
#[inline(never)]
fn rewrite(
    mut texts: Texts,
    column: &Column,
    null: &str,
    odd: &[bool],
    escape: impl Fn(&[u8], Span, &mut Buffer),
) -> Texts {
    let (odd, mut word) = (positions(odd), Span::default());
    if !odd.is_empty() || (!null.is_empty() && column.nulls.is_some()) {
        let mut copy = TextsBuilder::default();
        copy.extend(&texts);
        for row in odd.into_iter().map(|row| row as usize) {
            copy.spans[row] = copy.buffer.span_of(|out| escape(&texts.bytes, texts.spans[row], out));
        }
        word = copy.buffer.span_of(|out| out.push(null.as_bytes()));
        texts = copy.finish();
    }
    column.nulls.iter().flat_map(|nulls| positions(nulls)).for_each(|row| texts.spans[row as usize] = word);
    texts
}

fn quote(bytes: &[u8], span: Span, out: &mut Buffer) {
    out.push_byte(b'"');
    let mut at = span.start();
    while let Some(distance) = simd::find(bytes, at, span.end() - at, |bytes| bytes.simd_eq(u8x16::splat(b'"'))) {
        out.push_span(bytes, Span::new(at, distance + 1));
        out.push_byte(b'"');
        at += distance + 1;
    }
    out.push_span(bytes, Span::new(at, span.end() - at));
    out.push_byte(b'"');
}

fn spell_out(bytes: &[u8], span: Span, out: &mut Buffer) {
    out.push(weir_spec::printable(&String::from_utf8_lossy(span.of(bytes))).as_bytes());
}

/// Text stays text: it cannot end its cell, or be a link or a tag.
fn escape_markdown(bytes: &[u8], span: Span, out: &mut Buffer) {
    let text = weir_spec::printable(&String::from_utf8_lossy(span.of(bytes)).replace('\\', "\\\\"));
    let text = text.as_bytes();
    let is_in_word = |at: usize| {
        at > 0 && [text.get(at - 1), text.get(at + 1)].iter().all(|c| c.is_some_and(u8::is_ascii_alphanumeric))
    };
    for (at, &byte) in text.iter().enumerate() {
        if b"|*`[]<>&~".contains(&byte) || (byte == b'_' && !is_in_word(at)) {
            out.push_byte(b'\\');
        }
        out.push_byte(byte);
    }
}
