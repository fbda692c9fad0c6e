//! Parameters. Their values are only ever data: none is parsed as QL.

use crate::{
    Diagnostic, Located, Result, Span, suggest,
    syntax::{
        self,
        ast::{Plain, Word},
    },
};
use std::collections::BTreeMap;
use weir_kernels::values::time;
use weir_spec::fold_case;

#[derive(Clone, Debug, Default)]
pub struct Params(BTreeMap<String, String>);

impl Params {
    pub fn set(&mut self, name: &str, value: &str) {
        self.0.insert(fold_case(name), value.into());
    }

    pub(crate) fn set_default(&mut self, name: &str, value: String) {
        self.0.entry(fold_case(name)).or_insert(value);
    }

    pub(crate) fn get(&self, name: &str, span: Span) -> Result<&str> {
        self.0.get(&fold_case(name)).map(String::as_str).ok_or_else(|| {
            (span.error(format!("the parameter `{name}` has no value")))
                .hint(format!("run with `--param {name}=VALUE`, or give it a default: Param {name} = 'VALUE'"))
        })
    }

    pub fn plain(&self, plain: &Plain) -> Result<Word> {
        let Located { value, span } = &plain.text;
        Ok(Located { value: if plain.is_param { self.get(value, *span)? } else { value }.into(), span: *span })
    }

    /// A value that the script never asks for is probably misspelt, and a default would silently take its place.
    pub(crate) fn check_mentioned(&self, script: &str) -> Result<()> {
        let mut mentioned: Vec<_> = syntax::parameters(script)?.iter().map(|name| fold_case(name)).collect();
        mentioned.sort();
        mentioned.dedup();
        let Some(name) = self.0.keys().find(|name| !mentioned.contains(name)) else { return Ok(()) };
        Err(Diagnostic::new(format!("the script has no parameter `{name}`"))
            .hint(format!("use it as ${name}, outside quotes, or as ${{{name}}} in a path"))
            .maybe_hint(suggest(name, "parameters", mentioned.iter().map(String::as_str))))
    }

    fn check_braced(&self, path: &Word) -> Result<()> {
        let text = fold_case(&path.value);
        let is_bare = |name: &&String| {
            let mut after = text.split('$').skip(1).filter_map(|rest| rest.strip_prefix(name.as_str()));
            after.any(|after| !after.starts_with(char::is_alphanumeric))
        };
        let Some(name) = self.0.keys().find(is_bare) else { return Ok(()) };
        Err(path.span.error(format!("`${name}` is not filled in inside a path")).hint(format!("write ${{{name}}}")))
    }

    /// Fills in each `${name}` and `${name:%Y/%m/%d}`.
    pub fn path(&self, path: &Word) -> Result<Word> {
        self.check_braced(path)?;
        let (mut filled, mut rest, span) = (String::new(), &path.value[..], path.span);
        while let Some((before, after)) = rest.split_once("${") {
            let (inside, after) = after.split_once('}').ok_or_else(|| span.error("a `${` in this path has no `}`"))?;
            filled += before;
            match inside.split_once(':') {
                None => filled += self.get(inside, span)?,
                Some((name, format)) => {
                    filled += &formatted(self.get(name, span)?, format).map_err(|cause| span.error(cause))?
                }
            }
            rest = after;
        }
        match filled + rest {
            value if value.is_empty() => Err(span.error("this path is empty")),
            value => Ok(Located { value, span }),
        }
    }
}

fn formatted(value: &str, format: &str) -> std::result::Result<String, String> {
    let micros =
        time::parse_timestamp(value.as_bytes()).ok_or_else(|| format!("`{value}` is not a date such as 2027-01-31"))?;
    let instant = jiff::Timestamp::from_microsecond(micros);
    instant
        .and_then(|instant| jiff::fmt::strtime::format(format, instant))
        .map_err(|error| format!("cannot use '{format}': {error}"))
}
