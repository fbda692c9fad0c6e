//! Follows a script's declarations, so that each statement that does something carries all that was declared for it.

mod options;
mod params;
mod udfs;

pub use params::Params;
pub use udfs::{Components, Udf, Udfs, parse_signatures, unfit};

use crate::{
    Located, Result, Span, column_file,
    settings::Settings,
    syntax::{
        self,
        ast::{self, Files, Source, Statement, Word},
    },
};
use options::Options;
use std::{
    path::{Component, Path, PathBuf},
    sync::Arc,
};
use weir_spec::{Declared, Encoding, ReadOptions, Type};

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
    pub settings: Settings,
}

pub enum Action {
    Query(Query),
    Describe(Context),
    SaveLayout(Vec<Declared>),
}

pub struct Query {
    pub(crate) syntax: Box<ast::Query>,
    pub context: Context,
}

/// What names mean in a statement, besides its input's columns.
#[derive(Clone, Default)]
pub struct Context {
    pub(crate) computed: Vec<Arc<(Word, ast::Expr)>>,
    pub(crate) params: Params,
    pub(crate) udfs: Udfs,
}

impl Context {
    /// The functions that the script has brought in.
    pub fn udf_names(&self) -> impl Iterator<Item = &str> {
        self.udfs.names()
    }

    fn without_columns(&self) -> Context {
        Context { computed: Vec::new(), params: self.params.clone(), udfs: self.udfs.clone() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// Relative to the script's folder, like all paths here.
    pub paths: Vec<Word>,
    pub options: ReadOptions,
    pub encoding: Option<Word>,
    /// `format` was given, so the files' names say nothing.
    pub has_format: bool,
    /// A column that a file lacks is NULL there, and not an error.
    pub missing_is_null: bool,
    /// Empty if the layout is to be inferred.
    pub declared: Vec<Declared>,
}

#[derive(Clone, Debug)]
pub struct Output {
    /// `None` is standard output.
    pub file: Option<OutputFile>,
    pub encoding: Encoding,
    pub header: bool,
}

#[derive(Clone, Debug)]
pub struct OutputFile {
    pub path: Located<PathBuf>,
    /// The path as written, before `Output` put it in a folder.
    pub written_as: PathBuf,
    pub is_folder: bool,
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
    folder: Option<(PathBuf, Options)>,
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
                let output = file_output(&params.path(&path)?, Path::new(""), &Options::default())?;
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
                self.folder =
                    Some((params.path(&path)?.value.into(), Options::default().and_output(&options, params)?));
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
            Statement::Describe(Located { value: files, span }) => {
                let (input, context) = self.source(files.as_ref())?;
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
                    (syntax.verb.span, Output { file: None, encoding: Encoding::Indented, header: false });
                self.push(
                    span,
                    Action::Query(Query { syntax, context: self.context.without_columns() }),
                    None,
                    vec![output],
                );
            }
            Statement::Query(syntax) => {
                let (span, (input, context)) = (syntax.verb.span, self.source(innermost_files(&syntax))?);
                if input.is_none() {
                    check_needs_no_input(&syntax)?;
                }
                let mut outputs = syntax.routes.iter().map(|route| self.route(route)).collect::<Result<Vec<_>>>()?;
                if outputs.is_empty() {
                    outputs.push(self.default_output(span)?);
                }
                self.push(span, Action::Query(Query { syntax, context }), input, outputs);
            }
        }
        Ok(())
    }

    fn push(&mut self, span: Span, action: Action, input: Option<Input>, outputs: Vec<Output>) {
        // Statements over the same input share one, so that telling so is cheap.
        let known = |input: &Input| {
            self.steps.iter().rev().filter_map(|step| step.input.clone()).find(|other| **other == *input)
        };
        let input = input.map(|input| known(&input).unwrap_or_else(|| Arc::new(input)));
        self.steps.push(Step { span, action, input, outputs, settings: self.settings.clone() });
    }

    fn override_settings(&mut self) -> Result<()> {
        self.arguments.settings.iter().try_for_each(|(name, value)| self.settings.set(name, value))
    }

    fn start_layout(&mut self, layout: Vec<Declared>, saved_by: Option<usize>) {
        (self.layout, self.saved_by) = (layout, saved_by);
        self.context.computed.clear();
    }

    /// A layout that this script saves is not on disk yet, so it is taken from the step that will save it.
    fn load_layout(&self, path: &Word) -> Result<Vec<Declared>> {
        let plain = |path: &Path| path.components().filter(|part| *part != Component::CurDir).collect::<PathBuf>();
        let saved = self.steps.iter().rev().find_map(|step| match (&step.action, &step.outputs[0].file) {
            (Action::SaveLayout(columns), Some(file)) if plain(&file.path.value) == plain(path.value.as_ref()) => {
                Some(columns)
            }
            _ => None,
        });
        let text = saved.map_or_else(|| (self.read_file)(&path.value), |columns| Ok(column_file::write(columns)));
        column_file::parse(&text.map_err(|cause| path.span.error(cause))?, &path.value)
            .map_err(|error| error.at(path.span))
    }

    fn files(&self, files: &Files) -> Result<Input> {
        let options = Options::of_input(&files.options, &self.context.params)?;
        let paths = files.paths.iter().map(|path| self.context.params.path(path)).collect::<Result<Vec<_>>>()?;
        if let Some(path) = paths.iter().find(|path| self.arguments.in_shell && path.value == "-") {
            let error = path.span.error("standard input holds the statements, so it cannot be data too");
            return Err(error.hint("save the data to a file, or pipe it to `weir run`"));
        }
        paths.iter().try_for_each(|path| options.check_format(path))?;
        let line =
            || Declared { index: 0, name: "line".into(), description: String::new(), ty: Type::String, format: None };
        let declared = options.columns.map(|path| self.load_layout(&path)).transpose()?;
        let declared = declared.unwrap_or_else(|| options.is_lines.then(line).into_iter().collect());
        Ok(Input {
            paths,
            has_format: options.format.is_some(),
            options: options.read,
            encoding: options.encoding,
            missing_is_null: options.missing_is_null,
            declared,
        })
    }

    /// The files named in a statement, or else the current input with the current layout.
    fn source(&self, files: Option<&Files>) -> Result<(Option<Input>, Context)> {
        if let Some(files) = files {
            return Ok((Some(self.files(files)?), self.context.without_columns()));
        }
        let mut input = self.input.clone();
        if let Some(input) = input.as_mut().filter(|input| input.declared.is_empty()) {
            input.declared.clone_from(&self.layout);
        }
        Ok((input, self.context.clone()))
    }

    fn route(&self, route: &ast::Route) -> Result<Output> {
        let (folder, defaults) = self.folder.clone().unwrap_or_default();
        let params = &self.context.params;
        file_output(&params.path(&route.path)?, &folder, &defaults.and_output(&route.options, params)?)
    }

    fn default_output(&self, span: Span) -> Result<Output> {
        let is_numbered = |step: &&Step| {
            !matches!(step.action, Action::SaveLayout(_)) && step.outputs[0].encoding != Encoding::Indented
        };
        let number = self.arguments.earlier_queries + self.steps.iter().filter(is_numbered).count() + 1;
        let (folder, options) = self.folder.clone().unwrap_or_default();
        let output = file_output(&Located { value: format!("result-{number}.csv"), span }, &folder, &options)?;
        Ok(Output { file: output.file.filter(|_| self.folder.is_some()), ..output })
    }
}

fn file_output(path: &Word, folder: &Path, options: &Options) -> Result<Output> {
    let is_url = path.value.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphanumeric));
    let folder = if is_url { Path::new("") } else { folder };
    let file = OutputFile {
        path: Located { value: folder.join(&path.value), span: path.span },
        written_as: path.value.clone().into(),
        is_folder: path.value.ends_with('/'),
    };
    Ok(Output { file: Some(file), encoding: options.encoding_for(path)?, header: options.read.header.unwrap_or(true) })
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

fn innermost_files(query: &ast::Query) -> Option<&Files> {
    match &query.from.as_ref()?.source {
        Source::Files(files) => Some(files),
        Source::Query(inner) => innermost_files(inner),
    }
}
