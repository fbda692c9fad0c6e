//! Cuts a block into records, and checks that each has the file's number of fields.

use super::{BYTE_ORDER_MARK, tokens::Tokens};
use crate::simd;
use memchr::memmem;
use std::rc::Rc;
use weir_spec::{Fault, FileLayout, excerpt};

pub struct Reader {
    layout: FileLayout,
    tokens: Tokens,
}

/// The rows of one block, up to the first bad record.
pub struct Records<'a> {
    pub layout: &'a FileLayout,
    pub(super) tokens: &'a Tokens,
    pub(super) bytes: Rc<Vec<u8>>,
    /// For each row, the index of its first field among the tokens.
    pub(super) firsts: Vec<u32>,
    /// How far the block was read, in bytes and in lines.
    pub len: usize,
    pub lines: usize,
    /// What is wrong with the record at `len`.
    pub fault: Option<Fault>,
}

/// Rows, the index of the token after them, and the number of fields of a bad record there.
type Shape = (Vec<u32>, usize, Option<usize>);

impl Reader {
    pub fn new(layout: FileLayout) -> Reader {
        Reader { tokens: Tokens::new(layout.dialect.clone()), layout }
    }

    /// Moves on to another file, keeping the memory.
    pub fn reopen(&mut self, layout: FileLayout) {
        (self.tokens.dialect, self.tokens.found) = (layout.dialect.clone(), Default::default());
        self.layout = layout;
    }

    /// Reads the whole records that begin before `stop`. The block ends with padding; `last` says that the file does too.
    pub fn read(&mut self, mut block: Vec<u8>, stop: usize, last: bool) -> Records<'_> {
        let given = block.len() - weir_spec::PADDING;
        let read = self.tokens.read(&mut block, last);
        let is_valid = !self.tokens.found.non_ascii || is_utf8(&block, read);
        let invalid = if is_valid { None } else { str::from_utf8(&block[..read]).err() };
        let valid = invalid.map_or(read, |error| error.valid_up_to());
        let even = (stop >= read && invalid.is_none()).then(|| self.even_rows(&block)).flatten();
        let (firsts, end, bad_width) = even.unwrap_or_else(|| self.uneven_rows(&block, stop, valid));

        let len = self.tokens.starts()[end] as usize;
        let (rest, terminator) = (&block[len..read], self.layout.dialect.terminator());
        let lines = self.tokens.found.lines - memmem::find_iter(rest, terminator).count();
        let line = || excerpt(rest[..memmem::find(rest, terminator).unwrap_or(rest.len())].trim_ascii_end());
        let fault = match bad_width {
            _ if len >= stop => None,
            Some(fields) => Some(wrong_width(fields, &self.layout, &line())),
            None if valid < read && self.is_first_record(&block, end, valid) => Some(not_utf8(&line())),
            None if self.tokens.found.stray_quote => Some(stray_quote(&line())),
            None if last && len < read => Some(unclosed_quote(&line())),
            None => None,
        };
        let (layout, tokens) = (&self.layout, &self.tokens);
        Records { layout, tokens, bytes: Rc::new(block), firsts, len: len.min(given), lines, fault }
    }

    /// Whether the byte at `at` is in a finished record that begins at token `first`.
    fn is_first_record(&self, block: &[u8], first: usize, at: usize) -> bool {
        let terminator = self.layout.dialect.terminator();
        self.tokens.starts()[first..]
            .iter()
            .any(|&end| end as usize > at && block[..end as usize].ends_with(terminator))
    }

    /// The usual block: every line is a record of the same fields, so finding each line end where it should be is proof
    /// enough.
    #[inline(never)]
    fn even_rows(&self, block: &[u8]) -> Option<Shape> {
        let (starts, records, width) = (self.tokens.starts(), self.tokens.found.lines, self.layout.width);
        let line = self.layout.dialect.terminator()[0];
        let stride = width + usize::from((starts.len() - 1) / records.max(1) > width);
        if !self.tokens.is_masked() || records.checked_mul(stride)? >= starts.len() {
            return None;
        }
        let rows = || (0..records).map(|row| row * stride);
        let mut even = rows().fold(true, |even, first| {
            even & (simd::item(block, simd::item(starts, first + stride) as usize - 1) == line)
        });
        if stride > width {
            even = even && rows().all(|first| self.is_blank(block, first + width));
        }
        if !self.layout.header.is_empty() {
            let header = crate::column::padded(&self.layout.header);
            let mask = u64::from_le_bytes(*simd::array(simd::mask(self.layout.header.len()), 0));
            let lead = |bytes: &[u8], at: usize| u64::from_le_bytes(*simd::array(bytes, at));
            let alike = |first: usize| {
                let start = simd::item(starts, first) as usize;
                ((lead(block, start) ^ lead(&header, 0)) & mask == 0) | (simd::item(block, start) == BYTE_ORDER_MARK[0])
            };
            even = even && !rows().fold(false, |any, first| any | alike(first));
        }
        even.then(|| (rows().map(|first| first as u32).collect(), records * stride, None))
    }

    /// Goes record by record, passing over empty lines, repeated headers and an empty last field.
    fn uneven_rows(&mut self, block: &[u8], stop: usize, valid: usize) -> Shape {
        let (width, mut firsts, mut first) = (self.layout.width, Vec::new(), 0);
        for end in self.tokens.take_record_ends(block).into_iter().map(|end| end as usize) {
            let starts = self.tokens.starts();
            if starts[first] as usize >= stop || starts[end] as usize > valid {
                break;
            }
            let (fields, text) = (end - first, self.text(block, first, end));
            let header = &self.layout.header[..];
            let is_header = !header.is_empty() && text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text) == header;
            if !is_header && (fields > 1 || width == 1 || !text.trim_ascii().is_empty()) {
                if fields == width + 1 && self.is_blank(block, end - 1) {
                    self.tokens.end_record_at(end - 1);
                } else if fields != width {
                    return (firsts, first, Some(fields));
                }
                firsts.push(first as u32);
            }
            first = end;
        }
        (firsts, first, None)
    }

    /// The text from one token to the end of the record before `end`.
    fn text<'b>(&self, block: &'b [u8], first: usize, end: usize) -> &'b [u8] {
        let (starts, dialect) = (self.tokens.starts(), &self.layout.dialect);
        let text = &block[starts[first] as usize..starts[end] as usize - dialect.terminator().len()];
        if let ([text @ .., b'\r'], None) = (text, &dialect.line_separator) { text } else { text }
    }

    fn is_blank(&self, block: &[u8], last_field: usize) -> bool {
        self.text(block, last_field, last_field + 1).is_empty()
    }
}

impl Records<'_> {
    pub fn rows(&self) -> usize {
        self.firsts.len()
    }

    /// Where a row begins in the block.
    pub fn start(&self, row: usize) -> usize {
        self.tokens.starts()[self.firsts[row] as usize] as usize
    }

    /// Lines of the block before a row.
    pub fn lines_before(&self, row: usize) -> usize {
        memmem::find_iter(&self.bytes[..self.start(row)], self.layout.dialect.terminator()).count()
    }
}

/// Most text is nearly all ASCII, so only the stretches that are not are gathered and checked.
#[inline(never)]
fn is_utf8(block: &[u8], len: usize) -> bool {
    let chunks = &block.as_chunks::<64>().0[..len.div_ceil(64)];
    let has_high = |chunk: &[u8; 64]| {
        [16, 32, 48].iter().fold(simd::load(chunk, 0), |all, &at| all | simd::load(chunk, at)).to_bitmask() != 0
    };
    let others = crate::column::positions(&chunks.iter().map(has_high).collect::<Vec<_>>());
    if others.len() > chunks.len() / 2 {
        return simdutf8::basic::from_utf8(&block[..len]).is_ok();
    }
    let (mut kept, mut count) = (vec![[0; 16]; others.len() * 5], 0);
    for (at, &chunk) in others.iter().enumerate() {
        let mut ended_high = chunk > 0 && simd::item(block, chunk as usize * 64 - 1) >= 0x80;
        for &bytes in chunks[chunk as usize].as_chunks::<16>().0 {
            let high = wide::u8x16::from_array(bytes).to_bitmask();
            kept[count] = bytes;
            // The vector after one that ends in a high byte is kept too, or that byte would meet the wrong ones.
            count += usize::from((high != 0) | ended_high);
            ended_high = high >= 0x8000;
        }
        kept[count] = [0; 16];
        count += usize::from(ended_high & (others.get(at + 1) != Some(&(chunk + 1))));
    }
    simdutf8::basic::from_utf8(kept[..count].as_flattened()).is_ok()
}

fn wrong_width(fields: usize, layout: &FileLayout, line: &str) -> Fault {
    let (plural, width) = (if fields == 1 { "" } else { "s" }, layout.width);
    let delimiter = excerpt(layout.dialect.delimiter.as_bytes());
    Fault::new(format!("this row has {fields} field{plural} where the file's others have {width}: {line}")).hint(
        format!(
            "mend or remove the row; if fields are not separated by '{delimiter}', or a title comes first, say so: \
         with (delimiter = '…', skip = N)"
        ),
    )
}

pub(super) fn not_utf8(line: &str) -> Fault {
    Fault::new(format!("this row is not valid UTF-8: {line}"))
        .hint("name the file's encoding, for example: with (encoding = 'windows-1252') or (encoding = 'gbk')")
}

const NO_QUOTES: &str = "if quotes are ordinary characters in this file, say so: with (quote = '')";

fn stray_quote(line: &str) -> Fault {
    Fault::new(format!("this row has text right after a closing quote: {line}"))
        .hint(format!("a quote may be unclosed, or one inside a quoted field not doubled; {NO_QUOTES}"))
}

fn unclosed_quote(line: &str) -> Fault {
    Fault::new(format!("a quote in this row is never closed: {line}"))
        .hint(format!("the file may have been cut short; {NO_QUOTES}"))
}
