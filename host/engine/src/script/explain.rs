//! The jobs that a script would run.

use super::Session;
use crate::{Result, input::OpenInput, job::Division};
use serde::Serialize;
use weir_ql::script::{Action, Output, Place};
use weir_spec::{Format, Job};

#[derive(Serialize)]
pub struct Explained {
    /// The script's line of each of the job's statements.
    pub lines: Vec<usize>,
    /// Each statement's files; `None` is standard output.
    pub outputs: Vec<Vec<Option<String>>>,
    pub files: Vec<ExplainedFile>,
    pub split_size: u64,
    pub map_tasks: usize,
    pub threads: usize,
    pub reducers: usize,
    /// `None` if it reads what an earlier statement has yet to write.
    pub job: Option<Job>,
}

#[derive(Serialize)]
pub struct ExplainedFile {
    pub name: String,
    pub bytes: Option<u64>,
    pub format: Format,
    /// Lines before its rows.
    pub first_line: u64,
}

impl Session<'_> {
    pub fn explain(mut self) -> Result<Vec<Explained>> {
        let (mut jobs, mut covered) = (Vec::new(), Vec::new());
        for index in 0..self.steps.len() {
            if matches!(self.steps[index].action, Action::Query(_)) && !covered.contains(&index) {
                let input = if self.must_wait(index) { None } else { self.open(index)? };
                let members = if self.must_wait(index) {
                    self.may_share_scan(index)
                } else {
                    self.sharing_scan(index, input.as_deref())?
                };
                jobs.push(self.explain_scan(&members, input.as_deref())?);
                covered.extend(members);
            }
        }
        Ok(jobs)
    }

    fn explain_scan(&self, members: &[usize], input: Option<&OpenInput>) -> Result<Explained> {
        let name = |output: &Output| match &output.place {
            Place::Printed => None,
            Place::File(file) => Some(file.path.value.display().to_string()),
            Place::Table { insert, .. } => Some(format!("the table {}", insert.table.value)),
        };
        let mut explained = Explained {
            lines: members.iter().map(|&index| self.steps[index].span.line(self.text)).collect(),
            outputs: members.iter().map(|&index| self.steps[index].outputs.iter().map(name).collect()).collect(),
            files: Vec::new(),
            split_size: 0,
            map_tasks: 0,
            threads: 0,
            reducers: 0,
            job: None,
        };
        if self.must_wait(members[0]) {
            return Ok(explained);
        }
        let (job, planned) = self.plan(members, input)?;
        let files = self.files(planned.first(), input)?;
        let division =
            Division::new(std::slice::from_ref(&files), &self.steps[members[0]].settings, self.workers.threads);
        let map = division.map_tasks(&job.stages[0], &files, 0);
        explained.files.extend(files.iter().map(|open| ExplainedFile {
            name: open.file.name.clone(),
            bytes: open.file.size(),
            format: open.layout.format.clone(),
            first_line: open.data_line,
        }));
        let (split_size, map_tasks, reducers) = (map.split_size, map.tasks.len(), division.reducers);
        Ok(Explained { split_size, map_tasks, reducers, threads: self.workers.threads, job: Some(job), ..explained })
    }
}
