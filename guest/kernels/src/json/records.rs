//! Cuts a block into objects: a line each, one after another in any layout, or the items of one array.

use super::{
    Decoder,
    decode::new_key,
    keys::Keys,
    lockstep::LOT,
    survey,
    syntax::{Json, MAX_DEPTH, Walked},
};
use crate::{
    Result,
    column::{Column, Span, Texts, gather, padded},
    read::{self, BYTE_ORDER_MARK, BadRecord, Cells, Decoded, Extent, is_utf8, line_starts, not_utf8},
};
use memchr::memchr_iter;
use std::rc::Rc;
use weir_spec::{Census, Contents, Fault, Field, Format, Header, Origin, PADDING, SniffRequest, Sniffed, excerpt};

pub struct Reader {
    keys: Keys,
    array: bool,
    null_words: Vec<String>,
}

pub struct Records<'a> {
    reader: &'a Reader,
    objects: Texts,
    cells: Cells,
}

impl Reader {
    pub fn new(fields: &[Field], array: bool, null_words: &[String]) -> Reader {
        let mut names: Vec<&str> = Vec::new();
        for field in fields {
            match &field.origin {
                Origin::Column(_) => names.push(&field.name),
                Origin::KnownKeys(known) => names.extend(known.iter().map(String::as_str)),
                _ => {}
            }
        }
        names.sort_unstable();
        names.dedup();
        let any_case = fields.iter().any(|field| matches!(field.origin, Origin::Column(_)) && !field.inferred);
        Reader { keys: Keys::new(names, any_case), array, null_words: null_words.into() }
    }

    /// Reads the whole records that begin before `stop`. The block ends with padding; `last` says that the file does too.
    pub fn read(&mut self, block: Vec<u8>, stop: usize, last: bool) -> (Records<'_>, Extent) {
        let json = Json { bytes: &block, end: block.len() - PADDING };
        let (lines, is_ascii) = line_starts(&block, json.end);
        let (mut cells, mut spans, mut extent) = self.cut(json, &lines, stop, last);
        let lines = lines.partition_point(|&start| start as usize <= extent.len);
        if !is_ascii && !is_utf8(&block, extent.len) {
            let is_valid: Vec<_> = spans.iter().map(|span| str::from_utf8(span.of(&block)).is_ok()).collect();
            let invalid = spans.iter().zip(&is_valid).filter(|(_, is_valid)| !**is_valid);
            extent.bad.extend(invalid.map(|(&span, _)| BadRecord::new(span, not_utf8(&excerpt(span.of(&block))))));
            let kept = crate::column::positions(&is_valid);
            (cells, spans) = (cells.take(&kept), gather(&spans, &kept));
        }
        self.keys.settle(&mut cells);
        (Records { reader: self, objects: Texts { bytes: Rc::new(block), spans }, cells }, Extent { lines, ..extent })
    }

    #[inline(never)]
    fn cut(&mut self, json: Json, lines: &[u32], stop: usize, last: bool) -> (Cells, Vec<Span>, Extent) {
        let (mut cells, mut spans, mut bad) = (self.keys.cells(), Vec::with_capacity(lines.len()), Vec::new());
        let mut at = after_gap(json, 0, self.array).0;
        let (mut guesses, mut wasted) = (Vec::with_capacity(LOT), 0);
        while at < json.end && with_indent(json.bytes, at) < stop {
            // The next lines are guessed to begin objects too, unless that has mostly been wrong.
            guesses.clear();
            guesses.push(at as u32);
            if wasted <= spans.len() && !spans.is_empty() && json.bytes[at] == b'{' {
                let later = lines[lines.partition_point(|&line| line as usize <= at)..].iter().take(LOT - 1);
                let is_wanted = |&at: &u32| (at as usize) < stop.min(json.end);
                guesses.extend(later.map(|&line| json.token(line as usize).0 as u32).filter(is_wanted));
                guesses.dedup();
            }
            let first = spans.len();
            let walked = self.walk(json, &guesses, &mut cells, &mut spans, &mut at);
            cells.truncate(spans.len());
            wasted += first + guesses.len() - spans.len();
            if walked.is_ok() {
                continue;
            }
            let place = walked.err().unwrap_or(at);
            let next = next_line_like(json, at).filter(|_| place < json.end || last);
            let Some(next) = next.or(last.then_some(json.end)) else { break };
            let span = Span::new(at, json.bytes[at..next].trim_ascii_end().len());
            // Without a line to go on from, nobody can tell how many records are lost.
            let fatal = next == json.end && (self.array || span.of(json.bytes).contains(&b'\n'));
            bad.push(BadRecord { span, fault: malformed(json, span, place), fatal });
            at = after_gap(json, next, self.array).0;
        }
        let len = if last && at == json.end { at } else { with_indent(json.bytes, at) };
        (cells, spans, Extent { len, bad, ..Extent::default() })
    }

    /// Adds the objects at `guesses` as long as those are right, and leaves `at` where the next begins.
    #[inline(always)]
    fn walk(
        &mut self,
        json: Json,
        guesses: &[u32],
        cells: &mut Cells,
        spans: &mut Vec<Span>,
        at: &mut usize,
    ) -> Walked<()> {
        let rows = cells.add_rows(guesses.len());
        let begun = (guesses.len() > 1).then(|| self.keys.begin(json, guesses, rows));
        for (&start, &place) in guesses.iter().zip(begun.as_deref().unwrap_or(guesses)) {
            if start as usize != *at {
                break;
            }
            let end = self.keys.fill(json, *at, place as usize, cells.row_mut(spans.len()))?;
            let (next, closed) = after_gap(json, end, self.array);
            // An array that is cut between two items must not pass for a whole one.
            if self.array && !closed && next == json.end {
                return Err(next);
            }
            spans.push(Span::new(*at, end - *at));
            *at = next;
        }
        Ok(())
    }
}

/// Where the next record may begin, and whether an array has been closed by then.
#[inline(always)]
fn after_gap(json: Json, mut at: usize, array: bool) -> (usize, bool) {
    let mut closed = false;
    loop {
        at = match json.token(at) {
            (at, b'{') => return (at, closed),
            (at, b',' | 0x1E) => at + 1,
            (at, bracket @ (b'[' | b']')) if array => {
                closed = bracket == b']';
                at + 1
            }
            (at, _) if json.bytes[at..json.end].starts_with(BYTE_ORDER_MARK) => at + BYTE_ORDER_MARK.len(),
            (at, _) => return (at, closed),
        };
    }
}

/// Blocks and splits begin here, and not at the record itself, since `next_line_like` goes by its indent.
fn with_indent(bytes: &[u8], start: usize) -> usize {
    start - bytes[..start].iter().rev().take_while(|byte| b" \t".contains(byte)).count()
}

/// After a bad record: the next line that is no deeper indented, and does not close a bracket.
fn next_line_like(json: Json, start: usize) -> Option<usize> {
    let indent = start - with_indent(json.bytes, start);
    let starts = memchr_iter(b'\n', &json.bytes[start..json.end]).map(|at| start + at + 1);
    starts.map(|line| (line, json.token(line))).find_map(|(line, (at, byte))| {
        (at < json.end && !b"}]\"".contains(&byte) && (at - line <= indent || byte == b'{' && at - line <= 2))
            .then_some(at)
    })
}

fn malformed(json: Json, record: Span, place: usize) -> Fault {
    let text = excerpt(record.of(json.bytes));
    if json.bytes[record.start()] != b'{' {
        return Fault::new(format!("this is not a JSON object: {text}"))
            .hint("each record must be one, such as {\"id\": 1}; with (on_error = 'skip') drops the others");
    } else if place >= record.end() {
        return Fault::new(format!("this JSON is cut short: {text}"))
            .hint("the file may be unfinished; with (on_error = 'skip') drops such records");
    }
    let (rest, column) = (excerpt(&json.bytes[place..record.end().min(place + 24)]), place - record.start() + 1);
    match json.bytes[place] {
        b'{' | b'[' if memchr::memchr2_iter(b'{', b'[', record.of(json.bytes)).count() > MAX_DEPTH => {
            Fault::new(format!("this record is nested more than {MAX_DEPTH} deep: {text}"))
        }
        _ => Fault::new(format!("this is not valid JSON from its byte {column}, at `{rest}`: {text}"))
            .hint("mend it, or drop such records: with (on_error = 'skip')"),
    }
}

impl read::Records for Records<'_> {
    fn bytes(&self) -> &Rc<Vec<u8>> {
        &self.objects.bytes
    }

    fn rows(&self) -> usize {
        self.objects.spans.len()
    }

    fn span(&self, row: usize) -> Span {
        self.objects.spans[row]
    }

    fn decode(&self, field: &Field, rows: Option<&[u32]>) -> Decoded {
        let Reader { keys, null_words, .. } = self.reader;
        let Origin::KnownKeys(known) = &field.origin else {
            let values = self.cells.column(keys.slot(&field.name).expect("each field has one"), rows, self.bytes());
            return Decoder { field, null_words }.decode(values, &field.ty, &field.part);
        };
        let mut is_other = vec![true; keys.others() + 1];
        known.iter().filter_map(|name| keys.slot(name)).for_each(|slot| is_other[slot] = false);
        let misfit = |at: u32| {
            let object = self.span(rows.map_or(at, |rows| rows[at as usize]) as usize);
            new_key(at, self.bytes(), object, |name| known.iter().any(|known| known == name))
        };
        let filled = (0..is_other.len()).filter(|&slot| is_other[slot]).flat_map(|slot| self.cells.filled(slot, rows));
        let column = Column::of(vec![true; rows.map_or(self.rows(), <[u32]>::len)], None);
        Decoded { column, misfits: filled.map(misfit).collect() }
    }
}

/// Whether a file of no known format begins with a line that is an object.
pub fn is_json(head: &[u8]) -> bool {
    let head = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head).trim_ascii_start();
    let bytes = padded(if head.starts_with(b"{\"") || head.starts_with(b"{ ") { head } else { return false });
    let json = Json { bytes: &bytes, end: head.len() };
    json.value(0, 0).map_or_else(|at| at >= json.end, |first| matches!(json.token(first.end()).1, 0 | b'{'))
}

/// Gives nothing if more of the file is needed.
pub fn sniff(request: &SniffRequest, head: &[u8], whole: bool) -> Result<Option<Sniffed>> {
    let mut offset = if head.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    if let Some(skip) = request.options.skip.and_then(|skip| skip.checked_sub(1)) {
        let end = usize::try_from(skip).ok().and_then(|skip| memchr_iter(b'\n', head).nth(skip));
        let Some(end) = end else { return Ok(whole.then(Sniffed::default)) };
        offset = end + 1;
    }
    let body = padded(&head[offset..]);
    let json = Json { bytes: &body, end: head.len() - offset };
    let array = json.token(0).1 == b'[';
    if let (end, closed) = after_gap(json, 0, array)
        && end == json.end
    {
        let cut = Err(Fault::new("this JSON is cut short"));
        return if whole && array && !closed { cut } else { Ok(whole.then(Sniffed::default)) };
    }
    let mut sniffed = Sniffed {
        format: Some(Format::Json { array, nulls: request.options.nulls.clone() }),
        data_offset: offset as u64,
        data_line: request.options.skip.unwrap_or(0),
        ..Sniffed::default()
    };
    if request.census {
        let (mut reader, mut census) = (Reader::new(&[], array, &[]), Census::default());
        let (records, extent) = reader.read(body, usize::MAX, whole);
        match extent.bad.first() {
            _ if !records.objects.spans.is_empty() => {}
            None if !whole => return Ok(None),
            bad => bad.map_or(Ok(()), |bad| Err(bad.fault.clone()))?,
        }
        survey(&records.objects, request.options.date_format.as_ref(), &mut census);
        let contents = census.contents.unwrap_or_default();
        if contents.other_members.is_some() && request.declared.is_empty() {
            return Err(Contents::too_many_keys());
        }
        let (names, census) = contents.members.into_iter().unzip();
        sniffed.header = Some(Header { names, guessed: false });
        (sniffed.census, sniffed.sampled_rows) = (census, records.objects.spans.len() as u64);
    }
    Ok(Some(sniffed))
}

/// Guesses where the first record from `from` on begins: at an object that only more objects follow.
pub fn find_record(bytes: &[u8], from: usize, array: bool) -> Option<usize> {
    const TRIES: usize = 4096;
    const RECORDS: usize = 4;
    let padded = padded(bytes);
    let json = Json { bytes: &padded, end: bytes.len() };
    let begins_line = |&at: &usize| at > 0 && bytes[at - 1] == b'\n';
    let is_followed = |&start: &usize| {
        let next = |at: usize| match json.value(at, 0).map(|object| after_gap(json, object.end(), false).0) {
            Ok(next) if next < json.end && bytes[next] == b'{' => Ok(next),
            Ok(next) if bytes[next..].trim_ascii() == b"]" => Err(at > start || array),
            Ok(end) | Err(end) => Err(end >= json.end && at > start),
        };
        (0..RECORDS).try_fold(start, |at, _| next(at)).err().unwrap_or(true)
    };
    let braces = memchr_iter(b'{', &bytes[from..]).map(|at| from + at).filter(|&at| with_indent(bytes, at) >= from);
    let found = braces.clone().find(begins_line).filter(|_| !array);
    found.or_else(|| braces.take(TRIES).find(is_followed)).map(|at| with_indent(bytes, at))
}
