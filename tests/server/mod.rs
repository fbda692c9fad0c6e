//! `weir serve` and `weir tenant`, as their clients and their operator meet them.

mod client;
mod files;
mod isolation;
mod jobs;
mod looking;
mod operator;
mod quotas;
mod results;
mod scripts;
mod stopping;
pub mod support;

use crate::sandbox::component::Function;
use support::{Tenant, eventually};

/// Keeps a core busy until its function's time is up, which no test waits for.
const ENDLESS: &str = "LoadUdf 'endless.wasm'; Select suspect(n) from 'one.csv'";

impl Tenant {
    /// Uploads a function `suspect` that runs this code at each call, and a row to call it for.
    fn put_function(&self, file: &str, code: &str) {
        self.put(file, Function::new().with("call", code).build());
        self.put("one.csv", "n\n1\n");
    }

    fn with_endless(self) -> Tenant {
        self.put_function("endless.wasm", "(loop (br 0))");
        self
    }

    /// Gives the job's id once it is using the processor.
    fn start(&self, script: &str) -> String {
        let id = self.submit(script);
        eventually(|| (!self.job(&id)["progress"].is_null()).then_some(()));
        id
    }

    /// The paths in one folder.
    fn listed(&self, query: &str) -> Vec<String> {
        let listing = self.get(&format!("/v1/files?{query}")).json();
        listing["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap().into()).collect()
    }
}
