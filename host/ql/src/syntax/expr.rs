//! Expressions, by precedence climbing. No word is reserved: it is a keyword only where a name could not stand.

use super::{
    MAX_DEPTH,
    ast::{Expr, Kind, Word},
    lexer::Class,
    parser::{Parser, too_deep},
};
use crate::{Result, Span, suggest};
use weir_kernels::values::time::{DAY, HOUR, MINUTE, SECOND};
use weir_spec::{Type, fold_case};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Lowest,
    Or,
    And,
    Not,
    Comparison,
    Concat,
    Sum,
    Product,
}

/// Each binary operator, and its name in the function table.
const OPERATORS: [(&str, Level, &str); 15] = [
    ("=", Level::Comparison, "="),
    ("==", Level::Comparison, "="),
    ("!=", Level::Comparison, "!="),
    ("<>", Level::Comparison, "!="),
    ("<", Level::Comparison, "<"),
    ("<=", Level::Comparison, "<="),
    (">", Level::Comparison, ">"),
    (">=", Level::Comparison, ">="),
    ("||", Level::Concat, "concat"),
    ("+", Level::Sum, "+"),
    ("-", Level::Sum, "-"),
    ("*", Level::Product, "*"),
    ("/", Level::Product, "/"),
    ("%", Level::Product, "%"),
    ("div", Level::Product, "div"),
];

const UNITS: [(&str, i64, bool); 7] = [
    ("second", SECOND, false),
    ("minute", MINUTE, false),
    ("hour", HOUR, false),
    ("day", DAY, false),
    ("week", 7 * DAY, false),
    ("month", 1, true),
    ("year", 12, true),
];

fn name_node(name: Word) -> Expr {
    Expr { kind: Kind::Name(name.value), args: Vec::new(), span: name.span, depth: 1 }
}

impl Parser<'_> {
    pub fn expr(&mut self) -> Result<Expr> {
        self.above(Level::Lowest).map_err(|error| self.or_spaced_name(error))
    }

    /// The next token as an expression of this kind.
    pub fn leaf(&mut self, kind: Kind) -> Expr {
        Expr { kind, args: Vec::new(), span: self.next().span, depth: 1 }
    }

    pub fn node(&self, first: Span, kind: Kind, args: Vec<Expr>) -> Result<Expr> {
        let depth = args.iter().map(|arg| arg.depth).max().unwrap_or(0) + 1;
        if depth > MAX_DEPTH {
            Err(too_deep(self.peek().span))
        } else {
            Ok(Expr { kind, args, span: self.since(first), depth })
        }
    }

    /// An expression whose operators all bind more tightly than `floor`.
    fn above(&mut self, floor: Level) -> Result<Expr> {
        let first = self.peek().span;
        let mut left = self.nested(Self::operand)?;
        loop {
            let operator = OPERATORS.iter().find(|(text, level, _)| *level > floor && self.sees(text));
            left = if let Some(&(_, level, name)) = operator {
                self.next();
                let right = self.above(level)?;
                self.node(first, Kind::call(name), vec![left, right])?
            } else if floor < Level::Comparison && self.sees_test() {
                self.test(left)?
            } else if floor < Level::And && self.sees("and") {
                self.chain(left, "and", Level::And, Kind::And)?
            } else if floor < Level::Or && self.sees("or") {
                self.chain(left, "or", Level::Or, Kind::Or)?
            } else {
                return Ok(left);
            };
        }
    }

    fn chain(&mut self, left: Expr, word: &str, level: Level, kind: Kind) -> Result<Expr> {
        let (first, mut args) = (left.span, vec![left]);
        while self.eat(word) {
            args.push(self.above(level)?);
        }
        self.node(first, kind, args)
    }

    fn sees_test(&self) -> bool {
        let word = self.ahead(usize::from(self.sees("not")));
        self.sees("is") || ["in", "between", "like", "ilike", "rlike"].iter().any(|test| word.is(test))
    }

    fn test(&mut self, left: Expr) -> Result<Expr> {
        let (first, mut args) = (left.span, vec![left]);
        let (is_null_test, negated) = (self.eat("is"), self.eat("not"));
        let kind = if is_null_test {
            self.expect("null")?;
            Kind::call("is null")
        } else if self.eat("in") {
            args.extend(self.in_parentheses(|parser| parser.nested(|parser| parser.list(Self::expr)))?);
            Kind::call("in")
        } else if self.eat("between") {
            args.push(self.above(Level::Comparison)?);
            self.expect("and")?;
            args.push(self.above(Level::Comparison)?);
            Kind::Between
        } else {
            let name = self.next().text.to_ascii_lowercase();
            args.push(self.above(Level::Comparison)?);
            if self.eat("escape") {
                if self.peek().class != Class::Text || self.peek().value().chars().count() != 1 {
                    return Err(self.expected("one character in quotes"));
                }
                args.push(self.operand()?);
            }
            Kind::call(&name)
        };
        let test = self.node(first, kind, args)?;
        if negated { self.node(first, Kind::call("not"), vec![test]) } else { Ok(test) }
    }

    /// A value, and any fields and indexes after it.
    fn operand(&mut self) -> Result<Expr> {
        let mut value = self.primary()?;
        loop {
            let first = value.span;
            value = if self.eat("[") {
                let index = self.expr()?;
                self.expect("]")?;
                self.node(first, Kind::Index, vec![value, index])?
            } else if self.eat(".") {
                let names = self.name_parts()?.into_iter().map(name_node);
                self.node(first, Kind::Field, [value].into_iter().chain(names).collect())?
            } else {
                return Ok(value);
            };
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        let (token, next) = (self.peek(), self.ahead(1));
        let starts_clause = ["group by", "order by"].iter().any(|clause| self.sees(clause))
            || ((token.is("from") || token.is("tofile")) && next.class == Class::Text)
            || (token.is("where") && matches!(next.class, Class::Word | Class::QuotedName) && !next.starts_line);
        match token.class {
            Class::Number => Ok(self.leaf(Kind::Number(token.value()))),
            Class::Text => {
                Ok(self.leaf(Kind::Text { text: token.value(), double_quoted: token.text.starts_with('"') }))
            }
            Class::Param => Ok(self.leaf(Kind::Param(token.value()))),
            Class::Word if !starts_clause => self.word(),
            Class::QuotedName => self.column(),
            _ if token.is("(") => {
                let inner = self.in_parentheses(Self::expr)?;
                Ok(Expr { span: self.since(token.span), ..inner })
            }
            _ if token.is("-") && next.class == Class::Number => {
                self.next();
                Ok(Expr { span: token.span.to(next.span), ..self.leaf(Kind::Number(format!("-{}", next.text))) })
            }
            _ if self.eat("-") => {
                let operand = self.nested(Self::operand)?;
                self.node(token.span, Kind::call("negative"), vec![operand])
            }
            _ if self.eat("+") => self.nested(Self::operand),
            _ => Err(self.expected("a column or a value")),
        }
    }

    fn word(&mut self) -> Result<Expr> {
        let (token, next) = (self.peek(), self.ahead(1));
        let is_call = next.is("(") && !next.starts_line;
        match &token.text.to_ascii_lowercase()[..] {
            "null" => Ok(self.leaf(Kind::Null)),
            "true" | "false" => Ok(self.leaf(Kind::Bool(token.is("true")))),
            "not" => {
                self.next();
                let operand = self.above(Level::Not)?;
                self.node(token.span, Kind::call("not"), vec![operand])
            }
            "case" if self.starts_operand(1) => self.case(),
            "cast" | "try_cast" if is_call => self.cast(),
            "interval" if is_call || matches!(next.class, Class::Number | Class::Param | Class::Text) => {
                self.interval()
            }
            "date" | "timestamp" if next.class == Class::Text && !next.starts_line => {
                let to = if self.next().is("date") { Type::Date } else { Type::Timestamp };
                let text = self.operand()?;
                self.node(token.span, Kind::Cast { to, lenient: false }, vec![text])
            }
            _ if is_call => self.call(),
            _ => self.column(),
        }
    }

    fn column(&mut self) -> Result<Expr> {
        let parts = self.name_parts()?;
        let (first, name) = (parts[0].span, parts.iter().map(|part| &part.value[..]).collect::<Vec<_>>().join("."));
        self.node(
            first,
            Kind::Name(name),
            if parts.len() > 1 { parts.into_iter().map(name_node).collect() } else { Vec::new() },
        )
    }

    fn starts_operand(&self, distance: usize) -> bool {
        let token = self.ahead(distance);
        match token.class {
            Class::Symbol => token.is("("),
            Class::Word => !["as", "from", "where", "is", "and", "or", "group", "order", "limit", "tofile"]
                .iter()
                .any(|word| token.is(word)),
            class => class != Class::End,
        }
    }

    pub fn eat_distinct(&mut self) -> bool {
        let is_name =
            [",", ")", "as", ";"].iter().any(|word| self.ahead(1).is(word)) || self.ahead(1).class == Class::End;
        !is_name && self.eat("distinct")
    }

    fn call(&mut self) -> Result<Expr> {
        let name = self.next();
        let (distinct, mut args) = self.in_parentheses(|parser| match parser.eat_distinct() {
            distinct if parser.sees(")") => Ok((distinct, Vec::new())),
            distinct if parser.sees("* )") => Ok((distinct, vec![parser.leaf(Kind::Star)])),
            distinct => Ok((distinct, parser.list(Self::expr)?)),
        })?;
        let filtered = self.eat("filter ( where");
        if filtered {
            args.push(self.expr()?);
            self.expect(")")?;
        }
        let call = self.node(name.span, Kind::Call { name: fold_case(name.text), distinct, filtered }, args)?;
        self.over(call)
    }

    fn case(&mut self) -> Result<Expr> {
        let (first, has_subject) = (self.next().span, !self.sees("when"));
        let mut args = if has_subject { vec![self.expr()?] } else { Vec::new() };
        self.expect("when")?;
        loop {
            args.push(self.expr()?);
            self.expect("then")?;
            args.push(self.expr()?);
            if !self.eat("when") {
                break;
            }
        }
        args.push(if self.eat("else") { self.expr()? } else { self.node(first, Kind::Null, Vec::new())? });
        self.expect("end")?;
        self.node(first, Kind::Case { has_subject }, args)
    }

    fn cast(&mut self) -> Result<Expr> {
        let word = self.next();
        let (value, to) = self.in_parentheses(|parser| {
            let value = parser.expr()?;
            parser.expect("as")?;
            Ok((value, parser.type_name()?))
        })?;
        self.node(word.span, Kind::Cast { to, lenient: word.is("try_cast") }, vec![value])
    }

    fn interval(&mut self) -> Result<Expr> {
        let (first, count) = (self.next().span, self.nested(Self::operand)?);
        let word = self.peek().text.to_ascii_lowercase();
        let Some(&(_, unit, in_months)) = UNITS.iter().find(|(name, ..)| *name == word.trim_end_matches('s')) else {
            return Err(self.expected("a unit of time").maybe_hint(suggest(
                &word,
                "units",
                UNITS.map(|(name, ..)| name),
            )));
        };
        self.next();
        self.node(first, Kind::Interval { unit, in_months }, vec![count])
    }
}
