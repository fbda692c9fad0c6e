//! What no mount may show.

use super::Database;
use anyhow::{Context, Result, ensure};
use rusqlite::TransactionBehavior;
use std::{fs, path::Path};
use weir_storage::Mount;

impl Database {
    /// Takes the server's own files outside the data folder, each with what it is, in place of the last server's.
    /// `weir tenant` then knows them too.
    pub(crate) fn keep_from_mounts<'a>(&self, paths: impl Iterator<Item = (&'a str, &'a Path)>) -> Result<()> {
        let mut writer = self.writer.lock();
        let transaction = writer.transaction_with_behavior(TransactionBehavior::Immediate)?;
        transaction.execute("DELETE FROM private_paths", [])?;
        for (what, path) in paths {
            // One that does not exist, such as a pipe's name, shows nothing.
            let Ok(path) = fs::canonicalize(path) else { continue };
            transaction.execute("INSERT INTO private_paths VALUES (?, ?)", [what, &path.to_string_lossy()])?;
        }
        transaction.commit()?;
        self.tenants()?.iter().try_for_each(|tenant| {
            self.check_mounts(&tenant.mounts).with_context(|| format!("the tenant `{}`", tenant.name))
        })
    }

    pub(super) fn check_mounts(&self, mounts: &[Mount]) -> Result<()> {
        let mut private = vec![("the data folder, which holds every tenant's files".to_owned(), self.data.clone())];
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, row.get::<_, String>(1)?.into()));
        private.extend(self.rows("SELECT what, path FROM private_paths", [], read)?);
        for Mount { target, .. } in mounts {
            let Ok(folder) = fs::canonicalize(target) else { continue };
            for (what, path) in &private {
                ensure!(
                    !folder.starts_with(path) && !path.starts_with(&folder),
                    "cannot mount {target}: it would show {what}"
                );
            }
        }
        Ok(())
    }
}
