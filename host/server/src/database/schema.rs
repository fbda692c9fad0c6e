//! The database's tables, and how an older database gets them.

use anyhow::{Result, ensure};
use rusqlite::{Connection, TransactionBehavior};

/// A database's version is how many of these it has had. Add to the list, and never change an entry.
pub const MIGRATIONS: &[&str] = &["
    CREATE TABLE tenants (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        quotas TEXT NOT NULL,
        mounts TEXT NOT NULL,
        last_token INTEGER NOT NULL DEFAULT 0,
        jobs INTEGER NOT NULL DEFAULT 0,
        cpu_seconds REAL NOT NULL DEFAULT 0,
        bytes_read INTEGER NOT NULL DEFAULT 0
    ) STRICT;
    CREATE TABLE tokens (
        hash TEXT PRIMARY KEY,
        tenant INTEGER NOT NULL REFERENCES tenants ON DELETE CASCADE,
        name TEXT NOT NULL,
        created INTEGER NOT NULL,
        UNIQUE (tenant, name)
    ) STRICT;
    CREATE TABLE private_paths (what TEXT NOT NULL, path TEXT NOT NULL) STRICT;
    -- Times are milliseconds since 1970. The long columns come last, so that a listing need not read them.
    CREATE TABLE jobs (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        tenant INTEGER NOT NULL REFERENCES tenants ON DELETE CASCADE,
        idempotency_key TEXT,
        state TEXT NOT NULL,
        submitted INTEGER NOT NULL,
        started INTEGER,
        ended INTEGER,
        summary TEXT NOT NULL,
        script_start TEXT NOT NULL,
        arguments TEXT NOT NULL,
        script TEXT NOT NULL,
        output TEXT NOT NULL,
        UNIQUE (tenant, idempotency_key)
    ) STRICT;
    CREATE INDEX jobs_in_order ON jobs (tenant, number);
    CREATE INDEX jobs_by_end ON jobs (tenant, ended);
"];

/// Applies all that it lacks, or none.
pub fn migrate(connection: &mut Connection, migrations: &[&str]) -> Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let (version, known) = (version(&transaction)?, migrations.len());
    ensure!(version <= known, "a later weir wrote it: it has version {version}, and this weir knows {known}");
    for (migration, version) in migrations.iter().zip(1..).skip(version) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", version)?;
    }
    Ok(transaction.commit()?)
}

fn version(connection: &Connection) -> rusqlite::Result<usize> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0)).map(|version: u32| version as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEXT: &str = "ALTER TABLE tenants ADD COLUMN motto TEXT DEFAULT 'none'";

    fn with_a_tenant() -> Connection {
        let mut connection = Connection::open_in_memory().unwrap();
        migrate(&mut connection, MIGRATIONS).unwrap();
        connection.execute("INSERT INTO tenants (name, quotas, mounts) VALUES ('acme', '{}', '[]')", []).unwrap();
        connection
    }

    fn motto(connection: &Connection) -> rusqlite::Result<String> {
        connection.query_row("SELECT name || ': ' || motto FROM tenants", [], |row| row.get(0))
    }

    #[test]
    fn an_older_database_is_migrated_once_and_keeps_its_rows() {
        let mut connection = with_a_tenant();
        for _ in 0..2 {
            migrate(&mut connection, &[MIGRATIONS, &[NEXT]].concat()).unwrap();
        }
        assert_eq!(motto(&connection).unwrap(), "acme: none");
        assert!(migrate(&mut connection, MIGRATIONS).unwrap_err().to_string().contains("a later weir wrote it"));
    }

    #[test]
    fn a_migration_that_fails_changes_nothing() {
        let mut connection = with_a_tenant();
        migrate(&mut connection, &[MIGRATIONS, &[NEXT, "not SQL"]].concat()).unwrap_err();
        assert_eq!(version(&connection).unwrap(), MIGRATIONS.len());
        motto(&connection).unwrap_err();
    }
}
