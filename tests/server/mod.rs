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

use crate::{sandbox::component::Function, support::numbers};
use std::sync::LazyLock;
use support::{Tenant, eventually};

/// Keeps a core busy for hours. No one batch takes long, since a tenant cannot raise a function's time for that.
const ENDLESS: &str = "Set threads = 1; LoadUdf 'endless.wasm'; Select n from 'endless.csv.zst' where suspect(n) < 0";
const SPIN: &str = "(global.set $calls (i32.const 100_000_000))
    (loop (global.set $calls (i32.sub (global.get $calls) (i32.const 1))) (br_if 0 (global.get $calls)))";

/// The rows of `numbers(1000)`, over and over: 200 million of them.
static ENDLESS_ROWS: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let (table, pack) = (numbers(1000), |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap());
    let (header, rows) = table.split_at("n,parity\n".len());
    [pack(header), pack(&rows.repeat(2000)).repeat(100)].concat()
});

impl Tenant {
    /// Uploads a function `suspect` that runs this code at each call, and a row to call it for.
    fn put_function(&self, file: &str, code: &str) {
        self.put(file, Function::new().with("call", code).build());
        self.put("one.csv", "n\n1\n");
    }

    fn with_endless(self) -> Tenant {
        self.put("endless.wasm", Function::new().with("call", SPIN).build());
        self.put("endless.csv.zst", &*ENDLESS_ROWS);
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
