//! Values that do not fit their column, and what to tell the user of them.

use crate::{
    column::{Column, List, Texts, flags},
    values::look::look,
};
use weir_spec::{Doubt, Fault, Field, Look, Type, excerpt};

/// A column, in which what did not fit is NULL.
pub struct Decoded {
    pub column: Column,
    pub misfits: Vec<Misfit>,
}

impl Decoded {
    pub fn blanking(column: Column, misfits: Vec<Misfit>) -> Decoded {
        let blanks = (!misfits.is_empty()).then(|| flags(misfits.iter().map(|misfit| misfit.row), column.rows()));
        Decoded { column: blanks.iter().fold(column, |column, blanks| column.or_null(blanks)), misfits }
    }
}

pub struct Misfit {
    pub row: u32,
    /// From the column to the value, such as `.items[].size`.
    path: String,
    cause: Cause,
}

pub enum Cause {
    Value {
        text: Vec<u8>,
        ty: Type,
    },
    NewKey(String),
    Depth(usize),
    /// Finishes a sentence about the value.
    Damage(String),
}

impl Misfit {
    pub fn new(row: u32, cause: Cause) -> Misfit {
        Misfit { row, path: String::new(), cause }
    }

    pub fn value(row: u32, texts: &Texts, ty: &Type) -> Misfit {
        let text = texts.get(row as usize);
        // A wide struct would fill the screen, and its kind says enough.
        let ty = if let Type::Struct(_) = ty { Type::Struct(Vec::new()) } else { ty.clone() };
        Misfit::new(row, Cause::Value { text: text[..text.len().min(512)].into(), ty })
    }

    pub fn within(self, field: &str) -> Misfit {
        Misfit { path: format!(".{field}{}", self.path), ..self }
    }

    /// The misfit of an item, as that of its row.
    pub fn in_list(self, offsets: &[u32]) -> Misfit {
        Misfit { row: List::row_of(offsets, self.row), path: format!("[]{}", self.path), ..self }
    }

    /// Whether it may only show that something was wrongly inferred of the column.
    pub fn is_in_doubt(&self, field: &Field, doubt: Doubt) -> bool {
        match &self.cause {
            _ if doubt == Doubt::None => false,
            Cause::Value { ty: Type::Json, .. } | Cause::Depth(_) | Cause::Damage(_) => false,
            Cause::Value { text, ty } if field.inferred => {
                doubt == Doubt::All || *ty == Type::Null || look(text) != Look::Word
            }
            Cause::Value { text, ty } => !ty.is_nested() && field.format.is_none() && look(text).needs_spelling(),
            Cause::NewKey(_) => true,
        }
    }

    pub fn fault(&self, field: &Field) -> Fault {
        let name = excerpt(format!("{}{}", field.name, self.path).as_bytes());
        let fault = match &self.cause {
            Cause::Value { text, ty } => wrong_value(&name, text, ty, field),
            Cause::NewKey(key) => {
                let whose = if name.is_empty() { "this record".into() } else { format!("`{name}`") };
                Fault::new(format!("{whose} has a key that the first records do not: `{}`", excerpt(key.as_bytes())))
                    .hint("name the columns that are wanted, or declare them all")
            }
            Cause::Depth(most) => Fault::new(format!("`{}` is nested more than {most} deep", field.name)),
            Cause::Damage(what) => {
                Fault::new(format!("`{name}` {what}")).hint("the record is damaged, or was written with another schema")
            }
        };
        Fault { misfit: self.is_in_doubt(field, Doubt::All), ..fault }
    }
}

fn wrong_value(name: &str, text: &[u8], ty: &Type, field: &Field) -> Fault {
    let shown = excerpt(text);
    let fault = Fault::new(match (ty, &field.format) {
        (Type::Null, _) => format!("column `{name}` seemed empty, but holds \"{shown}\""),
        (Type::Json, _) => return Fault::new(format!("column `{name}` holds {shown}, which is not valid JSON")),
        (Type::Struct(_), _) => format!("column `{name}` holds \"{shown}\", which is not a struct of its type"),
        (_, None) => format!("column `{name}` holds \"{shown}\", which is not {}", ty.a()),
        (_, Some(format)) => format!("column `{name}` holds \"{shown}\", which is not {} like '{format}'", ty.a()),
    });
    let fitting = match look(text) {
        Look::Integer | Look::LongInteger if *ty == Type::Int => "long",
        Look::HugeInteger => "decimal(38,0)",
        Look::Fraction | Look::PointOrThousands if ty.is_integer() => "double",
        Look::LongFraction if ty.is_number() => "a decimal with enough digits, or as double to round it",
        Look::Timestamp if *ty == Type::Date => "timestamp",
        Look::Quantity if ty.is_number() => {
            return fault.hint(format!(
                "signs such as $ and % are not read; declare `{name}` as string and convert it, for example: \
                 cast(replace({name}, '$', '') as double)"
            ));
        }
        look if ty.is_number() && look.needs_spelling() => {
            return fault.hint("name the decimal mark: with (decimal = ',') or (decimal = '.')");
        }
        look if ty.is_time() && (!field.inferred || look.needs_spelling()) => {
            let examples = match ty {
                Type::Date => "date('%d/%m/%Y') or date('%Y%m%d')",
                _ => "timestamp('%d/%m/%Y %H:%M') or timestamp('epoch')",
            };
            return fault.hint(format!("give the type the file's format, such as {examples}"));
        }
        _ => {
            return fault.hint(format!(
                "mend the value; or read it as NULL: with (null = '{shown}'); or drop such rows: with (on_error = 'skip'); \
                 or declare `{}` as string",
                field.name
            ));
        }
    };
    fault.hint(format!("declare `{name}` as {fitting}"))
}
