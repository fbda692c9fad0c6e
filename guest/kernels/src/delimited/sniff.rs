//! Finds a file's separators, title and header from its first bytes. The result is plain options that a user could
//! have typed, so nothing on the fast path knows that they were guessed.

use super::{
    header::{self, Verdict},
    presets::Preset,
    records::Reader,
    sample::{Record, sample},
    total,
};
use crate::{
    Result,
    column::{Column, padded},
    read::{BYTE_ORDER_MARK, Records},
    values::look::{look, survey},
};
use memchr::{memchr_iter, memmem};
use weir_spec::{
    Census, Declared, Dialect, Fault, Format, FormatName, Header, Look, SniffRequest, Sniffed, TextLayout, TotalRow,
    Type,
};

const DELIMITERS: [&str; 5] = [",", "\t", ";", "|", "\u{1}"];
const SAMPLED_RECORDS: usize = 64;
/// A head with fewer records than this is too short to judge by.
const ENOUGH_RECORDS: usize = 3;

/// One way to read the head.
pub struct Reading<'a> {
    pub dialect: Dialect,
    /// Without the empty ones.
    pub records: Vec<Record<'a>>,
    /// The commonest number of fields.
    pub width: usize,
    broken: bool,
}

/// Gives nothing if more of the file is needed.
pub fn sniff(request: &SniffRequest, head: &[u8], whole: bool) -> Result<Option<Sniffed>> {
    let unmarked = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head);
    let Some(preset) = Preset::of(&request.options, unmarked, whole)? else { return Ok(None) };
    let request = &SniffRequest { options: preset.options.clone(), ..request.clone() };
    let options = &request.options;
    let mut dialect = Dialect {
        line_separator: line_separator(options.line_separator.as_deref(), head),
        quote: options.quote.unwrap_or(Some(b'"')),
        escape: options.escape.flatten(),
        comment: options.comment.clone().flatten(),
        nulls: options.nulls.clone(),
        ..Dialect::default()
    };
    let mut offset = if head.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
    for _ in 0..options.skip.unwrap_or(0) {
        match memmem::find(&head[offset..], dialect.terminator()) {
            Some(at) => offset += at + dialect.terminator().len(),
            None => return Ok(whole.then(Sniffed::default)),
        }
    }
    let body = &head[offset..];
    if let Some(FormatName::Lines | FormatName::Regex(_)) = options.format {
        // A line ends before any such delimiter could divide it.
        dialect.delimiter = dialect.line_separator.clone().unwrap_or("\n".into());
    } else if let Some(delimiter) = &options.delimiter {
        dialect.delimiter.clone_from(delimiter);
    } else if memchr::memchr(0, &body[..body.len().min(1024)]).is_some() && options.line_separator.is_none() {
        return Err(Fault::new("this is not a text file, or it is UTF-16 without a byte-order mark")
            .hint("save it as CSV, or name its encoding: with (encoding = 'utf-16le')"));
    }
    let read = |dialect: &Dialect| match options.delimiter {
        Some(_) if options.is_named_tsv && !body.contains(&b'\t') => Some(best_reading(request, dialect, body, whole))
            .filter(|other| other.is_beyond_doubt(request))
            .unwrap_or_else(|| Reading::new(dialect.clone(), body, whole)),
        Some(_) => Reading::new(dialect.clone(), body, whole),
        None => best_reading(request, dialect, body, whole),
    };
    let mut reading = read(&dialect);
    for other in other_marks(request, &dialect, body, whole) {
        let other = read(&Dialect { comment: reading.dialect.comment.clone().or(other.comment), ..other });
        if other.evenness() > reading.evenness()
            && other.width >= reading.width
            && !other.loses_header(&reading, request)
        {
            reading = other;
        }
    }
    if reading.records.len() < ENOUGH_RECORDS && !whole && !reading.broken {
        return Ok(None);
    }
    if body.trim_ascii().is_empty() {
        return Ok(Some(Sniffed::default()));
    }
    let (mut sniffed, mut layout) = reading.layout(request, preset)?;
    sniffed.data_offset += offset as u64;
    let (before, data) = head.split_at(sniffed.data_offset as usize);
    sniffed.data_line = memmem::find_iter(before, layout.dialect.terminator()).count() as u64;
    let comments = layout.dialect.comment.iter().map(|mark| {
        let lines = before[offset..].split(|byte| byte == &layout.dialect.terminator()[0]);
        lines.filter(|line| line.starts_with(mark.as_bytes())).count() as u64
    });
    sniffed.title_lines += comments.sum::<u64>();
    layout.total_row = options.total_row.unwrap_or_else(|| match layout.has_header && layout.width > 1 {
        true => total::judge(&reading.records, data, &layout.dialect, whole),
        false => TotalRow::Keep,
    });
    sniffed.ends_with_total = options.total_row.is_none() && layout.total_row == TotalRow::Skip;
    if request.census {
        take_census(&mut sniffed, &layout, request, data, whole)?;
    }
    Ok(Some(Sniffed { format: Some(Format::Delimited(Box::new(layout))), ..sniffed }))
}

/// The dialects with a comment mark or an escape that are worth a try.
fn other_marks(request: &SniffRequest, dialect: &Dialect, body: &[u8], whole: bool) -> Vec<Dialect> {
    let (options, lines) = (&request.options, Dialect { quote: None, ..dialect.clone() });
    let lines = sample(body, &lines, whole, SAMPLED_RECORDS).records;
    let begins =
        |mark: &&str| options.comment.is_none() && lines.iter().any(|line| line.text.starts_with(mark.as_bytes()));
    // `#fff` may well be data, so the longer mark is tried first.
    let comments =
        ["# ", "#"].into_iter().filter(begins).map(|mark| Dialect { comment: Some(mark.into()), ..dialect.clone() });
    let has_escapes =
        options.escape.is_none() && dialect.quote.is_some_and(|quote| memmem::find(body, &[b'\\', quote]).is_some());
    comments.chain(has_escapes.then(|| Dialect { escape: Some(b'\\'), ..dialect.clone() })).collect()
}

fn line_separator(given: Option<&str>, head: &[u8]) -> Option<String> {
    let head = &head[..head.len().min(16 << 10)];
    let (feeds, pairs) = (memchr_iter(b'\n', head).count(), memmem::find_iter(head, "\r\n").count());
    match given {
        Some("\n") => None,
        Some("\r\n") if feeds == pairs => None,
        Some(other) => Some(other.into()),
        None => (pairs == 0 && memchr_iter(b'\r', head).count() > feeds).then(|| "\r".into()),
    }
}

fn best_reading<'a>(request: &SniffRequest, base: &Dialect, body: &'a [u8], whole: bool) -> Reading<'a> {
    let read = |delimiter: &str| Reading::new(Dialect { delimiter: delimiter.into(), ..base.clone() }, body, whole);
    let needed = request.declared.iter().map(|column| column.index + 1).max().unwrap_or(0);
    let occurs = |delimiter: &&str| memmem::find(body, delimiter.as_bytes()).is_some();
    // A space separates fields only where a layout asks for several and nothing else does.
    let readings = |delimiters: &[&str]| -> Vec<_> {
        delimiters.iter().copied().filter(occurs).map(read).filter(Reading::is_table).collect()
    };
    let mut tables = readings(&DELIMITERS);
    if tables.is_empty() && needed > 1 {
        tables = readings(&[" "]);
    }
    let contested = tables.len() > 1;
    let merit = |table: &Reading| {
        contested.then(|| {
            (table.width + 1 >= needed, table.evenness(), table.is_exactly(&request.declared), table.cleanness())
        })
    };
    match tables.into_iter().rev().max_by_key(merit) {
        Some(best) if best.is_spaced(false) => read(&format!("{} ", best.dialect.delimiter)),
        Some(best) => best,
        None => read(","),
    }
}

impl<'a> Reading<'a> {
    fn new(dialect: Dialect, body: &'a [u8], whole: bool) -> Reading<'a> {
        let mut sample = sample(body, &dialect, whole, SAMPLED_RECORDS);
        if sample.records.iter().all(Record::is_blank) {
            sample = super::sample::sample(body, &dialect, whole, usize::MAX);
        }
        sample.records.retain(|record| !record.is_blank());
        let widths = || sample.records.iter().map(|record| record.fields.len());
        let commonest = widths().filter(|&width| width > 1).rev().max_by_key(|&a| widths().filter(|&b| a == b).count());
        Reading { dialect, width: commonest.unwrap_or(1), records: sample.records, broken: sample.broken }
    }

    /// The share of records with the commonest width, in thousandths.
    fn evenness(&self) -> usize {
        let even = self.records.iter().filter(|record| record.fits(self.width)).count();
        even * 1000 / (self.records.len() + usize::from(self.broken)).max(1)
    }

    /// Whether it has just the declared fields, and no word where the layout has another type.
    fn is_exactly(&self, declared: &[Declared]) -> bool {
        let Some(row) = self.records.last().filter(|_| declared.len() == self.width) else { return false };
        declared.iter().all(|column| {
            row.fields.get(column.index).is_some_and(|field| column.ty == Type::String || look(field) != Look::Word)
        })
    }

    /// The share of fields that no other delimiter seems to divide, in thousandths.
    fn cleanness(&self) -> usize {
        let fields = || self.records.iter().flat_map(|record| &record.fields);
        let is_clean = |field: &&&[u8]| {
            let is_number = field.iter().all(|byte| b"0123456789-.,".contains(byte));
            is_number || field.starts_with(b"\"") || !field.iter().any(|byte| b",\t;|\x01\"".contains(byte))
        };
        fields().filter(is_clean).count() * 1000 / fields().count().max(1)
    }

    /// Whether the delimiter shapes the file, and does not merely occur in a single column of text.
    fn is_table(&self) -> bool {
        let Some(first) = self.records.first().filter(|_| self.width > 1) else { return false };
        let names_a_column = first.fields.len() == 1 && !first.text.contains(&b' ') && header::is_name(first.text);
        let even = self.evenness();
        (first.fields.len() > 1 && (even >= 500 || self.dialect.delimiter == ","))
            || self.title_len(None) > 0
            || (even >= 500 && !names_a_column)
    }

    /// Whether a space follows every delimiter, as people type it.
    fn is_spaced(&self, but_for_quotes: bool) -> bool {
        let later = self.records.iter().flat_map(|record| &record.fields[1..]);
        let mut later = later.filter(|field| !(but_for_quotes && field.starts_with(b"\""))).peekable();
        let aligned = |field: &[u8]| field.starts_with(b"  ");
        let spaced = later.peek().is_some() && later.all(|field| field.starts_with(b" ") && !aligned(field));
        spaced && matches!(&self.dialect.delimiter[..], "," | ";")
    }

    /// Whether a header such as `#id,name` would be taken for a comment.
    fn loses_header(&self, plain: &Reading, request: &SniffRequest) -> bool {
        let first = plain.records.get(plain.title_len(Some(request))).filter(|first| first.fits(self.width));
        first.is_some_and(|first| self.records.iter().all(|record| record.start != first.start))
            && header::judge(&self.records, &self.dialect, Some(request)) != Verdict::Header
    }

    fn layout(&self, request: &SniffRequest, preset: Preset) -> Result<(Sniffed, TextLayout)> {
        let options = &request.options;
        let has_title = options.skip.is_none() && options.header != Some(false);
        let (title, table) = self.records.split_at(if has_title { self.title_len(Some(request)) } else { 0 });
        let verdict = match options.header {
            _ if table.is_empty() => Verdict::Row,
            Some(true) => Verdict::Header,
            Some(false) => Verdict::Row,
            None => header::judge(table, &self.dialect, Some(request)),
        };
        let Preset { quirks, pattern, names, columns, header, .. } = preset;
        let (dialect, pad, keeps_empty_rows) = (self.dialect.clone(), options.pad, options.keeps_empty_rows);
        let mut layout = TextLayout {
            dialect,
            width: self.width,
            has_header: matches!(verdict, Verdict::Header | Verdict::Guess),
            header,
            pad,
            keeps_empty_rows,
            total_row: TotalRow::Keep,
            trims: options.trim.unwrap_or_else(|| self.is_spaced(true)),
            pattern,
            quirks,
            positions: Vec::new(),
        };
        let mut sniffed = Sniffed { title_lines: title.len() as u64, columns, ..Sniffed::default() };
        let needed = request.declared.iter().map(|column| column.index + 1).fold(1, usize::max);
        match verdict {
            Verdict::Row if layout.pattern.is_some() || options.format == Some(FormatName::Lines) => layout.width = 1,
            Verdict::Row if preset.width > 0 => layout.width = preset.width,
            // With nothing to go by, the scan is left to report the first record.
            Verdict::Row if table.is_empty() => layout.width = needed,
            Verdict::Row | Verdict::LikelyRow if pad => {
                layout.width = table.iter().map(|row| row.fields.len()).fold(needed, usize::max);
            }
            Verdict::Row | Verdict::LikelyRow if table[0].fields.len() == 1 && self.evenness() < 500 => {
                layout.width = 1
            }
            Verdict::Row => {}
            Verdict::LikelyRow => sniffed.may_have_header = true,
            Verdict::Unclear => return Err(header::unclear(&table[0])),
            Verdict::Header | Verdict::Guess => {
                let (first, rows) = (&table[0], &table[1..]);
                let mut names = header::names(first, &self.dialect)?;
                let last = names.len() - 1;
                if last > 0 && first.fields[last].is_empty() && rows.iter().all(|row| row.fits(last)) {
                    names.pop();
                }
                (layout.width, sniffed.data_offset) = (names.len(), first.end as u64);
                layout.header = if first.fields.len() > 1 { first.text.to_vec() } else { Vec::new() };
                sniffed.header = Some(Header { names, guessed: verdict == Verdict::Guess });
            }
        }
        // A preset finds its columns by their places, whatever a line that is taken for a header has.
        if options.format == Some(FormatName::Combined) {
            layout.width = self.width.max(preset.width);
        } else if !sniffed.columns.is_empty() && preset.width > 0 {
            layout.width = preset.width;
        }
        let own_names: Vec<_> = sniffed.columns.iter().map(|column| column.name.clone()).chain(names).collect();
        if !own_names.is_empty()
            && (sniffed.header.is_none() || layout.pattern.is_some() || !sniffed.columns.is_empty())
        {
            sniffed.header = Some(Header { names: own_names, guessed: false });
        }
        Ok((sniffed, layout))
    }
}

fn take_census(
    sniffed: &mut Sniffed,
    layout: &TextLayout,
    request: &SniffRequest,
    data: &[u8],
    whole: bool,
) -> Result<()> {
    let mut reader = Reader::new(layout.clone())?;
    let (records, _) = reader.read(padded(data), usize::MAX, whole);
    // A declared index can make the layout any width, but a row has no more fields than bytes.
    let width = if request.declared.is_empty() { layout.width } else { layout.width.min(data.len() + 1) };
    sniffed.census = vec![Census::default(); sniffed.header.as_ref().map_or(width, |header| header.names.len())];
    // Under a declared layout it only tells how numbers and times are spelled, which a few rows show.
    let few: Vec<_> = (0..records.rows().min(SAMPLED_RECORDS) as u32).collect();
    for (position, census) in sniffed.census.iter_mut().enumerate().filter(|_| sniffed.columns.is_empty()) {
        let (texts, nulls) =
            records.cells(position, Some(&few[..]).filter(|_| !request.declared.is_empty()), &Type::String);
        survey(&Column::of_texts(texts, nulls), request.options.date_format.as_ref(), census);
    }
    sniffed.sampled_rows = records.rows() as u64;
    Ok(())
}
