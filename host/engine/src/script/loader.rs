//! Reads what a script brings in: components, the files that their functions need, and schemas.

use crate::{Control, Result};
use std::{
    fs::File,
    io::{self, Read},
    path::Path,
    sync::Arc,
};
use weir_kernels::{
    column::{Column, Texts},
    udf::to_buffers,
};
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

pub struct Loader<'a> {
    pub folder: &'a Path,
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

/// Gives nothing if the file is larger than `most`.
fn read_at_most(path: &Path, most: u64) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(most + 1).read_to_end(&mut bytes)?;
    Ok((bytes.len() as u64 <= most).then_some(bytes))
}

impl Components for Loader<'_> {
    fn exists(&self, path: &Path) -> bool {
        self.folder.join(path).exists()
    }

    fn schema(&self, options: &ProtoOptions, paths: &[String]) -> weir_ql::Result<Messages> {
        let (search, name) = (weir_proto::Search { folder: self.folder, paths }, options.message.as_ref());
        let (found, span) = match (&options.file, name) {
            (Some(file), _) => (search.in_file(&file.value, name.map(|name| &name.value[..])), file.span),
            (None, Some(name)) => (search.by_name(&name.value), name.span),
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
        let wasm =
            read_at_most(&self.folder.join(path), MOST_COMPONENT_BYTES).map_err(|error| weir_storage::cause(&error))?;
        let library = self
            .sandbox
            .add_library(wasm.ok_or_else(|| format!("it is larger than {} MiB", MOST_COMPONENT_BYTES >> 20))?);
        let signatures =
            self.control.within(settings.timeout, || library.describe(limits(settings), &self.control.interrupter))?;
        Ok((library.id.clone(), signatures))
    }
}

impl Loader<'_> {
    /// The functions of a component.
    pub fn inspect(&self, path: &Path) -> Result<Vec<UdfSignature>> {
        let signatures = self.load(path, &Settings::default()).and_then(|(_, signatures)| parse_signatures(signatures));
        self.control.check()?;
        Ok(signatures.map_err(|cause| unfit(path, &cause))?)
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
                let unreadable = |cause: &str| Diagnostic::new(format!("cannot read {name}: {cause}"));
                let bytes = read_at_most(&self.folder.join(name), limits.memory)
                    .map_err(|error| unreadable(&weir_storage::cause(&error)))?;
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
