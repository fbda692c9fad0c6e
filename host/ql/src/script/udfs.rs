//! `AddPath`, `LoadUdf` and `wasmudf`: the functions that a script brings in.

use crate::{
    Diagnostic, Result, Span,
    plan::is_built_in,
    settings::Settings,
    suggest,
    syntax::{ast::Word, parse_type},
};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};
use weir_spec::{Type, UdfKind, UdfParameter, UdfSignature, excerpt, fold_case, printable};

/// Finds and loads components and schemas. Paths are relative to the script's folder.
pub trait Components {
    /// Fails where the script may not look.
    fn exists(&self, path: &Path) -> Result<bool>;

    /// The message that the options name, looked for in the script's folder and then in `paths`.
    fn schema(&self, options: &super::ProtoOptions, paths: &[String]) -> Result<weir_spec::Messages>;
    /// The component's identity and its functions, or why it cannot be used.
    fn load(
        &self,
        path: &Path,
        settings: &Settings,
    ) -> std::result::Result<(String, Vec<UdfSignature<String>>), String>;
}

#[derive(Debug, PartialEq)]
pub struct Udf {
    pub component: String,
    pub function: u32,
    pub signature: UdfSignature,
}

#[derive(Clone, Default)]
pub struct Udfs {
    paths: Vec<String>,
    by_name: BTreeMap<String, Arc<Udf>>,
    /// Where each came from.
    files: BTreeMap<String, String>,
}

impl Udfs {
    pub fn get(&self, name: &str) -> Option<&Udf> {
        self.by_name.get(&fold_case(name)).map(|udf| &**udf)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    pub(super) fn paths(&self) -> &[String] {
        &self.paths
    }

    pub(super) fn add_path(&mut self, path: Word, components: &dyn Components) -> Result<()> {
        if !components.exists(path.value.as_ref()).map_err(|error| error.at(path.span))? {
            return Err(path
                .span
                .error(format!("there is no {}", path.value))
                .hint("paths are relative to the script's folder"));
        }
        self.paths.push(path.value);
        Ok(())
    }

    fn find(&self, name: &str, span: Span, components: &dyn Components, settings: &Settings) -> Result<Vec<Udf>> {
        let added = self
            .paths
            .iter()
            .map(Path::new)
            .map(|path| if path.ends_with(name) { path.into() } else { path.join(name) });
        let present = |path: PathBuf| components.exists(&path).map(|exists| exists.then_some(path)).transpose();
        let found = [name.into()].into_iter().chain(added).find_map(present).transpose();
        let Some(path) = found.map_err(|error| error.at(span))? else {
            let places: String = self.paths.iter().map(|path| format!(", nor in {path}")).collect();
            let error = span.error(format!("{name} is not in the script's folder{places}"));
            return Err(error.hint("`AddPath \"folder\"` adds a place to look; `weir udf build` makes a component"));
        };
        let loaded = components
            .load(&path, settings)
            .and_then(|(component, signatures)| Ok((component, parse_signatures(signatures)?)));
        let (component, signatures) = loaded.map_err(|cause| unfit(&path, &cause).at(span))?;
        Ok((0..)
            .zip(signatures)
            .map(|(function, signature)| Udf { component: component.clone(), function, signature })
            .collect())
    }

    pub(super) fn load_all(&mut self, path: &Word, components: &dyn Components, settings: &Settings) -> Result<()> {
        for udf in self.find(&path.value, path.span, components, settings)? {
            let name = udf.signature.name.clone();
            let stem = path.value.trim_end_matches(".wasm");
            self.add(&name, udf, &path.value).map_err(|error| {
                error
                    .at(path.span)
                    .hint(format!("bring it in under another name: my_{name} = wasmudf(\"{stem}.{name}\")"))
            })?;
        }
        Ok(())
    }

    /// `target` is `file.function`, or `file.wasm` for a component with one function.
    pub(super) fn bind(
        &mut self,
        name: &Word,
        target: &Word,
        components: &dyn Components,
        settings: &Settings,
    ) -> Result<()> {
        let (file, function) = match target.value.rsplit_once('.') {
            Some((file, function)) if function != "wasm" => {
                (format!("{}.wasm", file.trim_end_matches(".wasm")), Some(function))
            }
            Some(_) => (target.value.clone(), None),
            None => {
                return Err(target
                    .span
                    .error("name a component and its function")
                    .hint("write it like wasmudf(\"words.to_array\")"));
            }
        };
        let mut udfs = self.find(&file, target.span, components, settings)?;
        let names = || udfs.iter().map(|udf| &udf.signature.name[..]);
        let place = match function {
            Some(function) => names().position(|name| fold_case(name) == fold_case(function)).ok_or_else(|| {
                target.span.error(format!("{file} has no function `{function}`")).maybe_hint(suggest(
                    function,
                    "functions",
                    names(),
                ))
            })?,
            None if udfs.len() == 1 => 0,
            None => {
                let error = target.span.error(format!(
                    "{file} has {} functions: {}",
                    udfs.len(),
                    names().collect::<Vec<_>>().join(", ")
                ));
                return Err(error.hint(format!(
                    "name one: wasmudf(\"{}.{}\")",
                    file.trim_end_matches(".wasm"),
                    udfs[0].signature.name
                )));
            }
        };
        self.by_name.remove(&fold_case(&name.value));
        self.add(&name.value, udfs.swap_remove(place), &file)
            .map_err(|error| error.at(name.span).hint("choose another name"))
    }

    /// Loading a function again replaces it only if it comes from the same file, as it does after a rebuild.
    fn add(&mut self, name: &str, udf: Udf, file: &str) -> Result<()> {
        let folded = fold_case(name);
        if is_built_in(&folded) {
            return Err(Diagnostic::new(format!("`{name}` is a built-in function, and cannot be replaced")));
        }
        match self.files.insert(folded.clone(), file.into()) {
            Some(other) if other != file && self.get(name).is_some_and(|known| *known != udf) => {
                Err(Diagnostic::new(format!("there is already a function `{name}`, from {other}")))
            }
            _ => {
                self.by_name.insert(folded, Arc::new(udf));
                Ok(())
            }
        }
    }
}

pub fn unfit(path: &Path, cause: &str) -> Diagnostic {
    Diagnostic::new(format!("cannot use {}: {cause}", path.display()))
}

/// Checks what a component says of itself.
pub fn parse_signatures(signatures: Vec<UdfSignature<String>>) -> std::result::Result<Vec<UdfSignature>, String> {
    if signatures.is_empty() {
        return Err("it has no functions; give one an attribute such as #[weir_udf::scalar]".into());
    }
    let parsed = signatures.into_iter().map(|signature| {
        let name = excerpt(signature.name.as_bytes());
        parse_signature(signature).map_err(|cause| format!("its function `{name}` {cause}"))
    });
    let parsed = parsed.collect::<std::result::Result<Vec<_>, _>>()?;
    let mut names = std::collections::HashSet::new();
    match parsed.iter().find(|signature| !names.insert(fold_case(&signature.name))) {
        Some(twice) => Err(format!("it has two functions called `{}`", twice.name)),
        None => Ok(parsed),
    }
}

fn parse_signature(signature: UdfSignature<String>) -> std::result::Result<UdfSignature, String> {
    let ty = |text: String| match parse_type(&text) {
        Ok((ty, None)) if !text.contains(char::is_control) => Ok(ty),
        _ => Err(format!("has a type that QL does not: {}", excerpt(text.as_bytes()))),
    };
    let UdfSignature { name, about, kind, parameters, returns, state } = signature;
    if name.is_empty()
        || name.len() > 100
        || name.starts_with(char::is_numeric)
        || !name.chars().all(|c| c.is_alphanumeric() || c == '_')
    {
        return Err("has a name that QL cannot spell".into());
    }
    let parameter = |UdfParameter { name, ty: text, sees_null, must_be_constant }: UdfParameter<String>| {
        ty(text).map(|ty| UdfParameter { name: excerpt(name.as_bytes()), ty, sees_null, must_be_constant })
    };
    let parameters = parameters.into_iter().map(parameter).collect::<std::result::Result<Vec<_>, _>>()?;
    let signature = UdfSignature {
        name,
        about: printable(&about),
        kind,
        parameters,
        returns: ty(returns)?,
        state: state.map(ty).transpose()?,
    };
    match kind {
        UdfKind::Aggregate if signature.state.is_none() => Err("is an aggregate without a state".into()),
        UdfKind::Mapper if !matches!(&signature.returns, Type::Struct(pair) if pair.len() == 2) => {
            Err("is a mapper that does not give pairs".into())
        }
        UdfKind::Reducer if signature.parameters.len() < 2 => Err("is a reducer without a key and a value".into()),
        _ => Ok(signature),
    }
}
