//! The steps of a pipeline, each of which makes rows of rows.

use super::{Next, Setup, expand::Explode};
use crate::{
    Result,
    column::Column,
    frame::Frame,
    join::{LookupJoin, ShuffledJoin},
    series::{Filler, Spread, Windows},
    udf::{Expand, Reduce},
};
use std::rc::Rc;
use weir_spec::{self as spec, JoinMethod, RowFunction, StepKind, Type};

pub enum Step {
    Expand(Expand),
    Explode(Explode),
    Spread(Box<Spread>),
    Lookup(Box<LookupJoin>),
    Shuffled(Box<ShuffledJoin>),
    Windows(Box<Windows>),
    Fill(Box<Filler>),
    Reduce(Box<Reduce>),
}

impl Step {
    pub fn new(spec: &spec::Step, setup: &Setup) -> Result<Step> {
        let (outer, condition) = (spec.kind == StepKind::Expand { outer: true }, spec.condition.as_ref());
        Ok(match &spec.function {
            &RowFunction::Explode { numbered } => {
                Step::Explode(Explode { numbered, outer, ty: Type::Struct(spec.columns()) })
            }
            RowFunction::Spread(bucket) => Step::Spread(Box::new(Spread::new(bucket, outer))),
            RowFunction::Join(join) => match join.method {
                JoinMethod::Lookup { side, by } => {
                    Step::Lookup(Box::new(LookupJoin::new(join, (side, by), condition, setup)?))
                }
                JoinMethod::Shuffle { keys, nulls_match } => {
                    Step::Shuffled(Box::new(ShuffledJoin::new(join, (keys, nulls_match), condition, setup)?))
                }
            },
            RowFunction::Window(window) => Step::Windows(Box::new(Windows::new(window, setup)?)),
            RowFunction::Fill(fill) => {
                Step::Fill(Box::new(Filler::new(fill, spec.arguments.iter().map(|column| column.ty.clone()), setup)))
            }
            RowFunction::Udf(call) if spec.kind.keeps_columns() => {
                Step::Expand(Expand { udf: setup.udfs.exclusive(call), outer })
            }
            RowFunction::Udf(call) => {
                Step::Reduce(Box::new(Reduce::new(setup.udfs.exclusive(call), spec.kind == StepKind::Combine)))
            }
        })
    }

    pub fn push(&mut self, frame: &Frame, arguments: &[Rc<Column>], next: Next) -> Result<()> {
        match self {
            Step::Expand(expand) => expand.push(frame, arguments, next),
            Step::Explode(explode) => explode.push(frame, &arguments[0], next),
            Step::Spread(spread) => spread.push(frame, &arguments[0], &arguments[1], next),
            Step::Lookup(join) => join.push(frame, arguments, next),
            Step::Shuffled(join) => join.push(frame, arguments, next),
            Step::Windows(windows) => windows.push(arguments, frame.rows(), next),
            Step::Fill(filler) => filler.push(arguments, frame.rows(), next),
            Step::Reduce(reduce) => reduce.push(arguments, frame.rows(), next),
        }
    }

    pub fn holds_rows(&self) -> bool {
        matches!(self, Step::Shuffled(_) | Step::Windows(_) | Step::Fill(_) | Step::Reduce(_))
    }

    /// Sends on all that is held.
    pub fn flush(&mut self, next: Next) -> Result<()> {
        match self {
            Step::Shuffled(join) => join.flush(next),
            Step::Windows(windows) => windows.flush(next),
            Step::Fill(filler) => filler.flush(next),
            Step::Reduce(reduce) => reduce.flush(next),
            Step::Expand(_) | Step::Explode(_) | Step::Spread(_) | Step::Lookup(_) => Ok(()),
        }
    }
}
