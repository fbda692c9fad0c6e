//! Parameters. Their values are only ever data: none is parsed as QL.

use crate::{
    Diagnostic, Located, Result, Span, suggest,
    syntax::{
        self,
        ast::{Expr, Kind, Plain, Word},
    },
};
use std::collections::BTreeMap;
use weir_kernels::{
    column::Column,
    values::{
        clock::Clock,
        render::render,
        time::{self, DAY},
    },
};
use weir_spec::{Type, Zone, fold_case};

#[derive(Clone, Debug, Default)]
pub struct Params {
    values: BTreeMap<String, String>,
    pub(crate) clock: RunClock,
}

/// When the run started, and the zone that is set.
#[derive(Clone, Debug, Default)]
pub struct RunClock {
    pub now: i64,
    pub zone: Zone,
}

impl RunClock {
    pub fn today(&self) -> i64 {
        Clock::new(&self.zone).reading(self.now).div_euclid(DAY)
    }

    /// The instant that a parameter's text stands for.
    fn instant(&self, text: &str) -> std::result::Result<i64, String> {
        let read = time::parse_timestamp(text.as_bytes());
        let read = read.ok_or_else(|| format!("`{text}` is not a date such as 2027-01-31"))?;
        Ok(if time::has_offset(text.as_bytes(), None) { read } else { Clock::new(&self.zone).instant(read) })
    }

    fn formatted(&self, text: &str, format: &str) -> std::result::Result<String, String> {
        time::format(self.instant(text)?, &Clock::new(&self.zone), format).map_err(|fault| fault.message)
    }
}

impl Params {
    pub fn set(&mut self, name: &str, value: &str) {
        self.values.insert(fold_case(name), value.into());
    }

    pub fn values(&self) -> &BTreeMap<String, String> {
        &self.values
    }

    pub(crate) fn set_default(&mut self, name: &str, value: String) {
        self.values.entry(fold_case(name)).or_insert(value);
    }

    pub(crate) fn get(&self, name: &str, span: Span) -> Result<&str> {
        self.values.get(&fold_case(name)).map(String::as_str).ok_or_else(|| {
            (span.error(format!("the parameter `{name}` has no value")))
                .hint(format!("run with `--param {name}=VALUE`, or give it a default: Param {name} = 'VALUE'"))
        })
    }

    pub fn plain(&self, plain: &Plain) -> Result<Word> {
        let Located { value, span } = &plain.text;
        Ok(Located { value: if plain.is_param { self.get(value, *span)? } else { value }.into(), span: *span })
    }

    /// The text of a default such as `today() - interval 1 day`.
    pub(crate) fn time(&self, syntax: &Expr) -> Result<String> {
        let ((instant, is_date), clock) = (self.reckon(syntax)?, Clock::new(&self.clock.zone));
        let text = |value: i64, ty: Type| render(&Column::of(vec![value], None), &ty).str(0).to_owned();
        Ok(match clock.reading(instant) {
            reading if is_date => text(reading.div_euclid(DAY), Type::Date),
            reading if clock.instant(reading) == instant => text(reading, Type::Timestamp),
            // The reading would mean the first of two hours.
            _ => text(instant, Type::Timestamp) + "Z",
        })
    }

    /// An instant, and whether it stands for a date.
    fn reckon(&self, syntax: &Expr) -> Result<(i64, bool)> {
        let (span, clock) = (syntax.span, Clock::new(&self.clock.zone));
        let wrong = || {
            (span.error("a parameter's default is a plain value, or a time with intervals added"))
                .hint("write one like: Param day = today() - interval 1 day")
        };
        let text = |syntax: &Expr| match &syntax.kind {
            Kind::Text { text, .. } | Kind::Number(text) => Ok(text.clone()),
            Kind::Param(name) => Ok(self.get(name, syntax.span)?.to_owned()),
            _ => Err(wrong()),
        };
        match (&syntax.kind, &syntax.args[..]) {
            (Kind::Call { name, .. }, []) if name == "now" => Ok((self.clock.now, false)),
            (Kind::Call { name, .. }, []) if name == "today" => Ok((clock.instant(self.clock.today() * DAY), true)),
            (Kind::Call { name, .. }, [time, interval]) if name == "+" || name == "-" => {
                let Kind::Interval { unit, in_months } = interval.kind else { return Err(wrong()) };
                let (instant, is_date) = self.reckon(time)?;
                let count = text(&interval.args[0])?.trim().parse::<i64>();
                let count = count.map_err(|_| interval.span.error("an interval must be a whole number of its unit"))?;
                let moved =
                    count.checked_mul(if name == "-" { -unit } else { unit }).and_then(|amount| match unit % DAY {
                        _ if in_months => clock.add_months(instant, amount),
                        0 => clock.add_days(instant, amount / DAY),
                        _ => time::checked(instant.checked_add(amount)?),
                    });
                let moved = moved.ok_or_else(|| span.error("this time is not within the years 1 to 9999"))?;
                Ok((moved, is_date && (in_months || unit % DAY == 0)))
            }
            _ => {
                let text = text(syntax)?;
                Ok((self.clock.instant(&text).map_err(|cause| span.error(cause))?, !text.contains(':')))
            }
        }
    }

    /// A value that the script never asks for is probably misspelt, and a default would silently take its place.
    pub(crate) fn check_mentioned(&self, script: &str) -> Result<()> {
        let mut mentioned: Vec<_> = syntax::parameters(script)?.iter().map(|name| fold_case(name)).collect();
        mentioned.sort();
        mentioned.dedup();
        let Some(name) = self.values.keys().find(|name| !mentioned.contains(name)) else { return Ok(()) };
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
        let Some(name) = self.values.keys().find(is_bare) else { return Ok(()) };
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
                    filled += &self.clock.formatted(self.get(name, span)?, format).map_err(|cause| span.error(cause))?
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
