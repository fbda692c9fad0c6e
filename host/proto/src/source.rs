//! Finds a message among `.proto` files, and compiles them with their imports.

use crate::{Result, Schema, nesting};
use prost_reflect::{FileDescriptor, MessageDescriptor};
use protox::{
    Compiler, Error,
    file::{File, FileResolver, GoogleFileResolver},
};
use std::{
    cell::RefCell,
    collections::HashSet,
    io,
    path::{Component, Path, PathBuf},
    rc::Rc,
};
use weir_spec::{Fault, excerpt};
use weir_storage::{Location, cause, read_text, space};

const MOST_FILES: usize = 2000;

/// Where `.proto` files are looked for: a folder, and then some folders and files inside or beside it.
pub struct Search<'a> {
    pub folder: &'a Path,
    pub paths: &'a [String],
}

impl Search<'_> {
    fn places(&self) -> impl Iterator<Item = PathBuf> {
        [self.folder.join(".")].into_iter().chain(self.paths.iter().map(|path| self.folder.join(path)))
    }

    pub fn file(&self, file: &str) -> Option<PathBuf> {
        let mut paths = self.places().map(|place| if place.ends_with(file) { place } else { place.join(file) });
        paths.find(|path| space().is_file(path))
    }

    fn all_files(&self) -> Vec<PathBuf> {
        let (mut files, mut seen) = (Vec::new(), HashSet::new());
        self.places().enumerate().for_each(|(at, place)| list(&place, if at == 0 { 1 } else { 8 }, &mut files));
        files.retain(|path| seen.insert(Location::Local(path.clone()).real()));
        files
    }

    /// The files that may have this message. The others may be broken without harm.
    pub fn files_that_mention(&self, message: &str) -> Vec<PathBuf> {
        let word = message.rsplit('.').next().unwrap_or(message).replace('_', "").to_lowercase();
        let mentions =
            |path: &PathBuf| read_text(path).is_ok_and(|text| text.to_lowercase().replace('_', "").contains(&word));
        self.all_files().into_iter().filter(mentions).collect()
    }

    /// The files that compiling this one reads, up to its first mistake.
    pub fn with_imports(&self, path: &Path) -> Vec<PathBuf> {
        let opened = Rc::default();
        let _ = self.compile_noting(path, Rc::clone(&opened));
        opened.take()
    }

    /// With no name, the file must have just one message.
    pub fn in_file(&self, file: &str, name: Option<&str>) -> Result<Schema> {
        space()
            .look(&self.folder.join(file))
            .map_err(|error| Fault::new(format!("cannot read {file}: {}", cause(&error))))?;
        let path = self.file(file).ok_or_else(|| {
            let places: String = self.paths.iter().map(|path| format!(", nor in {path}")).collect();
            Fault::new(format!("{file} is not in the script's folder{places}"))
                .hint("`AddPath \"folder\"` adds a place to look")
        })?;
        let compiled = self.compile(&path)?;
        let own: Vec<_> = compiled.messages().collect();
        let listed = || own.iter().map(MessageDescriptor::name).collect::<Vec<_>>().join(", ");
        let found = match name {
            None => own.clone(),
            Some(name) => Some(named(own.iter().cloned(), name))
                .filter(|found| !found.is_empty())
                .unwrap_or_else(|| named(compiled.parent_pool().all_messages(), name)),
        };
        match (&found[..], name) {
            ([message], _) => Ok(Schema(message.clone())),
            ([], None) => Err(Fault::new(format!("{file} defines no message"))),
            ([], Some(name)) => {
                Err(Fault::new(format!("{file} has no message `{name}`")).hint(format!("it has: {}", listed())))
            }
            ([first, ..], _) => {
                let names = found.iter().map(MessageDescriptor::full_name).collect::<Vec<_>>().join(", ");
                Err(Fault::new(format!("{file} has several messages: {names}"))
                    .hint(format!("name one: with (message = \"{}\")", first.full_name())))
            }
        }
    }

    /// The message of this name in any of the files.
    pub fn by_name(&self, name: &str) -> Result<Schema> {
        let mut found = Vec::<(PathBuf, MessageDescriptor)>::new();
        for path in &self.files_that_mention(name) {
            found
                .extend(named(self.compile(path)?.messages(), name).into_iter().map(|message| (path.clone(), message)));
        }
        let how = "name the schema: with (proto = \"file.proto\", message = \"Name\")";
        match &found[..] {
            [(_, message)] => Ok(Schema(message.clone())),
            [] => {
                // A broken file may be the one that was meant.
                self.all_files().iter().try_for_each(|path| self.compile(path).map(drop))?;
                let error = Fault::new(format!(
                    "no .proto file in the script's folder, or on its path, has a message `{name}`"
                ));
                Err(error.hint(how))
            }
            [(a, _), (b, _), ..] => {
                Err(Fault::new(format!("both {} and {} have a message `{name}`", self.shown(a), self.shown(b)))
                    .hint(how))
            }
        }
    }

    fn shown(&self, path: &Path) -> String {
        let path: PathBuf = path
            .strip_prefix(self.folder)
            .unwrap_or(path)
            .components()
            .filter(|part| *part != Component::CurDir)
            .collect();
        path.display().to_string()
    }

    fn compile(&self, path: &Path) -> Result<FileDescriptor> {
        self.compile_noting(path, Rc::default())
    }

    fn compile_noting(&self, path: &Path, opened: Rc<RefCell<Vec<PathBuf>>>) -> Result<FileDescriptor> {
        // Imports are named from the root of their project, which may be any folder above the file in the search.
        let above = path.ancestors().skip(1).enumerate().take_while(|(up, folder)| {
            *up == 0
                || self.places().any(|place| folder.strip_prefix(place).is_ok_and(|inside| !inside.starts_with("..")))
        });
        let roots = self
            .places()
            .filter(|place| space().is_folder(place))
            .chain(above.map(|(_, folder)| folder.into()))
            .collect();
        let name = self.shown(path).split('/').filter(|part| !["", ".."].contains(part)).collect::<Vec<_>>().join("/");
        let mut compiler = Compiler::with_file_resolver(Files { main: (name.clone(), path.into()), roots, opened });
        compiler.include_source_info(true).include_imports(true).open_file(&name).map_err(|error| explain(&error))?;
        Ok(compiler.descriptor_pool().get_file_by_name(&name).expect("it was just compiled"))
    }
}

/// Those of just this name; or else those of it in any case, with or without the package and underscores.
fn named(messages: impl Iterator<Item = MessageDescriptor>, name: &str) -> Vec<MessageDescriptor> {
    let loose = |name: &str| name.replace('_', "").to_lowercase();
    let (exact, others): (Vec<_>, Vec<_>) =
        messages.partition(|message| message.full_name() == name.trim_start_matches('.'));
    let is_alike = |message: &MessageDescriptor| {
        format!(".{}", loose(message.full_name())).ends_with(&format!(".{}", loose(name)))
    };
    if exact.is_empty() { others.into_iter().filter(is_alike).collect() } else { exact }
}

fn list(path: &Path, depth: usize, files: &mut Vec<PathBuf>) {
    if space().is_file(path) {
        return files.extend(path.extension().is_some_and(|end| end == "proto").then(|| path.into()));
    }
    let names = space().names(path).into_iter().flatten().filter(|_| depth > 0);
    for (name, _) in names.filter(|(name, _)| !name.to_string_lossy().starts_with('.')) {
        list(&path.join(name), depth - 1, files);
    }
}

struct Files {
    main: (String, PathBuf),
    roots: Vec<PathBuf>,
    opened: Rc<RefCell<Vec<PathBuf>>>,
}

impl FileResolver for Files {
    fn open_file(&self, name: &str) -> std::result::Result<File, Error> {
        let refuse = |why: String| Error::new(io::Error::other(format!("{name}: {why}")));
        if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(refuse("an import cannot leave the folders of the path".into()));
        }
        if self.opened.borrow().len() == MOST_FILES {
            return Err(refuse(format!("there are more than {MOST_FILES} imports")));
        }
        let own = (name == self.main.0).then(|| self.main.1.clone());
        let Some(path) =
            own.or_else(|| self.roots.iter().map(|root| root.join(name)).find(|path| space().is_file(path)))
        else {
            return GoogleFileResolver::new().open_file(name);
        };
        self.opened.borrow_mut().push(path.clone());
        let source = read_text(&path).map_err(|error| refuse(cause(&error)))?;
        if nesting::is_too_deep(&source) {
            return Err(refuse(format!("it is nested more than {} deep", nesting::MOST_LEVELS)));
        }
        File::from_source(name, &source)
    }
}

fn explain(error: &Error) -> Fault {
    // Only this form has the line.
    let message = if error.file().is_some() { format!("{error:?}") } else { error.to_string() };
    // The compiler has these words for two mistakes.
    let message = message.replace("invalid group name", "this import, or the name of this group, is not valid");
    let hint = match &message {
        text if text.contains("this import, or") => {
            Some("an import is named from a folder of the path, with no `.` or `..` in it")
        }
        text if text.contains("'int' is not defined") => Some("protobuf has no `int`; write `int32` or `int64`"),
        text if text.contains("'long' is not defined") => Some("protobuf has no `long`; write `int64`"),
        text if text.contains("found 'edition'") => {
            Some("editions are not read; write the file with `syntax = \"proto3\";` or `\"proto2\"`")
        }
        text if text.contains("must have a label") => {
            Some("a file with no `syntax` line is proto2; for proto3, begin it with `syntax = \"proto3\";`")
        }
        _ if error.is_file_not_found() => Some("`AddPath \"folder\"` adds a folder that imports are named from"),
        _ => None,
    };
    let shown = message.split(' ').map(|word| excerpt(word.as_bytes())).collect::<Vec<_>>().join(" ");
    Fault { hint: hint.map(String::from), ..Fault::new(shown) }
}
