//! The columns of an input, and the fields that a scan of it offers.

use weir_spec::{Declared, Expr, Fault, Field, Inference, Messages, Op, Origin, TextCause, Type, Zone};

/// A column's place here is what `Origin::Column` refers to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    pub columns: Vec<SchemaColumn>,
    pub inferred: bool,
    /// Each record names its own columns, as JSON does.
    pub has_keys: bool,
    /// What was inferred comes from only a part of the input.
    pub is_sample: bool,
    /// Empty unless it is protobuf.
    pub messages: Messages,
    /// That of times which are written without one.
    pub zone: Zone,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SchemaColumn {
    pub declared: Declared,
    /// Why it cannot be read as its type.
    pub ambiguity: Option<Fault>,
    pub text_cause: Option<TextCause>,
    /// Its value may be known from a file's folder, so that a condition on it can rule the file out.
    pub prunes: bool,
}

impl SchemaColumn {
    pub fn new(declared: Declared) -> SchemaColumn {
        SchemaColumn { declared, ambiguity: None, text_cause: None, prunes: false }
    }

    pub fn adopt(&mut self, Inference { ty, spelling, ambiguity, text_cause }: Inference) {
        (self.declared.ty, self.declared.format) = (ty, spelling);
        (self.ambiguity, self.text_cause) = (ambiguity, text_cause);
    }
}

/// What a scan offers after the columns: `_file` and `_offset`, and two that have no name.
const HIDDEN: usize = 4;

impl Schema {
    /// What a scan can decode: each column, the hidden ones, and each column as the text that it stands as.
    pub(super) fn fields(&self) -> Vec<Field> {
        let columns = || self.columns.iter().enumerate();
        let field = |at, name, ty| Field { inferred: self.inferred, ..Field::plain(name, Origin::Column(at), ty) };
        let typed = columns().map(|(at, SchemaColumn { declared, text_cause, .. })| Field {
            format: declared.format.clone(),
            zone: if declared.ty.holds(&Type::Timestamp) || declared.ty.holds(&Type::Date) {
                self.zone.clone()
            } else {
                Zone::default()
            },
            text_cause: text_cause.clone(),
            ..field(at, &declared.name, declared.ty.clone())
        });
        let keys = self.columns.iter().filter(|_| self.has_keys).map(|column| column.declared.name.clone());
        let hidden: [_; HIDDEN] = [
            Field::plain("_file", Origin::File, Type::String),
            Field::plain("_offset", Origin::Offset, Type::Long),
            Field::plain("", Origin::Record, Type::Json),
            Field::plain("", Origin::KnownKeys(keys.collect()), Type::Bool),
        ];
        let as_text = |ty: &Type| ty.with_leaves(&|leaf| if *leaf == Type::Json { Type::Json } else { Type::String });
        let texts = columns().map(|(at, column)| field(at, &column.declared.name, as_text(&column.declared.ty)));
        typed.chain(hidden).chain(texts).collect()
    }

    pub(super) fn record(&self) -> Expr {
        Expr::column(self.columns.len() + 2, Type::Json)
    }

    /// A condition that always holds, but fails where a record has a key that the columns lack.
    pub(super) fn has_known_keys(&self) -> Expr {
        Expr::column(self.columns.len() + 3, Type::Bool)
    }
}

/// A column of the scan, or a value inside one, as the text that the file holds.
pub fn as_text(expr: &Expr, fields: &[Field]) -> Option<Expr> {
    let columns = fields.len().checked_sub(HIDDEN)? / 2;
    match expr.op {
        Op::Column(column) if column < columns => {
            Some(Expr::column(columns + HIDDEN + column, fields[columns + HIDDEN + column].ty.clone()))
        }
        _ if super::projection::is_access(expr) => {
            let mut access = expr.clone();
            access.args[0] = as_text(&expr.args[0], fields)?;
            Some(Expr { ty: super::projection::accessed_type(&access), ..access })
        }
        _ => None,
    }
}
