//! Plans and runs the queries that share a scan.
//!
//! Inferred types come from a sample. When a value further on does not fit, the columns of the statement that met it are
//! surveyed in full, and the scan runs again with the types that the survey shows. The other statements keep theirs, so
//! none depends on its neighbours.

use super::{Session, outputs::Output, schema_of};
use crate::{
    Error, Result, Status,
    input::OpenInput,
    job::{self, Division, Outputs},
};
use weir_ql::{
    plan::{Planned, Planner, Schema},
    script::Action,
};
use weir_sandbox::Piece;
use weir_spec::{Census, Job, Look, Target, from_wire};

impl<'a> Session<'a> {
    /// Plans the given steps as one job. `schema` gives each one's column types by its place among them.
    pub(super) fn plan(
        &self,
        members: &[usize],
        input: Option<&OpenInput>,
        schema: &dyn Fn(usize) -> Schema,
    ) -> Result<(Job, Vec<Planned>)> {
        let (mut planner, mut planned) = (Planner::new(self.text, input.is_some()), Vec::new());
        for (statement, step) in members.iter().map(|&index| &self.steps[index]).enumerate() {
            let Action::Query(query) = &step.action else { unreachable!("only queries scan") };
            let next = planner.add_query(query, &schema(statement), &step.outputs)?;
            let input = input.filter(|_| step.input.as_ref().is_some_and(|input| !input.missing_is_null));
            if let Some((input, column, file)) =
                next.reads.iter().find_map(|&column| Some((input?, column, input?.lacking(column)?)))
            {
                let error = step.span.error(format!("{file} has no column `{}`", input.schema.columns[column].name));
                return Err(error.hint("to read it as NULL there, say so: with (missing = 'null')").into());
            }
            planned.push(next);
        }
        Ok((planner.finish(), planned))
    }

    pub(super) fn divide(&self, job: &Job, step: usize, input: Option<&OpenInput>) -> Division {
        Division::new(job, input.map_or(&[], |input| &input.files), &self.steps[step].settings, self.workers.threads)
    }

    fn run_job(
        &self,
        job: &Job,
        step: usize,
        division: &Division,
        input: Option<&OpenInput>,
        outputs: &mut dyn Outputs,
    ) -> Result<()> {
        let udfs = self.loader.bind(&job.udfs, &self.steps[step].settings)?;
        let log = |function: &str, line: &str| self.console.log(&format!("{function}: {line}"));
        job::run(job, input.map_or(&[], |input| &input.files), division, &self.workers, udfs, outputs, &log)
    }

    /// Gives each member's staged outputs.
    pub(super) fn scan(&self, members: &[usize], input: Option<&OpenInput>) -> Result<Vec<Vec<Output<'a>>>> {
        let mut surveyed: Vec<Option<Schema>> = vec![None; members.len()];
        // The misfit that led to this attempt.
        let mut cause: Option<Error> = None;
        loop {
            let schema = |statement: usize| surveyed[statement].clone().unwrap_or_else(|| schema_of(input));
            let (job, planned) =
                self.plan(members, input, &schema).map_err(|error| after_widening(error, cause.take()))?;
            let is_doubtful = |&statement: &usize| {
                surveyed[statement].is_none() && self.must_survey(members[statement], &planned[statement], input)
            };
            if let Some((statement, input)) = (0..members.len()).find(is_doubtful).zip(input) {
                surveyed[statement] = Some(self.survey(members[statement], &planned[statement].reads, input)?);
                continue;
            }

            let (division, mut staged) = (self.divide(&job, members[0], input), self.staged(members, &planned)?);
            let error = match self.run_job(&job, members[0], &division, input, &mut staged) {
                Ok(()) => return staged.seal(&job, division.reducers),
                Err(error) => error,
            };
            let Some(statement) = error.statement else { return Err(error) };
            let error = error.at(self.steps[members[statement]].span);
            let (Some(column), Some(input), None) = (error.misfit, input, &surveyed[statement]) else {
                return Err(error);
            };
            if !input.can_be_read_again() || staged.0.iter().flatten().any(Output::has_printed) {
                return Err(too_late_to_widen(error, input));
            }
            let widened = self.survey(members[statement], &planned[statement].reads, input)?;
            if widened.columns[column].ty == input.schema.columns[column].ty {
                return Err(error);
            }
            (surveyed[statement], cause) = (Some(widened), Some(error));
        }
    }

    /// A column with no value in the sample has no type yet. That can wait for its first value, unless rows may have been
    /// printed by then, or the sample held markers, which are NULL or text depending on the type.
    fn must_survey(&self, step: usize, planned: &Planned, input: Option<&OpenInput>) -> bool {
        let Some(sample) = input.filter(|input| input.can_be_read_again()).and_then(|input| input.sample.as_ref())
        else {
            return false;
        };
        let prints = self.steps[step].outputs[0].file.is_none() && planned.streams;
        planned
            .reads
            .iter()
            .map(|&column| &sample[column])
            .any(|census| census.is_blank() && (prints || census.of(&[Look::Marker]) > 0))
    }

    /// The input's schema, with the types that all the values of the given columns show.
    fn survey(&self, step: usize, columns: &[usize], input: &OpenInput) -> Result<Schema> {
        let mut schema = input.schema.clone();
        let columns: Vec<_> =
            columns.iter().copied().filter(|&column| schema.columns[column].ty != weir_spec::Type::String).collect();
        let mut planner = Planner::new(self.text, true);
        planner.add_survey(&schema, &columns);
        let (job, mut census) = (planner.finish(), Survey(vec![Census::default(); columns.len()]));
        self.run_job(&job, step, &self.divide(&job, step, Some(input)), Some(input), &mut census)?;
        for (&column, census) in columns.iter().zip(census.0) {
            (schema.columns[column].ty, schema.text_causes[column]) = (census.best_type(), census.text_cause());
        }
        Ok(schema)
    }

    fn staged(&self, members: &[usize], planned: &[Planned]) -> Result<StagedOutputs<'a>> {
        let outputs_of = |(&index, planned): (&usize, &Planned)| {
            let output = |spec| {
                Output::new(spec, planned.columns.clone(), self.folder, self.console)
                    .map_err(|error| error.at(self.steps[index].span))
            };
            self.steps[index].outputs.iter().map(output).collect::<Result<Vec<_>>>()
        };
        let mut outputs = members.iter().zip(planned).map(outputs_of).collect::<Result<Vec<_>>>()?;
        // One result may be printed as it comes, if no statement outside this scan must go before it.
        let in_a_row = members.iter().zip(members[0]..).take_while(|&(&index, next)| index == next).count();
        outputs[..in_a_row].iter_mut().flatten().any(Output::allow_streaming);
        Ok(StagedOutputs(outputs))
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

struct StagedOutputs<'a>(Vec<Vec<Output<'a>>>);

impl<'a> StagedOutputs<'a> {
    fn seal(mut self, job: &Job, reducers: usize) -> Result<Vec<Vec<Output<'a>>>> {
        for stage in &job.stages {
            let parts = if stage.source.is_partitioned() { reducers } else { 1 };
            for pipeline in &stage.pipelines {
                if let Target::Output(output) = pipeline.target {
                    self.0[pipeline.statement][output].seal(parts)?;
                }
            }
        }
        Ok(self.0)
    }
}

impl Outputs for StagedOutputs<'_> {
    fn write(&mut self, statement: usize, output: usize, part: usize, piece: &Piece) -> Result<()> {
        self.0[statement][output].write(part, &piece.bytes)
    }
}

struct Survey(Vec<Census>);

impl Outputs for Survey {
    fn write(&mut self, _statement: usize, _output: usize, _part: usize, piece: &Piece) -> Result<()> {
        let found: Vec<Census> = from_wire(&piece.bytes).map_err(|fault| Error::in_data("", fault))?;
        self.0.iter_mut().zip(&found).for_each(|(total, found)| total.merge(found));
        Ok(())
    }
}
