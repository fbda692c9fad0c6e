//! Filters a batch, evaluates its values, and hands them to a sink.

use super::{Outlet, Sink, survey::Survey};
use crate::{
    Result,
    column::positions,
    delimited::Writer,
    eval::Evaluator,
    frame::Frame,
    group::Combiner,
    sort::{Head, RunWriter},
};
use weir_spec::{self as spec, Fault};

pub struct Pipeline {
    filters: Vec<Evaluator>,
    values: Vec<Evaluator>,
    sink: Box<dyn Sink>,
}

impl Pipeline {
    pub fn new(spec: &spec::Pipeline, partitions: usize, seed: u64) -> Result<Pipeline> {
        let sink: Box<dyn Sink> = match &spec.sink {
            spec::Sink::Combine { keys, aggregates } => Box::new(Combiner::new(*keys, aggregates, partitions, seed)?),
            spec::Sink::Sort { keys, columns, limit } => Box::new(RunWriter::new(keys, *columns, *limit)),
            spec::Sink::Head { limit } => Box::new(Head { rows_left: *limit }),
            spec::Sink::Write(encoding) => {
                Box::new(Writer::new(encoding.clone(), spec.values.iter().map(|value| value.ty.clone()).collect()))
            }
            spec::Sink::Survey => Box::new(Survey::default()),
        };
        let prepare = |exprs: &[spec::Expr]| exprs.iter().map(Evaluator::new).collect::<Result<Vec<_>>>();
        Ok(Pipeline { filters: prepare(&spec.filters)?, values: prepare(&spec.values)?, sink })
    }

    pub fn is_hungry(&self) -> bool {
        self.sink.rows_wanted() != Some(0)
    }

    /// After a fault the batch is gone through again row by row. That finds the first row at fault, and forgives one
    /// that a `limit` never reaches, so neither depends on where batches begin.
    pub fn push(&mut self, frame: &Frame, outlet: &mut Outlet) -> Result<(), (Fault, Option<usize>)> {
        let Err(fault) = self.try_push(frame, outlet) else { return Ok(()) };
        for row in 0..frame.rows() {
            self.try_push(&frame.select(&[row as u32]), outlet).map_err(|fault| (fault, Some(row)))?;
            if !self.is_hungry() {
                return Ok(());
            }
        }
        Err((fault, None))
    }

    fn try_push(&mut self, frame: &Frame, outlet: &mut Outlet) -> Result<()> {
        let mut frame = frame.clone();
        for filter in &self.filters {
            frame = frame.select(&positions(&filter.eval(&frame)?.is(true)));
        }
        if let Some(wanted) = self.sink.rows_wanted().filter(|&wanted| wanted < frame.rows() as u64) {
            frame = frame.select(&(0..wanted as u32).collect::<Vec<_>>());
        }
        if frame.rows() == 0 {
            return Ok(());
        }
        let values = self.values.iter().map(|value| value.eval(&frame)).collect::<Result<Vec<_>>>()?;
        self.sink.push(&values, frame.rows(), outlet)
    }

    pub fn flush(&mut self, outlet: &mut Outlet) {
        self.sink.flush(outlet);
    }
}
