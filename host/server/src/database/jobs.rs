//! Jobs. One is here before its client hears of it, and is marked as running before it can change anything.

use super::{Database, Json, count, json, now, shown};
use crate::{
    Job, Request, State, Tenant,
    job::{Output, Summary},
    random_hex,
};
use anyhow::Result;
use rusqlite::{
    OptionalExtension, Row, TransactionBehavior, params,
    types::{FromSql, FromSqlError, FromSqlResult, ValueRef},
};

pub enum Added {
    New(String),
    /// The id of the job that has this key.
    Before(String),
    QueueFull,
}

impl FromSql for State {
    fn column_result(value: ValueRef) -> FromSqlResult<State> {
        let name = value.as_str()?;
        State::ALL.into_iter().find(|state| state.name() == name).ok_or(FromSqlError::InvalidType)
    }
}

const LISTED_CHARACTERS: usize = 1000;
const BY_KEY: &str = "SELECT id FROM jobs WHERE tenant = ? AND idempotency_key = ?";

impl Database {
    pub(crate) fn add_job(&self, tenant: &Tenant, key: Option<&str>, request: &Request) -> Result<Added> {
        let mut writer = self.writer.lock();
        let transaction = writer.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if let Some(id) = transaction.query_row(BY_KEY, params![tenant.id, key], |row| row.get(0)).optional()? {
            return Ok(Added::Before(id));
        }
        let sql = "SELECT count(*) AS jobs FROM jobs WHERE tenant = ? AND ended IS NULL";
        if transaction.query_row(sql, [tenant.id], |row| count(row, "jobs"))? >= tenant.quotas.jobs as u64 {
            return Ok(Added::QueueFull);
        }
        let (id, arguments) = (random_hex::<16>(), Json(Request { script: String::new(), ..request.clone() }));
        let (summary, output) = (Json(Summary::default()), Json(Output::default()));
        let script_start: String = request.script.chars().take(LISTED_CHARACTERS).collect();
        transaction.execute(
            "INSERT INTO jobs (id, tenant, idempotency_key, state, submitted, summary, script_start, arguments, script,
                               output)
             VALUES (?, ?, ?, 'queued', ?, ?, ?, ?, ?, ?)",
            params![id, tenant.id, key, now(), summary, script_start, arguments, request.script, output],
        )?;
        transaction.commit()?;
        Ok(Added::New(id))
    }

    pub(crate) fn start_job(&self, id: &str) -> Result<()> {
        let sql = "UPDATE jobs SET state = 'running', started = ? WHERE id = ?";
        self.writer.lock().execute(sql, params![now(), id])?;
        Ok(())
    }

    /// Also adds it to its tenant's usage.
    pub(crate) fn end_job(&self, tenant: &Tenant, id: &str, summary: &Summary, output: &Output) -> Result<()> {
        let mut writer = self.writer.lock();
        let transaction = writer.transaction_with_behavior(TransactionBehavior::Immediate)?;
        transaction.execute(
            "UPDATE jobs SET state = ?, ended = ?, summary = ?, output = ? WHERE id = ?",
            params![summary.state().name(), now(), Json(summary), Json(output), id],
        )?;
        transaction.execute(
            "UPDATE tenants SET jobs = jobs + 1, cpu_seconds = cpu_seconds + ?, bytes_read = bytes_read + ? WHERE id = ?",
            params![summary.cpu_seconds, summary.bytes_read as i64, tenant.id],
        )?;
        Ok(transaction.commit()?)
    }

    pub(crate) fn delete_jobs(&self, ids: &[String]) -> Result<()> {
        self.writer.lock().execute("DELETE FROM jobs WHERE id IN (SELECT value FROM json_each(?))", [Json(ids)])?;
        Ok(())
    }

    pub(crate) fn job(&self, tenant: &Tenant, id: &str) -> Result<Option<Job>> {
        let read = |row: &Row| Ok(Job { output: json(row, "output")?, ..read_job(row, tenant)? });
        self.row("SELECT * FROM jobs WHERE tenant = ? AND id = ?", params![tenant.id, id], read)
    }

    /// The newest first, with their scripts cut short and without their output. `None` if there is no job `before`.
    pub(crate) fn jobs(&self, tenant: &Tenant, before: Option<&str>, limit: u32) -> Result<Option<Vec<Job>>> {
        let sql = "SELECT number FROM jobs WHERE tenant = ? AND id = ?";
        let number_of = |id| self.row(sql, params![tenant.id, id], |row| row.get(0));
        let Some(before) = before.map_or(Ok(Some(i64::MAX)), number_of)? else { return Ok(None) };
        let sql = "SELECT id, state, submitted, started, ended, summary, arguments, script_start AS script
                   FROM jobs WHERE tenant = ? AND number < ? ORDER BY number DESC LIMIT ?";
        self.rows(sql, params![tenant.id, before, limit], |row| read_job(row, tenant)).map(Some)
    }

    pub(crate) fn request(&self, id: &str) -> Result<Option<Request>> {
        let read = |row: &Row| Ok(Request { script: row.get("script")?, ..json(row, "arguments")? });
        self.row("SELECT script, arguments FROM jobs WHERE id = ?", [id], read)
    }

    pub(crate) fn job_with_key(&self, tenant: &Tenant, key: Option<&str>) -> Result<Option<String>> {
        self.row(BY_KEY, params![tenant.id, key], |row| row.get(0))
    }

    /// The oldest first.
    pub(crate) fn unended_jobs(&self, tenant: &Tenant) -> Result<Vec<(String, State)>> {
        let sql = "SELECT id, state FROM jobs WHERE tenant = ? AND ended IS NULL ORDER BY number";
        self.rows(sql, [tenant.id], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub(crate) fn expired_jobs(&self, tenant: &Tenant) -> Result<Vec<String>> {
        let sql = "SELECT id FROM jobs WHERE tenant = ? AND ended < ? LIMIT 1000";
        self.rows(sql, [tenant.id, now() - tenant.quotas.keep().as_millis() as i64], |row| row.get(0))
    }

    /// About what its jobs take in the database.
    pub(crate) fn bytes_of_jobs(&self, tenant: &Tenant) -> Result<u64> {
        let sql = "SELECT coalesce(sum(octet_length(summary) + octet_length(arguments) + octet_length(script)
                                       + octet_length(output) + 200), 0) AS bytes
                   FROM jobs WHERE tenant = ?";
        // A tenant may have many, and its reader must stay free for its next request.
        Ok(self.connect()?.query_row(sql, [tenant.id], |row| count(row, "bytes"))?)
    }
}

fn read_job(row: &Row, tenant: &Tenant) -> rusqlite::Result<Job> {
    let ended: Option<i64> = row.get("ended")?;
    Ok(Job {
        id: row.get("id")?,
        state: row.get("state")?,
        script: row.get("script")?,
        params: json::<Request>(row, "arguments")?.params,
        submitted: shown(row.get("submitted")?),
        started: row.get::<_, Option<i64>>("started")?.map(shown),
        ended: ended.map(shown),
        expires: ended.map(|ended| shown(ended + tenant.quotas.keep().as_millis() as i64)),
        summary: json(row, "summary")?,
        output: Output::default(),
    })
}
