//! Columns whose values are in the names of a file's folders.

use super::{Decoded, parse_cells};
use crate::{
    Result,
    column::TextsBuilder,
    eval::Evaluator,
    frame::{Columns, Frame},
    udf::Udfs,
};
use std::rc::Rc;
use weir_spec::{Expr, Fault, Field, FolderValues, Zone};

pub fn folder_column<'a>(values: impl IntoIterator<Item = Option<&'a str>>, field: &Field) -> Decoded {
    let (mut texts, mut nulls) = (TextsBuilder::default(), Vec::new());
    for value in values {
        texts.push(value.unwrap_or_default().as_bytes());
        nulls.push(value.is_none());
    }
    // A folder's name must mean the same to every script.
    parse_cells(texts.finish(), Some(nulls), &field.ty, &Field { zone: Zone::default(), ..field.clone() })
}

/// Whether a condition over `fields` can hold for rows with each of these values. Where it fails, the scan is left to
/// say why.
pub fn select_files(condition: &Expr, fields: &[Field], files: &[FolderValues]) -> Result<Vec<bool>> {
    let evaluator = Evaluator::new(condition, &Udfs::new(|_, _, _| Err(Fault::new("no function can be called here"))))?;
    let value = |file: &'_ FolderValues, field: &Field| file.iter().position(|(name, _)| *name == field.name);
    let (mut columns, mut unsure) = (Vec::new(), vec![false; files.len()]);
    for field in fields {
        let decoded = folder_column(files.iter().map(|file| file[value(file, field)?].1.as_deref()), field);
        files.iter().zip(&mut unsure).for_each(|(file, unsure)| *unsure |= value(file, field).is_none());
        decoded.misfits.iter().for_each(|misfit| unsure[misfit.row as usize] = true);
        columns.push(Rc::new(decoded.column));
    }
    let holds =
        evaluator.eval(&Frame::new(&Columns { columns: &columns, rows: files.len() })).map(|holds| holds.is(true));
    Ok(unsure
        .iter()
        .enumerate()
        .map(|(file, &unsure)| unsure || holds.as_ref().map_or(true, |holds| holds[file]))
        .collect())
}
