//! The jobs that a script would run.

use super::Session;
use crate::{Result, job::Division};
use serde::Serialize;
use weir_ql::{
    plan::share_scan,
    script::{Action, Output, Place},
};
use weir_spec::{Format, Job};

#[derive(Serialize)]
pub struct Explained {
    /// The script's line of each of the job's statements.
    pub lines: Vec<usize>,
    /// Each statement's files; `None` is standard output.
    pub outputs: Vec<Vec<Option<String>>>,
    #[serde(flatten)]
    pub input: ExplainedInput,
    pub joined: Vec<ExplainedInput>,
    pub threads: usize,
    pub reducers: usize,
    /// `None` if it reads what an earlier statement has yet to write.
    pub job: Option<Job>,
}

#[derive(Clone, Default, Serialize)]
pub struct ExplainedInput {
    pub files: Vec<ExplainedFile>,
    pub split_size: u64,
    pub map_tasks: usize,
}

#[derive(Clone, Serialize)]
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
                let (members, explained) = if self.must_wait(index) {
                    let members = self.may_share_scan(index);
                    let explained = self.explain_statements(&members);
                    (members, explained)
                } else {
                    self.explain_scan(index, &covered)?
                };
                jobs.push(explained);
                covered.extend(members);
            }
        }
        Ok(jobs)
    }

    /// What can be said without a plan.
    fn explain_statements(&self, members: &[usize]) -> Explained {
        let name = |output: &Output| match &output.place {
            Place::Printed => None,
            Place::File(file) => Some(file.path.value.display().to_string()),
            Place::Table { insert, .. } => Some(format!("the table {}", insert.table.value)),
        };
        Explained {
            lines: members.iter().map(|&index| self.steps[index].span.line(self.text)).collect(),
            outputs: members.iter().map(|&index| self.steps[index].outputs.iter().map(name).collect()).collect(),
            input: ExplainedInput::default(),
            joined: Vec::new(),
            threads: 0,
            reducers: 0,
            job: None,
        }
    }

    /// Also gives the steps that share the scan.
    fn explain_scan(&mut self, first: usize, done: &[usize]) -> Result<(Vec<usize>, Explained)> {
        let inputs = self.open(first)?;
        let plans = self.sharing_scan(first, &inputs, done)?;
        let members: Vec<_> = plans.iter().map(|plan| plan.step).collect();
        let (explained, job) = (self.explain_statements(&members), share_scan(plans.iter().map(|plan| &plan.job)));
        let files = self.files_of(&job, &plans[0], &inputs)?;
        let division = Division::new(&job, &files, &self.steps[first].settings, self.workers.threads);
        let mut scans = vec![ExplainedInput::default(); inputs.len()];
        for (stage, files) in job.stages.iter().zip(&files) {
            let (Some(input), map) = (stage.source.input(), division.map_tasks(stage, files, 0)) else { continue };
            let files = files.iter().map(|open| ExplainedFile {
                name: open.file.name.clone(),
                bytes: open.file.size(),
                format: open.layout.format.clone(),
                first_line: open.data_line,
            });
            scans[input] =
                ExplainedInput { files: files.collect(), split_size: map.split_size, map_tasks: map.tasks.len() };
        }
        let (input, reducers) = (scans.remove(0), division.reducers);
        let threads = self.workers.threads;
        Ok((members, Explained { input, joined: scans, reducers, threads, job: Some(job), ..explained }))
    }
}
