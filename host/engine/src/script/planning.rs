//! Plans a query.
//!
//! That is done once, when the script is checked, and the plan is kept for the query's turn. There are three exceptions:
//!
//! - A query that reads files which an earlier statement writes has no columns until then, so it is planned at its turn.
//! - One that uses a table is checked against the table as foreseen, and planned at its turn against the table as it is.
//! - One is planned again when more is known of its input: after a survey, or when a join's right side did not fit.

use super::{Inputs, Session, survey::Read};
use crate::{Error, Result, job::small_input};
use std::rc::Rc;
use weir_ql::{
    plan::{Needs, Offer, Planned, Planner},
    script::{Action, Step},
};
use weir_spec::{Doubt, Job};

/// The job that a step's query would have by itself.
pub struct Plan {
    pub step: usize,
    pub job: Job,
    pub query: Planned,
}

impl Session<'_> {
    fn offer(&self, read: Read) -> Result<Offer> {
        let (schema, settings) = (self.schema(read), &self.steps[read.step].settings);
        let doubt = match (schema.is_sample, read.input.can_be_read_again()) {
            (true, true) => Doubt::All,
            (true, false) => Doubt::AllButWords,
            (false, _) => Doubt::None,
        };
        let may_be_held = read.at > 0 && !self.overfull.borrow().contains(&read.step);
        let is_small = may_be_held && read.input.weight()? <= small_input(settings.memory_limit);
        Ok(Offer { schema: Some(schema), is_small, tolerance: self.tolerance(read, doubt) })
    }

    pub(super) fn plan_for_turn(&self, step: usize, inputs: &Inputs) -> Result<Rc<Plan>> {
        let kept = self.plans.borrow().get(&step).cloned();
        kept.map_or_else(|| self.plan(step, inputs), Ok)
    }

    /// The whole input is searched before a key is called unknown, or a value ambiguous.
    pub(super) fn plan(&self, step: usize, inputs: &Inputs) -> Result<Rc<Plan>> {
        loop {
            match self.plan_as_known(step, inputs) {
                Err(error) if error.diagnostic.is_unknown_name => self.search_keys(step, inputs, error)?,
                Err(error) => return Err(error),
                Ok(plan) => match self.in_doubt(&plan, inputs)? {
                    Some(read) => drop(self.survey(&[step], read, Some(&plan.query.needs[read.at]))?),
                    None => return Ok(Rc::new(plan)),
                },
            }
        }
    }

    fn plan_as_known(&self, step: usize, inputs: &Inputs) -> Result<Plan> {
        let Step { action: Action::Query(query), outputs, .. } = &self.steps[step] else {
            unreachable!("only queries scan")
        };
        let mut offers = vec![Offer { is_small: true, ..Offer::default() }; inputs.len()];
        for read in Read::all(step, inputs) {
            offers[read.at] = self.offer(read)?;
        }
        let mut planner = Planner::new(self.text);
        let query = planner.add_query(query, offers, outputs)?;
        let is_new = |warning: &&String| self.warned.borrow_mut().insert(warning.to_string());
        query.warnings.iter().filter(is_new).for_each(|warning| self.console.warn(warning));
        Ok(Plan { step, job: planner.finish(), query })
    }

    /// Surveys an input that may have more keys than its sample showed. If there is none, the name is `unknown`.
    fn search_keys(&self, step: usize, inputs: &Inputs, unknown: Error) -> Result<()> {
        let is_unsearched =
            |read: Read| self.is_sample(read) && read.input.schema.has_keys && read.input.schema.inferred;
        match Read::all(step, inputs).find(|&read| is_unsearched(read) && read.input.can_be_read_again()) {
            Some(read) => self.survey(&[step], read, None).map(drop),
            None if inputs.iter().flatten().any(|input| input.is_empty()) => {
                Err(unknown.hint("the input is empty, so it has no columns; with a declared layout it gives no rows"))
            }
            None if Read::all(step, inputs).any(is_unsearched) => {
                Err(unknown
                    .hint("a pipe's keys are taken from its first records; declare a later one in a column file"))
            }
            None => Err(unknown),
        }
    }

    /// Checks the columns that a plan uses. Gives an input in which one is ambiguous, if a survey may settle that.
    fn in_doubt<'i>(&self, plan: &Plan, inputs: &'i Inputs) -> Result<Option<Read<'i>>> {
        for read in Read::all(plan.step, inputs) {
            let (schema, needs) = (self.schema(read), &plan.query.needs[read.at]);
            let mut used = needs.typed.iter().map(|&column| &schema.columns[column]);
            match used.find_map(|column| Some((&column.declared.name, column.ambiguity.clone()?))) {
                Some(_) if self.can_survey(read) => return Ok(Some(read)),
                Some((name, fault)) => {
                    return Err(Error::in_data(&format!("column `{name}`"), fault).at(self.steps[plan.step].span));
                }
                None => self.check_has_columns(read, needs)?,
            }
        }
        Ok(None)
    }

    fn check_has_columns(&self, read: Read, needs: &Needs) -> Result<()> {
        if self.declared(read).missing_is_null || self.declared(read).table.is_some() {
            return Ok(());
        }
        let Some((file, column)) = read.input.lacking(&self.selected(read, Some(needs))?, &needs.reads) else {
            return Ok(());
        };
        let error = self.steps[read.step].span.error(format!("{file} has no column `{column}`"));
        Err(error.hint("to read it as NULL there, say so: with (missing = 'null')").into())
    }
}
