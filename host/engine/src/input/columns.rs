//! Settles an input's columns, and where each file keeps them.

use super::{Listing, OpenInput, folders, notes::notes, sample::Sample, sniff::Seen};
use crate::table::message_columns;
use std::{collections::HashMap, mem::discriminant, sync::Arc};
use weir_ql::{
    Diagnostic, Result,
    plan::{Schema, SchemaColumn},
    script::Input,
};
use weir_spec::{Census, Declared, Format, FormatName, Type, fold_case};

type Positions = Vec<Option<usize>>;

pub fn match_up(seen: Vec<Seen>, input: &Input) -> Result<OpenInput> {
    if let Some(other) = seen.iter().find(|other| discriminant(&other.format) != discriminant(&seen[0].format)) {
        let error = format!("one of {} and {} is JSON, and the other is not", seen[0].file.name, other.file.name);
        return Err(Diagnostic::new(error).hint("read the two apart, or name the format of both: with (format = '…')"));
    }
    let has_keys = seen
        .first()
        .map_or(input.options.format == Some(FormatName::Json), |first| matches!(first.format, Format::Json { .. }));
    let is_typed = seen.first().is_some_and(|first| !first.sniffed.columns.is_empty());
    let (columns, positions) = match &input.declared[..] {
        _ if !input.messages.0.is_empty() => (message_columns(&input.messages), vec![Vec::new(); seen.len()]),
        [] => found(&seen, has_keys)?,
        layout => (layout.to_vec(), declared(&seen, layout, has_keys)?),
    };
    let mut schema = Schema {
        columns: columns.into_iter().map(SchemaColumn::new).collect(),
        inferred: input.declared.is_empty() && input.messages.0.is_empty() && !is_typed,
        has_keys,
        is_sample: input.messages.0.is_empty() && !is_typed && !seen.iter().all(|seen| seen.whole),
        messages: input.messages.clone(),
        zone: input.timezone.clone().unwrap_or_default(),
    };
    let sample = sample(
        &seen,
        &positions,
        input,
        if is_typed || !input.messages.0.is_empty() { 0 } else { schema.columns.len() },
    );
    let open: Vec<_> = (0..sample.census.len()).filter(|&at| schema.columns[at].declared.format.is_none()).collect();
    sample.apply(&mut schema, open);
    if schema.inferred && schema.is_sample {
        // A column with no value yet waits for one to show its type. A pipe cannot wait.
        let blank = if seen.iter().any(|seen| seen.file.size().is_none()) { Type::String } else { Type::Null };
        for (at, column) in schema.columns.iter_mut().enumerate() {
            let ty = column.declared.ty.with_leaves(&|leaf| if *leaf == Type::Null { &blank } else { leaf }.clone());
            column.declared.ty = if sample.is_blank(at).is_some() { blank.clone() } else { ty };
        }
    }
    let (notes, width) = (notes(&seen, input, &schema), schema.columns.len());
    let folders = folders::add_columns(&mut schema, &seen);
    let open = |((seen, mut positions), folders): ((Seen, Positions), _)| {
        positions.resize(width, None);
        Arc::new(seen.open(positions, folders))
    };
    let files = seen.into_iter().zip(positions).zip(folders).map(open).collect();
    Ok(OpenInput { listing: Listing::Files(files), schema, sample, notes })
}

fn sample(seen: &[Seen], positions: &[Positions], input: &Input, columns: usize) -> Sample {
    let mut census = vec![Census::default(); columns];
    for (seen, positions) in seen.iter().zip(positions).filter(|(seen, _)| !seen.sniffed.census.is_empty()) {
        let own = positions.iter().map(|position| seen.sniffed.census.get((*position)?));
        census.iter_mut().zip(own).for_each(|(census, own)| own.into_iter().for_each(|own| census.merge(own)));
    }
    let delimiter = seen.first().and_then(|first| first.format.text()).map(|text| text.dialect.delimiter.clone());
    Sample { census, options: input.options.clone(), delimiter: delimiter.unwrap_or_default() }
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
    (0..seen.width()).map(name).collect()
}

/// All the names that the files have, in the order they first come. JSON's keys may differ by case alone.
fn found(seen: &[Seen], has_keys: bool) -> Result<(Vec<Declared>, Vec<Positions>)> {
    let (mut columns, mut places, mut all_positions) = (Vec::new(), HashMap::new(), Vec::new());
    for next in seen {
        // A file without a header, such as a later piece of a split log, has the first file's columns.
        let named_by = if next.sniffed.header.is_some() || has_keys { next } else { &seen[0] };
        if named_by.width() != next.width() {
            let [(a, a_width), (b, b_width)] = [named_by, next].map(|seen| (&seen.file.name, seen.width()));
            return Err(Diagnostic::new(format!(
                "{a} has {a_width} fields in a row, but {b} has {b_width} and no header"
            ))
            .hint("read the two apart, or declare the fields that they share in a column file"));
        }
        let keys = next.sniffed.header.as_ref().filter(|_| has_keys).map(|header| header.names.clone());
        let mut positions = Vec::new();
        for (position, name) in keys.unwrap_or_else(|| names(named_by)).into_iter().enumerate() {
            let column = *places.entry(if has_keys { name.clone() } else { fold_case(&name) }).or_insert_with(|| {
                let own = next.sniffed.columns.get(position).cloned().unwrap_or(Declared::plain(0, &name, Type::Null));
                columns.push(Declared { index: columns.len(), ..own });
                columns.len() - 1
            });
            positions.resize(positions.len().max(column + 1), None);
            positions[column] = Some(position);
        }
        all_positions.push(positions);
    }
    Ok((columns, all_positions))
}

/// Columns follow a header that holds their names, and otherwise their indexes.
fn declared(seen: &[Seen], layout: &[Declared], has_keys: bool) -> Result<Vec<Positions>> {
    let by_name = |seen: &Seen| -> Positions {
        let names = seen.sniffed.header.as_ref().map(|_| names(seen)).unwrap_or_default();
        let places: HashMap<_, _> = names.iter().enumerate().map(|(at, name)| (fold_case(name), at)).collect();
        layout.iter().map(|column| places.get(&fold_case(&column.name)).copied()).collect()
    };
    let named: Vec<Positions> = seen.iter().map(by_name).collect();
    let names_are_the_files = named.iter().any(|positions| positions.iter().all(Option::is_some));
    let place = |(seen, named): (&Seen, Positions)| {
        let moved = layout.iter().zip(&named).any(|(column, position)| position.is_some_and(|at| at != column.index));
        if has_keys || moved || (names_are_the_files && named.iter().any(Option::is_some)) {
            return Ok(named);
        }
        check_indexes(seen, layout)?;
        Ok(layout.iter().map(|column| Some(column.index)).collect())
    };
    seen.iter().zip(named).map(place).collect()
}

fn check_indexes(seen: &Seen, layout: &[Declared]) -> Result<()> {
    let (first, last, width, file) = (&layout[0], &layout[layout.len() - 1], seen.width(), &seen.file.name);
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
