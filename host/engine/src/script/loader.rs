//! Reads what a script brings in: components, the files that their functions need, and schemas.

use super::sent_name;
use crate::{Control, Result};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};
use weir_kernels::{
    column::{Column, Texts},
    udf::to_buffers,
};
use weir_proto::{Schema, Search};
use weir_ql::{
    Diagnostic,
    script::{Components, ProtoOptions, parse_signatures, unfit},
    settings::Settings,
};
use weir_sandbox::{
    Sandbox,
    udf::{BoundUdf, JobUdfs, Limits, MOST_COMPONENT_BYTES},
};
use weir_spec::{Buffers, Constant, Messages, Type, UdfBinding, UdfSignature};
use weir_storage::{cause, space};

#[derive(Clone, Copy)]
pub struct Loader<'a> {
    pub folder: &'a Path,
    /// As in `Arguments`.
    pub sent: Option<&'a Path>,
    pub sandbox: &'a Sandbox,
    pub control: &'a Control,
}

fn limits(settings: &Settings) -> Limits {
    let usual = Limits::default();
    Limits {
        memory: settings.udf_memory.unwrap_or(usual.memory),
        timeout: settings.udf_timeout.unwrap_or(usual.timeout),
        stack: settings.udf_stack.unwrap_or(usual.stack),
        output: settings.udf_output.unwrap_or(usual.output),
        log: settings.udf_log.unwrap_or(usual.log),
    }
}

/// A tenant's limits, with the usual ones where the operator gave none.
pub fn with_usual_limits(settings: Settings) -> Settings {
    let Limits { memory, timeout, stack, output, log } = limits(&settings);
    Settings {
        udf_memory: Some(memory),
        udf_timeout: Some(timeout),
        udf_stack: Some(stack),
        udf_output: Some(output),
        udf_log: Some(log),
        ..settings
    }
}

fn sent_text(path: &str) -> String {
    sent_name(path.as_ref()).to_string_lossy().into()
}

impl Components for Loader<'_> {
    fn exists(&self, path: &Path) -> weir_ql::Result<bool> {
        let refused = |error| Diagnostic::new(format!("cannot read {}: {}", path.display(), cause(&error)));
        Ok(space().look(&self.place(path)).map_err(refused)?.is_some())
    }

    fn schema(&self, options: &ProtoOptions, paths: &[String]) -> weir_ql::Result<Messages> {
        let name = options.message.as_ref();
        let (found, span) = match (&options.file, name) {
            (Some(file), _) => (self.message_in(&file.value, name.map(|name| &name.value[..]), paths), file.span),
            (None, Some(name)) => (self.message_named(&name.value, paths), name.span),
            (None, None) => {
                return Err(Diagnostic::new("protobuf needs a schema").hint("name it: with (proto = \"schema.proto\")"));
            }
        };
        found.map(|schema| schema.messages()).map_err(|fault| Diagnostic::from(fault).at(span))
    }

    fn load(
        &self,
        path: &Path,
        settings: &Settings,
    ) -> std::result::Result<(String, Vec<UdfSignature<String>>), String> {
        let wasm = space().read_at_most(&self.place(path), MOST_COMPONENT_BYTES).map_err(|error| cause(&error))?;
        let library = self
            .sandbox
            .add_library(wasm.ok_or_else(|| format!("it is larger than {} MiB", MOST_COMPONENT_BYTES >> 20))?);
        *self.control.loading.lock() = Some(path.display().to_string());
        let signatures =
            self.control.within(settings.timeout, || library.describe(limits(settings), &self.control.interrupter));
        *self.control.loading.lock() = None;
        Ok((library.id.clone(), signatures?))
    }
}

impl Loader<'_> {
    /// Without the folder, the tenant's own files of the same names would be used in silence.
    pub(crate) fn check_sent(&self) -> Result<()> {
        let Some(sent) = self.sent else { return Ok(()) };
        let why = match space().metadata(sent) {
            Ok(metadata) if metadata.is_dir() => return Ok(()),
            Ok(_) => "it is not a folder".into(),
            Err(error) => cause(&error),
        };
        Err(Diagnostic::new(format!("cannot read what was sent with the script, in {}: {why}", sent.display())).into())
    }

    /// Where a column file, a component or a folder of them is.
    pub(crate) fn place(&self, path: &Path) -> PathBuf {
        let sent = self.sent.map(|sent| sent.join(sent_name(path)));
        sent.filter(|sent| space().metadata(sent).is_ok()).unwrap_or_else(|| self.folder.join(path))
    }

    pub(crate) fn message_in(&self, file: &str, name: Option<&str>, paths: &[String]) -> weir_proto::Result<Schema> {
        let (sent_file, sent_paths) = (sent_text(file), paths.iter().map(|path| sent_text(path)).collect::<Vec<_>>());
        match self.sent.map(|folder| Search { folder, paths: &sent_paths }) {
            Some(sent) if sent.file(&sent_file).is_some() => sent.in_file(&sent_file, name),
            _ => Search { folder: self.folder, paths }.in_file(file, name),
        }
    }

    pub(crate) fn message_named(&self, name: &str, paths: &[String]) -> weir_proto::Result<Schema> {
        let sent_paths: Vec<_> = paths.iter().map(|path| sent_text(path)).collect();
        let sent = self.sent.map(|folder| Search { folder, paths: &sent_paths });
        let search = sent.filter(|sent| !sent.files_that_mention(name).is_empty());
        search.unwrap_or(Search { folder: self.folder, paths }).by_name(name)
    }

    /// The functions of a component.
    pub fn inspect(&self, path: &Path) -> Result<Vec<UdfSignature>> {
        let signatures = self.load(path, &Settings::default()).and_then(|(_, signatures)| parse_signatures(signatures));
        self.control.check()?;
        Ok(signatures.map_err(|why| unfit(path, &why))?)
    }

    pub(crate) fn bind(&self, bindings: &[UdfBinding], settings: &Settings) -> Result<Arc<JobUdfs>> {
        let limits = limits(settings);
        let bind = |UdfBinding { name, component, function, constants }: &UdfBinding| {
            let constants = constants
                .iter()
                .map(|constant| constant.as_ref().map(|constant| self.constant(constant, limits)).transpose());
            let library = self.sandbox.library(component).expect("the script loaded it");
            Ok(BoundUdf {
                name: name.clone(),
                library,
                function: *function,
                constants: constants.collect::<Result<_>>()?,
            })
        };
        Ok(Arc::new(JobUdfs { bindings: bindings.iter().map(bind).collect::<Result<_>>()?, limits }))
    }

    fn constant(&self, constant: &Constant, limits: Limits) -> Result<Buffers> {
        let (column, ty) = match constant {
            Constant::Value(value, ty) => (Column::repeat(value, ty, 1), ty),
            Constant::File(name, ty) => {
                let unreadable = |why: &str| Diagnostic::new(format!("cannot read {name}: {why}"));
                let bytes = space()
                    .read_at_most(&self.folder.join(name), limits.memory)
                    .map_err(|error| unreadable(&cause(&error)))?;
                let bytes = bytes
                    .ok_or_else(|| unreadable("it is larger than a function's memory").hint("raise `udf_memory`"))?;
                if *ty == Type::String && str::from_utf8(&bytes).is_err() {
                    return Err(unreadable("the function takes text, and this is not UTF-8").into());
                }
                (Column::of_texts(Texts::repeat(&bytes, 1), None), ty)
            }
        };
        Ok(to_buffers([(&column, ty)].into_iter(), 1))
    }
}
