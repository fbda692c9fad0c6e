//! The logs as they are stored.

use super::*;
use std::path::Path;

#[test]
fn a_warehouse_of_version_1_is_read() {
    let catalog = Catalog::new(Location::Local(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/version-1")));
    assert_eq!(catalog.tables().unwrap(), ["days", "hours"]);
    let [days, hours] = ["days", "hours"].map(|name| catalog.table(name).unwrap().unwrap());
    assert_eq!(*days.definition(), definition("days", list(&[("p1", "1")])));
    assert_eq!(rows(&days), "copied new");
    assert_eq!((rows(&hours), partitions(&hours)), ("one".into(), vec!["hour=1".into()]));
}

#[test]
fn a_newer_a_damaged_and_a_missing_entry_are_named() {
    let warehouse = Warehouse::new();
    let table = warehouse.create(Partitioning::None);
    (0..2).for_each(|_| append(&table, &[("", "x")]));
    let entry = warehouse.path("t/_log/0000000001.json");
    fs::write(&entry, r#"{"version":2,"anything":[]}"#).unwrap();
    assert_fails(table.files(), false, "0000000001.json has format version 2");
    fs::write(&entry, r#"{"version":1,"#).unwrap();
    assert_fails(begin(&table, Mode::Append, &[("", "y")]).commit(), false, "0000000001.json is damaged");
    fs::remove_file(&entry).unwrap();
    assert_fails(table.files(), false, "0000000001.json is missing");
}

#[test]
fn only_the_end_of_a_long_log_is_read() {
    let warehouse = Warehouse::new();
    let table = warehouse.create(Partitioning::None);
    let numbers: Vec<_> = (1..=40).map(|n| n.to_string()).collect();
    numbers.iter().for_each(|n| append(&table, &[("", n)]));
    (1..=32).for_each(|n| fs::write(warehouse.path(&format!("t/_log/{n:010}.json")), "").unwrap());
    assert_eq!(rows(&table), numbers.join(" "));
}
