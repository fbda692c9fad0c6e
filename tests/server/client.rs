//! `weir run --server` behaves as `weir run` does.

use super::{
    ENDLESS, ENDLESS_ROWS, SPIN,
    support::{Server, Tenant, eventually},
};
use crate::{
    command_line::terminal::shown_on_terminal,
    sandbox::component::Function,
    support::{Folder, Outcome, WEIR, numbers},
};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use std::{
    io::{self, Write},
    net::{TcpListener, TcpStream},
    process::{Child, Command},
    thread,
};

struct Desk {
    server: Server,
    acme: Tenant,
    folder: Folder,
}

impl Desk {
    /// `n.csv` is both here and on the server.
    fn new(folder: Folder) -> Desk {
        let server = Server::start();
        let acme = server.tenant("acme", &[]);
        acme.put("n.csv", numbers(5));
        Desk { server, acme, folder: folder.with("n.csv", numbers(5)) }
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = self.folder.command(WEIR, &["run", "--server", &self.server.url]);
        command.args(args).env("WEIR_TOKEN", &self.acme.token).env("NO_PROXY", "*");
        command
    }

    fn remote(&self, args: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(args))
    }

    #[track_caller]
    fn assert_as_local(&self, args: &[&str], status: i32) {
        let (local, remote) = (self.folder.weir(&[&["run"], args].concat()), self.remote(args));
        local.assert_ends(status, &[]);
        assert_eq!((remote.status, remote.stderr, remote.stdout), (local.status, local.stderr, local.stdout));
    }

    fn names_on_server(&self) -> Vec<String> {
        self.acme.listed("hidden=true")
    }

    fn newest_state(&self) -> serde_json::Value {
        self.acme.get("/v1/jobs").json()["jobs"][0]["state"].clone()
    }
}

const RESULTS: &str = "Select n, n / 2 as half, parity, null as nothing from 'n.csv'; 1 + 1; \
    Select n from 'n.csv' where n > 9; Describe 'n.csv'; Select 'a,\"b\"\t|' as text, split('x y', ' ') as list";

#[test]
fn results_are_printed_alike_in_every_format() {
    let desk = Desk::new(Folder::new());
    desk.assert_as_local(&["-e", RESULTS], 0);
    for format in ["table", "csv", "tsv", "json", "jsonl", "markdown"] {
        desk.assert_as_local(&["-e", RESULTS, "--format", format], 0);
    }
    let local = shown_on_terminal(desk.folder.command(WEIR, &["run", "-e", RESULTS])).0;
    assert_eq!(shown_on_terminal(desk.command(&["-e", RESULTS])).0, local);
}

#[test]
fn parameters_and_settings_are_passed_on() {
    let script = "Set timezone = 'UTC'; Select n, from_unixtime(0) as epoch from '${file}' where n = $wanted";
    let values = ["--param", "file=n.csv", "--param", "Wanted=3", "--set", "timezone=Asia/Tokyo"];
    Desk::new(Folder::new()).assert_as_local(&[&["-e", script], &values[..]].concat(), 0);
}

#[test]
fn errors_notes_and_logs_are_alike() {
    let mut function = Function::new();
    let log = function.saying("log", "hello");
    let folder = Folder::new().with("wrong.ql", "Input 'n.csv'\nSelect 'é', partiy\n").with("bad.csv", "n,m\n1,2\n3\n");
    let desk = Desk::new(folder.with("loud.wasm", function.with("call", &log).build()));
    desk.acme.put("bad.csv", desk.folder.read("bad.csv"));
    desk.assert_as_local(&["wrong.ql"], 2);
    desk.assert_as_local(&["-e", "Select 1 +"], 2);
    desk.assert_as_local(&["-e", "Select 1", "--param", "unused=1"], 2);
    desk.assert_as_local(&["-e", "Select 1 as first; Select * from 'bad.csv' tofile 'out.csv'"], 1);
    desk.assert_as_local(&["-e", "Select * from 'bad.csv' with (on_error = 'skip')"], 0);
    desk.assert_as_local(&["-e", "Select * from 'bad.csv' with (on_error = 'skip')", "--quiet"], 0);
    desk.assert_as_local(&["-e", "LoadUdf 'loud.wasm'; Select suspect(n) from 'n.csv'"], 0);
}

#[test]
fn the_files_that_a_script_names_go_with_it_and_replace_nothing() {
    let script = "AddPath '../lib'; AddPath 'empty'; LoadUdf 'f.wasm'; LoadUdf 'words.wasm'
        ResetColumn '${layout}'; Input 'n.csv' with (header = true)
        Select suspect(local_name) as n, named_struct('text', parity) as part limit 2 tofile 'out.pb' with (proto = 'whole.proto')
        create table event stored as pb
        Select n, part.text from 'out.pb' with (proto = 'whole.proto')";
    let folder = Folder::new()
        .with("job/script.ql", script)
        .with("job/empty/unrelated.proto", "not a schema")
        .with("job/n.cols", "0, local_name, , long\n1, parity, , string\n")
        .with("job/event.proto", "syntax = 'proto3'; message Event { int64 n = 1; }")
        .with("lib/f.wasm", Function::new().build())
        .with(
            "lib/whole.proto",
            "syntax = 'proto3'; import 'in/part.proto'; message Whole { int64 n = 1; Part part = 2; }",
        )
        .with("lib/in/part.proto", "syntax = 'proto3'; message Part { string text = 1; }");
    let desk = Desk::new(folder);
    desk.acme.put("n.cols", "the tenant's own");
    desk.acme.put("words.wasm", include_bytes!("../../examples/udf/words.wasm"));
    assert_eq!(desk.remote(&["job/script.ql", "--param", "layout=n.cols"]).printed(), "n,text\n1,odd\n2,even\n");
    assert_eq!(desk.acme.get("/v1/files/n.cols").text(), "the tenant's own");
    assert_eq!(desk.names_on_server(), ["n.cols", "n.csv", "out.pb", "weir-warehouse", "words.wasm"]);
}

#[test]
fn a_broken_schema_is_not_passed_over_for_the_tenants_own() {
    let desk = Desk::new(Folder::new().with("row.proto", "syntax = 'proto3'; message Row { int n = 1; }"));
    desk.acme.put("row.proto", "syntax = 'proto3'; message Row { int32 n = 1; }");
    desk.assert_as_local(&["-e", "create table row stored as pb"], 2);
    assert_eq!(desk.names_on_server(), ["n.csv", "row.proto"]);
}

#[test]
fn sent_files_that_are_gone_are_not_passed_over_for_the_tenants_own() {
    let reply = Desk::new(Folder::new()).acme.post("/v1/jobs", json!({"script": "Select 1", "sent": ".sent-gone"}));
    reply.assert_is(400, &["cannot read what was sent with the script"]);
}

#[test]
fn a_script_is_submitted_again_when_a_proxy_has_no_answer() {
    let (mut desk, proxy) = (Desk::new(Folder::new()), TcpListener::bind("127.0.0.1:0").unwrap());
    let server = std::mem::replace(&mut desk.server.url, format!("http://{}", proxy.local_addr().unwrap()));
    thread::spawn(move || {
        let mut clients = proxy.incoming().map(Result::unwrap);
        let mut first = clients.next().unwrap();
        first.peek(&mut [0]).unwrap();
        first.write_all(b"HTTP/1.1 502 Bad Gateway\r\nConnection: close\r\nContent-Length: 0\r\n\r\n").unwrap();
        for client in clients {
            let server = TcpStream::connect(server.trim_start_matches("http://")).unwrap();
            for (mut from, mut to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
                thread::spawn(move || io::copy(&mut from, &mut to));
            }
        }
    });
    assert_eq!(desk.remote(&["-e", "Select 1 as n"]).printed(), "n\n1\n");
}

/// Gives the client, once its job is running.
fn endless_job() -> (Desk, Child) {
    let desk = Desk::new(Folder::new().with("endless.wasm", Function::new().with("call", SPIN).build()));
    desk.acme.put("endless.csv.zst", &*ENDLESS_ROWS);
    let client = desk.command(&["-e", &format!("{ENDLESS} tofile 'out.csv'")]).spawn().unwrap();
    eventually(|| (desk.newest_state() == "running").then_some(()));
    (desk, client)
}

#[test]
fn a_restart_of_the_server_is_waited_for() {
    let (mut desk, client) = endless_job();
    desk.server.signal(Signal::KILL);
    desk.server.restart();
    Outcome::from(client.wait_with_output().unwrap()).assert_ends(1, &["the server stopped while this was running"]);
}

#[test]
fn ctrl_c_cancels_the_job() {
    let (desk, client) = endless_job();
    kill_process(Pid::from_child(&client), Signal::INT).unwrap();
    Outcome::from(client.wait_with_output().unwrap()).assert_ends(130, &[]);
    assert_eq!(desk.newest_state(), "cancelled");
    assert_eq!(desk.names_on_server(), ["endless.csv.zst", "n.csv"]);
}

#[test]
fn a_missing_token_or_server_is_explained() {
    let mut desk = Desk::new(Folder::new());
    let select = ["-e", "Select 1"];
    Outcome::of(desk.command(&select).env_remove("WEIR_TOKEN")).assert_ends(2, &["needs your token in WEIR_TOKEN"]);
    Outcome::of(desk.command(&select).env("WEIR_TOKEN", "wrong")).assert_ends(2, &["check WEIR_TOKEN"]);
    desk.folder.weir(&["run", "--server", "localhost:7878", "-e", "Select 1"]).assert_ends(2, &["https://"]);
    desk.server.process.kill().and_then(|()| desk.server.process.wait()).unwrap();
    desk.remote(&select).assert_ends(1, &["cannot talk to http://127.0.0.1:", "refused"]);
}
