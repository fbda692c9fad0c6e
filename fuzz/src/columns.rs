//! Columns to give a parser, and a check of those that it gives.

use std::rc::Rc;
use weir_kernels::{
    column::{Buffer, Column, Texts, TextsBuilder, read_block, write_block},
    json::to_json,
    key,
};
use weir_spec::Type;

/// They lie side by side, so a parser that reads past the end of one meets the next.
pub fn texts<'a>(all: impl IntoIterator<Item = &'a str>) -> Texts {
    let mut builder = TextsBuilder::default();
    all.into_iter().for_each(|text| builder.push(text.as_bytes()));
    builder.finish()
}

/// Each row as JSON, which must be UTF-8.
pub fn shown(column: &Column, ty: &Type) -> Vec<String> {
    let texts = to_json(column, ty);
    (0..column.rows()).map(|row| texts.str(row).into()).collect()
}

/// The same, once the column has proved fit for what comes after a parser: writing, grouping and the shuffle.
pub fn checked(column: Column, ty: &Type) -> Vec<String> {
    let (rows, columns, mut block) = (shown(&column, ty), [Rc::new(column)], Buffer::default());
    for row in &rows {
        assert!(serde_json::from_str::<serde::de::IgnoredAny>(row).is_ok(), "not JSON: {row}");
    }
    key::encode_ascending(&columns, rows.len());
    write_block(&columns, &Vec::from_iter(0..rows.len() as u32), &mut block);
    assert_eq!(shown(&read_block(block.into_padded()).0[0], ty), rows, "a block changed the rows");
    rows
}
