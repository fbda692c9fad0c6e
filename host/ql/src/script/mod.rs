//! Follows a script's declarations, so that each statement that does something carries all that was declared for it.

mod input;
mod options;
mod output;
mod params;
mod udfs;

pub use input::{ErrorAction, Input, MostErrors, OnError};
pub use options::ProtoOptions;
pub use output::{Output, OutputFile, PartitionKey, Place};
pub use params::{Params, RunClock};
pub use udfs::{Components, Udf, Udfs, parse_signatures, unfit};

use crate::{
    Located, Result, Span, column_file,
    settings::Settings,
    syntax::{
        self,
        ast::{self, Files, Source, Statement, Word},
    },
    table::{Insert, TableCommand},
};
use input::Draft;
use output::OutputOptions;
use std::{
    path::{Component, Path, PathBuf},
    sync::Arc,
};
use weir_spec::{Declared, Encoding, FormatName, Messages, Zone};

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
}

pub struct Step {
    /// The statement's first word.
    pub span: Span,
    pub action: Action,
    pub input: Option<Arc<Input>>,
    pub outputs: Vec<Output>,
    /// Where the bad rows of its input go.
    pub rejects: Option<Output>,
    pub settings: Settings,
}

pub enum Action {
    Query(Query),
    Describe(Context),
    SaveLayout(Vec<Declared>),
    Table(TableCommand, Context),
}

pub struct Query {
    pub(crate) syntax: Box<ast::Query>,
    pub context: Context,
}

/// What names mean in a statement, besides its input's columns.
#[derive(Clone, Default)]
pub struct Context {
    pub(crate) computed: Vec<Arc<(Word, ast::Expr)>>,
    pub params: Params,
    pub(crate) udfs: Udfs,
}

impl Context {
    /// The functions that the script has brought in.
    pub fn udf_names(&self) -> impl Iterator<Item = &str> {
        self.udfs.names()
    }

    /// What `AddPath` has added.
    pub fn paths(&self) -> &[String] {
        self.udfs.paths()
    }

    /// That of the times in expressions and results.
    pub fn zone(&self) -> &Zone {
        &self.params.clock.zone
    }

    fn without_columns(&self) -> Context {
        Context { computed: Vec::new(), params: self.params.clone(), udfs: self.udfs.clone() }
    }
}

impl Step {
    /// All the files that it writes.
    pub fn files(&self) -> impl Iterator<Item = &OutputFile> {
        self.outputs.iter().chain(&self.rejects).filter_map(Output::file)
    }

    /// The table that it changes.
    pub fn changed_table(&self) -> Option<&Word> {
        match (&self.action, self.outputs.first().map(|output| &output.place)) {
            (Action::Table(command, _), _) => command.table().filter(|_| !command.only_shows()),
            (_, Some(Place::Table { insert, .. })) => Some(&insert.table),
            _ => None,
        }
    }
}

/// Reads the text of a column file, or says why not.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> std::result::Result<String, String>;

pub fn resolve(
    text: &str,
    arguments: &Arguments,
    read_file: ReadFile,
    components: &dyn Components,
) -> Result<Vec<Step>> {
    let mut state = State {
        arguments,
        read_file,
        components,
        steps: Vec::new(),
        layout: Vec::new(),
        saved_by: None,
        context: Context { params: arguments.params.clone(), ..Context::default() },
        input: None,
        folder: None,
        settings: Settings::default(),
    };
    state.context.params.clock.now = jiff::Timestamp::now().as_microsecond();
    state.override_settings()?;
    syntax::parse(text)?.into_iter().try_for_each(|statement| state.follow(statement))?;
    if !arguments.in_shell {
        arguments.params.check_mentioned(text)?;
    }
    Ok(state.steps)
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

impl State<'_> {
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
                self.push(path.span, Action::SaveLayout(Vec::new()), None, vec![output]);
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
                self.settings.set(&name.value, &values.join(", ")).map_err(|error| error.at(name.span))?;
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
                self.push(span, Action::Describe(context), Some(input), vec![self.default_output(span)?]);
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
                    Action::Query(Query { syntax, context: self.context.without_columns() }),
                    None,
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
                    None,
                    outputs.into_iter().collect(),
                );
            }
        }
        Ok(())
    }

    fn push(&mut self, span: Span, action: Action, input: Option<Input>, outputs: Vec<Output>) {
        let timezone = |input: &Input| input.timezone.clone().or(Some(self.settings.timezone.clone()));
        let input = input.map(|input| Input { timezone: timezone(&input), ..input });
        // Statements over the same input share one, so that telling so is cheap.
        let known = |input: &Input| {
            self.steps.iter().rev().filter_map(|step| step.input.clone()).find(|other| **other == *input)
        };
        let input = input.map(|input| known(&input).unwrap_or_else(|| Arc::new(input)));
        self.steps.push(Step { span, action, input, outputs, rejects: None, settings: self.settings.clone() });
    }

    fn override_settings(&mut self) -> Result<()> {
        self.arguments.settings.iter().try_for_each(|(name, value)| self.settings.set(name, value))?;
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

    fn query(&mut self, syntax: Box<ast::Query>, insert: Option<Insert>) -> Result<()> {
        let (span, (input, context)) = (syntax.verb.span, self.source(innermost_source(&syntax))?);
        if input.is_none() {
            check_needs_no_input(&syntax)?;
        }
        let outputs = match (insert, &syntax.routes[..]) {
            (Some(_), [route, ..]) => {
                return Err(route.path.span.error("an insert writes to its table, so it takes no `tofile`"));
            }
            (Some(insert), []) => {
                vec![Output {
                    place: Place::Table { insert, keys: Vec::new() },
                    encoding: Encoding::Blocks,
                    header: false,
                }]
            }
            (None, []) => vec![self.default_output(span)?],
            (None, routes) => {
                routes.iter().map(|route| self.output(&route.path, &route.options)).collect::<Result<_>>()?
            }
        };
        self.push(span, Action::Query(Query { syntax, context }), input, outputs);
        // The first query over an input keeps its bad rows.
        let (step, earlier) = self.steps.split_last().expect("one was just added");
        let is_first = |input: &&Arc<Input>| {
            !earlier.iter().any(|other| other.rejects.is_some() && other.input.as_ref() == Some(input))
        };
        let rejects = step.input.as_ref().filter(is_first).and_then(|input| input.on_error.rejects.as_ref());
        let folder = self.folder.as_ref().map_or(Path::new(""), |(folder, _)| folder);
        let rejects =
            rejects.map(|path| OutputOptions::default().file(path, folder, |proto| self.schema(proto))).transpose()?;
        self.steps.last_mut().expect("one was just added").rejects = rejects;
        Ok(())
    }

    fn output(&self, path: &Word, options: &[ast::Setting]) -> Result<Output> {
        let ((folder, defaults), params) = (self.folder.clone().unwrap_or_default(), &self.context.params);
        defaults.and(options, params)?.file(&params.path(path)?, &folder, |proto| self.schema(proto))
    }

    fn default_output(&self, span: Span) -> Result<Output> {
        let is_numbered = |step: &&Step| {
            let is_result = step.changed_table().is_none() && !matches!(step.action, Action::SaveLayout(_));
            is_result && step.outputs[0].encoding != Encoding::Indented
        };
        let number = self.arguments.earlier_queries + self.steps.iter().filter(is_numbered).count() + 1;
        let extension = self.folder.as_ref().map_or("csv", |(_, options)| options.extension());
        let output = self.output(&Located { value: format!("result-{number}.{extension}"), span }, &[])?;
        Ok(if self.folder.is_some() { output } else { Output { place: Place::Printed, ..output } })
    }
}

/// Only `Select` means something without rows to read.
fn check_needs_no_input(query: &ast::Query) -> Result<()> {
    match (query.from.as_ref().map(|from| &from.source), query.verb.value) {
        (Some(Source::Query(inner)), _) => check_needs_no_input(inner),
        (_, ast::Verb::Select { .. }) => Ok(()),
        // A function that gives rows needs none to begin with.
        _ if query.map_reduce.is_some() || !query.lateral_views.is_empty() => Ok(()),
        _ => Err(query.verb.span.error("there is no input yet").hint("name one first: Input \"file.csv\"")),
    }
}

/// The files or the table that a query names.
fn innermost_source(query: &ast::Query) -> Option<&Source> {
    match &query.from.as_ref()?.source {
        Source::Query(inner) => innermost_source(inner),
        source => Some(source),
    }
}
