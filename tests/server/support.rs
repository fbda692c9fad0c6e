//! A server of the test's own, and a client for each of its tenants.

use crate::support::{Folder, Outcome, WEIR};
use parking_lot::Mutex;
use reqwest::{Client, Method, RequestBuilder, header::HeaderMap};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::{
    io::{BufRead, BufReader},
    process::{Child, Command},
    sync::{Arc, LazyLock},
    thread,
    time::{Duration, Instant},
};
use tokio::runtime::Runtime;

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

pub struct Server {
    /// The server runs in it, and its data folder is `data`.
    pub folder: Folder,
    pub url: String,
    pub process: Child,
    /// Its standard error so far.
    pub log: Arc<Mutex<String>>,
}

impl Server {
    pub fn start() -> Server {
        Server::with(&[])
    }

    pub fn with(options: &[&str]) -> Server {
        Server::in_folder(Folder::new(), options)
    }

    pub fn in_folder(folder: Folder, options: &[&str]) -> Server {
        let mut command = serve(&folder, WEIR, "127.0.0.1:0");
        Server::launch(folder, command.args(options))
    }

    /// Takes what `serve` gave.
    pub fn launch(folder: Folder, command: &mut Command) -> Server {
        let log = Arc::default();
        let (process, url) = spawn(command, &log);
        Server { folder, url, process, log }
    }

    /// Starts it again at the same address, once it has ended.
    pub fn restart(&mut self) {
        self.process.wait().unwrap();
        (self.process, _) = spawn(&mut serve(&self.folder, WEIR, self.url.trim_start_matches("http://")), &self.log);
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    /// Runs `weir tenant`.
    pub fn admin(&self, words: &[&str]) -> Outcome {
        self.folder.weir(&[&["tenant"], words, &["--data", "data"]].concat())
    }

    pub fn tenant(&self, name: &str, options: &[&str]) -> Tenant {
        self.bearing(self.admin(&[&["add", name], options].concat()).printed().trim_end())
    }

    pub fn bearing(&self, token: &str) -> Tenant {
        let client = Client::builder().no_proxy().pool_max_idle_per_host(0).tls_certs_only([]).build().unwrap();
        Tenant { token: token.into(), url: self.url.clone(), client }
    }
}

pub fn serve(folder: &Folder, program: &str, address: &str) -> Command {
    folder.command(program, &["serve", "--data", "data", "--listen", address])
}

fn spawn(command: &mut Command, log: &Arc<Mutex<String>>) -> (Child, String) {
    let mut process = command.spawn().unwrap();
    let mut lines = BufReader::new(process.stderr.take().unwrap()).lines().map(Result::unwrap);
    let first = lines.next().unwrap();
    let log = log.clone();
    thread::spawn(move || {
        for line in lines {
            eprintln!("{line}");
            *log.lock() += &(line + "\n");
        }
    });
    (process, first.strip_prefix("listening on ").expect(&first).into())
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[derive(Clone)]
pub struct Tenant {
    pub token: String,
    url: String,
    client: Client,
}

impl Tenant {
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url)).bearer_auth(&self.token)
    }

    pub fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path))
    }

    pub fn post(&self, path: &str, body: Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(&body))
    }

    pub fn delete(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::DELETE, path))
    }

    pub fn try_put(&self, file: &str, content: impl AsRef<[u8]>) -> Reply {
        Reply::to(self.request(Method::PUT, &format!("/v1/files/{file}")).body(content.as_ref().to_vec()))
    }

    #[track_caller]
    pub fn put(&self, file: &str, content: impl AsRef<[u8]>) {
        self.try_put(file, content).assert_is(201, &[]);
    }

    pub fn try_submit(&self, script: &str) -> Reply {
        self.post("/v1/jobs", json!({"script": script}))
    }

    /// Gives the job's id.
    #[track_caller]
    pub fn submit(&self, script: &str) -> String {
        self.try_submit(script).id()
    }

    pub fn job(&self, id: &str) -> Value {
        self.get(&format!("/v1/jobs/{id}")).json()
    }

    /// Gives the job, once it has ended.
    pub fn wait(&self, id: &str) -> Value {
        eventually(|| Some(self.get(&format!("/v1/jobs/{id}?wait=5")).json()).filter(|job| !job["ended"].is_null()))
    }

    /// The first result, if there is one, of a script that must succeed.
    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        let id = self.submit(script);
        let job = self.wait(&id);
        assert_eq!(job["state"], "succeeded", "{job}");
        if job["results"][0].is_null() { String::new() } else { self.get(&format!("/v1/jobs/{id}/results/1")).text() }
    }

    /// The message, hint and notes for a script that must be refused, or fail.
    #[track_caller]
    pub fn refusal(&self, script: &str) -> String {
        let reply = self.try_submit(script);
        let error = &if reply.status == 202 { self.wait(&reply.id()) } else { reply.json() }["error"];
        assert!(!error.is_null(), "this succeeded: {script}");
        let parts = [&error["message"], &error["hint"]].into_iter().chain(error["notes"].as_array().unwrap());
        parts.filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
    }
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn to(request: RequestBuilder) -> Reply {
        RUNTIME.block_on(async {
            let response = request.send().await.unwrap();
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Reply { status, headers, body: response.bytes().await.unwrap().into() }
        })
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("not JSON: {}", self.text()))
    }

    /// That of a job which must have been accepted.
    #[track_caller]
    pub fn id(&self) -> String {
        self.assert_is(202, &[]);
        self.json()["id"].as_str().unwrap().into()
    }

    #[track_caller]
    pub fn assert_is(&self, status: u16, phrases: &[&str]) {
        let text = self.text();
        assert_eq!(self.status, status, "{text}");
        for phrase in phrases {
            assert!(text.contains(phrase), "no {phrase:?} in: {text}");
        }
    }
}

/// Asks until there is an answer. The deadline only keeps a broken server from hanging the tests.
#[track_caller]
pub fn eventually<T>(mut ask: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(answer) = ask() {
            return answer;
        }
        assert!(started.elapsed() < Duration::from_secs(180), "it never happened");
        thread::sleep(Duration::from_millis(20));
    }
}
