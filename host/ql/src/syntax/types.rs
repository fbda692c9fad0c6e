//! The names of types.

use super::{lexer::Class, parser::Parser};
use crate::{Result, suggest};
use weir_spec::{MAX_PRECISION, TimeFormat, Type};

const TYPES: [&str; 8] = ["bool", "int", "long", "double", "decimal", "string", "date", "timestamp"];

impl Parser<'_> {
    pub fn type_name(&mut self) -> Result<Type> {
        let name = self.take(&[Class::Word], "a type")?;
        Ok(match &name.value.to_ascii_lowercase()[..] {
            "bool" | "boolean" => Type::Bool,
            "int" | "integer" | "smallint" | "tinyint" => Type::Int,
            "long" | "bigint" => Type::Long,
            "double" | "float" | "real" => Type::Double,
            "decimal" | "numeric" => self.decimal()?,
            "string" | "varchar" | "text" | "char" => {
                if self.sees("(") {
                    self.in_parentheses(|parser| parser.whole_number::<u32>("a length"))?;
                }
                Type::String
            }
            "date" => Type::Date,
            "timestamp" | "datetime" => Type::Timestamp,
            other => {
                return Err(name
                    .span
                    .error(format!("there is no type `{other}`"))
                    .maybe_hint(suggest(other, "types", TYPES)));
            }
        })
    }

    fn decimal(&mut self) -> Result<Type> {
        let (start, hint) = (self.peek().span, "decimal(12,2) has 12 digits, 2 of them after the point");
        let digits = self.in_parentheses(|parser| {
            let precision = parser.whole_number("a number of digits")?;
            Ok((precision, if parser.eat(",") { parser.whole_number("a number of digits")? } else { 0 }))
        });
        match digits.map_err(|error| error.hint(hint))? {
            (precision @ 1..=MAX_PRECISION, scale) if scale <= precision => Ok(Type::Decimal { precision, scale }),
            _ => Err(self
                .since(start)
                .error(format!("a decimal has from 1 to {MAX_PRECISION} digits in all"))
                .hint(hint)),
        }
    }

    /// A type, and for a time perhaps its format.
    pub fn column_type(&mut self) -> Result<(Type, Option<TimeFormat>)> {
        let ty = self.type_name()?;
        if !ty.is_time() || !self.sees("(") {
            return Ok((ty, None));
        }
        let text = self.in_parentheses(|parser| parser.take(&[Class::Text], "a format in quotes"))?;
        let unknown = || {
            (text.span.error(format!("'{}' is not a time format", text.value)))
                .hint("write one like '%d/%m/%Y %H:%M:%S', or 'epoch', 'epoch_ms', 'epoch_us' or 'epoch_ns'")
        };
        Ok((ty, Some(TimeFormat::parse(&text.value).ok_or_else(unknown)?)))
    }
}
