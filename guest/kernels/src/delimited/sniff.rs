//! Finds a file's separators, title and header from its first bytes. The result is plain options that a user could
//! have typed, so nothing on the fast path knows that they were guessed.

use super::{
    BYTE_ORDER_MARK,
    header::{self, Verdict},
    records::Reader,
    sample::{Record, sample},
};
use crate::{
    Result,
    column::padded,
    values::look::{look, survey},
};
use memchr::{memchr_iter, memmem};
use weir_spec::{Census, Declared, Dialect, Fault, FileLayout, Header, Look, SniffRequest, Sniffed, Type};

const DELIMITERS: [&str; 5] = [",", "\t", ";", "|", "\u{1}"];
const SAMPLED_RECORDS: usize = 64;
/// A head with fewer records than this is too short to judge by.
const ENOUGH_RECORDS: usize = 3;

/// One way to read the head.
struct Reading<'a> {
    dialect: Dialect,
    /// Without the empty ones.
    records: Vec<Record<'a>>,
    /// The commonest number of fields.
    width: usize,
    broken: bool,
}

/// Gives nothing if more of the file is needed.
pub fn sniff(request: &SniffRequest, head: &[u8], whole: bool) -> Result<Option<Sniffed>> {
    let options = &request.options;
    let mut dialect = Dialect {
        line_separator: line_separator(options.line_separator.as_deref(), head),
        quote: options.quote.unwrap_or(Some(b'"')),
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
    if let Some(delimiter) = &options.delimiter {
        dialect.delimiter.clone_from(delimiter);
    } else if memchr::memchr(0, &body[..body.len().min(1024)]).is_some() && options.line_separator.is_none() {
        return Err(Fault::new("this is not a text file, or it is UTF-16 without a byte-order mark")
            .hint("save it as CSV, or name its encoding: with (encoding = 'utf-16le')"));
    }
    let reading = match options.delimiter {
        Some(_) => Reading::new(dialect, body, whole),
        None => best_reading(request, &dialect, body, whole),
    };
    if reading.records.len() < ENOUGH_RECORDS && !whole && !reading.broken {
        return Ok(None);
    }
    if body.trim_ascii().is_empty() {
        return Ok(Some(Sniffed::default()));
    }

    let mut sniffed = reading.layout(request)?;
    sniffed.data_offset += offset as u64;
    let (before, data) = head.split_at(sniffed.data_offset as usize);
    sniffed.data_line = memmem::find_iter(before, sniffed.dialect.terminator()).count() as u64;
    sniffed.ends_with_total = whole && ends_with_total(data, &sniffed.dialect);
    if request.census {
        take_census(&mut sniffed, data, whole);
    }
    Ok(Some(sniffed))
}

/// Spreadsheets often end in a row of sums, which a query would count twice.
fn ends_with_total(data: &[u8], dialect: &Dialect) -> bool {
    const LABELS: [&str; 5] = ["total", "totals", "grand total", "合计", "总计"];
    let data = data.trim_ascii_end();
    let Some(at) = memmem::rfind(data, dialect.terminator()) else { return false };
    let last = String::from_utf8_lossy(&data[at + dialect.terminator().len()..]);
    let label = last.split_once(&dialect.delimiter).map_or("", |(label, _)| label.trim_matches(['"', ':', ' ']));
    LABELS.iter().any(|known| known.eq_ignore_ascii_case(label))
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
        Some(best) if best.is_spaced() => read(&format!("{} ", best.dialect.delimiter)),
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
    fn is_spaced(&self) -> bool {
        let mut later = self.records.iter().flat_map(|record| &record.fields[1..]);
        let aligned = |field: &[u8]| field.starts_with(b"  ");
        let spaced = later.all(|field| field.starts_with(b" ") && !aligned(field));
        spaced && matches!(&self.dialect.delimiter[..], "," | ";")
    }

    /// How many records come before a header that is beyond doubt.
    fn title_len(&self, request: Option<&SniffRequest>) -> usize {
        match self.prose_len(request) {
            0 => self.narrow_title_len(request),
            len => len,
        }
    }

    /// A title whose punctuation happens to divide it into fields, as in `Report: Jan, 2027`, or a row of merged cells.
    fn prose_len(&self, request: Option<&SniffRequest>) -> usize {
        let is_labelled = |line: &Record| line.text.starts_with(b"#") || memmem::find(line.fields[0], b": ").is_some();
        let is_spaced = |line: &Record| line.fields[1..].iter().any(|field| field.starts_with(b" "));
        let is_merged = |line: &Record| {
            line.fields.iter().all(|field| field.is_empty() || header::is_name(field))
                && line.fields.windows(2).any(|pair| !pair[0].is_empty() && pair[1].is_empty())
        };
        let is_prose =
            |line: &&Record| is_labelled(line) || is_spaced(line) || is_merged(line) || line.fields.len() == 1;
        let (title, table) = self.records.split_at(self.records.iter().take_while(is_prose).count());
        if title.iter().all(|line| line.fields.len() == 1) || !table.first().is_some_and(|first| first.fits(self.width))
        {
            return 0;
        }
        let is_surely_prose = |line: &Record| line.fields.len() == 1 || (is_labelled(line) && is_spaced(line));
        match header::judge(table, &self.dialect, request) {
            Verdict::Header => title.len(),
            Verdict::Guess if title.iter().all(is_surely_prose) => title.len(),
            _ => 0,
        }
    }

    /// A title that fills fewer fields than the table.
    fn narrow_title_len(&self, request: Option<&SniffRequest>) -> usize {
        let filled = |record: &Record| record.fields.iter().filter(|field| !field.is_empty()).count();
        let is_title = |record: &Record| {
            filled(record) < self.width && (record.fields.len() < self.width || filled(record) <= 1) && self.width > 1
        };
        let len = self.records.iter().take_while(|record| is_title(record)).count();
        let (title, table) = self.records.split_at(len);
        let (Some(last), Some(first)) = (title.last(), table.first()) else { return 0 };
        let set_apart =
            last.end < first.start || filled(last) == 0 || title.iter().any(|line| line.text.contains(&b' '));
        match header::judge(table, &self.dialect, request) {
            Verdict::Header => len,
            Verdict::Guess if set_apart && title.iter().all(|line| filled(line) <= 1) => len,
            _ => 0,
        }
    }

    fn layout(self, request: &SniffRequest) -> Result<Sniffed> {
        let options = &request.options;
        let has_title = options.skip.is_none() && options.header != Some(false);
        let (title, table) = self.records.split_at(if has_title { self.title_len(Some(request)) } else { 0 });
        let verdict = match options.header {
            _ if table.is_empty() => Verdict::Row,
            Some(true) => Verdict::Header,
            Some(false) => Verdict::Row,
            None => header::judge(table, &self.dialect, Some(request)),
        };
        let mut sniffed = Sniffed { dialect: self.dialect.clone(), width: self.width, ..Sniffed::default() };
        sniffed.title_lines = title.len() as u64;
        match verdict {
            // With nothing to go by, the scan is left to report the first record.
            Verdict::Row if table.is_empty() => {
                sniffed.width = request.declared.iter().map(|c| c.index + 1).fold(1, usize::max)
            }
            Verdict::Row | Verdict::LikelyRow if table[0].fields.len() == 1 && self.evenness() < 500 => {
                sniffed.width = 1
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
                (sniffed.width, sniffed.data_offset) = (names.len(), first.end as u64);
                let raw = if first.fields.len() > 1 { first.text.to_vec() } else { Vec::new() };
                sniffed.header = Some(Header { names, raw, guessed: verdict == Verdict::Guess });
            }
        }
        Ok(sniffed)
    }
}

fn take_census(sniffed: &mut Sniffed, data: &[u8], whole: bool) {
    let mut reader = Reader::new(FileLayout {
        name: String::new(),
        dialect: sniffed.dialect.clone(),
        width: sniffed.width,
        header: sniffed.header.as_ref().map_or_else(Vec::new, |header| header.raw.clone()),
        positions: Vec::new(),
    });
    let records = reader.read(padded(data), usize::MAX, whole);
    sniffed.census = vec![Census::default(); sniffed.width];
    for (position, census) in sniffed.census.iter_mut().enumerate() {
        survey(&records.text_column(position), census);
    }
    sniffed.sampled_rows = records.rows() as u64;
}
