//! Runs a checked script's steps in turn, and commits what each has staged.

use super::Session;
use crate::{
    Result,
    output::{Columns, Committed, Output, write_workbook},
    table::Change,
};
use std::collections::HashMap;
use weir_catalog::Holds;
use weir_documents::Sheet;
use weir_ql::{column_file, script::Action, table::TableCommand};
use weir_spec::Type;
use weir_storage::Location;

/// The files and tables that a run has changed so far.
#[derive(Default)]
struct Changed {
    names: Vec<String>,
    /// A commit whose answer was lost may have happened.
    is_in_doubt: bool,
}

impl Changed {
    fn add(&mut self, name: String) {
        if !self.names.contains(&name) {
            self.names.push(name);
        }
    }

    fn note(&self) -> String {
        match &self.names[..] {
            [] if self.is_in_doubt => "no other file was written or changed".into(),
            [] => "no file was written or changed".into(),
            names => format!("written before this: {}; no other file was changed", names.join(", ")),
        }
    }
}

impl<'a> Session<'a> {
    pub fn run(mut self) -> Result<()> {
        self.tables.forget_foreseen();
        let mut changed = Changed::default();
        self.run_steps(&mut changed).map_err(|error| {
            let mut error = self.workers.control.check().err().unwrap_or(error);
            if self.steps.iter().any(|step| step.files().next().is_some() || step.changed_table().is_some()) {
                error.diagnostic.notes.push(changed.note());
            }
            error
        })
    }

    fn run_steps(&mut self, changed: &mut Changed) -> Result<()> {
        let (mut staged, mut workbooks) =
            (HashMap::<usize, Vec<Output>>::new(), HashMap::<Location, Vec<Sheet>>::new());
        for index in 0..self.steps.len() {
            let span = self.steps[index].span;
            if !staged.contains_key(&index) {
                let done = Vec::from_iter(staged.keys().copied());
                staged.extend(self.stage(index, &done, changed).map_err(|error| error.at(span))?);
            }
            self.workers.control.check()?;
            let step = &self.steps[index];
            for (output, spec) in staged.remove(&index).into_iter().flatten().zip(step.all_outputs()) {
                let committed =
                    output.commit().map_err(|error| error.at(span)).inspect_err(|_| changed.is_in_doubt = true)?;
                match (committed, spec.file()) {
                    (Committed::Written(name), _) => changed.add(name),
                    (Committed::Sheet(sheet), Some(file)) => {
                        let real = |file: &weir_ql::script::OutputFile| {
                            Location::resolve(self.folder, &file.path.value).real()
                        };
                        let sheets = workbooks.entry(real(file)).or_default();
                        sheets.push(*sheet);
                        if sheets.len()
                            == self
                                .steps
                                .iter()
                                .flat_map(|step| step.files())
                                .filter(|other| real(other) == real(file))
                                .count()
                        {
                            changed.add(
                                write_workbook(file, self.folder, &std::mem::take(sheets))
                                    .map_err(|error| error.at(span))?,
                            );
                        }
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Does the work of a step, and of those that share its scan and are not `done`.
    fn stage(&mut self, index: usize, done: &[usize], changed: &mut Changed) -> Result<Vec<(usize, Vec<Output<'a>>)>> {
        let (names, rows): (&[&str], Vec<Vec<String>>) = match &self.steps[index].action {
            Action::Query(_) => return self.stage_queries(index, done),
            Action::SaveLayout(columns) => {
                let mut output = self.output(&self.steps[index].outputs[0], &Vec::new())?;
                output.write(0, &[], column_file::write(columns).into_bytes(), 0)?;
                return output.seal(1).map(|()| vec![(index, vec![output])]);
            }
            Action::Describe(_) => {
                let row = |column: weir_spec::Declared| {
                    vec![column.name.clone(), column_file::type_text(&column), column.description]
                };
                (&["name", "type", "description"], self.describe(index)?.into_iter().map(row).collect())
            }
            Action::Table(TableCommand::ShowTables, _) => (
                &["name"],
                self.tables.catalog(&self.steps[index].settings).tables()?.into_iter().map(|name| vec![name]).collect(),
            ),
            Action::Table(TableCommand::ShowPartitions(table), _) => {
                let partitions = self.tables.get(table, &self.steps[index].settings)?.partitions()?;
                let listed = |values: Vec<Option<String>>| {
                    values.into_iter().map(|value| value.unwrap_or("NULL".into())).collect::<Vec<_>>().join(", ")
                };
                let row = |partition: weir_catalog::Partition| match partition.holds {
                    Holds::OneOf(values) | Holds::Exactly(values) => vec![partition.folder, listed(values)],
                    Holds::Anything => vec![partition.folder, String::new()],
                };
                (&["partition", "values"], partitions.into_iter().map(row).collect())
            }
            Action::Table(command, context) => {
                let (settings, if_absent) =
                    (&self.steps[index].settings, matches!(command, TableCommand::Create(create) if create.if_absent));
                let change = self.tables.change(command, context, settings)?;
                let table = command.table().filter(|_| !matches!(change, Change::Nothing));
                let note =
                    change.make(&self.tables, settings, if_absent).inspect_err(|_| changed.is_in_doubt = true)?;
                table.into_iter().for_each(|table| changed.add(format!("the table `{}`", table.value)));
                note.iter().for_each(|note| self.console.note(note));
                return Ok(Vec::new());
            }
        };
        let (columns, spec): (Columns, _) =
            (names.iter().map(|name| (name.to_string(), Type::String)).collect(), &self.steps[index].outputs[0]);
        let mut output = self.output(spec, &columns)?;
        output.write_words(&columns, &rows, &spec.encoding)?;
        output.seal(1).map(|()| vec![(index, vec![output])])
    }

    fn stage_queries(&mut self, first: usize, done: &[usize]) -> Result<Vec<(usize, Vec<Output<'a>>)>> {
        let inputs = self.open(first)?;
        for index in self.may_share_scan(first) {
            self.find_target(index)?;
        }
        self.workers.control.within(self.steps[first].settings.timeout, || {
            let mut plans = self.sharing_scan(first, &inputs, done)?;
            let outputs = self.scan(&mut plans, &inputs)?;
            Ok(plans.iter().map(|plan| plan.step).zip(outputs).collect())
        })
    }

    pub(super) fn output(&self, spec: &weir_ql::script::Output, columns: &Columns) -> Result<Output<'a>> {
        Output::new(spec, columns, self.folder, self.workers.threads, self.console)
    }
}
