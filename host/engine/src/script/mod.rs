//! Runs a script's statements as if in order.
//!
//! Statements over one input share the scan of the first of them. Their outputs are staged, and each is committed when
//! its statement's turn comes, so a failure in between leaves the later ones unwritten.

mod conflicts;
mod explain;
mod outputs;
mod scan;
mod udfs;

pub use explain::{Explained, ExplainedFile};
pub use outputs::Console;
pub use udfs::Loader;

use crate::{
    Control, Error, Result,
    input::{OpenInput, nearest_file},
    job::Workers,
};
use conflicts::Dependencies;
use outputs::Output;
use std::{cell::RefCell, collections::HashMap, path::Path, sync::Arc};
use weir_kernels::delimited::encode_line;
use weir_ql::{
    column_file,
    plan::{Planner, Schema},
    script::{self, Action, Arguments, Input, Step},
};
use weir_sandbox::Sandbox;
use weir_spec::{Constant, Declared, Job, Type};
use weir_storage::Location;

pub struct Script<'a> {
    pub text: &'a str,
    /// What its paths are relative to.
    pub folder: &'a Path,
    pub arguments: &'a Arguments,
}

/// A script that has passed all the checks that can be made before it runs.
pub struct Session<'a> {
    text: &'a str,
    folder: &'a Path,
    steps: Vec<Step>,
    dependencies: Dependencies,
    workers: Workers<'a>,
    loader: Loader<'a>,
    console: &'a dyn Console,
    /// Inputs by their identity, and by the last step before them that changes what they hold.
    inputs: HashMap<(*const Input, Option<usize>), Arc<OpenInput>>,
}

impl<'a> Session<'a> {
    /// With `console.wants_cells()`, printed results are encoded for a table.
    pub fn check(
        script: &Script<'a>,
        sandbox: &'a Sandbox,
        control: &'a Control,
        console: &'a dyn Console,
    ) -> Result<Session<'a>> {
        let Script { text, folder, arguments } = *script;
        let column_files = RefCell::new(Vec::new());
        let read = |name: &str| {
            let location = Location::resolve(folder, name);
            if location.as_local().is_none() {
                return Err(format!("cannot read {name}: a column file must be on this machine"));
            }
            column_files.borrow_mut().push(location.real());
            weir_storage::read_text(&folder.join(name)).map_err(|error| {
                let nearest = nearest_file(folder, name).map(|hint| format!("; {hint}")).unwrap_or_default();
                format!("cannot read {name}: {}{nearest}", weir_storage::cause(&error))
            })
        };
        let loader = Loader { folder, sandbox, control };
        let resolved = script::resolve(text, arguments, &read, &loader);
        let mut steps = control.check().and(resolved.map_err(Error::from))?;
        let printed = steps.iter_mut().flat_map(|step| &mut step.outputs).filter(|output| output.file.is_none());
        printed
            .filter(|output| output.encoding != weir_spec::Encoding::Indented && console.wants_cells())
            .for_each(|output| output.encoding = weir_spec::Encoding::Cells);
        let dependencies = conflicts::check(&steps, &column_files.borrow(), folder, text)?;
        let workers = Workers::new(sandbox, control);
        let mut session =
            Session { text, folder, steps, dependencies, workers, loader, console, inputs: HashMap::new() };
        for index in 0..session.steps.len() {
            if session.dependencies.written_by[index].is_none() {
                session.check_step(index)?;
            }
        }
        Ok(session)
    }

    /// The lines of the statements that cannot be checked until an earlier one has written their input.
    pub fn unchecked_lines(&self) -> Vec<usize> {
        let waiting = self.steps.iter().zip(&self.dependencies.written_by).filter(|(_, writer)| writer.is_some());
        waiting.map(|(step, _)| step.span.line(self.text)).collect()
    }

    /// The users' functions that the last query could call.
    pub fn udf_names(&self) -> Vec<String> {
        match self.steps.last().map(|step| &step.action) {
            Some(Action::Query(query)) => query.context.udf_names().map(String::from).collect(),
            _ => Vec::new(),
        }
    }

    fn check_step(&mut self, index: usize) -> Result<()> {
        let input = self.open(index)?;
        match &self.steps[index].action {
            Action::Query(_) => {
                let ((job, _), step) =
                    (self.plan(&[index], input.as_deref(), &|_| schema_of(input.as_deref()))?, &self.steps[index]);
                if self.hands_over_output(index, &job).is_some() {
                    Ok(())
                } else {
                    self.loader.bind(&job.udfs, &step.settings).map(drop).map_err(|error| error.at(step.span))
                }
            }
            Action::Describe(_) => self.describe(index).map(drop),
            Action::SaveLayout(_) => Ok(()),
        }
    }

    fn open(&mut self, index: usize) -> Result<Option<Arc<OpenInput>>> {
        let step = &self.steps[index];
        self.workers.set_threads(step.settings.threads);
        let Some(input) = &step.input else { return Ok(None) };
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
        Ok(self.inputs.get(&key).cloned())
    }

    /// The columns that a `Describe` lists.
    pub fn describe(&mut self, index: usize) -> Result<Vec<Declared>> {
        let input = self.open(index)?;
        let Action::Describe(context) = &self.steps[index].action else {
            unreachable!("the caller knows the statement")
        };
        let mut columns = Planner::new(self.text, true).describe(&schema_of(input.as_deref()), context)?;
        columns.iter_mut().filter(|column| column.ty == Type::Null).for_each(|column| column.ty = Type::String);
        Ok(columns)
    }

    /// The last earlier step that writes a file which this query hands to a function.
    fn hands_over_output(&self, index: usize, job: &Job) -> Option<usize> {
        let real = |path: &Path| Location::resolve(self.folder, path).real();
        let constants = job.udfs.iter().flat_map(|binding| binding.constants.iter().flatten());
        let files: Vec<_> = constants
            .filter_map(
                |constant| if let Constant::File(name, _) = constant { Some(real(name.as_ref())) } else { None },
            )
            .collect();
        let writes = |step: &Step| {
            step.outputs
                .iter()
                .flat_map(|output| &output.file)
                .any(|file| files.iter().any(|read| read.starts_with(&real(&file.path.value))))
        };
        self.steps[..index].iter().rposition(writes)
    }

    /// The queries that share the scan of the one at `first`, that one included.
    fn sharing_scan(&self, first: usize, input: Option<&OpenInput>) -> Vec<usize> {
        let (lead, written_by) = (&self.steps[first], &self.dependencies.written_by);
        let writer_of_argument = |index: usize| {
            let (job, _) = self.plan(&[index], input, &|_| schema_of(input)).ok()?;
            self.hands_over_output(index, &job)
        };
        let shares = |&index: &usize| {
            let step = &self.steps[index];
            let same_input = step.input.as_ref().map(Arc::as_ptr) == lead.input.as_ref().map(Arc::as_ptr);
            matches!(step.action, Action::Query(_))
                && same_input
                && step.settings == lead.settings
                && written_by[index] == written_by[first]
                && (index == first || writer_of_argument(index).is_none_or(|writer| writer < first))
        };
        if lead.input.is_none() { vec![first] } else { (first..self.steps.len()).filter(shares).collect() }
    }

    pub fn run(mut self) -> Result<()> {
        let mut written = Vec::new();
        self.run_steps(&mut written).map_err(|error| {
            let mut error = self.workers.control.check().err().unwrap_or(error);
            if self.steps.iter().flat_map(|step| &step.outputs).any(|output| output.file.is_some()) {
                error.diagnostic.notes.push(match &written[..] {
                    [] => "no file was written or changed".into(),
                    names => format!("written before this: {}; no other file was changed", names.join(", ")),
                });
            }
            error
        })
    }

    fn run_steps(&mut self, written: &mut Vec<String>) -> Result<()> {
        let mut staged: HashMap<usize, Vec<Output>> = HashMap::new();
        for index in 0..self.steps.len() {
            let span = self.steps[index].span;
            if !staged.contains_key(&index) {
                staged.extend(self.stage(index).map_err(|error| error.at(span))?);
            }
            self.workers.control.check()?;
            for output in staged.remove(&index).into_iter().flatten() {
                written.extend(output.commit().map_err(|error| error.at(span))?);
            }
        }
        Ok(())
    }

    /// Does the work of a step, and of those that share its scan.
    fn stage(&mut self, index: usize) -> Result<Vec<(usize, Vec<Output<'a>>)>> {
        let (columns, text) = match &self.steps[index].action {
            Action::Query(_) => {
                let input = self.open(index)?;
                let members = self.sharing_scan(index, input.as_deref());
                let outputs = self
                    .workers
                    .control
                    .within(self.steps[index].settings.timeout, || self.scan(&members, input.as_deref()))?;
                return Ok(members.into_iter().zip(outputs).collect());
            }
            Action::SaveLayout(columns) => (Vec::new(), column_file::write(columns).into_bytes()),
            Action::Describe(_) => {
                let (columns, encoding) = (self.describe(index)?, &self.steps[index].outputs[0].encoding);
                let line = |column: &Declared| {
                    encode_line(
                        &[column.name.clone(), column_file::type_text(column), column.description.clone()],
                        encoding,
                    )
                };
                (
                    ["name", "type", "description"].map(|name| (name.into(), Type::String)).to_vec(),
                    columns.iter().flat_map(line).collect(),
                )
            }
        };
        let mut output = Output::new(&self.steps[index].outputs[0], columns, self.folder, self.console)?;
        output.write(0, &text)?;
        output.seal(1)?;
        Ok::<_, Error>(vec![(index, vec![output])])
    }
}

fn schema_of(input: Option<&OpenInput>) -> Schema {
    input.map(|input| input.schema.clone()).unwrap_or_default()
}
