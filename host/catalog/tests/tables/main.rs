//! Tables on local disk. Each line of a file stands for a record.

mod dropping;
mod format;
mod inserts;
mod races;

use std::{fs, path::PathBuf};
use tempfile::TempDir;
use weir_catalog::{Catalog, Definition, Insert, ListPartition, Mode, Partitioning, Table};
use weir_storage::Location;

struct Warehouse {
    folder: TempDir,
    catalog: Catalog,
}

impl Warehouse {
    fn new() -> Warehouse {
        let folder = TempDir::new().unwrap();
        Warehouse { catalog: Catalog::new(Location::Local(folder.path().into())), folder }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn copy_in(&self, name: &str, rows: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), lines(rows)).unwrap();
    }

    fn create(&self, partitioning: Partitioning) -> Table {
        self.catalog.create(definition("t", partitioning)).unwrap()
    }

    /// All files but the logs' entries, hidden ones too.
    fn stored(&self) -> Vec<String> {
        let root = Location::Local(self.folder.path().into());
        let files = root.list(&|name| !name.ends_with(".json")).unwrap();
        files.iter().map(|file| file.location.strip_prefix(&root).unwrap().display().to_string()).collect()
    }
}

fn definition(name: &str, partitioning: Partitioning) -> Definition {
    let (message, framing) = ("shop.Sale".into(), "le32".into());
    Definition { name: name.into(), location: None, message, schema: vec![0, 1, 255], framing, partitioning }
}

/// Each partition has one value.
fn list(partitions: &[(&str, &str)]) -> Partitioning {
    let partition =
        |&(name, value): &(&str, &str)| ListPartition { name: name.into(), values: vec![Some(value.into())] };
    Partitioning::List {
        column: "day".into(),
        partitions: partitions.iter().map(partition).collect(),
        has_default: true,
    }
}

fn by_hour() -> Partitioning {
    Partitioning::ByValue { columns: vec![("Hour".into(), "int".into())] }
}

fn lines(rows: &str) -> String {
    rows.split_whitespace().map(|row| format!("{row}\n")).collect()
}

fn begin(table: &Table, mode: Mode, parts: &[(&str, &str)]) -> Insert {
    let mut insert = table.insert(mode).unwrap();
    parts.iter().for_each(|(partition, rows)| insert.write(partition, lines(rows).as_bytes()).unwrap());
    insert.seal().unwrap();
    insert
}

fn append(table: &Table, parts: &[(&str, &str)]) {
    begin(table, Mode::Append, parts).commit().unwrap();
}

/// `None` if a file was deleted between the listing and the reading.
fn try_rows(table: &Table) -> Option<String> {
    let texts = table.files().unwrap().into_iter().map(|file| file.found.location.read().unwrap());
    let text = String::from_utf8(texts.collect::<Option<Vec<_>>>()?.concat()).unwrap();
    Some(text.lines().collect::<Vec<_>>().join(" "))
}

fn rows(table: &Table) -> String {
    try_rows(table).unwrap()
}

fn partitions(table: &Table) -> Vec<String> {
    table.partitions().unwrap().into_iter().map(|partition| partition.folder).collect()
}

#[track_caller]
fn assert_fails<T>(result: weir_catalog::Result<T>, is_scripts_fault: bool, phrase: &str) {
    let error = result.err().expect("it should fail");
    assert!(error.to_string().contains(phrase) && error.is_scripts_fault() == is_scripts_fault, "{error:?}");
}
