//! Opens a step's inputs, and picks the files of them that a query needs.

use super::{Inputs, Session, conflicts, planning::Plan, survey::Read};
use crate::{
    Result,
    input::{OpenFile, OpenInput},
};
use std::sync::Arc;
use weir_ql::{plan::Needs, script::Input};
use weir_spec::Job;

impl Session<'_> {
    pub(super) fn open(&mut self, index: usize) -> Result<Vec<Option<Arc<OpenInput>>>> {
        self.workers.set_threads(self.steps[index].settings.threads);
        let inputs = self.steps[index].inputs.clone();
        inputs.iter().map(|input| input.as_ref().map(|input| self.open_one(index, input)).transpose()).collect()
    }

    fn open_one(&mut self, index: usize, input: &Arc<Input>) -> Result<Arc<OpenInput>> {
        let step = &self.steps[index];
        if let Some(name) = &input.table {
            return Ok(Arc::new(OpenInput::of_table(self.tables.get(name, &step.settings)?, self.folder)?));
        }
        let key = (Arc::as_ptr(input), self.dependencies.written_by[index]);
        if !self.inputs.contains_key(&key) {
            let own = conflicts::own_outputs(&self.steps[..index], self.folder);
            let open = self
                .workers
                .control
                .within(step.settings.timeout, || OpenInput::open(input, self.folder, &own, &self.workers))?;
            open.notes.iter().for_each(|note| self.console.note(note));
            self.inputs.insert(key, Arc::new(open));
        }
        Ok(self.inputs[&key].clone())
    }

    pub(super) fn selected(&self, read: Read, needs: Option<&Needs>) -> Result<Vec<usize>> {
        read.input.select(needs.and_then(|needs| needs.file_filter.as_ref()), &self.workers)
    }

    /// The files of an input that a query needs, or all.
    pub(super) fn files(&self, read: Read, needs: Option<&Needs>) -> Result<Vec<Arc<OpenFile>>> {
        read.input.files(&self.selected(read, needs)?, &self.workers)
    }

    /// The files of each of the job's stages.
    pub(super) fn files_of(&self, job: &Job, lead: &Plan, inputs: &Inputs) -> Result<Vec<Vec<Arc<OpenFile>>>> {
        let reads = job
            .stages
            .iter()
            .map(|stage| Read::all(lead.step, inputs).find(|read| Some(read.at) == stage.source.input()));
        reads
            .map(|read| read.map_or(Ok(Vec::new()), |read| self.files(read, Some(&lead.query.needs[read.at]))))
            .collect()
    }
}
