//! Follows a script's declarations, so that each statement that does something carries all that was declared for it.

mod input;
mod options;
mod output;
mod params;
mod queries;
mod step;
mod udfs;

pub use input::{ErrorAction, Input, MostErrors, OnError};
pub use options::ProtoOptions;
pub use output::{Output, OutputFile, PartitionKey, Place, check_names_differ};
pub use params::{Params, RunClock};
pub use step::{Action, Context, Query, Step};
pub use udfs::{Components, Udf, Udfs, parse_signatures, unfit};

use crate::{
    Located, Result, Span, column_file,
    settings::Settings,
    syntax::{
        self,
        ast::{self, Files, Source, Statement, Word},
    },
};
use input::Draft;
use output::OutputOptions;
use std::{
    path::{Component, Path, PathBuf},
    sync::Arc,
};
use weir_spec::{Declared, Encoding, FormatName, Messages};

/// What a script is run with.
#[derive(Clone, Default)]
pub struct Arguments {
    pub params: Params,
    /// These win over the script's own `Set`.
    pub settings: Vec<(String, String)>,
    /// How many queries came before the script, so that `result-N.csv` counts on from them.
    pub earlier_queries: usize,
    /// Statements come one by one from standard input, so that cannot be read, and a parameter may be for a later one.
    pub in_shell: bool,
    /// A tenant's settings begin as these, and can only be lowered.
    pub limits: Option<Settings>,
    /// The folder of the column files, schemas and components that came with the script. They are looked for there first.
    pub sent: Option<PathBuf>,
}

/// Reads the text of a column file, or says why not.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> std::result::Result<String, String>;

pub fn resolve(
    text: &str,
    arguments: &Arguments,
    read_file: ReadFile,
    components: &dyn Components,
) -> Result<Vec<Step>> {
    let mut state = State::new(arguments, read_file, components);
    state.override_settings()?;
    syntax::parse(text)?.into_iter().try_for_each(|statement| state.follow(statement))?;
    if !arguments.in_shell {
        arguments.params.check_mentioned(text)?;
    }
    Ok(state.steps)
}

/// Passes over the statements that are wrong. It is for learning what a script names, not for running it.
pub fn resolve_what_can_be(
    text: &str,
    arguments: &Arguments,
    read_file: ReadFile,
    components: &dyn Components,
) -> Vec<Step> {
    let mut state = State::new(arguments, read_file, components);
    let _ = state.override_settings();
    syntax::parse(text).into_iter().flatten().for_each(|statement| drop(state.follow(statement)));
    state.steps
}

struct State<'a> {
    arguments: &'a Arguments,
    read_file: ReadFile<'a>,
    components: &'a dyn Components,
    steps: Vec<Step>,
    layout: Vec<Declared>,
    /// The step that saves the current layout.
    saved_by: Option<usize>,
    context: Context,
    /// Its layout is only what its `columns` option gave.
    input: Option<Input>,
    folder: Option<(PathBuf, OutputOptions)>,
    settings: Settings,
}

impl<'a> State<'a> {
    fn new(arguments: &'a Arguments, read_file: ReadFile<'a>, components: &'a dyn Components) -> State<'a> {
        let mut params = arguments.params.clone();
        params.clock.now = jiff::Timestamp::now().as_microsecond();
        State {
            arguments,
            read_file,
            components,
            steps: Vec::new(),
            layout: Vec::new(),
            saved_by: None,
            context: Context { params, ..Context::default() },
            input: None,
            folder: None,
            settings: arguments.limits.clone().unwrap_or_default(),
        }
    }

    fn follow(&mut self, statement: Statement) -> Result<()> {
        let params = &self.context.params;
        match statement {
            Statement::ResetColumn(path) => {
                let layout = path.map(|path| self.load_layout(&params.path(&path)?)).transpose()?;
                self.start_layout(layout.unwrap_or_default(), None);
            }
            Statement::CreateColumn(None) => self.start_layout(Vec::new(), None),
            Statement::CreateColumn(Some(path)) => {
                let output =
                    OutputOptions::plain().file(&params.path(&path)?, Path::new(""), |proto| self.schema(proto))?;
                self.start_layout(Vec::new(), Some(self.steps.len()));
                self.push(path.span, Action::SaveLayout(Vec::new()), vec![None], vec![output]);
            }
            Statement::AddColumn(Located { value, span }) => {
                column_file::add(&mut self.layout, value.clone()).map_err(|error| error.at(span))?;
                if let Some(Action::SaveLayout(saved)) = self.saved_by.map(|step| &mut self.steps[step].action) {
                    saved.push(value);
                }
            }
            Statement::AddComputed(name, expr) => self.context.computed.push(Arc::new((name, expr))),
            Statement::Input(files) => self.input = Some(self.files(&files)?),
            Statement::Output(path, options) => {
                self.folder = Some((params.path(&path)?.value.into(), OutputOptions::default().and(&options, params)?));
            }
            Statement::Set(ast::Setting { name, values }) => {
                let values = values.iter().map(|value| Ok(params.plain(value)?.value)).collect::<Result<Vec<_>>>()?;
                self.set(&name.value, &values.join(", ")).map_err(|error| error.at(name.span))?;
                self.override_settings()?;
            }
            Statement::Param(name, default) => {
                let default = params.plain(&default)?.value;
                self.context.params.set_default(&name.value, default);
            }
            Statement::TimeParam(name, default) => {
                let default = params.time(&default)?;
                self.context.params.set_default(&name.value, default);
            }
            Statement::Describe(Located { value: source, span }) => {
                let (input, context) = self.source(source.as_ref())?;
                let input = input
                    .ok_or_else(|| span.error("there is no input to describe").hint("write: Describe \"file.csv\""))?;
                self.push(span, Action::Describe(context), vec![Some(input)], vec![self.default_output(span)?]);
            }
            Statement::AddPath(path) => self.context.udfs.add_path(params.path(&path)?, self.components)?,
            Statement::LoadUdf(path) => {
                self.context.udfs.load_all(&params.path(&path)?, self.components, &self.settings)?
            }
            Statement::BindUdf(name, target) => {
                self.context.udfs.bind(&name, &params.path(&target)?, self.components, &self.settings)?;
            }
            Statement::Query(syntax) if syntax.verb.value == ast::Verb::Show => {
                let (span, output) =
                    (syntax.verb.span, Output { place: Place::Printed, encoding: Encoding::Indented, header: false });
                self.push(
                    span,
                    Action::Query(Query { syntax, context: self.context.without_columns(), joined: Vec::new() }),
                    vec![None],
                    vec![output],
                );
            }
            Statement::Query(syntax) => self.query(syntax, None)?,
            Statement::Insert(insert, syntax) => self.query(syntax, Some(insert))?,
            Statement::Table(Located { value: command, span }) => {
                let outputs = command.only_shows().then(|| self.default_output(span)).transpose()?;
                self.push(
                    span,
                    Action::Table(command, self.context.without_columns()),
                    vec![None],
                    outputs.into_iter().collect(),
                );
            }
        }
        Ok(())
    }

    fn push(&mut self, span: Span, action: Action, inputs: Vec<Option<Input>>, outputs: Vec<Output>) {
        // Statements over the same input share one, so that telling so is cheap.
        let mut known: Vec<_> = self.steps.iter().flat_map(|step| step.inputs.iter().flatten().cloned()).collect();
        let mut shared = |input: Input| {
            let input = Input { timezone: input.timezone.clone().or(Some(self.settings.timezone.clone())), ..input };
            known.push(known.iter().rfind(|other| ***other == input).cloned().unwrap_or_else(|| Arc::new(input)));
            known[known.len() - 1].clone()
        };
        let inputs = inputs.into_iter().map(|input| input.map(&mut shared)).collect();
        self.steps.push(Step { span, action, inputs, outputs, rejects: Vec::new(), settings: self.settings.clone() });
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        self.settings.set(name, value)?;
        self.arguments.limits.as_ref().map_or(Ok(()), |limits| self.settings.check_within(limits))
    }

    fn override_settings(&mut self) -> Result<()> {
        self.arguments.settings.iter().try_for_each(|(name, value)| self.set(name, value))?;
        self.context.params.clock.zone = self.settings.timezone.clone();
        Ok(())
    }

    fn start_layout(&mut self, layout: Vec<Declared>, saved_by: Option<usize>) {
        (self.layout, self.saved_by) = (layout, saved_by);
        self.context.computed.clear();
    }

    /// A layout that this script saves is not on disk yet, so it is taken from the step that will save it.
    fn load_layout(&self, path: &Word) -> Result<Vec<Declared>> {
        let plain = |path: &Path| path.components().filter(|part| *part != Component::CurDir).collect::<PathBuf>();
        let saved = self.steps.iter().rev().find_map(|step| match (&step.action, step.files().next()) {
            (Action::SaveLayout(columns), Some(file)) if plain(&file.path.value) == plain(path.value.as_ref()) => {
                Some(columns)
            }
            _ => None,
        });
        let text = saved.map_or_else(|| (self.read_file)(&path.value), |columns| Ok(column_file::write(columns)));
        column_file::parse(&text.map_err(|cause| path.span.error(cause))?, &path.value)
            .map_err(|error| error.at(path.span))
    }

    fn schema(&self, options: &ProtoOptions) -> Result<Messages> {
        self.components.schema(options, self.context.udfs.paths())
    }

    fn files(&self, files: &Files) -> Result<Input> {
        let Draft { mut input, columns, proto, .. } = Draft::new(&files.options, &self.context.params)?;
        input.paths = files.paths.iter().map(|path| self.context.params.path(path)).collect::<Result<_>>()?;
        if let Some(path) = input.paths.iter().find(|path| self.arguments.in_shell && path.value == "-") {
            let error = path.span.error("standard input holds the statements, so it cannot be data too");
            return Err(error.hint("save the data to a file, or pipe it to `weir run`"));
        }
        input
            .paths
            .iter()
            .try_for_each(|path| input.options_for(&path.value).map(drop).map_err(|error| error.at(path.span)))?;
        input.declared = columns.map(|path| self.load_layout(&path)).transpose()?.unwrap_or_default();
        if let Some(FormatName::Protobuf(_)) = input.options.format {
            input.messages = self.schema(&proto).map_err(|error| error.at(input.span()))?;
        }
        Ok(input)
    }

    /// What a statement names, or else the current input with the current layout.
    fn source(&self, source: Option<&Source>) -> Result<(Option<Input>, Context)> {
        let input = match source {
            Some(Source::Files(files)) => self.files(files)?,
            Some(Source::Table(table)) => Input { table: Some(table.clone()), ..Input::default() },
            _ => {
                let mut input = self.input.clone();
                let takes_layout = |input: &&mut Input| {
                    use FormatName::{Combined, Lines, Protobuf, Zeek};
                    input.declared.is_empty()
                        && !matches!(input.options.format, Some(Lines | Protobuf(_) | Zeek | Combined))
                };
                input.iter_mut().filter(takes_layout).for_each(|input| input.declared.clone_from(&self.layout));
                return Ok((input, self.context.clone()));
            }
        };
        Ok((Some(input), self.context.without_columns()))
    }
}
