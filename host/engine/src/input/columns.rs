//! Settles an input's columns, and where each file keeps them.

use super::{OpenFile, OpenInput, Seen, notes::notes};
use std::collections::HashMap;
use weir_ql::{Diagnostic, Result, plan::Schema, script::Input};
use weir_spec::{Census, Declared, FileLayout, Type, fold_case};

type Positions = Vec<Option<usize>>;

pub fn match_up(seen: Vec<Seen>, input: &Input) -> Result<OpenInput> {
    let (schema, positions, sample) = if input.declared.is_empty() {
        inferred(&seen)?
    } else {
        (Schema { columns: input.declared.clone(), ..Schema::default() }, declared(&seen, &input.declared)?, None)
    };
    let notes = notes(&seen, input);
    let open = |(Seen { file, sniffed, .. }, mut positions): (Seen, Positions)| {
        positions.resize(schema.columns.len(), None);
        let has_header = sniffed.header.is_some();
        let header = sniffed.header.map(|header| header.raw).unwrap_or_default();
        let layout =
            FileLayout { name: file.name.clone(), dialect: sniffed.dialect, width: sniffed.width, header, positions };
        OpenFile { file, layout, has_header, data_offset: sniffed.data_offset, data_line: sniffed.data_line }
    };
    Ok(OpenInput { files: seen.into_iter().zip(positions).map(open).collect(), schema, sample, notes })
}

/// A header's names, made usable: an empty one is called by its place, and a repeated one is numbered.
fn names(seen: &Seen) -> Vec<String> {
    let mut taken = std::collections::HashSet::new();
    let name = |at: usize| {
        let given = seen.sniffed.header.as_ref().map(|header| &header.names[at]).filter(|name| !name.is_empty());
        let base = given.cloned().unwrap_or_else(|| format!("c{at}"));
        let mut candidates = [base.clone()].into_iter().chain((2..).map(|count| format!("{base}_{count}")));
        candidates.find(|name| taken.insert(fold_case(name))).expect("there is no end of numbers")
    };
    (0..seen.sniffed.width).map(name).collect()
}

/// All the names that the files have, in the order they first come.
fn inferred(seen: &[Seen]) -> Result<(Schema, Vec<Positions>, Option<Vec<Census>>)> {
    let (mut columns, mut places, mut all_positions) = (Vec::<(String, Census)>::new(), HashMap::new(), Vec::new());
    for next in seen {
        // A file without a header, such as a later piece of a split log, has the first file's columns.
        let named_by = if next.sniffed.header.is_some() { next } else { &seen[0] };
        if named_by.sniffed.width != next.sniffed.width {
            let [(a, a_width), (b, b_width)] = [named_by, next].map(|seen| (&seen.file.name, seen.sniffed.width));
            return Err(Diagnostic::new(format!(
                "{a} has {a_width} fields in a row, but {b} has {b_width} and no header"
            ))
            .hint("read the two apart, or declare the fields that they share in a column file"));
        }
        let mut positions = Vec::new();
        for (position, name) in names(named_by).into_iter().enumerate() {
            let column = *places.entry(fold_case(&name)).or_insert_with(|| {
                columns.push((name, Census::default()));
                columns.len() - 1
            });
            positions.resize(positions.len().max(column + 1), None);
            positions[column] = Some(position);
            next.sniffed.census.get(position).into_iter().for_each(|census| columns[column].1.merge(census));
        }
        all_positions.push(positions);
    }
    let is_sample = !seen.iter().all(|seen| seen.whole);
    let is_pipe = seen.iter().any(|seen| seen.file.size().is_none());
    let column = |(index, (name, census)): (usize, &(String, Census))| {
        let ty = match is_sample && census.is_blank() {
            true if is_pipe => Type::String,
            true => Type::Null,
            false => census.best_type(),
        };
        Declared { index, name: name.clone(), description: String::new(), ty, format: None }
    };
    let text_causes = columns.iter().map(|(_, census)| census.text_cause()).collect();
    let schema = Schema { columns: columns.iter().enumerate().map(column).collect(), inferred: true, text_causes };
    Ok((schema, all_positions, is_sample.then(|| columns.into_iter().map(|(_, census)| census).collect())))
}

/// Columns follow a header that holds their names, and otherwise their indexes.
fn declared(seen: &[Seen], layout: &[Declared]) -> Result<Vec<Positions>> {
    let by_name = |seen: &Seen| -> Positions {
        let names = seen.sniffed.header.as_ref().map(|_| names(seen)).unwrap_or_default();
        let places: HashMap<_, _> = names.iter().enumerate().map(|(at, name)| (fold_case(name), at)).collect();
        layout.iter().map(|column| places.get(&fold_case(&column.name)).copied()).collect()
    };
    let named: Vec<Positions> = seen.iter().map(by_name).collect();
    let names_are_the_files = named.iter().any(|positions| positions.iter().all(Option::is_some));
    let place = |(seen, named): (&Seen, Positions)| {
        let moved = layout.iter().zip(&named).any(|(column, position)| position.is_some_and(|at| at != column.index));
        if moved || (names_are_the_files && named.iter().any(Option::is_some)) {
            return Ok(named);
        }
        check_indexes(seen, layout)?;
        Ok(layout.iter().map(|column| Some(column.index)).collect())
    };
    seen.iter().zip(named).map(place).collect()
}

fn check_indexes(seen: &Seen, layout: &[Declared]) -> Result<()> {
    let (first, last, width, file) = (&layout[0], &layout[layout.len() - 1], seen.sniffed.width, &seen.file.name);
    let from_zero = "indexes start at 0: take 1 from each";
    if last.index >= width {
        let error = Diagnostic::new(format!(
            "the layout has `{}` at index {}, but rows of {file} have {width} field(s)",
            last.name, last.index
        ));
        return Err(match last.index == width && first.index > 0 {
            true => error.hint(format!("it was probably counted from 1; {from_zero}")),
            false => error.hint("check the layout, or name the delimiter: with (delimiter = '…')"),
        });
    }
    if first.index == 1 {
        return Err(Diagnostic::new("the layout's lowest index is 1, so it was probably counted from 1")
            .hint(format!("{from_zero}; or, if it is right, declare field 0 too")));
    }
    Ok(())
}
