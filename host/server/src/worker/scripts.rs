//! The tasks that need the engine.

use super::{
    CONTROL, Order, Report, cannot, limit,
    reporter::{Collector, Reporter},
};
use crate::{Progress, Request};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{iter, path::Path, thread, time::Duration};
use utoipa::ToSchema;
use weir_engine::{Console, Control, Error, Script, Session};
use weir_ql::{cursor::in_backticks, script::Arguments, settings::Settings};
use weir_sandbox::Sandbox;
use weir_storage::Space;

const PROGRESS_EVERY: Duration = Duration::from_millis(100);
/// How many of those a submitted script waits for its functions to load.
const LOOKS_AT_LOADING: usize = 10;

#[derive(Serialize, ToSchema)]
pub struct Columns {
    columns: Vec<Described>,
}

#[derive(Serialize, Deserialize, ToSchema)]
struct Described {
    name: String,
    #[serde(rename = "type")]
    ty: String,
    #[serde(deserialize_with = "empty_for_null")]
    description: String,
}

#[derive(Serialize, ToSchema)]
pub struct Tables {
    tables: Vec<Table>,
}

#[derive(Serialize, Deserialize, ToSchema)]
struct Table {
    name: String,
    /// None if the table cannot be read.
    #[serde(default)]
    columns: Vec<Described>,
}

fn empty_for_null<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

pub struct Scripts {
    sandbox: Sandbox,
    control: &'static Control,
    limits: Settings,
}

impl Scripts {
    pub fn start(order: &Order) -> Result<Scripts, Error> {
        let sandbox = Sandbox::with_caches(Some(&order.kernel_cache), Some(&order.cache))?;
        limit(order)?;
        Space::open(&order.files, &order.mounts).and_then(Space::enter).map_err(|error| cannot("start", &error))?;
        let control = CONTROL.get_or_init(Control::default);
        let limits = Settings {
            threads: Some(order.quotas.threads),
            // Users' functions take theirs on top of this.
            memory_limit: Some(order.most_memory / 3 * 2),
            timeout: Some(order.quotas.timeout()),
            ..Settings::default()
        };
        Ok(Scripts { sandbox, control, limits })
    }

    pub fn run(&self, request: &Request, results: &Path) -> Result<(), Error> {
        let control = self.control;
        thread::spawn(move || {
            loop {
                thread::sleep(PROGRESS_EVERY);
                report_progress(control);
            }
        });
        let result = self.with_session(request, &Reporter::new(results), |session| session.run());
        report_progress(self.control);
        result
    }

    pub fn check(&self, request: &Request) -> Result<(), Error> {
        self.with_session(request, &Reporter::new(Path::new("")), |_| Ok(()))
    }

    pub fn screen(&self, request: &Request) -> Result<(), Error> {
        let control = self.control;
        thread::spawn(move || {
            let looks = iter::repeat_with(|| thread::sleep(PROGRESS_EVERY));
            looks.filter(|()| control.loading().is_some()).take(LOOKS_AT_LOADING).for_each(drop);
            control.interrupt();
        });
        self.check(request)
    }

    pub fn describe(&self, request: &Request) -> Result<Columns, Error> {
        Ok(Columns { columns: self.rows(request)? })
    }

    pub fn tables(&self) -> Result<Tables, Error> {
        let mut tables: Vec<Table> = self.rows(&Request::of("show tables".into()))?;
        for table in &mut tables {
            table.columns =
                self.rows(&Request::of(format!("Describe {}", in_backticks(&table.name)))).unwrap_or_default();
        }
        Ok(Tables { tables })
    }

    /// Runs a script of the server's own.
    fn rows<T: DeserializeOwned>(&self, request: &Request) -> Result<Vec<T>, Error> {
        let collector = Collector::default();
        self.with_session(request, &collector, |session| session.run())?;
        serde_json::from_slice(&collector.0.take()).map_err(|error| cannot("read the answer", &error.into()))
    }

    fn with_session(
        &self,
        request: &Request,
        console: &dyn Console,
        work: impl FnOnce(Session) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut arguments = Arguments {
            settings: request.settings.clone().into_iter().collect(),
            limits: Some(self.limits.clone()),
            sent: request.sent.as_ref().map(Into::into),
            ..Arguments::default()
        };
        request.params.iter().for_each(|(name, value)| arguments.params.set(name, value));
        let script = Script { text: &request.script, folder: Path::new(""), arguments: &arguments };
        work(Session::check(&script, &self.sandbox, self.control, console)?)
    }
}

fn report_progress(control: &Control) {
    let (done, total) = control.progress();
    Report::Progress {
        progress: Progress { done, total, compiling: control.loading() },
        bytes_read: control.stats().bytes_read,
    }
    .send();
}
