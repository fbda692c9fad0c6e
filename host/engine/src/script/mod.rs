//! Runs a script's statements as if in order.
//!
//! Statements over one input share the scan of the first of them. Their outputs are staged, and each is committed when
//! its statement's turn comes, so a failure in between leaves the later ones unwritten.

mod conflicts;
mod explain;
mod loader;
mod opening;
mod planning;
mod scan;
mod sending;
mod sharing;
mod spark;
mod steps;
mod survey;

pub use explain::{Explained, ExplainedFile, ExplainedInput};

pub use loader::Loader;
pub use sending::{files_to_send, sent_name};

use crate::{
    Control, Error, Result,
    input::{OpenInput, nearest_file},
    job::Workers,
    output::{Console, TableOutput},
    table::Tables,
};
use conflicts::Dependencies;
use planning::Plan;
use std::{
    cell::RefCell,
    collections::{HashMap, HashSet},
    path::Path,
    rc::Rc,
    sync::Arc,
};

use weir_catalog::Table;
use weir_ql::{
    plan::{Planner, Schema},
    script::{self, Action, Arguments, Input, Place, Step},
};
use weir_sandbox::Sandbox;
use weir_spec::{Declared, Encoding, Type};
use weir_storage::{Location, space};

pub struct Script<'a> {
    pub text: &'a str,
    /// What its paths are relative to.
    pub folder: &'a Path,
    pub arguments: &'a Arguments,
}

/// A step's inputs.
type Inputs = [Option<Arc<OpenInput>>];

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
    /// The plans that the check has made and that will still hold at their turn, by step. A survey takes its steps' away.
    plans: RefCell<HashMap<usize, Rc<Plan>>>,
    /// The schemas that surveys have settled, by step and input.
    surveyed: RefCell<HashMap<(usize, usize), Schema>>,
    /// The steps that have a join whose right side was larger than it looked.
    overfull: RefCell<HashSet<usize>>,
    /// The plans' warnings so far. Each is given once, however many plans have it.
    warned: RefCell<HashSet<String>>,
    tables: Tables<'a>,
    /// For each insert, its table and the partition that it names.
    targets: HashMap<usize, (Table, Option<String>)>,
}

impl<'a> Session<'a> {
    pub fn check(
        script: &Script<'a>,
        sandbox: &'a Sandbox,
        control: &'a Control,
        console: &'a dyn Console,
    ) -> Result<Session<'a>> {
        let Script { text, folder, arguments } = *script;
        let loader = Loader { folder, sent: arguments.sent.as_deref(), sandbox, control };
        loader.check_sent()?;
        let limits = arguments.limits.clone().or_else(|| space().is_confined().then(Default::default));
        let arguments = &Arguments { limits: limits.map(loader::with_usual_limits), ..arguments.clone() };
        let column_files = RefCell::new(Vec::new());
        let read = |name: &str| {
            let path = loader.place(name.as_ref());
            if Location::parse(name).as_local().is_none() && !space().is_file(&path) {
                return Err(format!("cannot read {name}: {}", conflicts::why_not_remote(name.as_ref())));
            }
            column_files.borrow_mut().push(Location::Local(path.clone()).real());
            weir_storage::read_text(&path).map_err(|error| {
                let nearest = nearest_file(folder, name).map(|hint| format!("; {hint}")).unwrap_or_default();
                format!("cannot read {name}: {}{nearest}", weir_storage::cause(&error))
            })
        };
        let resolved = script::resolve(text, arguments, &read, &loader);
        let mut steps = control.check().and(resolved.map_err(Error::from))?;
        for output in steps.iter_mut().flat_map(|step| &mut step.outputs) {
            if let Some(encoding) =
                console.encoding().filter(|_| output.is_printed() && output.encoding != Encoding::Indented)
            {
                output.encoding = encoding;
            }
        }
        let dependencies = conflicts::check(&steps, &column_files.borrow(), folder, text)?;
        let workers = Workers::new(sandbox, control);
        let (inputs, plans, surveyed, overfull, warned, targets) = Default::default();
        let tables = Tables::new(loader);
        let mut session = Session {
            text,
            folder,
            steps,
            dependencies,
            workers,
            loader,
            console,
            inputs,
            plans,
            surveyed,
            overfull,
            warned,
            tables,
            targets,
        };
        for index in 0..session.steps.len() {
            session.check_step(index).map_err(|error| error.at(session.steps[index].span))?;
        }
        Ok(session)
    }

    /// Whether a step reads files that an earlier one has yet to write.
    fn must_wait(&self, index: usize) -> bool {
        self.dependencies.waits[index]
    }

    /// The lines of the statements that cannot be checked until an earlier one has written their input.
    pub fn unchecked_lines(&self) -> Vec<usize> {
        (0..self.steps.len())
            .filter(|&index| self.must_wait(index))
            .map(|index| self.steps[index].span.line(self.text))
            .collect()
    }

    /// The users' functions that the last query could call.
    pub fn udf_names(&self) -> Vec<String> {
        match self.steps.last().map(|step| &step.action) {
            Some(Action::Query(query)) => query.context.udf_names().map(String::from).collect(),
            _ => Vec::new(),
        }
    }

    fn check_step(&mut self, index: usize) -> Result<()> {
        self.find_target(index)?;
        if self.must_wait(index) {
            return Ok(());
        }
        let (inputs, step) = (self.open(index)?, &self.steps[index]);
        match &step.action {
            Action::Query(_) => {
                let plan = self.plan(index, &inputs)?;
                if self.hands_over_output(&plan).is_none() {
                    self.loader.bind(&plan.job.udfs, &step.settings)?;
                }
                self.plans.borrow_mut().extend((!step.uses_table()).then_some((index, plan)));
                Ok(())
            }
            Action::Describe(_) => self.describe(index).map(drop),
            Action::SaveLayout(_) => Ok(()),
            Action::Table(command, context) => {
                let change = self.tables.change(command, context, &step.settings)?;
                command.table().map_or(Ok(()), |name| self.tables.foresee(&name.value, change, &step.settings))
            }
        }
    }

    /// Looks up the table, if the step is an insert.
    fn find_target(&mut self, index: usize) -> Result<()> {
        let Step { action: Action::Query(query), outputs, settings, .. } = &mut self.steps[index] else {
            return Ok(());
        };
        let Place::Table { insert, .. } = &outputs[0].place else { return Ok(()) };
        let table = self.tables.get(&insert.table, settings)?;
        let partition = TableOutput::prepare(&mut outputs[0], table.definition(), &query.context.params)?;
        self.targets.insert(index, (table, partition));
        Ok(())
    }

    /// The columns that a `Describe` lists.
    pub fn describe(&mut self, index: usize) -> Result<Vec<Declared>> {
        let mut schema = self.open(index)?.remove(0).map(|input| input.schema.clone()).unwrap_or_default();
        let Action::Describe(context) = &self.steps[index].action else {
            unreachable!("the caller knows the statement")
        };
        for column in &mut schema.columns {
            if let Some(ambiguity) = &column.ambiguity {
                let description = format!("{}; {}", ambiguity.message, ambiguity.hint.as_deref().unwrap_or_default());
                column.declared = Declared {
                    description,
                    ..Declared::plain(column.declared.index, &column.declared.name, Type::String)
                };
            }
        }
        let mut columns = Planner::new(self.text).describe(&schema, context)?;
        let known = |leaf: &Type| if *leaf == Type::Null { Type::String } else { leaf.clone() };
        columns.iter_mut().for_each(|column| column.ty = column.ty.with_leaves(&known));
        Ok(columns)
    }
}
