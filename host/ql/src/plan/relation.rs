//! Rows and their named columns, as far as a query has come.

use crate::Result;
use std::{collections::HashMap, ops::Range, rc::Rc};
use weir_spec::{Expr, Field, Op, SortKey, SortOrder, fold_case};

#[derive(Default)]
pub struct Relation {
    /// Whose rows the expressions are about.
    pub stage: usize,
    /// The functions that have given rows, how many columns they have added, and the filters since.
    pub steps: Vec<weir_spec::Step>,
    pub generated: usize,
    /// One for each of the steps that is a join.
    pub right_sides: Vec<Rc<RightSide>>,
    pub filters: Vec<Expr>,
    /// The order of the rows depends on how the work was divided, as that of groups does.
    pub unordered: bool,
    /// What `from … as` calls it.
    pub(super) alias: Option<String>,
    /// That side, and those that `join … as` has named.
    pub(super) sides: Vec<Side>,
    pub(super) columns: Vec<Column>,
    pub(super) places: HashMap<String, Vec<usize>>,
}

/// What a join's right side can send.
pub struct RightSide {
    pub rows: Relation,
    pub keys: Vec<Expr>,
    pub columns: Vec<(String, Expr)>,
}

pub(super) struct Side {
    name: String,
    /// What `name.*` gives: each column's name on its own side, and its place here.
    columns: Vec<(String, usize)>,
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
            right_sides: self.right_sides.clone(),
            generated,
            filters: self.filters.clone(),
            unordered,
            ..Relation::of(stage)
        }
    }

    /// Ties go by input order. Where there is none they go by these values, so that no result depends on the reducers.
    pub fn break_ties(&self, keys: &mut Vec<SortKey>, values: Range<usize>) {
        let untied: Vec<_> =
            values.filter(|&value| self.unordered && keys.iter().all(|key| key.value != value)).collect();
        keys.extend(untied.into_iter().map(|value| SortKey { value, order: SortOrder::default() }));
    }

    /// Names the columns so far as a side.
    pub fn set_alias(&mut self, alias: &str) {
        let shown = self.columns.iter().enumerate().filter(|(_, column)| !column.hidden);
        let columns = shown.map(|(at, column)| (column.name.clone(), at)).collect();
        self.sides.push(Side { name: alias.into(), columns });
        self.alias = Some(alias.into());
    }

    fn side(&self, alias: &str) -> Option<&Side> {
        self.sides.iter().find(|side| fold_case(&side.name) == fold_case(alias))
    }

    pub fn has_side(&self, alias: &str) -> bool {
        self.side(alias).is_some()
    }

    pub fn side_names(&self) -> impl Iterator<Item = &str> {
        self.sides.iter().map(|side| &side.name[..])
    }

    /// What `alias.*` gives, if there is such a side.
    pub fn of_side(&self, alias: &str) -> Option<impl Iterator<Item = (&str, Result<Expr>)>> {
        Some(self.side(alias)?.columns.iter().map(|(name, at)| (&name[..], self.columns[*at].expr.clone())))
    }

    /// Names a right side's columns as those that the next step will add, and gives them as the side has them. A bare
    /// name that one of the first `own` columns has stays theirs.
    pub fn add_side(&mut self, right: &Relation, alias: Option<&str>, own: usize) -> Result<Vec<(String, Expr)>> {
        let (mut columns, mut shown) = (Vec::new(), Vec::new());
        for (at, Column { name, expr, hidden }) in (self.generated..).zip(&right.columns) {
            let (expr, full_name) = (expr.clone()?, alias.map(|alias| format!("{alias}.{name}")));
            let added = || Ok(Expr::new(Op::Generated(at), Vec::new(), expr.ty.clone()));
            let is_taken = self.places.get(&fold_case(name)).is_some_and(|places| places[0] < own);
            if !is_taken || (full_name.is_none() && !hidden) {
                self.push(Column { name: name.clone(), expr: added(), hidden: *hidden });
            }
            if let Some(full_name) = full_name.clone() {
                shown.extend((!hidden).then(|| (name.clone(), self.columns.len())));
                self.push(Column { name: full_name, expr: added(), hidden: *hidden || !is_taken });
            }
            columns.push((full_name.unwrap_or(name.clone()), expr));
        }
        self.sides.extend(alias.map(|alias| Side { name: alias.into(), columns: shown }));
        Ok(columns)
    }

    /// A name without its side's, where that means the same.
    pub fn short_name<'a>(&self, name: &'a str) -> &'a str {
        let found = |name| self.find(name).map(Result::ok).collect::<Vec<_>>();
        name.split_once('.')
            .filter(|(side, rest)| self.has_side(side) && found(rest) == found(name))
            .map_or(name, |(_, rest)| rest)
    }

    pub fn exprs_mut(&mut self) -> impl Iterator<Item = Option<&mut Expr>> {
        self.columns.iter_mut().map(|column| column.expr.as_mut().ok())
    }

    pub fn add_hidden(&mut self, name: &str, expr: Expr) {
        self.push(Column { name: name.into(), expr: Ok(expr), hidden: true });
    }

    pub fn of_scan(stage: usize, fields: &[Field], columns: usize) -> Relation {
        let mut relation = Relation::of(stage);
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
    pub fn name_using(&self, column: &Op) -> &str {
        let uses = |expr: &Expr| expr.any(&mut |part| part.op == *column);
        let users = self
            .columns
            .iter()
            .filter_map(|column| Some((&column.name[..], column.expr.as_ref().ok().filter(|e| uses(e))?)));
        users.min_by_key(|(name, expr)| (expr.args.len(), name.len())).map_or("a column", |(name, _)| name)
    }
}
