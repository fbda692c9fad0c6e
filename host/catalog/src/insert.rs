//! An insert writes hidden files, and publishes them all with one entry of the table's log.

use crate::{
    Error, InsertFiles, InsertShare, Result, Table, TableFile, WrittenFile,
    contents::{Change, Contents, Inserted, Mark},
    folder::Stored,
};
use weir_storage::{Lease, is_outage};

#[derive(Clone, Debug, PartialEq)]
pub enum Mode {
    Append,
    /// Replaces all that the table holds when the insert commits.
    Overwrite,
    /// Replaces the partition with this folder.
    OverwritePartition(String),
}

/// Dropping it before `commit` leaves nothing.
pub struct Insert {
    table: Table,
    mode: Mode,
    lease: Lease,
    written: InsertFiles,
    /// Whether other processes write files for it.
    is_shared: bool,
    read: Option<Vec<TableFile>>,
    stage: Stage,
}

#[derive(PartialEq)]
enum Stage {
    Writing,
    /// Some rows were not written, so none may be committed.
    Broken,
    /// The log's entry may or may not exist. A later sweep finds out.
    InDoubt,
    Committed,
}

impl Insert {
    pub(crate) fn begin(table: Table, mode: Mode) -> Result<Insert> {
        let mode = match mode {
            Mode::OverwritePartition(folder) => Mode::OverwritePartition(table.definition().check_partition(&folder)?),
            other => other,
        };
        table.current()?;
        // What cannot be deleted now is tried again by the next insert.
        let _ = table.folder.sweep();
        let lease = table.folder.take_lease()?;
        let written = InsertFiles::new(InsertShare {
            definition: table.definition().clone(),
            location: table.location().real().to_os_string(),
            only: if let Mode::OverwritePartition(only) = &mode { Some(only.clone()) } else { None },
            name: lease.name.clone(),
        });
        Ok(Insert { table, mode, lease, written, is_shared: false, read: None, stage: Stage::Writing })
    }

    /// For an overwrite whose rows come from the same table: all that `Table::files` gave it. The commit then fails if
    /// it would replace any other files, so rows that arrive meanwhile are not lost.
    pub fn has_read(&mut self, files: Vec<TableFile>) {
        self.read = Some(files);
    }

    /// Adds whole records to the partition that `Definition::folder_for` gave.
    pub fn write(&mut self, partition: &str, records: &[u8]) -> Result<()> {
        self.step(|insert| insert.written.write(partition, records))
    }

    /// Lets other processes write files for it.
    pub fn share(&mut self) -> InsertShare {
        self.is_shared = true;
        self.written.share.clone()
    }

    /// Makes some of those its own. Any others are deleted.
    pub fn adopt(&mut self, mut files: Vec<WrittenFile>) -> Result<()> {
        self.step(|insert| {
            insert.written.files.append(&mut files);
            Ok(())
        })
    }

    fn step(&mut self, step: impl FnOnce(&mut Insert) -> Result<()>) -> Result<()> {
        if self.stage != Stage::Writing {
            return Err(Error::Unfit("the insert has already failed".into()));
        }
        step(self).inspect_err(|_| self.stage = Stage::Broken)
    }

    /// Makes all that was written durable, so that `commit` has only its entry left to write.
    pub fn seal(&mut self) -> Result<()> {
        self.step(|insert| insert.written.seal())
    }

    pub fn commit(mut self) -> Result<()> {
        self.seal()?;
        let mut log = self.table.folder.log()?;
        let mut tried = false;
        let outcome = log.append(|contents| {
            tried = false;
            self.change(contents).inspect(|_| tried = true)
        });
        self.stage = match outcome {
            Ok(()) => Stage::Committed,
            Err(Error::Io { verb, place, source }) if tried => {
                let is_ours = |file: &Inserted| file.name.contains(&self.lease.name);
                if !is_outage(&source) && log.catch_up().is_ok() && !log.state.inserted.iter().any(is_ours) {
                    return Err(Error::Io { verb, place, source });
                }
                self.stage = Stage::InDoubt;
                let error = Error::Io { verb, place, source };
                return Err(Error::Unfit(format!(
                    "{error}; the table has either all of this insert or none of it, so look before running it again"
                )));
            }
            Err(error) => return Err(error),
        };
        if self.mode != Mode::Append {
            // The insert has happened whether or not this works.
            let _ = self.table.folder.sweep();
        }
        Ok(())
    }

    /// What to add to a log that has got this far.
    fn change(&self, contents: &Contents) -> Result<Option<Change>> {
        let (now, then) = (self.table.current()?, self.table.definition());
        let conflict =
            |what: String| Err(Error::Conflict(format!("{what}, so nothing was inserted into `{}`", then.name)));
        if contents.abandoned.contains(&self.lease.name) {
            return conflict("this run was silent for so long that another took it for dead".into());
        }
        let only = if let Mode::OverwritePartition(folder) = &self.mode { Some(folder) } else { None };
        let mut partitions = self.written.files.iter().map(|file| &file.partition).chain(only);
        if let Some(folder) = partitions.find(|folder| now.definition.partition_at(folder) != then.partition_at(folder))
        {
            return conflict(format!("the partition `{folder}` was dropped meanwhile"));
        }
        let mut retire = Vec::<Mark>::new();
        if self.mode != Mode::Append {
            let is_replaced = |file: &Stored| match only {
                Some(only) => now.partition_of(file).as_ref() == Some(only),
                None => now.shows(file, contents),
            };
            let replaced: Vec<_> = self.table.folder.stored(contents)?.into_iter().filter(is_replaced).collect();
            if let Some(read) = &self.read {
                let in_scope =
                    |file: &&TableFile| only.is_none() || file.partition.as_ref().map(|it| &it.folder) == only;
                let shown = replaced.iter().filter(|file| now.shows(file, contents)).map(|file| file.found.as_ref());
                if !shown.eq(read.iter().filter(in_scope).map(|file| Some(&file.found))) {
                    return conflict("the rows to overwrite changed after this statement read them".into());
                }
            }
            retire.extend(replaced.into_iter().map(|file| file.mark));
        }
        let add: Vec<_> = self.written.files.iter().map(|file| file.logged.clone()).collect();
        Ok((!add.is_empty() || !retire.is_empty()).then_some(Change::Write { retire, add }))
    }
}

impl Drop for Insert {
    fn drop(&mut self) {
        let (folder, own) = (&self.table.folder, self.written.files.drain(..).map(|file| file.logged.name));
        let is_tidy = match self.stage {
            Stage::InDoubt => false,
            // Another process may be writing still.
            _ if self.is_shared => {
                let kept = own.filter(|_| self.stage == Stage::Committed).collect();
                let _ = folder.delete_files_of(&self.lease.name, &kept);
                false
            }
            Stage::Committed => true,
            Stage::Writing | Stage::Broken => {
                folder.delete(own.map(|name| (name.clone(), folder.location.join(&name))).collect()).is_ok()
            }
        };
        // A lease that stays tells a later sweep what to look for.
        if is_tidy {
            let _ = self.lease.end();
        }
    }
}
