//! What the user should know of how an input was read.

use super::sniff::Seen;
use weir_ql::{counted, plan::Schema, script::Input};
use weir_spec::{Declared, Sniffed, Spelling, fold_case};

const SETTLE: &str = "`with (header = true)` or `false` settles it";

/// Each kind of note is given once, for the first file that earns it.
pub fn notes(seen: &[Seen], input: &Input, schema: &Schema) -> Vec<String> {
    let first = |files: &[Seen], note: &dyn Fn(&Seen) -> Option<String>| {
        files.iter().find_map(|seen| Some(format!("{}: {}", seen.file.name, note(seen)?)))
    };
    let notes = [
        first(seen, &|seen| title(&seen.sniffed)),
        first(seen, &|seen| total(&seen.sniffed)),
        first(&seen[..seen.len().min(1)], &|seen| guess(&seen.sniffed)),
        first(seen, &|seen| other_names(&seen.sniffed, &input.declared))
            .filter(|_| input.options.header.is_none() && !schema.has_keys),
        first(seen, &|_| decimal_commas(schema)).filter(|_| input.options.decimal.is_none() && schema.inferred),
        first(seen, &no_tabs).filter(|_| input.options.delimiter.is_none()),
    ];
    notes.into_iter().flatten().collect()
}

fn title(sniffed: &Sniffed) -> Option<String> {
    (sniffed.title_lines > 0).then(|| format!("passed over {} above the header", counted(sniffed.title_lines, "line")))
}

fn total(sniffed: &Sniffed) -> Option<String> {
    sniffed.ends_with_total.then(|| {
        "passed over the last row, which is a total of the others; `with (total_row = 'keep')` reads it".into()
    })
}

fn guess(sniffed: &Sniffed) -> Option<String> {
    match &sniffed.header {
        Some(header) => header.guessed.then(|| format!("took the first line for a header; {SETTLE}")),
        None => sniffed.may_have_header.then(|| format!("took the first line for a row; {SETTLE}")),
    }
}

fn other_names(sniffed: &Sniffed, layout: &[Declared]) -> Option<String> {
    let names = &sniffed.header.as_ref()?.names;
    let folded: std::collections::HashSet<_> = names.iter().map(|name| fold_case(name)).collect();
    let column = layout.iter().find(|column| !folded.contains(&fold_case(&column.name)))?;
    let (theirs, ours) = (weir_spec::excerpt(names.get(column.index)?.as_bytes()), &column.name);
    Some(format!("took the first line for a header, though it has `{theirs}` where the layout has `{ours}`; {SETTLE}"))
}

/// The name `.tsv` decides the delimiter, unless another is beyond doubt.
fn no_tabs(seen: &Seen) -> Option<String> {
    let is_divided = seen.sniffed.header.as_ref()?.names.first()?.contains([',', ';', '|']);
    (seen.format.text()?.dialect.delimiter == "\t" && seen.width() == 1 && is_divided)
        .then(|| "has no tabs, so it is one column; `with (delimiter = '…')` names another delimiter".into())
}

/// `1,2` could be a list.
fn decimal_commas(schema: &Schema) -> Option<String> {
    let has_commas = |column: &&Declared| {
        column.format == Some(Spelling::Number { mark: ',' }) && column.ty == weir_spec::Type::Double
    };
    let column = schema.columns.iter().map(|column| &column.declared).find(has_commas)?;
    Some(format!("read `{}` as numbers with decimal commas", weir_spec::excerpt(column.name.as_bytes())))
}
