//! Credentials and configuration.

use super::{proxy::SLOW_DOWN, *};
use crate::support::numbers;
use std::{io::Read, net::TcpListener};

#[test]
fn without_credentials_nobody_is_asked() {
    let (folder, proxy) = (Folder::new(), Proxy::new(|_, _| Some(SLOW_DOWN)));
    for script in ["Select * from 's3://logs/a.csv'", "Output 'reports'; Select 1 tofile 's3://logs/a.csv'"] {
        let mut command = folder.command(WEIR, &["run", "-e", script]);
        let names = env::vars().map(|(name, _)| name);
        for name in names.filter(|name| name.starts_with("AWS_") || name == "WEIR_CLOUD_METADATA") {
            command.env_remove(name);
        }
        // Were the check to fail, its requests would go no further than the proxy.
        command.env("AWS_ENDPOINT_URL", proxy.url()).env("AWS_METADATA_ENDPOINT", proxy.url());
        Outcome::of(&mut command).assert_ends(2, &["s3://logs/a.csv: there are no credentials", "AWS_ACCESS_KEY_ID"]);
    }
    assert!(proxy.count("", "") == 0 && folder.names().is_empty());
}

#[test]
fn urls_that_cannot_work_are_refused() {
    let folder = Folder::new();
    folder.run("Select * from 'gs://logs/a.csv'").assert_ends(2, &["s3:// and hdfs://", "not gs://"]);
    folder.run("ResetColumn 's3://logs/a.cols'").assert_ends(2, &["must be on this machine"]);
    folder.run("CreateColumn 's3://logs/a.cols'").assert_ends(2, &["must be on this machine"]);
}

#[test]
fn a_silent_name_node_is_an_error() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let script = format!("Select * from 'hdfs://{}/a.csv'", silent.local_addr().unwrap());
    let outcome =
        Outcome::of(Folder::new().command(WEIR, &["run", "-e", &script]).env("WEIR_STORAGE_TIMEOUT", "200ms"));
    outcome.assert_ends(1, &["did not answer in 200ms"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_local_run_starts_no_thread_for_stores() {
    let folder = Folder::new().with("n.csv", numbers(100_000));
    let script = "Select * from 'n.csv' tofile 'out/'; Select * from 'out'";
    let mut child = folder.command(WEIR, &["run", "-e", script]).spawn().unwrap();
    // It has written and read by now, and is stuck printing.
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    let threads = std::fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().flatten();
    let names: String = threads.flat_map(|thread| std::fs::read_to_string(thread.path().join("comm"))).collect();
    Outcome::from(child.wait_with_output().unwrap()).printed();
    assert!(names.contains("weir") && !names.contains("weir-storage"), "{names}");
}

#[test]
#[ignore = "needs services"]
fn wrong_credentials_and_missing_places_are_named() {
    let (s3, hdfs) = (Place::s3().with("a.csv", "n\n1\n"), Place::hdfs().with("a.csv", "n\n1\n"));
    for script in ["Select * from '@/a.csv'", "Select * from '@/*.csv'", "Select 1 tofile '@/b.csv'"] {
        Outcome::of(s3.command(script).env("AWS_SECRET_ACCESS_KEY", "wrong"))
            .assert_ends(2, &["SignatureDoesNotMatch"]);
    }
    Outcome::of(s3.command("Select * from '@/a.csv'").env("AWS_SKIP_SIGNATURE", "true"))
        .assert_ends(2, &["AccessDenied"]);
    s3.run("Select * from 's3://no-such-bucket/a.csv'").assert_ends(2, &["NoSuchBucket"]);
    let stranger = Outcome::of(hdfs.command("Select 1 tofile '@/b.csv'").env("HADOOP_USER_NAME", "stranger"));
    stranger.assert_ends(1, &["b.csv: Permission denied: user=stranger"]);
}

#[test]
#[ignore = "needs services"]
fn hadoops_configuration_names_the_cluster() {
    let (place, cluster) = (Place::hdfs().with("a.csv", "n\n1\n"), service("WEIR_TEST_HDFS"));
    let property = format!("<property><name>fs.defaultFS</name><value>{cluster}</value></property>");
    let folder = Folder::new().with("core-site.xml", format!("<configuration>{property}</configuration>"));
    let script = format!("Select * from '{}/a.csv'", place.root).replace(&cluster, "hdfs://");
    place.run(&script).assert_ends(2, &["HADOOP_CONF_DIR"]);
    assert_eq!(Outcome::of(place.command(&script).env("HADOOP_CONF_DIR", folder.path())).printed(), "n\n1\n");
}
