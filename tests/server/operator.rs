use super::support::{Reply, Server, eventually, serve};
use crate::support::{Folder, Outcome, WEIR};
use reqwest::{Certificate, Client};
use serde_json::{Value, json};
use std::{fs, net::TcpListener};

#[test]
fn tokens_are_named_revoked_at_once_and_never_stored() {
    let server = Server::with(&["--audit-log", "audit.jsonl"]);
    let first = server.tenant("acme", &[]);
    let second = server.bearing(server.admin(&["token", "acme", "--name", "nightly"]).printed().trim_end());
    assert!([&first, &second].iter().all(|bearer| bearer.get("/v1/me").json()["name"] == "acme"));
    assert!(server.admin(&["list"]).printed().contains("nightly"));
    server.admin(&["token", "acme", "--revoke", "nightly"]).printed();
    second.get("/v1/me").assert_is(401, &["revoked"]);
    first.get("/v1/me").assert_is(200, &[]);
    assert!(server.folder.files().values().all(|bytes| !String::from_utf8_lossy(bytes).contains(&first.token)));
}

#[test]
fn a_removed_tenants_files_stay_but_are_not_its_namesakes() {
    let server = Server::start();
    let old = server.tenant("acme", &[]);
    old.put("a.csv", "old");
    assert!(server.admin(&["remove", "acme"]).printed().contains("tenants/acme.1"));
    assert!(server.tenant("acme", &[]).listed("").is_empty());
    old.get("/v1/me").assert_is(401, &[]);
    assert_eq!(server.folder.read("data/tenants/acme.1/files/a.csv"), "old");
}

#[test]
fn an_operators_mistakes_are_named() {
    let server = Server::start();
    server.tenant("acme", &[]);
    for (words, phrase) in [
        (&["add", "acme"][..], "there is a tenant `acme` already"),
        (&["add", "../up"], "a name is"),
        (&["set", "acne"], "there is no tenant `acne`"),
        (&["set", "acme", "--memory", "1KB"], "from 128.0 MiB"),
        (&["set", "acme", "--mount", "logs=missing"], "No such file"),
        (&["set", "acme", "--mount", "all=.:ro"], "every tenant's files"),
        (&["token", "acme", "--revoke", "none"], "no token called `none`"),
    ] {
        server.admin(words).assert_ends(2, &[phrase]);
    }
    server.folder.weir(&["tenant", "list", "--data", "dta"]).assert_ends(2, &["not a server's data folder"]);
    let serve = |address| Outcome::of(&mut serve(&server.folder, WEIR, address));
    serve("127.0.0.1:0").assert_ends(2, &["another server is using data"]);
    serve("0.0.0.0:0").assert_ends(2, &["--tls-cert", "--behind-proxy"]);
}

#[test]
fn a_later_weirs_data_is_refused() {
    const USER_VERSION_AT: usize = 63;
    let folder = Folder::new();
    folder.weir(&["tenant", "add", "acme", "--data", "data"]).printed();
    let mut database = folder.files().remove("data/state.sqlite").unwrap();
    database[USER_VERSION_AT] = 200;
    let folder = Folder::new().with("data/state.sqlite", database);
    let served = folder.weir(&["serve", "--data", "data", "--listen", "127.0.0.1:0"]);
    served.assert_ends(2, &["a later weir wrote it: it has version 200"]);
}

#[test]
fn it_serves_over_tls() {
    let (folder, request) =
        (Folder::new(), "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=weir");
    let mut openssl = folder.command("openssl", &request.split(' ').collect::<Vec<_>>());
    Outcome::of(openssl.args(["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]))
        .printed();
    let certificate = Certificate::from_pem(folder.read("cert.pem").as_bytes()).unwrap();
    let server = Server::in_folder(folder, &["--tls-cert", "cert.pem", "--tls-key", "key.pem"]);
    let client = Client::builder().no_proxy().tls_certs_only([certificate]).build().unwrap();
    assert!(server.url.starts_with("https://"));
    Reply::to(client.get(format!("{}/healthz", server.url))).assert_is(200, &["ok"]);
}

#[test]
fn metrics_name_tenants_only_when_asked_to() {
    for (options, line) in [
        (&[][..], r#"weir_jobs_ended_total{state="succeeded"} 1"#),
        (&["--tenant-metrics"], r#"weir_jobs_ended_total{tenant="acme",state="succeeded"} 1"#),
    ] {
        let server = Server::with(options);
        server.tenant("acme", &[]).run("Select 1");
        let metrics = server.bearing("none").get("/metrics");
        metrics.assert_is(200, &[line, r#"weir_requests_total{route="/v1/jobs",status="202"} 1"#]);
        assert_eq!(metrics.text().contains("acme"), !options.is_empty());
    }
}

#[test]
fn the_audit_log_says_who_did_what() {
    let server = Server::with(&["--audit-log", "audit.jsonl"]);
    let acme = server.tenant("acme", &[]);
    acme.run("Select 1\n-- {\"event\": \"forged\"}");
    let lines = |name| server.folder.read(name).lines().map(|line| line.parse().unwrap()).collect::<Vec<Value>>();
    let event = |name: &str| lines("audit.jsonl").into_iter().find(|line| line["event"] == name).unwrap();
    let (submitted, ended) = (event("job_submitted"), event("job_ended"));
    assert_eq!(
        json!([submitted["tenant"], submitted["token"], ended["state"]]),
        json!(["acme", "token-1", "succeeded"])
    );
    assert!(submitted["script"].as_str().unwrap().contains("forged") && submitted["job"] == ended["job"]);

    fs::remove_file(server.folder.path().join("audit.jsonl")).unwrap();
    server.bearing("wrong").delete("/v1/files/a.csv");
    let refused = event("request");
    let said = json!([refused["tenant"], refused["peer"], refused["method"], refused["path"], refused["status"]]);
    assert_eq!(said, json!([null, "127.0.0.1", "DELETE", "/v1/files/a.csv", 401]));
}

#[test]
fn functions_are_compiled_after_the_binary_is_replaced() {
    let folder = Folder::new();
    let program = folder.path().join("weir");
    fs::hard_link(WEIR, &program).unwrap();
    let mut command = serve(&folder, program.to_str().unwrap(), "127.0.0.1:0");
    let server = Server::launch(folder, &mut command);
    fs::remove_file(program).unwrap();
    let acme = server.tenant("acme", &[]);
    acme.put_function("f.wasm", "");
    assert_eq!(acme.run("LoadUdf 'f.wasm'; Select suspect(n) as n from 'one.csv'"), "n\n1\n");
}

#[test]
fn a_revoked_tokens_number_is_not_given_again() {
    let server = Server::start();
    server.tenant("acme", &[]);
    server.admin(&["token", "acme", "--revoke", "token-1"]).printed();
    server.admin(&["token", "acme", "--name", "token-2"]).printed();
    server.admin(&["token", "acme"]).assert_ends(0, &["`token-3`"]);
}

#[test]
fn no_mount_shows_the_servers_own_files() {
    let folder = Folder::new().with("logs/.keep", "").with("shared/.keep", "");
    let mut server = Server::in_folder(folder, &["--audit-log", "logs/audit.jsonl"]);
    server.tenant("acme", &["--mount", "shared=shared"]);
    server.admin(&["set", "acme", "--mount", "logs=logs:ro"]).assert_ends(2, &["it would show the audit log"]);
    server.process.kill().and_then(|()| server.process.wait()).unwrap();
    let served = Outcome::of(serve(&server.folder, WEIR, "127.0.0.1:0").env("WEIR_CACHE", "shared/cache"));
    served.assert_ends(2, &["`acme`", "it would show the cache"]);
}

#[test]
fn a_stores_failure_is_a_502_and_only_the_log_says_why() {
    let (folder, silent_store) = (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let endpoint = format!("http://{}", silent_store.local_addr().unwrap());
    let mut command = serve(&folder, WEIR, "127.0.0.1:0");
    command.env_clear().env("AWS_ENDPOINT_URL", endpoint).env("AWS_SKIP_SIGNATURE", "true");
    let server = Server::launch(folder, command.env("WEIR_STORAGE_TIMEOUT", "20ms"));
    let acme = server.tenant("acme", &["--mount", "lake=s3://lake/acme", "--mount", "odd=s3://-odd/acme"]);
    acme.get("/v1/columns?path=lake/a.csv").assert_is(502, &["the mount's store failed"]);
    acme.get("/v1/columns?path=odd/a.csv").assert_is(400, &["the mount `odd` is not available"]);
    for line in ["the mount `lake` failed: the store", "the mount `odd` failed: write s3://bucket/path"] {
        eventually(|| server.log.lock().contains(line).then_some(()));
    }
}
