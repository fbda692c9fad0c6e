//! Columns from folders named `key=value`.

use super::sniff::Seen;
use weir_kernels::values::look::look;
use weir_ql::plan::{Schema, SchemaColumn};
use weir_spec::{Census, Conventions, Declared, FolderValues, Look, Type, fold_case};

/// Adds the columns that the files do not have themselves, and gives each file's values of them.
pub fn add_columns(schema: &mut Schema, seen: &[Seen]) -> Vec<FolderValues> {
    let is_new = |(key, _): &(String, Option<String>)| {
        key.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
            && !schema.columns.iter().any(|column| fold_case(&column.declared.name) == fold_case(key))
    };
    let named = |seen: &Seen| {
        seen.file.name.split('/').rev().skip(1).filter_map(weir_storage::decode_folder_name).filter(is_new).collect()
    };
    let named: Vec<FolderValues> = seen.iter().map(named).collect();
    let mut keys: Vec<&String> = Vec::new();
    for (key, _) in named.iter().flat_map(|values| values.iter().rev()) {
        keys.extend((!keys.iter().any(|known| fold_case(known) == fold_case(key))).then_some(key));
    }
    let value =
        |values: &FolderValues, key: &str| values.iter().find(|(own, _)| fold_case(own) == fold_case(key))?.1.clone();
    for key in &keys {
        let mut census = Census::default();
        named
            .iter()
            .filter_map(|values| value(values, key))
            .for_each(|value| census.count(look(value.as_bytes()), value.as_bytes()));
        let found = census.infer(&Conventions::default());
        // No folder's name is a stray, or needs a spelling.
        let is_plain =
            found.spelling.is_none() && found.ty != Type::Null && census.of(&[Look::Word, Look::Marker]) == 0;
        let declared = Declared::plain(schema.columns.len(), key, if is_plain { found.ty } else { Type::String });
        schema.columns.push(SchemaColumn { prunes: true, ..SchemaColumn::new(declared) });
    }
    named.iter().map(|values| keys.iter().map(|&key| (key.clone(), value(values, key))).collect()).collect()
}
