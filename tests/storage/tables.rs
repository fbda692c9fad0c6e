//! A warehouse in each store, and inserts that fail, race or are killed.

use super::{
    proxy::{DISK_FULL, Fault, SLOW_DOWN, is},
    *,
};
use crate::support::numbers;
use std::{thread, time::Instant};

const WAREHOUSE: &str = "Set warehouse = '@/w'";
const INSERT: &str = "Set warehouse = '@/w'; Insert into t Select * from 'n.csv'";
const ROWS: usize = 1000;

fn with_table(place: Place) -> Place {
    let proto = "message T { optional int64 n = 1; optional string parity = 2; }";
    let place = Place { local: place.local.with("t.proto", proto).with("n.csv", numbers(ROWS)), ..place };
    place.run(&format!("{WAREHOUSE}; create table t partition by (parity) stored as pb")).printed();
    place
}

/// How many inserts the table holds, all of which must be whole.
#[track_caller]
fn inserts(place: &Place) -> usize {
    let outcome = place.run(&format!("{WAREHOUSE}; Count parity = 'odd', parity = 'even' from t"));
    let (odd, even) = outcome.printed().lines().last().unwrap().split_once(',').unwrap();
    let rows = 2 * odd.parse::<usize>().unwrap();
    assert!(odd == even && rows.is_multiple_of(ROWS), "{}", outcome.stdout);
    rows / ROWS
}

/// All but the logs' entries.
fn stored(place: &Place) -> usize {
    place.names().iter().filter(|name| !name.contains(".json")).count()
}

#[test]
#[ignore = "needs services"]
fn a_table_goes_through_its_life_alike_everywhere() {
    let script = format!(
        "{INSERT}
        Select 7 as n, 'a/b: 100%' as parity tofile '@/w/t/parity=a%2Fb%3A 100%25/copied.pb' with (proto = 't.proto')"
    );
    let changes = format!(
        "{WAREHOUSE}
        Insert overwrite t partition (parity = 'odd') Select * from t where parity = 'odd' and n < 4
        drop table t
        create table t partition by (parity) stored as pb
        Process count(*) as rows, sum(n) as total from t group by parity order by parity"
    );
    for place in Place::all().map(with_table) {
        place.run(&script).printed();
        assert_eq!(place.run(&changes).printed(), "parity,rows,total\na/b: 100%,1,7\neven,500,250500\nodd,2,4\n");
        assert_eq!(stored(&place), 3);
        place.run(&format!("{WAREHOUSE}; drop table t purge")).printed();
        assert_eq!(stored(&place), 0);
    }
}

#[test]
#[ignore = "needs services"]
fn racing_inserts_all_arrive_once() {
    for place in Place::all().map(with_table) {
        for _ in 0..3 {
            let runs = [(); 6].map(|()| place.command(INSERT).spawn().unwrap());
            runs.into_iter().for_each(|run| _ = Outcome::from(run.wait_with_output().unwrap()).printed());
        }
        assert_eq!((inserts(&place), stored(&place)), (18, 36), "{}", place.root);
    }
}

fn kill_inserts_at_every_stage(place: &Place) {
    let began = Instant::now();
    place.run(INSERT).printed();
    let (whole, mut before) = (began.elapsed(), 1);
    for moment in 10..50 {
        let run = place.command(INSERT).spawn().unwrap();
        thread::sleep(whole * moment / 45);
        kill(run);
        let now = inserts(place);
        assert!(now >= before && now <= moment as usize - 8, "{before} inserts became {now}");
        before = now;
    }
}

#[test]
fn kills_leave_only_whole_inserts_on_disk_and_the_next_insert_frees_their_space() {
    let place = with_table(Place::disk());
    kill_inserts_at_every_stage(&place);
    place.run(INSERT).printed();
    assert_eq!(stored(&place), 2 * inserts(&place));
}

#[test]
#[ignore = "needs services"]
fn kills_leave_only_whole_inserts_in_a_store() {
    [Place::s3(), Place::hdfs()].map(with_table).iter().for_each(kill_inserts_at_every_stage);
}

#[test]
fn an_insert_that_outgrows_the_disk_leaves_nothing() {
    let place = with_table(Place::disk());
    let script = INSERT.replace('@', &place.root.to_string());
    let limited = ["-c", "trap '' XFSZ; ulimit -f 4; exec \"$0\" run -e \"$1\"", WEIR, &script];
    Outcome::of(&mut place.local.command("sh", &limited)).assert_ends(1, &["cannot write", "File too large"]);
    assert_eq!((inserts(&place), stored(&place)), (0, 0));
}

#[test]
#[ignore = "needs services"]
fn an_insert_whose_reply_is_lost_is_not_doubled() {
    let place = with_table(Place::s3());
    for (fault, expected) in [(Fault::LoseReply, 1), (Fault::Cut, 2), (SLOW_DOWN, 3)] {
        let proxy = Proxy::new(move |request, before| (request.starts_with("PUT") && before == 0).then_some(fault));
        place.run_through(&proxy, INSERT).printed();
        assert_eq!((inserts(&place), stored(&place)), (expected, 2 * expected), "{fault:?}");
    }
}

#[test]
#[ignore = "needs services"]
fn a_commit_that_fails_says_whether_it_may_have_happened() {
    let place = with_table(Place::s3());
    let failing = |fault| {
        let proxy = Proxy::new(move |request, _| is(request, "PUT", "_log/000").then_some(fault));
        Outcome::of(place.command_through(&proxy, INSERT).env("WEIR_STORAGE_TIMEOUT", "500ms"))
    };
    failing(DISK_FULL).assert_ends(1, &["XMinioStorageFull"]);
    assert_eq!((inserts(&place), stored(&place)), (0, 0));
    failing(Fault::LoseReply).assert_ends(1, &["either all of this insert or none"]);
    assert_eq!(inserts(&place), 1);
}

#[test]
#[ignore = "needs services"]
fn an_insert_that_is_silent_for_an_hour_loses_its_files_and_can_no_longer_commit() {
    let place = with_table(Place::s3());
    let silent = stuck_at(&place, INSERT, "PUT", "_log/000");
    signal(&silent, Signal::STOP);
    let (next, left) = (place.run(INSERT), stored(&place));
    let an_hour_on = Proxy::new(|request, _| is(request, "GET", "running").then_some(Fault::Age));
    let later = place.run_through(&an_hour_on, INSERT);
    signal(&silent, Signal::CONT);
    assert_eq!((next.printed(), later.printed(), left), ("", "", 5));
    Outcome::from(silent.wait_with_output().unwrap()).assert_ends(1, &["took it for dead"]);
    assert_eq!((inserts(&place), stored(&place)), (2, 4));
}

#[test]
#[ignore = "needs services"]
fn a_result_in_a_tables_folder_counts_once_even_if_its_run_is_killed() {
    let place = with_table(Place::s3());
    let write = "Select * from 'n.csv' tofile '@/w/t/batch/' with (format = 'pb', proto = 't.proto')";
    place.run(write).printed();
    kill(stuck_at(&place, write, "PUT", "_SUCCESS"));
    assert_eq!(inserts(&place), 1);
}
