//! Spreadsheets often end in a row of sums, which a query would count twice.

use super::sample::{Record, sample};
use crate::{column::Span, read::BadRecord};
use memchr::memmem;
use weir_spec::{Dialect, Fault, TotalRow, excerpt};

const LABELS: [&str; 8] = ["total", "totals", "grand total", "summe", "gesamt", "totaal", "合计", "总计"];

/// Whether the first field that is not empty is a label.
fn is_labelled(mut line: &[u8], dialect: &Dialect) -> bool {
    while let Some(rest) = line.strip_prefix(dialect.delimiter.as_bytes()) {
        line = rest;
    }
    let start = &line[..line.len().min(32)];
    let label = memmem::find(start, dialect.delimiter.as_bytes()).and_then(|end| str::from_utf8(&start[..end]).ok());
    label
        .is_some_and(|label| LABELS.iter().any(|known| known.eq_ignore_ascii_case(label.trim_matches(['"', ':', ' ']))))
}

/// The last line that has anything in it, if it is labelled as a total.
pub fn find(bytes: &[u8], dialect: &Dialect) -> Option<Span> {
    let is_filler = |byte: &u8| byte.is_ascii_whitespace() || dialect.delimiter.as_bytes().contains(byte);
    let last = bytes.iter().rposition(|byte| !is_filler(byte))?;
    let start = memmem::rfind(&bytes[..last], dialect.terminator()).map_or(0, |at| at + dialect.terminator().len());
    is_labelled(&bytes[start..], dialect).then(|| Span::new(start, last + 1 - start))
}

/// What to do with such a line, given the first rows of the file, or all.
pub fn judge(first_rows: &[Record], data: &[u8], dialect: &Dialect, whole: bool) -> TotalRow {
    let mut earlier = first_rows.iter().rev().filter(|row| is_filled(row)).skip(1);
    if earlier.any(|row| is_labelled(row.text, dialect)) {
        // The label is one of the column's values.
        TotalRow::Keep
    } else if whole && find(data, dialect).is_some() {
        judge_by_sums(data, dialect)
    } else {
        TotalRow::Ask
    }
}

fn is_filled(row: &Record) -> bool {
    row.fields.iter().any(|field| !field.is_empty())
}

fn judge_by_sums(data: &[u8], dialect: &Dialect) -> TotalRow {
    let mut rows = sample(data, dialect, true, usize::MAX).records;
    rows.retain(is_filled);
    let Some((total, rows @ [_, ..])) = rows.split_last() else { return TotalRow::Keep };
    let number = |row: &Record, column: usize| {
        str::from_utf8(row.fields.get(column)?).ok()?.trim_matches(['"', ' ']).replace(',', ".").parse::<f64>().ok()
    };
    let is_sum = |column: usize| {
        let sum: f64 = rows.iter().filter_map(|row| number(row, column)).sum();
        number(total, column).is_some_and(|total| total != 0.0 && (sum - total).abs() <= total.abs() * 1e-9)
    };
    if (1..total.fields.len()).any(is_sum) { TotalRow::Skip } else { TotalRow::Ask }
}

pub fn unclear(line: Span, bytes: &[u8]) -> BadRecord {
    let fault = Fault::new(format!("the last row could be a total of the others: {}", excerpt(line.of(bytes))))
        .hint("leave it out: with (total_row = 'skip'); or read it as a row: with (total_row = 'keep')");
    BadRecord::new(line, fault)
}
