//! Inserts that are killed, or race each other, leave only whole inserts.

use crate::support::{Folder, Outcome, WEIR};
use std::{thread, time::Instant};

const ROWS: usize = 20_000;
const PARTS: usize = 8;

fn warehouse() -> Folder {
    let rows = (0..ROWS).fold("part,n\n".to_owned(), |text, n| text + &format!("{},{n}\n", n % PARTS));
    let folder = Folder::new()
        .with("hit.proto", "message Hit { optional int32 part = 1; optional int64 n = 2; optional int32 run = 3; }");
    let folder = folder.with("in.csv", rows);
    folder.run("create table hit partition by (part) stored as pb").printed();
    folder
}

fn insert(run: usize) -> String {
    format!("Insert into hit Select part, n, {run} as run from 'in.csv'")
}

/// Each insert's number, once it is known to be whole.
fn whole_inserts(folder: &Folder) -> Vec<usize> {
    let outcome = folder.run("Process count(*), sum(n), count(distinct part) from hit group by run order by run");
    let run = |line: &str| {
        let (run, rest) = line.split_once(',').unwrap();
        assert_eq!(rest, format!("{ROWS},{},{PARTS}", ROWS * (ROWS - 1) / 2), "insert {run} is there in part");
        run.parse().unwrap()
    };
    outcome.printed().lines().skip(1).map(run).collect()
}

#[test]
fn forty_kills_at_any_moment_leave_only_whole_inserts() {
    const KILLS: u32 = 40;
    let (folder, started) = (warehouse(), Instant::now());
    folder.run(&insert(0)).printed();
    let (usual, mut reported) = (started.elapsed(), vec![0]);
    for kill in 1..=KILLS {
        let mut child = folder.command(WEIR, &["run", "-e", &insert(kill as usize)]).spawn().unwrap();
        // From the start to a little past the end, in a scattered order.
        thread::sleep(usual * (kill * 17 % KILLS) / (KILLS * 4 / 5));
        child.kill().unwrap();
        reported.extend(child.wait().unwrap().success().then_some(kill as usize));
    }
    let whole = whole_inserts(&folder);
    assert!(reported.iter().all(|run| whole.contains(run)), "{reported:?} were reported, but {whole:?} are there");
    folder.run(&insert(99)).printed();
    assert_eq!(whole_inserts(&folder), [whole, vec![99]].concat());
}

#[test]
fn racing_inserts_all_arrive_and_a_reader_sees_none_in_part() {
    let folder = warehouse();
    let mut children: Vec<_> =
        (0..6).map(|run| folder.command(WEIR, &["run", "-e", &insert(run)]).spawn().unwrap()).collect();
    while children.iter_mut().any(|child| child.try_wait().unwrap().is_none()) {
        whole_inserts(&folder);
    }
    children.into_iter().for_each(|child| Outcome::from(child.wait_with_output().unwrap()).assert_ends(0, &[]));
    assert_eq!(whole_inserts(&folder), [0, 1, 2, 3, 4, 5]);
}

#[test]
fn a_table_keeps_its_own_schema() {
    let folder = warehouse();
    folder.run(&insert(0)).printed();
    std::fs::remove_file(folder.path().join("hit.proto")).unwrap();
    assert_eq!(whole_inserts(&folder), [0]);
}

#[test]
fn checking_a_script_makes_no_table() {
    let folder = Folder::new().with("hit.proto", "message Hit { optional int64 n = 1; }");
    folder
        .weir(&["check", "-e", "create table hit stored as pb; Insert into hit Select 1 as n; Select n from hit"])
        .printed();
    folder.run("create table hit stored as pb; Select m from hit").assert_ends(2, &["there is no column `m`"]);
    assert_eq!(folder.names(), ["hit.proto"]);
}
