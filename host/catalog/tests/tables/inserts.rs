use super::*;
use weir_catalog::Holds;

#[test]
fn copied_files_come_in_name_order_and_then_inserts_in_the_order_of_their_commits() {
    let warehouse = Warehouse::new();
    ["t/z", "t/a", "t/.a.crc", "t/b._COPYING_", "t/_x/c"].iter().for_each(|name| warehouse.copy_in(name, &name[2..]));
    assert_eq!(rows(&warehouse.catalog.preview(definition("T", Partitioning::None)).unwrap()), "a z");
    assert!(warehouse.catalog.tables().unwrap().is_empty() && !warehouse.path("_catalog").exists());

    let table = warehouse.create(Partitioning::None);
    let slow = begin(&table, Mode::Append, &[("", "slow")]);
    append(&table, &[("", "1"), ("", "2")]);
    assert_eq!(rows(&table), "a z 1 2");
    slow.commit().unwrap();
    assert_eq!(rows(&warehouse.catalog.table("T").unwrap().unwrap()), "a z 1 2 slow");
}

#[test]
fn a_file_outside_every_partition_is_data_that_nothing_prunes() {
    let warehouse = Warehouse::new();
    ["t/p1/deep/a", "t/default/b", "t/other/c", "t/d"].iter().for_each(|name| warehouse.copy_in(name, "x"));
    let table = warehouse.create(list(&[("P1", "1")]));
    let holds: Vec<_> = table.files().unwrap().into_iter().map(|file| file.partition.map(|it| it.holds)).collect();
    assert_eq!(holds, [None, Some(Holds::Anything), None, Some(Holds::OneOf(vec![Some("1".into())]))]);
    let folder = |value: Option<&str>| table.definition().folder_for(&[value]).unwrap();
    assert_eq!([folder(Some("1")), folder(Some("2")), folder(None)], ["p1", "default", "default"]);
}

#[test]
fn any_value_stays_inside_the_table_and_comes_back() {
    let warehouse = Warehouse::new();
    let table = warehouse.create(Partitioning::ByValue { columns: vec![("_App".into(), "string".into())] });
    for value in [None, Some(""), Some("../../x"), Some("A"), Some("a"), Some("a.tmp"), Some("流量 %41")] {
        append(&table, &[(&table.definition().folder_for(&[value]).unwrap(), "x")]);
        let holds = Holds::Exactly(vec![value.map(String::from)]);
        assert!(table.partitions().unwrap().iter().any(|partition| partition.holds == holds), "{value:?}");
    }
    assert_eq!(rows(&table), "x x x x x x x");
    assert!(warehouse.stored().iter().all(|name| name.starts_with("t/%5Fapp=") && name.split('/').count() == 3));

    let mut insert = table.insert(Mode::Append).unwrap();
    assert_fails(insert.write(&format!("_app={}", "x".repeat(300)), b"x\n"), false, "too long");
    assert_fails(insert.commit(), false, "already failed");
    assert_fails(table.insert(Mode::Append).unwrap().write("..", b"x\n"), true, "no partition");
}

#[test]
fn an_overwrite_replaces_its_partition_however_that_is_spelled_and_frees_the_space() {
    let warehouse = Warehouse::new();
    warehouse.copy_in("t/HOUR=08/a", "copied");
    let table = warehouse.create(by_hour());
    append(&table, &[("hour=8", "old"), ("hour=9", "kept")]);
    let only = Mode::OverwritePartition("hour=8".into());
    assert_fails(table.insert(only.clone()).unwrap().write("hour=9", b"x\n"), false, "overwrites `hour=8`");
    begin(&table, only, &[("hour=8", "new")]).commit().unwrap();
    assert_eq!((rows(&table), warehouse.stored().len()), ("new kept".into(), 2));
}

#[test]
fn the_same_file_put_back_under_a_retired_name_is_data() {
    let warehouse = Warehouse::new();
    warehouse.copy_in("t/a", "copied");
    fs::hard_link(warehouse.path("t/a"), warehouse.path("saved")).unwrap();
    let table = warehouse.create(Partitioning::None);
    begin(&table, Mode::Overwrite, &[]).commit().unwrap();
    assert_eq!(rows(&table), "");
    fs::rename(warehouse.path("saved"), warehouse.path("t/a")).unwrap();
    append(&table, &[("", "1")]);
    assert_eq!(rows(&table), "copied 1");
}

#[test]
fn files_that_a_killed_overwrite_retired_are_not_data_and_go_with_the_next_insert() {
    let warehouse = Warehouse::new();
    for name in ["a", "b"] {
        warehouse.copy_in(&format!("t/{name}"), name);
        fs::hard_link(warehouse.path(&format!("t/{name}")), warehouse.path(name)).unwrap();
    }
    let table = warehouse.create(Partitioning::None);
    begin(&table, Mode::Overwrite, &[("", "new")]).commit().unwrap();
    // Back to the moment after the overwrite's own entry.
    fs::remove_file(warehouse.path("t/_log/0000000002.json")).unwrap();
    ["a", "b"].iter().for_each(|name| fs::rename(warehouse.path(name), warehouse.path(&format!("t/{name}"))).unwrap());
    assert_eq!(rows(&table), "new");

    warehouse.copy_in("t/b", "again");
    append(&table, &[("", "more")]);
    assert_eq!((rows(&table), warehouse.stored().len()), ("again new more".into(), 3));
}

#[test]
fn a_killed_inserts_files_go_and_a_running_ones_stay() {
    let warehouse = Warehouse::new();
    let table = warehouse.create(by_hour());
    let killed = begin(&table, Mode::Append, &[("hour=1", "killed")]);
    let left = warehouse.stored();
    drop(killed);
    assert!(warehouse.stored().is_empty() && !warehouse.path("t/hour=1").exists());

    let running = begin(&table, Mode::Append, &[("hour=2", "running")]);
    left.iter().for_each(|name| warehouse.copy_in(name, "killed"));
    assert_eq!(rows(&table), "");
    append(&table, &[("hour=3", "next")]);
    running.commit().unwrap();
    assert_eq!((rows(&table), warehouse.stored().len()), ("running next".into(), 2));
}

#[test]
fn more_partitions_than_descriptors_and_more_rows_than_the_buffers_hold() {
    let warehouse = Warehouse::new();
    let table = warehouse.create(by_hour());
    let mut insert = table.insert(Mode::Append).unwrap();
    for (round, hour) in (0..3).flat_map(|round| (0..1500).map(move |hour| (round, hour))) {
        insert.write(&format!("hour={hour}"), &[round; 10_000]).unwrap();
    }
    assert!(warehouse.stored().len() > 1500 && fs::read_dir("/dev/fd").unwrap().count() < 500);
    insert.commit().unwrap();
    let (files, expected) = (table.files().unwrap(), [[0; 10_000], [1; 10_000], [2; 10_000]].concat());
    assert_eq!(files.len(), 1500);
    assert!(files.iter().all(|file| file.found.location.read().unwrap().unwrap() == expected));
}

#[test]
fn a_lost_file_of_an_insert_is_an_error_until_it_is_overwritten() {
    let warehouse = Warehouse::new();
    let table = warehouse.create(Partitioning::None);
    append(&table, &[("", "1 2")]);
    warehouse.copy_in(&warehouse.stored()[0], "1");
    assert_fails(table.files(), false, "deleted or changed");
    begin(&table, Mode::Overwrite, &[("", "3")]).commit().unwrap();
    assert_eq!(rows(&table), "3");
}
