//! Column files: one line a column, `index, name, description, type`.

use crate::{Diagnostic, Result, syntax::parse_type};
use weir_spec::{Declared, fold_case};

const HEADING: &str = "# index, name, description, type\n";

pub fn parse(text: &str, file_name: &str) -> Result<Vec<Declared>> {
    let mut columns = Vec::new();
    let lines = text.lines().flat_map(|line| line.split('\r')).enumerate();
    let says_something =
        |line: &str| !line.trim_start().starts_with('#') && line.contains(|c: char| !" \t,;".contains(c));
    for (count, (number, line)) in lines.filter(|(_, line)| says_something(line)).enumerate() {
        let is_heading =
            count == 0 && !line.trim_start_matches([' ', '\t', '"']).starts_with(|c: char| c.is_ascii_digit());
        if !is_heading {
            column(line).and_then(|column| add(&mut columns, column)).map_err(|error| {
                let twin = line.contains('，').then(|| "type the plain `,` instead of `，`".into());
                Diagnostic::new(format!("{file_name}:{}: {}", number + 1, error.message))
                    .maybe_hint(twin.or(error.hint))
            })?;
        }
    }
    if columns.is_empty() { Err(malformed(&format!("{file_name} declares no column"))) } else { Ok(columns) }
}

/// Whether the text is a column file, if only one with no column yet.
pub fn is_one(text: &str) -> bool {
    text.is_empty() || text == HEADING || parse(text, "").is_ok()
}

fn malformed(message: &str) -> Diagnostic {
    Diagnostic::new(message).hint("each line of a column file is like: 0, start_time, when the flow began, timestamp")
}

/// The type and the description may both hold commas, so the type is the longest end of the line that is one.
fn column(line: &str) -> Result<Declared> {
    let separator = line.trim().chars().find(|c| ",\t;".contains(*c)).unwrap_or(',');
    let cells = split(line.trim(), separator);
    let cells = &cells[..cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1)];
    let [index, name, rest @ ..] = cells else { return Err(malformed("this line is too short")) };
    let (index, name) = (unquote(index), unquote(name));
    let index = index.parse::<u32>().map_err(|_| malformed(&format!("`{index}` is not a field's index")))? as usize;
    if rest.is_empty() || name.is_empty() {
        return Err(malformed("a name and a type are needed"));
    }
    let joined = |cells: &[&str]| unquote(&cells.join(&separator.to_string()));
    let type_at = (0..rest.len()).find(|&at| parse_type(&joined(&rest[at..])).is_ok()).unwrap_or(rest.len() - 1);
    let (ty, format) = parse_type(&joined(&rest[type_at..]))?;
    Ok(Declared { index, name, description: joined(&rest[..type_at]), ty, format })
}

/// Splits at the separators outside double quotes. People put a space after the comma, which CSV does not allow.
fn split(line: &str, separator: char) -> Vec<&str> {
    let (mut quoted, balanced) = (false, line.matches('"').count().is_multiple_of(2));
    let is_separator = |c| {
        quoted ^= c == '"' && balanced;
        c == separator && !quoted
    };
    line.split(is_separator).collect()
}

fn unquote(cell: &str) -> String {
    let cell = cell.trim();
    let inside = |quote: &str| Some(cell.strip_prefix(quote)?.strip_suffix(quote)?.replace(&quote.repeat(2), quote));
    inside("\"").or_else(|| inside("`")).unwrap_or_else(|| cell.into())
}

/// Adds a column to a layout, unless its name or its field is taken.
pub fn add(layout: &mut Vec<Declared>, column: Declared) -> Result<()> {
    if let Some(other) = layout.iter().find(|other| other.index == column.index) {
        return Err(Diagnostic::new(format!("field {} is already declared, as `{}`", other.index, other.name)));
    }
    let name = fold_case(&column.name);
    if layout.iter().any(|other| other.name.len() == column.name.len() && fold_case(&other.name) == name) {
        return Err(Diagnostic::new(format!("there is already a column `{}`", column.name)));
    }
    layout.insert(layout.partition_point(|other| other.index < column.index), column);
    Ok(())
}

pub fn type_text(column: &Declared) -> String {
    match &column.format {
        Some(format) => format!("{}('{}')", column.ty, format.to_string().replace('\'', "''")),
        None => column.ty.to_string(),
    }
}

pub fn write(columns: &[Declared]) -> String {
    let cell = |text: &str| {
        let text = text.replace(char::is_control, " ");
        let needs_quotes = text.contains([',', '"', '`']) || text.trim() != text;
        if needs_quotes { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
    };
    let line = |c: &Declared| format!("{}, {}, {}, {}\n", c.index, cell(&c.name), cell(&c.description), type_text(c));
    columns.iter().fold(HEADING.into(), |text, column| text + &line(column))
}
