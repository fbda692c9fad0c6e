//! What is known of the types of a step's inputs, and reading an input through to know more.

use super::{Inputs, Session};
use crate::{
    Error, Result,
    input::{OpenFile, OpenInput},
    job::Outputs,
};
use weir_ql::{
    plan::{Needs, Offer, Planned, Planner, Schema},
    script::{ErrorAction, Input},
};
use weir_sandbox::Piece;
use weir_spec::{Census, Doubt, Tally, Tolerance, from_wire};

/// One input of one step.
#[derive(Clone, Copy)]
pub struct Read<'a> {
    pub step: usize,
    pub at: usize,
    pub input: &'a OpenInput,
}

impl<'a> Read<'a> {
    pub fn all(step: usize, inputs: &'a Inputs) -> impl Iterator<Item = Read<'a>> {
        inputs.iter().enumerate().filter_map(move |(at, input)| Some(Read { step, at, input: input.as_ref()? }))
    }
}

impl Session<'_> {
    pub(super) fn declared(&self, read: Read) -> &Input {
        self.steps[read.step].inputs[read.at].as_ref().expect("it has been opened")
    }

    pub(super) fn schema(&self, read: Read) -> Schema {
        self.surveyed.borrow().get(&(read.step, read.at)).unwrap_or(&read.input.schema).clone()
    }

    pub(super) fn is_sample(&self, read: Read) -> bool {
        self.surveyed.borrow().get(&(read.step, read.at)).unwrap_or(&read.input.schema).is_sample
    }

    pub(super) fn tolerates(&self, read: Read) -> bool {
        self.declared(read).on_error.action != ErrorAction::Fail
    }

    /// What a scan does with bad rows, unless it fails on them.
    pub(super) fn tolerance(&self, read: Read, doubt: Doubt) -> Option<Tolerance> {
        let on_error = &self.declared(read).on_error;
        let (blanks, keeps_rejects) = (on_error.action == ErrorAction::Null, on_error.rejects.is_some());
        self.tolerates(read).then_some(Tolerance { blanks, keeps_rejects, doubt })
    }

    pub(super) fn can_survey(&self, read: Read) -> bool {
        self.is_sample(read) && read.input.can_be_read_again()
    }

    /// What the sample has not shown can wait until it is met, unless rows may have been printed by then. Markers cannot
    /// wait, since they are NULL or text depending on the type.
    pub(super) fn must_survey(&self, read: Read, planned: &Planned) -> bool {
        let prints = self.steps[read.step].outputs[0].is_printed() && planned.streams && read.at == 0;
        let is_open =
            |&column: &usize| read.input.sample.is_blank(column).is_some_and(|has_markers| prints || has_markers);
        let Needs { reads, takes_all_keys, .. } = &planned.needs[read.at];
        read.input.schema.inferred
            && self.can_survey(read)
            && (reads.iter().any(is_open) || (prints && *takes_all_keys))
    }

    /// Gives these steps the schema that all the values show of the columns that a query reads, or of every column. Says
    /// whether that has changed any.
    pub(super) fn survey(&self, steps: &[usize], read: Read, needs: Option<&Needs>) -> Result<bool> {
        let (OpenInput { schema, sample, .. }, tolerance) = (read.input, self.tolerance(read, Doubt::None));
        let is_wanted = |column: &usize| tolerance.is_some() || needs.is_none_or(|needs| needs.reads.contains(column));
        let columns =
            sample.unsettled(schema, &self.declared(read).declared, (0..schema.columns.len()).filter(is_wanted));
        let (mut planner, offer) =
            (Planner::new(self.text), Offer { schema: Some(schema.clone()), tolerance, is_small: false });
        planner.add_survey(offer, &columns, sample.options.date_format.clone());
        let (job, mut found) = (planner.finish(), Survey(vec![Census::default(); columns.len().max(1)]));
        self.workers.control.within(self.steps[read.step].settings.timeout, || {
            self.run_job(&job, read.step, &[self.files(read, needs)?], &mut found)
        })?;
        let widened = match schema.has_keys {
            true => sample.with_all_keys(schema, found.0.remove(0))?,
            false => sample.widened(schema, &columns, found.0),
        };
        self.plans.borrow_mut().retain(|step, _| !steps.contains(step));
        self.surveyed.borrow_mut().extend(steps.iter().map(|&step| ((step, read.at), widened.clone())));
        Ok(widened.columns != schema.columns)
    }
}

struct Survey(Vec<Census>);

impl Outputs for Survey {
    fn write(&mut self, _statement: usize, _output: usize, _part: usize, piece: Piece) -> Result<()> {
        let found: Vec<Census> = from_wire(&piece.bytes).map_err(|fault| Error::in_data("", fault))?;
        self.0.iter_mut().zip(&found).for_each(|(total, found)| total.merge(found));
        Ok(())
    }

    /// The scan that follows reports them.
    fn tally(&mut self, _stage: usize, _file: &OpenFile, _first_line: u64, _tally: Tally) -> Result<()> {
        Ok(())
    }
}
