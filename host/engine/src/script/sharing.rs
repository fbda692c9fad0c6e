//! Finds the queries that can share a scan.

use super::{Inputs, Session, planning::Plan, survey::Read};
use crate::{Error, Result};
use std::{path::Path, rc::Rc, sync::Arc};
use weir_ql::script::{Action, Step};
use weir_spec::Constant;
use weir_storage::Location;

impl Session<'_> {
    /// The last earlier step that writes a file which this query hands to a function.
    pub(super) fn hands_over_output(&self, plan: &Plan) -> Option<usize> {
        let real = |path: &Path| Location::resolve(self.folder, path).real();
        let constants = plan.job.udfs.iter().flat_map(|binding| binding.constants.iter().flatten());
        let files: Vec<_> = constants
            .filter_map(
                |constant| if let Constant::File(name, _) = constant { Some(real(name.as_ref())) } else { None },
            )
            .collect();
        let writes =
            |step: &Step| step.files().any(|file| files.iter().any(|read| read.starts_with(&real(&file.path.value))));
        self.steps[..plan.step].iter().rposition(writes)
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

    /// The plans of those of them that need the same files, and nothing else that a step in between writes. Those
    /// that are `done` have shared an earlier one.
    pub(super) fn sharing_scan(&self, first: usize, inputs: &Inputs, done: &[usize]) -> Result<Vec<Rc<Plan>>> {
        let needs = |plan: &Plan| {
            let read = Read::all(plan.step, inputs).next();
            let files = read.map(|read| self.selected(read, plan.query.needs.first())).transpose()?;
            // Which rows are bad depends on every column's type.
            let schema = read.filter(|&read| self.tolerates(read)).map(|read| self.schema(read));
            Ok::<_, Error>((self.hands_over_output(plan).is_none_or(|writer| writer < first), files, schema))
        };
        let lead = self.plan_for_turn(first, inputs)?;
        let wanted = needs(&lead)?;
        let others = self.may_share_scan(first).into_iter().skip(1).filter(|step| !done.contains(step));
        // One that cannot be planned fails when its own turn comes.
        let others = others.flat_map(|step| self.plan_for_turn(step, inputs));
        Ok([lead].into_iter().chain(others.filter(|plan| needs(plan).is_ok_and(|own| own == wanted))).collect())
    }
}
