//! Runs the queries that share a scan.
//!
//! Inferred types come from a sample. When a value further on does not fit, the columns of the statement that met it are
//! surveyed in full, and the scan runs again with the types that the survey shows. The other statements keep theirs, so
//! none depends on its neighbours.

use super::{Inputs, Session, planning::Plan, survey::Read};
use crate::{
    Error, Result, Status,
    input::OpenFile,
    job::{self, Files, Outputs, Work},
    output::{BadRows, Output, Share, TableOutput, Written},
};
use std::rc::Rc;
use weir_ql::plan::share_scan;
use weir_sandbox::Piece;
use weir_spec::{Job, Tally, Target};

impl<'a> Session<'a> {
    /// Gives how many parts a partitioned stage writes.
    pub(super) fn run_job(&self, job: &Job, step: usize, files: &Files, outputs: &mut dyn Outputs) -> Result<usize> {
        let settings = &self.steps[step].settings;
        let work = Work { job, files, udfs: self.loader.bind(&job.udfs, settings)?, settings, folder: self.folder };
        let log = |function: &str, line: &str| self.console.log(&format!("{function}: {line}"));
        job::run(work, &self.workers, outputs, &log)
    }

    /// Gives the staged outputs of each plan.
    pub(super) fn scan(&self, plans: &mut [Rc<Plan>], inputs: &Inputs) -> Result<Vec<Vec<Output<'a>>>> {
        let can_repeat = inputs.iter().flatten().all(|input| input.can_be_read_again());
        // The misfit that led to this attempt.
        let mut cause: Option<Error> = None;
        loop {
            while let Some((statement, read)) = self.survey_due(plans, inputs) {
                let (stale, _) = self.survey_for(plans, statement, read)?;
                self.plan_again(stale, inputs, &mut cause)?;
            }
            let job = share_scan(plans.iter().map(|plan| &plan.job));
            let files = self.files_of(&job, &plans[0], inputs)?;
            let mut staged = self.staged(&job, plans, inputs)?;
            let error = match self.run_job(&job, plans[0].step, &files, &mut staged) {
                Ok(reducers) => {
                    staged.bad_rows.iter().try_for_each(|bad_rows| bad_rows.report(self.console))?;
                    return staged.seal(&job, reducers);
                }
                Err(error) => error,
            };
            let Some(statement) = error.statement else { return Err(error) };
            let step = plans[statement].step;
            let error = error.at(self.steps[step].span);
            if error.overfull && can_repeat && self.overfull.borrow_mut().insert(step) {
                self.plan_again(&mut plans[statement..=statement], inputs, &mut cause)?;
                continue;
            }
            let misread =
                Read::all(step, inputs).find(|&read| error.misfit && read.at == error.input && self.is_sample(read));
            let Some(read) = misread else { return Err(error) };
            if !can_repeat || staged.outputs.iter().flatten().any(Output::has_printed) {
                return Err(too_late_to_widen(error, can_repeat));
            }
            let (stale, has_changed) = self.survey_for(plans, statement, read)?;
            if !has_changed && !self.tolerates(read) {
                return Err(error);
            }
            cause = Some(error);
            self.plan_again(stale, inputs, &mut cause)?;
        }
    }

    /// A statement that must have an input surveyed before the scan, and that input.
    fn survey_due<'i>(&self, plans: &[Rc<Plan>], inputs: &'i Inputs) -> Option<(usize, Read<'i>)> {
        let due = |plan: &Plan| Read::all(plan.step, inputs).find(|&read| self.must_survey(read, &plan.query));
        plans.iter().enumerate().find_map(|(statement, plan)| Some((statement, due(plan)?)))
    }

    /// Gives the plans that the survey has left stale, and whether it has changed any column.
    fn survey_for<'p>(
        &self,
        plans: &'p mut [Rc<Plan>],
        statement: usize,
        read: Read,
    ) -> Result<(&'p mut [Rc<Plan>], bool)> {
        // With bad rows tolerated, all have the same schema.
        let stale = if self.tolerates(read) { 0..plans.len() } else { statement..statement + 1 };
        let steps: Vec<_> = plans[stale.clone()].iter().map(|plan| plan.step).collect();
        let has_changed = self.survey(&steps, read, Some(&plans[statement].query.needs[read.at]))?;
        Ok((&mut plans[stale], has_changed))
    }

    fn plan_again(&self, plans: &mut [Rc<Plan>], inputs: &Inputs, cause: &mut Option<Error>) -> Result<()> {
        for plan in plans {
            *plan = self.plan(plan.step, inputs).map_err(|error| after_widening(error, cause.take()))?;
        }
        Ok(())
    }

    fn staged(&self, job: &Job, plans: &[Rc<Plan>], inputs: &Inputs) -> Result<StagedOutputs<'a>> {
        let outputs_of = |plan: &Rc<Plan>| {
            let index = plan.step;
            let output = |spec| match self.targets.get(&index) {
                Some((table, partition)) => {
                    Ok(Output::Table(Box::new(TableOutput::begin(spec, table, partition.clone(), inputs)?)))
                }
                None => self.output(spec, &plan.query.columns),
            };
            self.steps[index]
                .outputs
                .iter()
                .map(output)
                .collect::<Result<Vec<_>>>()
                .map_err(|error| error.at(self.steps[index].span))
        };
        let mut outputs = plans.iter().map(outputs_of).collect::<Result<Vec<_>>>()?;
        // One result may be printed as it comes, if no statement outside this scan must go before it.
        let in_a_row = plans.iter().zip(plans[0].step..).take_while(|(plan, next)| plan.step == *next).count();
        outputs[..in_a_row].iter_mut().flatten().any(Output::allow_streaming);
        let lead = &self.steps[plans[0].step];
        let bad_rows = |(at, input): (usize, &Option<std::sync::Arc<weir_ql::script::Input>>)| {
            let rejects = lead.rejects.iter().find(|(input, _)| *input == at);
            let rejects = rejects
                .map(|(_, spec)| self.output(spec, &BadRows::columns()).map(|output| (output, spec.encoding.clone())));
            input
                .as_ref()
                .map_or(Ok(BadRows::default()), |input| Ok(BadRows::new(&input.on_error, rejects.transpose()?)))
        };
        let bad_rows = lead.inputs.iter().enumerate().map(bad_rows).collect::<Result<_>>()?;
        Ok(StagedOutputs { outputs, bad_rows, inputs: job.stages.iter().map(|stage| stage.source.input()).collect() })
    }
}

fn after_widening(mut error: Error, cause: Option<Error>) -> Error {
    if let Some(cause) = cause {
        error.status = Status::Failed;
        error.diagnostic.notes.push(cause.diagnostic.message);
    }
    error
}

fn too_late_to_widen(mut error: Error, can_repeat: bool) -> Error {
    let obstacle =
        if can_repeat { "rows are already printed (`tofile` avoids that)" } else { "a pipe cannot be read again" };
    error.diagnostic.notes.push(format!(
        "the type was inferred from the first rows and cannot be changed now, because {obstacle}; `weir describe FILE > x.cols` \
         writes a layout to correct, and `ResetColumn \"x.cols\"` declares it"
    ));
    error
}

struct StagedOutputs<'a> {
    outputs: Vec<Vec<Output<'a>>>,
    /// By input.
    bad_rows: Vec<BadRows<'a>>,
    /// The input that each stage scans.
    inputs: Vec<Option<usize>>,
}

impl<'a> StagedOutputs<'a> {
    /// The rejects follow the first statement's own outputs.
    fn seal(mut self, job: &Job, reducers: usize) -> Result<Vec<Vec<Output<'a>>>> {
        for stage in &job.stages {
            let parts = if stage.source.is_partitioned() { reducers } else { 1 };
            for pipeline in &stage.pipelines {
                if let Target::Output(output) = pipeline.target {
                    self.outputs[pipeline.statement][output].seal(parts)?;
                }
            }
        }
        for (mut rejects, _) in self.bad_rows.into_iter().filter_map(|bad_rows| bad_rows.rejects) {
            rejects.seal(1)?;
            self.outputs[0].push(rejects);
        }
        Ok(self.outputs)
    }
}

impl Outputs for StagedOutputs<'_> {
    fn write(&mut self, statement: usize, output: usize, part: usize, piece: Piece) -> Result<()> {
        let written = self.outputs[statement][output].write(part, &piece.first_key, piece.bytes, piece.rows);
        written.map_err(|error| Error { statement: Some(statement), ..error })
    }

    fn tally(&mut self, stage: usize, file: &OpenFile, first_line: u64, tally: Tally) -> Result<()> {
        self.bad_rows[self.inputs[stage].expect("only a scan has bad rows")].add(file, first_line, tally)
    }

    fn share(&mut self, statement: usize, output: usize) -> Result<Option<Share>> {
        self.outputs[statement][output].share()
    }

    fn adopt(&mut self, statement: usize, output: usize, files: Written) -> Result<()> {
        self.outputs[statement][output].adopt(files)
    }
}
