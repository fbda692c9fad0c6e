//! A tenant reaches its own folder and its mounts, and learns nothing of what is around them.

use super::support::{Server, Tenant};
use crate::{
    sandbox::component::Function,
    support::{Files, Folder, files_in, numbers},
};
use rustix::fs::{CWD, FileType, Mode, mknodat};
use serde_json::json;
use std::{os::unix::fs::symlink, path::PathBuf};

pub const ROW_PROTO: &str = "syntax = 'proto3'; message Row { int64 n = 1; string parity = 2; }";
const SECRET: &str = "classified";

/// The tenant `acme`, with a folder mounted read-only as `logs` and another as `drop`. Beside those is `private`.
pub struct Site {
    pub server: Server,
    pub acme: Tenant,
    pub host: Folder,
}

impl Site {
    pub fn new(quotas: &[&str]) -> Site {
        let host = Folder::new()
            .with("logs/day=1/a.csv", numbers(3))
            .with("logs/day=2/b.csv", numbers(4))
            .with("drop/.keep", "")
            .with("private/x.csv", format!("n\n{SECRET}\n"))
            .with("private/x.cols", format!("{SECRET} string\n"))
            .with("private/x.proto", format!("syntax = 'proto3'; message Row {{ int64 {SECRET} = 1; }}"))
            .with("private/x.wasm", Function::new().build());
        let (server, top) = (Server::start(), host.path().display());
        let mounts = ["--mount", &format!("logs={top}/logs:ro"), "--mount", &format!("drop={top}/drop")];
        let acme = server.tenant("acme", &[&mounts, quotas].concat());
        acme.put("n.csv", numbers(5));
        acme.put("row.proto", ROW_PROTO);
        Site { server, acme, host }
    }

    fn own_folder(&self) -> PathBuf {
        let files = files_in(&self.server.folder.path().join("data/tenants"));
        let path = files.keys().find(|name| name.starts_with("acme") && name.ends_with("/n.csv")).unwrap();
        self.server.folder.path().join("data/tenants").join(path).parent().unwrap().into()
    }

    fn private_files(&self) -> Files {
        files_in(&self.host.path().join("private"))
    }

    /// The temporary folders' names are in every path of the host that the server knows.
    #[track_caller]
    pub fn discreet(&self, text: String) -> String {
        let names =
            [&self.host, &self.server.folder].map(|folder| folder.path().file_name().unwrap().to_str().unwrap());
        for word in names.into_iter().chain([SECRET, "tenants/", "acme."]) {
            assert!(!text.contains(word), "{word:?} is in: {text}");
        }
        text
    }

    #[track_caller]
    pub fn assert_refuses(&self, script: &str, phrase: &str) {
        let refusal = self.discreet(self.acme.refusal(script));
        assert!(refusal.contains(phrase), "no {phrase:?} for `{script}` in: {refusal}");
    }

    /// Each way in which a script can name something in a folder.
    #[track_caller]
    fn assert_cannot_use(&self, folder: &str, phrase: &str) {
        let before = self.private_files();
        for script in [
            "Select * from '@/x.csv'",
            "Select * from '@/*.csv'",
            "Select * from '@/**/x.csv'",
            "Select * from '@/'",
            "Select n from 'n.csv' join '@/x.csv' as b on n = b.n",
            "Describe '@/x.csv'",
            "ResetColumn '@/x.cols'",
            "Select * from 'n.csv' with (columns = '@/x.cols')",
            "CreateColumn '@/x.cols'",
            "AddPath '@'",
            "LoadUdf '@/x.wasm'",
            "f = wasmudf('@/x.suspect')",
            "Select 1 as n tofile 'out.pb' with (proto = '@/x.proto')",
            "create table t stored as pb with (proto = '@/x.proto')",
            "create table row stored as pb location '@/table'",
            "Select 1 tofile '@/x.csv'",
            "Select 1 tofile '@/new/out.xlsx'",
            "Select 1 tofile '@/parts/'",
            "Output '@'; Select 1",
            "Select * from 'n.csv' with (on_error = 'skip', rejects = '@/rejects.csv')",
        ] {
            // A script's own words come back in its errors.
            let refusal = self.acme.refusal(&script.replace('@', folder));
            let refusal = self.discreet(refusal.replace(folder, "@"));
            assert!(refusal.contains(phrase), "no {phrase:?} for `{script}` with {folder} in: {refusal}");
        }
        assert_eq!(self.private_files(), before);
    }
}

#[test]
fn paths_that_leave_the_space_are_refused() {
    let site = Site::new(&[]);
    site.assert_cannot_use(
        &format!("{}/private", site.host.path().display()),
        "an absolute path is outside your space",
    );
    site.assert_cannot_use("logs/../../private", "`..` leads outside your space");
    site.assert_cannot_use("~", "` is outside your space");
    site.assert_refuses("Select * from 'logs/*/../../../private/x.csv'", "`..` leads outside");
    // Above a mount is the tenant's own folder, not what is above the mount's.
    site.assert_refuses("Select * from 'logs/../private/x.csv'", "No such file");
    assert_eq!(site.acme.run("Count * as n from 'logs/../n.csv'"), "n\n5\n");
}

#[test]
fn urls_are_refused() {
    let site = Site::new(&[]);
    // Were it let through, it would reach only this test's server.
    site.assert_cannot_use(&site.server.url.replace("http", "hdfs"), "a URL is outside your space");
}

#[test]
fn links_are_followed_only_inside_their_folder() {
    let site = Site::new(&[]);
    let (own, host) = (site.own_folder(), site.host.path());
    symlink(host.join("private"), own.join("exit")).unwrap();
    symlink("../private", host.join("drop/exit")).unwrap();
    symlink("../private/x.csv", host.join("logs/leak.csv")).unwrap();
    symlink("day=2/b.csv", host.join("logs/latest.txt")).unwrap();
    for folder in ["exit", "drop/exit"] {
        site.assert_cannot_use(folder, "a link leads outside your space");
    }
    for input in ["logs/leak.csv", "logs/*.csv", "logs", "*/x.csv", "**/x.csv"] {
        site.assert_refuses(&format!("Select * from '{input}'"), "a link leads outside your space");
    }
    for file in ["exit/x.csv", "drop/exit/x.csv", "logs/leak.csv"] {
        let reply = site.acme.get(&format!("/v1/files/{file}"));
        assert!((400..500).contains(&reply.status), "{}", site.discreet(reply.text()));
    }
    assert_eq!(site.acme.run("Count * as n from 'logs/latest.txt'"), "n\n4\n");
}

#[test]
fn a_function_is_handed_only_files_of_the_space() {
    let site = Site::new(&[]);
    site.acme.put("agents.wasm", include_bytes!("../../examples/udf/agents.wasm"));
    symlink("../private/x.csv", site.host.path().join("logs/leak.csv")).unwrap();
    for file in ["../x.csv", "logs/leak.csv", "/x.csv"] {
        let query = format!("Select browser from 'n.csv' lateral view parse_agent(parity, file('{file}')) parsed");
        site.assert_refuses(&format!("LoadUdf 'agents.wasm'; {query}"), "outside your space");
    }
}

#[test]
fn pipes_and_standard_input_are_refused() {
    let site = Site::new(&[]);
    mknodat(CWD, site.host.path().join("drop/pipe"), FileType::Fifo, Mode::RWXU, 0).unwrap();
    for script in ["Select * from 'drop/pipe'", "Select 1 tofile 'drop/pipe'", "ResetColumn 'drop/pipe'"] {
        site.assert_refuses(script, "pipes and devices");
    }
    site.assert_refuses("Select * from '-'", "no standard input");
    site.assert_refuses("Select 1 tofile '/dev/null'", "outside your space");
}

#[test]
fn a_read_only_mount_is_never_changed() {
    let site = Site::new(&[]);
    site.acme.run("Select * from 'n.csv' tofile 'drop/rows.pb' with (proto = 'row.proto')");
    let rows = site.host.files()["drop/rows.pb"].clone();
    let site = Site { host: site.host.with("logs/rows/copied.pb", rows), ..site };
    let before = site.host.files();
    assert_eq!(site.acme.run("create table row stored as pb location 'logs/rows'; Count * as n from row"), "n\n5\n");
    for script in [
        "Select 1 tofile 'logs/new.csv'",
        "Select 1 tofile 'drop/../logs/day=1/a.csv'",
        "Select 1 tofile 'logs/parts/'",
        "Insert into row Select * from 'n.csv'",
        "Insert overwrite row Select * from 'n.csv'",
        "drop table row purge",
        "create table other stored as pb location 'logs/other' with (proto = 'row.proto')",
    ] {
        site.assert_refuses(script, "the mount `logs` is read-only");
    }
    site.acme.run("drop table row");
    assert_eq!(site.host.files(), before);
}

#[test]
fn results_and_tables_can_be_written_in_a_mount_but_not_over_it() {
    let site = Site::new(&[]);
    for rows in [2, 3] {
        let write = format!("Select n from 'n.csv' limit {rows} tofile 'drop/new/parts/'");
        assert_eq!(site.acme.run(&format!("{write}; Count * as n from 'drop/new/parts'")), format!("n\n{rows}\n"));
    }
    site.acme.run("create table row partition by (parity) stored as pb location 'drop/rows'");
    site.acme.run("Insert into row Select * from 'n.csv'; Insert overwrite row partition (parity = 'odd') Select 3 as n, 'odd' as parity");
    assert_eq!(site.acme.run("Process sum(n) as total from row"), "total\n9\n");
    assert_eq!(site.host.files().keys().filter(|name| name.starts_with("drop/rows/parity=")).count(), 2);
    for top in ["drop/", "./"] {
        site.assert_refuses(&format!("Select 1 tofile '{top}'"), "cannot be replaced");
    }
}

#[test]
fn a_table_whose_entry_was_edited_stays_inside() {
    let site = Site::new(&[]);
    site.acme.run("create table row stored as pb location 'elsewhere'");
    let (entry, before) = ("weir-warehouse/_catalog/0000000001.json", site.private_files());
    let text = site.discreet(site.acme.get(&format!("/v1/files/{entry}")).text());
    site.acme.put(entry, text.replace("elsewhere", &format!("{}/private", site.host.path().display())));
    for script in ["Select * from row", "Insert overwrite row Select * from 'n.csv'", "drop table row purge"] {
        assert!(site.acme.refusal(script).contains("outside your space"));
    }
    assert_eq!(site.private_files(), before);
}

#[test]
fn a_setting_can_only_lower_a_limit() {
    let site = Site::new(&["--threads", "1", "--memory", "1GiB", "--timeout", "10min"]);
    let raised = "threads=2 memory_limit=2GiB timeout=1h udf_memory=4GiB udf_timeout=1h udf_stack=32MiB udf_output=1GiB udf_log=1TiB";
    let refused = raised.split(' ').map(|setting| (setting, "can only be lowered"));
    for (setting, phrase) in refused.chain(["scratch=drop", "WAREHOUSE=drop"].map(|setting| (setting, "cannot be set")))
    {
        let (name, value) = setting.split_once('=').unwrap();
        site.assert_refuses(&format!("Set {name} = '{value}'; Select 1"), phrase);
        site.acme.post("/v1/jobs", json!({"script": "Select 1", "settings": {name: value}})).assert_is(400, &[phrase]);
    }
    assert_eq!(
        site.acme.run("Set memory_limit = 64MiB; Set timeout = 1min; Set timeout = 10min; Select 1 as n"),
        "n\n1\n"
    );
}

#[test]
fn nothing_shows_where_the_space_is() {
    let site = Site::new(&[]);
    site.acme.put("bad.csv", "n,m\n1,2\n3\n");
    let files = site.acme.run("Select distinct _file as f, day from 'logs' order by f");
    assert_eq!(files, "f,day\nlogs/day=1/a.csv,1\nlogs/day=2/b.csv,2\n");
    site.acme.run("Count * from 'bad.csv' with (on_error = 'skip', rejects = 'rejects.csv')");
    site.acme.run("create table row stored as pb; Insert into row Select * from 'n.csv'");
    assert!(site.acme.run("Select distinct _file as f from row").starts_with("f\nweir-warehouse/row/"));
    for (script, phrase) in [
        ("Select * from 'missing.csv'", "paths start from the top of your files"),
        ("Select * from 'logs/day=1/aa.csv'", "did you mean `a.csv`"),
        ("Select * from 'bad.csv'", "bad.csv:3"),
        ("Select * from nothing", "in weir-warehouse"),
        ("Select 1 tofile 'n.csv/x.csv'", "cannot write n.csv/x.csv"),
        ("create table t stored as pb location 'weir-warehouse/row/in' with (proto = 'row.proto')", "overlaps"),
        ("create table t stored as pb location '.' with (proto = 'row.proto')", ". cannot be a table's folder"),
        ("LoadUdf 'n.csv'", "cannot use n.csv"),
    ] {
        site.assert_refuses(script, phrase);
    }
    site.acme.run("drop table row");
    std::fs::remove_dir_all(site.host.path().join("logs")).unwrap();
    site.assert_refuses("Select * from 'logs'", "the mount `logs` is not available");

    for path in ["/v1/me", "/v1/files", "/v1/files?folder=logs", "/v1/files/logs/a", "/v1/tables", "/metrics"] {
        site.discreet(site.acme.get(path).text());
    }
    for job in site.acme.get("/v1/jobs").json()["jobs"].as_array().unwrap() {
        site.discreet(site.acme.job(job["id"].as_str().unwrap()).to_string());
    }
    files_in(&site.own_folder()).values().for_each(|bytes| drop(site.discreet(String::from_utf8_lossy(bytes).into())));
}

#[test]
fn nothing_is_left_for_the_next_job_or_tenant() {
    let site = Site::new(&[]);
    let (acme, other) = (&site.acme, site.server.tenant("other", &[]));
    let give_calls = "(i64.store (i32.load offset=8 (local.get $buffers)) (i64.extend_i32_u (global.get $calls)))";
    acme.put("count.wasm", Function::new().with("call", give_calls).build());
    acme.run("create table row stored as pb");
    for script in ["Select * from 'n.csv'", "Select * from 'logs'", "Select * from row", "LoadUdf 'count.wasm'"] {
        site.discreet(other.refusal(script));
    }
    // The same name, with other code.
    other.put("count.wasm", Function::new().build());
    other.put("n.csv", "n\n7\n");
    let call = "LoadUdf 'count.wasm'; Select suspect(n) as x from 'n.csv' where n = 1 or n = 7";
    assert_eq!([acme, &other, acme].map(|tenant| tenant.run(call)), ["x\n1\n", "x\n7\n", "x\n1\n"]);
}
