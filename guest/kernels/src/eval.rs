//! Evaluates expressions over frames.

use crate::{
    Result,
    column::{Column, ColumnBuilder, Values, gather, positions},
    frame::{Columns, Frame},
    functions::{self, Kernel},
    udf::{Udf, Udfs},
};
use std::rc::Rc;
use weir_spec::{Expr, Fault, Op, Type, Value};

/// An expression made ready to run: constants are folded and patterns compiled.
pub struct Evaluator {
    node: Node,
    args: Vec<Evaluator>,
    /// Whether there is no `and`, `or` or user's function in it.
    is_flat: bool,
}

enum Node {
    Column(usize),
    Generated(usize),
    Udf(Udf),
    Pack,
    Constant(Value, Type),
    Call(Kernel),
    /// `or` if one true argument settles it, `and` if one false argument does.
    Logic {
        settled_by: bool,
    },
    Case,
    Coalesce,
}

impl Evaluator {
    pub fn new(expr: &Expr, udfs: &Udfs) -> Result<Evaluator> {
        let args = expr.args.iter().map(|arg| Evaluator::new(arg, udfs)).collect::<Result<Vec<_>>>()?;
        let node = match &expr.op {
            Op::Column(index) => Node::Column(*index),
            Op::Literal(value) => Node::Constant(value.clone(), expr.ty.clone()),
            Op::Generated(index) => Node::Generated(*index),
            Op::Udf(call) => Node::Udf(udfs.shared(call)),
            Op::Pack => Node::Pack,
            Op::And => Node::Logic { settled_by: false },
            Op::Or => Node::Logic { settled_by: true },
            Op::Case => Node::Case,
            Op::Coalesce => Node::Coalesce,
            Op::Call(name) => {
                let function = functions::scalar(name).ok_or_else(|| Fault::new(format!("no function `{name}`")))?;
                let constants = args.iter().map(Evaluator::constant).collect();
                Node::Call((function.prepare)(&functions::Call { expr, constants })?)
            }
        };
        let is_flat = !matches!(node, Node::Logic { .. } | Node::Udf(_)) && args.iter().all(|arg| arg.is_flat);
        Ok(Evaluator { node, args, is_flat }.folded(&expr.ty))
    }

    pub fn constant(&self) -> Option<&Value> {
        if let Node::Constant(value, _) = &self.node { Some(value) } else { None }
    }

    /// A constant that fails is left as it is: it is an error only if some row needs it.
    fn folded(self, ty: &Type) -> Evaluator {
        if self.args.is_empty()
            || matches!(self.node, Node::Udf(_))
            || self.args.iter().any(|arg| arg.constant().is_none())
        {
            return self;
        }
        match self.eval(&Frame::new(&Columns { columns: &[], rows: 1 })).ok().and_then(|column| column.value(0)) {
            Some(value) => Evaluator { node: Node::Constant(value, ty.clone()), args: vec![], is_flat: true },
            None => self,
        }
    }

    fn eval_args(&self, count: usize, frame: &Frame) -> Result<Vec<Rc<Column>>> {
        self.args.iter().take(count).map(|arg| arg.eval(frame)).collect()
    }

    pub fn eval(&self, frame: &Frame) -> Result<Rc<Column>> {
        match &self.node {
            Node::Column(index) => frame.column(*index),
            Node::Constant(value, ty) => Ok(Rc::new(Column::repeat(value, ty, frame.rows()))),
            Node::Generated(index) => frame.column(frame.source_width() + index),
            Node::Call(kernel) => (kernel.run)(&self.eval_args(kernel.arity, frame)?),
            Node::Udf(udf) => udf.scalar(&self.eval_args(usize::MAX, frame)?, frame.rows()).map(Rc::new),
            Node::Pack => Ok(Rc::new(Column::new(
                Values::Struct { rows: frame.rows(), fields: self.eval_args(usize::MAX, frame)? },
                None,
            ))),
            Node::Logic { settled_by } => self.logic(*settled_by, frame).map(Rc::new),
            Node::Case => self.case(frame).map(Rc::new),
            Node::Coalesce => self.coalesce(frame),
        }
    }

    fn logic(&self, settled_by: bool, frame: &Frame) -> Result<Column> {
        let mut open = vec![true; frame.rows()];
        let mut unknown = vec![false; frame.rows()];
        for arg in &self.args {
            // All rows at once is quicker; the settled ones are left out only if that fails. Trying twice at every level
            // of a nest would take for ever.
            let eager = arg.is_flat.then(|| arg.eval(frame).ok()).flatten();
            let column = eager.map_or_else(|| arg.eval_where(&open, frame), Ok)?;
            open.iter_mut().zip(column.is(settled_by)).for_each(|(open, settles)| *open &= !settles);
            if let Some(nulls) = &column.nulls {
                unknown.iter_mut().zip(nulls).for_each(|(unknown, null)| *unknown |= null);
            }
        }
        unknown.iter_mut().zip(&open).for_each(|(unknown, open)| *unknown &= open);
        Ok(Column::of(open.iter().map(|&open| open != settled_by).collect(), Some(unknown)))
    }

    /// Evaluates only the wanted rows of a condition. The others are false.
    fn eval_where(&self, wanted: &[bool], frame: &Frame) -> Result<Rc<Column>> {
        let rows = positions(wanted);
        let column = self.eval(&frame.select(&rows))?;
        if rows.len() == wanted.len() {
            return Ok(column);
        }
        let spread = |flags: &[bool]| {
            let mut all = vec![false; wanted.len()];
            rows.iter().zip(flags).for_each(|(&row, &flag)| all[row as usize] = flag);
            all
        };
        Ok(Rc::new(Column::of(spread(column.as_slice()), column.nulls.as_deref().map(spread))))
    }

    fn case(&self, frame: &Frame) -> Result<Column> {
        let (branches, otherwise) = self.args.as_chunks::<2>();
        let mut choice = Choice::new(frame);
        for [condition, result] in branches {
            let holds = condition.eval(&choice.open)?.is(true);
            let taken = positions(&holds);
            choice.settle(&taken, &*result.eval(&choice.open.select(&taken))?);
            choice.keep_open(&holds.iter().map(|holds| !holds).collect::<Vec<_>>());
        }
        let rest = otherwise[0].eval(&choice.open)?;
        Ok(choice.finish(&rest))
    }

    fn coalesce(&self, frame: &Frame) -> Result<Rc<Column>> {
        let mut column = self.args[0].eval(frame)?;
        if column.nulls.is_none() {
            return Ok(column);
        }
        let mut choice = Choice::new(frame);
        for arg in &self.args[1..] {
            let Some(nulls) = &column.nulls else { break };
            choice.settle_all(&column);
            choice.keep_open(nulls);
            column = arg.eval(&choice.open)?;
        }
        Ok(Rc::new(choice.finish(&column)))
    }
}

/// A result that is put together from several, each evaluated for some of the rows.
struct Choice<'a> {
    /// The rows that have no result yet, and their places in the whole.
    open: Frame<'a>,
    open_rows: Vec<u32>,
    results: ColumnBuilder,
    results_len: u32,
    /// Where in `results` each row's result is.
    places: Vec<u32>,
}

impl<'a> Choice<'a> {
    fn new(frame: &Frame<'a>) -> Choice<'a> {
        let open_rows: Vec<u32> = (0..frame.rows() as u32).collect();
        let results = ColumnBuilder::default();
        Choice { open: frame.clone(), places: open_rows.clone(), open_rows, results, results_len: 0 }
    }

    /// Gives results to some of the open rows.
    fn settle(&mut self, rows: &[u32], results: &Column) {
        for (place, &row) in (self.results_len..).zip(rows) {
            self.places[self.open_rows[row as usize] as usize] = place;
        }
        self.results.append(results);
        self.results_len += rows.len() as u32;
    }

    fn settle_all(&mut self, results: &Column) {
        self.settle(&(0..self.open_rows.len() as u32).collect::<Vec<_>>(), results);
    }

    fn keep_open(&mut self, flags: &[bool]) {
        let rows = positions(flags);
        self.open = self.open.select(&rows);
        self.open_rows = gather(&self.open_rows, &rows);
    }

    fn finish(mut self, rest: &Column) -> Column {
        self.settle_all(rest);
        self.results.finish().take(&self.places)
    }
}
