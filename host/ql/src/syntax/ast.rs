//! Scripts as they were written.

use super::table::{Insert, TableCommand};
use crate::{Located, Span};
use weir_spec::{Declared, JoinKind, Reach, SortOrder, Type};

pub type Word = Located<String>;

pub enum Statement {
    ResetColumn(Option<Word>),
    CreateColumn(Option<Word>),
    AddColumn(Located<Declared>),
    AddComputed(Word, Expr),
    Input(Files),
    Output(Word, Vec<Setting>),
    Set(Setting),
    Param(Word, Plain),
    /// One whose default is reckoned, such as `today() - interval 1 day`.
    TimeParam(Word, Expr),
    Describe(Located<Option<Source>>),
    AddPath(Word),
    LoadUdf(Word),
    /// `name = wasmudf("file.function")`.
    BindUdf(Word, Word),
    Query(Box<Query>),
    Insert(Insert, Box<Query>),
    Table(Located<TableCommand>),
}

#[derive(Clone, Debug)]
pub struct Files {
    pub paths: Vec<Word>,
    pub options: Vec<Setting>,
}

/// `name = value`, or `name = (value, …)`.
#[derive(Clone, Debug)]
pub struct Setting {
    pub name: Word,
    pub values: Vec<Plain>,
}

/// A value that needs no evaluating: text, a number, a word or a parameter.
#[derive(Clone, Debug)]
pub struct Plain {
    pub text: Word,
    pub is_param: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verb {
    Process,
    Select {
        distinct: bool,
    },
    Count,
    CountD,
    /// Its list is `*`, over what the reducer gives.
    MapReduce,
    /// A bare expression, which is its list.
    Show,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub verb: Located<Verb>,
    pub items: Vec<Item>,
    pub from: Option<From>,
    pub lateral_views: Vec<LateralView>,
    pub joins: Vec<Join>,
    pub map_reduce: Option<MapReduce>,
    pub filter: Option<Expr>,
    pub group_by: Vec<Item>,
    pub fill: Option<Fill>,
    pub having: Option<Expr>,
    pub order_by: Vec<(Expr, SortOrder)>,
    pub limit_by: Option<(Plain, Vec<Expr>)>,
    pub limit: Option<Plain>,
    pub routes: Vec<Route>,
}

impl Query {
    /// The query in `from`, if that is one.
    pub fn inner(&self) -> Option<&Query> {
        self.from.as_ref()?.source.query()
    }

    /// The query that reads the input.
    pub fn innermost(&self) -> &Query {
        self.inner().map_or(self, Query::innermost)
    }

    pub fn has_star(&self) -> bool {
        matches!(self.verb.value, Verb::Select { .. } | Verb::CountD)
            && self.items.iter().any(|item| matches!(item.expr.kind, Kind::Star | Kind::SideStar(_)))
    }

    /// Its own, and those of the queries inside it.
    pub fn all_joins(&self) -> Vec<&Join> {
        let mut joins = self.inner().map(Query::all_joins).unwrap_or_default();
        for join in &self.joins {
            joins.push(join);
            joins.extend(join.from.source.query().into_iter().flat_map(Query::all_joins));
        }
        joins
    }
}

#[derive(Clone, Debug)]
pub struct Join {
    pub kind: JoinKind,
    /// Of its first word.
    pub span: Span,
    pub from: From,
    pub on: Expr,
}

#[derive(Clone, Debug)]
pub struct Fill {
    pub span: Span,
    pub value: Expr,
    pub first: Option<Expr>,
    pub last: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Over {
    pub partition: usize,
    pub order: Vec<SortOrder>,
    pub rows: Option<Reach>,
}

#[derive(Clone, Debug)]
pub struct LateralView {
    pub outer: bool,
    pub call: Expr,
    pub table: Option<Word>,
    /// If there are none, the columns keep the function's names for them.
    pub names: Vec<Word>,
}

/// Each part is a call, or a bare name.
#[derive(Clone, Debug)]
pub struct MapReduce {
    pub map: Expr,
    pub combine: Option<Expr>,
    pub reduce: Expr,
}

#[derive(Clone, Debug)]
pub struct From {
    pub source: Source,
    pub alias: Option<Word>,
}

#[derive(Clone, Debug)]
pub enum Source {
    Files(Files),
    Table(Word),
    Query(Box<Query>),
}

impl Source {
    pub fn query(&self) -> Option<&Query> {
        if let Source::Query(query) = self { Some(query) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Item {
    pub expr: Expr,
    pub alias: Option<Word>,
}

/// A `tofile`, and which rows go there.
#[derive(Clone, Debug)]
pub struct Route {
    pub rows: Rows,
    pub path: Word,
    pub options: Vec<Setting>,
}

#[derive(Clone, Debug)]
pub enum Rows {
    All,
    Where(Expr),
    Rest,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Kind,
    pub args: Vec<Expr>,
    pub span: Span,
    pub depth: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// Names that dots join. If there are several, they are the arguments too.
    Name(String),
    /// A value, then the names after it.
    Field,
    /// A value, and what is in brackets after it.
    Index,
    Text {
        text: String,
        double_quoted: bool,
    },
    Number(String),
    Bool(bool),
    Null,
    Param(String),
    Star,
    /// `a.*`: the columns of the side of this name.
    SideStar(String),
    /// A function, or an operator by its name in the function table. With `filtered`, the last argument is the filter.
    Call {
        name: String,
        distinct: bool,
        filtered: bool,
    },
    And,
    Or,
    /// Conditions and results in turn, then `else`. With a subject, that comes first and the conditions are values.
    Case {
        has_subject: bool,
    },
    Cast {
        to: Type,
        lenient: bool,
    },
    Between,
    /// A call, then the keys of `partition by`, then those of `order by`.
    Over(Over),
    /// A count of this many months, or microseconds.
    Interval {
        unit: i64,
        in_months: bool,
    },
}

impl Kind {
    pub fn call(name: &str) -> Kind {
        Kind::Call { name: name.into(), distinct: false, filtered: false }
    }
}
