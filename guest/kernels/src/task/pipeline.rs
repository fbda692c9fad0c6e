//! Passes a batch through any functions that give rows, filters it, evaluates its values, and hands them to a sink.

use super::{Next, Outlet, Setup, Sink, step::Step, survey::Survey};
use crate::{
    Result,
    column::{Column, positions},
    eval::Evaluator,
    frame::Frame,
    group::Combiner,
    sort::{Head, Partitioner, RunWriter},
    write::{Inserter, Writer},
};
use std::rc::Rc;
use weir_spec::{self as spec, Fault};

pub struct Pipeline {
    steps: Vec<(Selection, Step)>,
    selection: Selection,
    sink: Box<dyn Sink>,
}

/// The rows and values that a step or a sink takes.
struct Selection {
    filters: Vec<Evaluator>,
    values: Vec<Evaluator>,
}

impl Selection {
    fn new(filters: &[spec::Expr], values: &[spec::Expr], setup: &Setup) -> Result<Selection> {
        let prepare = |exprs: &[spec::Expr]| {
            exprs.iter().map(|expr| Evaluator::new(expr, &setup.udfs)).collect::<Result<Vec<_>>>()
        };
        Ok(Selection { filters: prepare(filters)?, values: prepare(values)? })
    }

    /// Nothing if no row is left.
    fn apply<'a>(&self, frame: &Frame<'a>, most: Option<u64>) -> Result<Option<(Frame<'a>, Vec<Rc<Column>>)>> {
        let mut frame = frame.clone();
        for filter in &self.filters {
            frame = frame.select(&positions(&filter.eval(&frame)?.is(true)));
        }
        if let Some(most) = most.filter(|&most| most < frame.rows() as u64) {
            frame = frame.select(&(0..most as u32).collect::<Vec<_>>());
        }
        if frame.rows() == 0 {
            return Ok(None);
        }
        let values = self.values.iter().map(|value| value.eval(&frame)).collect::<Result<_>>()?;
        Ok(Some((frame, values)))
    }
}

/// What follows some step.
struct Rest<'a, 'b> {
    steps: &'a mut [(Selection, Step)],
    selection: &'a Selection,
    sink: &'a mut dyn Sink,
    outlet: &'a mut Outlet<'b>,
}

impl<'b> Rest<'_, 'b> {
    /// Runs `work` on the first step, if there is one, with what follows that.
    fn first_step(&mut self, work: impl FnOnce(&Selection, &mut Step, Next) -> Result<()>) -> Option<Result<()>> {
        let ((selection, step), steps) = self.steps.split_first_mut()?;
        let mut rest = Rest { steps, selection: self.selection, sink: self.sink, outlet: self.outlet };
        Some(work(selection, step, &mut |frame| rest.push(frame).map(|()| rest.sink.rows_wanted() != Some(0))))
    }

    fn push(&mut self, frame: &Frame) -> Result<()> {
        self.outlet.host.checkpoint();
        let through_step = self.first_step(|selection, step, next| {
            selection.apply(frame, None)?.map_or(Ok(()), |(frame, values)| step.push(&frame, &values, next))
        });
        through_step.unwrap_or_else(|| match self.selection.apply(frame, self.sink.rows_wanted())? {
            Some((frame, values)) => self.sink.push(&values, frame.rows(), self.outlet),
            None => Ok(()),
        })
    }
}

impl Pipeline {
    pub fn new(spec: &spec::Pipeline, setup: &Setup) -> Result<Pipeline> {
        let types: Vec<_> = spec.values.iter().map(|value| value.ty.clone()).collect();
        let sink: Box<dyn Sink> = match &spec.sink {
            spec::Sink::Combine { keys, aggregates } => Box::new(Combiner::new(*keys, aggregates, setup)?),
            spec::Sink::Sort { keys, columns, limit } => Box::new(RunWriter::new(keys, *columns, *limit, setup)),
            spec::Sink::Partition { by, keys, limit } => Box::new(Partitioner::new(*by, keys, *limit, setup)),
            spec::Sink::Head { limit } => Box::new(Head { rows_left: *limit }),
            spec::Sink::Write(encoding) => Box::new(Writer::new(encoding, &types)),
            spec::Sink::Insert { keys, encoding } => Box::new(Inserter::new(encoding, &types, *keys)),
            spec::Sink::Survey { date_format } => Box::new(Survey::new(types, date_format.clone())),
        };
        let step =
            |spec: &spec::Step| Ok((Selection::new(&spec.filters, &spec.arguments, setup)?, Step::new(spec, setup)?));
        let steps = spec.steps.iter().map(step).collect::<Result<_>>()?;
        Ok(Pipeline { steps, selection: Selection::new(&spec.filters, &spec.values, setup)?, sink })
    }

    pub fn is_hungry(&self) -> bool {
        self.sink.rows_wanted() != Some(0)
    }

    fn from<'a, 'b>(&'a mut self, step: usize, outlet: &'a mut Outlet<'b>) -> Rest<'a, 'b> {
        Rest { steps: &mut self.steps[step..], selection: &self.selection, sink: &mut *self.sink, outlet }
    }

    /// After a fault the batch is gone through again row by row. That finds the first row at fault, and forgives one
    /// that a `limit` never reaches, so neither depends on where batches begin.
    pub fn push(&mut self, frame: &Frame, outlet: &mut Outlet) -> Result<(), (Fault, Option<usize>)> {
        let wanted = self.sink.rows_wanted();
        let Err(fault) = self.from(0, outlet).push(frame) else { return Ok(()) };
        // Rows that a step sent on before the fault would be sent twice. Rows that it held belong to no one row.
        let holds_rows = self.steps.iter().any(|(_, step)| step.holds_rows());
        if !fault.repeatable || holds_rows || wanted != self.sink.rows_wanted() {
            return Err((fault, None));
        }
        for row in 0..frame.rows() {
            self.from(0, outlet).push(&frame.select(&[row as u32])).map_err(|fault| (fault, Some(row)))?;
            if !self.is_hungry() {
                return Ok(());
            }
        }
        Err((fault, None))
    }

    pub fn flush(&mut self, outlet: &mut Outlet) -> Result<()> {
        for step in 0..self.steps.len() {
            self.from(step, outlet).first_step(|_, step, next| step.flush(next)).transpose()?;
        }
        self.sink.flush(outlet)
    }
}
