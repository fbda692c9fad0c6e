use super::{
    ENDLESS,
    support::{Server, Tenant, eventually},
};
use rustix::process::Signal;
use std::fs;

fn with_table(server: &Server) -> Tenant {
    let acme = server.tenant("acme", &["--running", "1"]).with_endless();
    acme.put("hit.proto", "message Hit { optional int64 n = 1; }");
    acme.run("create table hit stored as pb");
    acme
}

/// The workers are the processes that run in the server's folder, but for itself.
fn workers(server: &Server) -> usize {
    let folder = server.folder.path().canonicalize().unwrap();
    let others =
        fs::read_dir("/proc").unwrap().flatten().filter(|entry| entry.file_name() != *server.process.id().to_string());
    others.filter(|entry| fs::read_link(entry.path().join("cwd")).is_ok_and(|cwd| cwd.starts_with(&folder))).count()
}

#[test]
fn after_a_kill_queued_jobs_run_and_no_insert_runs_twice() {
    let mut server = Server::start();
    let acme = with_table(&server);
    let ended = acme.submit("Select 'kept' as word");
    let running = acme.start(&format!("Insert into hit Select 1 as n; Select n from hit; {ENDLESS}"));
    let results = server.folder.path().join("data/tenants/acme.1/results").join(&running);
    eventually(|| results.exists().then_some(()));
    let queued = [2, 3].map(|n| acme.submit(&format!("Insert into hit Select {n} as n")));
    assert_eq!(workers(&server), 1);
    server.signal(Signal::KILL);
    eventually(|| (workers(&server) == 0).then_some(()));

    server.restart();
    assert!(queued.iter().all(|id| acme.wait(id)["state"] == "succeeded"));
    assert_eq!(acme.job(&running)["error"]["message"], "the server stopped while this was running");
    assert!(!results.exists());
    assert_eq!(acme.run("Select n from hit order by n"), "n\n1\n2\n3\n");
    assert_eq!(acme.get(&format!("/v1/jobs/{ended}/results/1")).text(), "word\nkept\n");
}

#[test]
fn paused_workers_die_with_the_server() {
    let server = Server::start();
    let tenants = ["a", "b", "c"].map(|name| server.tenant(name, &["--threads", "1"]).with_endless());
    tenants.iter().cycle().take(9).for_each(|tenant| drop(tenant.start(ENDLESS)));
    server.signal(Signal::KILL);
    eventually(|| (workers(&server) == 0).then_some(()));
}

#[test]
fn draining_lets_running_jobs_end_and_keeps_queued_ones_for_the_next_start() {
    let mut server = Server::with(&["--drain", "1h"]);
    let acme = with_table(&server);
    let (running, queued) = (acme.start(ENDLESS), acme.submit("Insert into hit Select 1 as n"));
    server.signal(Signal::TERM);
    eventually(|| (acme.try_submit("wrong (").status == 503).then_some(()));
    assert_eq!(acme.job(&running)["state"], "running");
    acme.delete(&format!("/v1/jobs/{running}")).assert_is(200, &["cancelled"]);
    assert!(server.process.wait().unwrap().success());
    assert!(!server.folder.files().keys().any(|name| name.contains("/hit/") && name.ends_with(".pb")));

    server.restart();
    assert_eq!(acme.wait(&queued)["state"], "succeeded");
    assert!(server.folder.files().keys().any(|name| name.contains("/hit/") && name.ends_with(".pb")));
}

#[test]
fn a_job_that_outlasts_the_drain_is_stopped_cleanly() {
    let mut server = Server::with(&["--drain", "0s"]);
    let acme = server.tenant("acme", &[]).with_endless();
    let running = acme.start(&format!("{ENDLESS} tofile 'never.csv'"));
    server.signal(Signal::TERM);
    server.restart();
    assert_eq!(acme.job(&running)["error"]["message"], "the server stopped while this was running");
    assert_eq!(acme.listed("hidden=true"), ["endless.csv.zst", "endless.wasm"]);
}

#[test]
fn removing_a_tenant_stops_its_jobs() {
    let server = Server::start();
    server.tenant("acme", &[]).with_endless().start(ENDLESS);
    server.admin(&["remove", "acme", "--purge"]).printed();
    assert_eq!(workers(&server), 0);
    assert_eq!(server.folder.path().join("data/tenants").read_dir().unwrap().count(), 0);
}

#[test]
fn a_backup_that_lost_the_empty_folders_still_serves() {
    let mut server = Server::start();
    let acme = server.tenant("acme", &[]);
    server.signal(Signal::TERM);
    fs::remove_dir_all(server.folder.path().join("data/tenants")).unwrap();
    server.restart();
    acme.put("n.csv", "n\n1\n");
    assert_eq!(acme.run("Select n from 'n.csv'"), "n\n1\n");
}
