//! Rows and their named columns, as far as a query has come.

use crate::Result;
use std::collections::HashMap;
use weir_spec::{Expr, Field, fold_case};

#[derive(Default)]
pub struct Relation {
    /// Whose rows the expressions are about.
    pub stage: usize,
    /// The functions that have given rows, how many columns they have added, and the filters since.
    pub steps: Vec<weir_spec::Step>,
    pub generated: usize,
    pub filters: Vec<Expr>,
    /// The order of the rows depends on how the work was divided, as that of groups does.
    pub unordered: bool,
    /// What `from … as` calls it.
    pub alias: Option<String>,
    pub(super) columns: Vec<Column>,
    pub(super) places: HashMap<String, Vec<usize>>,
}

pub(super) struct Column {
    name: String,
    expr: Result<Expr>,
    /// `*` leaves it out.
    hidden: bool,
}

impl Relation {
    pub fn of(stage: usize) -> Relation {
        Relation { stage, ..Relation::default() }
    }

    /// The same rows, with no names.
    pub fn rows(&self) -> Relation {
        let Relation { stage, generated, unordered, .. } = *self;
        Relation {
            steps: self.steps.clone(),
            generated,
            filters: self.filters.clone(),
            unordered,
            ..Relation::of(stage)
        }
    }

    pub fn add_hidden(&mut self, name: &str, expr: Expr) {
        self.push(Column { name: name.into(), expr: Ok(expr), hidden: true });
    }

    pub fn of_scan(fields: &[Field], columns: usize) -> Relation {
        let mut relation = Relation::of(0);
        for (at, field) in fields.iter().enumerate().take(columns + 2) {
            if at < columns || !relation.has(&field.name) {
                relation.push(Column {
                    name: field.name.clone(),
                    expr: Ok(Expr::column(at, field.ty.clone())),
                    hidden: at >= columns,
                });
            }
        }
        relation
    }

    pub fn add(&mut self, name: &str, expr: Result<Expr>) {
        self.push(Column { name: name.into(), expr, hidden: false });
    }

    fn push(&mut self, column: Column) {
        self.places.entry(fold_case(&column.name)).or_default().push(self.columns.len());
        self.columns.push(column);
    }

    pub fn has(&self, name: &str) -> bool {
        self.find(name).next().is_some()
    }

    /// Every column of this name: in just this case if there is one, as JSON keys can differ by case alone.
    pub fn find(&self, name: &str) -> impl Iterator<Item = Result<&Expr>> {
        let (exact, name) = (name.to_owned(), fold_case(name));
        let unqualified = || name.strip_prefix(&fold_case(self.alias.as_ref()?))?.strip_prefix('.');
        let places = self.places.get(&name).or_else(|| self.places.get(unqualified()?));
        let alike = places.into_iter().flatten().map(|&at| &self.columns[at]);
        let has_exact = alike.clone().any(|column| column.name == exact);
        alike
            .filter(move |column| !has_exact || column.name == exact)
            .map(|column| column.expr.as_ref().map_err(Clone::clone))
    }

    pub fn visible(&self) -> impl Iterator<Item = (&str, Result<&Expr>)> {
        let shown = self.columns.iter().filter(|column| !column.hidden);
        shown.map(|column| (&column.name[..], column.expr.as_ref().map_err(Clone::clone)))
    }

    /// The name of a column that is made from this one of the stage's, the plainest if there are several.
    pub fn name_using(&self, column: &weir_spec::Op) -> &str {
        let uses = |expr: &Expr| expr.any(&mut |part| part.op == *column);
        let users = self
            .columns
            .iter()
            .filter_map(|column| Some((&column.name[..], column.expr.as_ref().ok().filter(|e| uses(e))?)));
        users.min_by_key(|(name, expr)| (expr.args.len(), name.len())).map_or("a column", |(name, _)| name)
    }
}
