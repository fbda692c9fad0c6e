//! Creating, altering and dropping.

use super::*;

#[test]
fn names_must_make_plain_folders() {
    let warehouse = Warehouse::new();
    for name in ["", "..", "a/b", "_catalog", "x.TMP", "a\nb", &"x".repeat(256)] {
        assert_fails(warehouse.catalog.create(definition(name, Partitioning::None)), true, "cannot be called");
        assert_fails(warehouse.catalog.create(definition("t", list(&[(name, "1")]))), true, "cannot be called");
    }
    assert_fails(warehouse.catalog.create(definition("t", list(&[("p", "1"), ("P", "2")]))), true, "twice");
    assert_fails(warehouse.catalog.create(definition("t", list(&[("p", "1"), ("q", "1")]))), true, "twice");
    assert_eq!(fs::read_dir(warehouse.path("")).unwrap().count(), 0);
}

#[test]
fn tables_cannot_share_or_nest_their_folders() {
    let warehouse = Warehouse::new();
    warehouse.create(Partitioning::None);
    let at = |folder: &str| {
        let location = Some(warehouse.path(folder).display().to_string());
        warehouse.catalog.create(Definition { location, ..definition("u", Partitioning::None) })
    };
    assert_fails(at("x/../t"), true, "the table `t`");
    assert_fails(at("t/inner"), true, "the table `t`");
    assert_fails(at(""), true, "catalog");
    at("v").unwrap();
    assert_fails(warehouse.catalog.create(definition("v", Partitioning::None)), true, "the table `u`");
    assert_fails(warehouse.catalog.create(definition("T", Partitioning::None)), true, "already a table");
}

#[test]
fn a_table_that_is_created_again_has_its_rows_even_in_another_warehouse() {
    let warehouse = Warehouse::new();
    warehouse.copy_in("t/a", "retired");
    let table = warehouse.create(Partitioning::None);
    begin(&table, Mode::Overwrite, &[("", "inserted")]).commit().unwrap();
    warehouse.copy_in("t/b", "copied");
    table.clone().drop(false).unwrap();
    assert!(warehouse.catalog.table("t").unwrap().is_none());
    assert_eq!(rows(&warehouse.create(Partitioning::None)), "copied inserted");
    assert_fails(table.drop(true), false, "dropped meanwhile");

    let (other, location) = (Warehouse::new(), Some(warehouse.path("t").display().to_string()));
    let table = other.catalog.create(Definition { location, ..definition("u", Partitioning::None) }).unwrap();
    assert_eq!(rows(&table), "copied inserted");
}

#[test]
fn purging_deletes_the_data_and_nothing_else() {
    let warehouse = Warehouse::new();
    ["t/p1/a", "t/b", "t/.notes", "t/c._COPYING_", "t2/d"].iter().for_each(|name| warehouse.copy_in(name, "x"));
    let mut table = warehouse.create(list(&[("p1", "1")]));
    append(&table, &[("p1", "x"), ("default", "x")]);
    table.drop_partition("p1", false).unwrap();
    table.drop(true).unwrap();
    assert_eq!(warehouse.stored(), ["t/.notes", "t/c._COPYING_", "t2/d"]);
    assert_eq!(rows(&warehouse.create(Partitioning::None)), "");
}

#[test]
fn a_dropped_list_partition_is_hidden_until_it_is_added_again() {
    let warehouse = Warehouse::new();
    let mut table = warehouse.create(list(&[("p1", "1")]));
    append(&table, &[("p1", "inserted"), ("default", "rest")]);
    table.drop_partition("P1", false).unwrap();
    warehouse.copy_in("t/p1/a", "copied");
    assert_eq!((rows(&table), partitions(&table)), ("rest".into(), vec!["default".into()]));
    assert_fails(table.drop_partition("p1", false), true, "no partition");
    assert_fails(table.alter(definition("t", list(&[("p1", "2")]))), true, "other values");
    table.alter(definition("t", list(&[("p1", "1")]))).unwrap();
    assert_eq!(rows(&table), "rest copied inserted");

    table.drop_partition("p1", false).unwrap();
    table.drop_partition("p1", true).unwrap();
    table.alter(definition("t", list(&[("p1", "2")]))).unwrap();
    assert_eq!((rows(&table), warehouse.stored().len()), ("rest".into(), 1));
    assert_fails(table.alter(definition("t", by_hour())), true, "cannot change");
}

#[test]
fn a_value_that_arrives_again_begins_its_dropped_partition_afresh() {
    let warehouse = Warehouse::new();
    warehouse.copy_in("t/hour=1/a", "copied");
    let mut table = warehouse.create(by_hour());
    append(&table, &[("hour=1", "old"), ("hour=2", "other")]);
    table.drop_partition("hour=1", false).unwrap();
    assert_eq!(partitions(&table), ["hour=2"]);
    assert_fails(table.drop_partition("hour=1", false), true, "no partition");
    append(&table, &[("hour=1", "new")]);
    assert_eq!(rows(&table), "new other");
    table.add_partition("hour=1").unwrap();
    assert_eq!(rows(&table), "copied old new other");
    table.drop_partition("hour=1", true).unwrap();
    assert!(rows(&table) == "other" && !warehouse.path("t/hour=1").exists());
}
