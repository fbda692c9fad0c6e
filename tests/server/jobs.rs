use super::{
    ENDLESS,
    support::{Reply, Server, Tenant, eventually},
};
use crate::{sandbox::component::Function, support::numbers};
use reqwest::Method;
use serde_json::json;
use std::thread;

#[test]
fn a_job_reads_and_writes_the_tenants_files_and_tells_what_it_used() {
    let server = Server::start();
    let (acme, data) = (server.tenant("acme", &[]), numbers(1000));
    acme.put("in/n.csv", &data);
    let script = "Input 'in/*.csv'\nProcess sum(n) as total where n <= $most\nCount * tofile 'out/count.csv'";
    let id = acme.post("/v1/jobs", json!({"script": script, "params": {"most": "100"}})).id();
    let job = acme.wait(&id);
    assert_eq!((&job["state"], &job["exit_status"], &job["script"]), (&json!("succeeded"), &json!(0), &json!(script)));
    assert_eq!(acme.get(&format!("/v1/jobs/{id}/results/1")).text(), "total\n5050\n");
    assert!(acme.get("/v1/files/out/count.csv").text().ends_with("\n1000\n"));
    acme.get(&format!("/v1/jobs/{id}/results/2")).assert_is(404, &["the job printed 1 result"]);

    let (usage, rows) = (&acme.get("/v1/me").json()["usage"], json!(data.len() - "n,parity\n".len()));
    assert!(job["cpu_seconds"].as_f64() > Some(0.0) && job["peak_memory"].as_u64() > Some(0));
    assert_eq!((&usage["jobs"], &usage["cpu_seconds"]), (&json!(1), &job["cpu_seconds"]));
    assert_eq!((&usage["bytes_read"], &job["bytes_read"]), (&rows, &rows));
}

#[test]
fn a_wrong_script_is_refused_with_its_place_and_makes_no_job() {
    let server = Server::start();
    let acme = server.tenant("acme", &[]);
    acme.put("n.csv", numbers(3));
    let reply = acme.try_submit("Input 'n.csv'\nSelect '流', parrity");
    reply.assert_is(400, &["did you mean `parity`?"]);
    assert_eq!(reply.json()["error"]["span"], json!({"start": 28, "end": 35, "line": 2, "column": 13}));
    assert_eq!(acme.get("/v1/jobs").json(), json!({"jobs": [], "more": false}));
}

#[test]
fn a_wrong_request_is_refused_in_json() {
    let server = Server::start();
    let acme = server.tenant("acme", &[]);
    let long = |bytes| "x".repeat(bytes);
    for (reply, status, phrase) in [
        (acme.post("/v1/jobs", json!({"scrpt": "1"})), 400, "unknown field `scrpt`"),
        (acme.post("/v1/jobs", json!({"script": long(2 << 20)})), 413, "at most 1.0 MiB"),
        (acme.post("/v1/jobs", json!({"script": "1", "params": {"p": long(70_000)}})), 413, "at most 64.0 KiB"),
        (acme.get("/v1/jobs/1?wait=NaN"), 400, "seconds"),
        (acme.get("/v1/jobs?limit=-1"), 400, "limit"),
        (acme.get("/v1/jobs/1/results/x"), 400, "x"),
        (acme.post("/v1/me", json!({})), 405, "method not allowed"),
        (acme.get("/v2"), 404, "not found"),
    ] {
        assert_eq!(reply.status, status);
        assert!(reply.json()["error"]["message"].as_str().unwrap().contains(phrase), "{}", reply.text());
    }
}

#[test]
fn a_failed_job_keeps_its_log_and_its_earlier_results() {
    let server = Server::start();
    let (acme, mut function) = (server.tenant("acme", &[]), Function::new());
    let say = function.saying("log", "hello");
    acme.put("f.wasm", function.with("call", &say).build());
    acme.put("n.csv", "n\n1\n");
    let id = acme.submit("LoadUdf 'f.wasm'; Select suspect(n) from 'n.csv'; Select cast('x' || n as int) from 'n*'");
    let job = acme.wait(&id);
    assert_eq!((&job["state"], &job["exit_status"]), (&json!("failed"), &json!(1)));
    assert_eq!(job["log"], json!([{"kind": "udf", "text": "suspect: hello"}]));
    assert_eq!(acme.get(&format!("/v1/jobs/{id}/results/1")).text(), "suspect(n)\n1\n");
}

#[test]
fn an_idempotency_key_gives_one_job_however_often_it_is_sent() {
    let server = Server::start();
    let [acme, other] = ["acme", "other"].map(|name| server.tenant(name, &[]));
    let send = |tenant: &Tenant, script: &str| {
        let request = tenant.request(Method::POST, "/v1/jobs").header("Idempotency-Key", "monday");
        Reply::to(request.json(&json!({"script": script})))
    };
    let ids = thread::scope(|scope| [(); 6].map(|()| scope.spawn(|| send(&acme, "1").id())).map(|t| t.join().unwrap()));
    assert!(ids.iter().all(|id| *id == ids[0]));
    assert_eq!(acme.get("/v1/jobs").json()["jobs"].as_array().unwrap().len(), 1);
    send(&acme, "2").assert_is(409, &["another request"]);
    assert_ne!(send(&other, "1").id(), ids[0]);
}

#[test]
fn jobs_wait_their_turn_and_can_be_cancelled_waiting_or_running() {
    let server = Server::start();
    let acme = server.tenant("acme", &["--running", "1", "--jobs", "3"]).with_endless();
    let running = acme.start(&format!("{ENDLESS} tofile 'never.csv'"));
    let (second, third) = (acme.submit("Select 2 tofile 'second.csv'"), acme.submit("Select 3 as n"));
    let full = acme.try_submit("1");
    full.assert_is(429, &["queue of 3 jobs is full"]);
    assert!(full.headers.contains_key("retry-after"));
    acme.get(&format!("/v1/jobs/{third}/results/1")).assert_is(409, &["still queued"]);

    for id in [&second, &running] {
        acme.delete(&format!("/v1/jobs/{id}")).assert_is(200, &[]);
        assert_eq!(acme.wait(id)["state"], "cancelled");
    }
    assert_eq!(acme.job(&running)["error"]["notes"], json!(["no file was written or changed"]));
    assert_eq!(acme.wait(&third)["state"], "succeeded");
    assert_eq!(acme.delete(&format!("/v1/jobs/{third}")).json()["state"], "succeeded");
    assert_eq!(acme.listed("hidden=true"), ["endless.csv.zst", "endless.wasm"]);
}

#[test]
fn jobs_are_listed_a_page_at_a_time() {
    let server = Server::start();
    let acme = server.tenant("acme", &[]);
    let long = format!("3 -- {}", "é".repeat(2000));
    let ids = ["1", "2", &long].map(|script| acme.submit(script));
    let first = acme.get("/v1/jobs?limit=2").json();
    assert_eq!(json!([first["jobs"][0]["id"], first["jobs"][1]["id"], first["more"]]), json!([ids[2], ids[1], true]));
    assert_eq!(first["jobs"][0]["script"], long.chars().take(1000).collect::<String>());
    let rest = acme.get(&format!("/v1/jobs?limit=2&before={}", ids[1])).json();
    assert_eq!(json!([rest["jobs"][0]["script"], rest["jobs"][1], rest["more"]]), json!(["1", null, false]));
}

#[test]
fn a_job_goes_with_its_results_when_it_expires_or_is_purged() {
    let server = Server::start();
    let acme = server.tenant("acme", &[]);
    let [purged, expiring] = ["1", "2"].map(|script| acme.submit(script));
    let results = || server.folder.files().into_keys().filter(|name| name.contains("/results/")).count();
    assert!([&purged, &expiring].iter().all(|id| acme.wait(id)["expires"].is_string()) && results() == 2);
    acme.delete(&format!("/v1/jobs/{purged}?purge=true")).assert_is(200, &[]);
    assert_eq!((acme.get(&format!("/v1/jobs/{purged}")).status, results()), (404, 1));
    acme.get(&format!("/v1/jobs?before={purged}")).assert_is(404, &["no such job"]);
    server.admin(&["set", "acme", "--keep", "1s"]).printed();
    eventually(|| (acme.get(&format!("/v1/jobs/{expiring}")).status == 404).then_some(()));
    assert_eq!(results(), 0);
}

#[test]
fn a_result_that_cannot_be_read_is_no_fault_of_the_request() {
    let server = Server::start();
    let acme = server.tenant("acme", &[]);
    let id = acme.submit("Select 1");
    acme.wait(&id);
    std::fs::write(server.folder.path().join(format!("data/tenants/acme.1/results/{id}/1")), "weirres0").unwrap();
    acme.get(&format!("/v1/jobs/{id}/results/1")).assert_is(422, &["run the job again"]);
}

#[test]
fn another_tenants_job_is_not_found() {
    let server = Server::start();
    let (acme, other) = (server.tenant("acme", &[]).with_endless(), server.tenant("other", &[]));
    let (ended, running) = (acme.submit("Select 1"), acme.start(ENDLESS));
    acme.wait(&ended);
    for path in [ended.clone(), format!("{ended}/results/1"), format!("{ended}/results/1/rows"), running.clone()] {
        other.get(&format!("/v1/jobs/{path}")).assert_is(404, &[]);
    }
    for path in [running.clone(), format!("{ended}?purge=true")] {
        other.delete(&format!("/v1/jobs/{path}")).assert_is(404, &[]);
    }
    other.get(&format!("/v1/jobs?before={running}")).assert_is(404, &[]);
    assert_eq!(json!([acme.job(&ended)["state"], acme.job(&running)["state"]]), json!(["succeeded", "running"]));
}

#[test]
fn a_functions_chatter_is_cut_short_and_hides_no_warning() {
    let server = Server::start();
    let (acme, mut function) = (server.tenant("acme", &[]), Function::new());
    let say = function.saying("log", "x".repeat(200));
    acme.put("f.wasm", function.with("call", &say.repeat(2000)).build());
    acme.put("n.csv", numbers(9) + "10,even,extra\n");
    let job = acme.wait(&acme.submit("LoadUdf 'f.wasm'; Select suspect(n) from 'n.csv' with (on_error = 'skip')"));
    let lines: Vec<_> = job["log"].as_array().unwrap().iter().map(|line| line["text"].as_str().unwrap()).collect();
    assert!(lines.len() < 1000 && lines.contains(&"(later lines are left out)"));
    assert!(lines.last().unwrap().starts_with("skipped 1 bad row"), "{:?}", lines.last());
    assert_eq!(job["log"][lines.len() - 1]["kind"], "warning");
}

#[test]
fn functions_that_are_slow_to_load_are_left_to_the_job_which_shows_it() {
    let server = Server::start();
    let acme = server.tenant("acme", &[]);
    acme.put("slow.wasm", Function::new().with("describe", "(loop (br 0))").build());
    let id = acme.submit("LoadUdf 'slow.wasm'; Select 1");
    eventually(|| (acme.job(&id)["progress"]["compiling"] == "slow.wasm").then_some(()));
}
