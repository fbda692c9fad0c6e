//! Disk, S3 and HDFS. The tests that are ignored need `cargo xtask services`.

mod everywhere;
mod inputs;
mod mounts;
mod outputs;
mod proxy;
mod setup;
mod tables;

use crate::support::{Folder, Outcome, WEIR};
use proxy::{Fault, Proxy, is};
use rustix::process::{Pid, Signal, kill_process};
use std::{
    env,
    process::{Child, Command},
};
use weir_storage::{Location, unique_name};

/// A folder of the test's own in some store, and a local one to run in.
struct Place {
    root: Location,
    local: Folder,
}

fn service(variable: &str) -> String {
    env::var(variable).unwrap_or_else(|_| panic!("{variable} is not set; run this under `cargo xtask services`"))
}

impl Place {
    fn in_store(variable: &str) -> Place {
        Place { root: Location::parse(&service(variable)).join(&unique_name()), local: Folder::new() }
    }

    fn s3() -> Place {
        Place::in_store("WEIR_TEST_S3")
    }

    fn hdfs() -> Place {
        Place::in_store("WEIR_TEST_HDFS")
    }

    fn disk() -> Place {
        let local = Folder::new();
        Place { root: Location::Local(local.path().join("root")), local }
    }

    fn all() -> [Place; 3] {
        [Place::disk(), Place::s3(), Place::hdfs()]
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Place {
        self.root.join(name).replace(content.as_ref()).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8(self.root.join(name).read().unwrap().unwrap()).unwrap()
    }

    /// All its files, hidden ones too.
    fn names(&self) -> Vec<String> {
        let files = self.root.list(&|_| true).unwrap();
        files.iter().map(|file| file.location.strip_prefix(&self.root).unwrap().display().to_string()).collect()
    }

    /// In the script, `@` stands for this place.
    fn command(&self, script: &str) -> Command {
        self.local.command(WEIR, &["run", "-e", &script.replace('@', &self.root.to_string())])
    }

    fn command_through(&self, proxy: &Proxy, script: &str) -> Command {
        let mut command = self.command(script);
        command.env("AWS_ENDPOINT_URL", proxy.url()).env("WEIR_STORAGE_TIMEOUT", "2s");
        command
    }

    fn run(&self, script: &str) -> Outcome {
        Outcome::of(&mut self.command(script))
    }

    fn run_through(&self, proxy: &Proxy, script: &str) -> Outcome {
        Outcome::of(&mut self.command_through(proxy, script))
    }
}

/// Starts a run, and waits until it is stuck at this request.
fn stuck_at(place: &Place, script: &str, method: &'static str, text: &'static str) -> Child {
    let proxy = Proxy::new(move |request, before| (is(request, method, text) && before == 0).then_some(Fault::Stall));
    let child = place.command_through(&proxy, script).spawn().unwrap();
    proxy.wait_for(method, text);
    child
}

fn kill(mut child: Child) {
    child.kill().and_then(|()| child.wait()).unwrap();
}

fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

/// What `Process count(*) as rows, sum(n) as total` prints for `numbers(rows)`.
fn totals(rows: usize) -> String {
    format!("rows,total\n{rows},{}\n", rows * (rows + 1) / 2)
}

/// A table like `numbers(rows)`, of a kilobyte a row.
fn wide_numbers(rows: usize) -> String {
    (1..=rows).fold("n,text\n".into(), |text, n| text + &format!("{n},{}\n", "x".repeat(1000)))
}
