//! Reading from a store that fails, or whose files change.

use super::{
    proxy::{Fault, SLOW_DOWN, is},
    *,
};
use std::io::Read;
use weir_storage::{InputFile, Reading};

const TOTALS: &str = "Set split_size = 1MiB; Process count(*) as rows, sum(n) as total from '@/*.csv'";

#[test]
#[ignore = "needs services"]
fn passing_faults_lose_and_double_nothing() {
    let place = Place::s3().with("a.csv", wide_numbers(3000));
    for fault in [SLOW_DOWN, Fault::Cut, Fault::Stall, Fault::StallInReply] {
        // The first listing, the file's head, and some of its ranges.
        let proxy = Proxy::new(move |_, before| [0, 3, 6].contains(&before).then_some(fault));
        assert_eq!(place.run_through(&proxy, TOTALS).printed(), totals(3000), "{fault:?}");
        assert!(proxy.count("GET", "list-type") == 2 && proxy.count("GET", "a.csv") > 6, "{fault:?}");
    }
}

#[test]
#[ignore = "needs services"]
fn lasting_faults_are_errors_after_a_bounded_number_of_tries() {
    let place = Place::s3().with("a.csv", wide_numbers(3000));
    for (fault, target) in
        [(SLOW_DOWN, "list-type"), (Fault::Stall, "list-type"), (SLOW_DOWN, "a.csv"), (Fault::Cut, "a.csv")]
    {
        let proxy = Proxy::new(move |request, _| is(request, "GET", target).then_some(fault));
        let outcome = Outcome::of(place.command_through(&proxy, TOTALS).env("WEIR_STORAGE_TIMEOUT", "500ms"));
        outcome.assert_ends(1, &["cannot read s3://", "the store"]);
        assert!(outcome.stdout.is_empty() && proxy.count("GET", target) < 100, "{fault:?}");
    }
}

#[test]
#[ignore = "needs services"]
fn a_file_that_is_replaced_in_the_middle_of_a_job_fails_it() {
    let place = Place::s3().with("a.csv", wide_numbers(3000));
    let file = place.root.join("a.csv");
    let proxy = Proxy::new(move |request, before| {
        if is(request, "GET", "a.csv") && before == 2 {
            file.replace(wide_numbers(3000).replace('1', "2").as_bytes()).unwrap();
        }
        None
    });
    let outcome = place.run_through(&proxy, &format!("Set threads = 1; {TOTALS} tofile '@/out/totals.csv'"));
    outcome.assert_ends(1, &["a.csv: it was replaced"]);
    assert_eq!(place.names(), ["a.csv"]);
}

#[test]
#[ignore = "needs services"]
fn every_store_notices_a_file_that_changed_after_it_was_listed() {
    for place in Place::all().map(|place| place.with("replaced", "n\n1\n").with("deleted", "n\n1\n")) {
        let listed = place.root.list(&|_| true).unwrap();
        weir_storage::delete(&[place.root.join("deleted")]).unwrap();
        let _place = place.with("replaced", "n\n2\n");
        for found in listed {
            let error = InputFile::new("a".into(), found, Reading::Binary).head(10).unwrap_err();
            assert!(error.to_string().contains("while it was being read"), "{error}");
        }
    }
}

#[test]
#[ignore = "needs services"]
fn a_range_is_read_exactly_and_can_be_read_past() {
    let bytes: Vec<u8> = (0..5_000_000u32).flat_map(u32::to_be_bytes).collect();
    for place in Place::all().map(|place| place.with("a", &bytes)) {
        let mut file = InputFile::new("a".into(), place.root.list(&|_| true).unwrap().remove(0), Reading::Binary);
        assert_eq!(file.head(8).unwrap(), bytes[..8]);
        for range in [0..0, 1..100_000, 7..u64::MAX, 19_999_999..20_000_000, 20_000_000..30_000_000] {
            let mut rest = Vec::new();
            file.read_range(range.clone(), Default::default()).unwrap().read_to_end(&mut rest).unwrap();
            assert!(rest == bytes[range.start as usize..], "{range:?} of {}", place.root);
        }
    }
}

#[test]
#[ignore = "needs services"]
fn a_listing_costs_no_request_a_file_and_enters_only_the_folders_that_match() {
    let names = (0..20).map(|n| format!("2027-{:02}/{n}.csv", n % 2 + 1));
    let place = names.fold(Place::s3(), |place, name| place.with(&name, "n\n1\n"));
    let proxy = Proxy::new(|_, _| None);
    assert_eq!(place.run_through(&proxy, "Process sum(n) as n from '@/*-01'").printed(), "n\n10\n");
    assert_eq!([proxy.count("HEAD", ""), proxy.count("GET", "list-type"), proxy.count("", "2027-02")], [0, 2, 0]);
}
