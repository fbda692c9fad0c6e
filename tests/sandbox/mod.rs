//! Users' functions that misbehave. Each must end in an error that says why, and leave the older output as it was.

mod admission;
mod cache;
pub mod component;
mod isolation;
mod memory;
mod messages;
mod results;
mod time;
mod wasi;

use crate::support::{Folder, Outcome, WEIR, numbers};
use component::Function;
use rustix::process::{Pid, Signal, kill_process};
use std::{process::Child, sync::mpsc, thread, time::Duration};

/// Only so that a broken guard fails the test instead of hanging it.
const PATIENCE: Duration = Duration::from_secs(120);
const LOAD: &str = "LoadUdf 'suspect.wasm'";
const FOREVER: &str = "(loop (br 0))";

/// One run of a component's function `suspect`, whose result would replace an older file.
struct Trial {
    folder: Folder,
    query: &'static str,
    settings: Vec<&'static str>,
}

impl Trial {
    fn of_file(wasm: impl AsRef<[u8]>) -> Trial {
        let folder = Folder::new().with("suspect.wasm", wasm).with("out.csv", "older");
        Trial { folder, query: "Select suspect(n) as x from 'in.csv'", settings: Vec::new() }.rows(1)
    }

    fn of(function: Function) -> Trial {
        let query = match function.kind {
            component::Kind::Scalar => None,
            component::Kind::Aggregate => Some("Process suspect(n) as x from 'in.csv'"),
            component::Kind::Table => Some("Select x from 'in.csv' lateral view suspect(n) t as x"),
        };
        let trial = Trial::of_file(function.build());
        Trial { query: query.unwrap_or(trial.query), ..trial }
    }

    fn with_code(place: &str, code: &str) -> Trial {
        Trial::of(Function::new().with(place, code))
    }

    fn rows(self, rows: usize) -> Trial {
        Trial { folder: self.folder.with("in.csv", numbers(rows)), ..self }
    }

    /// All for one instance.
    fn many_batches(self) -> Trial {
        self.rows(200_000).set("threads=1")
    }

    fn set(mut self, setting: &'static str) -> Trial {
        self.settings.extend(["--set", setting]);
        self
    }

    fn start(&self) -> Child {
        let script = format!("{LOAD}; {} tofile 'out.csv'", self.query);
        self.folder.command(WEIR, &["run", "-e", &script]).args(&self.settings).spawn().unwrap()
    }

    /// Gives what it wrote.
    #[track_caller]
    fn succeeds(&self) -> String {
        finish(self.start()).printed();
        self.folder.read("out.csv")
    }

    /// Gives its standard error.
    #[track_caller]
    fn ends(&self, child: Child, status: i32, phrases: &[&str]) -> String {
        let outcome = finish(child);
        outcome.assert_ends(status, phrases);
        assert!(!outcome.stderr.contains("panicked at"), "{}", outcome.stderr);
        assert!(!outcome.stderr.contains(|c: char| c.is_control() && c != '\n'), "{:?}", outcome.stderr);
        assert_eq!(self.folder.names(), ["in.csv", "out.csv", "suspect.wasm"]);
        assert_eq!(self.folder.read("out.csv"), "older");
        outcome.stderr
    }

    #[track_caller]
    fn fails(&self, phrases: &[&str]) -> String {
        self.ends(self.start(), 1, &[&["the function `suspect`"], phrases].concat())
    }

    #[track_caller]
    fn is_unfit(&self, phrases: &[&str]) -> String {
        self.ends(self.start(), 2, &[&["cannot use suspect.wasm"], phrases].concat())
    }
}

fn finish(child: Child) -> Outcome {
    let (pid, (ended, outcome)) = (Pid::from_child(&child), mpsc::channel());
    thread::spawn(move || ended.send(child.wait_with_output().unwrap()));
    let output = outcome.recv_timeout(PATIENCE).inspect_err(|_| kill_process(pid, Signal::KILL).unwrap());
    output.expect("weir hangs").into()
}

/// Code that runs from the second batch on, when some of the output has been made.
fn after_one_batch(code: &str) -> String {
    format!("(if (i32.gt_u (global.get $calls) (i32.const 1)) (then {code}))")
}
