//! What a shell must know of text before it runs it: whether it is finished, and what its statements are for.

use super::{ast::Statement, lexer::Class, parser::Parser, table::TableCommand};
use crate::{Located, Result};
use logos::Logos;
use weir_spec::fold_case;

#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    /// It gives a result, and leaves nothing in force.
    Query,
    /// It changes a table, and gives no result.
    Change,
    Declaration(Subject),
}

/// What a declaration is about, which decides the earlier ones that it replaces.
#[derive(Clone, Debug)]
pub enum Subject {
    Input,
    Output,
    Layout { is_saved: bool },
    Field,
    Computed(String),
    Setting(String),
    Param(String),
    Path(String),
    Component(String),
    Function(String),
}

/// Names ignore case.
impl PartialEq for Subject {
    fn eq(&self, other: &Subject) -> bool {
        use Subject::{Component, Computed, Function, Param, Path, Setting};
        match (self, other) {
            (Computed(a), Computed(b))
            | (Setting(a), Setting(b))
            | (Param(a), Param(b))
            | (Function(a), Function(b)) => fold_case(a) == fold_case(b),
            (Path(a), Path(b)) | (Component(a), Component(b)) => a == b,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }
}

impl Subject {
    /// Whether an earlier declaration has no effect once this one is made.
    pub fn replaces(&self, earlier: &Subject) -> bool {
        match self {
            Subject::Layout { .. } => earlier.is_of_columns(),
            Subject::Field => false,
            _ => self == earlier,
        }
    }

    pub fn is_of_columns(&self) -> bool {
        matches!(self, Subject::Layout { .. } | Subject::Field | Subject::Computed(_))
    }

    /// Whether later declarations may use it by name, so that a new definition must stand where the old one stood.
    pub fn is_definition(&self) -> bool {
        matches!(
            self,
            Subject::Computed(_) | Subject::Param(_) | Subject::Path(_) | Subject::Component(_) | Subject::Function(_)
        )
    }
}

fn role(statement: Statement) -> Role {
    Role::Declaration(match statement {
        Statement::Query(_) | Statement::Describe(_) => return Role::Query,
        Statement::Table(Located { value: TableCommand::ShowTables | TableCommand::ShowPartitions(_), .. }) => {
            return Role::Query;
        }
        Statement::Insert(..) | Statement::Table(_) => return Role::Change,
        Statement::AddPath(path) => Subject::Path(path.value),
        Statement::LoadUdf(path) => Subject::Component(path.value),
        Statement::BindUdf(name, _) => Subject::Function(name.value),
        Statement::Input(_) => Subject::Input,
        Statement::Output(..) => Subject::Output,
        Statement::ResetColumn(_) => Subject::Layout { is_saved: false },
        Statement::CreateColumn(path) => Subject::Layout { is_saved: path.is_some() },
        Statement::AddColumn(_) => Subject::Field,
        Statement::AddComputed(name, _) => Subject::Computed(name.value),
        Statement::Set(setting) => Subject::Setting(setting.name.value),
        Statement::Param(name, _) | Statement::TimeParam(name, _) => Subject::Param(name.value),
    })
}

pub fn statements(text: &str) -> Result<Vec<Located<Role>>> {
    let statements = Parser::new(&without_backslashes(text))?.script()?;
    Ok(statements.into_iter().map(|Located { value, span }| Located { value: role(value), span }).collect())
}

/// The places of the backslashes that end a line, outside quotes and comments.
fn backslashes(text: &str) -> impl Iterator<Item = usize> {
    let strays = Class::lexer(text).spanned().filter(|(class, _)| class.is_err()).map(|(_, range)| range.start);
    strays.filter(|&at| text[at..].lines().next().is_some_and(|rest| rest.trim_end() == "\\"))
}

/// Each becomes a space, so that no place in the text moves.
pub fn without_backslashes(text: &str) -> String {
    let mut plain = text.to_owned();
    backslashes(text).for_each(|at| plain.replace_range(at..=at, " "));
    plain
}

/// Whether it stops within a statement or a quote, or its last line ends in a backslash.
pub fn is_unfinished(text: &str) -> bool {
    let stops_short = |place: &str| ["", "'", "\""].contains(&place);
    backslashes(text).any(|at| !text[at..].contains('\n'))
        || statements(text).is_err_and(|error| error.span.is_some_and(|span| stops_short(span.of(text))))
}

/// The last statement of finished text, from its first word, unless `;` has closed it.
pub fn open_statement(text: &str) -> Option<&str> {
    let last = statements(text).ok()?.pop()?.span;
    let is_closed = Class::lexer(&text[last.end..]).any(|class| class == Ok(Class::Symbol));
    (!is_closed).then(|| &text[last.start..])
}

/// Whether a script would take the line as more of the statement. A line without words may yet be followed by one.
pub fn continues(statement: &str, line: &str) -> bool {
    let first_stray = Class::lexer(line).spanned().find(|(class, _)| class.is_err());
    let words = first_stray.map_or(line, |(_, range)| &line[..range.start]);
    let joined = format!("{}\n{words}", without_backslashes(statement));
    Parser::new(&joined).is_ok_and(|mut parser| {
        parser.statement().is_err()
            || parser.at_end()
            || parser.sees(";")
            || parser.since(parser.peek().span).end > statement.len()
    })
}

/// Whether the text would make sense after a query, as `where …` would.
pub fn starts_with_clause(text: &str) -> bool {
    Class::lexer(text).next() == Some(Ok(Class::Word)) && continues("Select 1", text)
}
