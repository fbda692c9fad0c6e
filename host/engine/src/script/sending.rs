//! Finds the column files, schemas and components that must go with a script which runs elsewhere.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    path::{Component, Path, PathBuf},
};
use weir_proto::Search;
use weir_ql::{
    script::{self, Action, Arguments, Components, ProtoOptions},
    settings::Settings,
    table::TableCommand,
};
use weir_spec::{Messages, UdfSignature};
use weir_storage::{read_text, space};

/// What a file that a script names is called when it is sent along. It stays inside the folder that it is put in.
pub fn sent_name(path: &Path) -> PathBuf {
    let name = |part| match part {
        Component::Normal(name) => Some(name),
        Component::CurDir => None,
        Component::ParentDir => Some("_up".as_ref()),
        Component::RootDir | Component::Prefix(_) => Some("_root".as_ref()),
    };
    path.components().filter_map(name).collect()
}

/// Those that are here, from the current folder, with the folders of `AddPath`. The others may be where the script will
/// run, which is also where its mistakes are found.
pub fn files_to_send(text: &str, arguments: &Arguments) -> BTreeSet<PathBuf> {
    let named = Named::default();
    let read = |name: &str| {
        named.add(name.as_ref());
        Ok(read_text(name.as_ref()).unwrap_or_default())
    };
    for step in script::resolve_what_can_be(text, arguments, &read, &named) {
        let Action::Table(command, context) = step.action else { continue };
        let (table, options, file) = match &command {
            TableCommand::Create(create) => (&create.table, &create.options, None),
            TableCommand::SetProto { table, file, options } => (table, options, context.params.path(file).ok()),
            _ => continue,
        };
        let given = ProtoOptions::of(options, &context.params).unwrap_or_default();
        let message = given.message.clone().or(Some(table.clone()));
        named.add_schema(&ProtoOptions { file: file.or(given.file.clone()), message, ..given }, context.paths());
    }
    named.0.into_inner()
}

#[derive(Default)]
struct Named(RefCell<BTreeSet<PathBuf>>);

impl Named {
    fn add(&self, path: &Path) -> bool {
        let exists = space().metadata(path).is_ok();
        self.0.borrow_mut().extend(exists.then(|| path.into()));
        exists
    }

    fn add_schema(&self, options: &ProtoOptions, paths: &[String]) {
        let search = Search { folder: Path::new(""), paths };
        let files = match (&options.file, &options.message) {
            (Some(file), _) => search.file(&file.value).into_iter().collect(),
            (None, name) => name.iter().flat_map(|name| search.files_that_mention(&name.value)).collect::<Vec<_>>(),
        };
        self.0.borrow_mut().extend(files.iter().flat_map(|file| search.with_imports(file)));
    }
}

impl Components for Named {
    fn exists(&self, path: &Path) -> weir_ql::Result<bool> {
        Ok(self.add(path))
    }

    fn schema(&self, options: &ProtoOptions, paths: &[String]) -> weir_ql::Result<Messages> {
        self.add_schema(options, paths);
        Ok(Messages::default())
    }

    fn load(&self, _: &Path, _: &Settings) -> Result<(String, Vec<UdfSignature<String>>), String> {
        Ok(Default::default())
    }
}
