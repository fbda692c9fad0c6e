//! The names of types.

use super::{lexer::Class, parser::Parser};
use crate::{Result, suggest};
use weir_spec::{MAX_PRECISION, Spelling, Type};

const TYPES: [&str; 14] = [
    "bool",
    "int",
    "long",
    "double",
    "decimal",
    "string",
    "date",
    "timestamp",
    "ip",
    "binary",
    "json",
    "array",
    "map",
    "struct",
];
/// How deep arrays, maps and structs may nest.
const MAX_NESTING: usize = 64;

impl Parser<'_> {
    pub fn type_name(&mut self) -> Result<Type> {
        self.type_within(MAX_NESTING)
    }

    fn type_within(&mut self, levels: usize) -> Result<Type> {
        let name = self.take(&[Class::Word], "a type")?;
        let levels = levels
            .checked_sub(1)
            .ok_or_else(|| name.span.error(format!("this type is nested more than {MAX_NESTING} deep")))?;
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
            "ip" | "inet" => Type::Ip,
            "binary" | "bytes" | "blob" => Type::Binary,
            "json" => Type::Json,
            "array" => Type::Array(Box::new(self.in_angles(|parser| parser.type_within(levels))?)),
            "map" => Type::Map(Box::new(self.in_angles(|parser| {
                let key = parser.type_within(levels)?;
                parser.expect(",")?;
                Ok([key, parser.type_within(levels)?])
            })?)),
            "struct" => Type::Struct(self.in_angles(|parser| parser.fields(levels))?),
            other => {
                return Err(name
                    .span
                    .error(format!("there is no type `{other}`"))
                    .maybe_hint(suggest(other, "types", TYPES)));
            }
        })
    }

    fn in_angles<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let hint = "write it like array<long>, map<string,long> or struct<at:timestamp,url:string>";
        self.expect("<").map_err(|error| error.hint(hint))?;
        let inner = inner(self)?;
        self.expect(">").map(|()| inner).map_err(|error| error.hint(hint))
    }

    fn fields(&mut self, levels: usize) -> Result<Vec<(String, Type)>> {
        let mut names = std::collections::HashSet::new();
        self.list(|parser| {
            let name = parser.name()?;
            if !names.insert(weir_spec::fold_case(&name.value)) {
                return Err(name.span.error(format!("this struct has two fields called `{}`", name.value)));
            }
            parser.expect(":")?;
            Ok((name.value, parser.type_within(levels)?))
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

    /// A type, and for a time or a number perhaps its format.
    pub fn column_type(&mut self) -> Result<(Type, Option<Spelling>)> {
        let ty = self.type_name()?;
        if !(ty.is_time() || ty.is_number()) || !self.sees("(") {
            return Ok((ty, None));
        }
        let text = self.in_parentheses(|parser| parser.take(&[Class::Text], "a format in quotes"))?;
        let unknown = || {
            let hint = match ty.is_time() {
                true => {
                    "write one like '%d/%m/%Y %H:%M:%S'; or 'day_first' or 'month_first'; or 'epoch', 'epoch_ms', 'epoch_us' or 'epoch_ns'"
                }
                false => "write '1,234.5' or '1.234,5'",
            };
            text.span
                .error(format!("'{}' is not a {} format", text.value, if ty.is_time() { "time" } else { "number" }))
                .hint(hint)
        };
        let format = Spelling::parse(&text.value)
            .filter(|format| format.is_of_numbers() == ty.is_number())
            .ok_or_else(unknown)?;
        Ok((ty, Some(format)))
    }
}
