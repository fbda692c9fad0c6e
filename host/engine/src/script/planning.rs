//! Plans queries, and finds those that can share a scan.

use super::{Inputs, Session, survey::Read};
use crate::{Error, Result, input::OpenFile, job::small_input};
use std::{path::Path, sync::Arc};
use weir_ql::{
    plan::{Needs, Offer, Planned, Planner},
    script::{Action, Step},
};
use weir_spec::{Constant, Doubt, Job};
use weir_storage::Location;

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

    /// Plans the given steps as one job.
    pub(super) fn plan(&self, members: &[usize], inputs: &Inputs) -> Result<(Job, Vec<Planned>)> {
        let (mut planner, mut planned) = (Planner::new(self.text), Vec::new());
        for &step in members {
            let Step { action: Action::Query(query), outputs, .. } = &self.steps[step] else {
                unreachable!("only queries scan")
            };
            let mut offers = vec![Offer { is_small: true, ..Offer::default() }; inputs.len()];
            for read in Read::all(step, inputs) {
                offers[read.at] = self.offer(read)?;
            }
            planned.push(planner.add_query(query, offers, outputs)?);
        }
        Ok((planner.finish(), planned))
    }

    /// Plans one query. The whole input is searched before a key is called unknown, or a value ambiguous.
    pub(super) fn plan_alone(&self, index: usize, inputs: &Inputs) -> Result<(Job, Planned)> {
        let (job, planned) = match self.plan(&[index], inputs) {
            Err(error) if error.diagnostic.is_unknown_name => {
                let is_unsearched =
                    |read: Read| self.is_sample(read) && read.input.schema.has_keys && read.input.schema.inferred;
                return match Read::all(index, inputs)
                    .find(|&read| is_unsearched(read) && read.input.can_be_read_again())
                {
                    Some(read) => self.survey(&[index], read, None).and_then(|_| self.plan_alone(index, inputs)),
                    None if inputs.iter().flatten().any(|input| input.is_empty()) => {
                        Err(error
                            .hint("the input is empty, so it has no columns; with a declared layout it gives no rows"))
                    }
                    None if Read::all(index, inputs).any(is_unsearched) => Err(error
                        .hint("a pipe's keys are taken from its first records; declare a later one in a column file")),
                    None => Err(error),
                };
            }
            planned => planned.map(|(job, mut planned)| (job, planned.remove(0)))?,
        };
        for read in Read::all(index, inputs) {
            let (schema, needs) = (self.schema(read), &planned.needs[read.at]);
            let mut used = needs.typed.iter().map(|&column| &schema.columns[column]);
            match used.find_map(|column| Some((&column.declared.name, column.ambiguity.clone()?))) {
                Some(_) if self.can_survey(read) => {
                    return self.survey(&[index], read, Some(needs)).and_then(|_| self.plan_alone(index, inputs));
                }
                Some((name, fault)) => {
                    return Err(Error::in_data(&format!("column `{name}`"), fault).at(self.steps[index].span));
                }
                None => self.check_has_columns(read, needs)?,
            }
        }
        Ok((job, planned))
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

    fn selected(&self, read: Read, needs: Option<&Needs>) -> Result<Vec<usize>> {
        read.input.select(needs.and_then(|needs| needs.file_filter.as_ref()), &self.workers)
    }

    /// The files of an input that a query needs, or all.
    pub(super) fn files(&self, read: Read, needs: Option<&Needs>) -> Result<Vec<Arc<OpenFile>>> {
        read.input.files(&self.selected(read, needs)?, &self.workers)
    }

    /// The files of each of the job's stages.
    pub(super) fn files_of(
        &self,
        job: &Job,
        step: usize,
        planned: &Planned,
        inputs: &Inputs,
    ) -> Result<Vec<Vec<Arc<OpenFile>>>> {
        let reads =
            job.stages.iter().map(|stage| Read::all(step, inputs).find(|read| Some(read.at) == stage.source.input()));
        reads.map(|read| read.map_or(Ok(Vec::new()), |read| self.files(read, Some(&planned.needs[read.at])))).collect()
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

    /// The queries from `first` on that read the same input as it is then, and join nothing to it.
    pub(super) fn may_share_scan(&self, first: usize) -> Vec<usize> {
        let (lead, written_by) = (&self.steps[first], &self.dependencies.written_by);
        let is_alike = |&index: &usize| {
            let step = &self.steps[index];
            let same_input =
                matches!((&lead.inputs[..], &step.inputs[..]), ([Some(a)], [Some(b)]) if Arc::ptr_eq(a, b));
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
    pub(super) fn sharing_scan(&self, first: usize, inputs: &Inputs) -> Result<Vec<usize>> {
        let needs = |index: usize| {
            let ((job, planned), read) = (self.plan_alone(index, inputs)?, Read::all(index, inputs).next());
            let files = read.map(|read| self.selected(read, planned.needs.first())).transpose()?;
            // Which rows are bad depends on every column's type.
            let schema = read.filter(|&read| self.tolerates(read)).map(|read| self.schema(read));
            Ok::<_, Error>((self.hands_over_output(index, &job).is_none_or(|writer| writer < first), files, schema))
        };
        let lead = needs(first)?;

        let shares = |&index: &usize| index == first || needs(index).is_ok_and(|own| own == lead);
        Ok(self.may_share_scan(first).into_iter().filter(shares).collect())
    }
}
