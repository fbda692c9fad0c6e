use super::support::{Server, eventually};
use crate::support::{Folder, files_in};
use serde_json::json;
use std::{fs::File, io::Write, net::TcpStream, os::unix::fs::symlink, time::UNIX_EPOCH};

#[test]
fn a_file_is_put_replaced_listed_and_deleted() {
    let server = Server::start();
    let (acme, large) = (server.tenant("acme", &[]), (0..5_000_000).map(|n| (n % 251) as u8).collect::<Vec<_>>());
    acme.put("a/b/流 量.bin", "older");
    acme.put("a%2Fb%2F流 量.bin", &large);
    assert!(acme.get("/v1/files/a/b/流 量.bin").body == large);
    ["z.csv", "m.csv", ".hidden"].into_iter().for_each(|name| acme.put(name, ""));
    assert_eq!(acme.listed(""), ["a", "m.csv", "z.csv"]);
    assert_eq!(acme.listed("after=a&limit=1"), ["m.csv"]);
    let listed = &acme.get("/v1/files?folder=a/b").json()["files"][0];
    assert_eq!(json!([listed["path"], listed["kind"], listed["size"]]), json!(["a/b/流 量.bin", "file", large.len()]));

    acme.try_put("a", "").assert_is(409, &[]);
    acme.try_put("m.csv/x", "").assert_is(409, &[]);
    acme.delete("/v1/files/a").assert_is(409, &["recursive=true"]);
    acme.delete("/v1/files/a?recursive=true").assert_is(204, &[]);
    acme.delete("/v1/files/m.csv").assert_is(204, &[]);
    assert_eq!(acme.listed("hidden=true"), [".hidden", "z.csv"]);
    assert_eq!((acme.get("/v1/files/m.csv").status, acme.delete("/v1/files/m.csv").status), (404, 404));
    server.tenant("other", &[]).get("/v1/files/z.csv").assert_is(404, &[]);
}

#[test]
fn a_browser_will_not_run_a_download() {
    let server = Server::start();
    let acme = server.tenant("acme", &[]);
    acme.put("page.html", "<script>alert(1)</script>");
    let headers = acme.get("/v1/files/page.html").headers;
    let values = ["content-type", "content-disposition", "x-content-type-options"].map(|name| &headers[name]);
    assert_eq!(values, ["application/octet-stream", "attachment", "nosniff"]);
    assert!(headers["content-security-policy"].to_str().unwrap().contains("sandbox"));
}

#[test]
fn no_path_or_link_leads_out_of_the_tenants_folder() {
    let server = Server::in_folder(Folder::new().with("outside/secret.csv", "kept"), &[]);
    let (acme, outside) = (server.tenant("acme", &[]), server.folder.path().join("outside"));
    symlink(&outside, server.folder.path().join("data/tenants/acme.1/files/link")).unwrap();
    let absolute = outside.join("secret.csv").to_str().unwrap().replace('/', "%2F");
    for path in [
        "..%2F..%2F..%2F..%2Foutside%2Fsecret.csv",
        &absolute,
        "link/secret.csv",
        "a%00b",
        &"n".repeat(300),
        &["d"; 65].join("/"),
    ] {
        let url = format!("/v1/files/{path}");
        for reply in [acme.get(&url), acme.try_put(path, "changed"), acme.delete(&url)] {
            assert!((400..500).contains(&reply.status) && !reply.text().contains("outside/"), "{}", reply.text());
        }
    }
    acme.get("/v1/files?folder=link").assert_is(403, &[]);
    acme.delete("/v1/files/link?recursive=true").assert_is(204, &[]);
    assert_eq!(server.folder.read("outside/secret.csv"), "kept");
}

#[test]
fn a_mount_is_listed_and_read_but_not_changed() {
    let server = Server::in_folder(Folder::new().with("shared/day/a.csv", "n\n7\n"), &[]);
    let acme = server.tenant("acme", &["--mount", "logs=shared:ro"]);
    assert_eq!(acme.get("/v1/me").json()["mounts"], json!([{"name": "logs", "read_only": true}]));
    assert_eq!(acme.get("/v1/files").json()["files"][0]["kind"], "mount");
    assert_eq!(acme.listed("folder=logs/day"), ["logs/day/a.csv"]);
    assert_eq!([acme.get("/v1/files/logs/day/a.csv").text(), acme.run("Select n from 'logs/day'")], ["n\n7\n"; 2]);
    acme.try_put("logs/b.csv", "").assert_is(403, &["read-only"]);
    acme.delete("/v1/files/logs/day/a.csv").assert_is(403, &["read-only"]);
    server.admin(&["set", "acme", "--unmount", "logs"]).printed();
    acme.get("/v1/files/logs/day/a.csv").assert_is(404, &[]);
}

#[test]
fn an_upload_that_is_cut_short_leaves_nothing() {
    let server = Server::start();
    let acme = server.tenant("acme", &[]);
    acme.put("a.csv", "older");
    let mut connection = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let head = format!("PUT /v1/files/a.csv HTTP/1.1\r\nHost: weir\r\nAuthorization: Bearer {}", acme.token);
    write!(connection, "{head}\r\nContent-Length: 100\r\n\r\nnewer").unwrap();
    let unfinished = || server.folder.path().join("data/tenants/acme.1/scratch").read_dir().unwrap().count();
    eventually(|| (unfinished() == 1).then_some(()));
    drop(connection);
    eventually(|| (unfinished() == 0).then_some(()));
    assert_eq!(acme.get("/v1/files/a.csv").text(), "older");
}

#[test]
fn what_killed_clients_and_servers_left_is_deleted() {
    let mut folder = Folder::new();
    folder.weir(&["tenant", "add", "acme", "--data", "data"]).printed();
    for name in ["files/.sent-old/a.cols", "files/.sent-new/a.cols", "files/old/a.csv", "scratch/upload"] {
        folder = folder.with(&format!("data/tenants/acme.1/{name}"), "");
    }
    let home = folder.path().join("data/tenants/acme.1");
    for old in ["files/.sent-old", "files/old"] {
        File::open(home.join(old)).unwrap().set_modified(UNIX_EPOCH).unwrap();
    }
    let _server = Server::in_folder(folder, &[]);
    eventually(|| (!home.join("files/.sent-old").exists()).then_some(()));
    assert!(files_in(&home).keys().eq(["files/.sent-new/a.cols", "files/old/a.csv"]));
}

#[test]
fn an_upload_is_not_taken_for_an_unfinished_output() {
    let server = Server::start();
    let acme = server.tenant("acme", &[]);
    acme.put(".weir-ab.tmp", "kept");
    acme.get("/v1/me").assert_is(200, &[]);
    assert_eq!(acme.get("/v1/files/.weir-ab.tmp").text(), "kept");
}
