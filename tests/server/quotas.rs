use super::{
    ENDLESS, ENDLESS_ROWS, SPIN,
    support::{RUNTIME, Reply, Server, eventually},
};
use crate::support::{Folder, numbers};
use reqwest::{Body, Method};
use std::{io, thread};

/// Takes 240 MiB at its first call, which a function may have.
const HOG: &str = "(if (i32.lt_u (memory.size) (i32.const 3800)) (then (drop (memory.grow (i32.const 3800)))
    (memory.fill (i32.const 0x200000) (i32.const 1) (i32.const 240_000_000))))";

#[test]
fn a_job_is_stopped_at_its_time_limit() {
    let server = Server::start();
    let acme = server.tenant("acme", &["--timeout", "1s"]).with_endless();
    assert!(acme.refusal(ENDLESS).contains("time limit of 1s"));
}

#[test]
fn a_job_is_stopped_at_its_memory_and_the_next_runs() {
    let server = Server::start();
    let acme = server.tenant("acme", &["--memory", "128MiB"]);
    acme.put_function("hog.wasm", &format!("{HOG} (loop (br 0))"));
    let refusal = acme.refusal("LoadUdf 'hog.wasm'; Select suspect(n) from 'one.csv' tofile 'never.csv'");
    assert!(refusal.contains("more memory than the 96.0 MiB that a job has"), "{refusal}");
    assert_eq!(acme.run("Select n from 'one.csv'"), "n\n1\n");
    assert_eq!(acme.listed("hidden=true"), ["hog.wasm", "one.csv"]);
}

#[test]
fn parsing_a_schema_counts_against_memory() {
    let server = Server::start();
    let acme = server.tenant("acme", &["--memory", "128MiB"]);
    let message = |n| format!("message M{n} {{ optional int32 a = 1; optional int32 b = 2; }}\n");
    acme.put("big.proto", (0..100_000).map(message).collect::<String>());
    let refusal = acme.refusal("create table m1 stored as pb");
    assert!(refusal.contains("more memory"), "{refusal}");
}

#[test]
fn uploads_are_held_to_their_size_and_to_the_disk() {
    let server = Server::start();
    let acme = server.tenant("acme", &["--upload", "2MiB", "--disk", "3MiB"]);
    let unannounced = |name: &str, mebibytes| {
        let chunks = futures::stream::iter((0..mebibytes * 16).map(|_| io::Result::Ok(vec![0; 1 << 16])));
        Reply::to(acme.request(Method::PUT, &format!("/v1/files/{name}")).body(Body::wrap_stream(chunks)))
    };
    acme.try_put("large", vec![0; 3 << 20]).assert_is(413, &["an upload can be at most 2.0 MiB"]);
    unannounced("large", 3).assert_is(413, &["an upload can be at most 2.0 MiB"]);

    let sent = thread::scope(|scope| {
        ["a", "b", "c"].map(|name| scope.spawn(move || unannounced(name, 2).status)).map(|t| t.join())
    });
    let accepted = sent.into_iter().filter(|status| *status.as_ref().unwrap() == 201).count();
    assert!(accepted <= 1 && acme.listed("").len() == accepted);
    acme.listed("").iter().for_each(|name| acme.delete(&format!("/v1/files/{name}")).assert_is(204, &[]));

    acme.put("first", vec![0; 2 << 20]);
    acme.try_put("second", vec![0; 2 << 20]).assert_is(413, &["quota of 3.0 MiB"]);
    acme.delete("/v1/files/first").assert_is(204, &[]);
    acme.put("second", vec![0; 2 << 20]);
}

#[test]
fn all_that_a_job_writes_counts_against_the_disk() {
    let server = Server::start();
    let acme = server.tenant("acme", &["--disk", "16MiB"]);
    // No job can end before the server has looked at it, however late that is.
    acme.put("endless.csv.zst", &*ENDLESS_ROWS);
    acme.put("wide.proto", "message Wide { optional int64 n = 1; optional string text = 2; }");
    acme.run("create table wide partition by (n) stored as pb");
    let wide = "Select n, lpad(parity, 1000, 'x') as text from 'endless.csv.zst'";
    let small_files = (0..100).map(|file| format!("{wide} where n < 10 tofile 'many/{file}.csv'\n")).collect();
    for script in [
        wide.into(),
        format!("{wide} tofile 'out.csv'"),
        format!("Insert into wide {wide}"),
        format!("Set memory_limit = '16MiB'; {wide} order by text"),
        small_files,
    ] {
        let refusal = acme.refusal(&script);
        assert!(refusal.contains("quota of 16.0 MiB"), "{script}: {refusal}");
        assert!(acme.get("/v1/me").json()["usage"]["disk"].as_u64() < Some(4 << 20), "{script}");
    }
    assert_eq!(acme.run("Process count(*) as rows from wide"), "rows\n0\n");
}

#[test]
fn a_tenant_whose_disk_is_full_can_still_download() {
    let server = Server::start();
    let acme = server.tenant("acme", &[]);
    acme.put("n.csv", numbers(100_000));
    let id = acme.submit("Select * from 'n.csv'");
    acme.wait(&id);
    server.admin(&["set", "acme", "--disk", "1MiB"]).printed();
    acme.try_submit("1").assert_is(413, &["quota of 1.0 MiB"]);
    assert!(acme.get(&format!("/v1/jobs/{id}/results/1")).text() == numbers(100_000));
}

#[test]
fn one_tenants_flood_leaves_anothers_jobs_running() {
    let server = Server::with(&["--memory", "1GiB"]);
    let flooder = server.tenant("flooder", &["--jobs", "8", "--running", "1"]).with_endless();
    let (quiet, hog) = (server.tenant("quiet", &[]), ENDLESS.replace("endless.wasm", "hog.wasm"));
    flooder.put_function("hog.wasm", &format!("{HOG} {SPIN}"));
    let flood: Vec<_> =
        [ENDLESS, &hog, &hog, &hog].repeat(2).into_iter().map(|script| flooder.submit(script)).collect();
    flooder.try_submit(ENDLESS).assert_is(429, &["queue"]);
    // Only now, since their checks would have waited for the hogs' memory.
    server.admin(&["set", "flooder", "--running", "4"]).printed();
    let wait = || flooder.request(Method::GET, &format!("/v1/jobs/{}?wait=30", flood[7])).send();
    eventually(|| {
        (0..8).for_each(|_| drop(RUNTIME.block_on(async { Some(tokio::spawn(wait())) })));
        flooder.get("/v1/me").text().contains("32 requests under way").then_some(())
    });

    quiet.put_function("large.wasm", HOG);
    assert_eq!(quiet.run("LoadUdf 'large.wasm'; Select suspect(n) as n from 'one.csv'"), "n\n1\n");
    quiet.put("n.csv", numbers(1000));
    for _ in 0..10 {
        assert_eq!(quiet.run("Process sum(n) as total from 'n.csv'"), "total\n500500\n");
        let metrics = quiet.get("/metrics").text();
        let lent = metrics.lines().find_map(|line| line.strip_prefix("weir_memory_lent_bytes ")).unwrap();
        assert!(lent.parse::<u64>().unwrap() <= 1 << 30);
    }
}

#[test]
fn thirty_tenants_at_once_get_their_own_answers() {
    let server = Server::start();
    let tenants: Vec<_> = (1..=30).map(|number| (number, server.tenant(&format!("team-{number}"), &[]))).collect();
    thread::scope(|scope| {
        for (number, tenant) in &tenants {
            scope.spawn(move || {
                tenant.put("n.csv", numbers(*number));
                let total = number * (number + 1) / 2;
                assert_eq!(tenant.run("Process sum(n) as total from 'n.csv'"), format!("total\n{total}\n"));
            });
        }
    });
}

#[test]
fn compiled_functions_are_the_tenants_own_and_give_way_to_its_files() {
    let server = Server::start();
    let (acme, _other) = (server.tenant("acme", &["--disk", "1MiB"]), server.tenant("other", &[]));
    acme.put_function("f.wasm", "");
    acme.run("LoadUdf 'f.wasm'; Select suspect(n) from 'one.csv'");
    let compiled = || server.folder.files().into_keys().filter(|name| name.ends_with(".cwasm")).collect::<Vec<_>>();
    assert!(matches!(&compiled()[..], [only] if only.starts_with("data/tenants/acme.1/cache/")));
    let used = acme.get("/v1/me").json()["usage"]["disk"].as_u64().unwrap();
    acme.put("last", vec![0; (1 << 20) - used as usize]);
    assert!(compiled().is_empty());
}

#[test]
fn what_is_written_to_a_mount_does_not_count_against_the_disk() {
    let server = Server::in_folder(Folder::new().with("drop/.keep", ""), &[]);
    let acme = server.tenant("acme", &["--disk", "1MiB", "--mount", "drop=drop"]);
    acme.put("n.csv", numbers(2000));
    acme.run("Select lpad(parity, 1000, 'x') from 'n.csv' tofile 'drop/out.csv'");
    assert!(server.folder.read("drop/out.csv").len() > 2_000_000);
}
