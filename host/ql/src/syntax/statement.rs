//! Statements and declarations.

use super::{
    ast::{Files, Plain, Query, Setting, Source, Statement},
    lexer::Class,
    parser::Parser,
};
use crate::{Diagnostic, Located, Result, did_you_mean, suggest};
use weir_spec::Declared;

pub const STATEMENTS: [&str; 20] = [
    "Process",
    "Select",
    "Count",
    "CountD",
    "MapReduce",
    "Describe",
    "Input",
    "Output",
    "ResetColumn",
    "CreateColumn",
    "AddColumn",
    "Set",
    "Param",
    "AddPath",
    "LoadUdf",
    "Insert",
    "Create",
    "Alter",
    "Drop",
    "Show",
];

const CLAUSES: [&str; 8] = ["from", "lateral", "where", "group", "having", "order", "limit", "tofile"];

impl Parser<'_> {
    pub fn script(&mut self) -> Result<Vec<Located<Statement>>> {
        let mut statements = Vec::new();
        while !self.at_end() {
            if !self.eat(";") {
                let (first, statement) = (self.peek().span, self.statement()?);
                if !self.peek().starts_line && !self.sees(";") {
                    return Err(self.leftover(&statement));
                }
                statements.push(Located { value: statement, span: self.since(first) });
            }
        }
        Ok(statements)
    }

    fn leftover(&self, statement: &Statement) -> Diagnostic {
        let (error, found) = (self.expected("the end of the statement"), self.peek());
        let misspelt = did_you_mean(found.text, CLAUSES);
        match statement {
            _ if STATEMENTS.iter().any(|word| found.is(word)) => error.hint("start a new line, or put `;` before it"),
            Statement::Query(_) | Statement::Insert(..) if found.is("group") || found.is("order") => {
                error.hint(format!("write `{} by`", found.text))
            }
            Statement::Query(_) if misspelt.is_some() => error.maybe_hint(misspelt),
            Statement::Query(query) if self.sees_unseparated_item(query) => {
                let hint = format!("put a comma before another column, or write `as {}` to name this one", found.text);
                let or_one = self.spaced_name().map(|name| format!("; if it is one name, write {name}"));
                error.hint(hint + &or_one.unwrap_or_default())
            }
            Statement::Query(_) | Statement::Insert(..) | Statement::AddComputed(..) => self.or_spaced_name(error),
            _ => error,
        }
    }

    /// Whether the next word stands apart after a list item, and nothing after it shows it to be other than a name.
    fn sees_unseparated_item(&self, query: &Query) -> bool {
        let (found, next) = (self.peek(), self.ahead(1));
        let last_end = self.since(found.span).end;
        let follows_item = query.items.iter().chain(&query.group_by).any(|item| item.expr.span.end == last_end);
        let ends_there =
            next.starts_line || next.class == Class::Symbol || CLAUSES.iter().chain(&["as"]).any(|word| next.is(word));
        found.class == Class::Word && follows_item && last_end < found.span.start && ends_there
    }

    pub fn statement(&mut self) -> Result<Statement> {
        if self.sees_query() {
            return Ok(Statement::Query(Box::new(self.query()?)));
        }
        if self.sees_binding() {
            return self.binding();
        }
        if self.sees_bare_expression() {
            return Ok(Statement::Query(Box::new(self.bare_expression()?)));
        }
        let (unknown, word) = (self.expected("a statement"), self.next());
        let has_path = self.peek().class == Class::Text;
        Ok(match &word.text.to_ascii_lowercase()[..] {
            "resetcolumn" => Statement::ResetColumn(has_path.then(|| self.path()).transpose()?),
            "createcolumn" => Statement::CreateColumn(has_path.then(|| self.path()).transpose()?),
            "addcolumn" if self.peek().class == Class::Number => Statement::AddColumn(self.declared()?),
            "addcolumn" => {
                let name = self.name()?;
                self.expect("=").map_err(|error| {
                    error.hint("write `AddColumn 0, name, \"description\", type` or `AddColumn name = …`")
                })?;
                Statement::AddComputed(name, self.expr()?)
            }
            "addpath" => Statement::AddPath(self.path()?),
            "loadudf" => Statement::LoadUdf(self.path()?),
            "input" => Statement::Input(self.files()?),
            "output" => Statement::Output(self.path()?, self.options()?),
            "set" => Statement::Set(self.setting()?),
            "param" => {
                let name = self.name()?;
                self.expect("=")?;
                let is_reckoned =
                    ["(", "+", "-"].iter().any(|sign| self.ahead(1).is(sign)) && !self.ahead(1).starts_line;
                if is_reckoned {
                    Statement::TimeParam(name, self.expr()?)
                } else {
                    Statement::Param(name, self.plain()?)
                }
            }
            "describe" => {
                let value = match self.peek() {
                    _ if has_path => Some(Source::Files(self.files()?)),
                    next if next.starts_line || next.is(";") => None,
                    _ => Some(Source::Table(self.table_name()?)),
                };
                Statement::Describe(Located { value, span: word.span })
            }
            "insert" => Statement::Insert(self.insert()?, Box::new(self.query()?)),
            verb @ ("create" | "alter" | "drop" | "show") => {
                Statement::Table(Located { value: self.table_command(verb)?, span: word.span })
            }
            clause if CLAUSES.contains(&clause) => {
                return Err(unknown.hint(format!("`{clause}` is part of a query, and must come before its `;`")));
            }
            _ => {
                let clause = did_you_mean(word.text, CLAUSES);
                return Err(unknown.maybe_hint(clause.or_else(|| suggest(word.text, "statements", STATEMENTS))));
            }
        })
    }

    fn sees_binding(&self) -> bool {
        self.ahead(1).is("=") && (self.ahead(2).is("wasmudf") || self.ahead(2).is("javaudf"))
    }

    fn binding(&mut self) -> Result<Statement> {
        let (name, _, maker) = (self.name()?, self.next(), self.next());
        if maker.is("javaudf") {
            return Err((maker.span.error("weir runs functions as WebAssembly components, not as Java classes")).hint(
                format!("start one with `weir udf new`, then write: {} = wasmudf(\"file.function\")", name.value),
            ));
        }
        Ok(Statement::BindUdf(name, self.in_parentheses(Self::path)?))
    }

    /// With no input there are no columns, so a word begins an expression only as a call or a keyword.
    fn sees_bare_expression(&self) -> bool {
        let first = self.peek();
        match first.class {
            Class::Word if STATEMENTS.iter().chain(&CLAUSES).any(|word| first.is(word)) => false,
            Class::Word => {
                self.ahead(1).is("(")
                    || ["not", "case", "true", "false", "null", "date", "timestamp"].iter().any(|word| first.is(word))
            }
            Class::Symbol => first.is("(") || first.is("-"),
            class => matches!(class, Class::Number | Class::Text | Class::Param),
        }
    }

    fn declared(&mut self) -> Result<Located<Declared>> {
        let index = self.whole_number::<u32>("a field's index")? as usize;
        self.expect(",")?;
        let name = if self.peek().class == Class::Text { self.path()? } else { self.name()? };
        self.expect(",")?;
        let description = self.take(&[Class::Text], "a description in quotes")?.value;
        self.expect(",")?;
        let (ty, format) = self.column_type()?;
        Ok(Located { value: Declared { index, name: name.value, description, ty, format }, span: name.span })
    }

    pub fn files(&mut self) -> Result<Files> {
        Ok(Files { paths: self.list(Self::path)?, options: self.options()? })
    }

    pub fn options(&mut self) -> Result<Vec<Setting>> {
        if self.eat("with") { self.in_parentheses(|parser| parser.list(Self::setting)) } else { Ok(Vec::new()) }
    }

    fn setting(&mut self) -> Result<Setting> {
        let name = self.name()?;
        self.expect("=")?;
        let values =
            if self.sees("(") { self.in_parentheses(|parser| parser.list(Self::plain))? } else { vec![self.plain()?] };
        Ok(Setting { name, values })
    }

    pub fn plain(&mut self) -> Result<Plain> {
        let (first, sign) = (self.peek(), if self.eat("-") { "-" } else { "" });
        let class = self.peek().class;
        let mut value =
            sign.to_owned() + &self.take(&[Class::Text, Class::Number, Class::Word, Class::Param], "a value")?.value;
        // The unit of `64MiB` or `2s`.
        if class == Class::Number
            && self.peek().class == Class::Word
            && self.peek().span.start == self.since(first.span).end
        {
            value += self.next().text;
        }
        Ok(Plain { text: Located { value, span: self.since(first.span) }, is_param: class == Class::Param })
    }
}
