//! Plans queries, and finds those that can share a scan.

use super::Session;
use crate::{Error, Result, input::OpenInput};
use std::{path::Path, sync::Arc};
use weir_ql::{
    plan::{Planned, Planner, Schema},
    script::{Action, ErrorAction, Step},
};
use weir_spec::{Constant, Doubt, Job, Tolerance};
use weir_storage::Location;

impl Session<'_> {
    pub(super) fn schema(&self, step: usize, input: Option<&OpenInput>) -> Schema {
        self.surveyed.borrow().get(&step).or(input.map(|input| &input.schema)).cloned().unwrap_or_default()
    }

    /// What a scan does with bad rows, unless it fails on them.
    pub(super) fn tolerance(&self, step: usize, doubt: Doubt) -> Option<Tolerance> {
        let action = self.steps[step].input.as_ref()?.on_error.action;
        let keeps_rejects = self.steps[step].rejects.is_some();
        (action != ErrorAction::Fail).then_some(Tolerance { blanks: action == ErrorAction::Null, keeps_rejects, doubt })
    }

    /// Plans the given steps as one job.
    pub(super) fn plan(&self, members: &[usize], input: Option<&OpenInput>) -> Result<(Job, Vec<Planned>)> {
        let (mut planner, mut planned) = (Planner::new(self.text, input.is_some()), Vec::new());
        for &index in members {
            let Step { action: Action::Query(query), outputs, .. } = &self.steps[index] else {
                unreachable!("only queries scan")
            };
            planned.push(planner.add_query(query, &self.schema(index, input), outputs)?);
        }
        let doubt = match input.filter(|_| self.schema(members[0], input).is_sample) {
            Some(input) if input.can_be_read_again() => Doubt::All,
            Some(_) => Doubt::AllButWords,
            None => Doubt::None,
        };
        let tolerance = self.tolerance(members[0], doubt);
        tolerance.iter().for_each(|_| planner.check_all_columns());
        Ok((planner.finish(tolerance), planned))
    }

    /// Plans one query. The whole input is searched before a key is called unknown, or a value ambiguous.
    pub(super) fn plan_alone(&self, index: usize, input: Option<&OpenInput>) -> Result<(Job, Planned)> {
        let (step, schema) = (&self.steps[index], self.schema(index, input));
        let searchable = input.filter(|input| schema.is_sample && input.can_be_read_again());
        let (job, planned) = match (self.plan(&[index], input), searchable) {
            (Err(error), Some(input)) if error.diagnostic.is_unknown_name && schema.has_keys && schema.inferred => {
                return self.survey(&[index], None, input).and_then(|_| self.plan_alone(index, Some(input)));
            }
            (Err(error), _) if error.diagnostic.is_unknown_name && input.is_some_and(OpenInput::is_empty) => {
                return Err(
                    error.hint("the input is empty, so it has no columns; with a declared layout it gives no rows")
                );
            }
            (planned, _) => planned.map(|(job, mut planned)| (job, planned.remove(0)))?,
        };
        let mut used = planned.typed.iter().map(|&column| &schema.columns[column]);
        if let Some((name, fault)) = used.find_map(|column| Some((&column.declared.name, column.ambiguity.clone()?))) {
            let Some(input) = searchable else {
                return Err(Error::in_data(&format!("column `{name}`"), fault).at(step.span));
            };
            return self.survey(&[index], Some(&planned), input).and_then(|_| self.plan_alone(index, Some(input)));
        }
        if let Some(input) =
            input.filter(|_| step.input.as_ref().is_some_and(|input| !input.missing_is_null && input.table.is_none()))
            && let Some((file, column)) =
                input.lacking(&input.select(planned.file_filter.as_ref(), &self.workers)?, &planned.reads)
        {
            let error = step.span.error(format!("{file} has no column `{column}`"));
            return Err(error.hint("to read it as NULL there, say so: with (missing = 'null')").into());
        }
        Ok((job, planned))
    }

    /// The last earlier step that writes a file which this query hands to a function.
    pub(super) fn hands_over_output(&self, index: usize, job: &Job) -> Option<usize> {
        let real = |path: &Path| Location::resolve(self.folder, path).real();
        let constants = job.udfs.iter().flat_map(|binding| binding.constants.iter().flatten());
        let files: Vec<_> = constants
            .filter_map(
                |constant| if let Constant::File(name, _) = constant { Some(real(name.as_ref())) } else { None },
            )
            .collect();
        let writes =
            |step: &Step| step.files().any(|file| files.iter().any(|read| read.starts_with(&real(&file.path.value))));
        self.steps[..index].iter().rposition(writes)
    }

    /// The queries from `first` on that read the same input as it is then.
    pub(super) fn may_share_scan(&self, first: usize) -> Vec<usize> {
        let (lead, written_by) = (&self.steps[first], &self.dependencies.written_by);
        let is_alike = |&index: &usize| {
            let step = &self.steps[index];
            let same_input = lead.input.as_ref().zip(step.input.as_ref()).is_some_and(|(a, b)| Arc::ptr_eq(a, b));
            // An insert goes to its table as the statements before it leave that.
            let redefines = |other: &Step| matches!(other.action, Action::Table(..)) && other.changed_table().is_some();
            matches!(step.action, Action::Query(_))
                && same_input
                && step.settings == lead.settings
                && written_by[index] == written_by[first]
                && (step.changed_table().is_none() || !self.steps[first..index].iter().any(redefines))
        };
        [first].into_iter().chain((first + 1..self.steps.len()).filter(is_alike)).collect()
    }

    /// Those of them that need the same files, and nothing else that a step in between writes.
    pub(super) fn sharing_scan(&self, first: usize, input: Option<&OpenInput>) -> Result<Vec<usize>> {
        let needs = |index: usize| {
            let (job, planned) = self.plan_alone(index, input)?;
            let files = input.map(|input| input.select(planned.file_filter.as_ref(), &self.workers)).transpose()?;
            // Which rows are bad depends on every column's type.
            let schema = self.tolerance(index, Doubt::None).map(|_| self.schema(index, input));
            Ok::<_, Error>((self.hands_over_output(index, &job).is_none_or(|writer| writer < first), files, schema))
        };
        let lead = needs(first)?;

        let shares = |&index: &usize| index == first || needs(index).is_ok_and(|own| own == lead);
        Ok(self.may_share_scan(first).into_iter().filter(shares).collect())
    }
}
