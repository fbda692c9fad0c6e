use super::*;
use std::thread;

#[test]
fn racing_appends_all_arrive_and_a_reader_sees_each_whole() {
    let warehouse = Warehouse::new();
    let table = &warehouse.create(by_hour());
    let names = |writer| (0..10).map(move |round| format!("{writer}-{round}"));
    thread::scope(|scope| {
        let write = |writer| names(writer).for_each(|name| append(table, &[("hour=1", &name), ("hour=2", &name)]));
        let writers: Vec<_> = (0..4).map(|writer| scope.spawn(move || write(writer))).collect();
        while !writers.iter().all(|writer| writer.is_finished()) {
            let rows = rows(table);
            let rows: Vec<_> = rows.split_whitespace().collect();
            assert_eq!(rows[..rows.len() / 2], rows[rows.len() / 2..]);
        }
    });
    let mut all: Vec<_> = rows(table).split(' ').take(40).map(String::from).collect();
    all.sort();
    assert_eq!(all, (0..4).flat_map(names).collect::<Vec<_>>());
}

#[test]
fn a_reader_sees_exactly_one_of_the_racing_overwrites() {
    let warehouse = Warehouse::new();
    ["t/hour=1/a", "t/hour=2/a"].iter().for_each(|name| warehouse.copy_in(name, "first"));
    let table = &warehouse.create(by_hour());
    thread::scope(|scope| {
        let write = |name: String| begin(table, Mode::Overwrite, &[("hour=1", &name), ("hour=2", &name)]).commit();
        let writer = |id| scope.spawn(move || (0..10).for_each(|round| write(format!("{id}-{round}")).unwrap()));
        let writers: Vec<_> = (0..3).map(writer).collect();
        while !writers.iter().all(|writer| writer.is_finished()) {
            let Some(rows) = try_rows(table) else { continue };
            assert!(rows.split_once(' ').is_some_and(|(a, b)| a == b), "{rows}");
        }
    });
    assert_eq!(warehouse.stored().len(), 2);
}

#[test]
fn one_of_the_racing_creations_wins() {
    let warehouse = Warehouse::new();
    let create = || warehouse.catalog.create(definition("t", Partitioning::None));
    let outcomes = thread::scope(|scope| [(); 8].map(|()| scope.spawn(create)).map(|thread| thread.join().unwrap()));
    assert_eq!(outcomes.iter().filter(|outcome| matches!(outcome, Err(weir_catalog::Error::Exists(_)))).count(), 7);
}

#[test]
fn an_overwrite_of_what_it_read_does_not_lose_rows_that_arrived_since() {
    let warehouse = Warehouse::new();
    let table = warehouse.create(by_hour());
    append(&table, &[("hour=1", "old")]);
    let compact = |arrives: &str| {
        let mut insert = begin(&table, Mode::OverwritePartition("hour=1".into()), &[("hour=1", "compact")]);
        insert.has_read(table.files().unwrap());
        append(&table, &[(arrives, "late")]);
        insert.commit()
    };
    compact("hour=2").unwrap();
    assert_fails(compact("hour=1"), false, "changed after this statement read them");
    assert_eq!((rows(&table), warehouse.stored().len()), ("compact late late".into(), 3));
}

#[test]
fn an_insert_fails_whole_if_its_partition_or_table_is_dropped() {
    let warehouse = Warehouse::new();
    let mut table = warehouse.create(list(&[("p1", "1")]));
    let mut stale = table.clone();
    let [both, rest, last] = [&[("p1", "a"), ("default", "a")][..], &[("default", "b")], &[("default", "c")]]
        .map(|parts| begin(&table, Mode::Append, parts));
    table.drop_partition("p1", true).unwrap();
    assert_fails(both.commit(), false, "`p1` was dropped");
    rest.commit().unwrap();
    assert_eq!(rows(&table), "b");
    assert_fails(stale.alter(definition("t", list(&[("p1", "1"), ("p2", "2")]))), false, "altered meanwhile");

    table.drop(true).unwrap();
    warehouse.create(Partitioning::None);
    assert_fails(last.commit(), false, "dropped meanwhile");
    assert!(warehouse.stored().is_empty());
}
