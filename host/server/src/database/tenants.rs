//! Tenants and their tokens.

use super::{Database, Json, count, json, now};
use crate::{Quotas, Tenant, Used, random_hex};
use anyhow::{Context, Result, ensure};
use rusqlite::{Row, params};
use weir_storage::Mount;

impl Database {
    pub fn add_tenant(&self, name: &str, quotas: &Quotas, mounts: &[Mount]) -> Result<Tenant> {
        check_name(name)?;
        self.check_mounts(mounts)?;
        let mut writer = self.writer.lock();
        let transaction = writer.transaction()?;
        // `OR IGNORE` would use up an id.
        let sql = "INSERT INTO tenants (name, quotas, mounts) SELECT ?1, ?2, ?3
                   WHERE NOT EXISTS (SELECT 1 FROM tenants WHERE name = ?1)";
        let added = transaction.execute(sql, params![name, Json(quotas), Json(mounts)])?;
        ensure!(added == 1, "there is a tenant `{name}` already");
        let tenant = transaction.query_row("SELECT * FROM tenants WHERE name = ?", [name], |row| self.read(row))?;
        tenant.make_folders()?;
        transaction.commit()?;
        Ok(tenant)
    }

    pub fn change_tenant(&self, tenant: &Tenant) -> Result<()> {
        self.check_mounts(&tenant.mounts)?;
        let sql = "UPDATE tenants SET quotas = ?, mounts = ? WHERE id = ?";
        self.writer.lock().execute(sql, params![Json(&tenant.quotas), Json(&tenant.mounts), tenant.id])?;
        Ok(())
    }

    /// Its tokens and jobs go with it. Its folder stays.
    pub fn remove_tenant(&self, tenant: &Tenant) -> Result<()> {
        self.writer.lock().execute("DELETE FROM tenants WHERE id = ?", [tenant.id])?;
        Ok(())
    }

    pub fn tenants(&self) -> Result<Vec<Tenant>> {
        self.rows("SELECT * FROM tenants ORDER BY name", [], |row| self.read(row))
    }

    pub fn tenant(&self, name: &str) -> Result<Tenant> {
        let tenant = self.row("SELECT * FROM tenants WHERE name = ?", [name], |row| self.read(row))?;
        tenant.with_context(|| format!("there is no tenant `{name}`"))
    }

    pub fn used_by(&self, tenant: &Tenant) -> Result<Used> {
        let read = |row: &Row| {
            let (jobs, bytes_read) = (count(row, "jobs")?, count(row, "bytes_read")?);
            Ok(Used { jobs, cpu_seconds: row.get("cpu_seconds")?, bytes_read })
        };
        Ok(self.row("SELECT * FROM tenants WHERE id = ?", [tenant.id], read)?.unwrap_or_default())
    }

    /// A revoked token's number is not given again, so that the audit log tells the two apart.
    pub fn next_token_name(&self, tenant: &Tenant) -> Result<String> {
        let sql = "UPDATE tenants SET last_token = last_token + 1 WHERE id = ? RETURNING 'token-' || last_token";
        loop {
            let name = self.writer.lock().query_row(sql, [tenant.id], |row| row.get(0))?;
            if !self.tokens(tenant)?.contains(&name) {
                return Ok(name);
            }
        }
    }

    /// Gives the token, which cannot be had again.
    pub fn add_token(&self, tenant: &Tenant, name: &str) -> Result<String> {
        check_name(name)?;
        let token = format!("weir_{}", random_hex::<32>());
        let sql = "INSERT OR IGNORE INTO tokens (hash, tenant, name, created) VALUES (?, ?, ?, ?)";
        let added = self.writer.lock().execute(sql, params![hash(&token), tenant.id, name, now()])?;
        ensure!(added == 1, "`{}` has a token called `{name}` already", tenant.name);
        Ok(token)
    }

    pub fn revoke_token(&self, tenant: &Tenant, name: &str) -> Result<()> {
        let sql = "DELETE FROM tokens WHERE tenant = ? AND name = ?";
        let revoked = self.writer.lock().execute(sql, params![tenant.id, name])?;
        ensure!(revoked == 1, "`{}` has no token called `{name}`", tenant.name);
        Ok(())
    }

    /// Their names, the oldest first.
    pub fn tokens(&self, tenant: &Tenant) -> Result<Vec<String>> {
        self.rows("SELECT name FROM tokens WHERE tenant = ? ORDER BY created", [tenant.id], |row| row.get(0))
    }

    /// The token's tenant, and its own name.
    pub(crate) fn bearer_of(&self, token: &str) -> Result<Option<(Tenant, String)>> {
        let sql = "SELECT tenants.*, tokens.name AS token FROM tokens JOIN tenants ON id = tenant WHERE hash = ?";
        self.row(sql, [hash(token)], |row| Ok((self.read(row)?, row.get("token")?)))
    }

    fn read(&self, row: &Row) -> rusqlite::Result<Tenant> {
        let (id, name): (_, String) = (row.get("id")?, row.get("name")?);
        let folder = Tenant::folder_in(&self.data, &name, id);
        Ok(Tenant { id, name, quotas: json(row, "quotas")?, mounts: json(row, "mounts")?, folder })
    }
}

/// A token is 256 random bits, so a slow hash would add nothing.
fn hash(token: &str) -> String {
    blake3::hash(token.as_bytes()).to_string()
}

fn check_name(name: &str) -> Result<()> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    ensure!(is_plain && (1..=64).contains(&name.len()), "a name is 1 to 64 letters, digits, `-` and `_`, not `{name}`");
    Ok(())
}
