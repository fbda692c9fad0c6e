//! S3 and HDFS, as a server's tenant sees them.

use super::*;
use crate::{server::support::Server, support::numbers};

const ROW_PROTO: &str = "syntax = 'proto3'; message Row { int64 n = 1; string parity = 2; }";

#[test]
#[ignore = "needs services"]
fn a_tenant_sees_a_mount_and_never_its_url() {
    for place in [Place::s3(), Place::hdfs()] {
        let place =
            place.with("in/day=1/a b%.csv", numbers(3)).with("in/bad.txt", "n,m\n1\n").with("input/x.csv", "n\n9\n");
        let (server, root) = (Server::start(), place.root.to_string());
        let mounts = [format!("logs={root}/in:ro"), format!("drop={root}/out"), "lost=s3://no-such-bucket/x".into()];
        let acme = server.tenant("acme", &mounts.iter().flat_map(|mount| ["--mount", mount]).collect::<Vec<_>>());
        let discreet = |text: String| {
            let words = ["127.0.0.1", "no-such-bucket", root.rsplit('/').next().unwrap()];
            assert!(words.iter().all(|word| !text.contains(word)), "{text}");
            text
        };

        assert_eq!(acme.run("Select distinct _file as f, day from 'logs/*/*.csv'"), "f,day\nlogs/day=1/a b%.csv,1\n");
        assert_eq!(acme.get("/v1/files/logs/day=1/a%20b%25.csv").text(), numbers(3));
        acme.get("/v1/files?folder=logs").assert_is(200, &["logs/bad.txt", "logs/day=1"]);
        acme.put("row.proto", ROW_PROTO);
        acme.run("Input 'logs/day=1'; Select n tofile 'drop/parts/'; Select n tofile 'drop/one.csv'");
        acme.run("Input 'logs/day=1'; Select n where n > 1 tofile 'drop/parts/'");
        acme.run("create table row stored as pb location 'drop/rows'; Insert into row Select n from 'drop/parts'");
        assert_eq!(acme.run("Process sum(n) as total from row"), "total\n5\n");
        assert_eq!(place.read("out/one.csv"), "n\n1\n2\n3\n");
        discreet(acme.get("/v1/files/weir-warehouse/_catalog/0000000001.json").text());

        let before = place.names();
        acme.run("create table kept stored as pb location 'logs/day=1' with (proto = 'row.proto')");
        for (script, phrase) in [
            ("Select * from 'logs/bad.txt'", "logs/bad.txt:2"),
            ("Select * from 'logs/missing.csv'", "no such file"),
            ("Select * from 'logs/../input/x.csv'", "No such file"),
            ("Select * from 'logs/*/../../input/x.csv'", "no file matches"),
            ("Select * from 'lost/x.csv'", "the mount's store refuses it"),
            ("ResetColumn 'logs/bad.txt'", "must be a file of your own"),
            ("Select 1 tofile 'logs/new.csv'", "read-only"),
            ("Insert into kept Select 1 as n", "read-only"),
            ("drop table kept purge", "read-only"),
        ] {
            assert!(discreet(acme.refusal(script)).contains(phrase), "{script}: {}", acme.refusal(script));
        }
        assert!(acme.refusal(&format!("Select * from '{root}/in/day=1'")).contains("a URL is outside your space"));
        discreet(acme.get("/v1/files?folder=lost").text());
        assert_eq!(place.names(), before);
    }
}
