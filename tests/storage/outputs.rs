//! Whatever happens to a run or its store, a reader finds the older output or the newer one.

use super::{
    proxy::{DISK_FULL, Fault, SLOW_DOWN, is},
    *,
};
use crate::support::numbers;
use std::{io::Write, process::Stdio, sync::Barrier, thread, time::Duration};
use weir_storage::Staged;

const COPY_PIPE: &str = "Select * from '-' tofile '@/out.csv'";
const READ_PARTS: &str = "Process count(*) as rows, sum(n) as total from '@/parts/part-*'";

fn write_parts(rows: usize) -> String {
    format!("Set reducers = 3; Select distinct n from '@/n.csv' where n <= {rows} tofile '@/parts/'")
}

fn with_older_parts(place: Place) -> Place {
    let place = place.with("n.csv", numbers(100));
    place.run(&write_parts(10)).printed();
    place
}

/// The run cannot end, since its standard input stays open.
fn start_fed(mut command: Command, rows: usize) -> Child {
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(wide_numbers(rows).as_bytes()).unwrap();
    child
}

#[test]
fn what_a_killed_run_left_on_disk_goes_with_the_next_and_a_running_ones_stays() {
    let place = Place::disk().with(".weir-notes.tmp", "the user's own");
    let start = || {
        let (before, child) = (place.names(), start_fed(place.command(COPY_PIPE), 2000));
        while place.names().iter().all(|name| before.contains(name)) {
            thread::sleep(Duration::from_millis(5));
        }
        child
    };
    let running = start();
    kill(start());
    assert_eq!(place.names().len(), 3);
    place.run("Select 1 tofile '@/next.csv'").printed();
    assert_eq!(place.names().len(), 3);
    Outcome::from(running.wait_with_output().unwrap()).printed();
    assert_eq!(place.names(), [".weir-notes.tmp", "next.csv", "out.csv"]);
}

#[test]
#[ignore = "needs services"]
fn passing_faults_in_every_request_leave_the_output_whole() {
    let rows = wide_numbers(10_000);
    for fault in [SLOW_DOWN, Fault::Cut, Fault::LoseReply] {
        let place = with_older_parts(Place::s3()).with("in.csv", &rows);
        let proxy = Proxy::new(move |request, before| (before == 0 && !request.starts_with("GET")).then_some(fault));
        let script = format!("Select * from '@/in.csv' tofile '@/out.csv'; {}", write_parts(20));
        place.run_through(&proxy, &script).printed();
        assert!(place.read("out.csv") == rows && place.names().len() == 7, "{fault:?}");
        assert_eq!(place.run(READ_PARTS).printed(), totals(20));
    }
}

#[test]
#[ignore = "needs services"]
fn a_full_store_fails_the_run_and_its_upload_is_aborted() {
    let place = Place::s3().with("in.csv", wide_numbers(10_000)).with("out.csv", "older");
    for (method, text) in [("PUT", "partNumber=2"), ("POST", "uploadId")] {
        let proxy = Proxy::new(move |request, _| is(request, method, text).then_some(DISK_FULL));
        let outcome = place.run_through(&proxy, "Select * from '@/in.csv' tofile '@/out.csv'");
        outcome.assert_ends(1, &["out.csv", "XMinioStorageFull"]);
        assert_eq!((proxy.count("DELETE", "uploadId"), place.read("out.csv")), (1, "older".into()));
    }
}

#[test]
#[ignore = "needs services"]
fn a_full_store_at_a_folders_commit_leaves_the_older_result() {
    let place = with_older_parts(Place::s3());
    let before = place.names();
    let proxy = Proxy::new(|request, _| is(request, "PUT", "_SUCCESS").then_some(DISK_FULL));
    place.run_through(&proxy, &write_parts(20)).assert_ends(1, &["XMinioStorageFull"]);
    assert_eq!((place.run(READ_PARTS).printed(), place.names()), (&*totals(10), before));
}

#[test]
#[ignore = "needs services"]
fn ctrl_c_aborts_the_upload_even_while_the_store_is_silent() {
    for fault in [None, Some(Fault::Stall)] {
        let place = Place::s3().with("out.csv", "older");
        let proxy = Proxy::new(move |request, _| fault.filter(|_| is(request, "PUT", "partNumber")));
        let mut child = start_fed(place.command_through(&proxy, COPY_PIPE), 20_000);
        let _open = child.stdin.take();
        proxy.wait_for("PUT", "partNumber");
        signal(&child, Signal::INT);
        Outcome::from(child.wait_with_output().unwrap()).assert_ends(130, &["interrupted"]);
        assert_eq!((proxy.count("DELETE", "uploadId"), place.read("out.csv")), (1, "older".into()));
    }
}

#[test]
#[ignore = "needs services"]
fn a_kill_at_each_step_of_a_folders_commit_leaves_one_whole_result() {
    for (method, text, rows) in [("POST", "uploadId", 10), ("PUT", "_SUCCESS", 10), ("POST", "?delete", 20)] {
        let place = with_older_parts(Place::s3());
        kill(stuck_at(&place, &write_parts(20), method, text));
        assert_eq!(place.run(READ_PARTS).printed(), totals(rows), "{method} {text}");
        place.run(&write_parts(30)).printed();
        assert_eq!((place.run(READ_PARTS).printed(), place.names().len()), (&*totals(30), 5));
    }
}

#[test]
#[ignore = "needs services"]
fn a_result_that_was_never_finished_or_has_lost_a_part_is_an_error() {
    let place = Place::s3().with("n.csv", numbers(100));
    kill(stuck_at(&place, &write_parts(20), "PUT", "_SUCCESS"));
    place.run(READ_PARTS).assert_ends(2, &["is not whole", "no _SUCCESS"]);
    place.run(&write_parts(30)).printed();
    weir_storage::delete(&[place.root.join(&place.names()[2])]).unwrap();
    place.run(READ_PARTS).assert_ends(2, &["is not whole", "part-00000", "is missing"]);
}

#[test]
#[ignore = "needs services"]
fn a_result_from_another_tool_is_replaced_in_one_step() {
    let place = Place::s3().with("n.csv", numbers(100)).with("parts/_SUCCESS", "").with("parts/part-0.csv", numbers(5));
    for (method, text, rows) in [("PUT", "_SUCCESS", 5), ("POST", "?delete", 20)] {
        kill(stuck_at(&place, &write_parts(20), method, text));
        assert_eq!(place.run(READ_PARTS).printed(), totals(rows));
    }
}

#[test]
#[ignore = "needs services"]
fn of_two_attempts_at_one_result_the_slower_cannot_damage_the_other() {
    let place = with_older_parts(Place::s3());
    let slower = stuck_at(&place, &write_parts(20), "PUT", "_SUCCESS");
    signal(&slower, Signal::STOP);
    let faster = place.run(&write_parts(30));
    signal(&slower, Signal::CONT);
    faster.printed();
    Outcome::from(slower.wait_with_output().unwrap()).assert_ends(1, &["another run"]);
    assert_eq!((place.run(READ_PARTS).printed(), place.names().len()), (&*totals(30), 5));
}

#[test]
#[ignore = "needs services"]
fn commits_at_the_same_moment_leave_one_whole_result() {
    for place in [Place::s3(), Place::hdfs()].map(with_older_parts) {
        for _ in 0..8 {
            let (target, ready) = (place.root.join("parts"), Barrier::new(3));
            let commit = |rows: usize| {
                let mut staged = Staged::new(&target, true).unwrap();
                let mut part = staged.writer("csv", 1).unwrap();
                part.write(numbers(rows).as_bytes()).and_then(|()| part.finish()).and_then(|()| staged.seal()).unwrap();
                ready.wait();
                staged.commit().map(|()| totals(rows)).map_err(|error| error.to_string())
            };
            let outcomes: Vec<_> = thread::scope(|scope| {
                let runs = [1, 2, 3].map(|rows| scope.spawn(move || commit(rows)));
                runs.into_iter().map(|run| run.join().unwrap()).collect()
            });
            let read = place.run(READ_PARTS).printed().to_owned();
            assert!(outcomes.contains(&Ok(read.clone())), "{read} is in {target} after {outcomes:?}");
        }
    }
}
