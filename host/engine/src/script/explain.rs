//! The jobs that a script would run.

use super::{Session, schema_of};
use crate::Result;
use serde::Serialize;
use weir_ql::script::{Action, Output};
use weir_spec::{Dialect, Job};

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
    pub dialect: Dialect,
    pub header: bool,
}

impl Session<'_> {
    pub fn explain(mut self) -> Result<Vec<Explained>> {
        let (mut jobs, mut covered) = (Vec::new(), Vec::new());
        for index in 0..self.steps.len() {
            if matches!(self.steps[index].action, Action::Query(_)) && !covered.contains(&index) {
                let input = if self.dependencies.written_by[index].is_none() { self.open(index)? } else { None };
                let members = self.sharing_scan(index, input.as_deref());
                jobs.push(self.explain_scan(&members)?);
                covered.extend(members);
            }
        }
        Ok(jobs)
    }

    fn explain_scan(&mut self, members: &[usize]) -> Result<Explained> {
        let name = |output: &Output| output.file.as_ref().map(|file| file.path.value.display().to_string());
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
        if self.dependencies.written_by[members[0]].is_some() {
            return Ok(explained);
        }
        let input = self.open(members[0])?;
        let (job, _) = self.plan(members, input.as_deref(), &|_| schema_of(input.as_deref()))?;
        let division = self.divide(&job, members[0], input.as_deref());
        explained.files.extend(input.iter().flat_map(|input| &input.files).map(|open| ExplainedFile {
            name: open.file.name.clone(),
            bytes: open.file.size(),
            dialect: open.layout.dialect.clone(),
            header: open.has_header,
        }));
        let (split_size, map_tasks, reducers) = (division.split_size, division.tasks.len(), division.reducers);
        Ok(Explained { split_size, map_tasks, reducers, threads: self.workers.threads, job: Some(job), ..explained })
    }
}
