//! What the user should know of how an input was read.

use super::Seen;
use weir_ql::{counted, script::Input};
use weir_spec::{Declared, Sniffed, fold_case};

const SETTLE: &str = "`with (header = true)` or `false` settles it";

/// Each kind of note is given once, for the first file that earns it.
pub fn notes(seen: &[Seen], input: &Input) -> Vec<String> {
    let first = |files: &[Seen], note: &dyn Fn(&Sniffed) -> Option<String>| {
        files.iter().find_map(|seen| Some(format!("{}: {}", seen.file.name, note(&seen.sniffed)?)))
    };
    let notes = [
        first(seen, &title),
        first(seen, &total),
        first(&seen[..seen.len().min(1)], &guess),
        first(seen, &|sniffed| other_names(sniffed, &input.declared)).filter(|_| input.options.header.is_none()),
        first(seen, &no_tabs).filter(|_| input.options.delimiter.is_none()),
    ];
    notes.into_iter().flatten().collect()
}

fn title(sniffed: &Sniffed) -> Option<String> {
    (sniffed.title_lines > 0).then(|| format!("passed over {} above the header", counted(sniffed.title_lines, "line")))
}

fn total(sniffed: &Sniffed) -> Option<String> {
    sniffed
        .ends_with_total
        .then(|| "the last row looks like a total, and is read like the others; `where` can leave it out".into())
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

/// The name `.tsv` decides the delimiter, even where it is wrong.
fn no_tabs(sniffed: &Sniffed) -> Option<String> {
    let is_divided = sniffed.header.as_ref().is_some_and(|header| header.names[0].contains([',', ';', '|']));
    (sniffed.dialect.delimiter == "\t" && sniffed.width == 1 && is_divided)
        .then(|| "has no tabs, so it is one column; `with (delimiter = '…')` names another delimiter".into())
}
