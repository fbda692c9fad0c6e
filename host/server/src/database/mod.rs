//! Tenants, tokens and jobs, in SQLite. The server and `weir tenant` may have it open at once.

mod jobs;
mod private;
mod schema;
mod tenants;

pub use jobs::Added;

use crate::private_folder;
use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;
use rusqlite::{
    Connection, Params, Row,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef},
};
use serde::{Serialize, de::DeserializeOwned};
use std::{
    fs::File,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

const DATABASE: &str = "state.sqlite";

pub struct Database {
    data: PathBuf,
    /// Each of its commits waits for the disk.
    writer: Arc<Mutex<Connection>>,
    /// Never waits for a commit. It is opened by the first read.
    reader: Mutex<Option<Connection>>,
}

impl Database {
    /// Makes the data folder if there is none.
    pub fn open(data: &Path) -> Result<Database> {
        let open = || {
            private_folder(data)?;
            let data = data.canonicalize()?;
            // The folder may be older, and open to others. SQLite gives its other files the mode of this one.
            let _ = File::options().write(true).create_new(true).mode(0o600).open(data.join(DATABASE));
            let mut writer = Connection::open(data.join(DATABASE))?;
            writer.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON")?;
            schema::migrate(&mut writer, schema::MIGRATIONS)?;
            anyhow::Ok(Database { writer: Mutex::new(writer).into(), reader: Mutex::default(), data })
        };
        open().with_context(|| format!("cannot use the data folder {}", data.display()))
    }

    /// For a command that would have nothing to do in a new folder, whose name is then a slip.
    pub fn open_existing(data: &Path) -> Result<Database> {
        ensure!(data.join(DATABASE).exists(), "{} is not a server's data folder", data.display());
        Database::open(data)
    }

    /// Its reads neither wait for this one's, nor hold them up.
    pub(crate) fn with_own_reader(&self) -> Database {
        Database { data: self.data.clone(), writer: self.writer.clone(), reader: Mutex::default() }
    }

    pub(crate) fn data(&self) -> &Path {
        &self.data
    }

    fn connect(&self) -> rusqlite::Result<Connection> {
        Connection::open(self.data.join(DATABASE))
    }

    fn rows<T>(&self, sql: &str, params: impl Params, read: impl Fn(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        let mut reader = self.reader.lock();
        let connection = reader.take().map_or_else(|| self.connect(), Ok)?;
        Ok(reader.insert(connection).prepare(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }

    fn row<T>(&self, sql: &str, params: impl Params, read: impl Fn(&Row) -> rusqlite::Result<T>) -> Result<Option<T>> {
        Ok(self.rows(sql, params, read)?.pop())
    }
}

/// A column that holds JSON.
struct Json<T>(T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.to_sql(to)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef) -> FromSqlResult<Json<T>> {
        serde_json::from_str(value.as_str()?).map(Json).map_err(FromSqlError::other)
    }
}

fn json<T: DeserializeOwned>(row: &Row, column: &str) -> rusqlite::Result<T> {
    row.get(column).map(|Json(value)| value)
}

fn count(row: &Row, column: &str) -> rusqlite::Result<u64> {
    row.get(column).map(i64::unsigned_abs)
}

fn now() -> i64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64
}

fn shown(time: i64) -> String {
    humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(time.unsigned_abs())).to_string()
}

#[test]
fn one_readers_work_holds_up_no_other() {
    let data = tempfile::tempdir().unwrap();
    let shared = Database::open(data.path()).unwrap();
    let own = shared.with_own_reader();
    own.add_tenant("acme", &Default::default(), &[]).unwrap();
    let meanwhile = own.row("SELECT name FROM tenants", [], |_| Ok(shared.tenants().unwrap().len()));
    assert_eq!(meanwhile.unwrap(), Some(1));
}
