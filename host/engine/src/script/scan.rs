//! Runs the queries that share a scan.
//!
//! Inferred types come from a sample. When a value further on does not fit, the columns of the statement that met it are
//! surveyed in full, and the scan runs again with the types that the survey shows. The other statements keep theirs, so
//! none depends on its neighbours.

use super::Session;
use crate::{
    Error, Result, Status,
    input::{OpenFile, OpenInput},
    job::{self, Outputs, Work},
    output::{BadRows, Output, TableOutput},
};
use std::sync::Arc;
use weir_ql::plan::{Planned, Planner};
use weir_sandbox::Piece;
use weir_spec::{Census, Doubt, Job, Tally, Target, from_wire};

impl<'a> Session<'a> {
    /// The files that a query needs.
    pub(super) fn files(&self, planned: Option<&Planned>, input: Option<&OpenInput>) -> Result<Vec<Arc<OpenFile>>> {
        let Some(input) = input else { return Ok(Vec::new()) };
        input.files(
            &input.select(planned.and_then(|planned| planned.file_filter.as_ref()), &self.workers)?,
            &self.workers,
        )
    }

    /// Gives the number of reducers.
    fn run_job(&self, job: &Job, step: usize, files: &[Arc<OpenFile>], outputs: &mut dyn Outputs) -> Result<usize> {
        let (settings, files) = (&self.steps[step].settings, &[files.to_vec()]);
        let work = Work { job, files, udfs: self.loader.bind(&job.udfs, settings)?, settings, folder: self.folder };
        let log = |function: &str, line: &str| self.console.log(&format!("{function}: {line}"));
        job::run(work, &self.workers, outputs, &log)
    }

    /// Gives each member's staged outputs.
    pub(super) fn scan(&self, members: &[usize], input: Option<&OpenInput>) -> Result<Vec<Vec<Output<'a>>>> {
        // The misfit that led to this attempt.
        let mut cause: Option<Error> = None;
        // With bad rows tolerated, all have the same schema.
        let together = |statement: usize| {
            if self.tolerance(members[0], Doubt::None).is_some() { members } else { &members[statement..=statement] }
        };
        loop {
            let alone = members
                .iter()
                .filter(|_| cause.is_some())
                .try_for_each(|&index| self.plan_alone(index, input).map(drop));
            let (job, planned) =
                alone.and_then(|()| self.plan(members, input)).map_err(|error| after_widening(error, cause.take()))?;
            let is_doubtful = |&statement: &usize| self.must_survey(members[statement], &planned[statement], input);
            if let Some((statement, input)) = (0..members.len()).find(is_doubtful).zip(input) {
                self.survey(together(statement), Some(&planned[statement]), input)?;
                continue;
            }
            let (files, mut staged) = (self.files(planned.first(), input)?, self.staged(members, &planned, input)?);
            let error = match self.run_job(&job, members[0], &files, &mut staged) {
                Ok(reducers) => return staged.bad_rows.report(self.console).and_then(|()| staged.seal(&job, reducers)),
                Err(error) => error,
            };
            let Some(statement) = error.statement else { return Err(error) };
            let error = error.at(self.steps[members[statement]].span);
            let Some(input) = input.filter(|_| error.misfit && self.schema(members[statement], input).is_sample) else {
                return Err(error);
            };
            if !input.can_be_read_again() || staged.outputs.iter().flatten().any(Output::has_printed) {
                return Err(too_late_to_widen(error, input));
            }
            if !self.survey(together(statement), Some(&planned[statement]), input)?
                && self.tolerance(members[0], Doubt::None).is_none()
            {
                return Err(error);
            }
            cause = Some(error);
        }
    }

    /// What the sample has not shown can wait until it is met, unless rows may have been printed by then. Markers cannot
    /// wait, since they are NULL or text depending on the type.
    fn must_survey(&self, step: usize, planned: &Planned, input: Option<&OpenInput>) -> bool {
        let schema = self.schema(step, input);
        let Some(input) = input.filter(|input| schema.inferred && schema.is_sample && input.can_be_read_again()) else {
            return false;
        };
        let prints = self.steps[step].outputs[0].is_printed() && planned.streams;
        let is_open = |&column: &usize| input.sample.is_blank(column).is_some_and(|has_markers| prints || has_markers);
        planned.reads.iter().any(is_open) || (prints && planned.takes_all_keys)
    }

    /// Gives these steps the schema that all the values show of the columns that a query reads, or of every column. Says
    /// whether that has changed any.
    pub(super) fn survey(&self, steps: &[usize], planned: Option<&Planned>, input: &OpenInput) -> Result<bool> {
        let (step, schema, tolerance) = (&self.steps[steps[0]], &input.schema, self.tolerance(steps[0], Doubt::None));
        let is_wanted =
            |column: &usize| tolerance.is_some() || planned.is_none_or(|planned| planned.reads.contains(column));
        let declared = step.input.as_ref().map_or(&[][..], |input| &input.declared);
        let columns = input.sample.unsettled(schema, declared, (0..schema.columns.len()).filter(is_wanted));
        let mut planner = Planner::new(self.text, true);
        planner.add_survey(schema, &columns, input.sample.options.date_format.clone());
        let (job, mut found) = (planner.finish(tolerance), Survey(vec![Census::default(); columns.len().max(1)]));
        self.workers.control.within(step.settings.timeout, || {
            self.run_job(&job, steps[0], &self.files(planned, Some(input))?, &mut found)
        })?;
        let widened = match schema.has_keys {
            true => input.sample.with_all_keys(schema, found.0.remove(0))?,
            false => input.sample.widened(schema, &columns, found.0),
        };
        self.surveyed.borrow_mut().extend(steps.iter().map(|&step| (step, widened.clone())));
        Ok(widened.columns != schema.columns)
    }

    fn staged(&self, members: &[usize], planned: &[Planned], input: Option<&OpenInput>) -> Result<StagedOutputs<'a>> {
        let outputs_of = |(&index, planned): (&usize, &Planned)| {
            let output = |spec| match self.targets.get(&index) {
                Some((table, partition)) => {
                    Ok(Output::Table(Box::new(TableOutput::begin(spec, table, partition.clone(), input)?)))
                }
                None => self.output(spec, &planned.columns),
            };
            self.steps[index]
                .outputs
                .iter()
                .map(output)
                .collect::<Result<Vec<_>>>()
                .map_err(|error| error.at(self.steps[index].span))
        };
        let mut outputs = members.iter().zip(planned).map(outputs_of).collect::<Result<Vec<_>>>()?;
        // One result may be printed as it comes, if no statement outside this scan must go before it.
        let in_a_row = members.iter().zip(members[0]..).take_while(|&(&index, next)| index == next).count();
        outputs[..in_a_row].iter_mut().flatten().any(Output::allow_streaming);
        let lead = &self.steps[members[0]];
        let rejects = lead
            .rejects
            .as_ref()
            .map(|spec| self.output(spec, &BadRows::columns()).map(|output| (output, spec.encoding.clone())))
            .transpose()?;
        Ok(StagedOutputs {
            outputs,
            bad_rows: lead.input.as_ref().map(|input| BadRows::new(&input.on_error, rejects)).unwrap_or_default(),
        })
    }
}

fn after_widening(mut error: Error, cause: Option<Error>) -> Error {
    if let Some(cause) = cause {
        error.status = Status::Failed;
        error.diagnostic.notes.push(cause.diagnostic.message);
    }
    error
}

fn too_late_to_widen(mut error: Error, input: &OpenInput) -> Error {
    let obstacle = if input.can_be_read_again() {
        "rows are already printed (`tofile` avoids that)"
    } else {
        "a pipe cannot be read again"
    };
    error.diagnostic.notes.push(format!(
        "the type was inferred from the first rows and cannot be changed now, because {obstacle}; `weir describe FILE > x.cols` \
         writes a layout to correct, and `ResetColumn \"x.cols\"` declares it"
    ));
    error
}

struct StagedOutputs<'a> {
    outputs: Vec<Vec<Output<'a>>>,
    bad_rows: BadRows<'a>,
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
        if let Some((mut rejects, _)) = self.bad_rows.rejects {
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

    fn tally(&mut self, _stage: usize, file: &OpenFile, first_line: u64, tally: Tally) -> Result<()> {
        self.bad_rows.add(file, first_line, tally)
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
