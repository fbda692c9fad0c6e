//! Tells a header from a row.

use super::sample::Record;
use crate::{
    Result,
    read::{BYTE_ORDER_MARK, not_utf8},
    values::look::look,
};
use std::collections::HashSet;
use weir_spec::{Declared, Dialect, Fault, Look, SniffRequest, Type, excerpt, fold_case};

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Header,
    /// More likely a header than not.
    Guess,
    /// More likely a row than a header whose names are numbers.
    LikelyRow,
    Row,
    /// Either a header or a bad row.
    Unclear,
}

/// A field without its quotes and the spaces around it.
fn bare<'a>(field: &'a [u8], dialect: &Dialect) -> &'a [u8] {
    match field.trim_ascii() {
        [open, inner @ .., close] if Some(*open) == dialect.quote && open == close => inner.trim_ascii(),
        field => field,
    }
}

/// Numbers, times and addresses begin with a digit; names do not.
fn is_value(cell: &[u8]) -> bool {
    matches!(cell, [b'0'..=b'9', ..] | [b'-' | b'+' | b'.', b'0'..=b'9', ..]) || look(cell) == Look::Bool
}

pub fn is_name(cell: &[u8]) -> bool {
    let is_address =
        cell.starts_with(b"/") || cell.contains(&b'@') && cell[0] != b'@' || cell.windows(3).any(|w| w == b"://");
    !cell.is_empty() && !is_value(cell) && look(cell) != Look::Marker && !is_address
}

/// Judges the first of `records`.
pub fn judge(records: &[Record], dialect: &Dialect, request: Option<&SniffRequest>) -> Verdict {
    let cells = |record: &Record<'_>| -> Vec<Vec<u8>> {
        let is_null = |field: &[u8]| dialect.nulls.iter().any(|null| null.as_bytes() == field);
        record
            .fields
            .iter()
            .map(|field| if is_null(field) { Vec::new() } else { bare(field, dialect).to_vec() })
            .collect()
    };
    let first = cells(&records[0]);
    let is_row = |record: &&Record| line(record) != records[0].text && record.fields.len() + 1 >= first.len();
    let rows: Vec<_> = records[1..].iter().filter(is_row).take(24).map(cells).collect();
    let folded: HashSet<_> = first.iter().map(|cell| fold_case(&String::from_utf8_lossy(cell))).collect();
    let known = |name: &String| folded.contains(&fold_case(name));
    match request {
        Some(request) if !request.declared.is_empty() => {
            let named = request.declared.iter().filter(|column| known(&column.name)).count();
            by_layout(&first, &rows, &request.declared, named)
        }
        Some(SniffRequest { earlier_header: earlier, .. }) if !earlier.is_empty() => {
            match (earlier.iter().filter(|name| known(name)).count(), by_contrast(&first, &rows)) {
                (shared, _) if shared * 2 >= earlier.len().min(first.len()) => Verdict::Header,
                (0, Verdict::Guess) => Verdict::Unclear,
                (_, verdict) => verdict,
            }
        }
        _ => match by_contrast(&first, &rows) {
            Verdict::Guess => by_repeats(records),
            verdict => verdict,
        },
    }
}

/// Files that were joined each bring their byte-order mark.
fn line<'a>(record: &Record<'a>) -> &'a [u8] {
    record.text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(record.text)
}

/// Tests a guessed header. Where rows repeat, a line that comes again is just one of them.
fn by_repeats(records: &[Record]) -> Verdict {
    let (again, others): (Vec<_>, Vec<_>) = records[1..].iter().map(line).partition(|&text| text == records[0].text);
    let rows_repeat = others.iter().collect::<HashSet<_>>().len() < others.len();
    match (again.len(), records[0].fields.len()) {
        (0, _) => Verdict::Guess,
        _ if rows_repeat => Verdict::Row,
        (1, 1) => Verdict::Guess,
        (_, 1) => Verdict::Row,
        _ => Verdict::Unclear,
    }
}

fn by_layout(first: &[Vec<u8>], rows: &[Vec<Vec<u8>>], declared: &[Declared], named: usize) -> Verdict {
    let has_value = first.iter().any(|cell| is_value(cell));
    if named == declared.len() || (named * 2 >= declared.len() && named > 1 && !has_value) {
        return Verdict::Header;
    }
    let is_word =
        |row: &[Vec<u8>], at: usize| row.get(at).is_some_and(|cell| is_name(cell) && look(cell) == Look::Word);
    let spelled_in_digits = |column: &&Declared| !matches!(column.ty, Type::String | Type::Bool);
    let misfits =
        |column: &&Declared| is_word(first, column.index) && !rows.iter().any(|row| is_word(row, column.index));
    match declared.iter().filter(spelled_in_digits).filter(misfits).count() {
        _ if has_value => Verdict::Row,
        0 => by_stray_name(first, rows, declared),
        misfits if misfits + named > 1 => Verdict::Header,
        _ => Verdict::Unclear,
    }
}

/// Judges a line that fits the layout's types, by the few declared names that it may hold.
fn by_stray_name(first: &[Vec<u8>], rows: &[Vec<Vec<u8>>], declared: &[Declared]) -> Verdict {
    let place = |column: &Declared| {
        let at = first.iter().position(|cell| fold_case(&String::from_utf8_lossy(cell)) == fold_case(&column.name))?;
        rows.iter().all(|row| row.get(at) != Some(&first[at])).then_some(at)
    };
    if declared.iter().any(|column| place(column) == Some(column.index)) {
        Verdict::Header
    } else if declared.iter().any(|column| place(column).is_some()) && first.iter().all(|cell| is_name(cell)) {
        Verdict::Unclear
    } else {
        Verdict::Row
    }
}

/// A header is a row of names above columns that hold something else.
fn by_contrast(first: &[Vec<u8>], rows: &[Vec<Vec<u8>>]) -> Verdict {
    // `echoes` is how often a name is itself a value of its column.
    let (mut unlike, mut alike, mut echoes, mut name_recurs, mut value_recurs) = (0, 0, 0, false, false);
    for (at, cell) in first.iter().enumerate().filter(|(_, cell)| !cell.is_empty()) {
        let is_present = |cell: &&Vec<u8>| !matches!(look(cell), Look::Empty | Look::Marker);
        let below: Vec<_> = rows.iter().filter_map(|row| row.get(at)).filter(is_present).collect();
        let copies = below.iter().filter(|other| **other == cell).count();
        if is_value(cell) {
            let is_never_a_name = matches!(look(cell), Look::Code | Look::Timestamp);
            value_recurs |= copies > 0 || (is_never_a_name && below.iter().any(|other| look(other) == look(cell)));
        } else {
            let letters = |cell: &[u8]| cell.iter().copied().filter(|byte| !byte.is_ascii_digit()).collect::<Vec<_>>();
            let numbered_alike = |other: &&Vec<u8>| letters(cell).len() < cell.len() && letters(cell) == letters(other);
            name_recurs |= copies > 0 || below.iter().any(numbered_alike);
            echoes = echoes.max(copies);
        }
        let holds_values = below.iter().filter(|cell| is_value(cell)).count() * 2 > below.len();
        unlike += usize::from(holds_values && is_name(cell));
        alike += usize::from(
            !is_name(cell) && (holds_values || below.is_empty() || below.iter().any(|cell| !is_name(cell))),
        );
    }
    let named = first.iter().filter(|cell| is_name(cell)).count();
    let row =
        if !name_recurs && (first[0].is_empty() || is_name(&first[0])) { Verdict::LikelyRow } else { Verdict::Row };
    match (unlike, alike) {
        (1.., 0) if echoes == 0 => Verdict::Header,
        (1, 0) if echoes > 1 => Verdict::Unclear,
        (1.., 0) => Verdict::Guess,
        _ if name_recurs || value_recurs => row,
        (1.., _) if unlike >= alike => Verdict::Guess,
        (1.., _) => Verdict::Unclear,
        (0, 0) if named > 0 && named + 1 >= first.len() => Verdict::Guess,
        _ => row,
    }
}

pub fn names(header: &Record, dialect: &Dialect) -> Result<Vec<String>> {
    let name = |field: &&[u8]| {
        let name = str::from_utf8(bare(field, dialect)).map_err(|_| not_utf8(&excerpt(header.text)))?;
        let quote = dialect.quote.filter(|&quote| field.first() == Some(&quote)).map(char::from);
        Ok(quote.map_or_else(|| name.into(), |quote| name.replace(&format!("{quote}{quote}"), &quote.to_string())))
    };
    header.fields.iter().map(name).collect()
}

pub fn unclear(first: &Record) -> Fault {
    Fault::new(format!("line 1 could be a header or a row: {}", excerpt(first.text)))
        .hint("say which: with (header = true) or (header = false)")
}
